"""What `impact` found, in each format."""

from collections.abc import Iterator, Sequence

import click

from opforge import model as m
from opforge._base.diagnostics import Location
from opforge._base.phrases import code, counted
from opforge._cli import impact_json, markup, terminal
from opforge._cli.github import Annotation, workflow_commands
from opforge._models.impact.assessment import Assessment, ProviderVerdict, Verdict
from opforge._models.impact.kernels import Gap
from opforge._models.impact.operators import Consequence, OperatorImpact
from opforge._onnx import structure

_SHOWN_NODES = 3
_ACTION, _READ, _FINE, _SAME, _UNKNOWN = (
    "Needs action",
    "Read the changed description: nobody has reviewed this step for a change of meaning",
    "Changed, with nothing to do",
    "Unchanged",
    "Not in the catalog, so not judged",
)


def show(assessment: Assessment, output_format: str, everything: bool) -> None:
    if output_format == "json":
        terminal.echo_json(impact_json.report(assessment))
    elif output_format == "github":
        for line in workflow_commands(_github(assessment)):
            click.echo(line)
        click.echo(_summary(assessment), err=True)
    else:
        for line in (_text if output_format == "text" else _markdown)(assessment, everything):
            click.echo(line)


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
    is_main = operator.domain == m.DEFAULT_DOMAIN
    return operator.name if is_main else f"{operator.domain}/{operator.name}"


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
    if assessment.runtime and not assessment.targets:
        return f"{_ruling(assessment.runtime)}."
    count = sum(operator.action_needed for operator in assessment.operators)
    total = counted(len(assessment.operators), "operator")
    summary = f"{count or 'None'} of {total} {'needs' if count <= 1 else 'need'} action."
    return f"{summary} {_ruling(assessment.runtime)}." if assessment.runtime else summary


def _ruling(verdict: Verdict) -> str:
    if verdict.supported:
        return f"{verdict.name} {verdict.version} takes the opset and can run every node"
    return f"{verdict.name} {verdict.version} cannot run the model"


def _where(assessment: Assessment, path: structure.Path) -> str:
    file = assessment.file
    if file.document:
        return f"line {file.locate(path).line}"
    label = structure.node_label(file.root, path)
    return code(label) if label else structure.path_text(path)


def _nodes(assessment: Assessment, nodes: Sequence[structure.Path], certain: bool = True) -> str:
    shown = [_where(assessment, path) for path in nodes[:_SHOWN_NODES]]
    more = ", …" if len(nodes) > _SHOWN_NODES else ""
    doubt = "" if certain else "cannot tell for "
    return f"{doubt}{counted(len(nodes), 'node')}: {', '.join(shown)}{more}"


def _mending(assessment: Assessment, found: Consequence) -> str:
    reasons = [assessment.unmendable[path] for path in found.nodes if path in assessment.unmendable]
    if not reasons:
        return "`opforge migrate` can mend this"
    which = "this" if len(reasons) == len(found.nodes) else f"{len(reasons):,} of these"
    why = "" if reasons[0] == found.change.message else f". {reasons[0]}"
    return f"`opforge migrate` cannot mend {which}{why}"


def _gap_lines(assessment: Assessment, gaps: list[Gap]) -> list[str]:
    return [f"{code(_name(g))}: {g.message} ({_nodes(assessment, g.nodes)})" for g in gaps]


def _provider_ruling(provider: ProviderVerdict) -> str:
    if not provider.judged:
        return "registers no kernels, so it is not judged"
    stranded, fallen = (
        counted(count, "node") if (count := sum(len(gap.nodes) for gap in gaps)) else ""
        for gaps in (provider.gaps, provider.fallbacks)
    )
    parts = [stranded and f"cannot run {stranded}", fallen and f"leaves {fallen} to the CPU"]
    return ", and ".join(filter(None, parts)) or "runs every node"


def _runtime_lines(assessment: Assessment, verdict: Verdict) -> Iterator[tuple[int, bool, str]]:
    """Each with its depth, and whether it stops the model."""
    yield from ((0, True, refusal) for refusal in verdict.refusals)
    for provider in verdict.providers if verdict.opset_supported else ():
        yield 0, False, f"{provider.name} {_provider_ruling(provider)}"
        yield from ((1, True, line) for line in _gap_lines(assessment, provider.gaps))
        yield from ((1, False, line) for line in _gap_lines(assessment, provider.fallbacks))


def _text(assessment: Assessment, everything: bool) -> Iterator[str]:
    yield terminal.inert(f"{assessment.file.name}: {_move(assessment)}")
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
                    yield terminal.inert(f"      {_nodes(assessment, found.nodes, found.certain)}")
                    yield from markup.wrapped(_mending(assessment, found), " " * 6)
    if verdict := assessment.runtime:
        colour = None if verdict.supported else "red"
        yield from ("", click.style(f"{verdict.name} {verdict.version}", colour, bold=True))
        for depth, stops, line in _runtime_lines(assessment, verdict):
            yield from markup.wrapped(line, "  ! " if stops else "  " * (depth + 1))
    yield ""
    yield from _counts(assessment, everything)
    yield _summary(assessment)


def _markdown(assessment: Assessment, everything: bool) -> Iterator[str]:
    yield f"# {code(assessment.file.name, whole=True)}: {markup.markdown(_move(assessment))}"
    yield from ("", _summary(assessment), *_counts(assessment, everything))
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
                    where = markup.markdown(_nodes(assessment, found.nodes, found.certain))
                    sentence += (
                        f" **Action:** {where}. {markup.markdown(_mending(assessment, found))}"
                    )
                yield sentence
    if verdict := assessment.runtime:
        yield from ("", f"## {markup.markdown(f'{verdict.name} {verdict.version}')}", "")
        for depth, _, line in _runtime_lines(assessment, verdict):
            yield f"{'  ' * depth}- {markup.markdown(line)}"


def _github(assessment: Assessment) -> Iterator[Annotation]:
    def at_nodes(title: str, message: str, nodes: Sequence[structure.Path]) -> Iterator[Annotation]:
        # A binary model has no lines, so one annotation names the nodes.
        if not assessment.file.document:
            message, nodes = f"{message}\n{_nodes(assessment, nodes)}", nodes[:1]
        for path in nodes[: impact_json.LISTED_NODES]:
            yield Annotation("error", title, message, assessment.file.locate(path))

    whole = Location(assessment.file.name)
    for operator in assessment.operators:
        title = f"{_name(operator)} {_versions(operator)}"
        for found in operator.consequences:
            yield from at_nodes(title, f"{_name(operator)}: {found.change.message}", found.nodes)
    for operator in _sections(assessment).get(_READ, ()):
        yield Annotation("notice", f"{_name(operator)} {_versions(operator)}", _READ, whole)
    if verdict := assessment.runtime:
        for refusal in verdict.refusals:
            yield Annotation("error", verdict.name, refusal, whole)
        for gap in verdict.gaps:
            yield from at_nodes(verdict.name, f"{_name(gap)}: {gap.message}", gap.nodes)
        for provider in verdict.providers:
            for line in _gap_lines(assessment, provider.fallbacks):
                yield Annotation("notice", f"{provider.name} falls back", line, whole)
