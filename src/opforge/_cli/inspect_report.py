"""A model's summary, as text or JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import click

from opforge import model as m
from opforge._base.phrases import counted
from opforge._catalog.wording import type_text
from opforge._cli import terminal
from opforge._models.inspect import OperatorUse, Summary
from opforge._onnx.value_info import ValueInfo

_WIDTH = 100
# Fewer values than this that are alike each keep their line.
_LEAST_FOLDED = 4
_LONGEST_METADATA = 70
_FIRST_NUMBER = re.compile(r"(\D*)(0|[1-9][0-9]{0,8})(\D.*)?", re.ASCII)
_KIND_NOTES = {"operator": "", "function": " (function)", "unknown": " (unknown)"}

_Row = tuple[str, ...]


def show(summary: Summary, output_format: str, everything: bool) -> None:
    if output_format == "json":
        terminal.echo_json(_json(summary))
    else:
        click.echo("\n".join(_text(summary, everything)))


def _text(summary: Summary, everything: bool) -> Iterator[str]:
    facts = [summary.form]
    facts += [] if summary.file_bytes is None else [_bytes(summary.file_bytes)]
    facts += [f"IR version {summary.ir_version}"] if summary.ir_version else []
    facts += [f"made by {summary.producer}"] if summary.producer else []
    yield _line(f"{summary.file}: {', '.join(facts)}")
    used = {use.domain for use in summary.operators}
    opsets = [(d, str(n), "" if d in used else "not used") for d, n in summary.opsets.items()]
    yield from _section("Opsets", _table(sorted(opsets, key=lambda row: row[2])))
    inputs, outputs = _input_rows(summary, everything), _output_rows(summary, everything)
    yield from _section("Inputs", _table(inputs))
    yield from _section("Outputs", _table(outputs))
    if summary.ranges:
        ranges = [(size, _range(*bounds)) for size, bounds in summary.ranges.items()]
        yield from _section("Sizes", _table(ranges))
    yield from _operators(summary)
    yield from _weights(summary)
    if summary.metadata:
        entries = [(key, _shortened(value)) for key, value in summary.metadata.items()]
        yield from _section("Metadata", _table(entries))


def _range(least: int | None, most: int | None) -> str:
    ends = (f"{word} {end:,}" for word, end in (("from", least), ("to", most)) if end is not None)
    return " ".join(ends) or "any"


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title if lines else f"{title}: none", *(f"  {line}" for line in lines)]


def _line(text: str) -> str:
    return terminal.inert(text).replace("\n", "\\n").replace("\t", "\\t")


def _table(rows: Sequence[_Row]) -> list[str]:
    return terminal.columns([[*map(_line, row)] for row in rows])


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _LONGEST_METADATA else f"{words[:_LONGEST_METADATA]}…"


def _type(info: ValueInfo) -> str:
    return f"{info}, of unknown rank" if info.dtype and info.shape is None else str(info)


def _input_rows(summary: Summary, everything: bool) -> list[_Row]:
    rows: list[_Row] = [
        (name, _type(info), "has a default" if has_default else "")
        for name, info, has_default in summary.inputs
    ]
    if everything:
        return rows
    # Some exporters list every weight as an input.
    if (defaults := sum(entry.has_default for entry in summary.inputs)) < 2 * _LEAST_FOLDED:
        return _folded(rows)
    return [
        *_folded([row for row in rows if not row[2]]),
        (f"({defaults:,} with defaults)", "", ""),
    ]


def _output_rows(summary: Summary, everything: bool) -> list[_Row]:
    rows: list[_Row] = [
        (one.name, _type(one.info), f"but declared as {one.declared}" if one.is_stale else "")
        for one in summary.outputs
    ]
    return rows if everything else _folded(rows)


def _folded(rows: Sequence[_Row]) -> list[_Row]:
    """`past.0.key` to `past.29.key` become `past.{0..29}.key`, if all else about them is alike."""
    groups: defaultdict[object, list[tuple[int, _Row]]] = defaultdict(list)
    for index, row in enumerate(rows):
        parts = _FIRST_NUMBER.fullmatch(row[0])
        groups[(parts[1], parts[3] or "", *row[1:]) if parts else index].append(
            (int(parts[2]) if parts else 0, row)
        )
    shown: dict[_Row, _Row | None] = {}
    for key, group in groups.items():
        numbers = [number for number, _ in group]
        is_run = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if isinstance(key, tuple) and is_run and len(group) >= _LEAST_FOLDED:
            shown |= dict.fromkeys(row for _, row in group)
            shown[group[0][1]] = (f"{key[0]}{{{numbers[0]}..{numbers[-1]}}}{key[1]}", *key[2:])
    return [row for row in (shown.get(row, row) for row in rows) if row]


def _operators(summary: Summary) -> list[str]:
    nodes = sum(use.nodes for use in summary.operators)
    parts = [(summary.subgraphs, "subgraph"), (summary.functions, "local function")]
    within = " and ".join(counted(*part) for part in parts if part[0])
    title = f"Operators: {counted(nodes, 'node')}" + (within and f", with those of {within}")
    lines = _in_columns(summary.operators, "::" if summary.form == "pt2" else "/")
    return _section(title if nodes else "Operators", lines)


def _in_columns(uses: Sequence[OperatorUse], separator: str) -> list[str]:
    """Read downwards, in as many columns as fit."""
    counts = _right([f"{use.nodes:,}" for use in uses])
    cells = [
        _line(f"{count} {_operator(use, separator)}{_KIND_NOTES[use.kind]}")
        for count, use in zip(counts, uses, strict=True)
    ]
    lines: list[str] = []
    for columns in range(min(4, -(-len(cells) // 6)), 0, -1):
        height = -(-len(cells) // columns)
        padded = [f"{cell} " for cell in cells] + [""] * (height * columns - len(cells))
        lines = terminal.columns([padded[row::height] for row in range(height)])
        if max(map(len, lines)) + 2 <= _WIDTH:
            break
    return lines


def _operator(use: OperatorUse, separator: str) -> str:
    return use.name if use.domain == m.DEFAULT_DOMAIN else f"{use.domain}{separator}{use.name}"


def _weights(summary: Summary) -> list[str]:
    totals = summary.weights.values()
    if not totals:
        return _section("Weights", [])
    size, elements = sum(t.bytes for t in totals), sum(t.elements for t in totals)
    columns = [
        list(summary.weights),
        _right([_bytes(total.bytes) for total in totals]),
        _counts([total.elements for total in totals], "element"),
        _counts([total.tensors for total in totals], "tensor"),
    ]
    lines = _table(list(zip(*columns, strict=True)))
    files = summary.data_files
    # Some exporters write a file for each tensor.
    if len(files) < 2 * _LEAST_FOLDED:
        lines += (_line(f"{_bytes(file.bytes)} in {location}") for location, file in files.items())
    else:
        lines.append(f"{_bytes(sum(f.bytes for f in files.values()))} in {len(files):,} data files")
    problems = [file.problem for file in files.values() if file.problem]
    lines += (_line(f"warning: {problem}") for problem in problems[:1])
    if problems[1:]:
        lines.append(f"warning: {counted(len(problems) - 1, 'more data file')} cannot be used")
    return _section(f"Weights: {_bytes(size)}, {counted(elements, 'element')}", lines)


def _right(cells: Sequence[str]) -> list[str]:
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def _counts(numbers: Sequence[int], singular: str) -> list[str]:
    digits = _right([f"{number:,}" for number in numbers])
    return [f"{d} {singular}{'s' * (n != 1)}" for d, n in zip(digits, numbers, strict=True)]


def _bytes(size: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        # In integers, since the dims of a damaged tensor can multiply to more than a float holds.
        if (tenths := (size * 10 + unit // 2) // unit) >= 10:
            return f"{tenths // 10:,}.{tenths % 10} {name}"
    return f"{size} B"


def _value_json(info: ValueInfo) -> dict[str, object]:
    return {"type": info.type and type_text(info.type), "dtype": info.dtype, "shape": info.shape}


def _json(summary: Summary) -> dict[str, object]:
    ranges = {size: {"min": a, "max": b} for size, (a, b) in (summary.ranges or {}).items()}
    return {
        "file": summary.file,
        "form": summary.form,
        "file_bytes": summary.file_bytes,
        "ir_version": summary.ir_version or None,
        "producer": summary.producer,
        "opsets": summary.opsets,
        "inputs": [
            {"name": name, **_value_json(info), "has_default": has_default}
            for name, info, has_default in summary.inputs
        ],
        "outputs": [
            {"name": one.name, **_value_json(one.info)}
            | {"declared": _value_json(one.declared), "stale": one.is_stale}
            for one in summary.outputs
        ],
        "nodes": sum(use.nodes for use in summary.operators),
        "subgraphs": summary.subgraphs,
        "functions": summary.functions,
        "operators": [
            {"domain": use.domain, "name": use.name, "count": use.nodes, "kind": use.kind}
            for use in summary.operators
        ],
        "weights": [{"dtype": dtype, **asdict(total)} for dtype, total in summary.weights.items()],
        "data_files": [
            {"location": location, **asdict(file), "problem": file.problem or None}
            for location, file in summary.data_files.items()
        ],
        "metadata": summary.metadata,
        **({} if summary.ranges is None else {"sizes": ranges}),
    }
