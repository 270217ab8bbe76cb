"""Shows what `opforge conformance` found."""

import contextlib
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import click

from opforge._base import files
from opforge._base.atomic import is_file
from opforge._base.diagnostics import Location
from opforge._base.phrases import counted, inert
from opforge._catalog.runtime_names import spelt
from opforge._cli import github, terminal
from opforge._models.conformance.claims import Claim
from opforge._models.conformance.concluding import Conclusion
from opforge._models.conformance.job import Outcome, Request
from opforge._models.conformance.writing import fault_text

_SECONDS_BETWEEN_LINES = 15
_OUTCOMES = {
    "passed": "passed",
    "refused": "refused",
    "wrong": "wrong",
    "crash": "crashed",
    "hang": "hung",
}


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A log has no spinner, so it gets a line now and then."""
    last = time.monotonic()

    def log(message: str) -> None:
        nonlocal last
        if message.startswith("Resuming") or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            click.echo(inert(message), err=True)

    with terminal.progress("Starting") as tell:
        yield tell if sys.stderr.isatty() else log


def show(request: Request, outcome: Outcome, output_format: str) -> None:
    if output_format == "json":
        terminal.echo_json(_document(outcome))
    elif output_format == "junit":
        click.echo(_junit(outcome.claims or []))
    elif output_format == "github":
        annotations = _annotations(outcome.claims or [], str(request.expect))
        for line in (*github.workflow_commands(annotations), _verdict(outcome.claims or [])):
            click.echo(line)
    else:
        is_piped = bool(outcome.conclusion and not request.output)
        click.echo(outcome.text * is_piped, nl=False)
        for line in _lines(request, outcome):
            click.echo(inert(line), err=is_piped)


def _lines(request: Request, outcome: Outcome) -> Iterator[str]:
    if outcome.exported is not None:
        yield f"Wrote {counted(outcome.exported, 'case')} to {request.export}"
    if outcome.conclusion:
        yield from _summary(outcome.conclusion)
    if request.output:
        yield f"Wrote {request.output}"
    if outcome.claims is not None:
        for claim in outcome.claims:
            for breach in claim.breaches:
                yield f"{claim.operator}: {breach.message}. Case {breach.case}"
        yield _verdict(outcome.claims)


def _summary(conclusion: Conclusion) -> Iterator[str]:
    runtime, outcomes = conclusion.runtime, conclusion.outcomes
    operators = runtime.operators or ()
    for operator in operators:
        faults = (f for s in operator.supports for f in s.faults if f.outcome != "refused")
        for text in dict.fromkeys(map(fault_text, faults)):
            yield f"{spelt(operator.domain, operator.name)}: {text}"
    counts = ", ".join(
        f"{outcomes[key]:,} {word}" for key, word in _OUTCOMES.items() if outcomes[key]
    )
    yield (
        f"{runtime.title} ran {counted(outcomes.total(), 'case')}: {counts or 'none'}. "
        f"{conclusion.set_aside.total():,} more had no certain result, and were set aside."
    )
    taken = [op for op in operators if op.supports]
    limited = sum(
        any(s.limits or s.faults or s.first or s.last for s in op.supports) for op in taken
    )
    yield (
        f"It runs {counted(len(taken), 'operator')}, {limited:,} of them with limits, and lacks "
        f"{len(conclusion.lacking):,}. Not tested: {sum(op.untested for op in operators):,}."
    )


def _verdict(claims: Sequence[Claim]) -> str:
    cases = counted(sum(claim.cases for claim in claims), "case")
    broken = sum(bool(claim.breaches) for claim in claims)
    operators = counted(len(claims), "operator")
    if broken:
        return f"The claims do not hold for {broken:,} of {operators}, in {cases}."
    return f"The claims hold for {operators}, in {cases}."


def _document(outcome: Outcome) -> dict[str, object]:
    document: dict[str, object] = (
        {"exported": outcome.exported} if outcome.exported is not None else {}
    )
    if conclusion := outcome.conclusion:
        document |= {
            "runtime": conclusion.runtime.name,
            "version": conclusion.runtime.version,
            "cases": {key: conclusion.outcomes[key] for key in _OUTCOMES},
            "set_aside": dict(conclusion.set_aside),
            "lacking": [spelt(*key) for key in conclusion.lacking],
            "file": outcome.text,
        }
    if outcome.claims is not None:
        document["claims"] = [
            claim._asdict() | {"breaches": [each._asdict() for each in claim.breaches]}
            for claim in outcome.claims
        ]
    return document


def _annotations(claims: Sequence[Claim], file: str) -> Iterator[github.Annotation]:
    text = files.read_text(Path(file)) if is_file(Path(file)) else ""
    for claim in claims:
        name = re.escape(claim.operator.rpartition("/")[2])
        found = re.search(rf"(?m)^[^#\n]*\b{name}\b", text)
        line = text.count("\n", 0, found.start()) + 1 if found else 0
        for breach in claim.breaches:
            message = f"{breach.message}. Case {breach.case}"
            place = Location(file, line) if text else None
            yield github.Annotation("error", f"{claim.operator}: {breach.outcome}", message, place)


def _junit(claims: Sequence[Claim]) -> str:
    """A test for each operator."""
    failures = sum(bool(claim.breaches) for claim in claims)
    counts = {"tests": str(len(claims)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="opforge conformance")
    for claim in claims:
        test = ElementTree.SubElement(
            suite, "testcase", classname="conformance", name=claim.operator
        )
        if claim.breaches:
            first = claim.breaches[0]
            failure = ElementTree.SubElement(
                test, "failure", type=first.outcome, message=inert(first.message)
            )
            failure.text = inert(
                "\n".join(f"{x.message}. Case {x.case}\n{x.text}" for x in claim.breaches)
            )
    ElementTree.indent(root)
    return str(ElementTree.tostring(root, "us-ascii"), "ascii")
