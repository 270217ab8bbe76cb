"""Replaces a node by the function body that defines its operator."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import onnx

from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.bodies import UnusableBody, own_function
from opforge._onnx.calls import Subgraph, fitted
from opforge._onnx.inference.shapes import schema_of
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.subgraphs import branch_taken, passed_to
from opforge._onnx.value_info import ValueInfo, from_type_proto, refined, to_type_proto


def body_of(node: Draft) -> onnx.FunctionProto | None:
    call = node.call()
    if schema := schema_of(call):
        opsets = sorted(body_opsets(schema), key=lambda opset: abs(opset - node.target))
        return standard_body(call, schema, opsets[0]) if opsets else None
    try:
        return own_function(node.revision)
    except UnusableBody:
        return None


def expand(node: Draft, body: onnx.FunctionProto) -> None:
    given = node.input_list()
    names = {name: given[i] if i < len(given) else "" for i, name in enumerate(body.input)}
    arguments = settings.with_defaults(body, node.attributes)
    _Body(s.imports_of(body), arguments).add_nodes(node, body.node, names)
    if any(
        name and result not in names
        for name, result in zip(node.outputs, body.output, strict=False)
    ):
        raise Unmovable("Its function body does not give all of its outputs")
    node.replace(*(names.get(name, "") for name in body.output))


def finished(node: Draft, outputs: Iterable[str]) -> list[str]:
    """A value of its own for each output, which a node of the same block gives."""
    fragment, names = node.fragment, []
    produced = {name for proto in fragment.nodes for name in proto.output}
    for output in map(fragment.resolved, outputs):
        name = output
        if output and (output not in produced or output in names):
            name = fragment.value("Identity", fragment.info(output))
            copy = node.new("Identity", [output], [name], {}, opset=s.USUAL_OPSET)
            copy.is_needed = True
            node.add(copy)
            name = fragment.resolved(name)
        names.append(name)
    return names


class _Body:
    def __init__(self, opsets: Mapping[str, int], arguments: settings.Attributes) -> None:
        self._opsets, self._arguments = opsets, arguments

    def add_nodes(
        self, host: Draft, nodes: Iterable[onnx.NodeProto], names: dict[str, str]
    ) -> None:
        """`names` has the value for each name in scope. Any other is one of the model's own."""
        for proto in nodes:
            domain = s.domain_name(proto.domain)
            inputs = [names.get(name, name) for name in proto.input]
            outputs = [name and host.fragment.value(name) for name in proto.output]
            attributes = {
                a.name: self._arguments.get(a.ref_attr_name) if a.ref_attr_name else a
                for a in proto.attribute
            }
            opset = self._opsets.get(domain, host.opset)
            draft = host.new(proto.op_type, inputs, outputs, attributes, opset, domain)
            draft.is_from_body = True
            graphs = {name: graph for _, name, graph in s.subgraphs_of(proto)}
            if (taken := branch_taken(draft.call())) in graphs:
                # The other branch was written for other shapes, so a runtime may not load it.
                draft.replace(*self._results(draft, graphs[taken], dict(names)))
            else:
                for name, graph in graphs.items():
                    self._subgraph(draft, name, graph, dict(names))
                host.add(draft)
            names |= zip(proto.output, outputs, strict=True)

    def _results(self, host: Draft, graph: onnx.GraphProto, names: dict[str, str]) -> list[str]:
        """Adds the graph's nodes beside the host."""
        for tensor in graph.initializer:
            names[tensor.name] = host.fragment.constant(tensor, tensor.name)
        self.add_nodes(host, graph.node, names)
        return [names.get(entry.name, entry.name) for entry in graph.output]

    def _subgraph(
        self, owner: Draft, attribute: str, graph: onnx.GraphProto, names: dict[str, str]
    ) -> None:
        host = replace(owner, fragment=owner.fragment.subgraph())
        fragment, moved = host.fragment, onnx.GraphProto(name=graph.name)
        # A value that a Loop carries may change its shape from round to round.
        passed = [
            entry.info
            if entry.carried_by is None or owner.name == "Scan"
            else ValueInfo(entry.info.type)
            for entry in passed_to(owner.call(), attribute)
        ]
        for entry, info in zip(graph.input, fitted(passed, len(graph.input)), strict=True):
            info = refined(info, from_type_proto(entry.type))
            names[entry.name] = fragment.value(entry.name, info)
            moved.input.append(_declared(host, entry, names[entry.name]))
        outputs = finished(host, self._results(host, graph, names))
        moved.node.extend(fragment.leading_to(outputs))
        moved.output.extend(
            _declared(host, *pair) for pair in zip(graph.output, outputs, strict=True)
        )
        owner.set(**{attribute: moved})
        inputs = tuple(fragment.info(entry.name) for entry in moved.input)
        owner.subgraphs[attribute] = Subgraph(inputs, tuple(map(fragment.info, outputs)))


def _declared(host: Draft, entry: onnx.ValueInfoProto, name: str) -> onnx.ValueInfoProto:
    """ONNX Runtime needs the ranks of a Scan's results, and infers fewer in old opsets."""
    info = host.fragment.info(name)
    vague = ValueInfo(info.type, info.shape and (None,) * len(info.shape))
    stated = entry.type if entry.HasField("type") else to_type_proto(vague) if info.type else None
    return onnx.ValueInfoProto(name=name, type=stated)
