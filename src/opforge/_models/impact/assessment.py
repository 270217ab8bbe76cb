"""Gathers what `impact` reports: the changes, the runtime's verdict, and a dry run of `migrate`."""

import copy
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.runtime_names import is_onnxruntimes
from opforge._models.fitting.goal import Aim, Goal
from opforge._models.fitting.steps import Fitting
from opforge._models.impact.operators import OperatorImpact, assess
from opforge._models.impact.verdict import Subject, Verdict, subjects_after, verdict_on
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.interfaces import Findings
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
    mend, each with the reason. `mistakes` make the model invalid as it is.
    """

    file: ModelFile
    imports: Mapping[str, int]
    targets: Mapping[str, int]
    operators: list[OperatorImpact]
    runtime: Verdict | None
    dry_run: DryRun | None
    unmendable: Mapping[s.Path, str]
    mistakes: Mapping[str, list[s.Path]]

    @property
    def action_needed(self) -> bool:
        refused = self.runtime is not None and not self.runtime.supported
        touched = any(operator.action_needed for operator in self.operators)
        return refused or touched or bool(self.mistakes)


def assess_model(whole: WholeModel, goal: Goal, catalog: m.Catalog) -> Assessment:
    """The model is not changed, though its small external tensors are loaded for a while."""
    file, model, weights = whole.file, whole.model, whole.weights
    aim = Aim(file, model, goal, catalog)
    with weights.small_ones_embedded(model, MOST_INTEGERS):
        findings = walk_for_moving(model, aim.catalog, goal.runtime is None)
        calls, mistakes = findings.calls, _mistakes(findings)
        operators = assess(calls, aim.wanted)
        verdict = _verdict(aim, aim.target, model, weights, calls) if aim.target else None
    if verdict and mistakes:
        verdict.refusals.append("The model is not valid as it is")
    is_doubtful = any(
        operator.action_needed or operator.read_docs or (operator.old is None and aim.wanted)
        for operator in operators
    )
    dry_run = None
    if is_doubtful or (verdict and not verdict.supported):
        is_possible = not (aim.target and aim.target.opset_refusals(aim.wanted))
        dry_run = _dry_run(aim if is_possible else _move_alone(aim, model), model, weights)
    unmendable = _unmendable(dry_run.stuck if dry_run else (), calls)
    return Assessment(
        file, aim.imports, aim.wanted, operators, verdict, dry_run, unmendable, mistakes
    )


def _mistakes(findings: Findings) -> dict[str, list[s.Path]]:
    """The nodes that no runtime takes, by the reason. Runtimes put nodes in order themselves."""
    found = defaultdict(list)
    for problem in findings.problems:
        if problem.rule == "undefined-name" and "is undefined" in problem.message:
            found[problem.message].append(
                problem.path[:-2] if "input" in problem.path else problem.path
            )
    for call in findings.calls:
        # Each release of ONNX Runtime has schemas of its own, and ignores stale declarations.
        if is_onnxruntimes(call.domain, call.name, call.revision):
            continue
        for problem in (p for p in call.problems if p.severity == "error" and not p.is_stale):
            for path in call.nodes:
                # Sizes need not fit in a branch that is never taken.
                if problem.rule != "shape-mismatch" or path[:-1] == ("graph", "node"):
                    found[problem.message].append(path)
    return dict(found)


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
