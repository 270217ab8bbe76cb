"""`opforge.migrate`."""

import copy
from collections.abc import Iterable, Mapping

import onnx

from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.phrases import code
from opforge._models.fitting.goal import Aim, Opsets, RuntimeName, goal_of
from opforge._models.fitting.steps import Fitting
from opforge._models.opening import PathLike, opened
from opforge._onnx import structure as s
from opforge._onnx.rewrite.migration import CannotMigrate, Stuck
from opforge._readers.standard import catalog_for, source_names


def migrate(
    model: onnx.ModelProto,
    to: Opsets | None = None,
    *,
    runtime: RuntimeName | None = None,
    without: str | Iterable[str] = (),
    bodies: bool = False,
    dims: Mapping[str, int] | None = None,
    sources: PathLike | Iterable[PathLike] = (),
    base_dir: PathLike | None = None,
) -> onnx.ModelProto:
    """A new model that computes the same in other opsets, on a runtime, or without some operators.

    `to` is `17`, `"ai.onnx.ml/5"`, or several. `runtime` is a runtime file, `"onnxruntime"` or
    `"onnx@17"`. `without` names operators, domains or `"onnxruntime"`. `bodies` adds own operators'
    bodies as local functions, and `dims` are sizes to fix if the runtime demands it.

    `sources` add operators, such as your own YAML. `base_dir` is the folder of external data that
    has not been loaded. Raises OpforgeError, which lists each node that has no equivalent.
    """
    if not isinstance(model, onnx.ModelProto):
        raise OpforgeError(f"migrate takes a ModelProto, not {type(model).__name__}")
    goal = goal_of(to, runtime, without, bodies, dims)
    result, _, _, file, weights = opened(copy.deepcopy(model), base_dir)
    aim = Aim(file, result, goal, catalog_for(model, source_names(sources)))
    fitting = Fitting(aim, result, weights)
    try:
        fitting.prepare()
        fitting.rewrite()
    except CannotMigrate as refusal:
        raise OpforgeError(*(_diagnostic(stuck, aim) for stuck in refusal.stuck)) from None
    return result


def _diagnostic(stuck: Stuck, aim: Aim) -> Diagnostic:
    place = stuck.place
    subject = f"the {code(place.operator)} node {code(place.label)} at {s.path_text(place.path)}"
    fate = f"cannot move to opset {aim.wanted.get(place.domain, '')}"
    if aim.target:
        fate = f"cannot fit {aim.runtime_title}"
    hint = f"the nearest opset that would work is {stuck.nearest}" if stuck.nearest else ""
    return Diagnostic(f"{subject if place.path else 'the model'} {fate}. {stuck.reason}", hint=hint)
