"""Where the windows of a pooling node lie."""

from typing import NamedTuple

from opforge._onnx.calls import Call


class Axis(NamedTuple):
    """One spatial axis. `extent` is the size of the kernel with its dilation."""

    size: int | None
    extent: int
    stride: int
    before: int
    after: int

    @property
    def windows(self) -> int | None:
        """How many there are with `ceil_mode`, wherever they start."""
        if self.size is None:
            return None
        room = self.size + self.before + self.after - self.extent
        return (room + self.stride - 1) // self.stride + 1

    @property
    def overhangs(self) -> bool | None:
        """Whether `ceil_mode` makes the last window start in the end padding."""
        count = self.windows
        if count is None or self.size is None:
            return None if self.after + self.stride > self.extent else False
        return (count - 1) * self.stride >= self.size + self.before

    @property
    def windows_started(self) -> int | None:
        """How many there are with `ceil_mode`, without one that overhangs."""
        count = self.windows
        return None if count is None else count - bool(self.overhangs)

    @property
    def padding_reached(self) -> int:
        """How far the last of those reaches past the end of the input, if the size is known."""
        count = self.windows_started
        if count is None or self.size is None:
            return 0
        return (count - 1) * self.stride + self.extent - self.size - self.before


def pooled_axes(call: Call) -> list[Axis] | None:
    """None where the attributes are not known. With `auto_pad`, SAME has no such axes."""
    names = ("kernel_shape", "strides", "dilations", "pads")
    kernel, strides, dilations, pads = map(call.integers, names)
    padding = call.constant("auto_pad")
    if kernel is None or strides is None or dilations is None or pads is None or padding is None:
        return None
    if padding in (("SAME_UPPER",), ("SAME_LOWER",)):
        return []
    rank, shape = len(kernel), call.inputs[0].shape if call.inputs else None
    sizes = [size if isinstance(size, int) else None for size in (shape or ())[2:]] or [None] * rank
    pads, ones = pads or [0] * (2 * rank), [1] * rank
    columns = sizes, kernel, dilations or ones, strides or ones, pads[:rank], pads[rank:]
    return [
        Axis(size, (width - 1) * dilation + 1, max(stride, 1), before, after)
        for size, width, dilation, stride, before, after in zip(*columns, strict=False)
    ]
