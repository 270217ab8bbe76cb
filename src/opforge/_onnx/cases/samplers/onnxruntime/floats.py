"""Samples of the normalisations, activations and fused layers."""

import numpy as np

from opforge._onnx.cases.samplers.onnxruntime.parts import Parts, samples

FLOATS = (np.float32, np.float32, np.float16, np.float64)


@samples("SimplifiedLayerNormalization LayerNormalization")
def layer_normalization(s: Parts) -> None:
    s.dtype, axis = s.pick(*FLOATS), s.pick(None, -1, 1, 2)
    normalized = (3, 8) if axis == 1 else (8,)
    s.inputs = [s.floats("B", 3, 8, scale=s.pick(0.01, 1, 300)), s.weights(*normalized)]
    s.outputs = [True, s.chance(0.3)]
    if s.operator == "LayerNormalization":
        s.inputs.append(s.maybe(s.weights(*normalized)))
        s.outputs.append(s.chance(0.3))
    s.set(axis=axis, epsilon=s.maybe(0.01), stash_type=s.maybe(1))


@samples("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_layer_normalization(s: Parts) -> None:
    s.dtype, scale = s.pick(np.float32, np.float32, np.float16), s.pick(0.01, 1, 300)
    dims = s.pick(("B", "S", 8), ("B", "S", 8), ("S", 8))
    skip = s.pick(dims, (1, "S", 8), ("S", 8)) if len(dims) == 3 else dims
    s.inputs = [s.floats(*dims, scale=scale), s.floats(*skip, scale=scale), s.weights(8)]
    s.inputs += [s.maybe(s.weights(8)) for _ in range(1 if "Simplified" in s.operator else 2)]
    s.outputs = [True, s.chance(0.2), s.chance(0.2), s.chance()]
    s.set(epsilon=s.maybe(0.01))


@samples("EmbedLayerNormalization QEmbedLayerNormalization")
def embed_layer_normalization(s: Parts) -> None:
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
def group_norm(s: Parts) -> None:
    s.dtype, s.has_kernel = s.pick(np.float32, np.float16), False
    is_last = s.pick(None, 1, 0) if s.operator == "GroupNorm" else 1
    x, extras = s.floats(*(("B", 6, "S", 4) if is_last == 0 else ("B", "S", 4, 6))), []
    if s.operator == "SkipGroupNorm":
        extras = [s.floats(*s.pick(x.dims, ("B", 1, 1, 6), ("B", 6))), s.maybe(s.weights(6))]
        s.outputs = [True, s.chance()]
    s.dtype = s.pick(s.dtype, np.float32)
    s.inputs = [x, s.weights(6), s.weights(6), *extras]
    s.set(groups=s.pick(1, 2, 6), epsilon=s.maybe(0.01), activation=s.pick(0, 1))
    s.set(channels_last=is_last)


@samples("Gelu FastGelu BiasGelu QuickGelu")
def gelu(s: Parts) -> None:
    s.dtype = s.pick(np.float32, np.float32, np.float16)
    s.inputs = [s.floats(*s.pick(("B", "S", 8), (8,)), scale=s.pick(0.01, 2, 100))]
    if s.operator == "BiasGelu" or (s.operator == "FastGelu" and s.chance()):
        s.inputs.append(s.weights(8))
    if s.operator == "QuickGelu":
        s.set(alpha=s.pick(None, 1.0, -0.5))


@samples("BiasAdd BiasSplitGelu")
def diffusion_bias(s: Parts) -> None:
    s.inputs, s.has_kernel = [s.floats("B", "S", 8), s.weights(8)], False
    s.inputs += [s.floats("B", "S", 8)] * (s.operator == "BiasAdd")


@samples("GemmFastGelu")
def gemm_fast_gelu(s: Parts) -> None:
    s.inputs, s.has_kernel = [s.floats("B", "S", 4), s.weights(4, 6), s.maybe(s.weights(6))], False


def window(s: Parts, rank: int, *, dilates: bool = True) -> tuple[str, ...]:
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
def fused_conv(s: Parts) -> None:
    picture, group = window(s, s.pick(1, 2, 2)), s.pick(1, 2)
    kernel = [3] * len(picture)
    s.inputs = [s.floats("B", 4, *picture), s.weights(6, 4 // group, *kernel, scale=0.3)]
    s.inputs.append(s.maybe(s.weights(6)))
    parameters = {"LeakyRelu": [0.1], "Clip": [-0.5, 1.0], "HardSigmoid": [0.3, 0.4]}
    activation = s.pick(None, "Relu", "Tanh", "Sigmoid", *parameters)
    s.set(group=group, kernel_shape=s.maybe(kernel))
    s.set(activation=activation, activation_params=parameters.get(activation))
    if s.chance(0.3):
        s.inputs.append(s.floats("B", 6, *_places(s, picture)))


def _places(s: Parts, picture: tuple[str, ...]) -> list[int]:
    """How many places the window has along each axis."""
    given, sizes = s.attributes, np.array(s.shape(picture))
    strides, pads = given.get("strides", 1), np.reshape(given.get("pads", [0, 0]), (2, -1)).sum(0)
    room = sizes + pads - 2 * np.array(given.get("dilations", 1))
    room = sizes if "SAME" in given.get("auto_pad", "") else room
    return [int(count) for count in (room - 1) // strides + 1]


@samples("NhwcConv")
def nhwc_conv(s: Parts) -> None:
    s.inputs = [s.floats("B", *window(s, 2), 4), s.weights(6, 3, 3, 4), s.maybe(s.weights(6))]
    s.has_kernel = False


@samples("FusedGemm")
def fused_gemm(s: Parts) -> None:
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
def fused_matmul(s: Parts) -> None:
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
