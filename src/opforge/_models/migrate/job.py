"""One run of `opforge migrate`: read, rewrite, verify, and only then write."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx

from opforge._base.diagnostics import Diagnostic
from opforge._catalog.selection import target_opsets
from opforge._models.migrate.comments import Anchors
from opforge._models.migrate.moving import move_in_place
from opforge._models.migrate.verdict import Verdict
from opforge._onnx import structure as s
from opforge._onnx.io.forms import form_to_write
from opforge._onnx.io.reading import ModelFile, read_whole
from opforge._onnx.io.writing import write_whole
from opforge._onnx.rewrite.migration import CannotMigrate, Rewritten, Stuck
from opforge._readers.standard import catalog_for


@dataclass(frozen=True, kw_only=True)
class Request:
    """The command's arguments. `load_options` are those of `opforge.load`."""

    source: str
    target: str
    opsets: Sequence[str]
    sources: Sequence[str]
    load_options: Mapping[str, Any]
    form: str | None
    external_data: str | None
    embed: bool
    verify: bool
    inputs: str | None
    dims: Mapping[str, int]


@dataclass(kw_only=True)
class Outcome:
    """`ir_versions` and `node_counts` are those before and, once it has moved, after."""

    file: ModelFile
    imports: Mapping[str, int]
    targets: Mapping[str, int]
    ir_versions: list[int]
    node_counts: list[int]
    rewrites: list[Rewritten] = field(default_factory=list)
    stuck: list[Stuck] = field(default_factory=list)
    nearest: Mapping[str, int] = field(default_factory=dict)
    verdict: Verdict = field(default_factory=lambda: Verdict("skipped"))
    warnings: list[Diagnostic] = field(default_factory=list)
    is_written: bool = False


def run(request: Request, tell: Callable[[str], None]) -> Outcome:
    """`tell` hears of each stage. Raises OpforgeError for input that cannot be used."""
    whole = read_whole(request.source, keep_comments=True)
    model, file, weights = whole.model, whole.file, whole.weights
    form = form_to_write(request.target, request.form, file.form)
    catalog = catalog_for(model, request.sources, **request.load_options)
    outcome = Outcome(
        file=file,
        imports=s.imports_of(model),
        targets=target_opsets(catalog, request.opsets),
        ir_versions=[model.ir_version],
        node_counts=[_node_count(model)],
    )
    anchors = Anchors(model, whole.comments)
    with ExitStack() as stack:
        verifier = None
        if request.verify:
            from opforge._models.migrate.verification import Verifier

            tell("Checking the source")
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opforge-")))
            runnable, _ = weights.for_runtime(model)
            verifier = Verifier(runnable, catalog, scratch.absolute(), request.inputs, request.dims)
        tell("Rewriting")
        try:
            outcome.rewrites = move_in_place(file, model, outcome.targets, catalog, weights)
        except CannotMigrate as refusal:
            outcome.stuck, outcome.nearest = refusal.stuck, refusal.nearest
            return outcome
        outcome.ir_versions.append(model.ir_version)
        outcome.node_counts.append(_node_count(model))
        if verifier:
            tell("Running both models")
            outcome.verdict = verifier.verify(*weights.for_runtime(model))
    if not outcome.verdict.is_failure:
        tell("Writing")
        whole = whole._replace(comments=anchors.moved())
        placement = request.external_data, request.embed
        outcome.warnings = write_whole(whole, request.target, form, *placement)
        outcome.is_written = True
    return outcome


def _node_count(model: onnx.ModelProto) -> int:
    blocks = (model.graph.node, *(function.node for function in model.functions))
    return sum(1 for block in blocks for _ in s.all_nodes(block))
