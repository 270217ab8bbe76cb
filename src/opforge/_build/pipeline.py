"""Runs targets over a catalog and hands their files to the writer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from opforge._build.targets import choose
from opforge._build.writer import Batch, Writer
from opforge._targets.output import File, Skip, TargetOptions
from opforge.model import Catalog


class TargetResult(NamedTuple):
    target: str
    entry: Path
    files: Batch
    skipped: list[Skip]


def build(
    catalog: Catalog,
    folder: Path,
    targets: Sequence[str],
    options: TargetOptions,
    *,
    dry_run: bool = False,
    on_progress: Callable[[str], None] = lambda message: None,
) -> list[TargetResult]:
    chosen = choose(targets, folder)
    skipped: dict[str, list[Skip]] = {target.name: [] for target in chosen}
    with Writer(folder, dry_run=dry_run) as writer:
        for target in chosen:
            writer.begin(target.record)
            for count, output in enumerate(target.render(catalog, options), 1):
                if isinstance(output, File):
                    on_progress(f"{target.name}: file {count}")
                    writer.add(target.record, *output)
                else:
                    skipped[target.name].append(output)
        batches = writer.finish()
    return [
        TargetResult(t.name, folder / t.entry, batches[t.record], skipped[t.name]) for t in chosen
    ]
