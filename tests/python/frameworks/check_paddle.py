"""Runs in Paddle's interpreter: compares generated packages with Paddle's public functions.

`registry_ops` comes from the installed registry, and `yaml_ops` from an ops.yaml. The argument says
which to check. Prints JSON: the operators that agree, and what went wrong by name.
"""

import functools
import importlib
import json
import sys

import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops
from paddle.nn import functional as F

from opforge.runtime import CallError

PACKAGE = sys.argv[1]
ops = importlib.import_module(f"{PACKAGE}.ops")
X = paddle.to_tensor([[0.9, 0.2], [0.2, 0.7]])
Y = paddle.to_tensor([[0.5, 0.2], [0.8, 0.3]])
INTS = paddle.to_tensor([[1, 0], [0, 1]])
ROW = paddle.to_tensor([1, 0])
IMAGE = paddle.arange(16.0).reshape([1, 1, 4, 4])
KERNEL = paddle.ones([1, 1, 2, 2])

UNARY = """abs acos acosh angle asin asinh atan atanh ceil celu cholesky conj cos cosh digamma elu
    erf erfinv exp expm1 floor gammaln gelu i0 i0e i1 i1e inverse lgamma log log10 log1p log2
    log_softmax reciprocal relu relu6 round rsqrt selu sigmoid sign silu sin sinh softplus
    softshrink softsign sqrt square stanh tan tanh trace trunc diagonal"""
BINARY = "atan2 copysign dist dot kron nextafter"
LOGICAL = "logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor"
COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"


def same_named(names, *inputs):
    def public(name):
        return getattr(paddle, name, None) or getattr(F, name, None) or getattr(paddle.linalg, name)

    return {name: (inputs, {}, public(name)(*inputs)) for name in names.split()}


def shared_calls():
    return {
        **same_named(UNARY, X),
        **same_named(BINARY, X, Y),
        **same_named(LOGICAL, X > 0.5, Y > 0.4),
        "where": ([X > 0.5, X, Y], {}, paddle.where(X > 0.5, X, Y)),
        "lerp": ([X, Y, Y], {}, paddle.lerp(X, Y, Y)),
        "addmm": ([X, X, Y], {}, paddle.addmm(X, X, Y)),
        "flip": ([X], {"axis": [1]}, paddle.flip(X, [1])),
        "roll": ([X], {"shifts": [1], "axis": [0]}, paddle.roll(X, 1, 0)),
        "scale": ([X], {"scale": 2, "bias": 1, "bias_after_scale": False}, (X + 1) * 2),
        "gather_nd": ([X, INTS], {}, paddle.gather_nd(X, INTS)),
        "argsort": ([X], {"descending": True}, (X.sort(descending=True), X.argsort(-1, True))),
        "concat": ([[X, Y]], {"axis": 1}, paddle.concat([X, Y], 1)),
        "stack": ([[X, Y, X]], {}, paddle.stack([X, Y, X])),
        "unbind": ([X], {"axis": 1}, tuple(paddle.unbind(X, 1))),
        "unstack": ([X], {"num": 2}, tuple(paddle.unstack(X))),
        "meshgrid": ([[X[0], Y[0]]], {}, tuple(paddle.meshgrid(X[0], Y[0]))),
        "broadcast_tensors": ([[X, Y[0]]], {}, tuple(paddle.broadcast_tensors([X, Y[0]]))),
        "pixel_unshuffle": ([IMAGE], {"downscale_factor": 2}, F.pixel_unshuffle(IMAGE, 2)),
        "qr": ([X], {"mode": "complete"}, tuple(paddle.linalg.qr(X, "complete"))),
    }


def registry_calls():
    elementwise = {"add": X + Y, "sub": X - Y, "mul": X * Y, "div": X / Y, "pow": X**Y}
    reductions = {name: getattr(paddle, name)(X, 0) for name in ("sum", "mean", "max", "prod")}
    pool = {"ksize": [2, 2], "strides": [2, 2], "pooling_type": "avg"}
    sparse = X.to_sparse_coo(2)
    return {
        **same_named(COMPARISONS, X, Y),
        **same_named("softmax leaky_relu logit", X),
        "kthvalue": ([X], {"k": 1}, tuple(paddle.kthvalue(X, 1))),
        **{f"elementwise_{name}": ([X, Y], {}, want) for name, want in elementwise.items()},
        **{f"reduce_{name}": ([X], {"dim": [0]}, want) for name, want in reductions.items()},
        "matmul_v2": ([X, Y], {"trans_y": True}, X @ Y.T),
        "cast": ([X * 9], {"in_dtype": 5, "out_dtype": paddle.int32}, (X * 9).astype("int32")),
        "fill_constant": ([], {"shape": [2], "value": 1.5}, paddle.full([2], 1.5)),
        "assign_value": (
            [],
            {"shape": [2], "dtype": 5, "values": [1.0, 2.0]},
            paddle.arange(1.0, 3),
        ),
        "sum": ([[X, Y, X]], {}, X + Y + X),
        "split": ([X], {"num": 2, "axis": 1}, tuple(paddle.split(X, 2, 1))),
        "top_k_v2": ([X], {"k": 1}, tuple(paddle.topk(X, 1))),
        "conv2d": ([IMAGE, KERNEL], {"strides": [2, 2]}, F.conv2d(IMAGE, KERNEL, stride=2)),
        "pool2d": ([IMAGE], pool, F.avg_pool2d(IMAGE, 2)),
        "reshape2": ([X], {"shape": [4]}, (X.reshape([4]), ...)),
        "layer_norm": ([X, None, Y[0]], {}, (F.layer_norm(X, 2, None, Y[0]), ..., ...)),
        "sgd": ([X.clone(), [0.5], Y], {}, X - Y * 0.5),
        "sparse_to_dense": ([sparse], {}, X),
    }


def yaml_calls():
    return {
        **{name: ([X], {"axis": [0]}, getattr(paddle, name)(X, 0)) for name in ("sum", "mean")},
        **same_named("isnan isinf isfinite det nonzero", X),
        **same_named("fmax fmin bmm", X[None], Y[None]),
        "cast": ([X * 9], {"dtype": paddle.int32}, (X * 9).astype("int32")),
        "full": ([], {"shape": [2], "value": 3, "dtype": "int64"}, paddle.full([2], 3, "int64")),
        "clip": ([X], {"min": Y[0, 0], "max": 0.8}, paddle.clip(X, 0.5, 0.8)),
        "reshape": ([X], {"shape": [ROW[0], 4]}, X.reshape([1, 4])),
        "transpose": ([Y], {"perm": [1, 0]}, Y.T),
        "split_with_num": ([X], {"num": 2, "axis": 1}, tuple(paddle.split(X, 2, 1))),
        "topk": ([X], {"k": 1}, tuple(paddle.topk(X, 1))),
        "layer_norm": ([X, None, Y[0]], {}, F.layer_norm(X, 2, None, Y[0])),
        "tril": ([X], {"diagonal": 0}, paddle.tril(X)),
        "cumsum": ([X], {"axis": 0}, paddle.cumsum(X, 0)),
        "pow": ([X], {"y": 3}, X**3),
        "one_hot": ([ROW], {"num_classes": 3}, F.one_hot(ROW, 3)),
        "index_select": ([Y, ROW], {"axis": 1}, paddle.index_select(Y, ROW, 1)),
    }


def assert_same(found, expected):
    if isinstance(expected, tuple):
        assert type(found) is tuple
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif expected is not ...:
        assert isinstance(found, paddle.Tensor)
        np.testing.assert_allclose(found.numpy(), expected.numpy(), 1e-6, strict=True)


def compare(name, inputs, attributes, expected):
    assert_same(getattr(ops, name)(*inputs, **attributes), expected)


def gradients():
    x = paddle.to_tensor(X.numpy(), stop_gradient=False)
    ops.concat([ops.tanh(x), ops.square(x)], axis=0).sum().backward()
    assert_same(x.grad, 1 - X.tanh() ** 2 + 2 * X)


def conventions():
    assert ops.atan2(X.astype("float64"), [[0.1, 0.1], [0.1, 0.1]]).dtype == paddle.float64
    assert_same(ops.relu(X.numpy()), X)
    assert not {"onnx", "onnx_ir", "msgspec"} & sys.modules.keys()
    if PACKAGE == "registry_ops":
        runnable = {name.rstrip("_") for name in (*dir(_legacy_C_ops), *dir(_C_ops))}
        assert {name.rstrip("_") for name in ops.__all__} <= runnable


def mistakes():
    for call, words in [
        (lambda: ops.relu(None), "is required"),
        (lambda: ops.relu(object()), "must be a tensor"),
        (lambda: ops.concat(X), "must be a list of tensors"),
        (lambda: ops.flip(X, axis="0"), "flip: attribute `axis` must be a list"),
        (lambda: ops.log_softmax(X, axes=0), "did you mean `axis`"),
        (lambda: ops.unbind(X, _outputs=3), "`_outputs` is 3, but it gives 2"),
    ]:
        try:
            message = f"no error, but {call()}"
        except CallError as error:
            message = str(error)
        assert words in message, message


def main():
    calls = shared_calls() | (registry_calls() if PACKAGE == "registry_ops" else yaml_calls())
    checks = {name: functools.partial(compare, name, *call) for name, call in calls.items()}
    checks |= {check.__name__: check for check in (gradients, conventions, mistakes)}
    failures = {}
    for name, check in checks.items():
        try:
            check()
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"[:400]
    print(json.dumps({"agree": sorted(calls.keys() - failures.keys()), "failures": failures}))


main()
