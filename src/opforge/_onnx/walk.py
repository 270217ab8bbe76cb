"""Finds every call in a model, in subgraphs and local functions too, with its values' types.

Nodes that are alike share one Call, so that later work is done once for all of them. A local
function is walked once for each way in which it is called.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.limits import NESTING, OPSETS_IN_DOMAIN
from opforge._onnx import inference
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Types
from opforge._onnx.value_types import OMITTED, declared_type, tensor_type

# Past this, and past NESTING calls deep, a function is walked once more with nothing known.
_WAYS_TO_CALL = 256
_GRAPH_KINDS = (onnx.AttributeProto.GRAPH, onnx.AttributeProto.GRAPHS)

_Attributes = Mapping[str, onnx.AttributeProto]
_Values = dict[str, m.Type | None]


class _Frame(NamedTuple):
    """`arguments` are the attributes of the function being walked; None where they are unknown."""

    opsets: Mapping[str, int]
    arguments: _Attributes | None = None
    outer: tuple[_Values, ...] = ()
    depth: int = 0


class Walker:
    """Walk what you need, then read `calls`. One walker serves one model."""

    def __init__(self, catalog: m.Catalog, root: s.Root) -> None:
        self.calls: list[Call] = []
        self._root = root
        self._newest = {d.name: d.opsets[-1] for d in catalog.domains if d.opsets}
        self._operators = {(d.name, op.name): op for d, op in catalog.operators()}
        self._functions = {s.function_key(f): (path, f) for path, f in s.functions_of(root)}
        self._alike: dict[object, tuple[Call, Types]] = {}
        self._ways: Counter[s.Path] = Counter()
        self._unsure: list[tuple[onnx.FunctionProto, s.Path]] = []
        self._walked_blindly: set[s.Path] = set()
        self._open: set[s.Path] = set()

    def walk(self, *, uncalled: bool = True) -> list[Call]:
        """With `uncalled`, also the functions that nothing calls."""
        root = self._root
        # A graph by itself imports nothing, and is taken to mean the newest opsets.
        opsets = self._newest if isinstance(root, onnx.GraphProto) else s.imports_of(root)
        for path, graph in s.graphs_of(root):
            self._graph(graph, path, _Frame(opsets), ())
        # Callers usually follow what they call, and walking them first tells more about it.
        for path, function in reversed(list(s.functions_of(root))):
            if uncalled and not self._ways[path]:
                self._blindly(function, path)
        while self._unsure:
            self._blindly(*self._unsure.pop())
        return self.calls

    def walk_body(
        self, body: onnx.FunctionProto, call: Call, opsets: Mapping[str, int]
    ) -> list[Call]:
        """The calls that an operator's function body makes for one call of that operator."""
        self._function(body, (), _Frame(opsets, _arguments(body, call)), call.inputs)
        return self.calls

    def _blindly(self, function: onnx.FunctionProto, path: s.Path) -> None:
        if path not in self._walked_blindly:
            self._walked_blindly.add(path)
            unknown = (None,) * len(function.input)
            self._function(function, path, _Frame(s.imports_of(function)), unknown)

    def _graph(self, graph: onnx.GraphProto, path: s.Path, frame: _Frame, given: Types) -> Types:
        declared = _declarations((*graph.value_info, *graph.output))
        values: _Values = {sparse.values.name: None for sparse in graph.sparse_initializer}
        values.update((tensor.name, tensor_type(tensor.data_type)) for tensor in graph.initializer)
        for index, entry in enumerate(graph.input):
            passed = given[index] if index < len(given) else values.get(entry.name)
            values[entry.name] = declared_type(entry.type) or passed
        self._nodes(graph, path, frame, values, declared)
        return tuple(_look_up(o.name, values, frame) or declared.get(o.name) for o in graph.output)

    def _function(
        self, function: onnx.FunctionProto, path: s.Path, frame: _Frame, given: Types
    ) -> Types:
        self._ways[path] += 1
        self._open.add(path)
        declared = _declarations(function.value_info)
        values: _Values = dict.fromkeys(function.input, OMITTED)
        for name, type_ in zip(function.input, given, strict=False):
            values[name] = type_ or declared.get(name)
        self._nodes(function, path, frame, values, declared)
        self._open.discard(path)
        results = map(values.get, function.output)
        return tuple(None if type_ is OMITTED else type_ for type_ in results)

    def _nodes(
        self, block: s.Block, path: s.Path, frame: _Frame, values: _Values, declared: _Values
    ) -> None:
        values[""] = declared[""] = OMITTED
        alike, imports = self._alike, tuple(frame.opsets.items())
        for index, node in enumerate(block.node):
            # Slices read a repeated field several times faster than its iterator does.
            inputs = tuple(
                [values[n] if n in values else _look_up(n, values, frame) for n in node.input[:]]
            )
            names = node.output[:]
            stated = tuple(map(declared.get, names))
            settings = _fingerprint(node, frame) if node.attribute else ()
            key = (node.op_type, node.domain, node.overload, imports, inputs, stated, settings)
            here = (*path, "node", index)
            if (known := alike.get(key)) is None:
                call = self._call(node, here, frame, values, inputs, stated)
                known = call, call.outputs
                if settings is not None:
                    alike[key] = known
            known[0].nodes.append(here)
            values.update(zip(names, known[1], strict=True))

    def _call(
        self,
        node: onnx.NodeProto,
        path: s.Path,
        frame: _Frame,
        values: _Values,
        inputs: Types,
        declared: Types,
    ) -> Call:
        domain, name = s.domain_name(node.domain), s.text_of(node.op_type)
        opset, operator = frame.opsets.get(domain), self._operators.get((domain, name))
        function_path, function = self._functions.get((domain, name, node.overload), ((), None))
        attributes, unset = _resolved(node, frame.arguments)
        call = Call(
            domain=domain,
            name=name,
            opset=opset,
            operator=operator,
            revision=operator.at(opset) if operator and opset is not None else None,
            function=function,
            attributes=attributes,
            unset=unset,
            inputs=inputs,
            declared=declared,
        )
        self.calls.append(call)
        for steps, attribute, graph in s.subgraphs_of(node):
            inner = frame._replace(outer=(values, *frame.outer), depth=frame.depth + 1)
            given = inference.subgraph_input_types(call, attribute)
            call.subgraph_results[attribute] = self._graph(graph, (*path, *steps), inner, given)
        call.inferred = inference.output_types(call)
        if function is not None:
            returned = self._enter(function, function_path, call, frame.depth + 1)
            call.inferred = (*returned, *call.inferred[len(returned) :])[: len(declared)]
        return call

    def _enter(self, function: onnx.FunctionProto, path: s.Path, call: Call, depth: int) -> Types:
        if path in self._open:
            return ()
        if depth > NESTING or self._ways[path] >= _WAYS_TO_CALL:
            self._unsure.append((function, path))
            return ()
        frame = _Frame(s.imports_of(function), _arguments(function, call), depth=depth)
        return self._function(function, path, frame, call.inputs)


def find_calls(root: s.Root, catalog: m.Catalog) -> list[Call]:
    return Walker(catalog, root).walk()


def left_out_opsets(catalog: m.Catalog) -> set[tuple[str, int]]:
    """Opsets that a catalog saved with `-i` or `-x` lacks. Its revisions do not speak for them."""
    left_out = set()
    for domain in catalog.domains:
        if domain.opsets and domain.operators:
            first = min(operator.revisions[0].since for operator in domain.operators)
            earlier = range(max(first, domain.opsets[-1] - OPSETS_IN_DOMAIN), domain.opsets[-1])
            left_out |= {(domain.name, opset) for opset in earlier if opset not in domain.opsets}
    return left_out


def _declarations(entries: Iterable[onnx.ValueInfoProto]) -> _Values:
    return {entry.name: type_ for entry in entries if (type_ := declared_type(entry.type))}


def _look_up(name: str, values: _Values, frame: _Frame) -> m.Type | None:
    return next((scope[name] for scope in (values, *frame.outer) if name in scope), None)


def _fingerprint(node: onnx.NodeProto, frame: _Frame) -> tuple[object, ...] | None:
    """Equal for nodes with the same attributes; None for a node that is like no other."""
    parts: list[object] = []
    for attribute in node.attribute[:]:
        if attribute.type in _GRAPH_KINDS and not attribute.ref_attr_name:
            return None
        if attribute.type == attribute.TENSOR and not attribute.ref_attr_name:
            # Only its dtype matters, and a model may have a constant for every other node.
            parts.append((attribute.name, attribute.t.data_type))
            continue
        parts.append(attribute.SerializeToString())
        if attribute.ref_attr_name and frame.arguments is not None:
            argument = frame.arguments.get(attribute.ref_attr_name)
            parts.append(None if argument is None else argument.SerializeToString())
    return tuple(parts)


def _resolved(
    node: onnx.NodeProto, arguments: _Attributes | None
) -> tuple[_Attributes, frozenset[str]]:
    attributes = {s.text_of(attribute.name): attribute for attribute in node.attribute}
    if arguments is None:
        return attributes, frozenset()
    references = {name: a.ref_attr_name for name, a in attributes.items() if a.ref_attr_name}
    attributes.update({name: arguments[to] for name, to in references.items() if to in arguments})
    return attributes, frozenset(name for name, to in references.items() if to not in arguments)


def _arguments(function: onnx.FunctionProto, call: Call) -> _Attributes:
    defaults = {attribute.name: attribute for attribute in function.attribute_proto}
    return defaults | {name: a for name, a in call.attributes.items() if name not in call.unset}
