"""What a build wrote and what it left out."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from opforge._base.diagnostics import Diagnostic
from opforge._base.phrases import counted
from opforge._build.pipeline import TargetResult
from opforge._build.writer import Batch
from opforge._cli.terminal import columns
from opforge._models.check_records import problem_of
from opforge.model import Catalog

_NAMES_SHOWN = 4


def as_text(catalog: Catalog, results: Sequence[TargetResult]) -> str:
    operators = [operator for _, operator in catalog.operators()]
    revisions = sum(len(operator.revisions) for operator in operators)
    sources = ", ".join(f"{source.name} {source.version}".strip() for source in catalog.sources)
    lines = [
        f"Read {sources}: {counted(len(operators), 'operator')}, "
        f"{counted(revisions, 'revision')}, {counted(len(catalog.domains), 'domain')}.",
        "",
        *columns([_row(result) for result in results]),
    ]
    left_out = list(_left_out(catalog, results))
    return "\n".join([*lines, "", "Left out:" if left_out else "Nothing was left out.", *left_out])


def _row(result: TargetResult) -> list[str]:
    files = result.files
    size = f"{files.size / 1e6:.1f} MB" if files.size >= 1e6 else f"{files.size / 1e3:.0f} kB"
    entry = str(result.entry) if files.digests else "-"
    return [f"  {result.target}", entry, counted(len(files.digests), "file"), size, _fate(files)]


def _fate(files: Batch) -> str:
    written = len(files.new) + len(files.changed)
    counts = {
        "written": written,
        "unchanged": len(files.digests) - written,
        "removed": len(files.stale),
    }
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def _left_out(catalog: Catalog, results: Sequence[TargetResult]) -> Iterator[str]:
    # A bare `Conv` of some internal domain would read as the standard one.
    main = [domain.name for domain in catalog.domains[:1]]
    omitted = (
        (o.operator if o.domain in main else f"{o.domain}.{o.operator}", o.reason)
        for o in catalog.omitted
    )
    for reason, names in _grouped(omitted).items():
        yield f"  {counted(len(names), f'{reason} operator')} (--hidden keeps them): {_some(names)}"
    for result in results:
        for reason, names in _grouped(result.skipped).items():
            yield f"  {result.target}, {len(names):,}: {reason}: {_some(names)}"


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for subject, reason in pairs:
        groups.setdefault(reason, []).append(subject)
    return groups


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


def staleness(results: Sequence[TargetResult], folder: Path) -> str:
    lines = [
        f"{folder / name}: {state}"
        for result in results
        for state, names in (
            ("missing", result.files.new),
            ("out of date", result.files.changed),
            ("no longer generated", result.files.stale),
        )
        for name in names
    ]
    if not lines:
        return f"{folder} is up to date."
    return "\n".join([*lines, f"{counted(len(lines), 'stale file')}; run `opforge build`."])


def as_json(
    catalog: Catalog, results: Sequence[TargetResult], warnings: Sequence[Diagnostic]
) -> dict[str, object]:
    return {
        "warnings": [msgspec.to_builtins(problem_of(warning)) for warning in warnings],
        "omitted": [
            {"domain": o.domain, "name": o.operator, "reason": o.reason} for o in catalog.omitted
        ],
        "targets": [
            {
                "target": result.target,
                "files": len(result.files.digests),
                "new": result.files.new,
                "changed": result.files.changed,
                "stale": result.files.stale,
                "skipped": [{"name": name, "reason": why} for name, why in result.skipped],
            }
            for result in results
        ],
    }
