"""What can be written at the cursor."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import value_text
from opforge._lsp.analysis import descriptions
from opforge._lsp.analysis.callees import Callee, callee_at, callees, local_callee
from opforge._lsp.analysis.cursor import Cursor, cursor_at
from opforge._lsp.analysis.hover import type_label, values_in_scope
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import quoted, spelled
from opforge._onnx import structure as s
from opforge._onnx.graph import owner_path
from opforge._pages.summary import summary
from opforge._text import syntax
from opforge._text.scanner import Span

# The nearest ones. More would only make the list slow.
_MOST_VALUES = 2000
_REST_OF_STRING = re.compile(r'[^"\n,()<>]*"(?=\s*[],:)>=])|"')

Kind = Literal["operator", "attribute", "value", "choice", "type", "keyword"]


class Offer(NamedTuple):
    """`text` is what gets written, where that is not the label."""

    label: str
    kind: Kind
    detail: str = ""
    doc: str = ""
    text: str = ""
    is_deprecated: bool = False


def completions(snapshot: Snapshot, offset: int) -> tuple[Span, list[Offer]]:
    """What an offer replaces, and the offers, best first."""
    cursor = cursor_at(snapshot, offset)
    typed = snapshot.text[cursor.start : offset]
    if "\n" in typed:
        return (offset, offset), []
    offers = list(_offers(snapshot, cursor))
    if not typed.startswith('"'):
        return (cursor.start, offset), offers
    # An editor has usually closed the quote already.
    rest = _REST_OF_STRING.match(snapshot.text, offset)
    strings = [offer for offer in offers if offer.label.startswith('"')]
    return (cursor.start, rest.end() if rest else offset), strings


def _offers(snapshot: Snapshot, cursor: Cursor) -> Iterable[Offer]:
    callee = callee_at(snapshot, cursor)
    attribute = callee.attribute(cursor.subject) if callee else None
    match cursor.role:
        case "operator":
            return map(_operator, callees(snapshot, cursor.block))
        case "input":
            return _values(snapshot, cursor)
        case "output":
            return _awaited_outputs(snapshot, cursor)
        case "attribute" if callee:
            return _attributes(snapshot, cursor, callee)
        case "attribute kind":
            kind = (attribute_kind(attribute.type) or "").lower() if attribute else ""
            return (Offer(name, "type") for name in ([kind] if kind else syntax.KINDS))
        case "attribute value" if callee and attribute:
            return _attribute_values(callee, attribute, cursor.in_list)
        case "reference":
            return _references(snapshot, cursor)
        case "type":
            return (*_dtypes(), *(Offer(name, "type") for name in sorted(syntax.TYPE_CONSTRUCTORS)))
        case "header key":
            keys = syntax.FUNCTION_HEADER
            keys = keys if cursor.horizon else syntax.MODEL_HEADER | keys
            return (Offer(key, "keyword", text=f"{key}: ") for key in keys)
        case "domain":
            return _domains(snapshot)
        case "opset" if domain := snapshot.catalog.domain(cursor.subject):
            return (Offer(str(opset), "choice") for opset in reversed(domain.opsets))
    return ()


def _operator(callee: Callee) -> Offer:
    revision = callee.revision
    doc = descriptions.prose(summary(revision.doc))
    detail = " ".join(descriptions.signature(callee).split())
    return Offer(callee.spelling, "operator", detail, doc, "", revision.lifecycle == "deprecated")


def _values(snapshot: Snapshot, cursor: Cursor) -> Iterator[Offer]:
    parsed = values_in_scope(snapshot, cursor)
    for name in list(dict.fromkeys([*reversed(cursor.unparsed), *parsed]))[:_MOST_VALUES]:
        detail = type_label(snapshot.info(parsed[name])) if name in parsed else ""
        yield Offer(spelled(name), "value", detail)


def _awaited_outputs(snapshot: Snapshot, cursor: Cursor) -> Iterator[Offer]:
    """The block's outputs that no node gives yet."""
    if (given := snapshot.names.values.get(cursor.block)) is not None:
        for entry in s.follow(snapshot.root, cursor.block).output:
            name = entry if isinstance(entry, str) else entry.name
            if name and name not in given:
                yield Offer(spelled(name), "value", "an output")


def _attributes(snapshot: Snapshot, cursor: Cursor, callee: Callee) -> Iterator[Offer]:
    written = cursor.node.attributes if cursor.node else ()
    has_value = re.compile(r"\w*\s*[:=]").match(snapshot.text, cursor.start)
    for attribute in sorted(callee.revision.attributes, key=lambda a: a.presence != "required"):
        if attribute.name not in written:
            name, doc = spelled(attribute.name), descriptions.parameter_doc(callee, attribute)
            text = name if has_value else f"{name} = "
            yield Offer(name, "attribute", descriptions.declaration(attribute), doc, text)


def _attribute_values(callee: Callee, attribute: m.Parameter, in_list: bool) -> Iterator[Offer]:
    type_ = attribute.type
    element = type_.element if isinstance(type_, m.ListType) else type_
    # The values of a list come after its bracket.
    if isinstance(type_, m.ListType) != in_list:
        return
    if isinstance(element, m.DTypeType):
        variable = callee.revision.type_variable(attribute.binds)
        allowed = attribute.choices or [*map(element_dtype, variable.allowed if variable else ())]
        for dtype in DTYPES:
            if not allowed or dtype.name in allowed:
                yield Offer(dtype.onnx_name, "type", f"= {dtype.code}", text=str(dtype.code))
    elif attribute_kind(element) in ("TENSOR", "TYPE_PROTO"):
        yield from _dtypes()
    else:
        default = attribute.default
        choices = attribute.choices or ((False, True) if element == m.ScalarType("bool") else ())
        for choice in choices or (
            () if default is None or isinstance(default, tuple) else [default]
        ):
            yield Offer(_literal(choice, element), "choice", "the default" * (choice == default))


def _literal(value: m.Atom, type_: m.Type) -> str:
    if isinstance(value, str):
        return quoted(value)
    # onnx reads no `true`.
    return str(int(value)) if isinstance(value, bool) else value_text(value, type_)


def _dtypes() -> Iterator[Offer]:
    return (Offer(dtype.onnx_name, "type") for dtype in DTYPES)


def _references(snapshot: Snapshot, cursor: Cursor) -> Iterator[Offer]:
    function = s.follow(snapshot.root, owner_path(cursor.block))
    if isinstance(function, onnx.FunctionProto):
        for attribute in local_callee(function).revision.attributes:
            yield Offer(spelled(attribute.name), "attribute", descriptions.declaration(attribute))


def _domains(snapshot: Snapshot) -> Iterator[Offer]:
    known = [name for domain in snapshot.catalog.domains if domain.opsets for name in domain.names]
    local = [s.domain_name(function.domain) for _, function in s.functions_of(snapshot.root)]
    for name in dict.fromkeys([*known, *local]):
        yield Offer(quoted(s.graph_domain(name)), "choice", name)
