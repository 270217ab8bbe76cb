"""Writes graphs as protos, with only the nodes that their outputs need.

The graphs are left as they are, so that one can give several models. onnx-ir's own writer is
slower, needs distinct names beforehand, and has no maps or sparse attributes.
"""

from collections.abc import Iterable, Mapping, Sequence

import onnx
import onnx_ir as ir

from opforge.runtime._onnx import attributes, types


def subgraphs_in(attribute: ir.Attr) -> Sequence[ir.Graph]:
    if attribute.type is ir.AttributeType.GRAPH:
        return [attribute.value]
    return attribute.value if attribute.type is ir.AttributeType.GRAPHS else ()


class Writer:
    """Gives every value a distinct name, and notes the operators and outer values that it meets."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.operators: set[tuple[str, str]] = set()
        self.names: dict[int, str] = {}
        self.captured: dict[str, ir.Value] = {}
        self._taken = set(reserved)
        self._needed: set[int] = set()
        self._live: dict[int, list[ir.Node]] = {}

    def mark(self, graph: ir.Graph, outputs: Iterable[ir.Value]) -> None:
        """Finds the nodes and initializers that these outputs depend on."""
        needed = self._needed
        needed.update(map(id, outputs))
        live = self._live[id(graph)] = []
        for node in reversed(graph):
            if needed.isdisjoint(map(id, node.outputs)):
                continue
            live.append(node)
            needed.update(map(id, node.inputs))
            for attribute in node.attributes.values():
                for subgraph in subgraphs_in(attribute):
                    self.mark(subgraph, subgraph.outputs)
        live.reverse()

    def write_contents(self, proto: onnx.GraphProto, graph: ir.Graph) -> None:
        """Writes a marked graph, all but its outputs."""
        proto.name = graph.name or "graph"
        if graph.doc_string:
            proto.doc_string = graph.doc_string
        for value in graph.inputs:
            describe(proto.input.add(), self._define(value), types.type_of(value))
        for value in graph.initializers.values():
            if id(value) in self._needed and value.const_value is not None:
                tensor = proto.initializer.add()
                ir.serde.serialize_tensor_into(tensor, value.const_value)
                tensor.name = self._define(value)
        for node in self._live[id(graph)]:
            written = proto.node.add(
                op_type=node.op_type,
                name=node.name,
                domain=node.domain or None,
                doc_string=node.doc_string or None,
                input=["" if value is None else self.name(value) for value in node.inputs],
            )
            self.operators.add((node.domain, node.op_type))
            self.write_attributes(written, node.attributes.values())
            written.output.extend(map(self._define, node.outputs))
            _write_metadata(written, node.metadata_props)

    def write_attributes(self, proto: onnx.NodeProto, given: Iterable[ir.Attr]) -> None:
        for attribute in given:
            if attribute.type is ir.AttributeType.GRAPH:
                written = proto.attribute.add(name=attribute.name, type=onnx.AttributeProto.GRAPH)
                self._write_subgraph(written.g, attribute.value)
            elif attribute.type is ir.AttributeType.GRAPHS:
                written = proto.attribute.add(name=attribute.name, type=onnx.AttributeProto.GRAPHS)
                for graph in attribute.value:
                    self._write_subgraph(written.graphs.add(), graph)
            else:
                attributes.write(proto.attribute.add(), attribute)

    def name(self, value: ir.Value) -> str:
        """The name of a value in use. One that nothing written defines is captured."""
        if id(value) not in self.names:
            self.captured[self._define(value)] = value
        return self.names[id(value)]

    def _write_subgraph(self, proto: onnx.GraphProto, graph: ir.Graph) -> None:
        if id(graph) not in self._live:
            self.mark(graph, graph.outputs)
        self.write_contents(proto, graph)
        for value in graph.outputs:
            describe(proto.output.add(), self.name(value), types.type_of(value))

    def _define(self, value: ir.Value) -> str:
        name = self.names.get(id(value))
        if name is None:
            # An output without a name is one that its node leaves out.
            name = stem = "value" if value.name is None else value.name
            while name and name in self._taken:
                name = f"{stem}_{len(self._taken)}" if name == stem else f"{name}_"
            self._taken.add(name)
            self.names[id(value)] = name
        return name


def describe(proto: onnx.ValueInfoProto, name: str, typed: types.Typed) -> None:
    proto.name = name
    if typed.type:
        proto.type.CopyFrom(types.to_proto(typed))


def _write_metadata(proto: onnx.NodeProto, metadata: Mapping[str, str]) -> None:
    for key in metadata:
        proto.metadata_props.add(key=key, value=metadata[key])
