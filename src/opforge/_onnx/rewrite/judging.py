"""What it takes to make the nodes of one call legal: nothing, a rewrite, or a refusal."""

import dataclasses
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import listed
from opforge._catalog.runtime_names import is_onnxruntimes
from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.driver import Driver, Legal
from opforge._onnx.rewrite.expansion import inline
from opforge._onnx.rewrite.fragment import Context, Fragment, Rewrite, Site
from opforge._onnx.rewrite.node import Node, by_parameter, invalid, mistake_in
from opforge._onnx.rewrite.node_changes import changes_affecting, doubtful_steps
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refusal, Refused
from opforge._onnx.rewrite.splicing import require_holdable
from opforge._onnx.targets.target import Obstacle
from opforge._onnx.value_types import OMITTED

Outcome = Rewrite | Refusal | None


class Judgement(NamedTuple):
    """`obstacles` are what the target has against the node, if its opset is not in the way."""

    outcome: Outcome
    obstacles: tuple[Obstacle, ...] = ()


def judge(call: Call, site: Site, context: Context, patterns: PatternSet) -> Judgement:
    """The outcome is None where the call's nodes can stay as they are."""
    opset = context.target.opsets.get(call.domain, call.opset)
    if call.function is not None or call.operator is None or call.opset is None or opset is None:
        return _without_operator(call, site, context, patterns, opset)
    operator = call.operator
    if call.revision is None or call.revision.origin != "onnxruntime":
        operator = context.operator(call.domain, call.name) or operator
    # ONNX Runtime has some operators in opsets before the standard does, with the same meaning.
    revision, goal = call.revision or operator.revisions[0], operator.at(opset)
    if (steps := doubtful_steps(operator, revision, goal)) and revision.origin == "onnx":
        versions = listed(map(str, steps))
        cause = f"Its docs changed at version {versions}, and nobody has reviewed that step"
        return Judgement(Refusal(cause))
    call = dataclasses.replace(call, operator=operator, revision=revision)
    changes = context.changes(operator, revision, goal) if opset != call.opset else []
    obstacles: tuple[Obstacle, ...] = ()
    if not changes_affecting(call, changes, goal, trust_types=True):
        moved = dataclasses.replace(call, opset=opset, revision=goal)
        if not (obstacles := tuple(context.target.obstacles(moved))):
            return Judgement(None)
    try:
        return Judgement(_rewritten(call, site, context, patterns), obstacles)
    except Refused as refused:
        return Judgement(refused.refusal, obstacles)


def _without_operator(
    call: Call, site: Site, context: Context, patterns: PatternSet, opset: int | None
) -> Judgement:
    if call.function is None and call.opset != opset:
        if call.opset is None:
            return Judgement(Refusal("Its domain is not imported, so it has no opset to move from"))
        return Judgement(Refusal("No source has this operator, so it is not known what changed"))
    if not (obstacles := tuple(context.target.obstacles(call))):
        return Judgement(None)
    if call.function is None:
        cause = "No source has this operator, so nothing is known to take its place"
        cause += "; install an onnxruntime that has it" * is_onnxruntimes(
            call.domain, call.name, None
        )
        return Judgement(Refusal(cause, obstacle=obstacles[0]), obstacles)
    try:
        return Judgement(_rewritten(call, site, context, patterns), obstacles)
    except Refused as refused:
        return Judgement(refused.refusal._replace(obstacle=obstacles[0]), obstacles)


def _rewritten(call: Call, site: Site, context: Context, patterns: PatternSet) -> Rewrite:
    attributes = dict(settings.given_by(call))
    fragment = Fragment(context, site, dict(attributes))
    driver = Driver(fragment, patterns)
    inputs, outputs = (
        ["" if info.type is OMITTED else fragment.value("", info) for info in values]
        for values in (call.inputs, call.outputs)
    )
    fragment.inputs = inputs
    # A node that nothing reads is still the model's, so it stays whole.
    if any(name and position not in site.unused for position, name in enumerate(outputs)):
        fragment.unused.update(outputs[position] for position in site.unused)
    if call.function is not None:
        b = Builder(fragment, driver.legalise_graph)
        values = [*inline(b, call.function, *inputs, **attributes), *[""] * len(outputs)]
        wanted = [name and value for name, value in zip(outputs, values, strict=False)]
        legal = Legal(*driver.legalise_graph(b, wanted), rules=("inline-function",))
    else:
        assert call.operator and call.revision and call.opset is not None
        opset = max(call.opset, call.revision.since)
        named = by_parameter(call.revision, inputs)
        node = Node(fragment, call.domain, call.operator, opset, named, outputs, attributes)
        node.subgraphs = dict(call.subgraphs)
        if mistake := mistake_in(verified := node.verified()):
            raise invalid(mistake)
        legal = driver.legalise(node, verified)
    is_constant = (call.domain, call.name) == (m.DEFAULT_DOMAIN, "Constant")
    if legal.nodes or not is_constant or site.is_in_function:
        nodes, results = driver.with_own_outputs(legal.nodes, legal.outputs)
        legal = legal._replace(nodes=nodes, outputs=results)
    return _finished(fragment, legal)


def _finished(fragment: Fragment, legal: Legal) -> Rewrite:
    everything = list(s.all_nodes(legal.nodes))
    read = {*legal.outputs, *(name for proto in everything for name in proto.input[:])}
    constants = {name: tensor for name, tensor in fragment.constants.items() if name in read}
    opsets = fragment.context.opsets
    if fragment.site.is_in_function:
        require_holdable(
            constants, opsets.get(m.DEFAULT_DOMAIN, s.USUAL_OPSET), fragment.context.load
        )
    domains = sorted({s.domain_name(proto.domain) for proto in everything})
    heirs = (position for position, proto in enumerate(legal.nodes) if proto is legal.heir)
    return Rewrite(
        nodes=legal.nodes,
        constants=constants,
        inputs=fragment.inputs,
        outputs=legal.outputs,
        heir=next(heirs, len(legal.nodes) - 1),
        imports={domain: opsets[domain] for domain in domains},
        rules=legal.rules,
        weights=fragment.weights,
    )


def as_written(call: Call, node: onnx.NodeProto) -> Call:
    """Nodes share a call though their tensors differ in weights, which a rewrite may read."""
    own = {s.text_of(a.name): a for a in node.attribute if a.HasField("t")}
    return dataclasses.replace(call, attributes={**call.attributes, **own}) if own else call
