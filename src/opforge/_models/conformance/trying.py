"""Tries the cases of one revision on one back end, and notes what becomes of each."""

import functools
import time
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from opforge import model as m
from opforge._models.conformance.observations import Observation, dtypes_of, observe
from opforge._models.conformance.shrinking import Shrinker
from opforge._onnx import structure as s
from opforge._onnx.cases.case import Case
from opforge._onnx.cases.expected import deviation, expected_of
from opforge._onnx.cases.generate import Unit, without_change
from opforge._onnx.run import backends
from opforge._onnx.run.child import Died, Failed, Hung
from opforge._onnx.run.differences import difference
from opforge._onnx.run.engines import Engines, cause
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge.text import to_text

# Once a revision has hung, its other cases get this many times the slowest that was answered.
_PATIENCE, _LEAST_SECONDS = 20, 1.0
_SHOWN_CHARACTERS = 2000


class Subject(NamedTuple):
    """A back end, with what it loads at all, and what it `claims` if that is to be held."""

    spec: backends.Spec
    loads: m.Runtime
    claims: m.Runtime | None = None
    only_claims: bool = False


class Answers:
    """What the cases of one revision should give. `dtypes` are of those that were `set_aside`."""

    def __init__(self, catalog: m.Catalog, unit: Unit, engines: Engines) -> None:
        self.catalog, self.unit, self._engines = catalog, unit, engines
        self.set_aside: Counter[str] = Counter()
        self.dtypes: set[str] = set()
        self._known: dict[str, tuple[list[Any], Observation] | None] = {}

    def of(self, case: Case) -> tuple[list[Any], Observation] | None:
        if case.id not in self._known:
            expected = expected_of(case, self.catalog, self._engines)
            outputs = list(expected.outputs)
            observation = observe(case, self.unit.opset, outputs)
            self._known[case.id] = None if expected.set_aside else (outputs, observation)
            if expected.set_aside:
                self.set_aside[expected.set_aside] += 1
                self.dtypes |= dtypes_of(observation)
        return self._known[case.id]


class Runs:
    """One revision on one back end."""

    def __init__(
        self,
        subject: Subject,
        backend: backends.Backend,
        answers: Answers,
        seed: int,
        seconds: float,
    ) -> None:
        self._subject, self._backend, self._answers = subject, backend, answers
        self._catalog, self._unit = catalog, unit = answers.catalog, answers.unit
        self._seconds, self._slowest = seconds, 0.0
        self._targets: dict[str, RuntimeTarget] = {}
        self._seen: dict[str, Observation] = {}
        self._simplest: Case | None = None
        simpler = functools.partial(without_change, catalog, unit, seed)
        self._shrinker = Shrinker(simpler, self._outcome_of)
        taken = subject.loads.opset_range(unit.domain)
        is_loaded = taken is None or taken.first <= unit.opset <= taken.last
        self.is_wanted = is_loaded or subject.claims is not None

    @property
    def observations(self) -> list[Observation]:
        return list(self._seen.values())

    @property
    def start(self) -> Case | None:
        """A case to vary in the place of a base that failed, since that hides every other fault."""
        return self._simplest if self._simplest and self._simplest.varied else None

    def run(self, case: Case) -> None:
        outcome = self._outcome_of(case)
        if outcome == "passed":
            self._simplest = min(self._simplest or case, case, key=_distance_from_usual)
        elif outcome:
            self._shrinker.shrink(case, outcome)

    def _outcome_of(self, case: Case) -> str:
        """Empty for a case that is not run."""
        if case.id not in self._seen and (answer := self._answers.of(case)):
            seen = replace(answer[1], is_claimed=self._is_claimed(case, answer[1].values))
            if seen.is_claimed or not self._subject.only_claims:
                self._seen[case.id] = seen
                self._try(case, answer[0], seen)
        return self._seen[case.id].outcome if case.id in self._seen else ""

    def _try(self, case: Case, expected: list[Any], seen: Observation) -> None:
        found, began = None, time.monotonic()
        try:
            found = self._backend.run(case.model, case.feeds, self._seconds)
        except Failed as error:
            seen.outcome, seen.message = "refused", cause(error)
            return
        except Hung:
            seen.outcome = "hang"
            self._seconds = min(self._seconds, max(_LEAST_SECONDS, _PATIENCE * self._slowest))
        except Died as death:
            seen.outcome, seen.message = "crash", str(death).rpartition("crashed: ")[2]
        else:
            self._slowest = max(self._slowest, time.monotonic() - began)
            if (gap := deviation(case, expected, found)).is_equal:
                return
            seen.outcome, seen.message = "wrong", gap.note or f"off by {gap.largest:.2g}"
            pairs = zip(expected, found, strict=False)
            seen.is_rounded = not gap.note and all(
                difference(*x, "float32").is_equal for x in pairs
            )
        seen.text = _case_text(case, expected, found)

    def _is_claimed(self, case: Case, values: str) -> bool:
        if (claims := self._subject.claims) is None:
            return False
        imports = s.imports_of(case.model)
        if values not in self._targets:
            claims = _for_values(claims, self._unit, values)
            self._targets[values] = RuntimeTarget(claims, self._catalog, imports)
        target = self._targets[values]
        is_too_new = case.model.ir_version > (claims.ir_version or case.model.ir_version)
        return not (is_too_new or target.opset_refusals(imports) or target.obstacles(case.call))


def _distance_from_usual(case: Case) -> tuple[bool, int]:
    """A node of constants alone may be folded, and then says nothing of the kernel."""
    return bool(case.varied) and not case.feeds, len(case.varied)


def _for_values(claims: m.Runtime, unit: Unit, values: str) -> m.Runtime:
    """A case's data is known, so a fault that shows for such data counts in full."""

    def known(support: m.Support) -> m.Support:
        faults = (replace(f, values="") if f.values == values else f for f in support.faults)
        return replace(support, faults=tuple(faults))

    operators = claims.operators and tuple(
        replace(op, supports=tuple(map(known, op.supports))) if op.name == unit.operator else op
        for op in claims.operators
    )
    return replace(claims, operators=operators)


def _case_text(case: Case, expected: list[Any], found: list[Any] | None) -> str:
    """The model, with its inputs and results in comments."""
    names = [entry.name for entry in case.model.graph.output]
    rows = [("input", *feed) for feed in case.feeds.items()]
    rows += (("expected", *pair) for pair in zip(names, expected, strict=True))
    rows += (("found", *pair) for pair in zip(names, found or (), strict=False))
    lines = (
        f"# {role} {name} = {_shown(value)!a:.{_SHOWN_CHARACTERS}}\n" for role, name, value in rows
    )
    return "".join(lines) + to_text(case.model).rstrip() + "\n"


def _shown(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_shown, value))
    if not isinstance(value, np.ndarray):
        return value
    # The shortest digits that give the same float32.
    return (value.astype(str).astype(float) if value.dtype == "float32" else value).tolist()
