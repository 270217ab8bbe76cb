"""The mistakes in a text, each with the stretch that it is about."""

from typing import NamedTuple

from opforge._base.diagnostics import Diagnostic
from opforge._base.positions import Lines
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import token_at
from opforge._onnx.problems import MOST_PROBLEMS, STOPPED, Problem, Severity
from opforge._onnx.structure import Path
from opforge._text.scanner import Span


class Mark(NamedTuple):
    """`path` is the part of the model, where the mistake is the checker's."""

    span: Span
    message: str
    severity: Severity = "error"
    rule: str = ""
    hint: str = ""
    path: Path | None = None


def marks(snapshot: Snapshot) -> list[Mark]:
    """In the order of the text."""
    document = snapshot.document
    # Nobody wants to be told that the file they have just made is empty.
    if not snapshot.text.strip():
        return []
    errors = (error._replace(rule="syntax") for error in document.errors[:MOST_PROBLEMS])
    found = [located(diagnostic, document.source) for diagnostic in (*errors, *document.warnings)]
    found += (
        Mark(_span(snapshot, p), p.message, p.severity, p.rule, p.hint, p.path)
        for p in snapshot.walked.problems
    )
    if snapshot.walked.has_stopped or len(document.errors) > MOST_PROBLEMS:
        found.append(Mark((0, 0), STOPPED, "warning", "stopped"))
    return sorted(found, key=lambda mark: mark.span)


def located(diagnostic: Diagnostic, lines: Lines) -> Mark:
    """One without an end covers the token that it starts at."""
    start = lines.offset(diagnostic.location) if diagnostic.location else 0
    span = (start, lines.offset(diagnostic.end)) if diagnostic.end else token_at(lines.text, start)
    return Mark(span, diagnostic.message, diagnostic.severity, diagnostic.rule, diagnostic.hint)


def _span(snapshot: Snapshot, problem: Problem) -> Span:
    path, rule = problem.path, problem.rule
    if rule in ("undefined-name", "duplicate-name", "shadowed-name", "unknown-attribute"):
        is_reference = rule == "undefined-name" and path[-2:-1] == ("attribute",)
        if name := snapshot.positions.details.get(
            (*path, "ref_attr_name" if is_reference else "name")
        ):
            return name
    start, end = map(snapshot.document.source.offset, snapshot.document.extent(path))
    # Underlining a whole subgraph or function would hide the mistakes inside it.
    line_end = snapshot.text.find("\n", start, end)
    return start, end if line_end < 0 else line_end
