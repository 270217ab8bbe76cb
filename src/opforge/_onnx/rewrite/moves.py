"""Moves of a single call or a single function, for the packages that build graphs."""

from collections.abc import Iterable, Mapping

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx.calls import Call, Values, fitted
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.rewrite.planning import Planner
from opforge._onnx.rewrite.refusals import Refusal
from opforge._onnx.rewrite.splicing import splice
from opforge._onnx.targets.target import Target
from opforge._onnx.value_info import ABSENT
from opforge._onnx.walk import Walker


class CannotMove(Exception):
    """Its text names a node of a function's body, and says why it cannot go to another opset."""


def stays_as_it_is(call: Call, opset: int, *, trust_types: bool = False) -> bool:
    """Whether its nodes mean the same in that opset. `trust_types` is as in `changes_affecting`."""
    if call.operator is None or call.revision is None or call.function is not None:
        return True
    goal = call.operator.at(opset)
    changes = changes_between(call.operator, call.revision, goal)
    return not changes_affecting(call, changes, goal, trust_types=trust_types)


def moved_function(
    function: onnx.FunctionProto,
    opsets: Mapping[str, int],
    catalog: m.Catalog,
    inputs: Values | None = None,
    optional: Iterable[int] = (),
) -> onnx.FunctionProto:
    """A copy that imports these opsets, by domain, and computes the same. Raises CannotMove.

    `inputs` is what is known of the inputs in every call. Those at the positions
    `optional` may be left out.
    """
    walker = Walker(catalog, function, trust_declared=False)
    given = fitted(inputs or (), len(function.input))
    walker.walk_body(function, given, None)
    for position in (position for position in optional if position < len(given)):
        walker.walk_body(function, (*given[:position], ABSENT, *given[position + 1 :]), None)
    calls = walker.findings.calls
    known = [call for call in calls if call.operator and call.domain in opsets]
    plan = Planner(function, catalog, known).plan(Target(opsets))
    for path, outcome in plan.outcomes.items():
        if isinstance(outcome, Refusal):
            call = plan.calls_at[path][0]
            raise CannotMove(
                f"its body uses {code(call.name)} of opset {call.opset}, which differs in "
                f"opset {opsets[call.domain]}: {outcome.reason}"
            )
    moved = onnx.FunctionProto()
    moved.CopyFrom(function)
    splice(moved, plan.rewrites, opsets)
    return moved
