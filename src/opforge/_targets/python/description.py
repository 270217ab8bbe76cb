"""The `rt.Operator` by which generated code tells the runtime about a revision."""

import base64
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.type_names import name_of
from opforge._codegen.python_layout import Code, Group, call, list_of, string, tuple_of
from opforge._codegen.signature import Signature
from opforge._onnx.bodies import Case
from opforge._targets.python.type_sets import KNOWN_DTYPES, TypeSets

_KINDS: dict[type, str] = {
    m.DTypeType: "dtype",
    m.TensorType: "tensor",
    m.SparseType: "sparse",
    m.TypeType: "type",
    m.ShapeType: "shape",
    m.GraphType: "graph",
    m.FunctionType: "function",
}
_LINE = 72
_OPAQUE_KINDS = {"Place": "place", "DataLayout": "layout"}


class Carried(NamedTuple):
    """An operator's bodies, and the bodiless operators that they call."""

    cases: Sequence[Case] = ()
    kernels: Sequence[tuple[str, m.Operator, m.Revision]] = ()


def describe(
    domain: m.Domain,
    operator: m.Operator,
    revision: m.Revision,
    signature: Signature,
    sets: TypeSets,
    body: Carried,
) -> Group:
    keywords = {id(option.parameter): option.name for option in signature.options}
    attributes = [a for a in revision.attributes if id(a) in keywords or a.presence == "derived"]
    in_onnx = convention_of(domain).builds_onnx_nodes
    order = [p.name for p in revision.parameters] if "positional" in revision.traits else None
    return call(
        "rt.Operator",
        string(operator.name),
        domain=string(domain.name) if domain.name != convention_of(domain).main_domain else None,
        since=str(revision.since) if in_onnx else None,
        until=_until(operator, revision),
        inputs=list_of(map(_slot, revision.operands)),
        attributes=list_of(_attribute(a, keywords.get(id(a), a.name)) for a in attributes),
        results=list_of(map(_slot, revision.results)),
        variables=list_of(_variable(variable, sets) for variable in _variables(revision)),
        functions=next((_functions(case) for case in body.cases if not case.values), None),
        argument_order=None if order is None else Group("[", list(map(string, order)), "]"),
        kernels=list_of(_kernel(*kernel) for kernel in body.kernels),
        cases=list_of(_case(case) for case in body.cases if case.values),
    )


def _functions(case: Case) -> Code | None:
    """Each as lines of base 64."""
    data = (function.SerializeToString(deterministic=True) for function in case.functions)
    texts = (textwrap.wrap(base64.b64encode(each).decode(), _LINE) for each in data)
    return list_of(Group("[", list(map(string, lines)), "]") for lines in texts)


def _case(case: Case) -> Code:
    values = tuple_of(filter(None, map(literal, case.values.items())))
    return call("rt.Case", values, string(case.name), functions=_functions(case))


def _until(operator: m.Operator, revision: m.Revision) -> str | None:
    return next((str(r.since - 1) for r in operator.revisions if r.since > revision.since), None)


def _kernel(domain: str, operator: m.Operator, revision: m.Revision) -> Code:
    return call(
        "rt.Operator",
        string(operator.name),
        domain=_unless(m.DEFAULT_DOMAIN, domain),
        since=str(revision.since),
        until=_until(operator, revision),
    )


def allowed_names(types: Sequence[m.Type]) -> tuple[str, ...]:
    """Empty, which allows anything, where a type has no name."""
    names = tuple(map(name_of, types))
    return names if all(names) else ()


def kind_of(type_: m.Type) -> tuple[str, bool]:
    """What the runtime calls an attribute's type, and whether it is a list of that."""
    match type_:
        case m.ListType(element) if not isinstance(element, m.ListType):
            return kind_of(element)[0], True
        case m.ScalarType(None):
            return "number", False
        case m.ScalarType(str(dtype)):
            return next((k for k in ("bool", "string", "float", "int") if k in dtype), "any"), False
        case m.OpaqueType(name):
            return _OPAQUE_KINDS.get(name, "any"), False
    return _KINDS.get(type(type_), "any"), False


def takes_tensor(attribute: m.Parameter) -> bool:
    """Whether a call may give a tensor in place of numbers, as for Paddle's Scalar and IntArray."""
    return "declared_as" in attribute.extras


def literal(value: m.Value, kind: str = "") -> Code | None:
    """A value as Python spells it; None where only the framework can make it."""
    match value:
        case tuple():
            items = [literal(item, kind) for item in value]
            return None if None in items else tuple_of(filter(None, items))
        case str() if kind == "dtype":
            return f"dt.{value}" if value in KNOWN_DTYPES else None
        case str():
            return string(value)
        case bool() | int() | float():
            return repr(value).replace("e+", "e")
        case m.NonFinite(text):
            return f'float("{text}")'
        case m.ShapeValue(tuple(sizes)):
            return tuple_of("None" if size < 0 else str(size) for size in sizes)
    return None


def _variables(revision: m.Revision) -> list[m.TypeVariable]:
    """With those that slots name and the revision does not declare."""
    variables = {variable.name: variable for variable in revision.type_variables}
    for slot in (*revision.operands, *revision.results):
        if isinstance(slot.type, m.VariableType):
            variables.setdefault(slot.type.name, m.TypeVariable(name=slot.type.name))
    return list(variables.values())


def _slot(slot: m.Parameter) -> Code:
    type_ = slot.type.name if isinstance(slot.type, m.VariableType) else name_of(slot.type)
    many = None if slot.many is None else _same_fields(slot.many)
    names = map(string, (slot.name, type_) if type_ else (slot.name,))
    optional = _unless(False, slot.presence == "optional")
    return call("rt.Slot", *names, optional=optional, many=many, shape=_unless(None, slot.shape))


def _variable(variable: m.TypeVariable, sets: TypeSets) -> Code:
    allowed = allowed_names(variable.allowed)
    return call(
        "rt.Variable",
        string(variable.name),
        *([sets.names(allowed)] if allowed else []),
        like=_unless("", variable.like),
        default=_unless("", variable.default_dtype),
    )


def _attribute(attribute: m.Parameter, keyword: str) -> Code:
    kind, many = kind_of(attribute.type)
    graph = attribute.type if isinstance(attribute.type, m.GraphType) else m.GraphType()
    graph_inputs = (_same_fields(described) for described in graph.inputs or ())
    derived = attribute.presence == "derived"
    return call(
        "rt.Attribute",
        string(attribute.name),
        string(kind),
        many=_unless(False, many),
        required=_unless(False, attribute.presence == "required" and attribute.default is None),
        derived=_unless(False, derived),
        keyword=_unless(attribute.name, keyword),
        choices=None if derived else _unless((), attribute.choices),
        minimum=_unless(None, attribute.minimum),
        binds=_unless("", attribute.binds),
        default=_unless(None, attribute.default) if derived and kind == "dtype" else None,
        takes_tensor=_unless(False, takes_tensor(attribute)),
        graph_inputs=None if graph.inputs is None else tuple_of(graph_inputs),
        private_results=_unless(0, graph.private_results),
        item_minimum=_unless(None, attribute.item_minimum),
        tolerated=_unless((), attribute.tolerated),
        tolerates_case=_unless(False, attribute.tolerates_case),
        any_case=_unless(False, attribute.any_case),
        maximum=_unless(None, attribute.maximum),
        item_maximum=_unless(None, attribute.item_maximum),
    )


def _same_fields(record: m.Many | m.GraphInput) -> Code:
    """The runtime has a class of the same name, with the fields that have defaults."""
    optional = (field for field in msgspec.structs.fields(record) if not field.required)
    given = {f.name: _unless(f.default, getattr(record, f.name)) for f in optional}
    return call(f"rt.{type(record).__name__}", **given)


def _unless(usual: object, value: Any) -> Code | None:
    return None if value == usual else literal(value)
