"""The cases of an operator. They are made as they are asked for, and are the same every time."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from opforge import model as m
from opforge._onnx import structure
from opforge._onnx.bodies import has_own_body, is_own
from opforge._onnx.cases import choices
from opforge._onnx.cases.building import build
from opforge._onnx.cases.case import Case
from opforge._onnx.cases.filling import fill
from opforge._onnx.cases.sample import Sample, Unfit
from opforge._onnx.cases.samplers import SAMPLERS, WITHOUT_CASES, onnxruntime

FIRST_OPSET = 7
_SAMPLERS = {"onnx": SAMPLERS, "onnxruntime": onnxruntime.SAMPLERS}


class Unit(NamedTuple):
    """One revision of an operator, by an opset that has it. A worker can be sent one."""

    domain: str
    operator: str
    opset: int


def why_no_cases(domain: str, operator: m.Operator) -> str:
    """Empty for an operator that has some."""
    reasons = [_why_none(domain, operator.name, revision) for revision in operator.revisions]
    return reasons[0] if all(reasons) else ""


def _why_none(domain: str, name: str, revision: m.Revision) -> str:
    if revision.lifecycle == "removed":
        return "it is removed"
    if is_own(revision):
        return "" if has_own_body(revision) else "it has no body to say what is right"
    if revision.origin == "onnxruntime":
        return "" if (domain, name) in onnxruntime.SAMPLERS else "opforge does not lower it"
    return WITHOUT_CASES.get((domain, name), "")


def units(catalog: m.Catalog, oldest: int = FIRST_OPSET, newest: int | None = None) -> list[Unit]:
    """Each revision that has cases, in its first opset. The bounds are for the default domain."""
    found = []
    for domain, operator in catalog.operators():
        if domain.backend != "onnx":
            continue
        opsets = domain.opsets
        if domain.name == m.DEFAULT_DOMAIN:
            opsets = tuple(n for n in opsets if max(oldest, FIRST_OPSET) <= n <= (newest or n))
        first = {}
        for opset in reversed(opsets):
            revision = operator.at(opset)
            if revision and not _why_none(domain.name, operator.name, revision):
                first[revision.since] = Unit(domain.name, operator.name, opset)
        found += sorted(first.values())
    return found


def cases_of(
    catalog: m.Catalog, unit: Unit, *, seed: int = 0, standard: int | None = None
) -> Iterator[Case]:
    """The base first, then one change at a time, then combinations.

    A case in another domain imports the `standard` opset too.
    """
    return _distinct(choices.explore(maker(catalog, unit, seed, standard), f"{unit[:2]} {seed}"))


def random_cases(
    catalog: m.Catalog, unit: Unit, *, seed: int = 0, standard: int | None = None
) -> Iterator[Case]:
    """Random combinations, without end. They may repeat."""
    return choices.at_random(maker(catalog, unit, seed, standard), f"{unit} {seed}")


def cases_near(catalog: m.Catalog, unit: Unit, seed: int, case: Case) -> Iterator[Case]:
    """Those that change one thing in this case. They may repeat."""
    return choices.near(maker(catalog, unit, seed, None), case.plan, case.base)


def without_change(catalog: m.Catalog, unit: Unit, seed: int, case: Case, key: str) -> Case | None:
    """The case with one choice put back to the base's, if that is valid."""
    plan = {**case.plan, key: case.base.get(key, 0)}
    return maker(catalog, unit, seed, None)(choices.Choices(plan), case.base)


def maker(catalog: m.Catalog, unit: Unit, seed: int, standard: int | None) -> choices.Make[Case]:
    operator = catalog.operator(unit.operator, unit.domain)
    revision = operator.at(unit.opset) if operator else None
    assert revision is not None
    sampler = _SAMPLERS.get(revision.origin, {}).get(unit[:2])
    imports = _imports(unit, revision, standard)

    def make(chosen: choices.Choices, base: choices.Plan) -> Case | None:
        sample = Sample(unit.domain, unit.operator, revision, unit.opset, chosen)
        sample.seed = seed
        with contextlib.suppress(Unfit):
            if sampler:
                sampler(sample)
            fill(sample)
            return build(sample, catalog, imports, base)
        return None

    return make


def _imports(unit: Unit, revision: m.Revision, standard: int | None) -> Mapping[str, int]:
    if standard is None:
        # An old runtime is not to refuse an operator for an opset that the node does not use.
        standard = structure.USUAL_OPSET if is_own(revision) else 13
    return {m.DEFAULT_DOMAIN: standard, unit.domain: unit.opset}


def _distinct(cases: Iterator[Case]) -> Iterator[Case]:
    seen = set()
    for case in cases:
        if case.id not in seen:
            seen.add(case.id)
            yield case
