"""Convolutions and pools, which slide a window over the axes after the first two."""

from collections.abc import Sequence
from typing import NamedTuple

from opforge._base.phrases import counted
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size, zeros
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes, Unknown
from opforge._onnx.value_info import Shape, shape_text, shapes_differ

rules = RuleSet()

_POOLS = "AveragePool", "LpPool", "MaxPool"
# From this version on the text says, as runtimes always did, that no window starts in the padding.
_LAST_WINDOW_SETTLED = 22


class Window(NamedTuple):
    """A kernel along one axis. `extent` is the size of the kernel with its dilation."""

    extent: Size
    dilation: int
    stride: int
    before: int
    after: int

    def room(self, size: Size) -> Size:
        """How far it can move."""
        return dims.subtract(dims.add(size, self.before + self.after), self.extent)

    def places(self, size: Size) -> Size:
        return dims.add(dims.floor_divide(self.room(size), self.stride), 1)

    def covered(self, count: Size) -> Size:
        """The size that gives `count` windows and has no room to spare."""
        moved = dims.multiply(dims.add(count, -1), self.stride)
        return dims.add(moved, self.extent, -self.before - self.after)


def windows(call: Call, kernel: Sequence[Size]) -> list[Window]:
    rank = len(kernel)
    strides, dilations = (h.per_axis(call, name, rank, 1) for name in ("strides", "dilations"))
    pads = h.per_axis(call, "pads", 2 * rank, 0)
    if min((1, *strides, *dilations)) < 1 or any(dims.is_at_most(taps, 0) for taps in kernel):
        raise Mismatch("its kernel, strides and dilations must be positive")
    return [
        Window(dims.add(dims.multiply(taps, dilation), 1 - dilation), dilation, *rest)
        for taps, dilation, *rest in zip(
            kernel, dilations, strides, pads, pads[rank:], strict=False
        )
    ]


def _keeps_size(call: Call) -> bool:
    return h.word(call, "auto_pad").startswith("SAME")


def _operands(call: Call, x: Shape | None, w: Shape | None) -> tuple[Shape, Shape]:
    """The shapes of a convolution's input and weight. Either tells the rank of the other."""
    stated = h.integers(call, "kernel_shape")
    ranks = [len(shape) for shape in (x, w) if shape is not None]
    ranks = ranks or [h.known(len(stated) or None) + 2]
    h.same(call, ranks[0], ranks[-1], "the input has the rank {}, but the weight {}")
    if ranks[0] < 3:
        raise Mismatch("the input needs a batch, channels, and an axis to slide along")
    x, w = x or h.unknown(ranks[0]), w or h.unknown(ranks[0])
    if stated and shapes_differ(tuple(stated), w[2:]):
        raise Mismatch(f"`kernel_shape` is {stated}, but `W` has {shape_text(w[2:])}")
    h.divided(w[0], h.integer(call, "group", 1), "the {} kernels do not fall into {} groups")
    return x, (*w[:2], *(stated or w[2:]))


def _require_channels(call: Call, found: Size, takes: Size, gives: Size) -> None:
    h.same(call, found, takes, "the input has {} channels, but the weight and `group` are for {}")
    h.same(call, h.size_at(call, "B", 0), gives, "`B` has {} values, for {} output channels")


def convolution(call: Call, x: Shape | None, w: Shape | None) -> Shape:
    x, w = _operands(call, x, w)
    _require_channels(call, x[1], dims.multiply(w[1], h.integer(call, "group", 1)), w[0])
    sizes = []
    for size, window in zip(x[2:], windows(call, w[2:]), strict=True):
        if _keeps_size(call):
            sizes.append(dims.ceil_divide(size, window.stride))
        elif dims.is_negative(window.room(size)):
            raise Mismatch(
                f"a kernel that spans {window.extent} does not fit an axis of size {size}"
            )
        else:
            sizes.append(window.places(size))
            if dims.is_negative(window.room(0)):
                h.require_positive(call, size)
    return (x[0], w[0], *sizes)


@rules.shapes("Conv", "ConvInteger", "DeformConv")
def _convolution(call: Call) -> Shapes:
    return convolution(call, call.inputs[0].shape, call.inputs[1].shape)


@rules.shapes("QLinearConv")
def _quantized_convolution(call: Call) -> Shapes:
    return convolution(call, call.info("x").shape, call.info("w").shape)


@rules.shapes("ConvTranspose")
def _transposed_convolution(call: Call) -> Shapes:
    x, w = _operands(call, call.inputs[0].shape, call.inputs[1].shape)
    channels, rank = dims.multiply(w[1], h.integer(call, "group", 1)), len(x) - 2
    _require_channels(call, x[1], w[0], channels)
    slid, extra = windows(call, w[2:]), h.per_axis(call, "output_padding", rank, 0)
    if stated := h.integers(call, "output_shape"):
        # ONNX Runtime also takes it with the batch and the channels in front.
        if len(stated) not in (rank, rank + 2):
            raise Mismatch(f"`output_shape` has {counted(len(stated), 'value')}, not {rank}")
        return (x[0], channels, *stated[-rank:])
    sizes = []
    for size, window, more in zip(x[2:], slid, extra, strict=True):
        if not _keeps_size(call):
            sizes.append(dims.add(window.covered(size), more))
        else:
            # Where this takes negative padding or `output_padding`, runtimes differ.
            is_agreed = not more and dims.is_at_most(window.stride, window.extent)
            sizes.append(dims.multiply(size, window.stride) if is_agreed else None)
    return (x[0], channels, *sizes)


def pool(call: Call, shape: Shape | None, *, is_settled: bool = True) -> Shape:
    """Unless the question `is_settled`, a last window that starts in the padding may count."""
    if not (kernel := h.integers(call, "kernel_shape")):
        raise Mismatch("`kernel_shape` is empty") if call.value("kernel_shape") else Unknown
    shape = h.unknown(len(kernel) + 2) if shape is None else shape
    if len(shape) != len(kernel) + 2:
        sizes = counted(len(kernel), "size")
        raise Mismatch(f"`kernel_shape` has {sizes}, for an input of rank {len(shape)}")
    pairs = zip(shape[2:], windows(call, kernel), strict=True)
    # ONNX Runtime pools an empty axis only in an empty batch.
    least = int(dims.differ(shape[0], 0))
    return (*shape[:2], *(_pooled(call, *pair, least, is_settled) for pair in pairs))


def _pooled(call: Call, size: Size, window: Window, least: int, is_settled: bool) -> Size:
    if _keeps_size(call):
        # ONNX Runtime pads as if there were no dilation.
        is_agreed = window.dilation == 1 or window.extent == 1
        return dims.ceil_divide(size, window.stride) if is_agreed else None
    if not h.integer(call, "ceil_mode"):
        return _whole_windows(size, window, least)
    count = dims.add(dims.ceil_divide(window.room(size), window.stride), 1)
    if dims.is_at_most(window.after + window.stride, window.extent):
        return count
    started = dims.ceil_divide(dims.add(size, window.before), window.stride)
    if dims.is_at_most(count, started):
        return count
    # Runtimes drop only one window, however many start in the padding.
    is_one = dims.is_at_most(window.after, window.extent)
    return dims.minimum(count, started) if is_settled and is_one else None


def _whole_windows(size: Size, window: Window, least: int) -> Size:
    """Where not even one fits, the text rounds down, and ONNX Runtime towards zero.

    A named size is hardly ever so small, so it gets the count that a run would have.
    """
    room, count = window.room(size), window.places(size)
    rounded_up = dims.add(dims.ceil_divide(room, window.stride), 1)
    if isinstance(room, int):
        return None if room < 0 and count != rounded_up and dims.lowest(rounded_up) >= 0 else count
    least_room = dims.lowest(window.room(int(max(least, dims.lowest(size)))))
    if least_room >= 0:
        return count
    return dims.maximum(count, 1 if least_room > -window.stride else zeros.at_most_one(rounded_up))


rules.disputed("ConvTranspose", *_POOLS)


@rules.shapes(*_POOLS)
def _pool(call: Call) -> Shapes:
    is_settled = h.since(call) >= _LAST_WINDOW_SETTLED
    return [pool(call, call.inputs[0].shape, is_settled=is_settled)] * 2


@rules.shapes("GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool")
def global_pool(call: Call) -> Shapes:
    shape = h.shape_of(call, least=2)
    return (*shape[:2], *[1] * len(shape[2:]))


@rules.shapes("MaxUnpool")
def _unpool(call: Call) -> Shapes:
    kernel = h.integers(call, "kernel_shape")
    shape, slid = h.ranked(call, 0, len(kernel) + 2), windows(call, kernel)
    h.require_shape(call, "I", shape)
    if h.is_given(call, "output_shape"):
        h.require_shape(call, "output_shape", (len(shape),))
        return h.elements(call, "output_shape")
    return (*shape[:2], *map(Window.covered, slid, shape[2:]))


@rules.shapes("Col2Im")
def _columns_to_image(call: Call) -> Shapes:
    batch, columns, count = h.ranked(call, 0, 3)
    (rank,) = h.ranked(call, "image_shape", 1)
    h.require_shape(call, "block_shape", (rank,))
    image, block = h.elements(call, "image_shape"), h.elements(call, "block_shape")
    places = dims.multiply(*map(Window.places, windows(call, block), image))
    h.same(call, count, places, "`input` has {} blocks, but the image has room for {}")
    channels = h.divided(columns, dims.multiply(*block), "{} values do not fill blocks of {}")
    return (batch, channels, *image)
