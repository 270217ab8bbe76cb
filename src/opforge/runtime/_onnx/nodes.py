"""Adds the node for a checked call to a graph."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import onnx
import onnx_ir as ir

from opforge._catalog.onnx_names import type_from_onnx
from opforge._catalog.type_names import name_of
from opforge.runtime._onnx import attributes as attrs
from opforge.runtime._onnx import inference, literals, opsets, subgraphs, types
from opforge.runtime._onnx.operands import Binding, slots_for
from opforge.runtime._onnx.scope import Scope, foreign
from opforge.runtime._onnx.values import Value, is_eager, is_value, new_value
from opforge.runtime._schema import Attribute, CallError, Many, Operator, Slot, Variable


class Request(NamedTuple):
    """A call whose arguments suit the schema. An `implicit` one adapts to the graph's opset."""

    operator: Operator
    opset: int
    operands: list[ir.Value | None]
    attributes: attrs.Attributes
    binding: Binding
    outputs: Any = None
    implicit: bool = False


def add_node(scope: Scope, request: Request) -> list[Value]:
    operator = request.operator
    inputs = [
        value if value is None or value.graph is scope.graph else _reach(scope, request, index)
        for index, value in enumerate(request.operands)
    ]
    request = request._replace(operands=inputs)
    carried: list[Any] = []
    if any(attribute.kind == "graph" for attribute, _ in request.attributes.values()):
        request, carried = _with_subgraphs(scope, request)
    request, slots = with_results(request)
    attributes = [attrs.to_ir(*pair) for pair in request.attributes.values()]
    stated = tuple(map(request.binding.result_type, slots))
    if operator.functions:  # onnx cannot infer types for a call that leaves out outputs.
        stated += ("",) * (len(opsets.functions_of(operator)[0].output) - len(slots))
    sketch = inference.Sketch(operator, request.opset, inputs, attributes, stated)
    # No lone float decides a shape in the standard from opset 7 on, but one may in other domains.
    floats = bool(operator.domain) or request.opset < 7
    inferred = inference.infer(sketch, attrs.cache_key(request.attributes, floats=floats))
    if request.implicit:
        names = tuple(types.name_from_ir(value.type) for value in inputs if value is not None)
        scope.implicit[operator.name, names] = None
    else:
        _require(scope, request)
    name = scope.fresh_name(operator.name)
    results = [new_value(t, f"{name}_{i}" if i else name) for i, t in enumerate(inferred)]
    for result, shape in zip(results, carried, strict=False):
        result.shape = shape
    if is_constant(operator):
        results[0].const_value = attrs.constant_data(request.attributes)
    ir.Node(
        operator.domain,
        operator.name,
        inputs,
        attributes,
        outputs=results,
        name=name,
        graph=scope.graph,
    )
    return results[: len(slots)]


def is_constant(operator: Operator) -> bool:
    return operator.name == "Constant" and not operator.domain


def _require(scope: Scope, request: Request) -> None:
    scope.opsets.require(request.operator, request.opset)
    domain = request.operator.domain
    scope.root.graph.opset_imports[domain] = scope.opsets.imports[domain]


def _reach(scope: Scope, request: Request, index: int) -> ir.Value:
    try:
        return in_scope(scope, request.operands[index])
    except literals.Unsuitable as problem:
        slot = slots_for(request.operator, len(request.operands))[index]
        raise request.operator.error(f"input `{slot.name}` {problem}") from None


def in_scope(scope: Scope, given: Any) -> ir.Value:
    """A value that nodes of this scope can use. Data becomes a constant."""
    if not is_value(given):
        literal = literals.read(given)
        dtype = literals.choose_dtype([literal], ())
        return scope.constant(dtype, literals.convert(literal, dtype))
    value: ir.Value = given
    if is_eager(value):
        return _from_data(scope, types.name_from_ir(value.type), given.numpy())
    if not scope.sees(value):
        raise literals.Unsuitable(foreign(value, scope))
    return value


def _from_data(scope: Scope, type_: str, data: Any) -> ir.Value:
    if is_value(data):
        return in_scope(scope, data)
    head, _, inside = type_[:-1].partition("(")
    if not inside:
        return scope.constant(type_, data)
    if head == "seq" and not data:
        return add_implicit(scope, "SequenceEmpty", dtype=inside)
    if head == "seq":
        return add_implicit(
            scope, "SequenceConstruct", *(_from_data(scope, inside, d) for d in data)
        )
    if head == "optional" and data is None:
        return add_implicit(scope, "Optional", type=types.to_proto(types.Typed(inside)))
    if head == "optional":
        return add_implicit(scope, "Optional", _from_data(scope, inside, data))
    raise literals.Unsuitable(f"is {type_}, which ONNX cannot store; make it an input of the graph")


def with_results(request: Request) -> tuple[Request, Sequence[Slot]]:
    """The slot of each result. Where `_outputs` stands in for an attribute, that is set."""
    operator, asked = request.operator, request.outputs
    if asked is not None and not hasattr(asked, "__index__"):
        raise operator.error(f"`_outputs` must be an int, not {asked!r}")
    if not operator.results or not (many := operator.results[-1].many):
        return request, operator.results[: operator.result_count(asked)]
    *fixed, last = operator.results
    source, count = _derived_count(request, many)
    if count is None and asked is None:
        if last.optional:
            return request, fixed or [last]
        ways = " or ".join(f"`{name}`" for name in (*many.count_from, "_outputs"))
        raise operator.error(f"the number of results in `{last.name}` is unknown; give {ways}")
    if count is None:
        count = int(asked) - len(fixed)
        counter = operator.attributes.get(many.count_from[0]) if many.count_from else None
        if counter and not source and (counter.kind, counter.many) == ("int", False):
            request = request._replace(
                attributes=request.attributes | {counter.name: (counter, count)}
            )
    elif asked not in (None, len(fixed) + count):
        raise operator.error(f"`_outputs` is {asked}, but `{source}` gives {len(fixed) + count}")
    operator.check_count(f"result `{last.name}`", count, many)
    return request, [*fixed, *[last] * count]


def _derived_count(request: Request, many: Many) -> tuple[str, int | None]:
    """The parameter that sets the number of variadic results, and that number if it shows."""
    operands = _by_name(request)
    for name in many.count_from:
        if name in request.attributes:
            attribute, value = request.attributes[name]
            if attribute.many:
                return name, len(value)
            if attribute.kind == "graph":
                return name, max(len(value.outputs) - attribute.private_results, 0)
            return name, value
        if values := operands.get(name):
            if any(slot.name == name and slot.many for slot in request.operator.inputs):
                return name, len(values)
            shape = values[0].shape
            size = shape[0] if shape is not None and len(shape) == 1 else None
            return name, size if isinstance(size, int) else None
    return "", None


def _by_name(request: Request) -> dict[str, list[ir.Value]]:
    operands: dict[str, list[ir.Value]] = {}
    slots = slots_for(request.operator, len(request.operands))
    for slot, value in zip(slots, request.operands, strict=True):
        if value is not None:
            operands.setdefault(slot.name, []).append(value)
    return operands


def _with_subgraphs(scope: Scope, request: Request) -> tuple[Request, list[Any]]:
    """Builds the graph attributes, and gives the shapes of the values that they carry."""
    # Python's operators in a subgraph follow the opset of this call.
    _require(scope, request)
    attributes, carried = dict(request.attributes), []
    for name, (attribute, given) in request.attributes.items():
        if attribute.kind != "graph":
            continue
        if attribute.many:
            attributes[name] = attribute, [_subgraph(scope, request, attribute, g) for g in given]
        else:
            graph = _subgraph(scope, request, attribute, given)
            attributes[name] = attribute, graph
            if callable(given):
                carried = subgraphs.carried_shapes(attribute, graph, _by_name(request))
    return request._replace(attributes=attributes), carried


def _subgraph(scope: Scope, request: Request, attribute: Attribute, given: Any) -> ir.Graph:
    operator = request.operator
    if isinstance(given, onnx.GraphProto):
        return subgraphs.from_proto(operator, attribute, given, scope)
    inner = Scope(scope.fresh_name(attribute.name), scope)
    with inner.entered():
        returned = subgraphs.call_back(
            operator, attribute, given, inner, _by_name(request), request.attributes
        )
    for index, result in enumerate(returned):
        try:
            value = in_scope(inner, result)
        except literals.Unsuitable as problem:
            raise operator.error(f"result {index} of `{attribute.name}` {problem}") from None
        # Runtimes want each output to come from a node of the subgraph, and only once.
        if value.graph is not inner.graph or value.producer() is None or value.is_graph_output():
            value = add_implicit(inner, "Identity", value)
        inner.graph.outputs.append(value)
    return inner.graph


def implicit_request(opset: int, name: str, inputs: Sequence[Any], **given: Any) -> Request:
    """A call of a standard operator that needs no generated package."""
    operator = _standard(name, opset)
    attributes = {
        key: (Attribute(key, key if key in ("dtype", "type") else "int"), value)
        for key, value in given.items()
    }
    binding = Binding(operator, {})
    return Request(operator, opset, binding.operands(inputs), attributes, binding, implicit=True)


def add_implicit(scope: Scope, name: str, *inputs: Any, **attributes: Any) -> Value:
    return add_node(scope, implicit_request(scope.opsets.standard, name, inputs, **attributes))[0]


@functools.cache
def _standard(name: str, opset: int) -> Operator:
    schema = opsets.registered(name, opset)
    # Before opset 7, operators broadcast only when an attribute tells them to.
    if schema is None or "broadcast" in schema.attributes:
        raise CallError(f"{name}: this graph needs it, but it is not usable in opset {opset}")

    def slot(formal: Any) -> Slot:
        many = Many() if formal.option.name == "Variadic" else None
        return Slot(formal.name, formal.type_str, formal.option.name == "Optional", many)

    return Operator(
        name,
        since=schema.since_version,
        inputs=[slot(formal) for formal in schema.inputs],
        results=[slot(formal) for formal in schema.outputs],
        variables=[
            Variable(
                c.type_param_str, tuple(name_of(type_from_onnx(t)) for t in c.allowed_type_strs)
            )
            for c in schema.type_constraints
        ],
    )
