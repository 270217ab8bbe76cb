"""Scan, SequenceMap, and optional values."""

from opforge import model as m
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import inline_subgraph
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import dtype_code

patterns = PatternSet()

_SCANNED = "initial_state_and_scan_inputs"


@patterns.downgrade_for("scan-batch")
def batch_of_one(node: Node, rw: Rewriter) -> None:
    for name in ("scan_input_axes", "scan_output_axes", "scan_output_directions"):
        if any(node.values(name)):
            raise Refused(f"Before version 9, it has no `{name}`")
        rw.drop(name)
    first = rw.constant([0])
    rw.set_input(_SCANNED, *(rw.op("Unsqueeze", value, first) for value in node.variadic(_SCANNED)))
    for position in range(len(node.outputs)):
        rw.wrap(position, lambda y: rw.op("Squeeze", y, first))


@patterns.upgrade_for("scan-batch")
def scan_over_the_batch(node: Node, rw: Rewriter) -> None:
    """An outer Scan takes the batch apart, and the node itself becomes its body."""
    if node["sequence_lens"]:
        raise Refused("From version 9, it takes no `sequence_lens`")

    def unbatched(value: str) -> ValueInfo:
        info = rw.info(value)
        return ValueInfo(info.type, info.shape and info.shape[1:])

    def scan_one(b: Builder, inputs: list[str]) -> list[str]:
        renamed = {"directions": "scan_input_directions"}
        attributes = {renamed.get(name, name): value for name, value in node.given().items()}
        outputs = [b.fragment.value("item", unbatched(name)) for name in node.outputs]
        inner = b.new("Scan", inputs, outputs, attributes, opset=9)
        inner.subgraphs = node.subgraphs
        b.add(inner)
        return outputs

    batches, results = node.variadic(_SCANNED), [rw.fragment.value("Scan") for _ in node.outputs]
    outer = rw.new("Scan", batches, results, {"num_scan_inputs": len(batches)}, opset=9)
    rw.subgraph(outer, "body", [*map(unbatched, batches)], scan_one)
    rw.add(outer)
    rw.replace(*results)


@patterns.decomposition("SequenceMap")
def map_by_loop(node: Node, b: Builder) -> list[str]:
    inputs, results = node.input_list(), node.subgraphs["body"].outputs
    if not all(info.dtype for info in results) or not all(b.info(x).type for x in inputs):
        raise Refused(
            "It needs the types of its inputs and results, which are not known", "unknown"
        )

    def one_round(inner: Builder, given: list[str]) -> list[str]:
        index, condition, *so_far = given
        items = (x if b.info(x).dtype else inner.op("SequenceAt", x, index) for x in inputs)
        mapped = inline_subgraph(inner, node, "body", *items)
        pairs = zip(so_far, mapped, strict=True)
        return [condition, *(inner.op("SequenceInsert", *pair) for pair in pairs)]

    empty = [b.op("SequenceEmpty", dtype=dtype_code(info.dtype)) for info in results]
    start = [b.op("SequenceLength", inputs[0]), b.constant(True, "bool", "true"), *empty]
    loop = b.new("Loop", start, [b.fragment.value("Loop") for _ in results], {})
    carried = [ValueInfo(b.info(x).type, () if b.info(x).dtype else None) for x in start]
    b.subgraph(loop, "body", carried, one_round)
    b.add(loop)
    return loop.outputs


@patterns.downgrade("OptionalGetElement OptionalHasElement", "input", below=18)
def plain_value(node: Node, rw: Rewriter) -> None:
    """From version 18 they also take a value that is not optional."""
    if node["input"] and isinstance(node.info("input").type, m.OptionalType | None):
        return
    is_test = node.name == "OptionalHasElement"
    rw.replace(rw.constant(bool(node["input"]), "bool") if is_test else node["input"])
