"""What `impact` found, in each format."""

from collections.abc import Iterator, Sequence

import click

from opforge import model as m
from opforge._base.diagnostics import Location
from opforge._base.phrases import code, counted
from opforge._cli import markup, terminal
from opforge._models.impact.assessment import Assessment, Verdict
from opforge._models.impact.kernels import Gap
from opforge._models.impact.operators import Consequence, OperatorImpact
from opforge._onnx import structure

_SHOWN_NODES = 3
_LISTED_NODES = 100
_ACTION, _READ, _FINE, _SAME, _UNKNOWN = (
    "Needs action",
    "Read the changed description: a change of meaning may show only there",
    "Changed, with nothing to do",
    "Unchanged",
    "Not in the catalog, so not judged",
)


def show(assessment: Assessment, output_format: str) -> None:
    if output_format == "json":
        terminal.echo_json(_json(assessment))
        return
    for line in {"text": _text, "markdown": _markdown, "github": _github}[output_format](
        assessment
    ):
        click.echo(line)
    if output_format == "github":
        click.echo(_summary(assessment), err=True)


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


def _name(operator: OperatorImpact | Gap) -> str:
    is_main = operator.domain == m.DEFAULT_DOMAIN
    return operator.name if is_main else f"{operator.domain}/{operator.name}"


def _versions(operator: OperatorImpact) -> str:
    return f"{operator.old or 'none'} → {operator.new or 'none'}"


def _move(assessment: Assessment) -> str:
    return ", ".join(
        f"{domain} {assessment.imports.get(domain, '(not imported)')} → {opset}"
        for domain, opset in assessment.targets.items()
    )


def _summary(assessment: Assessment) -> str:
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


def _runtime_findings(assessment: Assessment, verdict: Verdict) -> Iterator[str]:
    yield from verdict.refusals
    for gap in verdict.gaps:
        yield f"{code(_name(gap))}: {gap.message} ({_nodes(assessment, gap.nodes)})"


def _text(assessment: Assessment) -> Iterator[str]:
    yield terminal.inert(f"{assessment.file.name}: {_move(assessment)}")
    for title, operators in _sections(assessment).items():
        yield ""
        yield click.style(title, "red" if title == _ACTION else None, bold=True)
        if title in (_SAME, _UNKNOWN):
            yield from markup.wrapped(", ".join(map(_name, operators)), "  ", hang=0)
            continue
        for operator in operators:
            name = click.style(terminal.inert(_name(operator)), bold=True)
            yield f"  {name} {_versions(operator)}, {counted(operator.nodes, 'node')}"
            for found in operator.consequences:
                yield from markup.wrapped(found.change.message, "  ! " if found.nodes else "    ")
                if found.nodes:
                    yield terminal.inert(f"      {_nodes(assessment, found.nodes, found.certain)}")
    if (verdict := assessment.runtime) and not verdict.supported:
        yield ""
        yield click.style(f"{verdict.name} {verdict.version}", "red", bold=True)
        for finding in _runtime_findings(assessment, verdict):
            yield from markup.wrapped(finding, "  ! ")
    yield ""
    yield _summary(assessment)


def _markdown(assessment: Assessment) -> Iterator[str]:
    yield f"# {code(assessment.file.name, whole=True)}: {markup.markdown(_move(assessment))}"
    yield from ("", _summary(assessment))
    for title, operators in _sections(assessment).items():
        yield from ("", f"## {title}", "")
        if title in (_SAME, _UNKNOWN):
            yield ", ".join(code(_name(operator)) for operator in operators)
            continue
        for operator in operators:
            nodes = counted(operator.nodes, "node")
            yield f"- {code(_name(operator))} ({_versions(operator)}, {nodes})"
            for found in operator.consequences:
                sentence = f"  - {markup.markdown(found.change.message).removesuffix('.')}."
                if found.nodes:
                    where = markup.markdown(_nodes(assessment, found.nodes, found.certain))
                    sentence += f" **Action:** {where}"
                yield sentence
    if (verdict := assessment.runtime) and not verdict.supported:
        yield from ("", f"## {markup.markdown(f'{verdict.name} {verdict.version}')}", "")
        yield from (f"- {markup.markdown(f)}" for f in _runtime_findings(assessment, verdict))


def _github(assessment: Assessment) -> Iterator[str]:
    def at_nodes(title: str, message: str, nodes: Sequence[structure.Path]) -> Iterator[str]:
        # A binary model has no lines, so one annotation names the nodes.
        if not assessment.file.document:
            message, nodes = f"{message}\n{_nodes(assessment, nodes)}", nodes[:1]
        for path in nodes[:_LISTED_NODES]:
            yield markup.annotation("error", title, message, assessment.file.locate(path))

    whole = Location(assessment.file.name)
    for operator in assessment.operators:
        title = f"{_name(operator)} {_versions(operator)}"
        for found in operator.consequences:
            yield from at_nodes(title, f"{_name(operator)}: {found.change.message}", found.nodes)
    for operator in _sections(assessment).get(_READ, ()):
        yield markup.annotation("notice", f"{_name(operator)} {_versions(operator)}", _READ, whole)
    if verdict := assessment.runtime:
        for refusal in verdict.refusals:
            yield markup.annotation("error", verdict.name, refusal, whole)
        for gap in verdict.gaps:
            yield from at_nodes(verdict.name, f"{_name(gap)}: {gap.message}", gap.nodes)


def _json(assessment: Assessment) -> dict[str, object]:
    verdict = assessment.runtime
    stranded = {(gap.domain, gap.name) for gap in verdict.gaps} if verdict else set()
    return {
        "action_needed": assessment.action_needed,
        "opsets": [
            {"domain": domain, "from": assessment.imports.get(domain), "to": opset}
            for domain, opset in assessment.targets.items()
        ],
        "operators": [
            {
                "domain": operator.domain,
                "name": operator.name,
                "from": operator.old,
                "to": operator.new,
                "node_count": operator.nodes,
                "changes": [_change_json(assessment, found) for found in operator.consequences],
                "read_docs": operator.read_docs,
                "action_needed": operator.action_needed
                or (operator.domain, operator.name) in stranded,
            }
            for operator in assessment.operators
        ],
        "runtime": verdict and _runtime_json(assessment, verdict),
    }


def _change_json(assessment: Assessment, found: Consequence) -> dict[str, object]:
    return {
        "rule": found.change.rule,
        "breaks": found.change.breaks,
        "message": found.change.message,
        "docs_only": found.change.docs_only,
        "action_needed": bool(found.nodes),
        "certain": found.certain or not found.nodes,
        **_nodes_json(assessment, found.nodes),
    }


def _runtime_json(assessment: Assessment, verdict: Verdict) -> dict[str, object]:
    return {
        "name": verdict.name,
        "version": verdict.version,
        "supported": verdict.supported,
        "opset_supported": verdict.opset_supported,
        "refusals": verdict.refusals,
        "missing_kernels": [
            {"domain": gap.domain, "name": gap.name, "message": gap.message}
            | _nodes_json(assessment, gap.nodes)
            for gap in verdict.gaps
        ],
    }


def _nodes_json(assessment: Assessment, nodes: Sequence[structure.Path]) -> dict[str, object]:
    file = assessment.file
    listed = [
        {
            "path": structure.path_text(path),
            "label": structure.node_label(file.root, path),
            "line": file.locate(path).line or None,
        }
        for path in nodes[:_LISTED_NODES]
    ]
    return {"node_count": len(nodes), "nodes": listed}
