"""For the reference evaluator: the operators of opsets 1 to 6, as their own docs define them.

ONNX Runtime runs none of these opsets, and the evaluator gives most of them their newest meaning.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

_FIRST_MODERN = 7
_HINTS = ("consumed_inputs", "output_sequence")


def _stock(name: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
    """The evaluator's own operator, in the first opset where it has no quirks."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    results = [f"y{i}" for i in range(outputs)]
    node = onnx.helper.make_node(name, names, results, **attributes)
    feeds = {name: x for name, x in zip(names, inputs, strict=True) if name}
    return ReferenceEvaluator(node, opsets={"": 13}).run(None, feeds)


def _binary(name: str, a: Any, b: Any, broadcast: int, axis: int | None = None) -> Any:
    if broadcast and axis is not None and b.size != 1:
        shape = [1] * a.ndim
        shape[axis % a.ndim : axis % a.ndim + b.ndim] = b.shape
        b = b.reshape(shape)
    return _stock(name, a, b)


def _gemm(name: str, *inputs: Any, broadcast: int, **attributes: Any) -> Any:
    return _stock(name, *inputs, **attributes)


def _prelu(name: str, x: Any, slope: Any) -> Any:
    if slope.shape == x.shape[1:2]:
        slope = slope.reshape(-1, *[1] * (x.ndim - 2))
    return [np.where(x < 0, x * slope, x)]


def _batch_norm(name: str, x: Any, *parameters: Any, **given: Any) -> Any:
    shape = (-1, *[1] * (x.ndim - 2)) if given["spatial"] else x.shape[1:]
    scale, bias, mean, variance = (p.reshape(shape) for p in parameters)
    statistics = []
    if not given["is_test"]:
        axes, kept = (0, *range(2, x.ndim)) if given["spatial"] else (0,), given["momentum"]
        batch = [f(x, axes).reshape(shape) for f in (np.mean, np.var)]
        running = [mean * kept + batch[0] * (1 - kept), variance * kept + batch[1] * (1 - kept)]
        statistics = [y.reshape(parameters[2].shape) for y in (*running, *batch)]
        mean, variance = batch
    y = (x - mean) / np.sqrt(variance + given["epsilon"]) * scale + bias
    return [result.astype(x.dtype) for result in (y, *statistics)]


def _dropout(name: str, x: Any, is_test: int, ratio: float) -> Any:
    y, mask = _stock(name, x, np.float32(ratio), np.bool_(not is_test), outputs=2)
    return [y, mask.astype(x.dtype)]


def _softmax(name: str, x: Any, axis: int) -> Any:
    matrix = x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))
    return [_stock(name, matrix, axis=1)[0].reshape(x.shape)]


def _cast(name: str, x: Any, to: Any) -> Any:
    code = onnx.TensorProto.DataType.Value(to.upper()) if isinstance(to, str) else to
    return _stock(name, x, to=code)


def _clip(name: str, x: Any, **bounds: float) -> Any:
    low, high = (np.array(bounds.get(*pair)) for pair in (("min", -np.inf), ("max", np.inf)))
    return [np.minimum(np.maximum(x, low.astype(x.dtype)), high.astype(x.dtype))]


def _pad(name: str, x: Any, mode: str, value: float, **amounts: Any) -> Any:
    (pads,) = amounts.values()
    pairs = np.reshape(pads, (2, -1)).T
    kept = (
        slice(max(-a, 0), size - max(-z, 0)) for (a, z), size in zip(pairs, x.shape, strict=True)
    )
    return _stock(name, x[tuple(kept)], np.maximum(pads, 0), np.array(value, x.dtype), mode=mode)


def _split(name: str, x: Any, sizes: Any = None, *, outputs: int, **given: Any) -> Any:
    sizes = given.get("split", sizes)
    cuts = outputs if sizes is None else np.cumsum(sizes).astype(int)[:-1]
    return np.split(x, cuts, given.get("axis", 0))


def _tile(name: str, x: Any, repeats: Any, axis: Any = None) -> Any:
    if axis is None:
        return _stock(name, x, repeats)
    counts = np.ones(x.ndim, int)
    counts[int(axis.item())] = repeats.item()
    return [np.tile(x, counts)]


def _upsample(name: str, x: Any, height_scale: float, width_scale: float, mode: str) -> Any:
    y = x
    for axis, scale in ((2, np.float32(height_scale)), (3, np.float32(width_scale))):
        places = np.arange(int(np.float32(x.shape[axis]) * scale), dtype="float32") / scale
        below, last = places.astype(int), x.shape[axis] - 1
        first, second = (y.take(np.minimum(index, last), axis) for index in (below, below + 1))
        share = (places - below).reshape(-1, *[1] * (3 - axis))
        y = first if mode == "nearest" else first * (1 - share) + second * share
    return [y.astype(x.dtype)]


def _lp_pool(name: str, x: Any, p: float, **window: Any) -> Any:
    powers = np.abs(x.astype("float64")) ** p
    if name == "GlobalLpPool":
        total = powers.sum(tuple(range(2, x.ndim)), keepdims=True)
    else:
        ones = np.ones((1, 1, *window["kernel_shape"]))
        (sums,) = _stock("Conv", powers.reshape(-1, 1, *x.shape[2:]), ones, **window)
        total = sums.reshape(*x.shape[:2], *sums.shape[2:])
    return [(total ** (1 / p)).astype(x.dtype)]


def _recurrent(name: str, *inputs: Any, direction: str, **attributes: Any) -> Any:
    direction = direction.replace("foward", "forward")
    return _stock(name, *inputs, direction=direction, outputs=2 + (name == "LSTM"), **attributes)


_DEFINITIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Abs", "Ceil", "Elu", "Exp", "Floor", "HardSigmoid", "LeakyRelu"), _stock),
    **dict.fromkeys(("InstanceNormalization", "Log", "Max", "Mean", "Min", "Neg", "Relu"), _stock),
    **dict.fromkeys(("Reciprocal", "Selu", "Sigmoid", "Sqrt", "Sum", "Tanh"), _stock),
    **dict.fromkeys(("Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or"), _binary),
    **dict.fromkeys(("Pow", "Sub", "Xor"), _binary),
    **dict.fromkeys(("GlobalLpPool", "LpPool"), _lp_pool),
    **dict.fromkeys(("GRU", "LSTM", "RNN"), _recurrent),
    **dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax"), _softmax),
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "Concat": lambda name, *inputs, axis=1: [np.concatenate(inputs, axis)],
    "Dropout": _dropout,
    "Gemm": _gemm,
    "Pad": _pad,
    "PRelu": _prelu,
    "Reshape": lambda name, x, shape=(): _stock(name, x, np.array(shape, "int64")),
    "Split": _split,
    "Tile": _tile,
    "Upsample": _upsample,
}


class _Legacy(OpRun):
    """An attribute without a value is not passed."""

    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Any, ...]:
        given = {k: v for k, v in attributes.items() if v is not None and k not in _HINTS}
        given |= {"outputs": len(self.output)} if self.op_type == "Split" else {}
        results = _DEFINITIONS[self.op_type](self.op_type, *inputs, **given)
        return tuple(results[: len(self.output)])


@functools.cache
def operators(opset: int) -> list[type[OpRun]]:
    """Each has the schema of that opset, from which the evaluator takes the defaults."""
    names = _DEFINITIONS if opset < _FIRST_MODERN else ()
    return [type(n, (_Legacy,), {"op_schema": onnx.defs.get_schema(n, opset)}) for n in names]
