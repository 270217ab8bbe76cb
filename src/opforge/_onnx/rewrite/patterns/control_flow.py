"""Scan, and optional values."""

from dataclasses import replace

import onnx

from opforge import model as m
from opforge._onnx.calls import Subgraph
from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends
from opforge._onnx.value_info import ValueInfo, to_type_proto

_SCANNED = "initial_state_and_scan_inputs"


@mends("scan-batch")
def scan_batch(node: Draft) -> None:
    if node.is_going_up:
        _scan_over_the_batch(node)
        return
    for name in ("scan_input_axes", "scan_output_axes", "scan_output_directions"):
        if any(node.values(name)):
            raise Unmovable(f"Before version 9, it has no `{name}`")
        node.drop(name)
    first = node.constant([0])
    node.inputs[_SCANNED] = [node.op("Unsqueeze", value, first) for value in node.inputs[_SCANNED]]
    for position in range(len(node.outputs)):
        node.wrap(position, lambda y: node.op("Squeeze", y, first))


def _scan_over_the_batch(node: Draft) -> None:
    """An outer Scan takes the batch apart, and the node itself becomes its body."""
    if node["sequence_lens"]:
        raise Unmovable("From version 9, it takes no `sequence_lens`")

    def unbatched(value: str) -> str:
        info = node.fragment.info(value)
        return node.fragment.value("item", ValueInfo(info.type, info.shape and info.shape[1:]))

    def declared(value: str) -> onnx.ValueInfoProto:
        info = node.fragment.info(value)
        return onnx.ValueInfoProto(name=value, type=to_type_proto(info) if info.type else None)

    host = replace(node, fragment=node.fragment.subgraph())
    inputs, outputs = ([*map(unbatched, names)] for names in (node.inputs[_SCANNED], node.outputs))
    renamed = {"directions": "scan_input_directions"}
    attributes = {renamed.get(name, name): value for name, value in node.attributes.items()}
    inner = host.new("Scan", inputs, outputs, attributes, opset=9)
    inner.subgraphs = node.subgraphs
    node.add(inner)
    body = onnx.helper.make_graph(
        host.fragment.leading_to(outputs),
        "batch",
        [*map(declared, inputs)],
        [*map(declared, outputs)],
    )
    results = [node.fragment.value("Scan") for _ in outputs]
    settings = {"body": body, "num_scan_inputs": len(inputs)}
    outer = node.new("Scan", node.inputs[_SCANNED], results, settings, opset=9)
    outer.subgraphs["body"] = Subgraph(
        *(tuple(map(node.fragment.info, v)) for v in (inputs, outputs))
    )
    node.add(outer)
    node.replace(*results)


@adapts("OptionalGetElement OptionalHasElement", "input", below=18)
def plain_value(node: Draft) -> None:
    """From version 18 they also take a value that is not optional."""
    if node["input"] and isinstance(node.info("input").type, m.OptionalType | None):
        return
    is_test = node.name == "OptionalHasElement"
    node.replace(node.constant(bool(node["input"]), "bool") if is_test else node["input"])
