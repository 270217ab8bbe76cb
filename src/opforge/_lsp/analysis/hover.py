"""What the thing under the pointer is: for hover, signature help and inlay hints."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_FACTS
from opforge._catalog.parameters import parameter_at
from opforge._lsp.analysis import descriptions
from opforge._lsp.analysis.callees import Callee, callee_at, find_callee, local_callee
from opforge._lsp.analysis.cursor import Cursor, cursor_at
from opforge._lsp.analysis.names import Symbol
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import is_name, spelled, tokens, type_spelling, unquoted
from opforge._onnx import structure as s
from opforge._onnx.value_info import ValueInfo, shape_text
from opforge._text.scanner import Span

_MOST_VARIANTS = 8
_REST_OF_OPERATOR = re.compile(r"[\w.:]*")


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    if found := snapshot.names.at(offset):
        return Hover(found[0], _symbol_description(snapshot, found[1]))
    if called := operator_at(snapshot, offset):
        return Hover(called[0], descriptions.operator_description(called[1]))
    span = _word_at(snapshot.text, offset)
    if span is None:
        return None
    word, cursor = unquoted(snapshot.text[slice(*span)]), cursor_at(snapshot, span[0])
    markdown = _word_description(snapshot, cursor, word)
    return Hover(span, markdown) if markdown else None


def operator_at(snapshot: Snapshot, offset: int) -> tuple[Span, Callee] | None:
    """Also on a line that does not parse."""
    span = _word_at(snapshot.text, offset)
    if span is None or (cursor := cursor_at(snapshot, span[0])).role != "operator":
        return None
    rest = _REST_OF_OPERATOR.match(snapshot.text, span[1])
    assert rest and cursor.node
    cursor.node.operator = [token[0] for token in tokens(snapshot.text, cursor.start, rest.end())]
    callee = find_callee(snapshot, cursor.block, *cursor.node.callee)
    return callee and ((cursor.start, rest.end()), callee)


def _word_at(text: str, offset: int) -> Span | None:
    line_end = text.find("\n", offset)
    for token in tokens(text, text.rfind("\n", 0, offset) + 1, line_end % (len(text) + 1)):
        if token.start() > offset:
            break
        if offset <= token.end() and is_name(token[0]):
            return token.span()
    return None


def _word_description(snapshot: Snapshot, cursor: Cursor, word: str) -> str:
    if cursor.role == "input":
        value = values_in_scope(snapshot, cursor).get(word)
        return _symbol_description(snapshot, value) if value else ""
    callee = callee_at(snapshot, cursor)
    attribute = callee and callee.attribute(word if cursor.role == "attribute" else cursor.subject)
    if not callee or not attribute or cursor.role not in ("attribute", "attribute value"):
        return ""
    text = descriptions.parameter_description(callee, attribute)
    is_code = isinstance(attribute.type, m.DTypeType) and word.isdecimal() and len(word) < 4
    dtype = DTYPE_FACTS.get(int(word)) if is_code else None
    return f"{word} is `{dtype.onnx_name}`.\n\n{text}" if dtype else text


def values_in_scope(snapshot: Snapshot, cursor: Cursor) -> dict[str, Symbol]:
    """Those that an input at the cursor can name, nearest first."""
    values: dict[str, Symbol] = {}
    for table in snapshot.names.scopes_around(cursor.block):
        # The outputs of a node are not in scope in its own subgraphs.
        for name, symbol in reversed(table.items()):
            holder = symbol.paths[0][:-2]
            is_own = holder != symbol.owner and cursor.block[: len(holder)] == holder
            if symbol.definition[0] < cursor.horizon and not is_own:
                values.setdefault(name, symbol)
    return values


def _symbol_description(snapshot: Snapshot, symbol: Symbol) -> str:
    if symbol.kind == "value":
        found = snapshot.info(symbol)[:_MOST_VARIANTS]
        lines = dict.fromkeys(_value_line(symbol.name, info) for info in found)
        text = descriptions.fenced("\n".join(lines) or spelled(symbol.name))
        return text if found else f"{text}\n\nIts type is not known here."
    callee = local_callee(s.follow(snapshot.root, symbol.owner))
    if snapshot.revision:
        callee = callee._replace(revision=snapshot.revision, opset=snapshot.revision.since)
    if symbol.kind == "attribute" and (attribute := callee.attribute(symbol.name)):
        return descriptions.parameter_description(callee, attribute)
    return descriptions.operator_description(callee)


def _value_line(name: str, info: ValueInfo) -> str:
    line = f"{type_spelling(info.type, info.shape)} {spelled(name)}"
    return f"{line} = {{{shape_text(info.items[:16])[1:-1]}{_more(info)}}}" if info.items else line


def _more(info: ValueInfo) -> str:
    return ", ..." if len(info.items or ()) > 16 else ""


def type_label(found: list[ValueInfo]) -> str:
    """One line for a value, which may differ between the calls of its function."""
    spellings = dict.fromkeys(type_spelling(info.type, info.shape) for info in found)
    labels = list(filter(None, spellings))
    return " | ".join(labels if len(labels) <= 2 else [labels[0], "..."])


def inlay_hints(snapshot: Snapshot, start: int, end: int) -> Iterator[tuple[int, str]]:
    """The type and shape of each result between two offsets, with the place after its name."""
    for path, calls in snapshot.calls.items():
        for position in range(len(calls[0].outputs)):
            span = snapshot.positions.parts.get((*path, "output", position))
            if span and start <= span[1] <= end and s.follow(snapshot.root, path).output[position]:
                label = type_label([call.outputs[position] for call in calls])
                if label:
                    yield span[1], label


class Signature(NamedTuple):
    """Each parameter is a stretch of `label`, with its doc."""

    label: str
    parameters: list[tuple[Span, str]]
    active: int | None


def signature_at(snapshot: Snapshot, offset: int) -> Signature | None:
    """The attributes of the node at an offset while in its `< >`, and its inputs in its `( )`."""
    cursor = cursor_at(snapshot, offset)
    callee = callee_at(snapshot, cursor)
    if callee is None or not (cursor.subject or cursor.role in ("input", "attribute")):
        return None
    if cursor.role == "input":
        parameters = callee.revision.operands
        active = parameter_at(parameters, cursor.position)
        label = " ".join(descriptions.signature(callee).split())
    else:
        parameters = callee.revision.attributes
        typed = snapshot.text[cursor.start : offset]
        begun = (a for a in parameters if typed and a.name.startswith(typed))
        active = callee.attribute(cursor.subject) or next(begun, None)
        label = f"{callee.spelling} <{', '.join(map(descriptions.declaration, parameters))}>"
    spans, after = [], len(callee.spelling)
    for parameter in parameters:
        is_input = cursor.role == "input"
        written = parameter.name if is_input else descriptions.declaration(parameter)
        opening = re.compile(rf"(?:[(<]|, )…?({re.escape(written)})").search(label, after)
        span = opening.span(1) if opening else (0, 0)
        spans.append((span, descriptions.parameter_doc(callee, parameter)))
        after = max(after, span[1])
    return Signature(label, spans, parameters.index(active) if active else None)
