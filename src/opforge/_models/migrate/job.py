"""One run of `opforge migrate`: read, rewrite, verify, and only then write."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import onnx

from opforge._base.diagnostics import Diagnostic
from opforge._models.fitting.goal import Aim, Goal
from opforge._models.fitting.steps import Fitting
from opforge._models.migrate.comments import Anchors
from opforge._models.migrate.real_runtime import backend_for
from opforge._models.migrate.verification import Verdict, Verifier
from opforge._onnx import structure as s
from opforge._onnx.io.forms import form_to_write
from opforge._onnx.io.packing import Packing
from opforge._onnx.io.reading import WholeModel, read_whole
from opforge._onnx.io.references import Tensors
from opforge._onnx.io.writing import write_whole
from opforge._onnx.rewrite.migration import CannotMigrate, Rewritten, Stuck
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.whole import settings_for
from opforge._onnx.targets.cautions import Caution
from opforge._readers.standard import catalog_for
from opforge._text.storage import raw_size


@dataclass(frozen=True, kw_only=True)
class Request:
    """The command's arguments. `load_options` are those of `opforge.load`."""

    source: str
    target: str
    goal: Goal
    sources: Sequence[str]
    load_options: Mapping[str, Any]
    form: str | None
    external_data: str | None
    embed: bool
    verify: bool
    allow_unverified: bool
    inputs: Sequence[str]
    tolerance: Tolerance


@dataclass(kw_only=True)
class Outcome:
    """`ir_versions`, `node_counts` and `weight_bytes` are from before and, once moved, after."""

    fitting: Fitting
    ir_versions: list[int] = field(default_factory=list)
    node_counts: list[int] = field(default_factory=list)
    weight_bytes: list[int] = field(default_factory=list)
    imports_after: Mapping[str, int] | None = None
    rewrites: list[Rewritten] = field(default_factory=list)
    stuck: list[Stuck] = field(default_factory=list)
    nearest: Mapping[str, int] = field(default_factory=dict)
    verdict: Verdict = field(default_factory=lambda: Verdict("skipped"))
    warnings: list[Diagnostic] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    is_written: bool = False

    def measure(self, model: onnx.ModelProto) -> None:
        self.ir_versions.append(model.ir_version)
        self.node_counts.append(sum(1 for _ in s.nodes_of(model)))
        self.weight_bytes.append(sum(raw_size(each.tensor) or 0 for each in Tensors(model).all))


def run(request: Request, tell: Callable[[str], None]) -> Outcome:
    """`tell` hears of each stage. Raises OpforgeError for input that cannot be used."""
    whole = read_whole(request.source, keep_comments=True)
    model, file, weights = whole.model, whole.file, whole.weights
    form = form_to_write(request.target, request.form, file.form)
    aim = Aim(
        file, model, request.goal, catalog_for(model, request.sources, **request.load_options)
    )
    fitting = Fitting(aim, model, weights)
    outcome = Outcome(fitting=fitting)
    outcome.measure(model)
    anchors, packing = Anchors(model, whole.comments), Packing(whole)
    may_change_first = request.goal.dims or request.goal.bodies
    original = copy.deepcopy(model) if request.verify and may_change_first else None
    verifier = None
    try:
        fitting.prepare()
        if request.verify:
            tell("Checking the source")
            verifier = _verifier(request, whole, fitting, original)
        tell("Rewriting")
        outcome.rewrites = fitting.rewrite()
    except CannotMigrate as refusal:
        outcome.stuck, outcome.nearest = refusal.stuck, refusal.nearest
        return outcome
    outcome.measure(model)
    outcome.imports_after = s.imports_of(model)
    outcome.cautions = fitting.cautions()
    if verifier:
        tell("Checking the result")
        outcome.verdict = verifier.verify(model, outcome.rewrites, tell)
    is_held_back = outcome.verdict.is_in_doubt and not request.allow_unverified
    if not outcome.verdict.is_failure and not is_held_back:
        tell("Writing")
        whole = whole._replace(comments=anchors.moved())
        external_data = packing.external_data(request.target, request.external_data, request.embed)
        outcome.warnings = write_whole(whole, request.target, form, external_data, request.embed)
        outcome.is_written = True
    return outcome


def _verifier(
    request: Request, whole: WholeModel, fitting: Fitting, original: onnx.ModelProto | None
) -> Verifier:
    model, sizes = whole.model, request.goal.dims
    whole.weights.require(model)
    if original is not None and fitting.fixed:
        fixed, sizes = {entry.name: entry for entry in model.graph.input}, {}
        for entry in original.graph.input:
            entry.CopyFrom(fixed.get(entry.name, entry))
    elif not fitting.bodies:
        original = None
    settings = settings_for(model.graph, request.inputs, sizes, request.tolerance)
    python, target = request.goal.runtime_python, fitting.aim.target
    # `--python` stands in for `--runtime-python`, but says nothing of where a runtime is installed.
    is_named = python and python != request.load_options.get("python")
    backend = backend_for(target.runtime, python) if python and is_named and target else None
    return Verifier(model, whole.weights, fitting.aim.catalog, settings, original, backend)
