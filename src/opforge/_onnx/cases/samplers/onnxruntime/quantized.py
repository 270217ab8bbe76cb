"""Samples of the quantised operators."""

from typing import Any

import ml_dtypes
import numpy as np

from opforge._onnx.cases.sample import Input
from opforge._onnx.cases.samplers.onnxruntime.floats import window
from opforge._onnx.cases.samplers.onnxruntime.parts import Parts, samples

TAKE_VECTORS_OF_ONE = ("QGemm", "QLinearSigmoid", "QLinearConcat", "MatMulIntegerToFloat")


def quantized(s: Parts, dtype: Any, *dims: Any, is_weight: bool = False) -> Input:
    low, high = (limit >> (8 - s.weight_bits) * is_weight for limit in limits(dtype))
    return s.integers(low, high, dtype, *dims, is_weight=is_weight)


def limits(dtype: Any) -> tuple[int, int]:
    info = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return int(info.min), int(info.max)


def parameters(
    s: Parts, dtype: Any, *dims: Any, size: float = 0.05, is_optional: bool = False
) -> list[Any]:
    """A scale and a zero point."""
    middle = (sum(limits(dtype)) + 1) // 2
    zero = s.integers(middle - 5, middle + 5, dtype, *dims, is_weight=True)
    return [s.scales(*dims, size=size), s.maybe(zero, 0.7 if is_optional else 1)]


def operand(s: Parts, dtype: Any, *dims: Any, is_optional: bool = False) -> list[Any]:
    shape = s.pick((), (), (1,)) if s.operator in TAKE_VECTORS_OF_ONE else ()
    return [quantized(s, dtype, *dims), *parameters(s, dtype, *shape, is_optional=is_optional)]


@samples("QLinearAdd QLinearMul")
def binary(s: Parts) -> None:
    dtype, dims = s.pick(np.uint8, np.int8), s.pick(("B", "S", 8), (8,), ("B", 1, 1), ())
    for shape in [("B", "S", 8), dims][:: s.pick(1, -1)]:
        s.inputs += operand(s, dtype, *shape)
    s.inputs += parameters(s, dtype, size=0.1)


@samples("QLinearSigmoid QLinearLeakyRelu QLinearSoftmax")
def unary(s: Parts) -> None:
    dtype, is_softmax = s.pick(np.uint8, np.int8), s.operator == "QLinearSoftmax"
    s.inputs = operand(s, dtype, "B", 3, 8, is_optional=True)
    size = 0.05 if s.operator == "QLinearLeakyRelu" else 0.01
    s.inputs += parameters(s, dtype, size=size, is_optional=not is_softmax)
    if is_softmax:
        s.set(opset=s.pick(11, 13), axis=s.pick(None, -1, 1, -2))
    if s.operator == "QLinearLeakyRelu":
        s.set(alpha=s.maybe(0.2))


@samples("QLinearReduceMean")
def reduce_mean(s: Parts) -> None:
    s.inputs = operand(s, np.uint8, "B", 3, 8) + parameters(s, np.uint8)
    s.set(axes=s.pick([1], [0, -1]), keepdims=s.pick(0, 1))
    s.has_kernel = False


@samples("QLinearWhere")
def where(s: Parts) -> None:
    dtype = s.pick(np.uint8, np.int8)
    s.inputs = [s.integers(0, 1, bool, *s.pick(("B", 1, 8), (8,)))]
    s.inputs += operand(s, dtype, "B", "S", 8) + operand(s, dtype, *s.pick(("S", 1), ("B", "S", 8)))
    s.inputs += parameters(s, dtype)


@samples("QLinearConcat")
def concat(s: Parts) -> None:
    dtype = s.pick(np.uint8, np.int8)
    s.inputs = parameters(s, dtype)
    for _ in range(s.pick(1, 2, 3)):
        s.inputs += operand(s, dtype, "B", s.pick("S", 2), 4)
    s.set(axis=s.pick(1, -2))


@samples("QLinearAveragePool QLinearGlobalAveragePool")
def average_pool(s: Parts) -> None:
    dtype, is_last = s.pick(np.uint8, np.int8), s.pick(None, 0, 1)
    picture = window(s, s.pick(1, 2, 2), dilates=False)
    if s.operator == "QLinearAveragePool":
        s.set(kernel_shape=[3] * len(picture), count_include_pad=s.pick(None, 0, 1))
        s.set(ceil_mode=None if "auto_pad" in s.attributes else s.pick(None, 0, 1))
    else:
        s.attributes.clear()
    dims = ("B", *picture, 4) if is_last else ("B", 4, *picture)
    s.inputs = operand(s, dtype, *dims) + parameters(s, dtype, size=0.03)
    s.set(channels_last=is_last)


@samples("NhwcMaxPool")
def max_pool(s: Parts) -> None:
    picture = window(s, s.pick(1, 2, 2))
    s.inputs = [quantized(s, s.pick(np.uint8, np.int8), "B", *picture, 4)]
    s.set(kernel_shape=[3] * len(picture))


@samples("QLinearConv")
def conv(s: Parts) -> None:
    picture, is_last = window(s, s.pick(1, 2, 2)), s.pick(None, 1, 1)
    dtype, weight_dtype = s.pick((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))
    s.inputs = operand(s, dtype, *(("B", *picture, 4) if is_last else ("B", 4, *picture)))
    s.inputs += [quantized(s, weight_dtype, 6, 4, *[3] * len(picture), is_weight=True)]
    s.inputs += [s.scales(*s.pick((), (6,)), size=0.005), parameters(s, weight_dtype)[1]]
    s.inputs += [*parameters(s, dtype, size=0.3), s.maybe(s.integers(-999, 999, np.int32, 6))]
    s.set(channels_last=is_last)


@samples("QuantizeLinear DequantizeLinear")
def quantize(s: Parts) -> None:
    dtype, axis = s.pick(np.uint8, np.int8, np.uint16, np.int16), s.pick(None, None, 1, -1)
    dims = () if axis is None and s.chance() else (4 if axis == -1 else 3,)
    is_quantizing = s.operator == "QuantizeLinear"
    x = s.floats("B", 3, 4, scale=4) if is_quantizing else quantized(s, dtype, "B", 3, 4)
    s.inputs = [x, *parameters(s, dtype, *dims, is_optional=True)]
    s.set(axis=axis)


@samples("QGemm")
def gemm(s: Parts) -> None:
    dtype, weight_dtype = s.pick((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))
    flips = s.pick(None, 0, 1), s.pick(None, 0, 1)
    a, b = ("B", 8)[:: -1 if flips[0] else 1], (8, 6)[:: -1 if flips[1] else 1]
    s.inputs = [*operand(s, dtype, *a), quantized(s, weight_dtype, *b, is_weight=True)]
    s.inputs += parameters(s, weight_dtype, *s.pick((), (6,)), size=0.005)
    s.inputs += [s.maybe(s.integers(-999, 999, np.int32, *s.pick((6,), ("B", 6), ("B", 1), ())))]
    s.inputs += parameters(s, dtype, size=0.1) if s.chance() else []
    s.set(transA=flips[0], transB=flips[1], alpha=s.maybe(0.5))


@samples("DynamicQuantizeMatMul MatMulIntegerToFloat")
def integer_matmul(s: Parts) -> None:
    dtype, dims = s.pick(np.uint8, np.int8), s.pick(("B", "S", 8), ("S", 8), (8,))
    stack, columns = s.pick(((), ()), ((), (1,)), ((), (6,)), (("B",), ()), (("B",), ("B", 1, 6)))
    b = quantized(s, dtype, *stack, 8, 6, is_weight=True)
    scale, zero = parameters(s, dtype, *columns, is_optional=True)
    bias = s.maybe(s.weights(6))
    if s.operator == "DynamicQuantizeMatMul":
        s.inputs = [s.floats(*dims), b, scale, zero, bias]
    else:
        a, a_scale, a_zero = operand(s, s.pick(np.uint8, dtype), *dims, is_optional=True)
        # With a scale for each row, the kernel scales the bias too.
        if len(dims) > 1 and not bias and s.chance():
            a_scale = s.scales(*dims[:-1], 1)
        s.inputs = [a, b, a_scale, scale, a_zero, zero, bias]


def packed(s: Parts, *dims: Any) -> Input:
    return s.integers(0, 255, np.uint8, *dims, is_weight=True)


@samples("MatMulNBits")
def matmul_nbits(s: Parts) -> None:
    s.dtype = s.pick(np.float32, np.float32, np.float16)
    bits, block, columns = s.pick(2, 4, 4, 4, 8), s.pick(16, 32), s.pick(1, 5, 8)
    depth = s.pick(block, 2 * block, 3 * block, 40, 33)
    blocks = -(-depth // block)

    def flat_or_not(count: int) -> Any:
        return s.pick((columns, count), (columns * count,))

    zeros = [None, packed(s, *flat_or_not(-(-blocks * bits // 8)))]
    if bits == 4:
        zeros.append(s.scales(*flat_or_not(blocks), size=8))
    s.inputs = [
        s.floats(*s.pick(("B", "S", depth), ("S", depth), (depth,))),
        packed(s, columns, blocks, block * bits // 8),
        s.scales(*flat_or_not(blocks), size=2.0**-bits),
        s.pick(*zeros),
        None,
        s.maybe(s.weights(columns), 0.3),
    ]
    # With `g_idx`, the kernel overlooks zero points that are packed.
    if bits == 4 and depth % block == 0 and s.inputs[3] is not zeros[1] and s.chance(0.4):
        s.inputs[4] = Input(s.numbers.permutation(depth).astype(np.int32) // block, (depth,), True)
    s.set(K=depth, N=columns, bits=bits, block_size=block, accuracy_level=s.pick(None, 0, 1, 4))


@samples("MatMulBnb4")
def matmul_bnb4(s: Parts) -> None:
    depth, columns, block = s.pick(16, 21), s.pick(3, 8), s.pick(16, 32)
    count = depth * columns
    s.inputs = [s.floats("B", "S", depth), packed(s, -(-count // 2))]
    s.inputs.append(s.scales(-(-count // block), size=1))
    s.set(K=depth, N=columns, block_size=block, quant_type=s.pick(0, 1))


@samples("GatherBlockQuantized")
def gather_block_quantized(s: Parts) -> None:
    s.dtype = s.pick(np.float32, np.float32, np.float16)
    dtype = s.pick(np.uint8, ml_dtypes.int4, ml_dtypes.uint4)
    bits = s.pick(2, 4, 8) if dtype == np.uint8 else 4
    shape = [s.pick(5, 20), *s.pick((), (3,)), s.pick(16, 40, 48)]
    gathered, blocked = (0, -1) if dtype == np.uint8 else (s.pick(0, 0, 1, -1), s.pick(0, 1, -1))
    blocks = [*shape]
    blocks[blocked] = -(-shape[blocked] // 16)
    if dtype == np.uint8:
        data, zeros = (packed(s, *d[:-1], -(-d[-1] * bits // 8)) for d in (shape, blocks))
    else:
        data, zeros = (
            s.integers(*limits(dtype), dtype, *d, is_weight=True) for d in (shape, blocks)
        )
    reach, dims = shape[gathered] + s.pick(0, 0, 2), s.pick(("B", "S"), ("S",), ())
    indices = s.integers(-reach, reach - 1, s.pick(np.int32, np.int64), *dims)
    s.inputs = [data, indices, s.scales(*blocks), s.maybe(zeros)]
    s.set(bits=bits, block_size=16, gather_axis=gathered, quantize_axis=blocked)
