"""Samplers for the operators of ONNX Runtime that opforge lowers."""

from typing import Any

import numpy as np

from opforge import model as m
from opforge._onnx.cases.sample import Input, Sample
from opforge._onnx.cases.samplers.onnxruntime import attention, floats, quantized  # noqa: F401
from opforge._onnx.cases.samplers.onnxruntime.parts import IN_DEFAULT_DOMAIN, MAKERS, Parts
from opforge._onnx.cases.samplers.registry import Sampler
from opforge._onnx.run.differences import RELATIVE, Tolerance


class _Chosen(Parts):
    weight_bits = 8

    def __init__(self, sample: Sample) -> None:
        self._choices = sample.choices
        super().__init__(sample.operator, sample.random_for("parts"))

    def pick(self, *options: Any) -> Any:
        named = {_text(option): option for option in options}
        is_dtype = all(isinstance(option, type) for option in options)
        text = self._choices.pick("|".join(named), list(named), "dtype" if is_dtype else "setting")
        return named[text]

    def chance(self, share: float = 0.5) -> bool:
        if share in (0, 1):
            return bool(share)
        return self._choices.pick(f"chance of {share}", (share > 0.5, share <= 0.5))


def _text(option: Any) -> str:
    if isinstance(option, Input):
        return f"{option.array.dtype.name}{list(option.dims)}"
    if isinstance(option, list | tuple):
        return f"({', '.join(map(_text, option))})"
    return np.dtype(option).name if isinstance(option, type) else str(option)


def _whole(s: Sample) -> None:
    parts = _Chosen(s)
    MAKERS[s.operator](parts)
    # One leaves stale memory in its results, and the other lets a kernel round to 8 bits.
    s.require(not parts.attributes.get("sliding_window_cache"))
    s.require(parts.attributes.get("accuracy_level") != 4)
    s.inputs, s.outputs, s.attributes = parts.inputs, parts.outputs, parts.attributes
    s.sizes = parts.sizes
    if parts.precision > RELATIVE["float32"] and parts.dtype == np.float32:
        s.tolerance = Tolerance(10 * parts.precision, 10 * parts.precision)
    elif s.operator.startswith("QLinear") or (s.operator == "QGemm" and len(s.inputs) > 7):
        s.allow_one_step()


SAMPLERS: dict[tuple[str, str], Sampler] = {
    (m.DEFAULT_DOMAIN if name in IN_DEFAULT_DOMAIN else "com.microsoft", name): _whole
    for name in MAKERS
}
