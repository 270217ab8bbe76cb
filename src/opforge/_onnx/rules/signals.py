"""Fourier transforms and their windows."""

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet()


def _bins(length: Size, is_onesided: int) -> Size:
    return dims.add(dims.floor_divide(length, 2), 1) if is_onesided else length


def _count(call: Call, name: str) -> Size:
    """onnx looks only at a constant, and ONNX Runtime takes any other with one element."""
    if call.info(name).stored:
        h.ranked(call, name, 0)
    if dims.is_at_most(count := h.element(call, name), 0):
        raise Mismatch(f"`{name}` must be positive")
    return count


@rules.shapes("BlackmanWindow", "HammingWindow", "HannWindow")
def _window(call: Call) -> Shapes:
    return (_count(call, "size"),)


@rules.shapes("MelWeightMatrix")
def _mel_weights(call: Call) -> Shapes:
    return _bins(_count(call, "dft_length"), True), _count(call, "num_mel_bins")


@rules.shapes("DFT")
def _dft(call: Call) -> Shapes:
    shape = h.shape_of(call, least=2)
    is_onesided = h.integer(call, "onesided")
    gives_reals = is_onesided and h.integer(call, "inverse")
    parts = 1 if gives_reals else 2
    if is_onesided:
        wanted = "complex" if gives_reals else "real"
        h.same(
            call,
            shape[-1],
            3 - parts,
            f"the last axis has {{}} values, but a {wanted} input has {{}}",
        )
    h.require_single(call, "axis")
    if call.integers("axis") is None:
        is_resized = is_onesided or h.is_given(call, "dft_length")
        return (*(h.unknown(len(shape) - 1) if is_resized else shape[:-1]), parts)
    axis = h.axis_in(h.integer(call, "axis", -2), len(shape))
    if axis == len(shape) - 1:
        raise Mismatch("`axis` cannot be the last, which holds the parts of a complex number")
    usual = dims.multiply(2, dims.add(shape[axis], -1)) if gives_reals else shape[axis]
    length = h.element(call, "dft_length", usual)
    return (
        *h.with_size(shape, axis, length if gives_reals else _bins(length, is_onesided))[:-1],
        parts,
    )


@rules.shapes("STFT")
def _stft(call: Call) -> Shapes:
    # Exporters write a signal of rank 2, though the text forbids it.
    batch, samples, *parts = h.ranked(call, 0, 2 if call.inputs[0].rank == 2 else 3)
    is_onesided = h.integer(call, "onesided", 1)
    if parts and dims.differ(parts[0], 1) and (is_onesided or dims.differ(parts[0], 2)):
        raise Mismatch("the last axis has one value, or two for a complex signal and both sides")
    (window,) = h.ranked(call, "window", 1)
    message = "`window` has {} values, but `frame_length` is {}"
    length = h.same(call, window, h.element(call, "frame_length"), message)
    room, step = dims.subtract(samples, length), h.element(call, "frame_step")
    frames = dims.add(dims.floor_divide(room, step), 1)
    return batch, frames, _bins(length, is_onesided), 2
