"""Runs an operator through one of Paddle's two sets of dynamic-graph functions.

Those of the registry take their attributes by name, and those of ops.yaml take all by position.
"""

import functools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops
from paddle.base import core, framework

from opforge.runtime import _lists
from opforge.runtime._attributes import PLAIN_KINDS, Kind, checked, dtype_name, shown
from opforge.runtime._schema import Attribute, Invocation, Operator, Slot


def _dtype(value: Any) -> Any:
    if isinstance(value, core.DataType):
        return value
    name = dtype_name(value) or value
    return getattr(core.DataType, name.upper(), None) if isinstance(name, str) else None


def _int(value: Any) -> Any:
    """The registry has no dtype attributes, only ints that hold a dtype's code."""
    if isinstance(value, core.VarDesc.VarType):
        return int(value)
    if isinstance(value, core.DataType) or dtype_name(value):
        code = framework.paddle_type_to_proto_type.get(_dtype(value))
        return None if code is None else int(code)
    return PLAIN_KINDS["int"].convert(value)


def _or_tensor(kind: Kind) -> Kind:
    return Kind(f"{kind.words} or a tensor", lambda v: v if _is_tensor(v) else kind.convert(v))


_KINDS = PLAIN_KINDS | {
    "dtype": Kind("a dtype, such as `paddle.float32`", _dtype),
    "int": Kind(PLAIN_KINDS["int"].words, _int),
}
_KINDS_OR_TENSORS = {name: _or_tensor(kind) for name, kind in _KINDS.items()}


def run(call: Invocation, given: Collection[str]) -> Any:
    operator = call.operator
    _lists.wanted_results(call)
    inputs = _convert_inputs(call)
    attributes, spelt_out = {}, {}
    for keyword, value in call.attributes.items():
        attribute = operator.attributes[keyword]
        attributes[attribute.name] = _attribute(operator, attribute, value)
        if keyword in given:
            spelt_out[attribute.name] = attributes[attribute.name]
    if operator.argument_order is None and hasattr(_legacy_C_ops, operator.name):
        try:
            return _lists.returned(call, _call_by_name(call, inputs, spelt_out))
        except ValueError as error:
            # Where a kernel takes wider attributes than its OpProto says, only the other set works.
            if "paddle::get failed" not in str(error) or not hasattr(_C_ops, operator.name):
                raise
    # The `abs` of the domain `paddle.sparse` is the function `sparse_abs`.
    _, in_family, family = operator.domain.partition("paddle.")
    name = f"{family}_{operator.name}" if in_family else operator.name
    function = getattr(_C_ops, name, None) or getattr(_C_ops, f"{name}_", None)
    if function is None:
        raise operator.error(f"Paddle {paddle.__version__} has no function that runs it")
    arguments = inputs | attributes
    results = function(*(arguments[name] for name in operator.argument_order or arguments))
    results = results if isinstance(results, tuple) else [results]
    if len(results) < _lists.wanted_results(call):
        missing = operator.results[len(results)].name
        raise operator.error(f"Paddle {paddle.__version__} does not give its result `{missing}`")
    return _lists.returned(call, results)


def _is_tensor(value: object) -> bool:
    return isinstance(value, paddle.Tensor | paddle.pir.Value)


def _attribute(operator: Operator, attribute: Attribute, value: Any) -> Any:
    if attribute.takes_tensor and _is_tensor(value):
        return value
    value = checked(
        operator, attribute, value, _KINDS_OR_TENSORS if attribute.takes_tensor else _KINDS
    )
    if value is None and attribute.kind == "place":
        return framework._current_expected_place()
    return list(value or ()) if attribute.many else value


def _convert_inputs(call: Invocation) -> dict[str, Any]:
    slots = call.operator.inputs
    inputs = [_lists.items_of(call, *pair) for pair in zip(slots, call.inputs, strict=True)]
    tensors = (item for items in inputs for item in items if isinstance(item, paddle.Tensor))
    floating = next((tensor.dtype for tensor in tensors if paddle.is_floating_point(tensor)), None)

    def convert(slot: Slot, item: Any) -> Any:
        if _is_tensor(item):
            return item
        try:
            tensor = paddle.to_tensor(item)
        except (TypeError, ValueError) as error:
            problem = (
                f"input `{slot.name}` must be a tensor, an array or numbers, not {shown(item)}"
            )
            raise call.operator.error(problem) from error
        follows = paddle.is_floating_point(tensor) and not isinstance(item, np.ndarray)
        return paddle.to_tensor(item, floating) if follows else tensor

    converted: dict[str, Any] = {}
    for slot, items, given in zip(slots, inputs, call.inputs, strict=True):
        made = [convert(slot, item) for item in items]
        converted[slot.name] = None if given is None else made if slot.many else made[0]
    return converted


@functools.cache
def _signatures() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The names of each function's arguments, and of its results."""
    return _legacy_C_ops.get_core_ops_args_info(), _legacy_C_ops.get_core_ops_returns_info()


def _call_by_name(
    call: Invocation, inputs: dict[str, Any], attributes: dict[str, Any]
) -> Sequence[Any]:
    operator = call.operator
    slots = {slot.name: slot for slot in operator.results}
    takes, gives = (names.get(operator.name) for names in _signatures())
    takes, gives = list(inputs) if takes is None else takes, gives or list(slots)
    for name, tensor in inputs.items():
        if tensor is not None and name not in takes:
            raise operator.error(f"input `{name}` works only in a static program; leave it out")
    _require_results(call, gives)
    arguments = []
    for name in takes:
        if name in inputs:
            arguments.append(inputs[name])
        elif name in slots and name.removesuffix("Out") in inputs:  # It updates that input.
            arguments.append(inputs[name.removesuffix("Out")])
        elif name in slots and not slots[name].many:
            arguments.append(core.eager.Tensor())
        elif name in slots or name.removesuffix("Num") in slots:
            count = _count(call, name, inputs, attributes)
            arguments.append(
                [core.eager.Tensor() for _ in range(count)] if name in slots else count
            )
        else:
            raise operator.error(f"Paddle {paddle.__version__} has other inputs for it: {takes}")
    pairs = (item for pair in attributes.items() if pair[1] is not None for item in pair)
    results = getattr(_legacy_C_ops, operator.name)(*arguments, *pairs)
    named = dict(zip(gives, results if isinstance(results, tuple) else [results], strict=False))
    # Paddle's own names for its functions' results have no hyphens.
    return [named.get(name.replace("-", "_"), named.get(name)) for name in slots]


def _require_results(call: Invocation, gives: Sequence[str]) -> None:
    """Functions leave some optional results out. A name that we lack shows that one was renamed."""
    slots = call.operator.results
    given = [name.replace("-", "_") for name in gives]
    renamed = set(given) - {slot.name.replace("-", "_") for slot in slots}
    for slot in slots[: _lists.wanted_results(call)]:
        if slot.name.replace("-", "_") not in given and (renamed or not slot.optional):
            raise call.operator.error(
                f"Paddle {paddle.__version__} has no result `{slot.name}` for it, "
                f"only {', '.join(gives)}; generate the package from this version"
            )


def _count(call: Invocation, name: str, inputs: dict[str, Any], attributes: dict[str, Any]) -> int:
    """The length of a list of results, which the registry does not say how to find."""
    operator = call.operator
    lists = [len(tensors) for tensors in inputs.values() if isinstance(tensors, list)]
    derived = attributes.get("num") or len(attributes.get("sections") or ())
    if operator.name in ("unbind", "unstack"):
        derived = inputs["X"].shape[attributes.get("axis") or 0]
    asked = call.outputs if _lists.is_lone_list(operator.results) else None
    if derived and asked not in (None, derived):
        raise operator.error(f"`_outputs` is {asked}, but it gives {derived}")
    count = derived or asked or next(iter(lists), None)
    if not isinstance(count, int) or count < 0:
        raise operator.error(f"the number of results in `{name}` is unknown; give `_outputs`")
    return count
