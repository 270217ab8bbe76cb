"""Runs in TensorFlow's interpreter: compares the generated `tf_ops` with `tf.raw_ops`.

Prints JSON: the ops that agree, and what went wrong by name.
"""

import inspect
import json
import sys

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tf_ops import ops

from opforge.runtime import CallError
from opforge.runtime import dtypes as dt

raw = tf.raw_ops
X = tf.constant([[0.9, 0.2], [0.2, 0.7]])
INTS = tf.constant([[3, 1], [2, 5]])
IMAGE = tf.reshape(tf.range(16.0), [1, 4, 4, 1])
SAMPLES = X, INTS, tf.complex(X, X), X > 0.5, tf.constant([["a b", "C"], ["1", "2"]])
DOUBLE = tf.function(lambda x: x * 2).get_concrete_function(X)
NEGATE = tf.function(lambda x: -x).get_concrete_function(X)
WINDOW = {"strides": [1, 2, 2, 1], "padding": "VALID"}

# Inputs and attributes that cover each kind of attribute and of arity.
CALLS = {
    "MatMul": ([X, X], {"transpose_b": True}),
    "LeakyRelu": ([X - 0.5], {"alpha": 0.5}),
    "Bucketize": ([X], {"boundaries": [0.1, 0.8]}),
    "Conv2D": ([IMAGE, tf.ones([2, 2, 1, 1])], WINDOW),
    "MaxPool": ([IMAGE], {"ksize": [1, 2, 2, 1], **WINDOW}),
    "Cast": ([X * 9], {"DstT": tf.int32}),
    "ArgMax": ([X, 1], {"output_type": tf.int32}),
    "Sum": ([X, [0]], {"keep_dims": True}),
    "Reshape": ([X, [4]], {}),
    "EnsureShape": ([X], {"shape": [2, None]}),
    "Const": ([], {"value": tf.make_tensor_proto([1, 2]), "dtype": tf.int32}),
    "StringJoin": ([[SAMPLES[-1], SAMPLES[-1]]], {"separator": "é"}),
    "Einsum": ([[X, X]], {"equation": "ij,jk->ki"}),
    "AddN": ([[X, X, X]], {}),
    "ConcatV2": ([[X, X], 1], {}),
    "Pack": ([[X, X]], {"axis": 1}),
    "Split": ([0, X], {"num_split": 2}),
    "SplitV": ([X, [2], 0], {"num_split": 1}),
    "Unpack": ([X], {"num": 2}),
    "TopKV2": ([X, 1], {}),
    "IdentityN": ([[X, INTS]], {}),
    "ShapeN": ([[X, IMAGE]], {}),
    "DynamicStitch": ([[tf.constant([0, 2]), tf.constant([1, 3])], [X, X * 2]], {}),
    "DynamicPartition": ([X, [1, 0]], {"num_partitions": 2}),
    "SparseSplit": ([0, [[0, 0], [1, 1]], [1.0, 2.0], [2, 2]], {"num_split": 2}),
    "DecodeCSV": ([["1,a"], [tf.constant([0]), tf.constant([""])]], {}),
    "ParseSingleExample": (
        [b"", [tf.constant([1.0])]],
        {
            "num_sparse": 0,
            "sparse_keys": [],
            "dense_keys": ["a"],
            "sparse_types": [],
            "dense_shapes": [[1]],
        },
    ),
    "PartitionedCall": ([[X]], {"Tout": [tf.float32], "f": DOUBLE}),
    "StatelessCase": ([1, [X]], {"Tout": [tf.float32], "branches": [DOUBLE, NEGATE]}),
    "StatelessRandomUniform": ([[2], [1, 2]], {}),
    "OneHot": ([[0, 1], 3, 1.0, 0.0], {}),
}


def by_raw_ops(name, inputs, attributes):
    function = getattr(raw, name)
    names = [p for p in inspect.signature(function).parameters if p not in attributes]
    return function(**dict(zip(names, inputs, strict=False)), **attributes)


def traced(function, *inputs, **attributes):
    return tf.function(lambda: function(*inputs, **attributes))()


def assert_same(found, expected):
    found, expected = tf.nest.flatten(found), tf.nest.flatten(expected)
    for a, b in zip(found, expected, strict=True):
        assert type(a) is type(b)
        if a is not None:
            np.testing.assert_array_equal(a.numpy(), b.numpy(), strict=True)


def simple_calls():
    """Ops of up to three inputs of one type that need no attribute, with a sample that suits."""
    for name in sorted(set(ops.__all__) & set(dir(raw))):
        op = op_def_registry.get(name)
        if op is None:
            continue
        kinds = {(a.type_attr, a.type, a.number_attr, a.type_list_attr) for a in op.input_arg}
        derived = {a.type_attr for a in op.input_arg}
        needs = [a for a in op.attr if a.name not in derived and not a.HasField("default_value")]
        if op.is_stateful or needs or len(kinds) != 1 or len(op.input_arg) > 3:
            continue
        if any(kinds.pop()[2:]):
            continue
        for sample in SAMPLES:
            inputs = [sample, tf.transpose(sample[::-1]), sample][: len(op.input_arg)]
            try:
                assert_same(by_raw_ops(name, inputs, {}), traced(by_raw_ops, name, inputs, {}))
            except (tf.errors.OpError, TypeError, ValueError, AssertionError):
                continue
            yield name, inputs, {}
            break


def compare(name, inputs, attributes):
    expected = traced(by_raw_ops, name, inputs, attributes)
    function = getattr(ops, name)
    assert_same(function(*inputs, **attributes), expected)
    assert_same(traced(function, *inputs, **attributes), expected)


def gradients():
    weights = tf.Variable(X)
    kernel = tf.Variable(tf.ones([2, 2, 1, 1]))

    def loss(op):
        top, bottom = op("Split", [0, op("Relu", [op("MatMul", [weights, X])])], num_split=2)
        joined = op("ConcatV2", [[top * 3, op("Tanh", [bottom])], 1])
        return op("Sum", [joined, [0, 1]]) + tf.reduce_sum(op("Conv2D", [IMAGE, kernel], **WINDOW))

    def gradient(op):
        with tf.GradientTape() as tape:
            value = loss(op)
        return tape.gradient(value, [weights, kernel])

    def generated(name, inputs, **attributes):
        return getattr(ops, name)(*inputs, **attributes)

    expected = gradient(lambda name, inputs, **attributes: by_raw_ops(name, inputs, attributes))
    assert all(tensor is not None for tensor in expected)
    assert_same(gradient(generated), expected)
    assert_same(tf.function(lambda: gradient(generated))(), expected)


def conventions():
    assert "T" not in inspect.signature(ops.AddV2).parameters
    assert "N" not in inspect.signature(ops.AddN).parameters
    assert ops.AddV2(1, tf.constant(1.5, tf.float64)).numpy() == 2.5
    assert ops.Sqrt(4).numpy() == 2
    assert ops.Cast(X, DstT=dt.int64).dtype == tf.int64
    assert ops.Const(value=np.int32([1]), dtype=np.int32).numpy() == [1]
    assert type(ops.SplitV(X, [2], 0, num_split=1)) is tuple
    assert ops.NoOp() is None
    variable = tf.Variable(1.0)
    assert ops.AssignAddVariableOp(variable, 2.0) is None
    tf.function(lambda: ops.AssignAddVariableOp(variable, 4.0))()
    assert ops.ReadVariableOp(variable, dtype=tf.float32).numpy() == 7
    assert not {"onnx", "onnx_ir", "msgspec"} & sys.modules.keys()


def mistakes():
    for call, words in [
        (lambda: ops.Sqrt(INTS), "Sqrt: input `x` cannot be int32; allowed: "),
        (lambda: ops.AddV2(X, INTS), "AddV2: input `y` makes T int32, but `x` makes it float32"),
        (lambda: ops.AddV2(INTS, 0.5), "AddV2: input `y` cannot be 0.5; allowed: int32"),
        (lambda: ops.AddN(X), "AddN: input `inputs` must be a list"),
        (lambda: ops.ConcatV2([X], 0), "ConcatV2: input `values` needs at least 2"),
        (lambda: ops.Split(0, X, num_split=0), "Split: attribute `num_split` must be at least 1"),
        (lambda: ops.MirrorPad(X, [], mode="WRAP"), "allowed: 'REFLECT', 'SYMMETRIC'"),
        (lambda: ops.Cast(X, DstT="real"), "Cast: attribute `DstT` must be a dtype"),
        (lambda: ops.ArgMax(X, 0, output_type=tf.float32), "`output_type` cannot be tf.float32"),
        (lambda: ops.PartitionedCall([X], Tout=[], f=abs), "a concrete function"),
        (lambda: ops.Assign, "reference tensors"),
    ]:
        try:
            message = f"no error, but {call()}"
        except (CallError, AttributeError) as error:
            message = str(error)
        assert words in message, message


def main():
    calls = [*simple_calls(), *((name, *call) for name, call in CALLS.items())]
    checks = [(call[0], compare, call) for call in calls]
    checks += [(check.__name__, check, ()) for check in (gradients, conventions, mistakes)]
    failures = {}
    for name, check, arguments in checks:
        try:
            check(*arguments)
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"[:400]
    print(
        json.dumps({"agree": sorted({c[0] for c in calls} - set(failures)), "failures": failures})
    )


main()
