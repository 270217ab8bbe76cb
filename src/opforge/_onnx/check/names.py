"""Every value is defined once, before it is used, and every attribute reference has a target."""

import itertools
from collections.abc import Collection, Iterable, Iterator

import onnx

from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.check.declarations import restatement_problems
from opforge._onnx.check.problems import Problem

# Suggestions come from this many of the latest names, so that they cost the same in any graph.
_NEARBY = 200


class _Scope:
    """The names of one graph or function. `parameters` is None outside a function."""

    def __init__(
        self, block: s.Block, outer: "_Scope | None", parameters: Collection[str] | None
    ) -> None:
        self.defined: dict[str, None] = {}
        self.chain: tuple[_Scope, ...] = (self, *(outer.chain if outer else ()))
        self.parameters = parameters
        self._block = block
        self._all_outputs: set[str] | None = None

    def sees(self, name: str) -> bool:
        return any(name in scope.defined for scope in self.chain)

    def will_define(self, name: str) -> bool:
        if self._all_outputs is None:
            self._all_outputs = {output for node in self._block.node for output in node.output[:]}
        return name in self._all_outputs

    def undefined(self, name: str, path: s.Path) -> Problem:
        if any(scope.will_define(name) for scope in self.chain):
            message = f"{code(name)} is used before it is defined"
            hint = "a node must come after the nodes that give its inputs"
            return Problem(path, "undefined-name", message, hint)
        latest = itertools.chain.from_iterable(reversed(scope.defined) for scope in self.chain)
        hint = _suggest(name, itertools.islice(latest, _NEARBY))
        return Problem(path, "undefined-name", f"{code(name)} is undefined", hint)


def name_problems(root: s.Root) -> Iterator[Problem]:
    for path, graph in s.graphs_of(root):
        yield from _graph(graph, path, _Scope(graph, None, None))
    for path, function in s.functions_of(root):
        yield from _function(function, path)


def _graph(graph: onnx.GraphProto, path: s.Path, scope: _Scope) -> Iterator[Problem]:
    # An initializer may share its name with an input: it is then that input's default.
    yield from _declare(_numbered(path, "input", (entry.name for entry in graph.input)), scope)
    dense = _numbered(path, "initializer", (tensor.name for tensor in graph.initializer))
    sparse = (tensor.values.name for tensor in graph.sparse_initializer)
    yield from _declare([*dense, *_numbered(path, "sparse_initializer", sparse)], scope)
    yield from restatement_problems(graph, path)
    yield from _nodes(graph, path, scope)
    yield from _outputs(_numbered(path, "output", (entry.name for entry in graph.output)), scope)


def _function(function: onnx.FunctionProto, path: s.Path) -> Iterator[Problem]:
    scope = _Scope(function, None, s.attribute_names(function))
    yield from _declare(_numbered(path, "input", function.input), scope)
    yield from _nodes(function, path, scope)
    yield from _outputs(_numbered(path, "output", function.output), scope)


def _numbered(path: s.Path, field: str, names: Iterable[str]) -> Iterator[tuple[s.Path, str]]:
    return (((*path, field, index), name) for index, name in enumerate(names))


def _declare(names: Iterable[tuple[s.Path, str]], scope: _Scope) -> Iterator[Problem]:
    seen = set()
    for path, name in names:
        if name in seen:
            yield _defined_twice(name, path)
        seen.add(name)
        scope.defined[name] = None


def _nodes(block: s.Block, path: s.Path, scope: _Scope) -> Iterator[Problem]:
    defined, nested = scope.defined, len(scope.chain) > 1
    for index, node in enumerate(block.node):
        for position, name in enumerate(node.input[:]):
            if name and name not in defined and not scope.sees(name):
                yield scope.undefined(name, (*path, "node", index, "input", position))
        if node.attribute:
            yield from _attributes(node, (*path, "node", index), scope)
        for position, name in enumerate(node.output[:]):
            if name and (name in defined or (nested and scope.sees(name))):
                hint = "" if name in defined else "a subgraph cannot reuse a name from around it"
                yield _defined_twice(name, (*path, "node", index, "output", position), hint)
            defined[name] = None


def _attributes(node: onnx.NodeProto, path: s.Path, scope: _Scope) -> Iterator[Problem]:
    seen = set()
    for index, attribute in enumerate(node.attribute[:]):
        here, target = (*path, "attribute", index), attribute.ref_attr_name
        if attribute.name in seen:
            yield Problem(here, "duplicate-name", f"{code(attribute.name)} is set twice")
        seen.add(attribute.name)
        if target and scope.parameters is None:
            message = f"{code(target)} refers to a function's attribute, but this is no function"
            yield Problem(here, "undefined-name", message)
        elif target and scope.parameters is not None and target not in scope.parameters:
            message = f"the function has no attribute {code(target)}"
            yield Problem(here, "undefined-name", message, _suggest(target, scope.parameters))
    for steps, _, graph in s.subgraphs_of(node):
        yield from _graph(graph, (*path, *steps), _Scope(graph, scope, scope.parameters))


def _outputs(names: Iterable[tuple[s.Path, str]], scope: _Scope) -> Iterator[Problem]:
    for path, name in names:
        if not scope.sees(name):
            latest = itertools.islice(reversed(scope.defined), _NEARBY)
            message = f"the output {code(name)} is undefined: no node gives it"
            yield Problem(path, "undefined-name", message, _suggest(name, latest))
        elif name not in scope.defined:
            message = f"the output {code(name)} is defined outside this subgraph"
            yield Problem(path, "undefined-name", message, "pass it through an `Identity` node")


def _defined_twice(name: str, path: s.Path, hint: str = "") -> Problem:
    return Problem(path, "duplicate-name", f"{code(name)} is already defined", hint)


def _suggest(name: str, known: Iterable[str]) -> str:
    text = s.text_of(name)
    names = [other for other in map(s.text_of, known) if 0 < len(other) <= 4 * len(text) + 4]
    # One letter too many is a large share of a short name.
    shorter = next((other for other in names if other in (text[:-1], text[1:])), "")
    return suggest(text, names) or (shorter and f"did you mean {code(shorter)}?")
