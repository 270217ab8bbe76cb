"""Takes a node to its target one version at a time, and says what stayed in the way."""

import copy
from collections.abc import Set

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.inference import nodes
from opforge._onnx.rewrite import patterns  # noqa: F401 (they register themselves)
from opforge._onnx.rewrite.casts import cast_around
from opforge._onnx.rewrite.derived import carry_over
from opforge._onnx.rewrite.draft import Draft, by_parameter
from opforge._onnx.rewrite.effects import holds_only_default
from opforge._onnx.rewrite.expansion import body_of, expand, finished
from opforge._onnx.rewrite.fragment import Destination, Fragment, Rewrite, Unmovable
from opforge._onnx.rewrite.node_changes import NodeChange, changes_affecting
from opforge._onnx.rewrite.registry import ADAPTS, MENDS, REPLACES, Rule
from opforge._onnx.tensors import to_tensor
from opforge._onnx.value_types import OMITTED

# Bodies that call each other in a circle end here.
_DEEPEST = 24


def rewritten(
    call: Call, destination: Destination, unused: Set[int], surely_set: Set[str]
) -> Rewrite:
    """Raises Unmovable."""
    assert call.operator and call.revision and call.opset is not None
    attributes = dict(settings.given_by(call))
    fragment = Fragment(destination, dict(attributes), surely_set)
    inputs, outputs = (
        ["" if info.type is OMITTED else fragment.value("", info) for info in values]
        for values in (call.inputs, call.outputs)
    )
    # A node that nothing reads is still the model's, so it stays whole.
    if any(name and position not in unused for position, name in enumerate(outputs)):
        fragment.unused = {outputs[position] for position in unused}
    named = by_parameter(call.revision, inputs)
    node = Draft(
        fragment, _add, call.domain, call.operator, call.opset, named, [*outputs], attributes
    )
    node.subgraphs = dict(call.subgraphs)
    if mistake := _mistake(_examined(node)):
        raise Unmovable(f"It is not valid as it is: {mistake}")
    _lower(node)
    own = {*node.outputs} if not node.is_replaced else set()
    results = finished(node, ("" if n in fragment.unused - own else n for n in outputs))
    ordered = fragment.leading_to(results)
    read = {name for proto in s.all_nodes(ordered) for name in proto.input}
    heirs = (i for i, proto in enumerate(ordered) if own.intersection(filter(None, proto.output)))
    domains = {s.domain_name(proto.domain) for proto in s.all_nodes(ordered)}
    return Rewrite(
        nodes=ordered,
        constants={name: tensor for name, tensor in fragment.constants.items() if name in read},
        inputs=inputs,
        outputs=results,
        heir=next(heirs, len(ordered) - 1),
        imports={d: (fragment.imports | dict(destination.opsets))[d] for d in sorted(domains)},
        rules=tuple(dict.fromkeys(node.rules)),
    )


def _add(node: Draft) -> None:
    """For a node that a pattern or a body brings."""
    if node.depth > _DEEPEST:
        raise Unmovable("Its function body never ends")
    call = _examined(node)
    for name, info in zip(node.outputs, call.inferred, strict=True):
        node.fragment.learn(name, info)
    if not node.is_needed and (same := _needless(node)):
        node.replace(*same)
        return
    try:
        _lower(node)
    except Unmovable as reason:
        cause = str(reason)
        if cause.startswith("It takes a"):
            raise
        subject = f"It takes a{'n' * (node.name[0] in 'AEIO')} {code(node.name)}"
        raise Unmovable(f"{subject}, which cannot move: {cause[0].lower()}{cause[1:]}") from None


def _needless(node: Draft) -> list[str]:
    """The values that stand for a node that copies its input, or that only reads constants."""
    fragment, inputs = node.fragment, node.input_list()
    if node.domain != m.DEFAULT_DOMAIN or not all(node.outputs):
        return []
    results = [fragment.info(name) for name in node.outputs]
    is_cast = node.name in ("Cast", "CastLike") and results[0].type is not None
    if node.name == "Identity" or (is_cast and results[0].type == fragment.info(inputs[0]).type):
        return inputs[:1]
    held = node.attributes.get("value") if node.name == "Constant" else None
    if held and not held.ref_attr_name:
        return [fragment.constant(held.t)]
    # A body asks for sizes that the model states. A pattern asks only for those that may change.
    if node.is_from_body or all(
        fragment.resolved(name) in fragment.constants for name in inputs if name
    ):
        tensors = [tensor for info in results if (tensor := to_tensor(info))]
        return [*map(fragment.constant, tensors)] if len(tensors) == len(results) else []
    return []


def _lower(node: Draft) -> None:
    """By patterns where they reach the target, and else by the operator's body."""
    fragment, goal = node.fragment, node.operator.at(node.target)
    before = copy.copy(node)
    before.inputs, before.attributes = dict(node.inputs), dict(node.attributes)
    before.outputs = list(node.outputs)
    count, aliases = len(fragment.nodes), dict(fragment.aliases)
    try:
        if _changes_toward(node, goal):
            _by_steps(node, goal)
        if not node.is_replaced:
            _finish(node)
    except Unmovable as reason:
        # A team's operator is there for its kernel, so it gives way only where the target lacks it.
        # And what a later version refuses was withdrawn as ill-defined, body and all.
        may_expand = not _exists(goal) or (
            node.revision.origin == "onnx" and not before.is_going_up
        )
        del fragment.nodes[count:]
        fragment.aliases.clear()
        fragment.aliases.update(aliases)
        if not may_expand or (body := body_of(before)) is None:
            raise
        try:
            expand(before, body)
        except Unmovable as cause:
            raise (reason if _exists(goal) else cause) from None
        node.rules, node.is_replaced = ["function-body"], True


def _exists(revision: m.Revision | None) -> bool:
    return revision is not None and revision.lifecycle != "removed"


def _changes_toward(node: Draft, target: m.Revision | None) -> list[NodeChange]:
    changes = node.fragment.destination.changes(node.operator, node.revision, target)
    return changes_affecting(node.call(), changes, target, trust_types=True) if changes else []


def _by_steps(node: Draft, goal: m.Revision | None) -> None:
    revisions = node.operator.revisions
    while not node.is_replaced and node.revision is not goal:
        place = revisions.index(node.revision) + (1 if node.is_going_up else -1)
        if place >= 0 and _exists(revisions[place]):
            _step(node, revisions[place])
        elif rule := REPLACES.get((node.domain, node.name)):
            _apply(rule, node)
        else:
            raise Unmovable(
                _changes_toward(node, revisions[place] if place >= 0 else None)[0].change.message
            )


def _step(node: Draft, new: m.Revision) -> None:
    found, call = _changes_toward(node, new), node.call()
    version, is_up = max(new.since, node.revision.since), new.since > node.revision.since
    rules = []
    for change, _ in found:
        if change.meaning and change.meaning.name not in MENDS:
            raise Unmovable(change.message)
        if change.meaning:
            rules.append(MENDS[change.meaning.name])
    touched = {
        parameter.name
        for change, _ in found
        if not holds_only_default(change, call)
        for parameter in (*change.before, *change.after)
    }
    rules += [
        r for r in ADAPTS.get((node.domain, node.name, version, is_up), ()) if r.about & touched
    ]
    for rule in rules:
        _apply(rule, node)
        if node.is_replaced:
            return
    carry_over(node, new, _changes_toward(node, new) if rules else found)
    if any(change.rule == "types-narrowed" for change, _ in found):
        cast_around(node)


def _apply(rule: Rule, node: Draft) -> None:
    before = dict(node.inputs), dict(node.attributes), list(node.outputs)
    try:
        rule.apply(node)
    except (IndexError, ValueError):
        # Patterns take it that a node's axes and lists fit its shapes.
        node.inputs, node.attributes, node.outputs = before
        if misfit := _mistake(_examined(node), with_shapes=True):
            raise Unmovable(f"It is not valid as it is: {misfit}") from None
        raise
    has_acted = node.is_replaced or before != (node.inputs, node.attributes, node.outputs)
    # One that mends a change of meaning is named even where it finds nothing to change.
    if has_acted or not rule.about:
        node.rules.append(rule.name)


def _finish(node: Draft) -> None:
    """Holds the node against its target as `check` would, and writes it down."""
    fragment, node.opset = node.fragment, node.target
    while len(node.outputs) > 1 and not node.outputs[-1] and not _counts_its_outputs(node):
        node.outputs.pop()
    call = _examined(node)
    if mistake := _mistake(call):
        raise Unmovable(f"In opset {node.opset}, {mistake}")
    for name, info in zip(node.outputs, call.inferred, strict=True):
        fragment.learn(name, info)
    proto = onnx.NodeProto(op_type=node.name, input=node.input_list(), output=node.outputs)
    if domain := s.graph_domain(node.domain):
        proto.domain = domain
    for name, attribute in node.attributes.items():
        if own := fragment.reference(attribute):
            proto.attribute.add(name=name, ref_attr_name=own, type=attribute.type)
        else:
            proto.attribute.append(attribute)
            proto.attribute[-1].name = name
    fragment.nodes.append(proto)


def _counts_its_outputs(node: Draft) -> bool:
    """BatchNormalization trains only with all of its outputs, even if they have no name."""
    is_variadic = any(result.many for result in node.revision.results[-1:])
    return is_variadic or (node.name == "BatchNormalization" and any(node.outputs[1:]))


def _examined(node: Draft) -> Call:
    call = node.call()
    call.outputs = ()
    nodes.verify_and_infer(call, lambda body, call: ())
    return call


def _mistake(call: Call, with_shapes: bool = False) -> str:
    """Sizes that do not fit count only on request: the node's branch may never be taken."""
    errors = (p for p in call.problems if p.severity == "error")
    return next((p.message for p in errors if with_shapes or p.rule != "shape-mismatch"), "")
