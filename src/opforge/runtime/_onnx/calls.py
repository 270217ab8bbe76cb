"""Checks a call, then adds it to the open graph or runs it."""

from collections.abc import Collection
from typing import Any

from opforge.runtime._onnx import attributes, eager, nodes
from opforge.runtime._onnx.operands import Binding
from opforge.runtime._onnx.opsets import USUAL_OPSET
from opforge.runtime._onnx.scope import CURRENT
from opforge.runtime._onnx.values import Value
from opforge.runtime._schema import Invocation


def call(made: Invocation, given: Collection[str], opset: int) -> Any:
    operator = made.operator
    checked, named = attributes.read(made, given)
    binding = Binding(operator, named)
    operands = binding.operands(made.inputs)
    results = _perform(nodes.Request(operator, opset, operands, checked, binding, made.outputs))
    if len(results) == 1 and not operator.results[0].many:
        return results[0]
    return tuple(results) if operator.results else None


def call_standard(name: str, *inputs: Any, **given: int) -> Any:
    """Calls a standard operator of one result, in the opset of the open graph."""
    scope = CURRENT.get()
    opset = scope.opsets.standard if scope else USUAL_OPSET
    return _perform(nodes.implicit_request(opset, name, inputs, **given))[0]


def _perform(request: nodes.Request) -> list[Value]:
    scope = CURRENT.get()
    return eager.run(request) if scope is None else nodes.add_node(scope, request)
