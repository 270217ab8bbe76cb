"""Holds a runtime against what its file says that it runs."""

from collections.abc import Sequence
from typing import NamedTuple

from opforge._base.phrases import counted, listed
from opforge._catalog.runtime_names import spelt
from opforge._models.conformance.concluding import by_operator
from opforge._models.conformance.findings import Finding, findings_of
from opforge._models.conformance.running import Journal
from opforge._models.conformance.writing import fault_text
from opforge._onnx.cases.generate import Unit


class Breach(NamedTuple):
    """`case` is the id of the smallest case. Its `text` is empty for a refusal."""

    outcome: str
    message: str
    case: str
    text: str


class Claim(NamedTuple):
    """The `cases` of an operator are those that the file takes."""

    operator: str
    cases: int
    breaches: list[Breach]


def held(journal: Journal, units: Sequence[Unit]) -> list[Claim]:
    claims = []
    for key, revisions in by_operator(journal, units):
        ours = [x for each in revisions.values() for x in each.observations if x.is_claimed]
        opsets = {seen.opset for seen in ours}
        breaches = [_breach(finding, opsets) for finding in findings_of(ours)]
        claims += [Claim(spelt(*key), len(ours), breaches)] * bool(ours)
    return claims


def _breach(finding: Finding, opsets: set[int]) -> Breach:
    fault, example = finding.fault, finding.example
    span = f" in opset {listed(map(str, sorted(finding.opsets)))}" * (finding.opsets != opsets)
    said = f": {example.message}" if fault.outcome == "refused" else ""
    message = f"{fault_text(fault)}{span} ({counted(finding.failed, 'case')}){said}"
    return Breach(fault.outcome, message, example.id, example.text)
