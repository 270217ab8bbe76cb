"""Makes a call: adds it to the open graph, or runs it."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opforge import model as m
from opforge._onnx.structure import USUAL_OPSET
from opforge._onnx.tensors import numpy_dtype
from opforge.runtime._onnx import (
    attributes,
    cases,
    eager,
    inference,
    literals,
    nodes,
    operands,
    subgraphs,
    types,
)
from opforge.runtime._onnx.definitions import definition_of
from opforge.runtime._onnx.requests import Request
from opforge.runtime._onnx.scope import CURRENT, checked_name
from opforge.runtime._onnx.values import Value, eager_value, info_of, is_strong, is_value
from opforge.runtime._schema import CallError, Invocation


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


def call_standard(name: str, *inputs: Any, _name: str | None = None, **given: Any) -> Any:
    """Calls a standard operator of one result, in the opset of the open graph."""
    request = nodes.implicit_request(current_opset(), name, inputs, **given)
    request.name = _name
    return _perform(request)[0]


def _perform(request: Request) -> list[Value]:
    operands.prepare(request, in_dtype)
    scope = CURRENT.get().scope
    if scope is None:
        return eager.run(request)
    results, verdict = subgraphs.add_node(scope, request)
    for message in verdict.warnings:
        inference.warn_user(message)
    return results


def cast(value: Any, dtype: str) -> Any:
    return value if info_of(value).dtype == dtype else recast(value, dtype)


def recast(value: Any, dtype: str) -> Any:
    """Adds a Cast even to the same dtype. Its result is never weak."""
    scope = CURRENT.get().scope
    if scope is None or is_strong(value):
        return call_standard("Cast", value, to=dtype)
    return nodes.add_implicit(scope, "Cast", nodes.in_scope(scope, value), to=dtype)


def guarded(value: Any, failed: Any, reason: str) -> Any:
    """The value, unless an element of `failed` is true.

    ONNX has no assertion. An index out of bounds stops a run, and the node's name says why.
    """
    if CURRENT.get().scope is None:
        if failed.numpy().any():
            raise CallError(reason)
        return value
    zero = np.zeros(1, numpy_dtype(info_of(value).dtype))
    name = f"fails if {reason}"
    # Adding the zero would change the sign of another.
    return call_standard(
        "Sub", value, call_standard("Gather", zero, cast(failed, "int64"), _name=name)
    )


def in_dtype(given: Any, dtype: str | None) -> Any:
    """Data, a weak tensor, or a list with scalar tensors, as a value. Raises Unsuitable."""
    if isinstance(given, list | tuple) and any(map(is_value, given)):
        return _stack(given, dtype)
    if dtype is None or is_strong(given):
        return given
    data = literals.convert(literals.read(literals.as_data(given)), dtype)
    return _adapted(given, dtype) if is_value(given) else eager_value(m.TensorType(dtype), data)


def _adapted(weak: Any, dtype: str) -> Any:
    """A run fails on the values for which a known size would be refused."""
    own = info_of(weak).dtype
    if own in (dtype, "bool") or literals.family(dtype) != "int":
        return cast(weak, dtype)
    whole = (cast if weak._numpy_dtype is None else recast)(weak, "int64")
    failures = []
    if own == "float64":
        difference = call_standard("Sub", cast(whole, own), weak)
        failures.append(call_standard("Greater", call_standard("Abs", difference), 0))
    if dtype != "int64":
        limits = types.data_type(dtype)
        failures.append(call_standard("Less", whole, int(limits.min)))
        failures.append(call_standard("Greater", whole, min(int(limits.max), 2**63 - 1)))
    failed = functools.reduce(functools.partial(call_standard, "Or"), failures)
    return cast(guarded(whole, failed, f"{dtype} cannot hold a number made of sizes"), dtype)


def _stack(items: Sequence[Any], dtype: str | None) -> Value:
    """The vector of these numbers and scalar tensors. `dtype` counts where none of them has one."""
    tensors = [info_of(item) for item in items if is_value(item)]
    if wrong := next((k for k in tensors if k.shape or not k.dtype), None):
        raise literals.Unsuitable(
            f"is a list that holds {wrong}, but only numbers and scalar tensors make a vector"
        )
    dtypes = dict.fromkeys(info_of(item).dtype or "" for item in items if is_strong(item))
    if len(dtypes) > 1:
        raise literals.Unsuitable(f"holds tensors of several dtypes: {', '.join(dtypes)}")
    dtype = next(iter(dtypes), dtype) or literals.usual_array(literals.as_data(items))[0]
    parts = []
    for are_tensors, run in itertools.groupby(items, is_value):
        if are_tensors:
            parts += [_as_vector(in_dtype(item, dtype)) for item in run]
        elif (numbers := literals.read(list(run))).array.ndim == 1:
            parts.append(literals.convert(numbers, dtype))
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
        # A call would take a weak float64 for a Python float, and narrow it.
        is_narrowed = not is_strong(scalar) and info_of(scalar).dtype == "float64"
        kept = recast(scalar, "float64") if is_narrowed else scalar
        made[key] = scalar, call_standard("Reshape", kept, [1])
    return made[key][1]
