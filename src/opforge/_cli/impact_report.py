"""What `impact` found, in each format."""

from collections.abc import Iterator, Sequence

import click

from opforge._base.diagnostics import Location
from opforge._base.phrases import code, counted
from opforge._catalog.runtime_names import spelt
from opforge._cli import markup, terminal
from opforge._cli.github import Annotation
from opforge._cli.impact_formats import Formats
from opforge._cli.impact_runtime import (
    gap_text,
    mending,
    nodes_text,
    other_refusals,
    outlook,
    ruling,
    runtime_lines,
)
from opforge._models.impact.assessment import Assessment
from opforge._models.impact.operators import Consequence, OperatorImpact
from opforge._models.impact.records import LISTED_NODES, report_of
from opforge._models.impact.verdict import Gap
from opforge._onnx import structure
from opforge._onnx.targets.cautions import caution_sentences

_INVALID = "Not valid as it is"
_REFUSED = "What else `opforge migrate` would refuse"
_ACTION, _READ, _FINE, _SAME, _UNKNOWN = (
    "Needs action",
    "Read the changed description: nobody has reviewed this step for a change of meaning",
    "Changed, with nothing to do",
    "Unchanged",
    "Not in the catalog, so not judged",
)


def _sections(assessment: Assessment) -> dict[str, list[OperatorImpact]]:
    sections: dict[str, list[OperatorImpact]] = {
        title: [] for title in (_ACTION, _READ, _FINE, _SAME, _UNKNOWN)
    }
    for operator in assessment.operators:
        if operator.action_needed:
            title = _ACTION
        elif operator.old is None:
            title = _UNKNOWN
        elif operator.old == operator.new:
            title = _SAME
        else:
            title = _READ if operator.read_docs else _FINE
        sections[title].append(operator)
    return {title: operators for title, operators in sections.items() if operators}


def _shown(assessment: Assessment, everything: bool) -> dict[str, list[OperatorImpact]]:
    hidden = () if everything else (_FINE, _SAME)
    sections = _sections(assessment) if assessment.targets else {}
    return {title: operators for title, operators in sections.items() if title not in hidden}


def _told(operator: OperatorImpact, everything: bool) -> list[Consequence]:
    return [
        found
        for found in operator.consequences
        if everything or found.nodes or (operator.read_docs and found.change.docs_only)
    ]


def _counts(assessment: Assessment, everything: bool) -> Iterator[str]:
    sections = _sections(assessment) if assessment.targets and not everything else {}
    parts = [
        f"{len(sections[title]):,} {words}"
        for title, words in ((_FINE, "changed with nothing to do"), (_SAME, "unchanged"))
        if title in sections
    ]
    if parts:
        yield f"Not shown without --all: {', '.join(parts)}."


def _name(operator: OperatorImpact | Gap) -> str:
    return spelt(operator.domain, operator.name)


def _versions(operator: OperatorImpact) -> str:
    return f"{operator.old or 'none'} → {operator.new or 'none'}"


def _move(assessment: Assessment) -> str:
    if not assessment.targets:
        return ", ".join(f"{domain} {opset}" for domain, opset in assessment.imports.items())
    return ", ".join(
        f"{domain} {assessment.imports.get(domain, '(not imported)')} → {opset}"
        for domain, opset in assessment.targets.items()
    )


def _summary(assessment: Assessment) -> str:
    count = sum(operator.action_needed for operator in assessment.operators)
    total = counted(len(assessment.operators), "operator")
    sentences = []
    if assessment.targets or not assessment.runtime:
        sentences.append(
            f"{count or 'None'} of {total} {'needs' if count <= 1 else 'need'} action."
        )
    if assessment.runtime:
        sentences.append(f"{ruling(assessment.runtime)}.")
    advice = "The model is not valid; `opforge check` tells more." * bool(assessment.mistakes)
    return " ".join(filter(None, [*sentences, advice or outlook(assessment)]))


def _mistakes(assessment: Assessment) -> Iterator[str]:
    for message, nodes in assessment.mistakes.items():
        yield f"{message} ({nodes_text(assessment, nodes)})"


def _mending(assessment: Assessment, found: Consequence) -> str:
    return mending(assessment, found.nodes, found.change.message)


def _text(assessment: Assessment, everything: bool) -> Iterator[str]:
    yield terminal.inert(f"{assessment.file.name}: {_move(assessment)}")
    if assessment.mistakes:
        yield from ("", click.style(_INVALID, "red", bold=True))
        yield from (line for said in _mistakes(assessment) for line in markup.wrapped(said, "  ! "))
    for title, operators in _shown(assessment, everything).items():
        yield ""
        yield click.style(title, "red" if title == _ACTION else None, bold=True)
        if title in (_SAME, _UNKNOWN):
            yield from markup.wrapped(", ".join(map(_name, operators)), "  ", hang=0)
            continue
        for operator in operators:
            name = click.style(terminal.inert(_name(operator)), bold=True)
            yield f"  {name} {_versions(operator)}, {counted(operator.nodes, 'node')}"
            for found in _told(operator, everything):
                yield from markup.wrapped(found.change.message, "  ! " if found.nodes else "    ")
                if found.nodes:
                    yield terminal.inert(
                        f"      {nodes_text(assessment, found.nodes, found.certain)}"
                    )
                    yield from markup.wrapped(_mending(assessment, found), " " * 6)
    if verdict := assessment.runtime:
        colour = None if verdict.supported else "red"
        if lines := list(runtime_lines(assessment, verdict)):
            title = terminal.inert(verdict.runtime.title)
            yield from ("", click.style(title, colour, bold=True))
        is_flat = not verdict.providers
        for depth, line, stops in lines:
            yield from markup.wrapped(line, "  ! " if stops else "  " * (depth + 1 + is_flat))
    if refusals := list(other_refusals(assessment)):
        yield from ("", click.style(_REFUSED, bold=True))
        yield from (line for refusal in refusals for line in markup.wrapped(refusal, "  "))
    yield ""
    yield from _counts(assessment, everything)
    yield terminal.inert(_summary(assessment))


def _markdown(assessment: Assessment, everything: bool) -> Iterator[str]:
    yield f"# {code(assessment.file.name, whole=True)}: {markup.markdown(_move(assessment))}"
    yield from ("", markup.markdown(_summary(assessment)), *_counts(assessment, everything))
    if assessment.mistakes:
        yield from ("", f"## {_INVALID}", "")
        yield from (f"- {markup.markdown(said)}" for said in _mistakes(assessment))
    for title, operators in _shown(assessment, everything).items():
        yield from ("", f"## {title}", "")
        if title in (_SAME, _UNKNOWN):
            yield ", ".join(code(_name(operator)) for operator in operators)
            continue
        for operator in operators:
            nodes = counted(operator.nodes, "node")
            yield f"- {code(_name(operator))} ({_versions(operator)}, {nodes})"
            for found in _told(operator, everything):
                sentence = f"  - {markup.markdown(found.change.message).removesuffix('.')}."
                if found.nodes:
                    where = markup.markdown(nodes_text(assessment, found.nodes, found.certain))
                    sentence += (
                        f" **Action:** {where}. {markup.markdown(_mending(assessment, found))}"
                    )
                yield sentence
    if verdict := assessment.runtime:
        if lines := list(runtime_lines(assessment, verdict)):
            yield from ("", f"## {markup.markdown(verdict.runtime.title)}", "")
        yield from (f"{'  ' * depth}- {markup.markdown(line)}" for depth, line, _ in lines)
    if refusals := list(other_refusals(assessment)):
        yield from ("", f"## {_REFUSED}", "")
        yield from (f"- {markup.markdown(refusal)}" for refusal in refusals)


def _github(assessment: Assessment) -> Iterator[Annotation]:
    def at_nodes(title: str, message: str, nodes: Sequence[structure.Path]) -> Iterator[Annotation]:
        # A binary model has no lines, so one annotation names the nodes.
        if not assessment.file.document:
            message, nodes = f"{message}\n{nodes_text(assessment, nodes)}", nodes[:1]
        for path in nodes[:LISTED_NODES]:
            yield Annotation("error", title, message, assessment.file.locate(path))

    whole = Location(assessment.file.name)
    for message, nodes in assessment.mistakes.items():
        yield from at_nodes(_INVALID, message, nodes)
    for operator in assessment.operators:
        title = f"{_name(operator)} {_versions(operator)}"
        for found in operator.consequences:
            yield from at_nodes(title, f"{_name(operator)}: {found.change.message}", found.nodes)
    for operator in _sections(assessment).get(_READ, ()):
        yield Annotation("notice", f"{_name(operator)} {_versions(operator)}", _READ, whole)
    if verdict := assessment.runtime:
        for refusal in verdict.refusals:
            yield Annotation("error", verdict.runtime.name, refusal, whole)
        for gap in verdict.gaps:
            yield from at_nodes(
                verdict.runtime.name, f"{_name(gap)}: {gap.obstacle.message}", gap.nodes
            )
        for sentence in caution_sentences(verdict.cautions):
            yield Annotation("warning", verdict.runtime.name, sentence, whole)
        for provider in verdict.providers:
            for line in (gap_text(assessment, gap) for gap in provider.fallbacks):
                yield Annotation("notice", f"{provider.name} falls back", line, whole)
    for refusal in other_refusals(assessment):
        yield Annotation("notice", "opforge migrate", refusal, whole)


FORMATS = Formats(report_of, _summary, _text, _markdown, _github)
