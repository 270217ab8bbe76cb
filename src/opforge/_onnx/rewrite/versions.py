"""Takes a node to another revision of its operator, one version at a time."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx.rewrite.casts import cast_to_revision
from opforge._onnx.rewrite.derived import carry_over
from opforge._onnx.rewrite.effects import holds_only_default
from opforge._onnx.rewrite.node import Node, by_parameter, invalid, mistake_in
from opforge._onnx.rewrite.node_changes import NodeChange, changes_affecting
from opforge._onnx.rewrite.pattern_set import Decomposition, Direction, PatternSet, Step
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter

_Result = TypeVar("_Result")


def exists(revision: m.Revision | None) -> bool:
    return revision is not None and revision.lifecycle != "removed"


def changes_toward(node: Node, goal: m.Revision | None) -> list[NodeChange]:
    changes = node.fragment.context.changes(node.operator, node.revision, goal)
    return changes_affecting(node.call(), changes, goal, trust_types=True) if changes else []


def convert(rw: Rewriter, opset: int, patterns: PatternSet) -> None:
    """Unless a pattern replaces it, the node then is one of this opset."""
    node = rw.node
    revisions, goal = node.operator.revisions, node.operator.at(opset)
    if found := changes_toward(node, goal):
        if not exists(goal):
            raise Refused(found[0].change.message)
        while not rw.is_replaced and node.revision is not goal:
            new = revisions[revisions.index(node.revision) + (1 if opset > node.opset else -1)]
            if not exists(new):
                raise Refused(changes_toward(node, new)[0].change.message)
            _step(rw, new, patterns)
    elif goal and exists(goal) and goal is not node.revision:
        # An input may have another name there, in the same place.
        node.inputs = by_parameter(goal, node.positional_inputs())
    node.opset = opset


def _step(rw: Rewriter, new: m.Revision, patterns: PatternSet) -> None:
    node = rw.node
    found, call = changes_toward(node, new), node.call()
    version = max(new.since, node.revision.since)
    direction: Direction = "upgrade" if new.since > node.revision.since else "downgrade"
    steps: list[tuple[Step, Iterable[str]]] = []
    for change, _ in found:
        if meaning := change.meaning:
            if (step := patterns.step_for(direction, meaning.name)) is None:
                raise Refused(change.message)
            tested = [test.parameter for tests in meaning.when for test in tests]
            steps.append((step, [*tested, *meaning.unless]))
    touched = {
        parameter.name
        for change, _ in found
        if not holds_only_default(change, call)
        for parameter in (*change.before, *change.after)
    }
    own = patterns.steps(direction, node.domain, node.name)
    steps += [(x, x.about & touched) for x in own if x.version == version and x.about & touched]
    for step, triggers in steps:
        _edit(rw, step, triggers)
        if rw.is_replaced:
            return
    carry_over(rw, new, changes_toward(node, new) if steps else found)
    if any(change.rule == "types-narrowed" for change, _ in found):
        cast_to_revision(rw)


def _edit(rw: Rewriter, step: Step, triggers: Iterable[str]) -> None:
    """`triggers` are the parameters because of which the pattern is applied."""
    node, before = rw.node, _state(rw.node)
    _guarded(rw, lambda: step.apply(node, rw), triggers)
    # One for a change of meaning is named even where it finds nothing to change.
    if rw.is_replaced or before != _state(node) or not step.about:
        rw.rules.append(step.name)


def decompose(rw: Rewriter, pattern: Decomposition, patterns: PatternSet) -> None:
    node = rw.node
    if not pattern.since <= node.opset <= pattern.until:
        convert(rw, min(max(node.opset, pattern.since), pattern.until), patterns)
    if rw.is_replaced:
        return
    node.seen.clear()
    made = _guarded(rw, lambda: pattern.apply(node, rw), node.attributes)
    values = [made] if isinstance(made, str) else list(made)
    if any(node.gives(i) and not any(values[i : i + 1]) for i in range(len(node.outputs))):
        raise Refused("Its decomposition does not give all of its outputs")
    # So a pattern that was written before a parameter was added cannot pass over it.
    for name in sorted({*node.inputs, *node.attributes} - node.seen - node.ignored):
        if any(node.inputs[name]) if name in node.inputs else not node.holds_default(name):
            raise Refused(f"Its decomposition does not take {code(name)}")
    rw.replace(*values)
    rw.rules.append(pattern.name)


def _guarded(rw: Rewriter, pattern: Callable[[], _Result], triggers: Iterable[str]) -> _Result:
    """Refuses a pattern that has assumed the value of an attribute which a caller sets.

    It cannot read that value. So it must pass the attribute on, or `ignore` it, or else leave it on
    a node that it changes for other reasons.
    """
    node, before = rw.node, _state(rw.node)
    hidden = {name: proto for name, proto in node.attributes.items() if proto.ref_attr_name}
    decisive = set(triggers)
    rw.forwarded.clear()
    try:
        result = pattern()
    except (ArithmeticError, IndexError, StopIteration, ValueError) as error:
        # Patterns take it that a node's axes, counts and lists fit its shapes.
        node.inputs, node.attributes, node.outputs = before
        misfit = mistake_in(node.verified(), with_shapes=True)
        raise invalid(misfit or "its attributes do not fit its inputs") from error
    is_untouched = result is None and not rw.is_replaced and before == _state(node)
    for name, proto in () if is_untouched else hidden.items():
        stays = not rw.is_replaced and node.attributes.get(name) is proto and name not in decisive
        if not (stays or name in node.ignored or any(proto is x for x in rw.forwarded)):
            node.attributes[name] = proto
            raise node.not_known(name)
    return result


def _state(node: Node) -> tuple[dict[str, list[str]], dict[str, Any], list[str]]:
    return dict(node.inputs), dict(node.attributes), list(node.outputs)
