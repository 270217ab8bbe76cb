"""Writes a runtime's record as the file that reads back the same."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.dtypes import DTYPES, dtype_to_onnx
from opforge._catalog.runtime_names import spelt

_WIDTH = 120
_DTYPE_ORDER = {dtype.name: index for index, dtype in enumerate(DTYPES)}
_OUTCOMES = {"refused": "refused", "wrong": "a wrong result", "crash": "a crash", "hang": "a hang"}
_BOUNDS = {"minimum": "min", "maximum": "max", "above": "above", "below": "below", "step": "step"}


def runtime_text(runtime: m.Runtime, heading: str = "") -> str:
    lines = [f"# {line}" for line in textwrap.wrap(heading, _WIDTH - 2)]
    lines += (f"{key}: {flow(value)}" for key, value in settings_of(runtime).items())
    operators = [op for op in runtime.operators or () if op.supports]
    lines.append("operators:" if operators else "operators: {}")
    for operator in operators:
        entries = [entry_of(support) for support in operator.supports]
        name = flow(spelt(operator.domain, operator.name))
        lines += _lines(f"{name}:", entries if entries[1:] else entries[0], "  ")
    if names := [spelt(op.domain, op.name) for op in runtime.operators or () if op.untested]:
        wrapped = textwrap.wrap(
            flow(names), _WIDTH - 2, break_long_words=False, break_on_hyphens=False
        )
        lines += ["untested:", *(f"  {line}" for line in wrapped)]
    return "\n".join(lines) + "\n"


def flow(value: Any) -> str:
    """YAML on one line."""
    text = yaml.safe_dump([value], default_flow_style=True, width=math.inf, sort_keys=False)
    return text.strip()[1:-1]


def settings_of(runtime: m.Runtime) -> dict[str, Any]:
    return _given(
        format=m.RUNTIME_FORMAT_VERSION,
        runtime=runtime.name,
        version=runtime.version,
        evidence=runtime.evidence,
        note=runtime.note,
        opsets={each.domain: [each.first, each.last] for each in runtime.opsets},
        ir_version=runtime.ir_version,
        local_functions=None if runtime.local_functions else False,
        dtypes=_dtypes(runtime.dtypes),
        max_rank=runtime.max_rank,
        static=runtime.static or None,
        folds_sizes=runtime.folds_sizes or None,
    )


def entry_of(support: m.Support) -> dict[str, Any]:
    opsets = [support.first, support.last] if support.first or support.last else None
    faults = [fault_entry(fault) for fault in support.faults]
    return _given(
        opsets=opsets, **limits_entry(support.limits), note=support.note, **{"except": faults}
    )


def fault_entry(fault: m.Fault) -> dict[str, Any]:
    rest = _given(unless=limits_entry(fault.unless), values=fault.values)
    entry = limits_entry(fault.when) | rest
    outcome = fault.outcome if fault.outcome != "refused" or not entry else None
    return entry | _given(outcome=outcome, note=fault.note, case=fault.case)


def fault_text(fault: m.Fault) -> str:
    """For a report: `a wrong result with {choices: {mode: [cubic]}}, off by 0.2`."""
    entry = fault_entry(replace(fault, outcome="refused", note="", case=""))
    entry.pop("outcome", None)
    where = f"with {flow(entry)}" if entry else "with any node"
    return ", ".join(filter(None, [f"{_OUTCOMES[fault.outcome]} {where}", fault.note]))


def limits_entry(limits: Iterable[m.Limit]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    for limit in limits:
        kind, name = limit.kind, limit.parameter
        if kind in ("constant", "absent", "present", "static") and name:
            if isinstance(names := entry.setdefault(kind, []), list):
                names.append(name)
        elif not name:
            entry[kind] = _value(limit)
        elif isinstance(by_name := entry.setdefault(kind, {}), dict):
            by_name[name] = _value(limit)
    return entry


def _value(limit: m.Limit) -> Any:
    if limit.kind == "static":
        return True
    if limit.kind in ("max_rank", "max_inputs"):
        return limit.values[0]
    if limit.bounds:
        return _given(**{key: getattr(limit.bounds, name) for name, key in _BOUNDS.items()})
    if all(value in _DTYPE_ORDER or value == "undefined" for value in limit.values):
        return _dtypes(map(str, limit.values))
    return [x if type(x) in (int, float, bool) else str(x) for x in limit.values]


def _dtypes(names: Iterable[str]) -> list[str]:
    return [dtype_to_onnx(name) for name in sorted(names, key=lambda n: _DTYPE_ORDER.get(n, 0))]


def _given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _lines(key: str, value: Any, indent: str) -> Iterator[str]:
    """On one line where that fits. A fault always is, so that grep shows it whole."""
    line = f"{indent}{key} {flow(value) if value != {} else ''}".rstrip()
    is_nested = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    if len(line) <= _WIDTH or not (is_nested or isinstance(value, dict)):
        yield line
        return
    yield f"{indent}{key}"
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _lines(f"{flow(name)}:", item, f"{indent}  ")
        return
    for item in value:
        if key == "except:" or len(flow(item)) + len(indent) + 4 <= _WIDTH:
            yield f"{indent}  - {flow(item)}"
        else:
            _, first, *rest = _lines("-", item, f"{indent}  ")
            yield from (f"{indent}  - {first.lstrip()}", *rest)
