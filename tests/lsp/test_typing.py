"""No text, however unfinished, makes the server fail."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opforge._base.diagnostics import OpforgeError
from opforge._lsp.analysis import completion, diagnostics, fixes, hover, outline, rename
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._readers.standard import load_standard
from tests.lsp.editor import SCALE
from tests.lsp.test_diagnostics import SOUND

TEXT = SOUND + SCALE
PIECES = [*'()[]{}<>,=:.@"#\\ \n', "=>", "x", "1", "float", "Relu", "😀", "#@proto name: ", "g ("]


@pytest.fixture(scope="module")
def standard():
    return load_standard()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Softmax", "Range"])
def test_a_real_body_is_typed_character_by_character(editor, onnx_catalog, name):
    body = onnx_catalog.operator(name).latest.bodies[0].text
    file, offered, described = editor.open(""), set(), set()
    for character in body:
        file.type(character)
        offered.update(file.offers())
        if found := file.ask("hover"):
            described.add(file.at(found.range))
        assert all(found.code for found in file.diagnostics()), file.text
    assert file.text == body and file.diagnostics() == []
    operators = {child.detail for child in file.ask("documentSymbol")[0].children} - {None}
    assert len(operators) > 3 and operators <= offered & described


def ask_everything(snapshot, offset):
    """Checks that each answer is about a stretch of the text."""
    marks = diagnostics.marks(snapshot)
    spans = [mark.span for mark in marks]
    spans += [fix.edit.span for mark in marks if (fix := fixes.quick_fix(snapshot, mark))]
    spans += [span for span, _ in outline.folds(snapshot)]
    spans += [(at, at) for at, _ in hover.inlay_hints(snapshot, 0, len(snapshot.text))]
    spans += [found.span for found in [hover.hover(snapshot, offset)] if found]
    hover.signature_at(snapshot, offset)
    (start, end), _ = completion.completions(snapshot, offset)
    assert start <= offset <= end and "\n" not in snapshot.text[start:end]
    entries = outline.outline(snapshot)
    for entry in entries:
        assert (
            entry.name
            and entry.span[0] <= entry.name_span[0] <= entry.name_span[1] <= entry.span[1]
        )
        entries += entry.children
    with contextlib.suppress(OpforgeError):
        spans += [edit.span for edit in rename.rename(snapshot, offset, "fresh")]
    assert all(0 <= start <= end <= len(snapshot.text) for start, end in spans)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, len(TEXT)), st.integers(0, 12), st.sampled_from(PIECES)),
        min_size=1,
        max_size=4,
    )
)
def test_any_edit_gets_answers(standard, edits):
    text = TEXT
    for offset, removed, piece in edits:
        text = text[:offset] + piece + text[offset + removed :]
    ask_everything(Snapshot(text, standard), min(offset + len(piece), len(text)))


def test_a_node_that_is_being_typed_is_the_only_line_with_errors(standard):
    node = 'u = Pad <mode = "edge"> ("a b", s)'
    before, after = TEXT.replace(
        "> {\n", "> {\n  s = Constant <value_ints = [0, 0, 0, 0, 0, 0]> ()\n", 1
    ).split("  y = If")
    for length in range(len(node) + 1):
        typed = f"{before}  {node[:length]}"
        snapshot = Snapshot(f"{typed}\n  y = If{after}", standard)
        ask_everything(snapshot, len(typed))
        for mark in diagnostics.marks(snapshot):
            assert len(before) <= mark.span[0] <= mark.span[1] <= len(typed), (node[:length], mark)


def test_the_start_of_a_sound_model_has_only_syntax_errors(standard):
    """Up to its first node. From there on, its outputs are truly undefined."""
    for length in range(TEXT.index(") => (")):
        if not TEXT[:length].rstrip().endswith(">"):
            rules = {mark.rule for mark in diagnostics.marks(Snapshot(TEXT[:length], standard))}
            assert rules <= {"syntax"}, TEXT[:length]


def test_renaming_any_name_keeps_the_model_sound(standard):
    snapshot = Snapshot(TEXT, standard)
    names = {found for offset in range(len(TEXT)) if (found := snapshot.names.at(offset))}
    assert len(names) > 25
    for (offset, _), symbol in names:
        text = TEXT
        for (start, end), new in reversed(rename.rename(snapshot, offset, 'a "new" name')):
            text = text[:start] + new + text[end:]
        assert text != TEXT and diagnostics.marks(Snapshot(text, standard)) == [], symbol.name
