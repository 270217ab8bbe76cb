"""Each request of the protocol, answered from the analysis."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from opforge._base import files
from opforge._base.diagnostics import Location, OpforgeError
from opforge._base.positions import Lines
from opforge._lsp.analysis import completion, fixes, hover, outline, rename
from opforge._lsp.analysis.diagnostics import Mark
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import token_at
from opforge._lsp.buffers import Buffer, units
from opforge._lsp.client import Client
from opforge._lsp.session import Body, Session
from opforge._text.document import parse_document
from opforge._text.format import format_document

_OFFER_KINDS = {
    "operator": types.CompletionItemKind.Function,
    "attribute": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Variable,
    "choice": types.CompletionItemKind.EnumMember,
    "type": types.CompletionItemKind.Class,
    "keyword": types.CompletionItemKind.Keyword,
}
_ENTRY_KINDS = {
    "graph": types.SymbolKind.Module,
    "function": types.SymbolKind.Function,
    "input": types.SymbolKind.Field,
    "initializer": types.SymbolKind.Constant,
    "node": types.SymbolKind.Variable,
}
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class File(NamedTuple):
    """The ONNX text that a request is about: a whole file, or a `body` in YAML."""

    buffer: Buffer
    snapshot: Snapshot
    session: Session
    client: Client
    body: Body | None = None


def diagnostic(client: Client, buffer: Buffer, mark: Mark) -> types.Diagnostic:
    tag, tags = types.DiagnosticTag.Deprecated, "publish_diagnostics.tag_support.value_set"
    return types.Diagnostic(
        range=buffer.range(mark.span),
        message=f"{mark.message}\nhint: {mark.hint}" if mark.hint else mark.message,
        severity=_SEVERITIES[mark.severity],
        code=mark.rule or None,
        source="opforge",
        tags=[tag] if mark.rule == "deprecated-operator" and tag in client.declares(tags) else None,
    )


def hovered(file: File, params: types.HoverParams) -> types.Hover | None:
    found = hover.hover(file.snapshot, file.buffer.offset(params.position))
    content = found and file.client.prose(found.markdown, "hover.content_format")
    return types.Hover(content, file.buffer.range(found.span)) if found and content else None


def completions(file: File, params: types.CompletionParams) -> types.CompletionList:
    span, offers = completion.completions(file.snapshot, file.buffer.offset(params.position))
    replaced, client, escaped = file.buffer.range(span), file.client, file.buffer.escaped
    kinds, tag = _OFFER_KINDS, types.CompletionItemTag.Deprecated
    if not client.declares("completion.completion_item_kind.value_set"):
        kinds = kinds | {"choice": types.CompletionItemKind.Value}
    has_tags = tag in client.declares("completion.completion_item.tag_support.value_set")
    items = [
        types.CompletionItem(
            label=offer.label,
            kind=kinds[offer.kind],
            detail=offer.detail or None,
            documentation=client.doc(offer.doc, "completion.completion_item.documentation_format"),
            tags=[tag] if offer.is_deprecated and has_tags else None,
            filter_text=None if escaped(offer.label) == offer.label else escaped(offer.label),
            sort_text=f"{index:05}",
            text_edit=types.TextEdit(replaced, escaped(offer.text or offer.label)),
        )
        for index, offer in enumerate(offers)
    ]
    return types.CompletionList(is_incomplete=False, items=items)


def signature_help(file: File, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    found = hover.signature_at(file.snapshot, file.buffer.offset(params.position))
    if found is None:
        return None
    label, encoding = found.label, file.buffer.encoding
    about = "signature_help.signature_information"
    has_offsets = file.client.declares(f"{about}.parameter_information.label_offset_support")
    parameters = [
        types.ParameterInformation(
            (units(label[:start], encoding), units(label[:end], encoding))
            if has_offsets
            else label[start:end],
            file.client.doc(doc, f"{about}.documentation_format"),
        )
        for (start, end), doc in found.parameters
    ]
    # Editors take a missing index for the first parameter, and one past the last for none.
    active = len(parameters) if found.active is None else found.active
    signature = types.SignatureInformation(label, parameters=parameters)
    return types.SignatureHelp([signature], active_signature=0, active_parameter=active)


def inlay_hints(file: File, params: types.InlayHintParams) -> list[types.InlayHint]:
    start, end = map(file.buffer.offset, (params.range.start, params.range.end))
    return [
        types.InlayHint(file.buffer.position(offset), f": {label}", types.InlayHintKind.Type)
        for offset, label in sorted(hover.inlay_hints(file.snapshot, start, end))
    ]


def definition(file: File, params: types.DefinitionParams) -> types.Location | None:
    buffer, offset = file.buffer, file.buffer.offset(params.position)
    if file.body and (path := file.body.file):
        start = types.Position(0, 0)
        return (
            types.Location(path.resolve().as_uri(), types.Range(start, start))
            if path.is_file()
            else None
        )
    if found := file.snapshot.names.at(offset):
        return types.Location(buffer.uri, buffer.range(found[1].definition))
    if called := hover.operator_at(file.snapshot, offset):
        domain, name, revision, *_ = called[1]
        if file.body and (place := file.body.outline.places.get((domain, name, revision.since))):
            return _located(place, file.body.buffer.file)
        if place := file.session.project(buffer).locate(domain, name, revision.since):
            path = Path(place.file)
            other = Buffer(path.as_uri(), 0, files.read_text(path), buffer.encoding, is_onnx=False)
            return _located(place, other)
    return None


def _located(place: Location, buffer: Buffer) -> types.Location:
    start = Lines(place.file, buffer.text).offset(place)
    return types.Location(buffer.uri, buffer.range(token_at(buffer.text, start)))


def references(file: File, params: types.ReferenceParams) -> list[types.Location] | None:
    found = file.snapshot.names.at(file.buffer.offset(params.position))
    return found and [
        types.Location(file.buffer.uri, file.buffer.range(span))
        for span in sorted(found[1].spans)
        if params.context.include_declaration or span != found[1].definition
    ]


def highlights(
    file: File, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight] | None:
    found, kind = (
        file.snapshot.names.at(file.buffer.offset(params.position)),
        types.DocumentHighlightKind,
    )
    return found and [
        types.DocumentHighlight(
            file.buffer.range(span), kind.Write if span == found[1].definition else kind.Read
        )
        for span in sorted(found[1].spans)
    ]


def prepare_rename(file: File, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
    span, symbol = rename.renamable(file.snapshot, file.buffer.offset(params.position))
    return types.PrepareRenamePlaceholder(file.buffer.range(span), symbol.name)


def renamed(file: File, params: types.RenameParams) -> types.WorkspaceEdit:
    edits = rename.rename(file.snapshot, file.buffer.offset(params.position), params.new_name)
    return types.WorkspaceEdit({file.buffer.uri: [file.buffer.edit(*edit) for edit in edits]})


def symbols(
    file: File, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    def symbol(entry: outline.Entry) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=entry.name,
            kind=_ENTRY_KINDS[entry.kind],
            range=file.buffer.range(entry.span),
            selection_range=file.buffer.range(entry.name_span),
            detail=entry.detail or None,
            children=[symbol(child) for child in entry.children] or None,
        )

    def flat(
        found: Iterable[types.DocumentSymbol], parent: str | None
    ) -> Iterator[types.SymbolInformation]:
        for each in found:
            place = types.Location(file.buffer.uri, each.range)
            yield types.SymbolInformation(place, each.name, each.kind, container_name=parent)
            yield from flat(each.children or (), each.name)

    tree = [symbol(entry) for entry in outline.outline(file.snapshot)]
    is_nested = file.client.declares("document_symbol.hierarchical_document_symbol_support")
    return tree if is_nested else list(flat(tree, None))


def folding_ranges(file: File, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    position = file.buffer.position
    return [
        types.FoldingRange(
            position(start).line,
            position(end).line,
            kind=types.FoldingRangeKind.Comment if is_comment else None,
        )
        for (start, end), is_comment in sorted(outline.folds(file.snapshot))
    ]


def formatted(file: File, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    """A text that does not parse is left as it is; its diagnostics say why."""
    buffer = file.buffer
    try:
        # As it is written, since a string may hold a carriage return.
        text = format_document(parse_document(buffer.written, ""))
    except OpforgeError:
        return None
    edit = buffer.edit((0, len(buffer.text)), text)
    return [] if edit.new_text == buffer.written else [edit]


def code_actions(
    session: Session, client: Client, buffer: Buffer, params: types.CodeActionParams
) -> list[types.CodeAction]:
    kinds = params.context.only
    if kinds is not None and not {"", types.CodeActionKind.QuickFix}.intersection(kinds):
        return []
    start, end = map(buffer.offset, (params.range.start, params.range.end))
    # Editors without a selection ask at the cursor, which may be anywhere on the line.
    start = buffer.text.rfind("\n", 0, start) + 1
    end = buffer.text.find("\n", end) % (len(buffer.text) + 1)
    snapshot, actions = session.snapshot(buffer), []
    for mark in session.marks(buffer):
        if mark.span[0] <= end and start <= mark.span[1]:
            fix = (
                fixes.quick_fix(snapshot, mark) if snapshot else fixes.respelling(buffer.text, mark)
            )
            if fix:
                action = types.CodeAction(
                    title=fix.title,
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[diagnostic(client, buffer, mark)],
                    is_preferred=client.declares("code_action.is_preferred_support") or None,
                    edit=types.WorkspaceEdit({buffer.uri: [buffer.edit(*fix.edit)]}),
                )
                actions.append(action)
    return actions
