"""Runs cases on `tf.raw_ops`, in TensorFlow's own interpreter: JSON in, JSON out."""

import inspect
import json
import sys

import numpy as np
import tensorflow as tf

from tests.typescript import wire

VECTOR = tf.TensorSpec([None], tf.float32)
FUNCTIONS = {
    "twice": tf.function(lambda x: x + x, autograph=False).get_concrete_function(VECTOR),
    "negated": tf.function(lambda x: -x, autograph=False).get_concrete_function(VECTOR),
}


def definition(name):
    proto = type(FUNCTIONS[name].function_def)()
    proto.CopyFrom(FUNCTIONS[name].function_def)
    proto.signature.name = name
    return proto.SerializeToString()


def native(array):
    if isinstance(array, list):
        return list(map(native, array))
    if array.dtype != object:
        return tf.constant(array)
    encoded = [text.encode(errors="surrogateescape") for text in array.flat]
    return tf.constant(encoded, tf.string, array.shape)


def attribute(value):
    if isinstance(value, list):
        return list(map(attribute, value))
    if isinstance(value, np.ndarray):
        return tf.make_tensor_proto(native(value))
    return FUNCTIONS.get(value, value)


def plain(result):
    if isinstance(result, list | tuple):
        return list(map(plain, result))
    if not isinstance(result, tf.Tensor):
        return None
    return np.array(result.numpy(), object if result.dtype == tf.string else None)


def run(op, inputs, attributes):
    function = getattr(tf.raw_ops, op)
    names = list(inspect.signature(function).parameters)
    arguments = dict(zip(names, native(inputs), strict=False))
    for name, value in attributes.items():
        # Python's Squeeze alone renames an attribute.
        arguments["axis" if name == "squeeze_dims" else name] = attribute(value)
    # Eager Python passes neither tensors nor lists of functions as attributes.
    if op in ("Const", "StatelessCase"):
        return plain(tf.function(lambda: function(**arguments), autograph=False)())
    return plain(function(**arguments))


def outcome(case):
    try:
        return {"result": run(**case)}
    except tf.errors.OpError as error:
        return {"error": error.message}


if __name__ == "__main__":
    results = [outcome(case) for case in wire.decode(json.load(sys.stdin))]
    json.dump(wire.encode([results, list(map(definition, FUNCTIONS))]), sys.stdout)
