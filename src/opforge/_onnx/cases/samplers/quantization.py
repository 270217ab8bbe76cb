"""Quantisation, and the operators on quantised tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opforge._onnx.cases.sample import Sample, Shape
from opforge._onnx.cases.samplers.arithmetic import far_apart, product_shapes
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import Array, is_float


def _near_the_middle(dtype: str) -> Any:
    """A zero point that leaves room on both sides. A float or an int32 has none but 0."""
    if is_float(dtype) or dtype == "int32":
        return np.zeros_like
    bits = int(dtype.lstrip("uint"))
    middle = 2 ** (bits - 1) if dtype.startswith("u") else 0
    return lambda x: middle - x.astype("int64") % min(8, 2 ** (bits - 1) + 1)


def quantized(s: Sample, *names: str, channels: Mapping[str, Shape]) -> None:
    """Gives these operands their scales and zero points. The last is the result."""
    s.kinds = ["plain"]
    for name in names:
        point = f"{name}_zero_point"
        if not s.has(point):
            continue
        shape = s.choose(f"scales of {name}", (), channels[name]) if name in channels else ()
        s.set(**{f"{name}_scale": shape})
        s.vary(point, shape, None)
        for data in filter(s.has, (name, name.upper())):
            s.dtype_of(data)
        s.within[point] = _near_the_middle(s.dtype_of(point))
    if s.operator.endswith("Integer"):
        # Near their limit, sums of two products do not fit in the 16 bits that some kernels use.
        weights = s.revision.operands[1].name
        s.within[weights] = lambda x: np.where(x % 4, np.iinfo(x.dtype).max - x % 16, x)
    if s.has(f"{names[-1]}_scale"):
        s.allow_one_step()
    # So that few results are cut off.
    s.within[f"{names[-1]}_scale"] = lambda x: 0.7 + np.abs(np.tanh(x.astype("float64")))


@samples("MatMulInteger QLinearMatMul")
def product(s: Sample) -> None:
    a, b = product_shapes(s)
    s.set(A=a, B=b, a=a, b=b)
    quantized(s, "a", "b", "y", channels={"b": b[1:]} if len(b) == 2 else {})


@samples("QuantizeLinear DequantizeLinear")
def linear(s: Sample) -> None:
    is_quantizing = s.operator == "QuantizeLinear"
    scale, point = ("y_scale", "y_zero_point") if is_quantizing else ("x_scale", "x_zero_point")
    shape = s.data()
    s.dtype_of("x")
    grains = ["tensor", *["axis"] * s.has("axis"), *["block"] * s.has("block_size")]
    grain, scales = s.choose("scales", *grains), ()
    s.set(axis=None, block_size=None, output_dtype=None)
    if grain != "tensor":
        axis = s.axis(len(shape))
        blocked = (*shape[:axis], -(-shape[axis] // 2), *shape[axis + 1 :])
        scales = blocked if grain == "block" else (shape[axis],)  # type: ignore[assignment]
        s.set(block_size=2 if grain == "block" else None)
    s.set(**{scale: scales})
    # It counts only for a float of 8 bits, and past its range.
    saturates = s.vary("saturate", None, 0, 1)
    if saturates is not None:
        s.set_dtype(point, s.choose("float", "float8_e5m2", "float8_e4m3fn"))
    code = s.dtype_of(point)
    s.within[point] = _near_the_middle(code)
    has_point = s.vary(point, scales, None) is not None
    if "e8m0" in s.dtype_of(scale):
        s.within[scale] = np.asarray
    if is_quantizing:
        s.kinds = ["plain", "ties", "large"]
        s.require(has_point or s.has("output_dtype") or code == "uint8")
        s.vary("output_dtype", *[None] * (has_point or code == "uint8"), code)
        s.vary("precision", None, "float32")
        if saturates is not None and s.dtype_of("x") == "float32":
            s.within["x"] = far_apart
        if not is_float(s.dtype_of(scale)):
            s.within[scale] = lambda x: 1 + x % 3
    else:
        s.kinds = ["plain"]
        s.vary("output_dtype", None, "float32", "float16", "bfloat16")


@samples("DynamicQuantizeLinear")
def dynamic(s: Sample) -> None:
    s.data(1)
    s.kinds = ["plain", "large", "negative", "offset", "small"]


# The bytes of a block of 32 elements, which starts with its scale as a float16.
_BLOCKS = {"gguf:q4_0": 18, "gguf:q5_0": 22, "gguf:q8_0": 34, "gguf:iq4_nl": 18}


@samples("DequantizePacked")
def packed(s: Sample) -> None:
    size = _BLOCKS[s.vary("format", *_BLOCKS)]
    s.vary("shape", [2, 32], [64])
    s.set(x=(2 * size,))
    s.kinds = ["plain"]

    def with_scales(data: Array) -> Any:
        blocks = data.reshape(2, size)
        blocks[:, :2] = np.array([[0.25], [-0.5]], "<f2").view("u1")
        return blocks

    s.within["x"] = with_scales
