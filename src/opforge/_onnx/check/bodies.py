"""An operator's body against its declaration, in each way that the operator may be called."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._catalog.parameters import element_dtype, parameter_at, shared_variable
from opforge._catalog.wording import noun, type_text, types_text, value_text
from opforge._onnx.attributes import attribute_proto
from opforge._onnx.calls import Call, Values
from opforge._onnx.check.model import walked_problems
from opforge._onnx.inference import binding
from opforge._onnx.inference.stated_shapes import stated_shapes
from opforge._onnx.problems import Mismatch, Problem
from opforge._onnx.stated_sizes import LEADING, expression
from opforge._onnx.structure import imports_of
from opforge._onnx.value_info import ABSENT, UNKNOWN, Shape, ValueInfo, shape_text, shapes_differ
from opforge._onnx.value_types import admits, comparable
from opforge._onnx.walk import Walker

# Past this many combinations of types, each type is tried in only one of them.
_MOST_COMBINATIONS = 64
_MOST_NAMED = 3
_BATCH = "…"


class _Case(NamedTuple):
    """One way to call the operator. `values` are attributes; None leaves a parameter out."""

    words: str
    types: Mapping[str, m.Type]
    values: Mapping[str, m.Value | None] = {}


def body_problems(
    body: onnx.FunctionProto, revision: m.Revision, catalog: m.Catalog
) -> Iterator[Problem]:
    """Paths lead from the body. A problem that only some calls meet says which."""
    yield from _variadic_problems(body, revision)
    cases = list(_cases(body, revision, catalog))
    found: dict[object, tuple[Problem, list[_Case]]] = {}
    for case in cases:
        for problem in _problems(body, revision, catalog, case):
            found.setdefault((problem.path, problem.rule), (problem, []))[1].append(case)
    for problem, failing in found.values():
        # A case that sets or omits a parameter repeats what its types alone bring about.
        telling = [case for case in failing if not case.values] or failing
        if len(telling) < len(cases) and telling != [case for case in cases if not case.values]:
            words = [case.words for case in telling[:_MOST_NAMED]]
            others = len(telling) - len(words)
            more = f", and in {counted(others, 'other case')}" if others else ""
            problem = problem._replace(
                message=f"{problem.message}, when {listed(words, 'or')}{more}"
            )
        yield problem


def typed_calls(body: onnx.FunctionProto, revision: m.Revision, catalog: m.Catalog) -> list[Call]:
    """A call for each combination of the declared types."""
    combinations = _combinations(_declared_types(body, revision, catalog))
    return [_call(body, revision, _Case("", types)) for types in combinations]


def _variadic_problems(body: onnx.FunctionProto, revision: m.Revision) -> Iterator[Problem]:
    for slots, names in ((revision.operands, body.input), (revision.results, body.output)):
        if slots and slots[-1].many:
            kind, count = noun(slots[-1]), len(names) - len(slots) + 1
            message = (
                f"the {kind} {code(slots[-1].name)} is variadic, but a function cannot be: "
                f"this body serves only nodes with {counted(count, 'value')} for it"
            )
            hint = "declare a sequence such as `seq(float)`, or leave out the body and use a kernel"
            yield Problem((kind, max(len(slots) - 1, 0)), "variadic-body", message, hint)


def _cases(body: onnx.FunctionProto, revision: m.Revision, catalog: m.Catalog) -> Iterator[_Case]:
    combinations = _combinations(_declared_types(body, revision, catalog))
    for types in combinations:
        words = [f"{code(name)} is {type_text(type_)}" for name, type_ in types.items()]
        yield _Case(listed(words) if words else "", types)
    usual = combinations[0]
    for parameter in revision.parameters:
        name = parameter.name
        if parameter.presence == "optional" and parameter.default is None:
            yield _Case(f"{code(name)} is left out", usual, {name: None})
        is_single = not isinstance(parameter.type, m.ListType) and not parameter.binds
        for choice in parameter.choices[:_MOST_COMBINATIONS] if is_single else ():
            said = f"{code(name)} is {code(value_text(choice, parameter.type))}"
            yield _Case(said, usual, {name: choice})


def _declared_types(
    body: onnx.FunctionProto, revision: m.Revision, catalog: m.Catalog
) -> dict[str, tuple[m.Type, ...]]:
    """The types of each variable that a caller sets, by an input or by an attribute."""
    names = {p.type.name for p in revision.operands if isinstance(p.type, m.VariableType)}
    names |= {a.binds for a in revision.attributes if isinstance(a.type, m.DTypeType)}
    # "Any tensor" is any that the body's opset knows, and Identity takes all of those.
    identity = catalog.operator("Identity", m.DEFAULT_DOMAIN)
    opset = imports_of(body).get(m.DEFAULT_DOMAIN)
    info = identity and (identity.at(opset) if opset else identity.latest)
    anything = info.type_variables[0].allowed if info else ()
    tensors = tuple(type_ for type_ in anything if isinstance(type_, m.TensorType))
    declared = {v.name: v.allowed or tensors for v in revision.type_variables if v.name in names}
    return {name: tuple(map(comparable, types)) for name, types in declared.items() if types}


def _combinations(declared: Mapping[str, tuple[m.Type, ...]]) -> list[dict[str, m.Type]]:
    product = itertools.product(*declared.values())
    rows = list(itertools.islice(product, _MOST_COMBINATIONS + 1))
    if len(rows) > _MOST_COMBINATIONS:
        every_type = dict.fromkeys(type_ for types in declared.values() for type_ in types)
        rows = [tuple(t if t in own else own[0] for own in declared.values()) for t in every_type]
    return [dict(zip(declared, row, strict=True)) for row in rows]


def _problems(
    body: onnx.FunctionProto, revision: m.Revision, catalog: m.Catalog, case: _Case
) -> Iterator[Problem]:
    call = _call(body, revision, case)
    walker = Walker(catalog, body)
    results = walker.walk_body(body, call.inputs, call.attributes)
    problems = list(walked_problems(body, catalog, walker.findings))
    yield from problems
    if all(problem.severity != "error" for problem in problems):
        yield from _result_problems(call, revision, results)
        yield from _shape_problems(call, revision, results)


def _call(body: onnx.FunctionProto, revision: m.Revision, case: _Case) -> Call:
    operands = (parameter_at(revision.operands, position) for position in range(len(body.input)))
    attributes = {a.name: _attribute(a, case) for a in revision.attributes}
    return Call(
        domain=body.domain,
        name=body.name,
        opset=revision.since,
        operator=None,
        revision=revision,
        attributes={name: proto for name, proto in attributes.items() if proto is not None},
        inputs=tuple(_input(operand, case) if operand else UNKNOWN for operand in operands),
        declared=(UNKNOWN,) * len(body.output),
    )


def _input(operand: m.Parameter, case: _Case) -> ValueInfo:
    if operand.name in case.values and case.values[operand.name] is None:
        return ABSENT
    if isinstance(operand.type, m.VariableType):
        return ValueInfo(case.types.get(operand.type.name), _sample_shape(operand))
    is_definite = element_dtype(operand.type) is not None
    return ValueInfo(comparable(operand.type) if is_definite else None, _sample_shape(operand))


def _sample_shape(operand: m.Parameter) -> Shape | None:
    """The stated shape, with one axis in the place of `...`."""
    if operand.shape is None:
        return None
    return tuple(
        size if isinstance(size, int) else _BATCH if size == LEADING else expression(size)
        for size in operand.shape
    )


def _attribute(parameter: m.Parameter, case: _Case) -> onnx.AttributeProto | None:
    value = case.values.get(parameter.name, parameter.default)
    if parameter.name in case.values and value is None:
        return None
    if isinstance(parameter.type, m.DTypeType) and parameter.binds in case.types:
        value = element_dtype(case.types[parameter.binds])
    # A reference to itself stands for a value that is not known.
    hidden = onnx.AttributeProto(name=parameter.name, ref_attr_name=parameter.name)
    return attribute_proto(parameter, value) or hidden


def _result_problems(call: Call, revision: m.Revision, results: Values) -> Iterator[Problem]:
    for position, (found, wanted) in enumerate(
        zip(results, binding.output_types(call), strict=True)
    ):
        result = parameter_at(revision.results, position)
        if result is None or found.type is None:
            continue
        allowed = revision.allowed_types(result)
        if found.type != wanted if wanted else not admits(allowed, found.type):
            declared = type_text(wanted) if wanted else types_text(allowed)
            if variable := shared_variable(result):
                declared = f"{code(variable)}, which is {declared}"
            message = (
                f"the body gives {type_text(found.type)} for {code(result.name)}, "
                f"but the operator declares {declared}"
            )
            yield Problem(("output", position), "type-mismatch", message)


def _shape_problems(call: Call, revision: m.Revision, results: Values) -> Iterator[Problem]:
    names = {size for info in call.inputs for size in info.shape or () if isinstance(size, str)}
    try:
        shapes = stated_shapes(call, revision)
    except Mismatch as mismatch:
        yield Problem(("output", 0), mismatch.rule, str(mismatch))
        return
    for position, (found, stated) in enumerate(zip(results, shapes, strict=True)):
        result = parameter_at(revision.results, position)
        if result is None or found.shape is None or stated is None:
            continue
        # Here two names are two sizes, since some call gives them different numbers.
        pairs = zip(found.shape, stated, strict=False)
        if shapes_differ(found.shape, stated) or any(a != b and {a, b} <= names for a, b in pairs):
            message = (
                f"the body gives the shape {shape_text(found.shape)} for {code(result.name)}, "
                f"but the operator declares {shape_text(result.shape or ())}"
            )
            yield Problem(("output", position), "shape-mismatch", message)
