"""From all the cases that a back end ran to the record of its runtime file."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import listed
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.runtime_names import Key, is_standard_domain
from opforge._models.conformance.conditions import Table
from opforge._models.conformance.dtypes import Lacks, lacks_of
from opforge._models.conformance.findings import Finding, findings_of, limit_of
from opforge._models.conformance.observations import Measured, Observation, dtypes_of
from opforge._models.conformance.running import Journal
from opforge._onnx.cases.generate import Unit, why_no_cases

_NAMED_DTYPES = 4


@dataclass
class Conclusion:
    """`cases` has the text of each smallest failing case, by the file that a fault names."""

    runtime: m.Runtime
    outcomes: Counter[str] = field(default_factory=Counter)
    set_aside: Counter[str] = field(default_factory=Counter)
    cases: dict[str, str] = field(default_factory=dict)
    lacking: list[Key] = field(default_factory=list)


def by_operator(
    journal: Journal, units: Sequence[Unit]
) -> Iterator[tuple[Key, dict[int, Measured]]]:
    """One operator at a time, which keeps memory flat."""
    for key, ours in itertools.groupby(units, lambda unit: (unit.domain, unit.operator)):
        yield key, {unit.opset: journal.read(unit) for unit in ours}


def conclude(
    loads: m.Runtime, journal: Journal, units: Sequence[Unit], catalog: m.Catalog, folder: str = ""
) -> Conclusion:
    """Faults name their cases as files in `folder`, if there is one."""
    lacks = lacks_of(_observations(revisions) for _, revisions in by_operator(journal, units))
    conclusion, operators = Conclusion(loads), {}
    for domain, operator in catalog.operators():
        is_standard = is_standard_domain(domain.name) and operator.latest.origin == "onnx"
        if is_standard or not why_no_cases(domain.name, operator):
            key = domain.name, operator.name
            operators[key] = m.RuntimeOperator(domain=key[0], name=key[1], untested=True)
    for key, revisions in by_operator(journal, units):
        taken = loads.opset_range(key[0])
        revisions = {n: x for n, x in revisions.items() if not taken or n <= taken.last}
        everything = _observations(revisions)
        conclusion.outcomes.update(seen.outcome for seen in everything)
        for each in revisions.values():
            conclusion.set_aside.update(each.set_aside)
        ours = lacks.beyond(everything)
        if revisions and not everything:
            operators[key] = m.RuntimeOperator(domain=key[0], name=key[1], untested=True)
        elif all(seen.outcome == "refused" for seen in ours):
            operators.pop(key, None)
            conclusion.lacking += [key] * bool(revisions)
        else:
            findings = [_with_case(each, folder, conclusion) for each in findings_of(ours)]
            remark = _not_tested(revisions, everything, lacks.dtypes)
            supports = (replace(each, note=remark) for each in _supports(findings, ours, lacks))
            operators[key] = m.RuntimeOperator(domain=key[0], name=key[1], supports=(*supports,))
    dtypes = (dtype.name for dtype in DTYPES if dtype.name not in lacks.dtypes)
    conclusion.runtime = replace(
        loads,
        note="It takes double, but computes it only as exactly as float" * lacks.rounds,
        dtypes=tuple(dtypes) if lacks.dtypes else (),
        operators=tuple(operators[key] for key in sorted(operators)),
    )
    return conclusion


def _observations(revisions: dict[int, Measured]) -> list[Observation]:
    return [seen for each in revisions.values() for seen in each.observations]


def _with_case(finding: Finding, folder: str, conclusion: Conclusion) -> Finding:
    if not folder or not finding.example.text:
        return finding
    file = f"{folder}/{finding.example.id}.onnxtxt"
    conclusion.cases[file] = finding.example.text
    return finding._replace(fault=replace(finding.fault, case=file))


def _not_tested(
    revisions: dict[int, Measured], observations: Sequence[Observation], lacking: frozenset[str]
) -> str:
    """Where every case was set aside."""
    tried = lacking.union(*map(dtypes_of, observations))
    wanted = set().union(*(each.dtypes_set_aside for each in revisions.values()))
    gaps = [dtype.onnx_name for dtype in DTYPES if dtype.name in wanted - tried]
    gaps[_NAMED_DTYPES:] = ["other dtypes"] * (len(gaps) > _NAMED_DTYPES)
    gaps += (f"opset {opset}" for opset, each in revisions.items() if not each.observations)
    return f"not tested with {listed(gaps, 'or')}" if gaps else ""


def _supports(
    findings: Sequence[Finding], observations: Sequence[Observation], lacks: Lacks
) -> Iterator[m.Support]:
    """An entry for each run of revisions that have the same faults."""
    opsets = sorted({seen.opset for seen in observations})
    groups = itertools.groupby(opsets, lambda opset: [x for x in findings if opset in x.opsets])
    for ours, group in groups:
        span = list(group)
        cases = [seen for seen in observations if seen.opset in span]
        if any(seen.outcome != "refused" for seen in cases):
            later = [opset for opset in opsets if opset > span[-1]]
            first = span[0] if span[0] > opsets[0] else None
            met = [each for each in ours if not each.possible.isdisjoint(span)]
            total = [each for each in met if not (each.conditions or each.fault.values)]
            support = lacks.restated(_support(total[:1] or met, cases), cases)
            yield replace(support, first=first, last=later[0] - 1 if later else None)


def _support(findings: Sequence[Finding], observations: Sequence[Observation]) -> m.Support:
    table = Table(observations)
    limits: dict[tuple[str, str], m.Limit] = {}
    faults = []
    for finding in findings:
        limit = _as_limit(finding, table)
        # An entry has a key once, and as a list or as a mapping.
        if limit and not any(
            kind == limit.kind and (name == limit.parameter or "" in (name, limit.parameter))
            for kind, name in limits
        ):
            limits[limit.kind, limit.parameter] = limit
        else:
            faults.append(finding.fault)
    return m.Support(limits=tuple(limits.values()), faults=tuple(faults))


def _as_limit(finding: Finding, table: Table) -> m.Limit | None:
    """A refusal with one cause reads better as what the runtime does take."""
    if finding.fault.outcome != "refused" or finding.fault.values or len(finding.conditions) != 1:
        return None
    (condition,) = finding.conditions
    kind, name, _, values, *_ = condition
    limit = limit_of(condition)
    if condition.is_opposite:
        # A limit on an input's values would also demand that the input is a constant.
        return None if kind == "operand" else limit
    if kind in ("present", "absent"):
        return replace(limit, kind="absent" if kind == "present" else "present")
    tried = list(table.columns.get((kind, name), ()))
    others = [value for value in tried if value not in values]
    # Ranks above those that were tried go the way of the highest.
    if others and (kind in ("dtypes", "choice") or (kind == "ranks" and max(tried) in values)):
        return replace(limit, values=table.among((kind, name), others).values)
    return None
