"""Makes the subgraphs of If, Loop and their like, from callables and from GraphProtos."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import onnx
import onnx_ir as ir

from opforge.runtime._onnx import types
from opforge.runtime._onnx.attributes import Attributes, value_of
from opforge.runtime._onnx.scope import Scope
from opforge.runtime._onnx.types import Typed
from opforge.runtime._onnx.values import is_value
from opforge.runtime._schema import Attribute, GraphInput, Operator

# The values that a call gives for each of its inputs, by name.
Operands = Mapping[str, Sequence[ir.Value]]


def call_back(
    operator: Operator,
    attribute: Attribute,
    function: Callable[..., Any],
    scope: Scope,
    operands: Operands,
    attributes: Attributes,
) -> Sequence[Any]:
    """Calls a function with new inputs of the subgraph `scope`, and gives what it returns."""
    what = f"attribute `{attribute.name}`"
    if attribute.graph_inputs is None:
        raise operator.error(f"{what} must be a GraphProto, since the schema omits what it takes")
    inputs = [
        scope.add_input(scope.fresh_name(f"{attribute.name}_input"), typed)
        for described in attribute.graph_inputs
        for typed in _input_types(operator, described, operands, attributes)
    ]
    try:
        inspect.signature(function).bind(*inputs)
    except TypeError:
        listed = ", ".join(types.name_from_ir(value.type) for value in inputs)
        raise operator.error(f"{what} must take {len(inputs)} values ({listed})") from None
    except ValueError:
        pass  # Some built-in callables have no signature.
    returned = function(*inputs)
    if is_value(returned):
        return [returned]
    if not isinstance(returned, list | tuple):
        raise operator.error(f"{what} must return a list or a tuple of values, not {returned!r}")
    return returned


def _input_types(
    operator: Operator, described: GraphInput, operands: Operands, attributes: Attributes
) -> Iterator[Typed]:
    ranked = None if described.rank is None else types.shape_from([None] * described.rank)
    if not described.operand:
        yield Typed(described.dtype or "", ranked)
        return
    values = operands.get(described.operand, ())
    sliced = value_of(attributes, described.sliced_count) if described.sliced_count else len(values)
    if not 0 <= sliced <= len(values):
        raise operator.error(
            f"attribute `{described.sliced_count}` is {sliced}, but `{described.operand}` has "
            f"{len(values)} values"
        )
    axes = iter(value_of(attributes, described.sliced_axes) or ())
    for index, value in enumerate(values):
        name, shape = types.type_of(value)
        if described.takes == "element" and name.startswith("seq("):
            name = name.removeprefix("seq(")[:-1]
        elif described.takes == "slice" and index >= len(values) - sliced:
            axis = next(axes, 0)
            sizes = enumerate(shape or ())
            shape = shape and types.shape_from(s for i, s in sizes if i != axis % len(shape or ()))
        name = value_of(attributes, described.dtype_attribute) or name
        yield Typed(name, shape if ranked is None else ranked)


def carried_shapes(attribute: Attribute, graph: ir.Graph, operands: Operands) -> list[Any]:
    """The shapes that a loop's carried values keep through every round.

    The body was built for the first round. Where its results change shape, what was inferred
    from those shapes is forgotten.
    """
    last = (attribute.graph_inputs or [GraphInput()])[-1]
    if last.takes != "value" or last.rank is not None:
        return []
    before = [value.shape for value in operands.get(last.operand, ())]
    after = [value.shape for value in graph.outputs[attribute.private_results :]]
    kept = list(map(_common_shape, before, after))
    if all(map(_same_shape, before, kept)):
        return kept
    ranks_hold = all(shape is not None for shape in kept)
    made = [value for node in graph.all_nodes() for value in node.outputs]
    nested = [value for subgraph in graph.subgraphs() for value in subgraph.inputs]
    for value in (*graph.inputs[len(graph.inputs) - len(before) :], *made, *nested):
        if value.shape is not None and value.const_value is None:
            value.shape = _rank_only(value.shape) if ranks_hold else None
    return [_rank_only(shape) if ranks_hold else None for shape in kept]


def _rank_only(shape: Any) -> ir.Shape:
    return types.shape_from([None] * len(shape))


def _same_shape(a: ir.Shape | None, b: ir.Shape | None) -> bool:
    return a is b or (a is not None and b is not None and a.dims == b.dims)


def _common_shape(a: ir.Shape | None, b: ir.Shape | None) -> ir.Shape | None:
    if a is None or b is None or len(a) != len(b):
        return None
    return types.shape_from(x if x == y else None for x, y in zip(a, b, strict=True))


def from_proto(
    operator: Operator, attribute: Attribute, proto: onnx.GraphProto, scope: Scope
) -> ir.Graph:
    """A name that the proto uses and does not define is that of a value in the graphs around it."""
    free = sorted(_free_names(proto))
    closed = onnx.GraphProto()
    closed.CopyFrom(proto)
    closed.input.extend(onnx.ValueInfoProto(name=name) for name in free)
    graph = ir.serde.deserialize_graph(closed)
    outer = {
        value.name: value
        for around in (reversed(scope.visible) if free else ())
        for value in (
            *around.inputs,
            *around.initializers.values(),
            *(value for node in around for value in node.outputs),
        )
    }
    for name in reversed(free):
        if name not in outer:
            raise operator.error(
                f"attribute `{attribute.name}` uses `{name}`, which names no value in the graph"
            )
        for node, index in graph.inputs.pop().uses():
            node.replace_input_with(index, outer[name])
    return graph


def _free_names(graph: onnx.GraphProto) -> set[str]:
    used: set[str] = set()
    defined = {"", *(v.name for v in graph.input), *(t.name for t in graph.initializer)}
    for node in graph.node:
        used.update(node.input)
        defined.update(node.output)
        for attribute in node.attribute:
            for subgraph in (attribute.g, *attribute.graphs):
                used |= _free_names(subgraph)
    return used - defined
