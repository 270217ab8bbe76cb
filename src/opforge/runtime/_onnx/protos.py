"""Writes graphs as protos, with only the nodes that their outputs need.

The graphs are left as they are, so that one can give several models. onnx-ir's own writer is
slower, needs distinct names beforehand, and has no maps or sparse attributes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import onnx
import onnx_ir as ir

from opforge import model as m
from opforge._onnx.graph import Names, live_nodes
from opforge._onnx.inference.wire_types import to_wire
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.value_types import tensor_type
from opforge.runtime._onnx import attributes
from opforge.runtime._onnx.library import Library
from opforge.runtime._onnx.opsets import Key
from opforge.runtime._onnx.values import info_of

_GRAPH, _GRAPHS = ir.AttributeType.GRAPH, ir.AttributeType.GRAPHS
_TENSOR = ir.AttributeType.TENSOR


class FunctionCall(ir.Node):
    """Its inputs are those of `body`, and then the outer values that the body has `captured`."""

    body: ir.Graph
    captured: list[ir.Value]


class InlinedCall(ir.Node):
    """Stands for the nodes of a model, which are known once the graph's opsets are.

    The inputs and outputs of what `expand` gives are the node's own, in order.
    """

    expand: Callable[[Library], ir.Graph]


class Writer:
    """Gives every value and node a distinct name, and notes the operators and types that it meets.

    The main graph's large initializers are left in `weights`, each with a proto that lacks only
    its data. Shapes are left out of a function, which serves inputs of any shape.
    """

    def __init__(self, library: Library, reserved: Iterable[str], *, shapes: bool = True) -> None:
        self.operators: set[Key] = set()
        self.types: set[m.Type | None] = set()
        self.names: dict[int, str] = {}
        self.weights: list[tuple[onnx.TensorProto, Any]] = []
        self._library, self._shapes = library, shapes
        self._value_names, self._node_names = Names(reserved), Names()
        self._needed: set[int] = set()
        self._live: dict[int, list[ir.Node]] = {}
        self._expansions: dict[int, ir.Graph] = {}

    def mark(self, graph: ir.Graph, outputs: Iterable[ir.Value]) -> None:
        """Finds the nodes and initializers that these outputs depend on."""
        needed = self._needed
        needed.update(map(id, outputs))
        live = self._live[id(graph)] = []
        for node in live_nodes(reversed(graph), lambda node: map(id, node.outputs), needed):
            live.append(node)
            if type(node) is InlinedCall:
                self._mark_inlined(node)
                continue
            needed.update(map(id, node.inputs))
            for attribute in _attributes_of(node):
                for subgraph in _subgraphs_in(attribute):
                    self.mark(subgraph, subgraph.outputs)
        live.reverse()

    def _mark_inlined(self, node: InlinedCall) -> None:
        inner = self._expansions[id(node)] = node.expand(self._library)
        outputs = zip(inner.outputs, node.outputs, strict=True)
        self.mark(inner, [own for own, outer in outputs if id(outer) in self._needed])
        inputs = zip(inner.inputs, node.inputs, strict=True)
        self._needed.update([id(outer) for own, outer in inputs if id(own) in self._needed])

    def write_contents(
        self, proto: onnx.GraphProto, graph: ir.Graph, outputs: Iterable[str] | None = None
    ) -> None:
        """Writes a marked graph without its outputs. Those are named for the main graph."""
        proto.name = graph.name or "graph"
        _annotate(proto, graph.doc_string, graph.metadata_props)
        for value in graph.inputs:
            self.describe(proto.input.add(), self.name(value), value)
        for value in graph.initializers.values():
            if id(value) in self._needed and value.const_value is not None:
                self._write_initializer(proto, value, is_main=outputs is not None)
        described = set(map(self.name, graph.outputs) if outputs is None else outputs)
        self._write_nodes(proto, graph, described)

    def _write_initializer(self, proto: onnx.GraphProto, value: Any, *, is_main: bool) -> None:
        data = value.const_value
        tensor = onnx.TensorProto(name=self.name(value), data_type=data.dtype, dims=data.shape.dims)
        _annotate(tensor, value.doc_string, value.metadata_props)
        self.types.add(tensor_type(data.dtype))
        if data.dtype == ir.DataType.STRING:
            tensor.string_data.extend(ir.serde.serialize_tensor(data).string_data)
        elif is_main and data.size > MOST_INTEGERS:
            self.weights.append((tensor, data))
            return
        else:
            tensor.raw_data = data.tobytes()
        proto.initializer.append(tensor)

    def _write_nodes(self, proto: onnx.GraphProto, graph: ir.Graph, described: set[str]) -> None:
        """`described` names the values that need no `value_info`."""
        names, name_of, unique = self.names, self.name, self._node_names.unique
        for node in self._live[id(graph)]:
            if type(node) is InlinedCall:
                self._write_inlined(proto, node, described)
                continue
            op_type = self._function(node) if type(node) is FunctionCall else node.op_type
            outputs = [name_of(value) for value in node.outputs]
            written = proto.node.add(
                op_type=op_type,
                name=node.name and unique(node.name),
                domain=node.domain or None,
                input=["" if v is None else names.get(id(v)) or name_of(v) for v in node.inputs],
                output=outputs,
            )
            self.operators.add((node.domain, op_type))
            for attribute in _attributes_of(node):
                self._write_attribute(written.attribute.add(), attribute)
            _annotate(written, node.doc_string, node.metadata_props)
            for name, value in zip(outputs, node.outputs, strict=True):
                if self._shapes and name and name not in described and value.type:
                    self.describe(proto.value_info.add(), name, value)
                else:
                    self.types.add(info_of(value).type)

    def _write_attribute(self, proto: onnx.AttributeProto, attribute: ir.Attr) -> None:
        if attribute.type is _GRAPH:
            proto.name, proto.type = attribute.name, proto.GRAPH
            self._write_subgraph(proto.g, attribute.value)
        elif attribute.type is _GRAPHS:
            proto.name, proto.type = attribute.name, proto.GRAPHS
            for graph in attribute.value:
                self._write_subgraph(proto.graphs.add(), graph)
        else:
            attributes.write(proto, attribute)
            if attribute.type is _TENSOR:
                self.types.add(tensor_type(proto.t.data_type))

    def _write_subgraph(self, proto: onnx.GraphProto, graph: ir.Graph) -> None:
        self.write_contents(proto, graph)
        for value in graph.outputs:
            self.describe(proto.output.add(), self.name(value), value)

    def _write_inlined(self, proto: onnx.GraphProto, node: ir.Node, described: set[str]) -> None:
        inner = self._expansions[id(node)]
        for own, outer in zip(inner.inputs, node.inputs, strict=True):
            if outer is not None and id(own) in self._needed:
                self.names[id(own)] = self.name(outer)
        outputs = zip(inner.outputs, node.outputs, strict=True)
        pairs = [(own, self.name(outer)) for own, outer in outputs if id(outer) in self._needed]
        for own, name in pairs:
            self.names.setdefault(id(own), name)
        self._write_nodes(proto, inner, described)
        for own, name in pairs:
            self.pass_on(proto, own, name)

    def pass_on(self, proto: onnx.GraphProto, value: ir.Value, name: str) -> None:
        """Makes a value available under a name, which it may have already."""
        if self.name(value) != name:
            label = self._node_names.unique(name)
            proto.node.add(op_type="Identity", name=label, input=[self.name(value)], output=[name])
            self.operators.add(("", "Identity"))

    def _function(self, call: FunctionCall) -> str:
        """Adds the function to the library, and gives its name there."""
        writer, graph = Writer(self._library, (), shapes=False), onnx.GraphProto()
        for value in call.captured:
            writer.names[id(value)] = writer._value_names.numbered("captured")
        captured = list(writer.names.values())
        writer.mark(call.body, call.body.outputs)
        writer.write_contents(graph, call.body)
        # A function has no initializers.
        constants = [
            onnx.helper.make_node("Constant", [], [t.name], value=t) for t in graph.initializer
        ]
        domains = {domain for domain, _ in writer.operators} | {""}
        versions = self._library.versions
        function = onnx.FunctionProto(
            name=call.op_type,
            domain=call.domain,
            doc_string=graph.doc_string or None,
            input=[*(entry.name for entry in graph.input), *captured],
            output=map(writer.name, call.body.outputs),
            node=[*constants, *graph.node],
            opset_import=[onnx.helper.make_opsetid(d, versions.get(d, 1)) for d in sorted(domains)],
        )
        self.operators |= writer.operators
        self.types |= writer.types
        return self._library.add(function)

    def describe(self, proto: onnx.ValueInfoProto, name: str, value: ir.Value) -> None:
        info = info_of(value)
        proto.name = name
        self.types.add(info.type)
        if info.type:
            proto.type.ParseFromString(to_wire(info if self._shapes else ValueInfo(info.type)))
        _annotate(proto, value.doc_string, value.metadata_props)

    def name(self, value: ir.Value) -> str:
        name = self.names.get(id(value))
        if name is None:
            # An output with an empty name is one that its node leaves out.
            name = "value" if value.name is None else value.name
            name = self.names[id(value)] = name and self._value_names.unique(name)
        return name


def _attributes_of(node: ir.Node) -> Iterable[ir.Attr]:
    # onnx-ir's mapping is a UserDict, which is slow to go through.
    return node.attributes.data.values()


def _subgraphs_in(attribute: ir.Attr) -> Sequence[ir.Graph]:
    if attribute.type is _GRAPH:
        return [attribute.value]
    return attribute.value if attribute.type is _GRAPHS else ()


def _annotate(proto: Any, doc: str | None, metadata: Mapping[str, str]) -> None:
    if doc:
        proto.doc_string = doc
    for key in metadata:
        proto.metadata_props.add(key=key, value=metadata[key])
