"""The types and shapes of a node's results: from onnx, from its body, or from ONNX Runtime."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import onnx
import onnx_ir as ir

from opforge.model._onnx_names import type_from_onnx
from opforge.runtime._onnx import opsets, sessions, types
from opforge.runtime._onnx.protos import Writer, describe
from opforge.runtime._onnx.types import Typed
from opforge.runtime._schema import Operator
from opforge.runtime._type_names import name_of

_FAILURES = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError)
_LONGEST_SHAPE = 64
# Other operators take shapes from integers only, so float constants need not tell calls apart.
_SHAPED_BY_FLOATS = ("OneHot", "Range", "Resize", "Upsample")
_MOST_CACHED = 4096
# A network repeats its layers, so most nodes have been seen before.
_cache: dict[Hashable, list[Typed]] = {}


class Sketch(NamedTuple):
    """A node that is about to be added. `results` has what the schema alone says of their types."""

    operator: Operator
    opset: int
    inputs: Sequence[ir.Value | None]
    attributes: Sequence[ir.Attr]
    results: tuple[str, ...]


def infer(node: Sketch, attribute_key: Hashable | None) -> list[Typed]:
    if attribute_key is None:
        return _infer(node)
    inputs = tuple([None if value is None else _key(node, value) for value in node.inputs])
    key = node.operator, node.opset, node.results, attribute_key, inputs
    found = _cache.get(key)
    if found is None:
        if len(_cache) >= _MOST_CACHED:
            _cache.clear()
        found = _cache[key] = _infer(node)
    return found


def _key(node: Sketch, value: ir.Value) -> Hashable:
    shape, data = value.shape, _shape_data(node, value)
    sizes = None if shape is None else shape.dims
    return types.name_from_ir(value.type), sizes, None if data is None else data.tobytes()


def _shape_data(node: Sketch, value: ir.Value) -> Any:
    """A constant that may decide the shape of a result."""
    data = value.const_value
    if data is None or data.size > _LONGEST_SHAPE or data.dtype is ir.DataType.STRING:
        return None
    return data if data.dtype.is_integer() or node.operator.name in _SHAPED_BY_FLOATS else None


def _infer(node: Sketch) -> list[Typed]:
    operator = node.operator
    found: dict[str, Typed] = {}
    writer = Writer()
    proto = onnx.NodeProto(op_type=operator.name, domain=operator.domain)
    proto.input.extend("" if value is None else writer.name(value) for value in node.inputs)
    writer.write_attributes(proto, node.attributes)
    proto.output.extend(f"result {index}" for index in range(len(node.results)))
    if all(types.name_from_ir(value.type) for value in writer.captured.values()):
        schema = opsets.registered(operator.name, node.opset, operator.domain)
        try:
            if schema and schema.since_version == operator.since and not operator.functions:
                found = _ask_schema(schema, node, proto, writer)
            elif operator.functions:
                found = _ask_body(_model(node, proto, writer))
            elif operator.domain in sessions.DOMAINS:
                found = _ask_runtime(_model(node, proto, writer))
        except _FAILURES as error:
            raise operator.error(f"{_cause(error)} ({_inputs_text(node)})") from None
    inferred = (found.get(name, Typed("")) for name in proto.output)
    return [t if t.type else Typed(name) for t, name in zip(inferred, node.results, strict=True)]


def _ask_schema(
    schema: onnx.defs.OpSchema, node: Sketch, proto: onnx.NodeProto, writer: Writer
) -> dict[str, Typed]:
    inputs, data = {}, {}
    for name, value in writer.captured.items():
        inputs[name] = types.to_proto(types.type_of(value))
        if (tensor := _shape_data(node, value)) is not None:
            data[name] = ir.serde.serialize_tensor(tensor)
    imports = {domain: 1 for domain, _ in writer.operators} | {node.operator.domain: node.opset}
    results = onnx.shape_inference.infer_node_outputs(
        schema, proto, inputs, data, None, [onnx.helper.make_opsetid(*i) for i in imports.items()]
    )
    return {name: types.from_proto(type_) for name, type_ in results.items()}


def _model(node: Sketch, proto: onnx.NodeProto, writer: Writer) -> onnx.ModelProto:
    model = onnx.ModelProto(graph=onnx.GraphProto(name="node", node=[proto]))
    for name, value in writer.captured.items():
        if (tensor := _shape_data(node, value)) is None:
            describe(model.graph.input.add(), name, types.type_of(value))
        else:
            model.graph.initializer.append(ir.serde.serialize_tensor(tensor))
            model.graph.initializer[-1].name = name
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in proto.output)
    needs = opsets.Opsets()
    needs.require(node.operator, node.opset)
    needs.complete(model, {(proto.domain, proto.op_type), *writer.operators})
    return model


def _ask_body(model: onnx.ModelProto) -> dict[str, Typed]:
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True).graph
    typed = {value.name: types.from_proto(value.type) for value in graph.value_info}
    return {v.name: types.from_proto(v.type) for v in graph.output if v.HasField("type")} | typed


def _ask_runtime(model: onnx.ModelProto) -> dict[str, Typed]:
    """ONNX Runtime tells only by loading a model, and only where it has a kernel."""
    try:
        session = sessions.load(model)
    except sessions.Unavailable:
        return {}
    # It gives the same empty shape for a scalar and for an unknown rank.
    return {
        output.name: Typed(
            name_of(type_from_onnx(output.type)),
            types.shape_from(output.shape) if output.shape else None,
        )
        for output in session.get_outputs()
    }


def _cause(error: Exception) -> str:
    return str(error).strip().rpartition("InferenceError] ")[2].rstrip(".")


def _inputs_text(node: Sketch) -> str:
    slots = node.operator.inputs
    described = [
        f"`{slots[min(index, len(slots) - 1)].name}` is "
        f"{types.name_from_ir(value.type)}{'' if value.shape is None else value.shape}"
        for index, value in enumerate(node.inputs[:8])
        if value is not None
    ]
    return ", ".join(described) or "it has no inputs"
