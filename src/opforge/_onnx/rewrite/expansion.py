"""Builds the nodes of a function's body in the place of a call."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import onnx

from opforge import text
from opforge._base.limits import NESTING
from opforge._base.phrases import capitalised, code
from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.bodies import UnusableBody, function_for
from opforge._onnx.calls import fitted
from opforge._onnx.inference.shapes import schema_of
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.trusted_bodies import TRUSTED, require_trusted_dtype
from opforge._onnx.subgraphs import branch_taken, passed_to
from opforge._onnx.value_info import ValueInfo, from_type_proto, refined


def first_opset_with_body(node: Node) -> int:
    """onnx gave some operators a body only in a later version, to which the node can move."""
    later = (r for r in node.operator.revisions if r.since >= node.revision.since)
    with_body = (r.since for r in later if r.bodies or "context_dependent" in r.traits)
    return next(with_body, 1) if node.name in TRUSTED and node.revision.origin == "onnx" else 1


def function_body(node: Node, b: Builder) -> list[str]:
    """The decomposition by the body that defines the node's operator."""
    call = node.call()
    if schema := schema_of(call):
        is_onnxs = node.revision.origin == "onnx"
        if not (opsets := body_opsets(schema)) or (is_onnxs and node.name not in TRUSTED):
            raise Declined
        if is_onnxs:
            require_trusted_dtype(node)
        body = standard_body(call, schema, opsets[-1])
    else:
        try:
            body = function_for(call)
        except UnusableBody as error:
            raise Refused(capitalised(str(error))) from None
    if body is None:
        raise Declined
    return inline(b, body, *node.input_list(), **node.given())


def text_decomposition(
    body: str, when: Callable[[Node], bool] | None
) -> Callable[[Node, Builder], list[str]]:
    """The body takes the node's first inputs, and the attributes that it declares."""

    def decompose(node: Node, b: Builder) -> list[str]:
        if when and not when(node):
            raise Declined
        function = _parsed(body)
        operands = node.revision.operands[: len(function.input)]
        attributes = {name: node.attribute(name) for name in s.attribute_names(function)}
        return inline(b, function, *(node[operand.name] for operand in operands), **attributes)

    return decompose


def inline(b: Builder, body: onnx.FunctionProto | str, /, *inputs: str, **given: Any) -> list[str]:
    """The results of a function, which may be in ONNX text, for these inputs and attributes."""
    function = _parsed(body) if isinstance(body, str) else body
    return _called(b, function, inputs, b.protos(given), 0)


def inline_subgraph(b: Builder, node: Node, attribute: str, *inputs: str) -> list[str]:
    """The results of one of the node's own subgraphs for these inputs."""
    graph = node.proto(attribute).g
    names = {entry.name: value for entry, value in zip(graph.input, inputs, strict=True)}
    for name in s.free_names(graph):
        b.fragment.learn(name, b.fragment.site.captured(name))
    return _Body(b.fragment.site.imports, None, 0).results(b, graph, names)


@functools.cache
def _parsed(body: str) -> onnx.FunctionProto:
    return text.parse_function(body)


def _called(
    b: Builder,
    function: onnx.FunctionProto,
    inputs: Sequence[str],
    given: settings.Attributes,
    depth: int,
) -> list[str]:
    if depth > NESTING:
        raise Refused("Its function body never ends")
    names = {name: inputs[i] if i < len(inputs) else "" for i, name in enumerate(function.input)}
    body = _Body(s.imports_of(function), settings.with_defaults(function, given), depth)
    body.add_nodes(b, function.node, names)
    return [names.get(name, "") for name in function.output]


class _Body:
    """`arguments` are None for nodes of the model itself."""

    def __init__(
        self, opsets: Mapping[str, int], arguments: settings.Attributes | None, depth: int
    ) -> None:
        self._opsets, self._arguments, self._depth = opsets, arguments, depth

    def add_nodes(self, b: Builder, nodes: Iterable[onnx.NodeProto], names: dict[str, str]) -> None:
        """`names` has the value for each name in scope. Any other is one of the model's own."""
        context = b.fragment.context
        for proto in nodes:
            domain = s.domain_name(proto.domain)
            inputs = [names.get(name, name) for name in proto.input]
            attributes = self._attributes(proto)
            callee = context.functions.get((domain, proto.op_type, proto.overload))
            if callee is not None:
                results = _called(b, callee, inputs, attributes, self._depth + 1)
                names |= {own: x for own, x in zip(proto.output, results, strict=False) if own}
                continue
            outputs = [name and b.fragment.value(name) for name in proto.output]
            opset = self._opsets.get(domain) or context.opsets.get(domain, 1)
            node = b.new(proto.op_type, inputs, outputs, attributes, opset, domain)
            graphs = {name: a.g for name, a in attributes.items() if a.HasField("g")}
            if (taken := branch_taken(node.call())) in graphs:
                # The other branch was written for other shapes, so a runtime may not load it.
                outputs = self.results(b, graphs[taken], dict(names))
            else:
                for name, graph in graphs.items():
                    self._subgraph(b, node, name, graph, names)
                b.add(node, folds_sizes=True)
            names |= {own: x for own, x in zip(proto.output, outputs, strict=True) if own}

    def _attributes(self, proto: onnx.NodeProto) -> settings.Attributes:
        attributes, unset = settings.resolved(proto, self._arguments)
        hidden = [name for name, attribute in attributes.items() if attribute.ref_attr_name]
        if hidden and self._arguments is None:
            cause = f"Its subgraph needs {code(hidden[0])}, which the function's caller sets"
            raise Refused(cause, "unknown")
        return {name: value for name, value in attributes.items() if name not in unset}

    def results(self, b: Builder, graph: onnx.GraphProto, names: dict[str, str]) -> list[str]:
        """Adds the graph's nodes to the builder's own."""
        for tensor in graph.initializer:
            names[tensor.name] = b.tensor(tensor, tensor.name)
        self.add_nodes(b, graph.node, names)
        return [names.get(entry.name, entry.name) for entry in graph.output]

    def _subgraph(
        self, b: Builder, owner: Node, attribute: str, graph: onnx.GraphProto, outer: dict[str, str]
    ) -> None:
        # A value that a Loop carries may change its shape from round to round.
        passed = [
            entry.info
            if entry.carried_by is None or owner.name == "Scan"
            else ValueInfo(entry.info.type)
            for entry in passed_to(owner.call(), attribute)
        ]
        declared = (from_type_proto(entry.type) for entry in graph.input)
        infos = [*map(refined, fitted(passed, len(graph.input)), declared)]

        def build(inner: Builder, inputs: list[str]) -> list[str]:
            own = {entry.name: value for entry, value in zip(graph.input, inputs, strict=True)}
            return self.results(inner, graph, outer | own)

        made = b.subgraph(owner, attribute, infos, build)
        for new, old in zip(
            (*made.input, *made.output), (*graph.input, *graph.output), strict=True
        ):
            if old.HasField("type"):
                new.type.CopyFrom(old.type)
