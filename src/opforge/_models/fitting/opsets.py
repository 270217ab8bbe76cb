"""Picks the opsets in which a model goes to a runtime."""

import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._onnx import structure as s
from opforge._onnx.rewrite.planning import Plan, Planner
from opforge._onnx.targets.runtime import RuntimeTarget


def nearest_opsets(
    imports: Mapping[str, int], runtime: m.Runtime, catalog: m.Catalog
) -> dict[str, int]:
    """Each import, or else the closest that the runtime takes. Rewrites need the default domain."""
    opsets = {m.DEFAULT_DOMAIN: s.USUAL_OPSET, **imports}
    for domain, opset in opsets.items():
        taken = runtime.opset_range(domain)
        if taken and not taken.first <= opset <= taken.last:
            opsets[domain] = _by_distance(runtime, catalog, domain, opset)[0]
    return opsets


def _by_distance(runtime: m.Runtime, catalog: m.Catalog, name: str, start: int) -> list[int]:
    domain, taken = catalog.domain(name), runtime.opset_range(name)
    opsets: Sequence[int] = domain.opsets if domain else ()
    if taken:
        opsets = [n for n in opsets if taken.first <= n <= taken.last] if opsets else [taken.last]
        if not opsets:
            raise OpforgeError(
                f"the sources have none of the opsets of {name} that {runtime.title} takes"
            )
    return sorted(opsets, key=lambda opset: (abs(opset - start), -opset))


class OpsetChoice:
    """Tries standard opsets on one node of each kind. `target` has the nearest opsets."""

    def __init__(self, planner: Planner, target: RuntimeTarget, catalog: m.Catalog) -> None:
        self._planner, self._target, self._catalog = planner, target, catalog
        self._start = target.opsets[m.DEFAULT_DOMAIN]
        firsts: dict[object, s.Path] = {}
        kinds = (firsts.setdefault(tuple(ways), path) for path, ways in planner.calls_at.items())
        self._counts = Counter(kinds)
        self.plan = functools.cache(self._plan)

    def _plan(self, opset: int) -> Plan:
        return self._planner.plan(self._target.with_opsets({m.DEFAULT_DOMAIN: opset}), self._counts)

    def best(self) -> int:
        """The nearest, unless another leaves fewer nodes stuck or makes the model smaller."""
        runtime = self._target.runtime
        if not self.plan(self._start).outcomes:
            return self._start
        opsets = _by_distance(runtime, self._catalog, m.DEFAULT_DOMAIN, self._start)
        # A runtime that states no opsets may not take a newer one, so only need moves the model.
        is_free = runtime.opset_range(m.DEFAULT_DOMAIN) is not None
        promising = {self._start, *(self._promising(opsets) if is_free else ())}
        best = min(promising.intersection([self._start, *opsets]), key=self._cost)
        stuck = list(self.plan(best).refusals)
        for opset in opsets if stuck else ():
            trial = self._target.with_opsets({m.DEFAULT_DOMAIN: opset})
            if not self._planner.plan(trial, stuck).refusals and not self.plan(opset).refusals:
                return opset
        return best

    def _cost(self, opset: int) -> tuple[int, int, int, int]:
        plan, counts = self.plan(opset), self._counts
        stuck = sum(counts[path] for path in plan.refusals)
        added = sum(counts[p] * max(len(r.nodes) - 1, 0) for p, r in plan.rewrites.items())
        return stuck, added, abs(opset - self._start), -opset

    def _promising(self, opsets: list[int]) -> Iterator[int]:
        """Where the runtime has what the model lacks here, or what the newest opset would use."""
        listed = {op.name: op for op in self._target.runtime.operators or () if _is_standard(op)}
        for path in self.plan(self._start).obstacles:
            call = self._planner.calls_at[path][0]
            if call.domain == m.DEFAULT_DOMAIN and call.name in listed:
                supports = listed[call.name].supports
                yield next((n for n in opsets if any(x.covers(n) for x in supports)), self._start)
        newest = max(opsets)
        yield newest
        rewrites = self.plan(newest).rewrites.values()
        names = {node.op_type for rewrite in rewrites for node in rewrite.nodes}
        names |= {self._planner.calls_at[path][0].name for path in self.plan(self._start).outcomes}
        for name in names:
            operator = self._catalog.operator(name, m.DEFAULT_DOMAIN)
            sinces = [r.since for r in operator.revisions if r.origin == "onnx"] if operator else []
            yield from (since for since in sinces[:1] if since > self._start)


def _is_standard(operator: m.RuntimeOperator) -> bool:
    return operator.domain == m.DEFAULT_DOMAIN
