"""`opforge.compare`, and the part of it that the command shares."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import onnx

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._models.compare import branches, contents
from opforge._models.compare.records import Comparison, Differences
from opforge._models.opening import PathLike, opened
from opforge._models.verdict import Run, concluded
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.io.reading import WholeModel
from opforge._onnx.run import given, whole
from opforge._onnx.run.child import Child, Died
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.engines import Engines
from opforge._onnx.run.inputs import declared_inputs, required_inputs
from opforge._onnx.run.subjects import Subject, subject_of
from opforge._onnx.run.trial import Trial
from opforge._onnx.value_info import ValueInfo, refined, shapes_differ
from opforge._readers.standard import load_standard, source_names, with_runtime

_LABELS = "A", "B"


def compare(
    a: onnx.ModelProto | PathLike,
    b: onnx.ModelProto | PathLike,
    *,
    inputs: given.Source | Iterable[given.Source] = (),
    dims: Mapping[str, int] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    sources: PathLike | Iterable[PathLike] = (),
    base_dir: PathLike | None = None,
) -> Comparison:
    """What `opforge compare` finds in two models, or in their files.

    `inputs` are arrays by name, or an .npz file, or several of those. `dims` sets named sizes of
    the inputs that are made up. `sources` add operators, such as your own YAML. `base_dir` has the
    external data of a ModelProto. Raises OpforgeError for what cannot be used at all.
    """
    models = opened(a, base_dir), opened(b, base_dir)
    sets = [inputs] if isinstance(inputs, str | os.PathLike | Mapping) else list(inputs)
    return compare_models(
        models, source_names(sources), {}, sets, dims or {}, Tolerance(atol, rtol)
    )


def compare_models(
    models: tuple[WholeModel, WholeModel],
    sources: Sequence[str],
    load_options: Mapping[str, Any],
    inputs: Sequence[given.Source],
    sizes: Mapping[str, int],
    tolerance: Tolerance,
) -> Comparison:
    catalog = load_standard(sources, **load_options)
    for one in models:
        one.weights.require(one.model)
        catalog = with_runtime(catalog, one.model, python=load_options.get("python"))
    first, second = (one.model for one in models)
    settings = whole.settings_for(first.graph, inputs, sizes, tolerance)
    differences = contents.differences(*models)
    if misfit := _misfit_input(first, second):
        return Comparison(verdict="different", reason=misfit, differences=differences)
    subjects = [subject_of(one.model, one.weights, catalog) for one in models]
    try:
        with Child() as child:
            run = _run(Engines(child), subjects[0], subjects[1], settings, differences, catalog)
    except Died as death:
        run = Run(verdict="unverified", reason=str(death))
    if run.verdict == "invalid":
        run = msgspec.structs.replace(run, verdict="different")
    if run.verdict != "different" and (misfit := _misfit_output(first, second)):
        run = msgspec.structs.replace(run, verdict="different", reason=misfit)
    return Comparison(**msgspec.structs.asdict(run), differences=differences)


def _misfit_input(first: onnx.ModelProto, second: onnx.ModelProto) -> str:
    """Why no inputs suit both, if none do."""
    for label, own, other in ("A", first, second), ("B", second, first):
        declared = declared_inputs(other.graph)
        for name, info in required_inputs(own.graph).items():
            if name not in declared:
                return f"only {label} takes the input {code(name)}"
            if info.type != declared[name].type or shapes_differ(info.shape, declared[name].shape):
                return f"no value of the input {code(name)} suits both models"
    return ""


def _misfit_output(first: onnx.ModelProto, second: onnx.ModelProto) -> str:
    a, b = contents.outputs_of(first), contents.outputs_of(second)
    for label, own, other in ("A", a, b), ("B", b, a):
        if alone := [name for name in own if name not in other]:
            return f"only {label} gives {listed(map(code, alone[:3]))}"
    return ""


def _run(
    engines: Engines,
    first: Subject,
    second: Subject,
    settings: whole.Settings,
    differences: Differences,
    catalog: m.Catalog,
) -> Run:
    wanted, fixed = _inputs_for_both(first.model.graph, second.model.graph)
    settings = settings._replace(sizes=fixed | dict(settings.sizes))

    def tried(a: Subject, b: Subject) -> Trial:
        trial = Trial(engines, (a, b), _LABELS, settings.tolerance)
        trial.run(whole.recipes_for(a, wanted, settings), is_thorough=True)
        return trial

    run = concluded(trial := tried(first, second))
    if run.verdict != "equal":
        return run
    if weight := _unreached_weight(trial, differences):
        reason = f"{code(weight)} has other values, and no input reached them; --inputs may"
        return msgspec.structs.replace(run, verdict="unverified", reason=reason)
    for branch, *forced in branches.forced_pairs(first, second):
        a, b = (subject_of(one.model, one.weights, catalog) for one in forced)
        if (status := tried(a, b).status) == "unverified":
            run = msgspec.structs.replace(run, notes=(*run.notes, f"{branch} may not have run"))
        elif status != "equal":
            reason = f"they differ if made to take {branch}, which no input did; --inputs may"
            return msgspec.structs.replace(run, verdict="unverified", reason=reason)
    return run


def _inputs_for_both(
    first: onnx.GraphProto, second: onnx.GraphProto
) -> tuple[dict[str, ValueInfo], dict[str, int]]:
    """With the named sizes of the first that the second has fixed."""
    declared, other, fixed = declared_inputs(first), declared_inputs(second), dict[str, int]()
    names = {**required_inputs(first), **required_inputs(second)}
    for name in names:
        for own, size in zip(declared[name].shape or (), other[name].shape or (), strict=False):
            found = dims.solutions(own, size) if isinstance(size, int) else {}
            fixed |= {n: number for n, number in found.items() if isinstance(number, int)}
    return {name: refined(declared[name], other[name]) for name in names}, fixed


def _unreached_weight(trial: Trial, differences: Differences) -> str:
    """The same nodes with another weight, and yet the same bits: say, one row of a large table."""
    first, second = trial.first.model, trial.second.model
    is_exact = all(gap.largest == 0 for pair in trial.pairs for gap in pair.gaps.values())
    changed = [change.name for change in differences.weights if change.a and change.b]
    if not (changed and is_exact) or differences.operators:
        return ""
    used = s.used_names(first) & s.used_names(second)
    return next((name for name in changed if name in used), "")
