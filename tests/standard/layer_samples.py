"""Samples of normalisations, quantised and recurrent layers, and Fourier transforms."""

import ml_dtypes

from tests.standard.element_samples import code
from tests.standard.image_samples import image, window
from tests.standard.sample import FLOATS, samples


@samples("BatchNormalization InstanceNormalization LRN LpNormalization")
def normalization(s):
    s.dtype = s.pick(*FLOATS if s.operator.startswith(("B", "Lp")) else ("float32", "float16"))
    s.inputs = [image(s, 2 if s.operator == "LRN" else s.pick(1, 2), s.dtype, channels=4)]
    if s.operator == "LRN":
        s.set(size=s.pick(1, 3, 5), alpha=s.maybe(0.5), beta=s.maybe(0.5), bias=s.maybe(2.0))
    elif s.operator == "LpNormalization":
        s.inputs[0].array[0] = 0
        s.set(p=s.maybe(1), axis=s.maybe(1))
    else:
        s.inputs += [s.weights(4), s.weights(4)]
        s.set(epsilon=s.maybe(0.1))
    if s.operator == "BatchNormalization":
        s.inputs += [s.weights(4), s.scales(4)]
        if s.chance(0.3) and s.dtype != "float16":
            s.outputs, s.has_stored_weights = [True] * 3, True
            s.set(training_mode=1, momentum=s.maybe(0.5))
        else:
            s.opset = s.pick(9, 22)


def whole_range(s, dtype, *dims, is_weight=True):
    limits = ml_dtypes.iinfo(dtype)
    return s.integers(int(limits.min), int(limits.max), dtype, *dims, is_weight=is_weight)


@samples("QuantizeLinear DequantizeLinear")
def linear_quantization(s):
    s.dtype, s.is_exact, s.sizes["W"] = s.pick("float32", "float32", "float16"), True, 7
    dtype, axis = s.pick("int8", "uint8", "int16", "uint16"), s.pick(None, 1, -2)
    dims, block = s.pick(((), None), ((7,), None), ((3, 2, 3), 4), ((3, 4, 3), 2))
    if s.operator == "QuantizeLinear":
        x = s.data(s.dtype, 3, "W", 3)
    else:
        if s.chance(0.4):
            dtype = s.pick(ml_dtypes.int4, ml_dtypes.uint4, "int32")
            s.has_stored_weights = True
        x = whole_range(s, dtype, 3, "W", 3, is_weight=dtype != "uint8")
    scale = s.scales(*dims)
    scale.array.flat[0] = 1
    zero = None if dtype == "int32" else s.maybe(whole_range(s, dtype, *dims), 0.7)
    s.inputs = [x, scale, zero]
    s.set(axis=axis, block_size=block)
    s.set(output_dtype=code(dtype) if s.operator == "QuantizeLinear" and not zero else None)


@samples("DynamicQuantizeLinear")
def dynamic_quantization(s):
    x = s.floats("B", 30, scale=s.pick(0, 1, 1e4))
    s.inputs = [x._replace(array=s.pick(x.array, abs(x.array), -abs(x.array)))]
    s.outputs, s.is_exact = [True] * 3, True


@samples("MatMulInteger QLinearMatMul ConvInteger QLinearConv")
def integer_product(s):
    """Unsigned activations come with unsigned weights, as ONNX Runtime may saturate otherwise."""
    dtype, each = s.pick("uint8", "uint8", "int8"), s.pick((), (4,))
    if "Conv" in s.operator:
        rank, channels, groups = s.pick(1, 2), s.pick(2, 80, 1200), s.pick(1, 2)
        x = whole_range(s, dtype, *image(s, rank, channels=channels).dims, is_weight=False)
        window(s, rank)
        s.set(group=groups)
        weights = whole_range(s, dtype, 4, channels // groups, *s.attributes["kernel_shape"])
    else:
        s.sizes["K"] = size = s.pick(3, 259, 5000)
        size = s.pick(size, size, "K")
        x = whole_range(s, dtype, *s.pick(("S",), ("B", "S")), size, is_weight=False)
        weights = whole_range(s, dtype, size, 4, is_weight=size != "K")
    if s.chance():
        # The largest sums, which no float32 holds.
        x.array[...], weights.array[...] = x.array | 126, weights.array | 126
    zeros = [whole_range(s, dtype), whole_range(s, dtype, *() if "Conv" in s.operator else each)]
    if s.operator.endswith("Integer"):
        s.inputs = [x, weights, *map(s.maybe, zeros)]
        return
    s.inputs = [x, s.scales(), zeros[0], weights, s.scales(*each), zeros[1]]
    s.inputs += [s.scales(size=weights.array.size / 20), whole_range(s, dtype)]
    if "Conv" in s.operator:
        s.inputs.append(s.maybe(s.integers(-9999, 9999, "int32", 4, is_weight=True)))


@samples("RNN GRU LSTM")
def recurrent(s):
    direction = s.pick(None, "reverse", "bidirectional")
    ways, gates = 1 + (direction == "bidirectional"), {"RNN": 1, "GRU": 3, "LSTM": 4}[s.operator]
    s.inputs = [s.floats("S", "B", 2), s.weights(ways, 3 * gates, 2), s.weights(ways, 3 * gates, 3)]
    lengths = s.integers(0, s.sizes["S"], "int32", "B")
    lengths.array[0] = s.sizes["S"]
    optional = [s.weights(ways, 6 * gates), lengths, s.floats(ways, "B", 3)]
    optional += [s.floats(ways, "B", 3), s.weights(ways, 9)] * (s.operator == "LSTM")
    s.inputs += map(s.maybe, optional)
    s.outputs = [s.chance(0.8), True, s.operator == "LSTM"]
    s.needs = ("Scan",) * s.has_named_sizes
    s.set(hidden_size=3, direction=direction, clip=s.maybe(0.7, 0.3))
    flag = {"GRU": "linear_before_reset", "LSTM": "input_forget"}.get(s.operator)
    s.set(**{flag: s.maybe(1)} if flag else {})
    if s.chance(0.4):
        names = ["HardSigmoid", s.pick("ScaledTanh", "Affine"), "Softsign"][: max(1, gates - 1)]
        count = min(2, len(names)) * ways
        s.set(activations=names * ways, activation_alpha=[0.3, 0.6, 0.2, 0.4][:count])
        s.set(activation_beta=[0.4, 0.7, 0.5, 0.1][:count])


@samples("DFT")
def dft(s):
    s.dtype, s.precision = s.pick("float32", "float64"), 2e-4
    s.sizes["W"] = size = s.pick(2, 5, 8, 600, 1024)
    inverse, onesided, axis = s.maybe(1), s.maybe(1), s.pick(None, 1, -3)
    parts = (2 if inverse else 1) if onesided else s.pick(1, 2)
    if inverse and onesided:
        # ONNX Runtime departs from the specification on any other number of bins.
        s.sizes["W"] = size // 2 + 1
    else:
        size += s.pick(-1, 0, 3)
    x = s.floats("B", *((2, "W") if axis is None else ("W", 2)), parts)
    s.inputs = [x, s.maybe(s.given(size)), axis and s.fixed(axis)]
    s.set(inverse=inverse, onesided=onesided)


@samples("STFT")
def stft(s):
    s.sizes["W"], length, parts, s.precision = 40, s.pick(7, 16), s.pick(1, 1, 2), 1e-4
    window = s.maybe(s.weights(length))
    s.inputs = [s.floats("B", "W", parts), s.given(s.pick(1, 5)), window]
    s.inputs.append(s.maybe(s.given(length), 0.5 if window else 1))
    s.set(onesided=s.maybe(0, 0.5 if parts == 1 else 1))


@samples("MelWeightMatrix")
def mel_weight_matrix(s):
    sizes = s.pick((8, 16, 8192), (80, 400, 16000), (5, 63, 22050))
    s.inputs = [*map(s.fixed, sizes), *(s.fixed(x, "float32") for x in (s.pick(0, 90), 4000))]
    s.set(output_datatype=s.maybe(code("float64")))
