"""Loads YAML as a tree in which every key and value knows its place in the file.

libyaml parses; the tree is built here from its events. That gives YAML 1.2 scalars (`no` is text,
`1e-6` is a float), and lets the limits apply before anything large is built.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import yaml

from opforge._base import files, limits
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.phrases import code
from opforge._base.positions import Lines
from opforge._readers import yaml_surrogates

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CORE_TAG = "tag:yaml.org,2002:"
_CORE_TAGS = {_CORE_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map")}
# So that aliases of one long text count as the large expansion that they are.
_CHARACTERS_IN_NODE = 100
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,400})|(?P<based>0o[0-7]{1,400}|0x[0-9a-fA-F]{1,400})"
    r"|(?P<real>[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# Text copied from a web page has these, in its indentation or after a colon.
_ODD_SPACE = re.compile("(?m)(?:^ *-?|:)[\xa0\u2003\u3000]")
_NEARBY = 200
# What comes before a scalar's first character: an anchor, a tag, and a quote or a block's header.
_OPENING = re.compile(r"""(?>(?:[&!]\S*\s+)*)(?:([|>]).*|(["']))?""")
_INK = re.compile(r"[^ \t\n]")
_INK_BY_QUOTE = {
    "'": re.compile(r"''|[^ \t\n]"),
    '"': re.compile(
        r"(?P<blank>\\[ nt\t\n])|" + yaml_surrogates.PAIR + r"|\\(?:x..|u.{4}|U.{8}|.)|[^ \t\n]"
    ),
}


class _Placed(msgspec.Struct, eq=False, gc=False):
    document: Lines
    offset: int

    @property
    def location(self) -> Location:
        return self.document.location(self.offset)


class Scalar(_Placed, eq=False, gc=False):
    """`text` is as written, less quotes and escapes. Only a `plain` one can be other than text."""

    text: str
    plain: bool
    end: int = 0

    @property
    def value(self) -> str | int | float | bool | None:
        """What the text means in YAML 1.2's core schema."""
        if not self.plain:
            return self.text
        if self.text in _WORDS:
            return _WORDS[self.text]
        number = _NUMBER.fullmatch(self.text)
        match number and number.lastgroup:
            case "decimal":
                return int(self.text)
            case "based":
                return int(self.text, 0)
            case "real":
                return float(self.text)
            case "special":
                return float(self.text.replace(".", ""))
        return self.text

    def location_within(self, line: int, column: int) -> Location:
        """Where in the file a line and column of `text` are.

        YAML's styles change only white space and escapes, so it counts the visible characters.
        """
        index = sum(len(row) + 1 for row in self.text.split("\n")[: line - 1]) + column - 1
        before = len(_INK.findall(self.text, 0, index))
        if _INK.match(self.text, index):
            start, _ = next(islice(self._ink(), before, None), (self.offset, 0))
            return self.document.location(start)
        if before:
            _, end = next(islice(self._ink(), before - 1, None), (0, self.offset))
            return self.document.location(end)
        return self.location

    def opening(self) -> tuple[int, str]:
        """Where its content starts, and its style: `|`, `>`, a quote, or nothing."""
        found = _OPENING.match(self.document.text, self.offset)
        assert found is not None
        return found.end(), found[1] or found[2] or ""

    def _ink(self) -> Iterator[tuple[int, int]]:
        start, style = self.opening()
        pattern = _INK if self.plain else _INK_BY_QUOTE.get(style, _INK)
        marks = pattern.finditer(self.document.text, start)
        return (mark.span() for mark in marks if mark.lastgroup != "blank")


class Sequence(_Placed, eq=False, gc=False):
    items: list[Node]


class Mapping(_Placed, eq=False, gc=False):
    """`values` and `keys` both go by the key's text, in the file's order. Merges are applied."""

    values: dict[str, Node]
    keys: dict[str, Scalar]


Node = Scalar | Sequence | Mapping


def load(path: Path, data: bytes) -> Node:
    """The one document of a file. Raises OpforgeError for anything that is not sound YAML."""
    documents, duplicates = load_all(path, data)
    if duplicates:
        raise OpforgeError(*duplicates)
    if len(documents) > 1:
        raise error_at(documents[1].location, "a second YAML document starts here; expected one")
    return documents[0]


def load_all(path: Path, data: bytes) -> tuple[list[Node], list[Diagnostic]]:
    """The documents of a file, at least one, and an error for each repeated key.

    A repeated key has its last value, as in PyYAML, so that a reader can choose to go on.
    """
    file = str(path)
    if len(data) > limits.YAML_BYTES:
        limit = limits.YAML_BYTES // limits.MIB
        raise error_at(Location(file), f"it is larger than the limit of {limit} MiB for YAML")
    document = Lines(file, files.decode(data, file))
    if control := _UNPRINTABLE.search(document.text):
        message = f"YAML cannot hold the control character U+{ord(control[0]):04X}"
        hint = "remove it, or write it as an escape in double quotes"
        raise error_at(document.location(control.start()), message, hint)
    try:
        composer = _Composer(document)
        roots = composer.documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, document) from None
    except UnicodeDecodeError:
        raise error_at(Location(file), "a tag has `%` escapes that are not UTF-8") from None
    if not roots:
        raise error_at(Location(file, 1, 1), "the file is empty")
    return roots, composer.duplicates


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and _WORDS.get(node.text, False) is None


def to_python(node: Node) -> Any:
    """The tree as dicts, lists and scalars."""
    if isinstance(node, Mapping):
        return {key: to_python(value) for key, value in node.values.items()}
    return list(map(to_python, node.items)) if isinstance(node, Sequence) else node.value


class _Composer:
    def __init__(self, document: Lines) -> None:
        self.document = document
        self.duplicates: list[Diagnostic] = []
        text, self._unmasked = yaml_surrogates.masked(document.text, _LOADER)
        self._next_event: Any = _LOADER(text).get_event
        # Each anchor's node, size and height; None while the node is still open.
        self._anchors: dict[str, tuple[Node, int, int] | None] = {}
        self._size = 0
        self._deepest = 0
        self._added_by_aliases = 0

    def documents(self) -> list[Node]:
        roots = []
        while event := self._next_event():
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                roots.append(self._node(self._next_event(), 0))
        return [root for root in roots if not is_null(root)]

    def _node(self, event: Any, depth: int) -> Node:
        if event.anchor is None:
            return self._content(event, depth)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._anchors[event.anchor] = None
        size, deepest = self._size, self._deepest
        self._deepest = depth
        node = self._content(event, depth)
        self._anchors[event.anchor] = node, self._size - size, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return node

    def _content(self, event: Any, depth: int) -> Node:
        if event.tag is not None and event.tag not in _CORE_TAGS:
            tag = event.tag.replace(_CORE_TAG, "!!")
            hint = "put text that starts with `!` in quotes"
            raise self._error(event, f"the tag {code(tag)} means nothing here", hint)
        offset, end = event.start_mark.index, event.end_mark.index
        if type(event) is yaml.ScalarEvent:
            self._size += 1 + len(event.value) // _CHARACTERS_IN_NODE
            plain = not event.style if event.tag is None else event.tag != f"{_CORE_TAG}str"
            text = self._unmasked.get(end, event.value) if event.style else event.value
            return Scalar(self.document, offset, text, plain, end)
        self._size += 1
        self._reach(event, depth + 1)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(offset, depth + 1)
        items = []
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, depth + 1))
        return Sequence(self.document, offset, items)

    def _mapping(self, offset: int, depth: int) -> Mapping:
        mapping = Mapping(self.document, offset, {}, {})
        merges: list[Node] = []
        while type(event := self._next_event()) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            if not isinstance(key, Scalar):
                hint = "put text that starts with `{` or `[` in quotes"
                raise self._error(event, "a key must be plain text", hint)
            value = self._node(self._next_event(), depth)
            if key.text == "<<" and key.plain:
                merges += value.items if isinstance(value, Sequence) else [value]
                continue
            if earlier := mapping.keys.get(key.text):
                message = f"duplicate key {code(key.text)}"
                hint = f"it is also on line {earlier.location.line}"
                self.duplicates.append(Diagnostic(message, key.location, hint=hint))
            mapping.keys[key.text] = key
            mapping.values[key.text] = value
        for merged in merges:
            _merge(mapping, merged)
        return mapping

    def _alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self._anchors:
            hint = "put text that starts with `*` in quotes"
            raise self._error(event, f"no anchor `&{event.anchor}` comes before this alias", hint)
        anchored = self._anchors[event.anchor]
        if anchored is None:
            raise self._error(event, f"the alias `*{event.anchor}` is inside what it stands for")
        node, size, height = anchored
        self._size += size
        self._added_by_aliases += size
        if self._added_by_aliases > limits.YAML_ALIAS_NODES:
            limit = f"{limits.YAML_ALIAS_NODES:,} nodes"
            raise self._error(event, f"aliases expand to more than the limit of {limit}")
        self._reach(event, depth + height)
        return node

    def _reach(self, event: Any, depth: int) -> None:
        if depth > limits.NESTING:
            raise self._error(event, _TOO_DEEP)
        self._deepest = max(depth, self._deepest)

    def _error(self, event: Any, message: str, hint: str = "") -> OpforgeError:
        return error_at(self.document.location(event.start_mark.index), message, hint)


def _merge(mapping: Mapping, merged: Node) -> None:
    if not isinstance(merged, Mapping):
        raise error_at(merged.location, "`<<` merges a mapping, or a list of mappings")
    for name, key in merged.keys.items():
        mapping.keys.setdefault(name, key)
        mapping.values.setdefault(name, merged.values[name])


def _syntax_error(error: yaml.MarkedYAMLError, document: Lines) -> OpforgeError:
    mark = error.problem_mark or error.context_mark
    offset = min(mark.index if mark else 0, len(document.text))
    # libyaml looks ahead, so it can meet its own, higher limit before ours is reached.
    if "nesting depth" in str(error.problem):
        return error_at(document.location(offset), _TOO_DEEP)
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.index != offset:
        start = document.location(error.context_mark.index)
        message += f" ({error.context} that starts on line {start.line})"
    if lookalike := _ODD_SPACE.search(document.text, max(offset - _NEARBY, 0), offset + 1):
        place = document.location(lookalike.end() - 1)
        hint = f"line {place.line} has U+{ord(lookalike[0][-1]):04X} where YAML needs a plain space"
    else:
        hint = _syntax_hint(error, document.text[offset : offset + 1])
    return error_at(document.location(offset), message, hint)


def _syntax_hint(error: yaml.MarkedYAMLError, character: str) -> str:
    if character == "\t":
        return "indent with spaces, not tabs"
    if character in ("`", "@", "%"):
        return f"put text that starts with {character} in quotes"
    if character == ":":
        return "put text that holds `: ` in quotes or in a `|` block, or check the indentation"
    if character == "\\" or "hexdecimal" in str(error.problem):
        return "a backslash starts an escape in double quotes; use single quotes or a `|` block"
    if "flow" in str(error.context):
        return "close the bracket, or put text that holds `,`, `: ` or brackets in quotes"
    return "check the indentation and the quotes" if "block" in str(error.context) else ""
