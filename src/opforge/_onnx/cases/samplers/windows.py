"""Convolutions and pools."""

import math
from typing import Any, NamedTuple

import numpy as np

from opforge._onnx.cases.sample import Sample, Shape
from opforge._onnx.cases.samplers.quantization import quantized
from opforge._onnx.cases.samplers.registry import samples

_PICTURES = {1: (8,), 2: (6, 7), 3: (5, 6, 5)}


class Window(NamedTuple):
    picture: Shape
    kernel: Shape
    strides: list[int]
    dilations: list[int]
    pads: list[int]

    def places(self) -> Shape:
        """How many there are along each axis, without `auto_pad` or `ceil_mode`."""
        count = len(self.picture)
        sizes = np.add(self.picture, self.pads[:count]) + self.pads[count:]
        spans = np.multiply(np.subtract(self.kernel, 1), self.dilations) + 1
        return tuple(((sizes - spans) // self.strides + 1).tolist())


def _window(s: Sample, least: int = 3, most: int = 5, picture: Shape = ()) -> Window:
    count = s.rank(least, most) - 2

    def each(*patterns: tuple[int, ...]) -> list[list[int]]:
        return [list(pattern[:count]) for pattern in patterns]

    kernel = s.choose("kernel", *each((3, 2, 2), (3, 3, 3), (1, 1, 1), (2, 4, 3), (5, 5, 5)))
    strides = s.vary("strides", None, *each((2, 2, 2), (1, 1, 1), (3, 1, 2)))
    dilations = s.vary("dilations", None, *each((1, 1, 1), (2, 2, 2), (1, 2, 1)))
    # With both, runtimes and onnx's inference all differ.
    is_automatic = s.choice("auto_pad") not in (None, "NOTSET")
    s.require(not is_automatic or set(dilations or [1]) == {1})
    uneven = [*(1, 0, 1)[:count], *(2, 1, 0)[:count]]
    options = [] if is_automatic else [[1] * 2 * count, [0] * 2 * count, uneven]
    pads = s.vary("pads", None, *options)
    ones = [1] * count
    window = Window(
        picture or _PICTURES[count],
        tuple(kernel),
        strides or ones,
        dilations or ones,
        pads or [0] * 2 * count,
    )
    s.require(min(window.places()) > 0)
    s.vary("kernel_shape", kernel, None)
    return window


def _batch(s: Sample) -> int:
    return int(s.choose("first size", 1, 2, topic="form"))


@samples("Conv ConvInteger QLinearConv DeformConv")
def convolution(s: Sample) -> None:
    is_deformed = s.operator == "DeformConv"
    # The reference evaluator deforms one element at a time, which is slow.
    window, size = (_window(s, 4, 4, (3, 4)), 2) if is_deformed else (_window(s), 4)
    batch, group = _batch(s), s.vary("group", None, 1, 2, size) or 1
    data, weights = (batch, size, *window.picture), (size, size // group, *window.kernel)
    s.set(X=data, x=data, W=weights, w=weights)
    s.vary("B", (size,), None)
    if is_deformed:
        taps = (s.vary("offset_group", None, 1, 2) or 1) * math.prod(window.kernel)
        s.set(offset=(batch, 2 * taps, *window.places()))
        s.vary("mask", None, (batch, taps, *window.places()))
        s.fed |= {"offset", "mask"}
    elif s.operator != "Conv":
        # The reference evaluator applies a scale for each channel rightly only to pictures.
        quantized(s, "x", "w", "y", channels={"w": (4,)} if len(data) == 4 else {})


@samples("ConvTranspose")
def transposed_convolution(s: Sample) -> None:
    window = _window(s)
    count, group = len(window.kernel), s.vary("group", None, 1, 2, 4) or 1
    picture = (4, 3, 3)[:count]
    s.set(X=(_batch(s), 4, *picture), W=(4, 2 if group < 4 else 1, *window.kernel))
    s.vary("B", (group * s.given["W"][1],), None)
    extra = s.vary("output_padding", None, [0] * count, [stride - 1 for stride in window.strides])
    spans = np.multiply(np.subtract(window.kernel, 1), window.dilations) + 1
    whole = np.multiply(np.subtract(picture, 1), window.strides) + spans + (extra or 0)
    is_padded = s.given["pads"] or s.given["auto_pad"] not in (None, "NOTSET")
    s.vary("output_shape", None, *[] if is_padded else [whole.tolist(), (whole - 2).tolist()])
    s.require(all(whole > np.add(window.pads[:count], window.pads[count:])) and min(whole) > 2)
    s.require("SAME" not in (s.given["auto_pad"] or "") or all(spans >= window.strides))


@samples("AveragePool MaxPool LpPool")
def pool(s: Sample) -> None:
    window = _window(s)
    s.set(X=(_batch(s), 2, *window.picture))
    # A window of padding alone has no value.
    s.require(all(pad < size for pad, size in zip(window.pads, window.kernel * 2, strict=True)))
    is_same = "SAME" in (s.given["auto_pad"] or "")
    s.require(not is_same or all(np.greater_equal(window.kernel, window.strides)))
    s.vary("p", None, 1, 2, 3)
    if s.given["auto_pad"] not in (None, "NOTSET"):
        s.vary("ceil_mode", None, 0)


@samples("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(s: Sample) -> None:
    s.data(3, 5)
    s.vary("p", None, 1, 2, 3)


@samples("MaxUnpool")
def unpool(s: Sample) -> None:
    count, size = s.rank(3, 5) - 2, s.choose("kernel", 2, 3)
    shape = (1, 2, *(2, 3, 2)[:count])
    strides = s.vary("strides", [size] * count, [size + 1] * count, None) or [1] * count
    pads = s.vary("pads", None, [0] * 2 * count, [1] * count + [0] * count) or [0] * count
    whole = [1, 2, *((n - 1) * strides[0] + size - pads[0] for n in shape[2:])]
    places: Any = s.random_for("I").choice(math.prod(whole), shape, replace=False)
    s.set(X=shape, I=places, kernel_shape=[size] * count)
    s.vary("output_shape", None, whole)
    s.fed.add("I")


@samples("Col2Im")
def columns_to_image(s: Sample) -> None:
    window = _window(s, 4, 5)
    columns = (_batch(s), 2 * math.prod(window.kernel), math.prod(window.places()))
    s.require(math.prod(columns) < 2000)
    s.set(input=columns, image_shape=[*window.picture], block_shape=[*window.kernel])
    s.may_overflow = True
    s.require(s.dtype_of("input") not in ("string", "bool"))


@samples("CausalConvWithState")
def causal_convolution(s: Sample) -> None:
    size, dilation = s.choose("kernel", 3, 1, 4), s.vary("dilation", None, 1, 2) or 1
    s.set(input=(2, 3, s.choose("length", 5, 1)), weight=(3, 1, size))
    s.vary("bias", (3,), None)
    s.vary("past_state", None, (2, 3, (size - 1) * dilation))
    s.fed.add("past_state")
