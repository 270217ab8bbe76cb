"""What differs between two runtimes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.dtypes import DTYPES, dtype_to_onnx
from opforge._catalog.runtime_names import spelt
from opforge._models.conformance.writing import fault_text, flow, limits_entry, settings_of

_ANY_OPSET = 2**31


class Change(NamedTuple):
    """`operator` is "" for the whole runtime. What is `lost` may stop a model that ran before."""

    operator: str
    kind: Literal["gained", "lost", "changed"]
    message: str


def changes_between(old: m.Runtime, new: m.Runtime) -> list[Change]:
    changes = list(_of_runtime(old, new))
    before, after = ({spelt(o.domain, o.name): o for o in x.operators or ()} for x in (old, new))
    for name in sorted(before.keys() | after.keys()):
        was, now = (x[name].supports if name in x else () for x in (before, after))
        if was and now:
            changes += _of_operator(name, was, now, (old, new), (before[name].domain))
        elif now:
            changes.append(Change(name, "gained", "the operator"))
        elif was:
            why = ", which was not tested" if name in after and after[name].untested else ""
            changes.append(Change(name, "changed" if why else "lost", f"the operator{why}"))
    return changes


def _of_runtime(old: m.Runtime, new: m.Runtime) -> Iterator[Change]:
    def room(runtime: m.Runtime) -> dict[str, list[float]]:
        """Numbers of which more is better."""
        ends = []
        for domain in sorted({each.domain for each in (*old.opsets, *new.opsets)}):
            taken = runtime.opset_range(domain) or m.OpsetRange(domain=domain, last=_ANY_OPSET)
            ends += [-taken.first, taken.last]
        return {
            "opsets": [*ends],
            "ir_version": [runtime.ir_version or _ANY_OPSET],
            "local_functions": [runtime.local_functions],
            "max_rank": [_ANY_OPSET if runtime.max_rank is None else runtime.max_rank],
            "static": [not runtime.static],
            "folds_sizes": [runtime.folds_sizes],
        }

    before, after = room(old), room(new)
    usual = {"local_functions": True, "static": False, "folds_sizes": False}
    for key in (key for key in before if before[key] != after[key]):
        was, now = (flow(settings_of(x).get(key, usual.get(key, "any"))) for x in (old, new))
        is_less = any(b < a for a, b in zip(before[key], after[key], strict=True))
        yield Change("", "lost" if is_less else "gained", f"{key}: {was} → {now}")
    every = [dtype.name for dtype in DTYPES]
    yield from _of_values("", "dtypes", (*(old.dtypes or every),), (*(new.dtypes or every),))


def _of_values(
    operator: str, what: str, was: tuple[m.Atom, ...], now: tuple[m.Atom, ...]
) -> Iterator[Change]:
    for kind, some, others in (("lost", was, now), ("gained", now, was)):
        if values := [dtype_to_onnx(str(value)) for value in some if value not in others]:
            message = f"{what}: {', '.join(values)}"
            yield Change(operator, "lost" if kind == "lost" else "gained", message)


def _of_operator(
    name: str,
    was: tuple[m.Support, ...],
    now: tuple[m.Support, ...],
    runtimes: tuple[m.Runtime, m.Runtime],
    domain: str,
) -> Iterator[Change]:
    """Opset by opset, within those that both load, since entries may be cut at other places."""
    ranges = [each for runtime in runtimes if (each := runtime.opset_range(domain))]
    first = max((each.first for each in ranges), default=1)
    last = min((each.last for each in ranges), default=_ANY_OPSET)
    cuts = {n for s in (*was, *now) for n in (s.first, s.last and s.last + 1) if n}
    starts = sorted({first, *(n for n in cuts if first < n <= last)})
    spans: dict[Change, list[list[int]]] = {}
    for start, end in zip(starts, [*(n - 1 for n in starts[1:]), last], strict=True):
        a, b = ([s for s in supports if s.covers(start)] for supports in (was, now))
        for change in _of_alternatives(name, a, b):
            runs = spans.setdefault(change, [])
            if runs and runs[-1][1] == start - 1:
                runs[-1][1] = end
            else:
                runs.append([start, end])
    for change, runs in spans.items():
        words = (
            f"{a} on" if b == _ANY_OPSET else f"{a} to {b}" if a < b else f"{a}" for a, b in runs
        )
        span = "" if runs == [[first, last]] else f" (opset {', '.join(words)})"
        yield change._replace(message=change.message + span)


def _of_alternatives(name: str, was: list[m.Support], now: list[m.Support]) -> Iterator[Change]:
    """Each is held against the nearest on the other side. Another of those may make up for it."""
    if not was or not now:
        yield from [Change(name, "lost" if was else "gained", "the operator")] * bool(was or now)
        return
    for kind, ours, theirs in (("lost", was, now), ("gained", now, was)):
        for one in ours:
            pairs = ((one, other) if kind == "lost" else (other, one) for other in theirs)
            found = ([c for c in _of_support(name, *pair) if c.kind == kind] for pair in pairs)
            yield from min(found, key=len)


def _of_support(name: str, was: m.Support, now: m.Support) -> Iterator[Change]:
    before, after = ({(x.kind, x.parameter): x for x in side.limits} for side in (was, now))
    for key in dict.fromkeys([*before, *after]):
        a, b = before.get(key), after.get(key)
        if a and b and a.kind in ("dtypes", "ranks", "choices"):
            yield from _of_values(name, " of ".join(filter(None, key)), a.values, b.values)
        elif a != b:
            if b and not (a and _is_within(a, b)):
                yield Change(name, "lost", f"limited to {flow(limits_entry([b]))}")
            if a and not (b and _is_within(b, a)):
                yield Change(name, "gained", f"no longer limited to {flow(limits_entry([a]))}")
    faults = [{replace(f, note="", case=""): f for f in side.faults} for side in (was, now)]
    for bare, fault in faults[1].items():
        if not any(_is_part_of(bare, other) for other in faults[0]):
            yield Change(name, "lost", fault_text(fault))
    for bare, fault in faults[0].items():
        if not any(_is_part_of(bare, other) for other in faults[1]):
            yield Change(name, "gained", f"no longer: {fault_text(fault)}")


def _is_within(narrow: m.Limit, wide: m.Limit) -> bool:
    """Whether all that keeps the first limit keeps the second."""
    if (narrow.kind, narrow.parameter) != (wide.kind, wide.parameter):
        return False
    if narrow.kind in ("max_rank", "max_inputs"):
        return int(str(narrow.values[0])) <= int(str(wide.values[0]))
    if narrow.bounds and wide.bounds:
        return all(
            b is None
            or a == b
            or (type(a) in (int, float) and type(b) in (int, float) and sign * (b - a) > 0)
            for field, sign in (
                ("minimum", -1),
                ("above", -1),
                ("maximum", 1),
                ("below", 1),
                ("step", 0),
            )
            for a, b in [(getattr(narrow.bounds, field), getattr(wide.bounds, field))]
        )
    if narrow.kind in ("same_dtype", "same_shape"):
        return set(narrow.values) >= set(wide.values)
    return set(narrow.values) <= set(wide.values)


def _is_part_of(fault: m.Fault, other: m.Fault) -> bool:
    is_alike = (fault.outcome, fault.unless) == (other.outcome, other.unless)
    return (
        is_alike
        and other.values in ("", fault.values)
        and all(any(_is_within(ours, theirs) for ours in fault.when) for theirs in other.when)
    )
