"""Calls of TensorFlow ops: the op, its inputs in order, and the attributes that a caller gives."""

import ml_dtypes
import numpy as np

_random = np.random.default_rng(0)


def real(*shape, dtype="float32"):
    """Values between 0.1 and 0.9, where most functions are defined."""
    return _random.uniform(0.1, 0.9, shape).astype(dtype)


def whole(*shape, dtype="int32"):
    return _random.integers(1, 7, shape).astype(dtype)


def i32(values):
    return np.array(values, "int32")


def i64(values):
    return np.array(values, "int64")


def f32(values):
    return np.array(values, "float32")


def strings(values):
    return np.array(values, object)


def case(op, *inputs, **attributes):
    return {"op": op, "inputs": inputs, "attributes": attributes}


FLOATS = ("float16", "float32", "float64")
FLAGS = np.array([[True, False, True], [False, False, True]])
WORDS = strings(["Grüße", "", "a b  c", "世界 " * 20, "nul\0inside"])
IMAGE = real(1, 4, 4, 2)
SQUARE = real(3, 3, dtype="float64") + 3 * np.eye(3)
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1], "padding": "SAME"}

_UNARY = """Abs Acos Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor
    Identity Inv IsFinite IsInf IsNan Lgamma Log Log1p LogSoftmax Neg OnesLike Reciprocal Relu Relu6
    Round Rsqrt Selu Sigmoid Sign Sin Sinh Snapshot Softmax Softplus Softsign Sqrt Square
    StopGradient Tan Tanh ZerosLike L2Loss"""
_BINARY = """Add AddV2 Div DivNoNan Equal FloorDiv Greater GreaterEqual Less LessEqual Maximum
    Minimum Mul NotEqual Pow RealDiv SquaredDifference Sub Xlogy"""
_INTEGRAL = "BitwiseAnd BitwiseOr BitwiseXor FloorMod LeftShift Mod RightShift TruncateDiv"

CASES = [
    *(case(op, real(2, 3, dtype=t)) for op in _UNARY.split() for t in FLOATS),
    *(case(op, real(2, 3, dtype=t), real(3, dtype=t)) for op in _BINARY.split() for t in FLOATS),
    *(case(op, whole(4, dtype="int64"), whole(4, dtype="int64")) for op in _INTEGRAL.split()),
    *(
        case(op, real(2, 3), i32([1]), keep_dims=True)
        for op in ("Max", "Mean", "Min", "Prod", "Sum")
    ),
    *(case(op, FLAGS, FLAGS[::-1]) for op in ("LogicalAnd", "LogicalOr")),
    *(case(op, FLAGS, i32(0)) for op in ("All", "Any")),
    *(case(op, SQUARE) for op in ("MatrixDeterminant", "MatrixInverse", "Qr", "Svd")),
    *(case(op, real(4), i32([0, 0, 1, 1])) for op in ("SegmentMax", "SegmentMean", "SegmentSum")),
    # Other dtypes, and empty tensors.
    *(case("Identity", whole(2, dtype=t)) for t in ("int8", "int16", "uint16", "uint32", "uint64")),
    case("AddV2", i64([2**62, -(2**63)]), i64([1, 5])),
    case("AddV2", real(2, dtype=ml_dtypes.bfloat16), real(2, dtype=ml_dtypes.bfloat16)),
    case("Invert", whole(3, dtype="uint8")),
    case("LogicalNot", FLAGS),
    case("Where", FLAGS),
    case("SelectV2", FLAGS, real(2, 3), f32(0)),
    case("Complex", real(2), real(2)),
    case("Conj", real(2).astype("complex128") * 1j),
    case("FFT", real(4).astype("complex64")),
    case("Neg", real(0, 3)),
    case("Identity", strings([])),
    # int, float and bool attributes.
    case("Cumsum", whole(4), i32(0), exclusive=True, reverse=True),
    case("MatMul", real(2, 3), real(4, 3), transpose_b=True),
    case("BatchMatMulV2", real(2, 3, 2), real(2, 3, 4), adj_x=True),
    case("LeakyRelu", f32([-2, 2]), alpha=0.3),
    case("LRN", IMAGE, depth_radius=1, bias=2.0, alpha=0.5, beta=0.75),
    case("ApproximateEqual", f32([1, 2]), f32([1.05, 3]), tolerance=0.1),
    case("OneHot", i64([0, 2]), i32(3), f32(1), f32(0), axis=0),
    case("SpaceToDepth", IMAGE, block_size=2),
    case("GatherV2", real(2, 3), i32([[0], [2]]), i32(1), batch_dims=1),
    case("StridedSlice", real(3, 4), i32([1, 0]), i32([2, 4]), i32([1, 2]), shrink_axis_mask=1),
    case("Pack", [real(2), real(2)], axis=-1),
    # Lists of them.
    case("Conv2D", IMAGE, real(2, 2, 2, 3), strides=[1, 2, 2, 1], padding="VALID"),
    case("DepthwiseConv2dNative", IMAGE, real(2, 2, 2, 1), strides=[1, 1, 1, 1], padding="SAME"),
    case("MaxPool", IMAGE, **WINDOW),
    case("AvgPool", IMAGE, **WINDOW),
    case("MaxPoolWithArgmax", IMAGE, **WINDOW),
    case("Squeeze", real(1, 2, 1), squeeze_dims=[-1]),
    case("Squeeze", real(1, 2, 1), squeeze_dims=[]),
    case("Bucketize", real(5), boundaries=[0.25, 0.5, float("inf")]),
    case("StringToHashBucketStrong", WORDS, num_buckets=1000, key=[2**62 + 1, -7]),
    # dtype attributes.
    case("Cast", real(3) * 10, DstT="int64"),
    case("Cast", real(3), DstT="float16"),
    case("Bitcast", real(2), type="uint8"),
    case("ArgMax", real(2, 3), i32(1), output_type="int32"),
    case("ArgMin", real(2, 3), i32(0)),
    case("Shape", real(2, 3), out_type="int64"),
    case("Size", real(2, 3)),
    case("Unique", i64([3, 1, 3]), out_idx="int64"),
    case("StatelessRandomUniform", i32([3]), i64([1, 2]), dtype="float64"),
    case("DecodeRaw", strings([b"\xff\x00\x80\x01"]), out_type="int16"),
    # Shapes, tensors and functions as attributes.
    case("EnsureShape", real(2, 3), shape=[None, 3]),
    case("EnsureShape", real(2, 3), shape=None),
    case("PlaceholderWithDefault", real(), shape=[]),
    case("Const", value=i64([[1, 2**60]]), dtype="int64"),
    case("Const", value=WORDS, dtype="string"),
    case("PartitionedCall", [real(2)], Tout=["float32"], f="twice"),
    case(
        "StatelessIf",
        np.array(False),
        [real(2)],
        Tout=["float32"],
        then_branch="twice",
        else_branch="negated",
    ),
    case(
        "StatelessCase",
        i32(1),
        [real(2)],
        Tout=["float32"],
        branches=["negated", "twice"],
        output_shapes=[[2]],
    ),
    # Strings, as text and as bytes.
    *(case(op, WORDS) for op in ("StringLower", "StringStrip", "StringUpper", "EncodeBase64")),
    case("StringLength", WORDS, unit="UTF8_CHAR"),
    case("StringJoin", [WORDS, strings("!")], separator="→"),
    case("StringJoin", [WORDS, WORDS], separator=b"\xfe"),
    case("StringSplitV2", WORDS, strings(" ")),
    case("StringToNumber", strings(["1.5", "-3"]), out_type="float64"),
    case("StaticRegexReplace", WORDS, pattern=r"\s+", rewrite="_"),
    case("AsString", real(2), precision=2),
    case("ReduceJoin", WORDS, i32(0), separator=","),
    case("Substr", WORDS[:1], i32(0), i32(3)),
    case("DecodeBase64", strings(["_-7dzA"])),
    case("SerializeTensor", f32([-1.5, 200])),
    case("EncodePng", whole(2, 2, 3, dtype="uint8")),
    case("Einsum", [real(2, 3), real(3, 4)], equation="ij,jk->ik"),
    case("MirrorPad", real(2, 3), i32([[1, 1], [2, 0]]), mode="REFLECT"),
    # Lists in, lists out, several results and none.
    case("AddN", [real(2), real(2), real(2)]),
    case("ConcatV2", [whole(1, 2), whole(3, 2)], i32(0)),
    case("DynamicStitch", [i32([0, 2]), i32([1])], [real(2), real(1)]),
    case("DynamicPartition", real(4), i32([0, 2, 2, 0]), num_partitions=3),
    case("Split", i32(1), real(2, 4), num_split=2),
    case("Split", i32(1), real(2, 4), num_split=1),
    case("SplitV", real(5), i64([1, 4]), i32(0), num_split=2),
    case("Unpack", real(3, 2), num=3),
    case("ShapeN", [real(1), real(2, 3)]),
    case("IdentityN", [real(2), WORDS, FLAGS]),
    case("DecodeCSV", strings(["1,x", ",y"]), [i64([9]), strings([""])]),
    case("StringFormat", [], template="plain"),
    case("TopKV2", real(5), i32(2)),
    case("UniqueWithCounts", WORDS),
    case("ListDiff", i32([1, 2, 3]), i32([2])),
    case("SoftmaxCrossEntropyWithLogits", real(2, 3), real(2, 3)),
    case("RaggedRange", i32([0, 5]), i32([2, 8]), i32(1)),
    case("RaggedGather", [i64([0, 1, 3])], real(3), i32([1]), OUTPUT_RAGGED_RANK=1),
    case(
        "ParseSingleExample",
        strings(b""),
        [f32([1, 2]), i64([3])],
        num_sparse=1,
        sparse_keys=["s"],
        dense_keys=["a", "b"],
        sparse_types=["string"],
        dense_shapes=[[2], [1]],
    ),
    case("NoOp"),
    case("Assert", np.array(True), [real(1)]),
    # Arrays.
    case("Reshape", real(2, 3), i64([3, -1])),
    case("Transpose", WORDS.reshape(1, 5), i32([1, 0])),
    case("Tile", FLAGS, i32([2, 1])),
    case("Fill", i32([2]), strings("x")),
    case("Range", i64(1), i64(9), i64(3)),
    case("Pad", real(2), i32([[1, 2]])),
    case("Slice", real(3, 3), i32([1, 0]), i32([2, 2])),
    case("ReverseV2", real(2, 3), i32([1])),
    case("ExpandDims", real(2), i32(0)),
    case("BroadcastTo", real(3), i32([2, 3])),
    case("GatherNd", real(2, 3), i32([[1, 2]])),
    case("ScatterNd", i32([[1]]), real(1), i32([3])),
    case("ClipByValue", real(4), f32(0.3), f32(0.6)),
    case("BiasAdd", IMAGE, real(2)),
    case("ResizeBilinear", IMAGE, i32([2, 3]), half_pixel_centers=True),
]
