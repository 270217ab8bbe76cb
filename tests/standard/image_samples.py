"""Samples of pools, and of the operators that resample an image."""

import math

import numpy as np

from tests.changes import running
from tests.contrib.sample import Input
from tests.standard.sample import FLOATS, samples


def image(s, rank, dtype="float32", channels=2):
    s.sizes |= {"D": s.pick(5, 6), "H": s.pick(7, 8), "W": s.pick(6, 9)}
    return s.data(dtype, "B", channels, *"DHW"[3 - rank :], awkward=0)


def window(s, rank, is_padded=True):
    """Sets the attributes, and gives the number of windows along each axis."""
    kernel, strides, dilations = (
        [s.pick(*n) for _ in range(rank)] for n in ((2, 3), (1, 2), (1, 2))
    )
    pads = [s.pick(0, 1) * is_padded for _ in range(2 * rank)]
    s.set(
        kernel_shape=kernel, strides=strides, dilations=dilations, pads=pads if is_padded else None
    )
    sizes = [s.sizes[name] for name in "DHW"[3 - rank :]]
    return [
        (size + pads[i] + pads[rank + i] - (kernel[i] - 1) * dilations[i] - 1) // strides[i] + 1
        for i, size in enumerate(sizes)
    ]


@samples("AveragePool MaxPool LpPool")
def pool(s):
    rank, padding = (
        s.pick(1, 2, 2, 3),
        s.pick(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER"),
    )
    s.inputs = [image(s, rank, s.pick("float32", "int8" if s.operator == "MaxPool" else "float16"))]
    window(s, rank, padding is None)
    s.set(auto_pad=padding, ceil_mode=None if padding else s.maybe(1))
    if padding and padding != "VALID":
        del s.attributes["dilations"]
    if s.operator != "MaxPool":
        s.set(
            **{"p": s.pick(None, 1, 3)} if "Lp" in s.operator else {"count_include_pad": s.maybe(1)}
        )


@samples("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(s):
    s.inputs = [image(s, s.pick(1, 2, 3), s.pick("float32", "float16"))]
    s.set(p=s.pick(None, 1, 3) if "Lp" in s.operator else None)


@samples("MaxUnpool")
def max_unpool(s):
    s.inputs = [s.floats("B", 2, "S", 2), s.integers(0, 15, "int64", "B", 2, "S", 2)]
    s.inputs.append(s.maybe(s.given([s.sizes["B"], 2, 2 * s.sizes["S"] + 1, 5])))
    s.set(kernel_shape=[2, 2], strides=[2, 2])


@samples("Col2Im")
def col2im(s):
    sizes = image(s, rank := s.pick(1, 2, 3)).array.shape[2:]
    blocks, kernel = math.prod(window(s, rank)), s.attributes.pop("kernel_shape")
    columns = s.data("float32", "B", 2 * math.prod(kernel), blocks, awkward=0.02)
    s.inputs = [columns, s.given(sizes), s.fixed(kernel)]
    # ONNX Runtime applies `dilations` twice unless the image has two axes.
    s.engine = running.on_runtime if rank == 2 else running.on_reference
    s.is_verifiable = rank == 2


@samples("GridSample")
def grid_sample(s):
    rank, dtype = s.pick(2, 2, 3), s.pick(*FLOATS)
    grid = s.data(dtype, "B", *("S", 4, 2)[:rank], rank, awkward=0)
    grid.array.flat[:6] = [-1, 1, 0, 0.5, 7.25, -30]
    s.inputs, s.precision = [image(s, rank, dtype), grid], 1e-4
    s.set(
        mode=s.pick(None, "nearest", "cubic" if rank == 2 else "linear"), align_corners=s.maybe(1)
    )
    s.set(padding_mode=s.pick(None, "border", "reflection"))


@samples("RoiAlign")
def roi_align(s):
    s.opset, dtype = s.pick(10, 16, 16), s.pick("float32", "float64")
    corners = s.numbers.uniform(-3, 8, (*s.shape("E"), 2))
    boxes = np.hstack([corners, corners + s.numbers.uniform(0, 7, corners.shape)]).astype(dtype)
    boxes[:1, 2:] = boxes[:1, :2]
    batch = s.integers(0, s.sizes["B"] - 1, "int64", "E")
    s.inputs = [image(s, 2, dtype), Input(boxes, ("E", 4)), batch]
    s.set(output_height=s.maybe(2), output_width=s.maybe(3), sampling_ratio=s.pick(None, 1, 2))
    s.set(mode=s.maybe("max", 0.3), spatial_scale=s.maybe(0.5))


@samples("DeformConv")
def deform_conv(s):
    x, groups, parts = image(s, 2, channels=4), s.pick(1, 2), s.pick(1, 2)
    counts, kernel = window(s, 2), s.attributes["kernel_shape"]
    taps = groups * math.prod(kernel)
    s.inputs = [x, s.weights(6, 4 // parts, *kernel), s.floats("B", 2 * taps, *counts, scale=2)]
    s.inputs += [s.maybe(s.weights(6)), s.maybe(s.floats("B", taps, *counts))]
    s.set(group=parts, offset_group=groups)
    # Nothing ties the named sizes of the image to those of the offsets.
    s.is_verifiable = not s.has_named_sizes


@samples("Resize")
def resize(s):
    mode, axes = s.pick("nearest", "linear", "cubic"), s.pick(None, [2, 3])
    x, outer = image(s, 2), [] if axes else [1, 1]
    coordinates = s.pick(
        *(None, "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
        "tf_crop_and_resize",
    )
    roi = [*[0] * len(outer), 0.1, -0.2, *outer, 0.7, 1.1]
    s.inputs = [x, s.fixed(roi, "float32") if coordinates == "tf_crop_and_resize" else None]
    if s.chance():
        s.inputs.append(s.given([*outer, s.pick(0.3, 0.6, 2), s.pick(0.5, 1, 1.7, 3)], "float32"))
    else:
        sizes = [s.pick(1, 3, 14), s.pick(4, 6, 13)]
        s.inputs += [None, s.given(sizes if axes else [*x.array.shape[:2], *sizes])]
        s.set(keep_aspect_ratio_policy=axes and s.pick(None, "not_larger", "not_smaller"))
    s.set(mode=mode, axes=axes, coordinate_transformation_mode=coordinates)
    s.set(extrapolation_value=s.maybe(9.0))
    if mode == "nearest":
        s.set(nearest_mode=s.pick(None, "round_prefer_ceil", "floor", "ceil"))
    else:
        s.set(antialias=s.maybe(1), cubic_coeff_a=s.maybe(-0.5))
        s.set(exclude_outside=s.maybe(1) if mode == "cubic" else None)


@samples("NonMaxSuppression")
def non_max_suppression(s):
    s.sizes["W"], is_centred = s.pick(1, 12), s.maybe(1)
    s.inputs = [s.integers(is_centred or 0, 5, "float32", "B", "W", 4)]
    s.inputs += [s.integers(0, 6, "float32", "B", 2, "W"), s.fixed([s.pick(0, 3, 20)])]
    s.inputs += [s.maybe(s.given([x], "float32"), 0.7) for x in (s.pick(0.25, 0.5), 2)]
    s.set(center_point_box=is_centred)


@samples("MaxRoiPool")
def max_roi_pool(s):
    rois = s.numbers.uniform(-2, 12, (s.sizes["S"], 5)).round(1).astype("float32")
    rois[:, 0] = s.sizes["B"] - 1
    s.inputs, s.opset, s.is_exact = [image(s, 2), Input(rois, ("S", 5))], 21, True
    s.set(pooled_shape=[s.pick(1, 2), 3], spatial_scale=s.maybe(0.5))
