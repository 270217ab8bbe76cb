"""The operators of ai.onnx.ml that prepare numeric features, and linear models."""

import math

import numpy as np

from opforge._base.phrases import code
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import Value, operand, operands
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

_ML = "ai.onnx.ml"


def _stored(node: Node, b: Builder, name: str, dtype: str = "float32") -> Value:
    return Value(b, b.constant(node.values(name), dtype, name))


@patterns.decomposition("ArrayFeatureExtractor", _ML)
def gather_features(node: Node, b: Builder) -> str:
    x, indices = operands(node, b)
    x = x if x.rank > 1 else x.unsqueeze(0)
    return x.take(indices.flat(), x.rank - 1).name


@patterns.decomposition("Binarizer", _ML)
def above_threshold(node: Node, b: Builder) -> str:
    x = operand(node, b, "X")
    threshold: float = node.value("threshold")
    return ((x if x.is_float else x.cast("float32")) > threshold).like(x).name


@patterns.decomposition("Imputer", _ML)
def replace_missing(node: Node, b: Builder) -> str:
    x = operand(node, b, "X")
    kind = "float" if x.is_float else "int64"
    missing, imputed = node.value(f"replaced_value_{kind}"), f"imputed_value_{kind}s"
    is_missing = x.op("IsNaN") if math.isnan(missing) else x.equals(missing)
    return is_missing.where(_stored(node, b, imputed, x.dtype), x).name


@patterns.decomposition("Normalizer", _ML)
def divided_by_row_norm(node: Node, b: Builder) -> str:
    x, kind = operand(node, b, "X").cast("float32"), node.value("norm")
    if kind == "MAX":
        norm = x.max(-1, keep=True)
    else:
        norm = abs(x).sum(-1, keep=True) if kind == "L1" else (x * x).sum(-1, keep=True).op("Sqrt")
    return (x / norm.equals(0).where(1, norm)).name


@patterns.decomposition("OneHotEncoder", _ML)
def equal_to_category(node: Node, b: Builder) -> str:
    if node.dtype("X") == "string" or not node.value("zeros"):
        raise Refused("No other operator compares strings, or fails on an unknown category")
    x = operand(node, b, "X").cast("int64").unsqueeze(-1)
    return x.equals(_stored(node, b, "cats_int64s", "int64")).cast("float32").name


@patterns.decomposition("Scaler", _ML)
def offset_and_scale(node: Node, b: Builder) -> str:
    x = operand(node, b, "X")
    x = x if x.is_float else x.cast("float32")
    offset, scale = (_stored(node, b, name, x.dtype) for name in ("offset", "scale"))
    return ((x - offset) * scale).cast("float32").name


def _scores(node: Node, b: Builder, count: int) -> Value:
    x = operand(node, b, "X").cast("float32")
    weights = np.reshape(node.values("coefficients"), (count, -1)).T
    y = (x if x.rank > 1 else x.unsqueeze(0)) @ Value(b, b.constant(weights, "float32", "weights"))
    return y + _stored(node, b, "intercepts") if node.values("intercepts") else y


@patterns.decomposition("LinearRegressor", _ML)
def regression_as_matmul(node: Node, b: Builder) -> str:
    return _scores(node, b, node.value("targets")).name


@patterns.decomposition("LinearClassifier", _ML)
def classes_by_matmul(node: Node, b: Builder) -> list[str]:
    node.ignore("multi_class")
    count, transform = len(node.values("classlabels_ints")), node.value("post_transform")
    if count < 2 or len(node.values("intercepts")) != count:
        raise Refused("It needs an integer label and an intercept for each of its classes")
    scores = _scores(node, b, count)
    labels = _stored(node, b, "classlabels_ints", "int64")
    best = labels.take(scores.op("ArgMax", axis=1, keepdims=0))
    operator = {"NONE": "Identity", "LOGISTIC": "Sigmoid", "SOFTMAX": "Softmax"}.get(transform)
    if operator is None:
        raise Refused(f"No operator is known for its `post_transform` {code(transform)}")
    return [best.name, scores.op(operator).name]
