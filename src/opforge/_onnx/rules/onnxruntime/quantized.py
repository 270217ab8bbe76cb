"""Operators on quantised values and weights."""

from opforge import model as m
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.joining import concat
from opforge._onnx.rules.matrices import gemm, matrix_product
from opforge._onnx.rules.onnxruntime.layers import FLOAT, Typed, in_layout
from opforge._onnx.rules.reductions import reduce
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.rules.windows import convolution, pool
from opforge._onnx.value_info import Shape, ValueInfo

rules = RuleSet("com.microsoft")

rules.shapes("DequantizeLinear", "QuantizeWithOrder", "DequantizeWithOrder")(h.like_input)
rules.shapes("QOrderedGelu", "QOrderedLayerNormalization")(h.like_input)
rules.shapes("QLinearReduceMean")(reduce)


@rules.shapes("QuantizeLinear")
def _quantize(call: Call) -> Typed:
    type_ = call.info("y_zero_point").type if h.is_given(call, 2) else m.TensorType("uint8")
    return [ValueInfo(type_, h.like_input(call))]


@rules.shapes("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax")
def _unary(call: Call) -> Shapes:
    h.require_single(call, 1, 2, 3, 4)
    if call.name == "QLinearSoftmax":
        h.axis_in(h.integer(call, "axis"), len(h.shape_of(call)))
    return h.like_input(call)


@rules.shapes("QLinearAdd", "QLinearMul")
def _binary(call: Call) -> Shapes:
    h.require_single(call, 1, 2, 4, 5, 6, 7)
    return h.broadcast(h.shape_of(call, "A"), h.shape_of(call, "B"))


@rules.shapes("QLinearWhere")
def _where(call: Call) -> Shapes:
    return h.broadcast(*(h.shape_of(call, name) for name in ("condition", "X", "Y")))


@rules.shapes("QLinearConcat")
def _concat(call: Call) -> Shapes:
    if len(call.inputs) % 3 != 2:
        raise Mismatch("each of `inputs` must be followed by its scale and its zero point")
    return concat(call, [info.shape for info in call.inputs[2::3]])


@rules.shapes("QLinearAveragePool")
def _average_pool(call: Call) -> Shapes:
    return in_layout(call, lambda x: pool(call, x))


@rules.shapes("QLinearGlobalAveragePool")
def _global_average_pool(call: Call) -> Shapes:
    return in_layout(call, lambda x: (*x[:2], *[1] * len(x[2:])))


@rules.shapes("QLinearConv")
def _conv(call: Call) -> Shapes:
    return in_layout(call, lambda x: convolution(call, x, h.shape_of(call, "w", least=3)))


@rules.shapes("QGemm")
def _gemm(call: Call) -> Typed:
    type_ = call.info("y_zero_point").type if h.is_given(call, "y_zero_point") else FLOAT
    shape = gemm(call)
    return [ValueInfo(type_, shape if isinstance(shape, tuple) else None)]


@rules.shapes("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MatMulInteger16", "QOrderedMatMul")
def _matmul(call: Call) -> Shapes:
    shape = matrix_product(call, *(h.shape_of(call, name, least=1) for name in "AB"))
    message = "`bias` has {} elements, for {} columns"
    h.same(call, call.info("bias").count, h.size_at(call, "B", -1), message)
    return shape


def _times_weights(call: Call, rows: dims.Size, columns: dims.Size) -> Shape:
    *leading, width = h.shape_of(call, least=1)
    h.same(call, width, rows, "`A` has a width of {}, for weights that take {}")
    h.require_shape(call, "bias", (columns,))
    return *leading, columns


@rules.shapes("MatMulNBits")
def _matmul_nbits(call: Call) -> Shapes:
    depth, columns, block = (h.integer(call, name) for name in ("K", "N", "block_size"))
    if block < 16 or block.bit_count() != 1:
        raise Mismatch(f"`block_size` is {block}, not a power of 2 from 16 up")
    blocks = -(-depth // block)
    # Empty weights stand for a projection that is left out.
    if call.info("B").count and not h.integer(call, "weight_prepacked"):
        h.require_shape(call, "B", (columns, blocks, block * h.integer(call, "bits") // 8))
        message = "`scales` has {} elements, for {} blocks"
        h.same(call, call.info("scales").count, columns * blocks, message)
    return _times_weights(call, depth, columns)


@rules.shapes("MatMulBnb4")
def _matmul_bnb4(call: Call) -> Shapes:
    sizes = h.integer(call, "K"), h.integer(call, "N")
    return _times_weights(call, *sizes[:: 1 if h.integer(call, "transB") else -1])


@rules.shapes("MatMulBlockQuantizedFp4Weight", "MatMulBlockQuantizedFp8Weight")
def _matmul_of_small_floats(call: Call) -> Shapes:
    return _times_weights(call, None, h.ranked(call, "B", 2)[0])


@rules.shapes("GatherBlockQuantized")
def _gather_block_quantized(call: Call) -> Shapes:
    shape = h.shape_of(call, "data", least=1)
    h.ranked(call, "scales", len(shape))
    axis, _ = (
        h.axis_in(h.integer(call, n), len(shape), n) for n in ("gather_axis", "quantize_axis")
    )
    if h.known(call.info("data").dtype) == "uint8":
        per_byte = dims.floor_divide(8, h.integer(call, "bits"))
        shape = h.with_size(shape, -1, dims.multiply(shape[-1], per_byte))
    return *shape[:axis], *h.shape_of(call, "indices"), *shape[axis + 1 :]
