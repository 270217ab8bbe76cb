"""Operators that make a tensor from a few numbers, and those on signals."""

import numpy as np

from opforge._catalog.parameters import element_dtype
from opforge._onnx.cases.sample import SHAPES, Sample
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import Array, draw, is_float

_SCALARS = {
    "value_float": 1.5,
    "value_floats": [1.5, -2.0],
    "value_int": -3,
    "value_ints": [3, -2, 2**40],
    "value_string": "a",
    "value_strings": ["a", "b"],
}


def _tensor(s: Sample, shape: tuple[int, ...]) -> Array:
    """Of the result's dtype."""
    dtype = element_dtype(s.type_of(s.revision.results[0])) or ""
    array = draw("small" if "int" in dtype else "tame", dtype, shape, s.random_for("value"))
    return array.astype(object) if dtype == "string" else array


@samples("Constant")
def constant(s: Sample) -> None:
    s.set(**dict.fromkeys(s.parameters))
    name = s.choose("attribute", "value", *filter(s.has, _SCALARS))
    s.set(**{name: _SCALARS.get(name) or _tensor(s, SHAPES[s.rank(0, 5, usual=2)])})


@samples("ConstantOfShape")
def constant_of_shape(s: Sample) -> None:
    s.set(input=[*SHAPES[s.rank()]])
    s.set(value=_tensor(s, (1,)) if s.choose("value", True, False) else None)


@samples("EyeLike")
def eye(s: Sample) -> None:
    s.vary("input", (3, 5), (4, 4), (4, 2))
    s.vary("k", None, 0, 1, -1, 9)
    s.kinds = ["plain"]


@samples("Range")
def range_(s: Sample) -> None:
    halves = [(0.5, 3, 0.75)] * is_float(s.dtype_of("start"))
    start, limit, delta = s.choose("range", (1, 9, 2), (0, 4, 1), (5, -4, -3), (2, 3, 5), *halves)
    s.set(start=start, limit=limit, delta=delta)


@samples("RandomNormal RandomUniform RandomNormalLike RandomUniformLike Bernoulli Multinomial")
def random(s: Sample) -> None:
    if s.has("shape"):
        s.set(shape=[*SHAPES[s.rank(1, usual=2)]])
    elif s.operator == "Multinomial":
        s.set(input=(2, 4))
        s.vary("sample_size", None, 3)
    s.vary("low", None, -1.0)
    s.vary("high", None, 2.0)
    s.vary("seed", None, 7.0)
    s.kinds = ["plain"]


@samples("BlackmanWindow HammingWindow HannWindow")
def window(s: Sample) -> None:
    s.vary("size", 8, 5)
    # ONNX does not say how a window is rounded to integers.
    s.vary("output_datatype", None, "float32", "float64", "float16", "bfloat16")


@samples("MelWeightMatrix")
def mel(s: Sample) -> None:
    s.set(sample_rate=8192, upper_edge_hertz=4000)
    s.vary("num_mel_bins", 4, 8)
    s.vary("dft_length", 16, 32)
    s.vary("lower_edge_hertz", 0, 200)
    s.vary("output_datatype", None, "float32", "float64", "float16", "bfloat16")


@samples("DFT")
def fourier(s: Sample) -> None:
    shape = (2, s.choose("size", 8, 5), *(3, 4)[: s.rank(3, 5, usual=3) - 3])
    is_inverse, is_one_sided = s.choice("inverse"), s.choice("onesided")
    parts = (2,) if is_inverse and is_one_sided else (1,) if is_one_sided else (1, 2)
    s.set(input=(*shape, s.choose("parts", *parts)))
    s.vary("axis", None, *range(1, len(shape)), -2)
    s.vary("dft_length", None, 4, 10)
    s.kinds = ["plain", "ties", "large", "small"]


@samples("STFT")
def short_time_fourier(s: Sample) -> None:
    parts = (1,) if s.choice("onesided") else (1, 2)
    s.set(signal=(2, 16, s.choose("parts", *parts)))
    s.vary("frame_step", 4, 3)
    length = s.choose("length", 8, 5)
    has_window = s.vary("window", np.hanning(length + 2)[1:-1].tolist(), None)
    s.vary("frame_length", length, *[None] * bool(has_window))
    s.kinds = ["plain", "ties", "large", "small"]
