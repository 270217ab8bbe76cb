"""Resampling, regions and boxes."""

import numpy as np

from opforge._onnx.cases.sample import Sample
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import is_float

_PICTURES = {1: (7,), 2: (5, 7), 3: (1, 2, 7), 4: (1, 2, 5, 7), 5: (1, 2, 3, 5, 4)}


@samples("Resize Upsample")
def resize(s: Sample) -> None:
    shape, mode = _PICTURES[s.rank(1, 5)], s.choice("mode")
    by_sizes = s.has("sizes") and s.choose("given", "scales", "sizes") == "sizes"
    # With other sizes the scale is inexact, and its last bit would decide which pixel is nearest.
    if by_sizes and mode == "nearest":
        shape = tuple({5: 4, 7: 8, 3: 4}.get(size, size) for size in shape)
    s.set(X=shape)
    dtype = s.dtype_of("X")
    # ONNX does not say how an interpolated integer is rounded.
    s.require(mode == "nearest" or is_float(dtype))
    moved = [*range(2 if len(shape) > 2 else 0, len(shape))]
    axes = s.vary("axes", None, moved, moved[::-1], [-1]) or [*range(len(shape))]
    # One axis shrinks and one grows, since some flags count only for one of those.
    growing = (2, 2, 2), (3, 1.5, 1), (1, 1, 1)
    shrinking = (0.5, 2, 1), (0.5, 0.5, 0.5), (0.625, 1.75, 1)
    factors = s.choose("factors", *(shrinking + growing if s.operator == "Resize" else growing))
    scales = [
        float(factors[-1 - a % len(shape) + len(shape)]) if a % len(shape) in moved else 1.0
        for a in axes
    ]
    sizes = [max(1, round(shape[axis] * scale)) for axis, scale in zip(axes, scales, strict=True)]
    # Opset 11 has no way to leave these out.
    nothing = np.zeros(0) if s.opset in (11, 12) else None
    s.set(scales=nothing if by_sizes else scales, sizes=sizes if by_sizes else None, roi=nothing)
    s.set(keep_aspect_ratio_policy=None, extrapolation_value=None, nearest_mode=None)
    s.set(antialias=None, cubic_coeff_a=None, exclude_outside=None)
    if by_sizes and s.choice("keep_aspect_ratio_policy") not in (None, "stretch"):
        # It would resize the batch and the channels too.
        places = [place for place, axis in enumerate(axes) if axis % len(shape) in moved]
        axes, sizes = [axes[place] for place in places], [sizes[place] for place in places]
        s.set(axes=axes, sizes=sizes)
    mapping = s.choice("coordinate_transformation_mode")
    # This differs from `half_pixel` only where one pixel is left.
    if mapping == "pytorch_half_pixel" and not by_sizes:
        last = [axis % len(shape) for axis in axes].index(len(shape) - 1)
        s.set(scales=[*scales[:last], 0.25, *scales[last + 1 :]])
    if mapping == "tf_crop_and_resize":
        inner = [axis % len(shape) in moved for axis in axes]
        s.set(
            roi=[0.2 * is_inner for is_inner in inner] + [1 + 0.25 * is_inner for is_inner in inner]
        )
        s.vary("extrapolation_value", None, 3.0)
    if mode == "nearest":
        s.choice("nearest_mode")
    else:
        s.choice("antialias")
    if mode == "cubic":
        s.vary("cubic_coeff_a", None, -0.5)
        s.choice("exclude_outside")


@samples("GridSample")
def grid_sample(s: Sample) -> None:
    count = s.rank(4, 5 if s.opset >= 20 else 4) - 2
    s.set(X=(2, 2, *(3, 4, 3)[:count]), grid=(2, *(3, 3, 2)[:count], count))
    s.require(is_float(s.dtype_of("X")) or s.choice("mode") == "nearest")
    s.fed.add("grid")
    s.kinds = ["plain", "large", "negative"]


@samples("AffineGrid")
def affine_grid(s: Sample) -> None:
    size = s.vary("size", [2, 1, 3, 4], [2, 1, 2, 3, 4], [2, 3, 1, 4])
    s.set(theta=(2, len(size) - 2, len(size) - 1))


@samples("RoiAlign MaxRoiPool")
def regions(s: Sample) -> None:
    s.set(X=(2, 2, 6, 7), rois=(3, 4 if s.operator == "RoiAlign" else 5), batch_indices=(3,))
    s.fed |= {"rois", "batch_indices"}
    s.vary("pooled_shape", [2, 2], [1, 3])
    s.vary("spatial_scale", None, 0.5)
    s.vary("output_height", 2, None, 3)
    s.vary("output_width", 2, None, 3)
    s.vary("sampling_ratio", None, 1, 2)


@samples("NonMaxSuppression")
def suppression(s: Sample) -> None:
    batch = s.choose("first size", 1, 2, topic="form")
    s.set(boxes=(batch, 8, 4), scores=(batch, s.choose("classes", 2, 1), 8))
    s.within |= {"boxes": lambda x: np.add(np.abs(x), [0, 0, 2.5, 2.5]), "scores": np.abs}
    s.vary("max_output_boxes_per_class", [5], [1], 5, None)
    s.vary("iou_threshold", [0.4], None)
    s.vary("score_threshold", None, [0.5])
    s.fed.add("scores")
    s.kinds = ["plain"]


@samples("ImageDecoder")
def decoder(s: Sample) -> None:
    pixels = s.random_for("pixels").integers(0, 256, 2 * 3 * 3)
    s.set(encoded_stream=[*b"P6 3 2 255\n", *pixels])
    s.fed.add("encoded_stream")
