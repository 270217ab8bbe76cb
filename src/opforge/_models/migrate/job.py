"""One run of `opforge migrate`: read, rewrite, verify, and only then write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import onnx

from opforge import model as m
from opforge._base.diagnostics import Diagnostic
from opforge._catalog.selection import target_opsets
from opforge._models.migrate.comments import Anchors
from opforge._models.migrate.moving import move_in_place
from opforge._models.migrate.verification import Verdict, Verifier
from opforge._onnx import structure as s
from opforge._onnx.io.forms import form_to_write
from opforge._onnx.io.reading import ModelFile, WholeModel, read_whole
from opforge._onnx.io.writing import write_whole
from opforge._onnx.rewrite.migration import CannotMigrate, Rewritten, Stuck
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.whole import settings_for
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
    allow_unverified: bool
    inputs: Sequence[str]
    dims: Mapping[str, int]
    tolerance: Tolerance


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
        targets=target_opsets(catalog, request.opsets, s.imports_of(model)),
        ir_versions=[model.ir_version],
        node_counts=[_node_count(model)],
    )
    anchors = Anchors(model, whole.comments)
    verifier = None
    if request.verify:
        tell("Checking the source")
        verifier = _verifier(request, whole, catalog)
    tell("Rewriting")
    try:
        outcome.rewrites = move_in_place(file, model, outcome.targets, catalog, weights)
    except CannotMigrate as refusal:
        outcome.stuck, outcome.nearest = refusal.stuck, refusal.nearest
        return outcome
    outcome.ir_versions.append(model.ir_version)
    outcome.node_counts.append(_node_count(model))
    if verifier:
        tell("Checking the result")
        outcome.verdict = verifier.verify(model, outcome.rewrites, tell)
    is_held_back = outcome.verdict.is_in_doubt and not request.allow_unverified
    if not outcome.verdict.is_failure and not is_held_back:
        tell("Writing")
        whole = whole._replace(comments=anchors.moved())
        placement = request.external_data, request.embed
        outcome.warnings = write_whole(whole, request.target, form, *placement)
        outcome.is_written = True
    return outcome


def _verifier(request: Request, whole: WholeModel, catalog: m.Catalog) -> Verifier:
    whole.weights.require(whole.model)
    settings = settings_for(whole.model.graph, request.inputs, request.dims, request.tolerance)
    return Verifier(whole.model, whole.weights, catalog, settings)


def _node_count(model: onnx.ModelProto) -> int:
    blocks = (model.graph.node, *(function.node for function in model.functions))
    return sum(1 for block in blocks for _ in s.all_nodes(block))
