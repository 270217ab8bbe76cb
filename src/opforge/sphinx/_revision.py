"""Lays out one revision, and the comparison of two, as docutils nodes."""

from collections.abc import Iterator, Sequence

from docutils import nodes

from opforge._base.phrases import capitalised
from opforge._diff.changes import Change
from opforge._pages.kernels import Constraint
from opforge._pages.page import NO_DOC, RevisionView, Row
from opforge._pages.passages import OUTLINE, passages
from opforge._pages.verdicts import Verdict
from opforge.sphinx import _deferred as deferred
from opforge.sphinx._nodes import (
    Inline,
    bullets,
    definition,
    definitions,
    joined,
    literal,
    paragraph,
    sentence,
    strong,
)


def revision_nodes(view: RevisionView, base_url: str) -> Iterator[nodes.Node]:
    revision = view.revision
    if about := ", ".join(filter(None, [view.span, *view.traits])):
        yield paragraph(nodes.emphasis("", capitalised(about)))
    for heading, text in view.notices:
        yield nodes.warning("", paragraph(strong(f"{heading}."), " ", *sentence(text)))
    yield deferred.code(view.signature, "")
    yield from deferred.doc(revision.doc, base_url)
    if not revision.doc.strip() and view.status != "removed":
        yield paragraph(NO_DOC)
    for title, content in _parts(view, base_url):
        if content:
            # Rubrics, because as sections these would swamp a table of contents.
            yield nodes.rubric("", title)
            yield from content


def _parts(view: RevisionView, base_url: str) -> Iterator[tuple[str, Sequence[nodes.Node]]]:
    for table in view.tables:
        if table.folded:
            yield table.title, [paragraph(*joined(literal(row.name) for row in table.rows))]
        else:
            note = [paragraph(table.note)] if table.note else []
            yield table.title, [*note, definitions(_row(row, base_url) for row in table.rows)]
    yield "Type constraints", _constraints(view.constraints, base_url)
    if view.support is not None:
        kernels = [definition([s.provider], [bullets(map(_kernel, s.rows))]) for s in view.support]
        listed = [definitions(kernels)] if kernels else []
        yield "Runtime kernels", [*listed, paragraph(view.support_note)]
    runtimes = [
        definition([", ".join(filter(None, [title, span]))], _verdict(verdict))
        for title, span, verdict in view.runtimes
    ]
    yield "Runtimes", [definitions(runtimes)] if runtimes else []
    for call in view.calls:
        note = [paragraph(*sentence(call.note))] if call.note else []
        yield f"Calling it from {call.label}", [deferred.code(call.code, call.language), *note]
    for title, body in view.bodies:
        stated = [paragraph("For ", literal(body.context))] if body.context else []
        yield (
            f"Function body {title[:1].lower()}{title[1:]}".strip(),
            [*stated, deferred.body(body.text)],
        )
    for example in view.revision.examples:
        listing = deferred.code(example.code, example.language)
        title = f"Example: {example.title}" if example.title else "Example"
        yield title, [*deferred.doc(example.doc, base_url), listing]
    yield "Version notes", [n for note in view.revision.notes for n in deferred.doc(note, base_url)]


def _verdict(verdict: Verdict) -> Iterator[nodes.Node]:
    yield paragraph(verdict.lines()[0])
    for remark in verdict.remarks:
        yield paragraph(str(remark))
        if remark.case_text:
            yield deferred.code(remark.case_text, "onnxtxt")


def _row(row: Row, base_url: str) -> nodes.Node:
    term: list[Inline] = [strong(row.name), ": ", literal(row.type)]
    if row.default is not None:
        term += [" = ", literal(row.default)]
    if marks := [*row.flags, *row.traits]:
        term += [" ", nodes.inline("", f"({', '.join(marks)})", classes=["opforge-marks"])]
    content = deferred.doc(row.doc, base_url)
    if row.choices:
        content.append(paragraph("One of ", *joined(map(literal, row.choices)), "."))
    content += [paragraph(f"{key}: ", literal(value)) for key, value in row.facts]
    return definition(term, content)


def _kernel(row: list[Constraint]) -> nodes.Node:
    parts: list[Inline] = []
    for constraint in row:
        groups = (f"{head} {', '.join(dtypes)}".strip() for head, dtypes in constraint.groups)
        parts += [strong(constraint.name), f": {'; '.join(groups)}. "]
    return paragraph(*parts or ["It states no limit on types."])


def _constraints(constraints: list[Constraint], base_url: str) -> list[nodes.Node]:
    items = [
        definition(
            [strong(constraint.name)],
            [
                *(
                    paragraph(f"{head} {', '.join(dtypes)}".strip())
                    for head, dtypes in constraint.groups
                ),
                *deferred.doc(constraint.doc, base_url),
            ],
        )
        for constraint in constraints
    ]
    return [definitions(items)] if items else []


def change_nodes(changes: list[Change]) -> nodes.Node:
    def item(change: Change) -> nodes.Node:
        warning: list[Inline] = (
            [" ", strong("(can break models)")] if "models" in change.breaks else []
        )
        return paragraph(*sentence(change.message), *warning)

    return bullets(map(item, changes)) if changes else paragraph("No change to the schema.")


def doc_change_nodes(old: RevisionView, new: RevisionView) -> Iterator[nodes.Node]:
    before, after = passages(old), passages(new)
    for label in after | before:
        texts = before.get(label, ""), after.get(label, "")
        if label != OUTLINE and texts[0].split() != texts[1].split():
            yield nodes.rubric("", label)
            yield deferred.diff(*texts)
