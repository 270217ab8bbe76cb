"""What `diff` found, in each format."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from opforge import model as m
from opforge._base.diagnostics import Location
from opforge._base.phrases import code, counted, listed
from opforge._cli import markup, terminal
from opforge._cli.github import Annotation, Level, workflow_commands
from opforge._diff.catalogs import Finding
from opforge._pages.summary import summary
from opforge._readers.frameworks import FRAMEWORKS, split_opset

_BREAKING, _NEW, _OTHER, _DOCS = "Breaking changes", "New operators", "Other changes", "Docs"
_FORBIDDEN = "Changes that fail-on forbids"


class Side(NamedTuple):
    """A source as the user named it, and what it holds."""

    source: str
    catalog: m.Catalog

    @property
    def label(self) -> str:
        versions = [f"{s.name} {s.version}" for s in self.catalog.sources if s.version]
        if split_opset(self.source)[1] is not None or not versions:
            return self.source
        return versions[0] if self.source in FRAMEWORKS else f"{self.source} ({listed(versions)})"


class Report(NamedTuple):
    old: Side
    new: Side
    findings: Sequence[Finding]
    ignored: int
    hidden_docs: int
    forbids: Callable[[Finding], bool]

    def name(self, finding: Finding) -> str:
        """The main domain goes without saying."""
        domains = self.new.catalog.domains or self.old.catalog.domains
        is_main = finding.domain == domains[0].name
        return finding.operator if is_main else f"{finding.domain}/{finding.operator}"


def show(report: Report, output_format: str) -> None:
    if output_format == "json":
        changes = [
            _json(f) | ({"forbidden": True} if report.forbids(f) else {})
            for group in _sections(report).values()
            for f in group
        ]
        terminal.echo_json({"changes": changes})
        return
    lines = {"text": _text, "markdown": _markdown, "github": _github}[output_format](report)
    for line in lines:
        click.echo(line)
    if output_format == "github":
        click.echo(_summary(report), err=True)


def _sections(report: Report) -> dict[str, list[Finding]]:
    sections: dict[str, list[Finding]] = {
        title: [] for title in (_BREAKING, _FORBIDDEN, _NEW, _OTHER, _DOCS)
    }
    for finding in report.findings:
        change = finding.change
        is_new = change.rule == "operator-added" and finding.old is None
        quiet = _DOCS if change.docs_only else _NEW if is_new else _OTHER
        title = _BREAKING if change.breaking else _FORBIDDEN if report.forbids(finding) else quiet
        sections[title].append(finding)
    return {title: findings for title, findings in sections.items() if findings}


def _summary(report: Report) -> str:
    breaking = sum(finding.change.breaking for finding in report.findings)
    operators = len({(finding.domain, finding.operator) for finding in report.findings})
    changes = counted(len(report.findings), "change")
    total = f"{changes} to {counted(operators, 'operator')}, {breaking or 'none'} breaking."
    sentences = [total if report.findings else "No changes."]
    if forbidden := sum(map(report.forbids, report.findings)):
        sentences.append(f"{forbidden:,} forbidden by fail-on.")
    if report.ignored:
        sentences.append(f"{report.ignored:,} ignored.")
    if report.hidden_docs:
        hidden = counted(report.hidden_docs, "change")
        sentences.append(f"--docs shows {hidden} to docs alone.")
    return " ".join(sentences)


def _versions(finding: Finding) -> str:
    if finding.in_place:
        return f"{finding.old}, edited in place"
    return " → ".join(str(since) for since in (finding.old, finding.new) if since is not None)


def _by_operator(report: Report, findings: list[Finding]) -> dict[tuple[str, str], list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[report.name(finding), _versions(finding)].append(finding)
    return groups


def _by_message(report: Report, findings: list[Finding]) -> dict[str, list[str]]:
    """Many operators gain the same dtype; saying so once leaves the rest in view."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        edit = f" ({_versions(finding)})" if finding.in_place else ""
        groups[finding.change.message][code(report.name(finding)) + edit] = None
    return {message: list(names) for message, names in groups.items()}


def _message(finding: Finding) -> str:
    """Complete without the versions beside it."""
    edit = f" (version {_versions(finding)})" if finding.in_place else ""
    return finding.change.message + edit


def _json(finding: Finding) -> dict[str, object]:
    return {
        "domain": finding.domain,
        "operator": finding.operator,
        "rule": finding.change.rule,
        "breaks": finding.change.breaks,
        "message": _message(finding),
        "from": finding.old,
        "to": finding.new,
        "docs_only": finding.change.docs_only,
    }


def _text(report: Report) -> Iterator[str]:
    yield terminal.inert(f"{report.old.label} → {report.new.label}")
    for title, findings in _sections(report).items():
        yield ""
        yield click.style(title, "red" if title in (_BREAKING, _FORBIDDEN) else None, bold=True)
        if title == _NEW:
            names = ", ".join(dict.fromkeys(map(report.name, findings)))
            yield from markup.wrapped(names, "  ", hang=0)
            continue
        for (name, versions), group in _by_operator(report, findings).items():
            yield f"  {click.style(terminal.inert(name), bold=True)} {versions}".rstrip()
            for finding in group:
                change = finding.change
                whom = f": {', '.join(change.breaks)}" if change.breaks else ""
                *lines, last = markup.wrapped(change.message, "    ")
                yield from lines
                yield f"{last}  {click.style(f'[{change.rule}{whom}]', dim=True)}"
    yield ""
    yield _summary(report)


def _markdown(report: Report) -> Iterator[str]:
    yield f"# Changes from {markup.markdown(f'{report.old.label} to {report.new.label}')}"
    yield ""
    yield _summary(report._replace(hidden_docs=0, ignored=0))
    for title, findings in _sections(report).items():
        yield from ("", f"## {title}", "")
        if title == _NEW:
            yield from _new_operators(report, findings)
        elif title == _BREAKING:
            for (name, versions), group in _by_operator(report, findings).items():
                yield f"- {code(name)}" + (versions and f" ({versions})")
                for finding in group:
                    sentence = markup.markdown(finding.change.message).removesuffix(".")
                    yield f"  - {sentence}. *Breaks {listed(finding.change.breaks)}.*"
        else:
            for message, names in _by_message(report, findings).items():
                yield f"- {', '.join(names)}: {markup.markdown(message).removesuffix('.')}."


def _new_operators(report: Report, findings: list[Finding]) -> Iterator[str]:
    docs = {(d.name, op.name): op.latest.doc for d, op in report.new.catalog.operators()}
    for finding in findings:
        gist = markup.markdown(summary(docs[finding.domain, finding.operator]))
        yield f"- {code(report.name(finding))}" + (gist and f": {gist}")


def _github(report: Report) -> Iterator[str]:
    return workflow_commands(_annotations(report))


def _annotations(report: Report) -> Iterator[Annotation]:
    file = split_opset(report.new.source)[0]
    places = _places(file, report.new.catalog)
    # What is gone is marked on another version of the operator, or else on the file.
    by_operator = {key[:2]: place for key, place in places.items()}
    whole = Location(file) if file not in FRAMEWORKS and Path(file).is_file() else None
    for findings in _sections(report).values():
        for finding in findings:
            change, key = finding.change, (finding.domain, finding.operator)
            place = places.get((*key, finding.new or 0)) or by_operator.get(key) or whole
            whom = f"\nBreaks {listed(change.breaks)}." if change.breaking else ""
            name = report.name(finding)
            message = f"{name}: {_message(finding)}{whom}"
            level: Level = "error" if change.breaking or report.forbids(finding) else "notice"
            yield Annotation(level, f"{name}: {change.rule}", message, place)


def _places(source: str, catalog: m.Catalog) -> dict[tuple[str, str, int], Location]:
    """Lines are known in a team's own YAML, the only file with opsets that is no saved catalog."""
    from opforge._readers import own

    path = Path(source)
    has_opsets = any(domain.opsets for domain in catalog.domains)
    is_own = path.is_file() and has_opsets and m.Source(name=path.name) in catalog.sources
    return own.locate(path) if source not in FRAMEWORKS and (path.is_dir() or is_own) else {}
