"""The values that a node can see: those of its own graph, and of the graphs around it."""

import itertools
from collections.abc import Iterable

from opforge._base.diagnostics import suggest
from opforge._base.hints import Fixable, Respell
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.problems import Problem
from opforge._onnx.value_info import ABSENT, ValueInfo

# Suggestions come from this many of the latest names, so that they cost the same in any graph.
_NEARBY = 200


class Scope:
    """The names of one graph or function, as far as the walk has come."""

    def __init__(self, block: s.Block, outer: "Scope | None") -> None:
        self.values: dict[str, ValueInfo] = {"": ABSENT}
        self.outer: tuple[Scope, ...] = (outer, *outer.outer) if outer else ()
        self._block = block
        self._all_outputs: set[str] | None = None

    def find(self, name: str) -> ValueInfo | None:
        return next((x.values[name] for x in (self, *self.outer) if name in x.values), None)

    def will_define(self, name: str) -> bool:
        if self._all_outputs is None:
            self._all_outputs = {output for node in self._block.node for output in node.output[:]}
        return name in self._all_outputs

    def undefined_input(self, name: str, path: s.Path) -> Problem:
        chain = (self, *self.outer)
        if any(scope.will_define(name) for scope in chain):
            message = f"{code(name)} is used before it is defined"
            hint = "a node must come after the nodes that give its inputs"
            return Problem(path, "undefined-name", message, hint)
        latest = itertools.chain.from_iterable(reversed(scope.values) for scope in chain)
        hint = suggest_name(name, itertools.islice(latest, _NEARBY))
        return Problem(path, "undefined-name", f"{code(name)} is undefined", hint)

    def undefined_output(self, name: str, path: s.Path) -> Problem:
        if name and self.find(name):
            message = f"the output {code(name)} is defined outside this subgraph"
            return Problem(path, "undefined-name", message, "pass it through an `Identity` node")
        hint = suggest_name(name, itertools.islice(reversed(self.values), _NEARBY))
        message = f"the output {code(name)} is undefined: no node gives it"
        return Problem(path, "undefined-name", message, hint)

    def defined_again(self, name: str, path: s.Path) -> Problem:
        hint = "" if name in self.values else "a subgraph cannot reuse a name from around it"
        return Problem(path, "duplicate-name", f"{code(name)} is already defined", hint)

    def shadowed(self, name: str, path: s.Path) -> Problem:
        message = f"{code(name)} hides a value of the same name around this subgraph"
        hint = "rename it: ONNX forbids this, though onnx and ONNX Runtime take it"
        return Problem(path, "shadowed-name", message, hint, "warning")


def suggest_name(name: str, known: Iterable[str]) -> str:
    text = s.text_of(name)
    names = [other for other in map(s.text_of, known) if 0 < len(other) <= 4 * len(text) + 4]
    # One letter too many is a large share of a short name.
    shorter = next((other for other in names if other in (text[:-1], text[1:])), "")
    hint = Fixable(f"did you mean {code(shorter)}?").by(Respell(text, shorter))
    return suggest(text, names) or (shorter and hint)
