"""Makes a call: adds it to the open graph, or runs it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from opforge._onnx.structure import USUAL_OPSET
from opforge.runtime._onnx import (
    attributes,
    cases,
    eager,
    inference,
    literals,
    nodes,
    operands,
    subgraphs,
)
from opforge.runtime._onnx.definitions import definition_of
from opforge.runtime._onnx.requests import Request
from opforge.runtime._onnx.scope import CURRENT, checked_name
from opforge.runtime._onnx.values import Value, info_of, is_value
from opforge.runtime._schema import Invocation


def call(made: Invocation, given: Mapping[str, Any], opset: int) -> Any:
    operator, name = made.operator, given.get("_name")
    definition = definition_of(operator)
    settings = attributes.read(definition, made, given) if made.attributes else {}
    if operator.cases:
        # Without a body for the value, the call goes on to be refused for that value.
        choosers = (name for name, _ in operator.cases[0].values if name in settings)
        protos = {chooser: attributes.to_proto(settings[chooser]) for chooser in choosers}
        definition = cases.chosen(operator, protos) or definition
        settings = attributes.read(definition, made, given)
    name = None if name is None else checked_name(name)
    results = _perform(Request(definition, opset, list(made.inputs), settings, made.outputs, name))
    if len(results) == 1 and not operator.results[0].many:
        return results[0]
    return tuple(results) if operator.results else None


def current_opset() -> int:
    scope = CURRENT.get().scope
    return scope.root.opsets.standard if scope else USUAL_OPSET


def call_standard(name: str, *inputs: Any, **given: Any) -> Any:
    """Calls a standard operator of one result, in the opset of the open graph."""
    return _perform(nodes.implicit_request(current_opset(), name, inputs, **given))[0]


def _perform(request: Request) -> list[Value]:
    operands.prepare(request, stack)
    scope = CURRENT.get().scope
    if scope is None:
        return eager.run(request)
    results, verdict = subgraphs.add_node(scope, request)
    for message in verdict.warnings:
        inference.warn_user(message)
    return results


def stack(items: Sequence[Any]) -> Value:
    """The vector of these numbers and scalar tensors. Raises Unsuitable."""
    tensors = [info_of(item) for item in items if is_value(item)]
    if wrong := next((k for k in tensors if k.shape or not k.dtype), None):
        raise literals.Unsuitable(
            f"is a list that holds {wrong}, but only numbers and scalar tensors make a vector"
        )
    if len(dtypes := dict.fromkeys(info.dtype or "" for info in tensors)) > 1:
        raise literals.Unsuitable(f"holds tensors of several dtypes: {', '.join(dtypes)}")
    parts = []
    for are_tensors, run in itertools.groupby(items, is_value):
        if are_tensors:
            parts += [_as_vector(item) for item in run]
        elif (numbers := literals.read(list(run))).array.ndim == 1:
            parts.append(literals.convert(numbers, *dtypes))
        else:
            raise literals.Unsuitable("has rows of different lengths")
    vector: Value = call_standard("Concat", *parts, axis=0) if len(parts) > 1 else parts[0]
    return vector


def _as_vector(scalar: Value) -> Any:
    # Unlike Unsqueeze, Reshape has the same inputs in every opset.
    scope = CURRENT.get().scope
    made = scope.made if scope else {}
    key = "vector", id(scalar)
    if key not in made:
        made[key] = scalar, call_standard("Reshape", scalar, [1])
    return made[key][1]
