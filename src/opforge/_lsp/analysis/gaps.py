"""What the parser had to leave out of a text, so that nothing else is blamed for its absence."""

import contextlib
from collections.abc import Iterator

from opforge._lsp.analysis.spelling import is_name, tokens, unquoted
from opforge._onnx import structure as s
from opforge._onnx.graph import owner_path
from opforge._onnx.problems import Problem
from opforge._text.document import Document

_OF_A_HEADER = ("missing-import", "ir-version", "conflicting-import")


class Gaps:
    def __init__(self, document: Document) -> None:
        self._root = document.proto
        self._text = document.source.text
        self._spans = document.positions.gaps
        # The names that a gap may define.
        self._lost: set[str] = set()
        # The model or function of each broken header or signature; of each broken header; and the
        # nodes that have lost a part.
        self._owners: set[s.Path] = set()
        self._headless: set[s.Path] = set()
        self._maimed: set[s.Path] = set()
        for (start, end), path in self._spans.items():
            in_nodes = path[-1:] == ("node",)
            # A gap that runs to the end of the text has swallowed whatever followed.
            self._lost.update(self._names(start, end, in_nodes and end < len(self._text)))
            if not in_nodes:
                self._add(path)
            # The text ends in the header, before the graph has begun.
            if path == ("graph",) and start == len(self._text):
                self._headless.add(())
        self._add_callers()

    def _names(self, start: int, end: int, only_outputs: bool = False) -> Iterator[str]:
        """Line by line, since the mistake may be a missing quote."""
        for line in self._text[start:end].split("\n"):
            for token in tokens(line, 0, len(line)):
                if only_outputs and token[0] == "=" and "=>" not in line:
                    break
                if is_name(token[0]):
                    yield unquoted(token[0])

    def _add(self, path: s.Path) -> None:
        if "node" in path:
            self._maimed.add(path[: len(path) - path[::-1].index("node") + 1])
            return
        owner = owner_path(path)
        self._owners.add(owner)
        if path in (owner, (*owner, "header")):
            self._headless.add(owner)

    def _add_callers(self) -> None:
        """A call cannot be held against a function that has lost a parameter."""
        functions = s.functions_of(self._root)
        if broken := {function.name for path, function in functions if path in self._owners}:
            for path, block in s.blocks_of(self._root):
                self._add_calls(block, path, broken)

    def _add_calls(self, block: s.Block, path: s.Path, names: set[str]) -> None:
        for index, node in enumerate(block.node):
            if node.op_type in names:
                self._maimed.add((*path, "node", index))
            for steps, _, graph in s.subgraphs_of(node):
                self._add_calls(graph, (*path, "node", index, *steps), names)

    def mention(self, name: str) -> bool:
        return any(name in self._names(*span) for span in self._spans)

    @contextlib.contextmanager
    def hiding_maimed_nodes(self) -> Iterator[None]:
        """A node that has lost an attribute means something else, so it gets no operator."""
        nodes = [s.follow(self._root, path) for path in self._maimed]
        operators = [node.op_type for node in nodes]
        for node in nodes:
            node.op_type = ""
        try:
            yield
        finally:
            for node, operator in zip(nodes, operators, strict=True):
                node.op_type = operator

    def explain(self, problem: Problem) -> bool:
        """Whether the problem may go away once the text parses."""
        path = problem.path
        if not self._spans:
            return False
        if path[-1:] == ("op_type",) and path[:-1] in self._maimed:
            return True
        if problem.rule in _OF_A_HEADER:
            return owner_path(path) in self._headless
        if problem.rule == "missing-type":
            return () in self._owners
        if problem.rule in ("undefined-name", "unknown-operator", "unknown-domain"):
            subject = s.follow(self._root, path)
            if not isinstance(subject, str):
                subject = getattr(subject, "ref_attr_name", "") or subject.name
            return subject in self._lost
        return False
