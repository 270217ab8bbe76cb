"""What is being written at a place, told from the tokens before it.

The line there is often half typed, and so in no parse. This follows brackets from the start of the
nearest node, and never fails.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import is_name, is_open_string, tokens, unquoted
from opforge._onnx.structure import Path
from opforge._text.recovery import indentation
from opforge._text.syntax import TYPE_CONSTRUCTORS

Role = Literal[
    "nothing",
    "output",
    "operator",
    "input",
    "type",
    "header key",
    "domain",
    "opset",
    "attribute",
    "attribute kind",
    "attribute value",
    "reference",
]
_Bracket = Literal[
    "file",
    "header",
    "imports",
    "signature",
    "type",
    "nodes",
    "inputs",
    "attributes",
    "list",
    "other",
]


@dataclass
class Node:
    """As much of a node as is written before the cursor. `operator` has its dots and colon."""

    start: int
    outputs: list[str] = field(default_factory=list)
    operator: list[str] | None = None
    attributes: list[str] = field(default_factory=list)
    has_inputs: bool = False
    operator_start: int = -1

    @property
    def callee(self) -> tuple[str, str, str]:
        """Its domain as it is spelt, its name and its overload."""
        written = self.operator or []
        colon = written.index(":") if ":" in written else len(written)
        *domain, name = [unquoted(token) for token in written[:colon] if token != "."] or [""]
        return ".".join(domain), name, "".join(map(unquoted, written[colon + 1 :]))


@dataclass
class _Open:
    """A bracket that is open. `item` holds the tokens directly in it, since its last comma."""

    kind: _Bracket
    closer: str = ""
    node: Node | None = None
    item: list[str] = field(default_factory=list)
    position: int = 0
    defined: list[str] = field(default_factory=list)


class Cursor(NamedTuple):
    """The word that is being typed runs from `start` to the cursor.

    `block` is the innermost graph or function that parsed. Of its values, those defined before
    `horizon` are in scope; `unparsed` are the further ones in scope. `position` counts inputs, and
    `subject` is the attribute or domain that a value is for.
    """

    role: Role
    start: int
    block: Path
    horizon: int
    node: Node | None = None
    position: int = 0
    subject: str = ""
    in_list: bool = False
    unparsed: tuple[str, ...] = ()


def cursor_at(snapshot: Snapshot, offset: int) -> Cursor:
    block, horizon, inside = _nearest_start(snapshot, offset)
    reader = _Reader(snapshot.text, inside)
    start = offset
    for token in tokens(snapshot.text, horizon, offset):
        word, touches = token[0], token.end() == offset
        if word[0] == "#":
            if touches:
                return Cursor("nothing", offset, block, horizon)
        elif touches and is_name(word) and (word[0] != '"' or is_open_string(word)):
            start = token.start()
        else:
            reader.take(token)
    reader.start_line(start)
    return reader.cursor(Cursor("nothing", start, block, horizon))


def _nearest_start(snapshot: Snapshot, offset: int) -> tuple[Path, int, bool]:
    """The block at an offset, a place in it to read from, and whether that is among its nodes."""
    positions = snapshot.positions
    # A text that ends in a header or a signature has an empty block after that.
    lists = ((span, path) for path, span in positions.details.items() if path[-1] == "node")
    blocks = [(span, path[:-1]) for span, path in lists if span[0] < span[1]]
    unclosed = offset == len(snapshot.text) and not snapshot.text.endswith("}")
    around = [
        (start, path)
        for (start, end), path in blocks
        if start < offset < end or (unclosed and start < offset == end)
    ]
    if not around:
        return (), max((end for (_, end), _ in blocks if end <= offset), default=0), False
    opened, block = max(around, key=lambda found: found[0])
    starts = [start for (start, _), path in positions.gaps.items() if path == (*block, "node")]
    index = 0
    while (node := positions.items.get((*block, "node", index))) and node[0] < offset:
        starts.append(node[0])
        index += 1
    first = opened + snapshot.text.startswith("{", opened)
    return block, max((start for start in starts if start < offset), default=first), True


class _Reader:
    def __init__(self, text: str, inside: bool) -> None:
        self._text = text
        self._open = [_Open("file"), *([_Open("nodes", "}")] if inside else [])]
        # The names in the signature of a graph whose nodes have not begun.
        self._parameters: list[str] = []

    def start_line(self, offset: int) -> None:
        """A line that is no further in than an unfinished node starts another."""
        top = self._open[-1]
        if top.kind == "nodes" and top.node and top.node.start < offset:
            before = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
            if not before.strip() and len(before) <= indentation(self._text, top.node.start)[0]:
                self._end_node(top)

    def _end_node(self, nodes: _Open) -> None:
        nodes.defined += nodes.node.outputs if nodes.node else ()
        nodes.node = None

    def take(self, token: re.Match[str]) -> None:
        word, top = token[0], self._open[-1]
        if word in (")", "]", ">", "}"):
            self._close(word)
        elif word in ("(", "[", "<", "{"):
            self._open.append(self._opened(word, top))
            top.item.append(word)
        elif top.kind == "nodes":
            self._take_in_node(top, token)
        elif word == ",":
            self._end_item(top)
        else:
            if top.kind == "attributes" and top.node and not top.item:
                top.node.attributes.append(unquoted(word))
            top.item.append(word)

    def _end_item(self, top: _Open) -> None:
        named = top.item[: top.item.index("=")] if "=" in top.item else top.item
        if top.kind == "signature" and named and is_name(named[-1]):
            top.defined.append(unquoted(named[-1]))
        top.item, top.position = [], top.position + 1

    def _close(self, closer: str) -> None:
        if any(bracket.closer == closer for bracket in self._open):
            while (closed := self._open.pop()).closer != closer:
                pass
            self._end_item(closed)
            is_outputs = self._open[-1].item[-2:] == ["=>", "("]
            if closed.kind == "signature" and not is_outputs:
                self._parameters += closed.defined
            elif closed.kind == "nodes" and self._open[-1].kind == "file":
                self._open[-1].item = []

    def _take_in_node(self, nodes: _Open, token: re.Match[str]) -> None:
        word = token[0]
        if is_name(word):
            self.start_line(token.start())
            if nodes.node and nodes.node.has_inputs:
                self._end_node(nodes)
        node = nodes.node = nodes.node or Node(token.start())
        if node.operator is not None:
            node.operator_start = node.operator_start if node.operator else token.start()
            node.operator.append(word)
        elif word == "=":
            node.operator = []
        elif is_name(word):
            node.outputs.append(unquoted(word))

    def _opened(self, sign: str, top: _Open) -> _Open:
        closer, item, node = ")]>}"["([<{".index(sign)], top.item, top.node
        last = item[-1] if item else ""
        if top.kind == "nodes":
            if node is None or not node.operator or sign not in "(<":
                return _Open("other", closer)
            node.has_inputs |= sign == "("
            return _Open("inputs" if sign == "(" else "attributes", closer, node)
        if sign == "(":
            return _Open("type" if last in TYPE_CONSTRUCTORS else "signature", closer)
        if sign == "{" and ("=>" in item or top.kind == "file"):
            defined, self._parameters = self._parameters, []
            return _Open("nodes", closer, defined=defined)
        if sign == "<" and "=>" in item:
            return _Open("signature", closer)
        if sign == "<" and top.kind == "file" and not item:
            return _Open("header", closer)
        if sign == "[" and top.kind == "header" and item[:1] == ["opset_import"]:
            return _Open("imports", closer)
        if sign == "[" and top.kind == "attributes" and last == "=":
            return _Open("list", closer, node)
        return _Open("other", closer)

    def cursor(self, blank: Cursor) -> Cursor:
        top = self._open[-1]
        item, node = top.item, top.node
        scopes = (bracket.defined for bracket in self._open if bracket.kind == "nodes")
        blank = blank._replace(node=node, unparsed=tuple(n for names in scopes for n in names))
        match top.kind:
            case "nodes":
                return _in_node(blank, node)
            case "inputs":
                return blank._replace(role="input", position=top.position)
            case "attributes" if not item:
                return blank._replace(role="attribute")
            case "attributes":
                return blank._replace(
                    role=_AFTER.get(item[-1], "nothing"), subject=unquoted(item[0])
                )
            case "list" if node and node.attributes and not item:
                subject = node.attributes[-1]
                return blank._replace(role="attribute value", subject=subject, in_list=True)
            case "signature" | "type" if not item:
                return blank._replace(role="type")
            case "header" if not item:
                return blank._replace(role="header key")
            case "imports" if not item:
                return blank._replace(role="domain")
            case "imports" if item[1:] == [":"]:
                return blank._replace(role="opset", subject=unquoted(item[0]))
        return blank


_AFTER: dict[str, Role] = {":": "attribute kind", "=": "attribute value", "@": "reference"}


def _in_node(blank: Cursor, node: Node | None) -> Cursor:
    if node is None or node.has_inputs or node.operator is None:
        return blank._replace(role="output", node=None)
    if not node.operator:
        return blank._replace(role="operator")
    if node.operator[-1] in (".", ":") and not node.attributes:
        return blank._replace(role="operator", start=node.operator_start)
    return blank
