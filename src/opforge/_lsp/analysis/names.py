"""Every place where a value, a local function or an attribute of one is named, by its scope."""

import bisect
from dataclasses import dataclass, field
from typing import Literal

import onnx

from opforge._lsp.analysis.spelling import tokens
from opforge._onnx import structure as s
from opforge._text.document import Document
from opforge._text.scanner import Span

Kind = Literal["value", "function", "attribute"]


@dataclass(eq=False, slots=True)
class Symbol:
    """`owner` is the graph or function that has it."""

    kind: Kind
    name: str
    owner: s.Path
    definition: Span
    spans: list[Span] = field(default_factory=list)
    paths: list[s.Path] = field(default_factory=list)


_Table = dict[str, Symbol]


class Names:
    def __init__(self, document: Document) -> None:
        self._text = document.source.text
        self._details, self._parts = document.positions.details, document.positions.parts
        self._items = document.positions.items
        self._symbols: dict[Span, Symbol] = {}
        # By the path of the graph or function that has them, in the order of their definitions.
        self.values: dict[s.Path, _Table] = {}
        self.attributes: dict[s.Path, _Table] = {}
        self.functions: dict[s.FunctionKey, Symbol] = {}
        root = document.proto
        for path, function in s.functions_of(root):
            self._declare(function, path)
        for path, block in s.blocks_of(root):
            self._block(block, path, (), self.attributes.get(path, {}))
        self._spans = sorted(self._symbols)

    def at(self, offset: int) -> tuple[Span, Symbol] | None:
        """The name that holds or touches an offset."""
        index = bisect.bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        if index < 0 or offset > self._spans[index][1]:
            return None
        return self._spans[index], self._symbols[self._spans[index]]

    def scopes_around(self, block: s.Path) -> list[_Table]:
        """From the block's own outwards."""
        prefixes = (block[:length] for length in range(len(block), -1, -1))
        return [self.values[prefix] for prefix in prefixes if prefix in self.values]

    def _note(self, symbol: Symbol | None, path: s.Path, span: Span | None) -> None:
        if symbol and span and span not in self._symbols:
            self._symbols[span] = symbol
            symbol.spans.append(span)
            symbol.paths.append(path)

    def _define(
        self, table: _Table, kind: Kind, name: str, path: s.Path, span: Span | None
    ) -> None:
        if name and span:
            owner = path[:-4] if path[-4:-3] == ("node",) else path[:-2]
            self._note(table.setdefault(name, Symbol(kind, name, owner, span)), path, span)

    def _name_span(self, path: s.Path) -> Span | None:
        return self._details.get((*path, "name"))

    def _declare(self, function: onnx.FunctionProto, path: s.Path) -> None:
        if span := self._name_span(path):
            symbol = Symbol("function", function.name, path, span)
            self._note(self.functions.setdefault(s.function_key(function), symbol), path, span)
        table = self.attributes[path] = {}
        for index, name in enumerate(function.attribute):
            here = (*path, "attribute", index)
            self._define(table, "attribute", name, here, self._items.get(here))
        for index, default in enumerate(function.attribute_proto):
            here = (*path, "attribute_proto", index)
            self._define(table, "attribute", default.name, here, self._name_span(here))

    def _block(
        self, block: s.Block, path: s.Path, outer: tuple[_Table, ...], attributes: _Table
    ) -> None:
        table = self.values[path] = {}
        scopes = (table, *outer)
        for name, here in _entries(block, path, "input", "initializer"):
            self._define(table, "value", name, here, self._name_span(here))
        nodes = [(node, (*path, "node", index)) for index, node in enumerate(block.node)]
        for node, here in nodes:
            for position, name in enumerate(node.output[:]):
                place = (*here, "output", position)
                self._define(table, "value", name, place, self._parts.get(place))
        for node, here in nodes:
            self._node(node, here, scopes, attributes)
        for name, here in _entries(block, path, "output", "value_info"):
            if span := self._name_span(here):
                self._note(table.get(name) or _find(name, scopes, span[0]), here, span)

    def _node(
        self, node: onnx.NodeProto, path: s.Path, scopes: tuple[_Table, ...], attributes: _Table
    ) -> None:
        start = self._items.get(path, (0, 0))[0]
        for position, name in enumerate(node.input[:]):
            place = (*path, "input", position)
            self._note(_find(name, scopes, start), place, self._parts.get(place))
        key = (s.domain_name(node.domain), node.op_type, node.overload) if self.functions else None
        callee = self.functions.get(key) if key else None
        if callee and (span := self._parts.get((*path, "op_type"))):
            *_, last = tokens(self._text, *span)
            self._note(callee, (*path, "op_type"), last.span())
        if not node.attribute:
            return
        for index, attribute in enumerate(node.attribute):
            here = (*path, "attribute", index)
            if callee:
                parameter = self.attributes[callee.owner].get(attribute.name)
                self._note(parameter, here, self._name_span(here))
            if target := attribute.ref_attr_name:
                span = self._details.get((*here, "ref_attr_name"))
                self._note(attributes.get(target), here, span)
        for steps, _, graph in s.subgraphs_of(node):
            self._block(graph, (*path, *steps), scopes, attributes)


def _entries(block: s.Block, path: s.Path, *fields: str) -> list[tuple[str, s.Path]]:
    return [
        (entry if isinstance(entry, str) else entry.name, (*path, name, index))
        for name in fields
        for index, entry in enumerate(getattr(block, name, ()))
    ]


def _find(name: str, scopes: tuple[_Table, ...], offset: int) -> Symbol | None:
    """The nearest that is defined before the offset, or else one that is defined too late."""
    too_late = None
    for table in scopes:
        if symbol := table.get(name):
            if symbol.definition[0] < offset:
                return symbol
            too_late = too_late or symbol
    return too_late
