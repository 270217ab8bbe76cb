"""Runs targets over a catalog and hands their files to the writer."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from opforge._build.writer import Batch, Writer
from opforge._targets.output import File, Skip, Target, TargetOptions
from opforge.model import Catalog

# Each target's module in `_targets`, and where in the output folder a reader should start.
TARGETS = {
    "site": ("site", "site/index.html"),
    "json": ("catalog_json", "catalog.json"),
    "paddle-json": ("paddle_json", "operators.json"),
    "python": ("python", "python"),
    "onnxscript": ("onnxscript", "onnxscript"),
    "typescript": ("typescript", "typescript"),
}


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
    skipped: dict[str, list[Skip]] = {target: [] for target in targets}
    with Writer(folder, dry_run=dry_run) as writer:
        for target in skipped:
            writer.begin(target)
            render: Target = importlib.import_module(
                f"opforge._targets.{TARGETS[target][0]}"
            ).render
            for count, output in enumerate(render(catalog, options), 1):
                if isinstance(output, File):
                    on_progress(f"{target}: file {count}")
                    writer.add(target, output.path, output.content)
                else:
                    skipped[target].append(output)
        batches = writer.finish()
    return [TargetResult(t, folder / TARGETS[t][1], batches[t], skipped[t]) for t in skipped]
