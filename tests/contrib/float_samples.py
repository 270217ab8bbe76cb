"""Samples of the normalisations, activations and fused layers."""

import math

import numpy as np

from tests.contrib.sample import run, samples

FLOATS = (np.float32, np.float32, np.float16, np.float64)


@samples("SimplifiedLayerNormalization LayerNormalization")
def layer_normalization(s):
    s.domain, s.dtype, axis = "", s.pick(*FLOATS), s.pick(None, -1, 1, 2)
    normalized = (3, 8) if axis == 1 else (8,)
    s.inputs = [s.floats("B", 3, 8, scale=s.pick(0.01, 1, 300)), s.weights(*normalized)]
    s.outputs = [True, s.chance(0.3)]
    if s.operator == "LayerNormalization":
        s.opset = s.pick(11, 14, 16)
        s.inputs.append(s.maybe(s.weights(*normalized)))
        s.outputs.append(s.chance(0.3))
    s.set(axis=axis, epsilon=s.maybe(0.01), stash_type=s.maybe(1))


@samples("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_layer_normalization(s):
    s.dtype, scale = s.pick(np.float32, np.float32, np.float16), s.pick(0.01, 1, 300)
    dims = s.pick(("B", "S", 8), ("B", "S", 8), ("S", 8))
    skip = s.pick(dims, (1, "S", 8), ("S", 8)) if len(dims) == 3 else dims
    s.inputs = [s.floats(*dims, scale=scale), s.floats(*skip, scale=scale), s.weights(8)]
    s.inputs += [s.maybe(s.weights(8)) for _ in range(1 if "Simplified" in s.operator else 2)]
    s.outputs = [True, s.chance(0.2), s.chance(0.2), s.chance()]
    s.set(epsilon=s.maybe(0.01))


@samples("EmbedLayerNormalization QEmbedLayerNormalization")
def embed_layer_normalization(s):
    has_segments = s.chance()
    ids = [s.integers(0, last, np.int32, "B", "S") for last in (8, 1)]
    shapes = [(9, 8), (7, 8), (2, 8) if has_segments else None, (8,), (8,)]
    mask = s.maybe(s.integers(0, 1, np.int32, "B", "S"))
    s.inputs = [ids[0], ids[1] if has_segments else None]
    s.set(epsilon=s.maybe(0.01))
    if s.operator == "EmbedLayerNormalization":
        positions = s.maybe(s.integers(0, 6, np.int32, s.pick("B", 1), "S"))
        s.inputs += [*(dims and s.weights(*dims) for dims in shapes), mask, positions]
        s.outputs = [True, True, s.chance()]
        s.set(mask_index_type=s.maybe(1))
        return
    dtype = s.pick(np.uint8, np.int8)
    s.inputs += [dims and s.integers(0, 127, dtype, *dims, is_weight=True) for dims in shapes]
    s.inputs += [mask, *(dims and s.scales() for dims in shapes)]
    s.inputs += [dims and s.integers(40, 80, dtype, is_weight=True) for dims in shapes]
    s.outputs = [True, True]


@samples("GroupNorm SkipGroupNorm")
def group_norm(s):
    s.dtype, is_last = s.pick(np.float32, np.float16), s.pick(None, 1, 0)
    groups, epsilon, has_silu = s.pick(1, 2, 6), s.maybe(0.01), s.pick(0, 1)
    is_last = 1 if s.operator == "SkipGroupNorm" else is_last
    x = s.floats(*(("B", 6, "S", 4) if is_last == 0 else ("B", "S", 4, 6)))
    total, dtype = x.array.astype(np.float64), s.dtype
    extras = []
    if s.operator == "SkipGroupNorm":
        extras = [s.floats(*s.pick(x.dims, ("B", 1, 1, 6), ("B", 6))), s.maybe(s.weights(6))]
        skip = extras[0].array
        total += skip[:, None, None] if skip.ndim == 2 else skip
        total += extras[1].array if extras[1] else 0
        s.outputs = [True, s.chance()]
    s.dtype = s.pick(dtype, np.float32)
    gamma, beta = s.weights(6), s.weights(6)
    first = total if is_last == 0 else total.transpose(0, 3, 1, 2)
    rows = first.reshape(len(first), groups, -1)
    deviation = np.sqrt(rows.var(-1, keepdims=True) + (epsilon or 1e-5))
    y = ((rows - rows.mean(-1, keepdims=True)) / deviation).reshape(first.shape)
    y = y * gamma.array[:, None, None] + beta.array[:, None, None]
    y = y / (1 + np.exp(-y)) if has_silu else y
    results = [y if is_last == 0 else y.transpose(0, 2, 3, 1), total]
    s.inputs = [x, gamma, beta, *extras]
    s.expected = [result.astype(dtype) for result in results[: sum(s.outputs)]]
    s.set(groups=groups, epsilon=epsilon, activation=has_silu, channels_last=is_last)


@samples("Gelu FastGelu BiasGelu QuickGelu")
def gelu(s):
    s.dtype = s.pick(np.float32, np.float32, np.float16)
    s.inputs = [s.floats(*s.pick(("B", "S", 8), (8,)), scale=s.pick(0.01, 2, 100))]
    if s.operator == "BiasGelu" or (s.operator == "FastGelu" and s.chance()):
        s.inputs.append(s.weights(8))
    if s.operator == "QuickGelu":
        s.set(alpha=s.pick(None, 1.0, -0.5))


@samples("BiasAdd BiasSplitGelu")
def diffusion_bias(s):
    s.inputs = [s.floats("B", "S", 8), s.weights(8)]
    total = s.inputs[0].array + s.inputs[1].array
    if s.operator == "BiasAdd":
        s.inputs.append(s.floats("B", "S", 8))
        s.expected = [total + s.inputs[2].array]
    else:
        left, right = np.split(total, 2, -1)
        erf = np.vectorize(math.erf)(right / math.sqrt(2))
        s.expected = [(left * right * (1 + erf) / 2).astype(s.dtype)]


@samples("GemmFastGelu")
def gemm_fast_gelu(s):
    s.inputs = x, w, bias = [s.floats("B", "S", 4), s.weights(4, 6), s.maybe(s.weights(6))]
    y = x.array @ w.array + (bias.array if bias else 0)
    s.expected = [0.5 * y * (1 + np.tanh(0.7978845608 * (y + 0.044715 * y**3)))]


def window(s, rank, *, dilates=True):
    """Sets how a window of 3 moves, and gives the sizes of the picture."""
    s.sizes |= {"H": s.pick(5, 8), "W": s.pick(6, 9)}
    padding = s.pick(None, "pads", "pads", "SAME_UPPER", "SAME_LOWER", "VALID")
    s.set(strides=s.maybe([s.pick(1, 2, 3) for _ in range(rank)]))
    if padding == "pads":
        s.set(pads=[s.pick(0, 1) for _ in range(2 * rank)])
        s.set(dilations=s.maybe([2] * rank) if dilates else None)
    else:
        s.set(auto_pad=padding)
    return ("H", "W")[:rank]


@samples("FusedConv")
def fused_conv(s):
    picture, group = window(s, s.pick(1, 2, 2)), s.pick(1, 2)
    kernel = [3] * len(picture)
    s.inputs = [s.floats("B", 4, *picture), s.weights(6, 4 // group, *kernel, scale=0.3)]
    s.inputs.append(s.maybe(s.weights(6)))
    parameters = {"LeakyRelu": [0.1], "Clip": [-0.5, 1.0], "HardSigmoid": [0.3, 0.4]}
    activation = s.pick(None, "Relu", "Tanh", "Sigmoid", *parameters)
    s.set(group=group, kernel_shape=s.maybe(kernel))
    s.set(activation=activation, activation_params=parameters.get(activation))
    if s.chance(0.3):
        s.inputs.append(s.floats(*s.results()[0].shape))


@samples("NhwcConv")
def nhwc_conv(s):
    picture = window(s, 2)
    x, w, bias = s.floats("B", 4, *picture), s.weights(6, 4, 3, 3), s.maybe(s.weights(6))
    s.inputs, s.operator, s.domain = [x, w, bias], "Conv", ""
    s.expected = [run(s.model(), s.feeds())[0].transpose(0, 2, 3, 1)]
    s.operator, s.domain = "NhwcConv", "com.microsoft"
    for position, value in enumerate((x, w)):
        dims = tuple(value.dims[axis] for axis in (0, 2, 3, 1))
        array = np.ascontiguousarray(value.array.transpose(0, 2, 3, 1))
        s.inputs[position] = value._replace(array=array, dims=dims)


@samples("FusedGemm")
def fused_gemm(s):
    flips = s.pick(None, 0, 1), s.pick(None, 0, 1)
    a, b = ("B", 4)[:: -1 if flips[0] else 1], (4, 6)[:: -1 if flips[1] else 1]
    s.inputs = [s.floats(*a), s.weights(*b), s.maybe(s.floats(*s.pick((6,), ("B", 6), ())))]
    s.set(transA=flips[0], transB=flips[1], alpha=s.maybe(0.5), beta=s.maybe(2.0))
    parameters = dict.fromkeys(["Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"], "")
    parameters |= dict.fromkeys(["LeakyRelu", "Elu", "ThresholdedRelu"], "alpha")
    parameters |= dict.fromkeys(["HardSigmoid", "ScaledTanh", "ParametricSoftplus"], "alpha beta")
    parameters["Selu"] = "alpha gamma"
    s.set(activation=(activation := s.pick(*parameters)))
    s.set(**{f"activation_{name}": s.pick(0.3, 1.2) for name in parameters[activation].split()})


@samples("FusedMatMul TransposeMatMul")
def fused_matmul(s):
    is_fused = s.operator == "FusedMatMul"
    s.dtype = s.pick(*FLOATS) if is_fused else np.float32
    moves_batch = is_fused and s.chance(0.4)
    stack = s.pick(("B",), ("B", 3))
    for side, matrix in (("A", ["S", 4]), ("B", [4, 6])):
        flips, moves = s.pick(None, 0, 1), s.pick(0, 1) if moves_batch else None
        rows, columns = matrix[::-1] if flips else matrix
        dims = (rows, *stack, columns) if moves else (*stack, rows, columns)
        if not moves_batch:
            # With `transA` and a vector for B, the kernel reads A as if it were not transposed.
            dims = s.pick(dims, dims, (rows, columns), dims if s.attributes.get("transA") else (4,))
        s.inputs.append(s.floats(*dims))
        s.set(**{f"trans{side}": flips, f"transBatch{side}": moves})
    s.set(alpha=s.maybe(0.25))
