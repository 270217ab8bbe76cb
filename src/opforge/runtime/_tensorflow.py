"""Runs an op as TensorFlow's own generated wrappers do, eagerly or into the graph being traced.

`tf.raw_ops` will not do: it renames arguments, and lacks the ops of custom libraries.
"""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.python.eager import context, execute
from tensorflow.python.framework import op_def_library

from opforge.runtime import _lists
from opforge.runtime._attributes import PLAIN_KINDS, Kind, checked, dtype_name, shown
from opforge.runtime._schema import Attribute, Invocation, Operator, Slot

_CONVERSION_ERRORS = (TypeError, ValueError, OverflowError)


def _dtype(value: Any) -> str | None:
    try:
        return str(tf.as_dtype(dtype_name(value) or value).name)
    except _CONVERSION_ERRORS:
        return None


def _shape(value: Any) -> Any:
    try:
        return tf.TensorShape(value)
    except _CONVERSION_ERRORS:
        return None


def _tensor(value: Any) -> Any:
    try:
        return value if isinstance(value, TensorProto) else tf.make_tensor_proto(value)
    except _CONVERSION_ERRORS:
        return None


def _function(value: Any) -> Any:
    is_traced = isinstance(value, str) or hasattr(value, "add_to_graph")
    return value if is_traced else None


_KINDS = PLAIN_KINDS | {
    "dtype": Kind("a dtype, such as `tf.float32`", _dtype),
    "shape": Kind("a shape", _shape),
    "tensor": Kind("an array or a TensorProto", _tensor),
    "function": Kind("a concrete function, as `get_concrete_function` gives", _function),
}
# From the checked form to the one that TensorFlow's executor and gradients take.
_STORED = {
    "dtype": lambda name: tf.as_dtype(name).as_datatype_enum,
    "shape": lambda shape: None if shape.rank is None else shape.as_list(),
    "string": tf.compat.as_bytes,
}


def run(call: Invocation) -> Any:
    operator = call.operator
    _lists.wanted_results(call)
    values = {}
    for keyword, value in call.attributes.items():
        attribute = operator.attributes[keyword]
        if (value := checked(operator, attribute, value, _KINDS)) is not None:
            values[attribute.name] = value
    stated = set(values)
    inputs = _convert_inputs(call, values)
    stored = {
        a.name: _stored(a, values[a.name]) for a in operator.attributes.values() if a.name in values
    }
    flat_inputs = [tensor for tensors in inputs for tensor in tensors]
    flat_attributes = tuple(itertools.chain.from_iterable(stored.items()))
    sizes = [_size(slot, values) for slot in operator.results]

    def add_node() -> list[Any]:
        keywords = {name: stored[name] for name in stated}
        for slot, tensors in zip(operator.inputs, inputs, strict=True):
            keywords[slot.name] = tensors if slot.many else tensors[0]
        if "name" in keywords:  # That one names the node.
            keywords["name_"] = keywords.pop("name")
        return list(op_def_library._apply_op_helper(operator.name, **keywords)[3])

    if not tf.executing_eagerly():
        flat = add_node()
    elif any(a.kind == "tensor" and a.name in stated for a in operator.attributes.values()):
        # The eager executor takes no tensor attributes.
        flat = tf.function(add_node, autograph=False)()
    else:
        flat = execute.execute(
            operator.name.encode(), sum(sizes), flat_inputs, flat_attributes, context.context()
        )
    if flat and execute.must_record_gradient():
        execute.record_gradient(operator.name, flat_inputs, flat_attributes, flat)
    rest = iter(flat or ())
    results = [
        list(itertools.islice(rest, size)) if slot.many else next(rest)
        for slot, size in zip(operator.results, sizes, strict=True)
    ]
    return _lists.returned(call, results)


def _stored(attribute: Attribute, value: Any) -> Any:
    store: Any = _STORED.get(attribute.kind, lambda item: item)
    return list(map(store, value)) if attribute.many else store(value)


def _size(slot: Slot, values: dict[str, Any]) -> int:
    if slot.many is None:
        return 1
    count = next((values[name] for name in slot.many.count_from if name in values), 0)
    return count if isinstance(count, int) else len(count)


def _convert_inputs(call: Invocation, values: dict[str, Any]) -> list[list[Any]]:
    """The tensors of each input. Adds the attributes that follow from them to `values`."""
    operator = call.operator
    slots = operator.inputs
    inputs = [_lists.items_of(call, *pair) for pair in zip(slots, call.inputs, strict=True)]
    sources: dict[str, str] = {}

    def derive(name: str, value: object, slot: Slot) -> None:
        source = sources.setdefault(name, slot.name)
        if values.setdefault(name, value) != value:
            raise operator.error(
                f"input `{slot.name}` makes {name} {value}, but `{source}` makes it {values[name]}"
            )

    # Tensors set the dtypes that arrays follow, and arrays those that Python's values follow.
    places = [(s, i) for s, items in enumerate(inputs) for i in range(len(items))]
    for s, i in sorted(places, key=lambda place: _softness(inputs[place[0]][place[1]])):
        slot = slots[s]
        shared = slot.type in operator.variables and (not slot.many or slot.many.homogeneous)
        wanted = values.get(slot.type) if shared else None
        tensor = inputs[s][i] = _convert(operator, slot, inputs[s][i], wanted)
        if shared:
            derive(slot.type, tensor.dtype.base_dtype.name, slot)
    for slot, tensors in zip(slots, inputs, strict=True):
        if slot.many and slot.many.count_from:
            dtypes = tuple(tensor.dtype.base_dtype.name for tensor in tensors)
            derive(slot.many.count_from[0], len(dtypes) if slot.many.homogeneous else dtypes, slot)
    return inputs


def _softness(item: object) -> int:
    return 0 if tf.is_tensor(item) else 1 if isinstance(item, np.ndarray) else 2


def _convert(operator: Operator, slot: Slot, item: Any, wanted: str | None) -> Any:
    allowed = operator.allowed(slot)
    what = f"input `{slot.name}`"
    if allowed == ("resource",) and isinstance(item, tf.Variable):
        return item.handle
    try:
        if tf.is_tensor(item):
            tensor = tf.convert_to_tensor(item)
        elif wanted or len(allowed) == 1:
            tensor = tf.convert_to_tensor(item, wanted or allowed[0])
        else:
            tensor = _from_data(operator, slot, item)
    except _CONVERSION_ERRORS as error:
        choices = [wanted] if wanted else allowed or ["any tensor"]
        raise operator.not_allowed(what, shown(item), choices) from error
    if allowed and tensor.dtype.base_dtype.name not in allowed:
        raise operator.not_allowed(what, tensor.dtype.name, allowed)
    return tensor


def _from_data(operator: Operator, slot: Slot, item: Any) -> Any:
    """An array keeps its dtype. Python's values take the op's default, or one that it allows."""
    if isinstance(item, np.ndarray | np.generic):
        return tf.convert_to_tensor(item)
    attribute = operator.attributes.get(slot.type)
    default = attribute.default if attribute and not attribute.many else None
    tensor = tf.convert_to_tensor(item, dtype_hint=default and tf.as_dtype(default))
    allowed = operator.allowed(slot)
    if not allowed or tensor.dtype.name in allowed:
        return tensor
    wider = ("int64",) * tensor.dtype.is_integer + ("float32", "float64", "complex64")
    return tf.convert_to_tensor(item, dtype_hint=next(filter(allowed.__contains__, wider), None))
