"""What `impact` found in an exported PyTorch program, in each format."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

import click

from opforge._base.diagnostics import Location
from opforge._base.phrases import code, counted
from opforge._catalog.back_ends import qualified
from opforge._cli import markup, terminal
from opforge._cli.github import Annotation, Level
from opforge._cli.impact_formats import Formats
from opforge._models.impact.program import Lack, ProgramAssessment, Way
from opforge._models.impact.program_records import report_of

_SHOWN_NODES = 3
_TITLES: dict[Way, str] = {
    "none": "Lacking",
    "decomposed": "Lacking, but decomposes",
    "composite": "Without a kernel of its own, but runs by calling other operators",
}
_LEVELS: dict[Way, Level] = {"none": "error", "decomposed": "warning", "composite": "notice"}


def _sentence(lack: Lack) -> str:
    name, nodes = code(qualified(lack.key)), counted(len(lack.calls), "node")
    if lack.way != "none":
        return f"{name} ({nodes})"
    # That kind of path has either separator, and the program may come from any machine.
    places = [
        code(call.label or call.path) + (call.source and f" at {PureWindowsPath(call.source).name}")
        for call in lack.calls[:_SHOWN_NODES]
    ]
    more = ", …" * (len(lack.calls) > _SHOWN_NODES)
    return f"{name}: {lack.message} ({nodes}: {', '.join(places)}{more})"


def _sections(assessment: ProgramAssessment, everything: bool) -> Iterator[tuple[str, list[str]]]:
    for way, title in _TITLES.items():
        if lines := [_sentence(lack) for lack in assessment.lacks if lack.way == way]:
            yield title, lines
    served = sorted(assessment.counts.keys() - {lack.key for lack in assessment.lacks})
    if everything and served:
        yield "Runs", [", ".join(code(qualified(key)) for key in served)]


def _summary(assessment: ProgramAssessment) -> str:
    name, total = assessment.runtime.title, counted(len(assessment.counts), "operator")
    none, decomposed, composite = (
        len({lack.key for lack in assessment.lacks if lack.way == way}) for way in _TITLES
    )
    if not (none or decomposed):
        if not composite:
            return f"{name} can run every node."
        return (
            f"{name} has no kernel for {composite:,} of {total}, and calls others instead. "
            "Those are not in the program, so they are not judged."
        )
    said = f"{name} lacks {none + decomposed:,} of {total}"
    if not decomposed:
        return f"{said}."
    verb = "decomposes" if decomposed == 1 else "decompose"
    advice = "To judge the parts, save the program after `run_decompositions()` and ask again."
    return f"{said}, of which {decomposed:,} {verb}. {advice}"


def _text(assessment: ProgramAssessment, everything: bool) -> Iterator[str]:
    yield terminal.inert(f"{assessment.file}: {assessment.runtime.title}")
    for title, lines in _sections(assessment, everything):
        stops = title == _TITLES["none"]
        yield from ("", click.style(title, "red" if stops else None, bold=True))
        for line in lines:
            yield from markup.wrapped(line, "  ! " if stops else "  ")
    yield ""
    for sentence in (*assessment.notes, _summary(assessment)):
        yield from markup.wrapped(sentence, "", hang=0)


def _markdown(assessment: ProgramAssessment, everything: bool) -> Iterator[str]:
    yield f"# {code(assessment.file, whole=True)}: {markup.markdown(assessment.runtime.title)}"
    yield from ("", *map(markup.markdown, (_summary(assessment), *assessment.notes)))
    for title, lines in _sections(assessment, everything):
        yield from ("", f"## {title}", "", *(f"- {markup.markdown(line)}" for line in lines))


def _github(assessment: ProgramAssessment) -> Iterator[Annotation]:
    name, whole = assessment.runtime.name, Location(assessment.file)
    for way, level in _LEVELS.items():
        for lack in (lack for lack in assessment.lacks if lack.way == way):
            yield Annotation(level, f"{name}: {_TITLES[way]}", _sentence(lack), whole)
    yield from (Annotation("notice", name, note, whole) for note in assessment.notes)


FORMATS = Formats(report_of, _summary, _text, _markdown, _github)
