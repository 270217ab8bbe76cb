"""What one node means: what is wrong with it, and what is known of its results."""

from collections.abc import Callable, Iterator

import onnx

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._onnx.bodies import UnusableBody, function_for
from opforge._onnx.calls import Call, Values, fitted
from opforge._onnx.check import attributes, control_flow, declarations, signatures
from opforge._onnx.conditions import all_hold
from opforge._onnx.inference import binding, by_rule
from opforge._onnx.inference.folding import folded
from opforge._onnx.inference.shapes import infer_shapes, schema_of, shapeless
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.inference.stated_shapes import stated_shapes
from opforge._onnx.problems import Mismatch, Problem
from opforge._onnx.rules import rule_for
from opforge._onnx.subgraphs import branch_taken, passed_to, signature
from opforge._onnx.value_info import Shape, ValueInfo, as_stored, common_shape, refined, shape_text

# Gives the results of a function's body for a call, or raises Mismatch.
FollowBody = Callable[[onnx.FunctionProto, Call], Values]

_MOST_DESCRIBED = 6


def verify_and_infer(call: Call, follow_body: FollowBody) -> None:
    """Fills in `problems` and `inferred`. The call's subgraphs have been walked."""
    call.problems += _schema_problems(call)
    is_mistyped = any(problem.rule == "type-mismatch" for problem in call.problems)
    call.inferred = fitted(
        [] if is_mistyped else [*map(shapeless, binding.output_types(call))], len(call.declared)
    )
    if call.revision and call.revision.lifecycle != "removed" and call.is_sound:
        try:
            call.inferred = _results(call, follow_body)
        except Mismatch as mismatch:
            message = f"{code(call.name)} cannot be computed: {mismatch}"
            call.problems.append(Problem(("op_type",), mismatch.rule, message, _inputs_text(call)))


def _schema_problems(call: Call) -> Iterator[Problem]:
    revision = call.revision
    if revision and revision.lifecycle != "removed":
        found = [
            *attributes.attribute_problems(call, revision),
            *signatures.arity_problems(call, revision),
            *signatures.type_problems(call, revision),
        ]
        yield from found
        # After a mistake in the node itself, these would only say it again in other words.
        if all(problem.severity != "error" for problem in found):
            yield from attributes.conflict_problems(call, revision)
            if call.subgraphs:
                yield from control_flow.subgraph_problems(call, revision)
    elif call.function is not None:
        yield from attributes.function_attribute_problems(call, call.function)
        yield from signatures.function_arity_problems(call, call.function)


def conclude(call: Call) -> None:
    """Holds what was inferred against what the graph declares, and fills in `outputs`."""
    if call.is_sound:
        call.problems += declarations.output_problems(call)
    call.outputs = tuple(map(refined, call.inferred, call.declared))


def infer_again(verified: Call, inputs: Values, follow_body: FollowBody) -> Values | None:
    """The results of a call without problems, for inputs of the same types and other shapes.

    The schema need not be checked again. None where something is wrong, which
    `verify_and_infer` puts into words.
    """
    call = Call(
        domain=verified.domain,
        name=verified.name,
        opset=verified.opset,
        operator=verified.operator,
        revision=verified.revision,
        attributes=verified.attributes,
        inputs=inputs,
        declared=verified.declared,
        inferred=tuple([ValueInfo(info.type) for info in verified.inferred]),
    )
    conflicts = call.revision.conflicts if call.revision else ()
    if conflicts and any(all_hold(conflict.when, call) for conflict in conflicts):
        return None
    try:
        return _results(call, follow_body)
    except Mismatch:
        return None


def _results(call: Call, follow_body: FollowBody) -> Values:
    """Adds shapes and values to the types in `inferred`, for a valid call. Raises Mismatch."""
    rule = rule_for(call.domain, call.name)
    by_rule.constrain(call, rule)
    results = by_rule.infer(call, rule.shapes) if rule.shapes else _derived(call, follow_body)
    if rule.fold:
        results = folded(call, rule.fold, results)
    is_stored = call.name == "Constant" and call.domain == m.DEFAULT_DOMAIN
    return tuple(map(as_stored, results)) if is_stored else results


def _derived(call: Call, follow_body: FollowBody) -> Values:
    """Without a rule: from onnx's inference, the operator's body, or the shapes that it states."""
    schema = schema_of(call)
    stated = stated_shapes(call, call.revision) if call.revision and not schema else []
    found = None
    if schema and schema.has_type_and_shape_inference_function:
        found = infer_shapes(call, schema)
    elif body := _body(call, schema):
        # The schema has the last word on types, even where its body contradicts it.
        returned = fitted(follow_body(body, call), len(call.inferred))
        found = tuple(
            ValueInfo(a.type or b.type, b.shape)
            for a, b in zip(call.inferred, returned, strict=True)
        )
    pairs = zip(found or call.inferred, call.inferred, strict=True)
    results = tuple(a if a.type else ValueInfo(b.type, a.shape) for a, b in pairs)
    if any(shape is not None for shape in stated):
        results = tuple(map(_with_stated_shape, results, stated))
    return _from_subgraphs(call, results) if call.subgraphs else results


def _with_stated_shape(info: ValueInfo, shape: Shape | None) -> ValueInfo:
    return refined(ValueInfo(info.type, shape), ValueInfo(info.type, info.shape))


def _body(call: Call, schema: onnx.defs.OpSchema | None) -> onnx.FunctionProto | None:
    if schema:
        opsets = body_opsets(schema)
        return standard_body(call, schema, opsets[0]) if opsets else None
    try:
        return None if call.function else function_for(call)
    except UnusableBody:
        return None


def _from_subgraphs(call: Call, results: Values) -> Values:
    """The walk knows what onnx does not: which branch is taken, and what a loop leaves alone."""
    if (taken := branch_taken(call)) in call.subgraphs:
        given = fitted(call.subgraphs[taken].outputs, len(results))
        return tuple(ValueInfo(info.type, info.shape, info.items) for info in given)
    better = list(results)
    for name, subgraph in call.subgraphs.items():
        graph = signature(call, name)
        for passed, taken_in in zip(passed_to(call, name), subgraph.inputs, strict=False):
            if graph is None or passed.carried_by is None:
                continue
            index = passed.carried_by - graph.private_results
            after = subgraph.outputs[passed.carried_by].shape
            lasting = common_shape(common_shape(passed.info.shape, taken_in.shape), after)
            if index < len(better) and better[index].shape is None:
                better[index] = ValueInfo(better[index].type, lasting)
    return tuple(better)


def _inputs_text(call: Call) -> str:
    described = []
    for slot in call.input_slots()[:_MOST_DESCRIBED]:
        items = slot.info.items
        holding = f" holding {shape_text(items)}" if items and len(items) <= 8 else ""
        described.append(f"{code(slot.parameter.name)} is {slot.info}{holding}")
    return listed(described) if described else ""
