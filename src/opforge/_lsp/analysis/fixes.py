"""Turns the fix that a hint carries into a change of the text."""

import re
from typing import NamedTuple

import onnx

from opforge._base import hints
from opforge._base.phrases import code
from opforge._lsp.analysis.diagnostics import Mark
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import Edit, operator_spelling, quoted, spelled, tokens
from opforge._onnx import structure as s
from opforge._onnx.graph import owner_path
from opforge._text.syntax import KIND_OF


class QuickFix(NamedTuple):
    title: str
    edit: Edit


def quick_fix(snapshot: Snapshot, mark: Mark) -> QuickFix | None:
    path = mark.path
    if path is None:
        return respelling(snapshot.text, mark)
    match hints.fix_of(mark.hint):
        case hints.Respell(_, word) if path[-1] == "op_type":
            *_, name = tokens(snapshot.text, *mark.span)
            return QuickFix(f"Change to {code(word)}", Edit(name.span(), spelled(word)))
        case hints.Respell(misspelt, word) if mark.rule in ("attribute-value", "nonstandard-value"):
            start = snapshot.text.find(wrong := quoted(misspelt), *mark.span)
            edit = Edit((start, start + len(wrong)), quoted(word))
            return QuickFix(f"Change to {code(edit.text)}", edit) if start >= 0 else None
        case hints.Respell(_, word):
            return QuickFix(f"Change to {code(word)}", Edit(mark.span, spelled(word)))
        case hints.UseDomain(domain):
            operator = operator_spelling(domain, s.follow(snapshot.root, path))
            return QuickFix(f"Change to {code(operator)}", Edit(mark.span, operator))
        case hints.AddImport(domain, opset):
            entry = f"{quoted(domain)} : {opset}"
            return QuickFix(f"Import {code(entry)}", _import(snapshot, path, entry))
        case hints.SetIrVersion(version):
            entry = f"ir_version: {version}"
            span = snapshot.span(("ir_version",))
            edit = Edit(span, entry) if span else _header_entry(snapshot, (), entry)
            return QuickFix(f"Set {code(entry)}", edit)
        case hints.Retype(kind):
            return _retyped(snapshot, path, kind)
    return None


def respelling(text: str, mark: Mark) -> QuickFix | None:
    """For a word of the syntax, or of a YAML file, where a mark may be on the value that has it."""
    fix = hints.fix_of(mark.hint)
    if not isinstance(fix, hints.Respell):
        return None
    title = f"Change to {code(fix.meant)}"
    # The parser has already taken another library's name, such as `float32`, for its own.
    if fix.misspelt == fix.meant:
        return QuickFix(title, Edit(mark.span, fix.meant))
    start = mark.span[0]
    word = re.compile(rf".*?(?<!\w)({re.escape(fix.misspelt)})(?!\w)").match(text, start)
    return word and QuickFix(title, Edit(word.span(1), fix.meant))


def _import(snapshot: Snapshot, path: s.Path, entry: str) -> Edit:
    owner = owner_path(path)
    count = len(s.follow(snapshot.root, owner).opset_import)
    if last := snapshot.span((*owner, "opset_import", count - 1)):
        return Edit((last[1], last[1]), f", {entry}")
    if empty := snapshot.span((*owner, "opset_import")):
        return Edit(empty, f"opset_import: [{entry}]")
    return _header_entry(snapshot, owner, f"opset_import: [{entry}]")


def _header_entry(snapshot: Snapshot, owner: s.Path, entry: str) -> Edit:
    if header := snapshot.span((*owner, "header")):
        is_empty = not snapshot.text[header[0] + 1 : header[1] - 1].strip()
        return Edit((header[0] + 1, header[0] + 1), entry if is_empty else f"{entry}, ")
    is_model = isinstance(s.follow(snapshot.root, owner), onnx.ModelProto)
    start, _ = snapshot.span(("graph",) if is_model else owner) or (0, 0)
    return Edit((start, start), f"<{entry}>\n")


def _retyped(snapshot: Snapshot, path: s.Path, kind: str) -> QuickFix | None:
    attribute = s.follow(snapshot.root, path)
    name = snapshot.span((*path, "name"))
    value = snapshot.span((*path, KIND_OF[attribute.type].field))
    if not name or not value:
        return None
    written = snapshot.text[slice(*value)]
    if attribute.type == attribute.INT and kind == "float":
        written = f"{attribute.i}.0"
    elif attribute.type == attribute.INTS:
        written = f"[{', '.join(f'{number}.0' for number in attribute.ints)}]"
    else:
        written = f"[{written}]"
    needs_kind = written == "[]" or ":" in snapshot.text[name[1] : value[0]]
    edit = (
        Edit((name[1], value[1]), f": {kind} = {written}") if needs_kind else Edit(value, written)
    )
    return QuickFix(f"Write {code(written)}", edit)
