"""An operator as the core takes it, from generated code's description or the installed onnx."""

import base64
import functools
from collections.abc import Iterable

import onnx

from opforge import model as m
from opforge._catalog.parameters import shared_variable
from opforge._catalog.type_names import type_named
from opforge._catalog.type_variables import origins
from opforge._onnx.rules import rule_for
from opforge._onnx.structure import all_nodes, domain_name
from opforge._readers.onnx.installed import installed_revision, last_opset
from opforge.runtime._schema import IMPORTED_WITH_BODIES, Attribute, CallError, Operator, Slot

_ATTRIBUTE_TYPES: dict[str, m.Type] = {
    "int": m.ScalarType("int64"),
    "bool": m.ScalarType("bool"),
    "float": m.ScalarType("float32"),
    "number": m.ScalarType("float32"),
    "string": m.ScalarType("string"),
    "dtype": m.DTypeType(),
    "tensor": m.TensorType(),
    "sparse": m.SparseType(),
    "type": m.TypeType(),
}


class Definition:
    """A revision, with what every call would otherwise work out from it again."""

    def __init__(self, operator: Operator, revision: m.Revision) -> None:
        self.operator = operator
        self.revision = revision
        self.name = operator.name
        self.domain = domain_name(operator.domain)
        self.is_standard = revision.origin == "onnx"
        self.is_constant = self.name == "Constant" and not operator.domain
        self.operands = revision.operands
        self.origins = {
            name: origins(revision, name) for name in map(shared_variable, self.operands) if name
        }
        encoded = ("".join(lines) for lines in operator.functions)
        self.functions = [onnx.FunctionProto.FromString(base64.b64decode(text)) for text in encoded]
        # The installed onnx may know of a later revision than the package does.
        self.last = operator.until or last_opset(self.domain, self.name, operator.since)
        self.has_graphs = any(a.kind == "graph" for a in operator.attributes.values())
        rule = rule_for(self.domain, self.name)
        self.has_shape_rule = rule.shapes is not None and not self.functions
        self.is_disputed = rule.is_disputed
        self.has_disputed_body = any(has_disputed_node(body.node) for body in self.functions)
        self.inert_floats = self._inert_floats()

    def _inert_floats(self) -> frozenset[str]:
        """Lone floats whose value can neither be wrong nor decide a shape."""
        revision = self.revision
        if not self.is_standard or self.is_constant or "broadcast" in self.operator.attributes:
            return frozenset()
        tested = {test.parameter for conflict in revision.conflicts for test in conflict.when}
        return frozenset(
            a.name
            for a in revision.attributes
            if a.type == m.ScalarType("float32") and not a.choices and a.minimum is None
            if a.name not in tested and "scale" not in a.name
        )


def has_disputed_node(nodes: Iterable[onnx.NodeProto]) -> bool:
    """Whether onnx may infer a size for one of these nodes that a run contradicts."""
    return any(rule_for(domain_name(n.domain), n.op_type).is_disputed for n in all_nodes(nodes))


@functools.cache
def definition_of(operator: Operator) -> Definition:
    """The installed standard says more of its own operators than a package does."""
    installed = installed_revision(domain_name(operator.domain), operator.name, operator.since)
    if installed and not operator.functions and _is_same(operator, installed):
        return Definition(operator, installed)
    return Definition(operator, _revision(operator))


def imported_definitions(domain: str, name: str, opset: int) -> list[Definition]:
    """One for each different body that the imported packages give an operator in an opset."""
    found = {
        tuple(map(tuple, operator.functions)): operator
        for operator in list(IMPORTED_WITH_BODIES)
        if (operator.domain, operator.name) == (domain, name)
        and operator.since <= opset <= (operator.until or opset)
    }
    return [*map(definition_of, found.values())]


@functools.cache
def standard(name: str, opset: int) -> Definition:
    """An operator of one result that the runtime adds on the user's behalf."""
    revision = installed_revision(m.DEFAULT_DOMAIN, name, opset)
    # Before opset 7, operators broadcast only when an attribute tells them to.
    if revision is None or any(a.name == "broadcast" for a in revision.attributes):
        raise CallError(f"{name}: this graph needs it, but it is not usable in opset {opset}")
    return Definition(Operator(name, since=revision.since, results=[Slot("result")]), revision)


def _is_same(operator: Operator, revision: m.Revision) -> bool:
    return (
        revision.since == operator.since
        and len(revision.operands) == len(operator.inputs)
        and {a.name for a in operator.attributes.values()} <= {a.name for a in revision.attributes}
    )


def _revision(operator: Operator) -> m.Revision:
    variables = (
        m.TypeVariable(
            name=variable.name,
            allowed=tuple(filter(None, map(type_named, variable.allowed))),
            like=variable.like,
            default_dtype=variable.default,
        )
        for variable in operator.variables.values()
    )
    operands = (_slot(operator, slot, is_result=False) for slot in operator.inputs)
    return m.Revision(
        since=operator.since,
        parameters=(*operands, *map(_attribute, operator.attributes.values())),
        results=tuple(_slot(operator, slot, is_result=True) for slot in operator.results),
        type_variables=tuple(variables),
    )


def _slot(operator: Operator, slot: Slot, *, is_result: bool) -> m.Parameter:
    is_variable = slot.type in operator.variables
    return m.Parameter(
        name=slot.name,
        role="result" if is_result else "operand",
        type=m.VariableType(slot.type) if is_variable else type_named(slot.type) or m.UnknownType(),
        many=m.Many(**slot.many._asdict()) if slot.many else None,
        presence="optional" if slot.optional else "required",
        shape=slot.shape,
    )


def _attribute(attribute: Attribute) -> m.Parameter:
    type_ = _ATTRIBUTE_TYPES.get(attribute.kind, m.UnknownType())
    if attribute.kind == "graph":
        inputs = attribute.graph_inputs
        described = None if inputs is None else (m.GraphInput("", **i._asdict()) for i in inputs)
        type_ = m.GraphType(
            None if described is None else tuple(described), attribute.private_results
        )
    return m.Parameter(
        name=attribute.name,
        role="attribute",
        type=m.ListType(type_) if attribute.many else type_,
        presence="required" if attribute.required else "optional",
        choices=tuple(c for c in attribute.choices if isinstance(c, int | float | str)),
        minimum=attribute.minimum,
        maximum=attribute.maximum,
        item_minimum=attribute.item_minimum,
        item_maximum=attribute.item_maximum,
        any_case=attribute.any_case,
        tolerated=attribute.tolerated,
        tolerates_case=attribute.tolerates_case,
        binds=attribute.binds,
    )
