"""For the reference evaluator: ONNX Runtime's operators that only a GPU runs, as its docs say."""

import math
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

_erf = np.vectorize(math.erf, otypes=[np.float64])


class _Documented(OpRun):
    """Computes in float64. An attribute that the node leaves out is not passed."""

    op_domain = "com.microsoft"

    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Any, ...]:
        if not inputs[0].size:
            raise ValueError("its doc does not say what it gives for an empty tensor")
        wide = (None if x is None else x.astype(np.float64) for x in inputs)
        results = self.compute(*wide, **attributes)
        return tuple(result.astype(inputs[0].dtype) for result in results[: len(self.output)])

    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        raise NotImplementedError


class BiasAdd(_Documented):
    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        return [sum(inputs)]


class BiasSplitGelu(_Documented):
    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        left, right = np.split(sum(inputs), 2, -1)
        return [left * right * (1 + _erf(right / math.sqrt(2))) / 2]


class GemmFastGelu(_Documented):
    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        x = sum((bias for bias in inputs[2:] if bias is not None), inputs[0] @ inputs[1])
        return [x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2]


class QLinearReduceMean(_Documented):
    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Any, ...]:
        self.limits = np.iinfo(inputs[0].dtype).min, np.iinfo(inputs[0].dtype).max
        return super()._run(*inputs, **attributes)

    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        padded: list[Any] = [*inputs, None]
        x, scale, zero, new_scale, new_zero = (0 if one is None else one for one in padded[:5])
        axes, keeps = tuple(attributes["axes"]), bool(attributes["keepdims"])
        mean = np.mean((x - zero) * scale, axes, keepdims=keeps)
        return [np.clip(np.rint(mean / new_scale) + new_zero, *self.limits)]


class GroupNorm(_Documented):
    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        padded: list[Any] = [*inputs, None, None]
        x, gamma, beta, skip, bias = padded[:5]
        axis = -1 if attributes.get("channels_last", 1) else 1
        total: Any = np.moveaxis(x, axis, -1) + (0 if bias is None else bias)
        if skip is not None:
            total = total + (skip[:, None, None] if skip.ndim == 2 else np.moveaxis(skip, axis, -1))
        groups = attributes["groups"]
        split = total.reshape(*total.shape[:-1], groups, total.shape[-1] // groups)
        centred = split - split.mean((1, 2, 4), keepdims=True)
        variance = np.mean(centred**2, (1, 2, 4), keepdims=True)
        y = centred / np.sqrt(variance + attributes.get("epsilon", 1e-5))
        y = y.reshape(total.shape) * gamma + beta
        y = y / (1 + np.exp(-y)) if attributes["activation"] else y
        return [np.moveaxis(result, -1, axis) for result in (y, total)]


class SkipGroupNorm(GroupNorm):
    pass


class NhwcConv(_Documented):
    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        given = [np.moveaxis(x, -1, 1) for x in inputs[:2]] + [
            x for x in inputs[2:] if x is not None
        ]
        feeds = dict(zip("XWB", given, strict=False))
        conv = onnx.helper.make_node("Conv", list(feeds), ["Y"], **attributes)
        results: Any = ReferenceEvaluator(conv).run(None, feeds)
        return [np.moveaxis(results[0], 1, -1)]


class MultiHeadAttention(_Documented):
    """Only with packed inputs, and with no bias, mask or cache."""

    def compute(self, *inputs: Any, **attributes: Any) -> list[Any]:
        *plain, packed = [x for x in inputs if x is not None]
        if packed.ndim != 5 or attributes.get("unidirectional"):
            raise NotImplementedError("MultiHeadAttention runs here only with packed inputs")
        shape = *inputs[0].shape[:2], attributes["num_heads"], packed.shape[-1]
        q, k, v = [x.reshape(shape) for x in plain] + list(np.moveaxis(packed, 3, 0))
        scale = attributes.get("scale") or shape[-1] ** -0.5
        scores = np.einsum("bqhd,bkhd->bhqk", q, k) * scale
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        y = np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v)
        return [y.reshape(*shape[:2], shape[2] * shape[3])]


OPERATORS = [
    BiasAdd,
    BiasSplitGelu,
    GemmFastGelu,
    GroupNorm,
    MultiHeadAttention,
    NhwcConv,
    QLinearReduceMean,
    SkipGroupNorm,
]
