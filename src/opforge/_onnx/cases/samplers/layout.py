"""Operators that move elements about, or pick some."""

import math

import numpy as np

from opforge._onnx.cases.sample import SHAPES, Sample, Shape
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import is_float


def _with(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@samples("Reshape")
def reshape(s: Sample) -> None:
    shape = s.data()
    count = math.prod(shape)
    options = [[*shape[:1], -1], [count], [*shape[::-1]], [1, -1, 1], [1, 1, 1, count, 1]]
    wanted = s.vary("shape", *options, *[[0, -1]] * bool(shape), *[[]] * (count == 1))
    # Only in an empty tensor can a 0 mean itself.
    if s.choice("allowzero") and s.choose("empty", False, True):
        s.set(data=(2, 0, 3), shape=[0, 3, 2])
    elif 0 in wanted:
        s.require(not s.given.get("allowzero"))


@samples("Flatten")
def flatten(s: Sample) -> None:
    rank = len(s.data(1))
    s.vary("axis", None, rank, *s.axes(rank))


@samples("Squeeze")
def squeeze(s: Sample) -> None:
    shape = SHAPES[s.rank(1, usual=4) - 1]
    shape = _with((*shape, 1), 0, 1)
    s.set(data=shape)
    ones = [[axis] for axis in s.axes(len(shape)) if shape[axis] == 1]
    s.vary("axes", *ones, *[[0, len(shape) - 1]] * (len(shape) > 1), None)


@samples("Unsqueeze")
def unsqueeze(s: Sample) -> None:
    rank = len(s.data(0, 5, usual=3))
    unsorted = [[rank + 1, 0]] * (s.opset >= 11)
    s.vary("axes", *([axis] for axis in s.axes(rank + 1)), [0, rank + 1], *unsorted)


@samples("Transpose")
def transpose(s: Sample) -> None:
    axes = [*range(len(s.data(1)))]
    swapped = [*axes[:-2], *axes[-2:][::-1]]
    s.vary("perm", [*axes[1:], 0], swapped, [*axes[:1], *axes[2:], *axes[1:2]], axes, None)


@samples("Shape")
def shape_of(s: Sample) -> None:
    s.vary("start", None, 0, 1, -2, -9)
    s.vary("end", None, 3, -1, 9)


@samples("Expand")
def expand(s: Sample) -> None:
    shape = s.data(0, 5)
    s.set(input=tuple(1 if axis == len(shape) - 2 else n for axis, n in enumerate(shape)))
    s.vary("shape", [*shape], [2, *shape], [1] * len(shape), [3, 1])


@samples("Tile")
def tile(s: Sample) -> None:
    ones = [1] * (len(s.data(1)) - 1)
    s.vary("repeats", [*ones, 2], [3, *ones], [2, *ones[1:], 2][: len(ones) + 1], [1, *ones])


@samples("Concat")
def concat(s: Sample) -> None:
    shape = s.data(1)
    axis = s.axis(len(shape))
    sizes = s.choose("sizes", (2, 3), (3,), (1, 2, 3), (2, 1, 1, 2, 1))
    s.set(inputs=[_with(shape, axis, size) for size in sizes])
    s.fed.add("inputs")


@samples("Split")
def split(s: Sample) -> None:
    shape = s.data(1)
    axis = s.axis(len(shape))
    parts = s.vary("split", [2, 4], [1, 2, 3], [6], None)
    count, size = (len(parts), 6) if parts else (s.choose("count of outputs", 2, 3), 6)
    if not parts and s.has("num_outputs"):
        size = s.choose("size", 6, 5)
    s.set(input=_with(shape, axis, size), num_outputs=None if parts else count)
    s.outputs = [True] * count


@samples("Slice")
def slice_(s: Sample) -> None:
    rank = len(s.data(1))
    axes = s.vary("axes", *([axis] for axis in s.axes(rank)), *[[rank - 1, 0]] * (rank > 1), None)
    count = len(axes) if axes else rank
    (step, *_) = s.vary("steps", None, *([step] * count for step in (1, 2, -1, -2))) or [1]
    far = 2 ** (31 if s.has("steps") and s.dtype_of("starts") == "int32" else 63) - 1
    forwards = (1, 4), (0, -1), (-2, far), (0, 100), (-100, 2)
    backwards = (3, 0), (-1, -far), (100, 0), (-2, -100)
    start, end = s.choose("range", *(forwards if step > 0 else backwards))
    s.set(starts=[start] * count, ends=[end] * count)


@samples("Pad")
def pad(s: Sample) -> None:
    shape, mode = s.data(1), s.choice("mode")
    axes = s.vary("axes", None, [len(shape) - 1], [-1], [*range(len(shape))][::-1])
    widths = s.choose("widths", "last two", "all", "negative")
    sizes = [shape[axis] for axis in axes] if axes else shape
    pairs = [
        (0, 0) if widths != "all" and place < len(sizes) - 2 else (1, 2)
        for place in range(len(sizes))
    ]
    if mode == "reflect":
        pairs = [(min(a, n - 1), min(b, n - 1)) for (a, b), n in zip(pairs, sizes, strict=True)]
    if widths == "negative":
        s.require(mode == "constant" and sizes[-1] > 1)
        pairs[-1] = -1, 1
    s.set(pads=[before for before, _ in pairs] + [after for _, after in pairs])
    if s.has("constant_value"):
        # The reference evaluator would pad strings with a number.
        s.vary("constant_value", *["x"] if s.dtype_of("data") == "string" else [None, 1])


@samples("CenterCropPad")
def center_crop_pad(s: Sample) -> None:
    rank = len(s.data(1))
    axes = s.vary("axes", None, [rank - 1], [-1], [*range(rank)][::-1])
    sizes = s.choose("sizes", [2, 6, 3, 8, 1, 2], [2, 1, 2, 2, 1, 1], [8, 4, 5, 6, 3, 4])
    s.set(shape=sizes[: len(axes) if axes else rank])


@samples("DepthToSpace SpaceToDepth")
def blocks(s: Sample) -> None:
    size = s.vary("blocksize", 2, 3, 1)
    s.set(input=(1, 2 * size**2, 2, 3) if s.operator[0] == "D" else (1, 2, 2 * size, 3 * size))


@samples("Trilu")
def triangle(s: Sample) -> None:
    s.data(2)
    s.vary("k", None, 0, 1, -1, 9)


@samples("ReverseSequence")
def reverse_sequence(s: Sample) -> None:
    shape = s.data(2, usual=3)
    batch, time = s.choose("axes", (None, None), (1, 0), (0, 1))
    s.set(batch_axis=batch, time_axis=time, sequence_lens=(shape[1 if batch is None else batch],))


@samples("Gather")
def gather(s: Sample) -> None:
    s.axis(len(s.data(1)))
    s.vary("indices", (4,), (), (2, 3), (1,))


@samples("GatherElements Scatter ScatterElements")
def elements(s: Sample) -> None:
    shape = s.data(1, usual=3)
    axis = s.axis(len(shape))
    smaller = tuple(max(1, size - 1) for size in shape)
    indices = s.vary("indices", _with(shape, axis, min(shape[axis], 2)), shape, smaller)
    _updates(s, indices)


@samples("GatherND ScatterND")
def coordinates(s: Sample) -> None:
    shape = s.data(1, usual=3)
    batch = s.vary("batch_dims", None, 0, 1) or 0
    s.require(batch < len(shape))
    depth = min(s.choose("depth", 2, 1, 9), len(shape) - batch)
    places = s.choose("places", (2,), (2, 2), (1,))
    s.require(s.operator == "GatherND" or math.prod(places) <= math.prod(shape[:depth]))
    s.set(indices=(*shape[:batch], *places, depth))
    _updates(s, (*places, *shape[depth:]))


def _updates(s: Sample, shape: Shape) -> None:
    s.set(updates=shape)
    s.fed.add("updates")
    if s.choice("reduction") not in (None, "none"):
        s.require(s.dtype_of("data") not in ("string", "bool"))
        s.may_overflow = True
        s.within["updates"] = np.asarray if is_float(s.dtype_of("data")) else lambda x: x % 3


@samples("TensorScatter")
def tensor_scatter(s: Sample) -> None:
    shape = s.data(2)
    axis = s.axis(len(shape))
    s.require(axis)
    s.set(past_cache=_with(shape, axis, 4), update=_with(shape, axis, 2))
    last = 3 if s.choice("mode") == "circular" else 2
    s.vary("write_indices", [last, 1, 0][: shape[0]], None)
    s.fed.add("update")


@samples("Compress")
def compress(s: Sample) -> None:
    shape = s.data(1)
    axis = s.vary("axis", *s.axes(len(shape)), None)
    size = math.prod(shape) if axis is None else shape[axis]
    length = s.choose("length", size, max(1, size - 1))
    s.set(condition=[place % 3 != 1 for place in range(length)])


@samples("NonZero")
def non_zero(s: Sample) -> None:
    s.data(1, usual=3)
    s.kinds = ["ties", "plain"]


@samples("Unique")
def unique(s: Sample) -> None:
    shape = s.data(1, usual=1)
    s.vary("axis", None, *s.axes(len(shape)))
    s.kinds = ["ties", "plain", "large"]


@samples("TopK")
def top_k(s: Sample) -> None:
    shape = s.data(1)
    size = shape[s.axis(len(shape))]
    count = min(s.choose("count", 2, 1, 99), size)
    s.set(k=count, K=[count])
    # Unsorted, the order is left open.
    s.require(s.choice("sorted") != 0 or count == 1)


@samples("OneHot")
def one_hot(s: Sample) -> None:
    rank = len(s.data(1, 4, usual=2))
    s.vary("axis", None, *s.axes(rank + 1))
    s.vary("depth", 4, [4])
    is_text = s.dtype_of("values") == "string"
    s.vary("values", *[["no", "yes"]] if is_text else ([0, 1], [2, 0]))
    s.within["indices"] = lambda x: np.abs(np.round(2 * x.astype("float64"))) % 4
    if s.opset >= 11 and not s.dtype_of("indices").startswith("u"):
        shift = s.choose("shift", 0, -4, 2)
        s.within["indices"] = lambda x: np.abs(np.round(2 * x.astype("float64"))) % 4 + shift
    s.kinds = ["plain"]


@samples("Where")
def where(s: Sample) -> None:
    s.kinds = ["plain", "large"]
    s.type_of(s.parameters["X"])


@samples("Pack Unpack")
def packing(s: Sample) -> None:
    shape = s.data(1, usual=2)
    axis, bits = s.axis(len(shape)), s.vary("bits", 4, 1, 2, 3, 5, 6, 7, 8, None)
    s.set(radix=None if bits else 3, group_size=None if bits else 5)
    s.kinds = ["plain"]
    if s.operator == "Pack":
        s.within["X"] = lambda x: x.astype("int64") % (2**bits if bits else 3)
        return
    # Five codes of radix 3 take a byte, of which 243 values are used.
    s.require(bits or s.dtype_of("X") == "uint8")
    words = math.ceil(5 * (bits or 1) / (8 if s.dtype_of("X") == "uint8" else 32))
    s.set(X=_with(shape, axis, words), count=5)
    s.within["X"] = lambda x: x if bits else x % 243
