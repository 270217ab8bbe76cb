"""The types and shapes of a node's results: from onnx, from its body, or from ONNX Runtime."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
from onnx.shape_inference import infer_node_outputs

from opforge._catalog.onnx_names import type_from_onnx
from opforge._catalog.type_names import name_of
from opforge.runtime._onnx import opsets, sessions, types
from opforge.runtime._onnx.protos import Writer, describe
from opforge.runtime._onnx.types import Typed
from opforge.runtime._schema import Operator

_FAILURES = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError)
_LONGEST_SHAPE = 64
# Other operators take shapes from integers only, so float constants need not tell calls apart.
_SHAPED_BY_FLOATS = ("OneHot", "Range", "Resize", "Upsample")
_INDEX_TYPES = (ir.DataType.INT64, ir.DataType.INT32)
_UNKNOWN = Typed("")
_MOST_CACHED = 4096
# A network repeats its layers, so most nodes have been seen before.
_results: dict[Hashable, list[Typed]] = {}
_nodes: dict[Hashable, "_Written"] = {}


class Sketch(NamedTuple):
    """A node that is about to be added. `results` has what the schema alone says of their types."""

    operator: Operator
    opset: int
    inputs: Sequence[ir.Value | None]
    attributes: Sequence[ir.Attr]
    results: tuple[str, ...]


class _Input(NamedTuple):
    """What inference sees of an input. `data` is a constant that may decide a result's shape."""

    type: str
    sizes: tuple[Any, ...] | None
    data: bytes | None


class _Written(NamedTuple):
    """A node as a proto, with the outer values and the operators that its subgraphs use."""

    proto: onnx.NodeProto
    captured: dict[str, Typed]
    operators: set[tuple[str, str]]


def infer(node: Sketch, attribute_key: Hashable | None) -> list[Typed]:
    inputs = {_name(i): _seen(node, v) for i, v in enumerate(node.inputs) if v is not None}
    if attribute_key is None:
        return _infer(node, _write(node), inputs)
    form = node.operator, attribute_key, len(node.results), *inputs
    key = form, node.opset, node.results, *inputs.values()
    found = _results.get(key)
    if found is None:
        if len(_results) >= _MOST_CACHED:
            _results.clear()
            _nodes.clear()
        written = _nodes.get(form) or _nodes.setdefault(form, _write(node))
        found = _results[key] = _infer(node, written, inputs)
    return found


@functools.cache
def _name(index: int) -> str:
    return f"input {index}"


def _seen(node: Sketch, value: ir.Value) -> _Input:
    shape, constant, data = value.shape, value.const_value, None
    if constant is not None and constant.size <= _LONGEST_SHAPE:
        dtype = constant.dtype
        if dtype in _INDEX_TYPES or (
            node.operator.name in _SHAPED_BY_FLOATS and dtype != dtype.STRING
        ):
            data = constant.tobytes()
    return _Input(types.name_from_ir(value.type), None if shape is None else shape.dims, data)


def _write(node: Sketch) -> _Written:
    inputs = ["" if value is None else _name(index) for index, value in enumerate(node.inputs)]
    outputs = [f"result {index}" for index in range(len(node.results))]
    operator, writer = node.operator, Writer([*inputs, *outputs])
    proto = onnx.NodeProto(
        op_type=operator.name, domain=operator.domain, input=inputs, output=outputs
    )
    for attribute in node.attributes:
        # A subgraph's nodes were checked as they were added, so its signature is enough.
        graph = attribute.value if attribute.type is ir.AttributeType.GRAPH else None
        if graph is not None and not operator.domain and all(v.type for v in graph.outputs):
            proto.attribute.append(onnx.helper.make_attribute(attribute.name, _signature(graph)))
        else:
            writer.write_attributes(proto, [attribute])
    captured = {name: types.type_of(value) for name, value in writer.captured.items()}
    return _Written(proto, captured, writer.operators)


def _signature(graph: ir.Graph) -> onnx.GraphProto:
    proto = onnx.GraphProto(name="signature")
    for kind, values, fields in (
        ("in", graph.inputs, proto.input),
        ("out", graph.outputs, proto.output),
    ):
        for index, value in enumerate(values):
            describe(fields.add(), f"{kind} {index}", types.type_of(value))
    return proto


def _infer(node: Sketch, written: _Written, inputs: dict[str, _Input]) -> list[Typed]:
    operator = node.operator
    found: dict[str, Typed] = {}
    if all(given.type for given in inputs.values()) and all(
        t for t, _ in written.captured.values()
    ):
        described = {name: _type_proto(given.type, given.sizes) for name, given in inputs.items()}
        described.update((name, types.to_proto(typed)) for name, typed in written.captured.items())
        data = {
            name: _tensor(name, given) for name, given in inputs.items() if given.data is not None
        }
        schema = opsets.registered(operator.name, node.opset, operator.domain)
        try:
            if operator.functions:
                found = _ask_body(_model(node, written, described, data))
            elif schema and schema.since_version == operator.since:
                imports = _imports(operator.domain, node.opset, *(d for d, _ in written.operators))
                results = infer_node_outputs(schema, written.proto, described, data, None, imports)
                found = {name: types.from_proto(type_) for name, type_ in results.items()}
            elif operator.domain in sessions.DOMAINS:
                found = _ask_runtime(_model(node, written, described, data))
        except _FAILURES as error:
            raise operator.error(f"{_cause(error)} ({_inputs_text(node)})") from None
    inferred = [found.get(name, _UNKNOWN) for name in written.proto.output[:]]
    return [t if t.type else Typed(name) for t, name in zip(inferred, node.results, strict=True)]


@functools.lru_cache(maxsize=1024)
def _type_proto(type_: str, sizes: tuple[Any, ...] | None) -> onnx.TypeProto:
    return types.to_proto(Typed(type_, None if sizes is None else types.shape_from(sizes)))


def _tensor(name: str, given: _Input) -> onnx.TensorProto:
    code = types.data_type(given.type)
    if code is ir.DataType.INT32:  # Some of ONNX Runtime's inferences crash on raw data.
        numbers = np.frombuffer(given.data or b"", "<i4")
        return onnx.TensorProto(name=name, data_type=code, dims=given.sizes, int32_data=numbers)
    return onnx.TensorProto(name=name, data_type=code, dims=given.sizes, raw_data=given.data)


@functools.lru_cache(maxsize=256)
def _imports(domain: str, opset: int, *others: str) -> list[onnx.OperatorSetIdProto]:
    """Subgraphs are only searched for their results, so any opset of their domains will do."""
    versions = dict.fromkeys(others, 1) | {domain: opset}
    return [onnx.helper.make_opsetid(*entry) for entry in versions.items()]


def _model(
    node: Sketch,
    written: _Written,
    described: dict[str, onnx.TypeProto],
    data: dict[str, onnx.TensorProto],
) -> onnx.ModelProto:
    graph = onnx.GraphProto(
        name="node",
        node=[written.proto],
        input=[onnx.ValueInfoProto(name=n, type=t) for n, t in described.items() if n not in data],
        initializer=data.values(),
        output=[onnx.ValueInfoProto(name=name) for name in written.proto.output],
    )
    model = onnx.ModelProto(graph=graph)
    needs = opsets.Opsets()
    needs.require(node.operator, node.opset)
    needs.complete(model, {(node.operator.domain, node.operator.name), *written.operators})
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
