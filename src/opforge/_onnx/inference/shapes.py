"""The shapes of a node's results, from onnx's own inference for that one node."""

import functools
import re
from collections.abc import Iterator, Mapping

import onnx
from msgspec.structs import replace
from onnx.shape_inference import InferenceError

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import uncapitalised
from opforge._onnx.calls import Call, Subgraph, Values
from opforge._onnx.inference.wire_types import from_wire, to_wire
from opforge._onnx.problems import Mismatch
from opforge._onnx.structure import graph_domain
from opforge._onnx.tensors import to_tensor
from opforge._onnx.value_info import UNKNOWN, ValueInfo, to_type_proto
from opforge._onnx.value_types import OMITTED

# What native code raises when it trips over a node, rather than finding a mistake in it.
_ACCIDENTS = (RuntimeError, ValueError, IndexError, OverflowError, MemoryError, TypeError)
_LABELS = re.compile(r"^.*\[\w+InferenceError\] |\s+==> Context.*", re.DOTALL)


@functools.lru_cache(4096)
def installed_schema(domain: str, name: str, since: int) -> onnx.defs.OpSchema | None:
    """The installed onnx's schema for exactly this revision."""
    try:
        schema = onnx.defs.get_schema(name, since, graph_domain(domain))
    except (onnx.defs.SchemaError, TypeError):  # The second for text that is not Unicode.
        return None
    return schema if schema.since_version == since else None


def schema_of(call: Call) -> onnx.defs.OpSchema | None:
    if call.revision is None or call.revision.origin != "onnx":
        return None
    return installed_schema(call.domain, call.name, call.revision.since)


def node_of(call: Call) -> onnx.NodeProto | None:
    """A node that makes the call on x0, x1 and so on. None where an attribute is hidden."""
    node = onnx.NodeProto(
        op_type=call.name,
        domain=graph_domain(call.domain),
        input=["" if info.type is OMITTED else f"x{i}" for i, info in enumerate(call.inputs)],
        output=["" if info.type is OMITTED else f"y{i}" for i, info in enumerate(call.declared)],
    )
    for name in call.attributes:
        if call.hides(name):
            return None
        if (attribute := call.value(name)) is not None:
            node.attribute.append(attribute)
            node.attribute[-1].name = name
    return node


def infer_shapes(call: Call, schema: onnx.defs.OpSchema) -> Values | None:
    """None where onnx cannot tell. Raises Mismatch.

    Its native code trusts a node, so give it only one that has passed the catalog's checks.
    """
    given = {f"x{i}": info for i, info in enumerate(call.inputs) if info.type is not OMITTED}
    returned = (info for graph in call.subgraphs.values() for info in graph.outputs)
    if not all(info.type for info in (*given.values(), *returned)):
        return None
    node = node_of(call)
    if node is None:
        return None
    for attribute in node.attribute if call.subgraphs else ():
        if attribute.name in call.subgraphs:
            attribute.g.CopyFrom(_signature(call.subgraphs[attribute.name]))
    _require_working_inference()
    try:
        return _ask_onnx(schema, node, given)
    except Mismatch:
        if any(_passes(schema, node, guess) for guess in _guesses(given)):
            return None
        raise


def _ask_onnx(
    schema: onnx.defs.OpSchema, node: onnx.NodeProto, given: Mapping[str, ValueInfo]
) -> Values | None:
    types = {name: to_wire(info) for name, info in given.items()}
    constants = {name: _data(info) for name, info in given.items() if info.items is not None}
    data = {name: tensor for name, tensor in constants.items() if tensor}
    imports = {node.domain: schema.since_version}
    try:
        # onnx's `infer_node_outputs` is this call, and conversions that take three times as long.
        found: dict[str, bytes] = schema._infer_node_outputs(  # type: ignore[call-arg]
            node.SerializeToString(), types, data, {}, imports, onnx.IR_VERSION
        )
    except (InferenceError, onnx.checker.ValidationError) as error:
        is_about_shapes = "[ShapeInferenceError]" in str(error)
        # Some rules take an unknown rank for a scalar's, or read only one of the allowed dtypes.
        lacks_rank = any(info.dtype and info.shape is None for info in given.values())
        if is_about_shapes and (lacks_rank or "arseData type mismatch" in str(error)):
            return None
        rule = "shape-mismatch" if is_about_shapes else "type-mismatch"
        raise Mismatch(_cause(error), rule) from None
    except _ACCIDENTS:
        return None
    names = node.output[:]
    results = tuple([from_wire(found[name]) if name in found else UNKNOWN for name in names])
    for name, info in zip(names, results, strict=True):
        # A negative size reads as an unknown one.
        if info.shape and None in info.shape:
            sizes = onnx.TypeProto.FromString(found[name]).tensor_type.shape.dim
            least = min((size.dim_value for size in sizes), default=0)
            if least < 0:
                raise Mismatch(f"its result would have a size of {least}")
    return results


@functools.cache
def _require_working_inference() -> None:
    """It is private to onnx. If it changed, each call would pass for one that onnx cannot tell."""
    info = ValueInfo(m.TensorType("float32"), ("N", 2))
    node = onnx.NodeProto(op_type="Neg", input=["x0"], output=["y0"])
    try:
        found = _ask_onnx(onnx.defs.get_schema("Neg"), node, {"x0": info})
    except AttributeError:
        found = None
    if found != (info,):
        raise OpforgeError(
            f"onnx {onnx.__version__} has changed `OpSchema._infer_node_outputs`, which opforge "
            "needs for shapes; upgrade opforge, or install an earlier onnx"
        )


def _guesses(given: Mapping[str, ValueInfo]) -> Iterator[dict[str, ValueInfo]]:
    """The inputs with a likely number for every size that is unknown.

    Some of onnx's rules take such a size for 0. A mistake that a guess mends may be none.
    """
    shapes = [info.shape for info in given.values() if info.shape is not None]
    sizes = [size for shape in shapes for size in shape]
    numbers = [size for size in sizes if isinstance(size, int)]
    if len(numbers) == len(sizes):
        return
    for guess in dict.fromkeys([1, *numbers, *map(len, shapes), 2 * len(shapes[0]), *range(2, 5)]):
        yield {
            name: replace(info, shape=tuple(s if isinstance(s, int) else guess for s in info.shape))
            if info.shape
            else info
            for name, info in given.items()
        }


def _passes(
    schema: onnx.defs.OpSchema, node: onnx.NodeProto, given: Mapping[str, ValueInfo]
) -> bool:
    try:
        _ask_onnx(schema, node, given)
    except Mismatch:
        return False
    return True


@functools.lru_cache(1024)
def _data(info: ValueInfo) -> bytes | None:
    tensor = to_tensor(info)
    return None if tensor is None else tensor.SerializeToString()


def _signature(subgraph: Subgraph) -> onnx.GraphProto:
    """The walk has been through the subgraph's nodes, so onnx needs only its inputs and outputs."""
    graph = onnx.GraphProto(name="signature")
    for index, info in enumerate(subgraph.inputs):
        graph.input.add(name=f"in{index}", type=to_type_proto(info) if info.type else None)
    for index, info in enumerate(subgraph.outputs):
        graph.output.add(name=f"out{index}", type=to_type_proto(info))
    return graph


def _cause(error: Exception) -> str:
    words = _LABELS.sub("", str(error).strip()).split()
    cause = "".join(c if c.isprintable() else "?" for c in " ".join(words))[:300].rstrip(".")
    return uncapitalised(cause)


def shapeless(type_: m.Type | None) -> ValueInfo:
    return ValueInfo(type_) if type_ else UNKNOWN
