"""Gathers what `impact` reports: the changes, the runtime's verdict, and a dry run of `migrate`."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._models.fitting.goal import Aim, Goal
from opforge._models.fitting.steps import Fitting
from opforge._models.impact.operators import OperatorImpact, assess
from opforge._models.impact.verdict import Subject, Verdict, subjects_after, verdict_on
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.io.reading import ModelFile, WholeModel
from opforge._onnx.io.weights import UnusableData, Weights
from opforge._onnx.rewrite.fragment import Loader
from opforge._onnx.rewrite.migration import CannotMigrate, Stuck
from opforge._onnx.rewrite.planning import Planner, walk_for_moving
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.targets.target import Target
from opforge._onnx.tensors import MOST_INTEGERS


class DryRun(NamedTuple):
    """What `migrate` makes of the model. If it is `stuck`, `opsets` are those it tried."""

    opsets: dict[str, int]
    ir_version: int | None
    stuck: list[Stuck]
    sizes_to_fix: Sequence[str] = ()


class Assessment(NamedTuple):
    """`imports` are the model's opsets, and `targets` those of `--to`, by domain.

    `dry_run` is None where nothing calls for one. `unmendable` has the nodes that it could not
    mend, each with the reason.
    """

    file: ModelFile
    imports: Mapping[str, int]
    targets: Mapping[str, int]
    operators: list[OperatorImpact]
    runtime: Verdict | None
    dry_run: DryRun | None
    unmendable: Mapping[s.Path, str]

    @property
    def action_needed(self) -> bool:
        refused = self.runtime is not None and not self.runtime.supported
        return refused or any(operator.action_needed for operator in self.operators)


def assess_model(whole: WholeModel, goal: Goal, catalog: m.Catalog) -> Assessment:
    """The model is not changed, though its small external tensors are loaded for a while."""
    file, model, weights = whole.file, whole.model, whole.weights
    aim = Aim(file, model, goal, catalog)
    with weights.small_ones_embedded(model, MOST_INTEGERS):
        calls = walk_for_moving(model, aim.catalog, goal.runtime is None).calls
        operators = assess(calls, aim.wanted)
        verdict = _verdict(aim, aim.target, model, weights, calls) if aim.target else None
    is_doubtful = any(
        operator.action_needed or operator.read_docs or (operator.old is None and aim.wanted)
        for operator in operators
    )
    dry_run = None
    if is_doubtful or (verdict and not verdict.supported):
        is_possible = not (aim.target and aim.target.opset_refusals(aim.wanted))
        dry_run = _dry_run(aim if is_possible else _move_alone(aim, model), model, weights)
    unmendable = _unmendable(dry_run.stuck if dry_run else (), calls)
    return Assessment(file, aim.imports, aim.wanted, operators, verdict, dry_run, unmendable)


def _verdict(
    aim: Aim, target: RuntimeTarget, model: onnx.ModelProto, weights: Weights, calls: list[Call]
) -> Verdict:
    if not aim.wanted:
        subjects = [Subject(call, call, call.nodes) for call in calls]
        return verdict_on(subjects, target, aim.imports, model.ir_version)
    plan = Planner(model, aim.catalog, calls, load=_loader(weights)).plan(Target(aim.wanted))
    moved = _dry_run(_move_alone(aim, model), model, weights)
    subjects = list(subjects_after(plan, target, aim.catalog, model))
    verdict = verdict_on(subjects, target, moved.opsets, moved.ir_version or 0)
    if moved.stuck:
        verdict.refusals.append("The model cannot make the move")
    return verdict


def _move_alone(aim: Aim, model: onnx.ModelProto) -> Aim:
    goal = dataclasses.replace(aim.goal, runtime=None, without=())
    return Aim(aim.file, model, goal, aim.catalog)


def _dry_run(aim: Aim, model: onnx.ModelProto, weights: Weights) -> DryRun:
    # Its weights are references into the file, so a copy is small.
    result = copy.deepcopy(model)
    fitting = Fitting(aim, result, weights, _loader(weights))
    try:
        fitting.prepare()
        fitting.rewrite()
    except CannotMigrate as refusal:
        tried = {domain: fitting.target.opsets.get(domain, n) for domain, n in aim.imports.items()}
        return DryRun(tried, None, refusal.stuck, fitting.sizes_to_fix(refusal.stuck))
    return DryRun(s.imports_of(result), result.ir_version, [])


def _loader(weights: Weights) -> Loader:
    """`impact` works on a model whose data file is elsewhere."""

    def load(tensor: onnx.TensorProto) -> onnx.TensorProto:
        try:
            return weights.loaded(tensor)
        except UnusableData as error:
            cause = error.diagnostics[0].message
            raise Refused(f"Its rewrite reads a weight, and {cause}", "unknown") from None

    return load


def _unmendable(stuck: Sequence[Stuck], calls: list[Call]) -> dict[s.Path, str]:
    """A function that is inlined is refused where it is called, for what its nodes need."""
    reasons = {each.place.path: each.reason for each in stuck}
    inlined = [each.refusal for each in stuck if each.refusal.obstacle]
    needs = {
        name: refusal.reason
        for refusal in inlined
        if refusal.obstacle and refusal.obstacle.kind == "function"
        for name in refusal.needs
    }
    for call in (call for call in calls if call.name in needs):
        reasons |= {path: needs[call.name] for path in call.nodes if path[0] == "functions"}
    return reasons
