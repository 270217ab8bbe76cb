"""From the cases of one operator to its faults."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._models.conformance.conditions import Condition, Table
from opforge._models.conformance.explaining import Costs, Rule, Search
from opforge._models.conformance.observations import Observation
from opforge._onnx.run.values import KINDS
from opforge._onnx.targets.faults import EXTREME_NUMBERS

Failure = Literal["refused", "wrong", "crash", "hang"]
Extreme = Literal["", "large", "small", "offset", "empty", "containers"]

# A refusal comes first, since it hides what the kernel would have done. A wrong formula gives the
# right result by chance far more often than a node that is refused gets through.
_COSTS: dict[Failure, Costs] = {
    "refused": Costs(3),
    "crash": Costs(2),
    "hang": Costs(2),
    "wrong": Costs(0.4, pass_by_chance=True),
}
# What shows only for such data is stated apart.
_EXTREMES: tuple[Extreme, ...] = ("containers", "empty", *EXTREME_NUMBERS)


class Finding(NamedTuple):
    """A fault, for the `opsets` that were tried and have it. `example` is its smallest case.

    Only in some of those opsets may a node be such as it says: those where it is `possible`.
    """

    fault: m.Fault
    opsets: frozenset[int]
    possible: frozenset[int]
    conditions: tuple[Condition, ...]
    example: Observation
    failed: int


def findings_of(observations: Sequence[Observation]) -> list[Finding]:
    def cases_with(*outcomes: str) -> int:
        return sum(1 << i for i, seen in enumerate(observations) if seen.outcome in outcomes)

    observations = [replace(seen, values=_telling_values(seen)) for seen in observations]
    findings: list[Finding] = []
    distinct = len({(tuple(seen.facts), seen.values) for seen in observations})
    explained = 0
    for outcome, costs in _COSTS.items():
        failed = cases_with(outcome) & ~explained
        if not failed:
            continue
        table = Table(observations)
        if outcome == "refused":
            # No limit could keep ordinary numbers away, so such a rule would take in every node.
            table.conditions = [each for each in table.conditions if each.kind != "values"]
        answered = cases_with("passed") if outcome == "wrong" else cases_with("passed", "wrong")
        weight = distinct / len(observations) if outcome == "wrong" else 1
        search = Search(table, answered & ~explained, costs, weight)
        # There are few cases with extreme data, so each counts in full.
        strict = Search(
            table, answered & ~explained, costs._replace(for_a_pass=max(costs.for_a_pass, 1)), 1
        )
        rules = list(_rules(search, strict, table, failed))
        for values, rule in rules:
            # A case that another rule explains too would show the wrong fault.
            others = functools.reduce(operator.or_, (r.cases for _, r in rules if r is not rule), 0)
            shown = failed & ~others if failed & ~others & rule.cases else failed
            findings.append(_finding(observations, table, rule, shown, outcome, values))
            # A wrong result keeps its note, even inside what is refused.
            explained |= rule.cases & ~cases_with("wrong")
    return findings


def _telling_values(seen: Observation) -> str:
    """The kind of its data, as far as that can be the cause of a failure."""
    fed = (value for kind, _, value in seen.facts if kind == "fed")
    if seen.outcome != "refused" and any(abs(int(value)) >= 2**31 for value in fed):
        return "large"
    # Extreme numbers can spoil other numbers, but do not explain a refusal or a wrong shape.
    is_other = seen.outcome == "refused" or (
        seen.outcome == "wrong" and " against " in seen.message
    )
    return "plain" if is_other and seen.values in EXTREME_NUMBERS else seen.values


def _rules(
    search: Search, strict: Search, table: Table, failed: int
) -> Iterator[tuple[Extreme, Rule]]:
    kinds = table.columns["values", ""]
    extreme = sum(kinds.get(values, 0) for values in _EXTREMES)
    for rule in search.explain(failed & ~extreme, Rule((), table.everything)):
        # The kind of ordinary data helps to tell a fault from chance, but limits no node.
        conditions = tuple(each for each in rule.conditions if each.kind != "values")
        cases = table.everything
        for each in conditions:
            cases &= each.cases
        if failed & cases:
            yield "", Rule(rule.conditions, cases)
        failed &= ~cases
    for values in _EXTREMES:
        cases = kinds.get(values, 0)
        yield from ((values, rule) for rule in strict.explain(failed & cases, Rule((), cases)))


def _finding(
    observations: Sequence[Observation],
    table: Table,
    rule: Rule,
    failed: int,
    outcome: Failure,
    values: Extreme,
) -> Finding:
    failures = [seen for i, seen in enumerate(observations) if (rule.cases & failed) >> i & 1]
    example = min(failures, key=lambda seen: (len(seen.text), seen.opset))
    spans = [each for each in rule.conditions if each.kind == "opset"]
    tried = {int(opset): cases for opset, cases in table.columns["opset", ""].items()}
    opsets = frozenset(n for n in tried if all(each.cases & tried[n] for each in spans))
    conditions = tuple(each for each in rule.conditions if each.kind not in ("opset", "values"))
    note = "" if conditions or values else "some nodes run, but no rule tells which"
    is_mixed = any(x.outcome == "passed" for i, x in enumerate(observations) if rule.cases >> i & 1)
    fault = m.Fault(
        when=tuple(limit_of(each) for each in conditions if not each.is_opposite),
        unless=tuple(limit_of(each) for each in conditions if each.is_opposite),
        values=values,
        outcome=outcome,
        note=note * is_mixed if outcome == "refused" else _note(failures, example, values),
    )
    possible = frozenset(n for n in tried if rule.cases & tried[n])
    return Finding(fault, opsets, possible, conditions, example, len(failures))


def _note(failures: Sequence[Observation], example: Observation, values: str) -> str:
    if all(seen.is_rounded for seen in failures):
        return "only as exact as float32"
    words = {str(kind): text for kind, text in KINDS.items() if kind not in ("plain", values)}
    is_shared = example.values in words and all(x.values == example.values for x in failures)
    data = f"for {words[example.values]}" if is_shared else ""
    return " ".join(filter(None, [example.message or "no answer", data]))


def limit_of(condition: Condition) -> m.Limit:
    """What holds of its cases, or of all the others if it `is_opposite`."""
    kind, name, test, values, *_ = condition
    if kind == "dtypes" or kind == "ranks":
        return m.Limit(
            kind="dtypes" if kind == "dtypes" else "ranks", parameter=name, values=values
        )
    if kind in ("constant", "computed"):
        return m.Limit(kind="constant", parameter=name)
    if kind in ("present", "absent"):
        return m.Limit(kind="present" if kind == "present" else "absent", parameter=name)
    if kind == "dynamic":
        return m.Limit(kind="static")
    if kind == "mixed":
        return m.Limit(kind="same_dtype", values=tuple(name.split()))
    if kind == "broadcast":
        return m.Limit(kind="same_shape", values=tuple(name.split()))
    if kind == "inputs":
        return m.Limit(kind="max_inputs", values=values)
    if test in ("in", "not"):
        return m.Limit(kind="choices", parameter=name, values=values)
    if test == "even":
        return m.Limit(kind="bounds", parameter=name, bounds=m.Bounds(minimum=1, step=2))
    bounds = m.Bounds(maximum=values[0]) if test == "above" else m.Bounds(minimum=values[0])
    return m.Limit(kind="bounds", parameter=name, bounds=bounds)
