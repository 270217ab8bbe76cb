"""The elements of a sample's operands."""

import functools
import string
from typing import Any

import numpy as np

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.calls import Call
from opforge._onnx.cases.sample import Input, Sample
from opforge._onnx.run import operands
from opforge._onnx.run.values import Kind, as_dtype, draw, is_float

_SEQUENCE_LENGTH = 3


def drawn(s: Sample, call: Call, name: str, position: int, value: Input, kind: Kind) -> Any:
    """`call` has the node's shapes and attributes, which say what is valid for an index."""
    dtype, random = element_dtype(value.type or m.TensorType()) or "", s.random_for(str(position))
    operand = operands.Operand(call, name, dtype, value.dims, kind, {}, random)
    tensor = functools.partial(_tensor, s, operand, position)
    type_ = value.type.element if isinstance(value.type, m.OptionalType) else value.type
    if isinstance(type_, m.SequenceType):
        return [tensor() for _ in range(_SEQUENCE_LENGTH)]
    return tensor()


def _tensor(s: Sample, operand: operands.Operand, position: int) -> Any:
    if operand.dtype == "string":
        return operand.drawn().astype(object)
    if within := s.within.get(operand.parameter):
        with np.errstate(all="ignore"):
            values = within(_free(s, operand, position))
    elif (size := operands.table_size(operand)) is not None:
        counts_back = operand.kind == "negative" and operands.counts_back(operand.call)
        values = operand.between(0, size - 1) - size * counts_back
    elif (values := operands.sampled(operand)) is None:
        values = _free(s, operand, position)
    return as_dtype(values, operand.dtype).reshape(operand.shape)


def _free(s: Sample, o: operands.Operand, position: int) -> Any:
    """ONNX does not say what an integer does when it overflows, so none is made to."""
    if is_float(o.dtype) or o.dtype == "bool":
        # With extreme weights as well as extreme data, nothing but rounding would be left.
        kind = o.kind if position == 0 or o.kind == "ties" else "plain"
        values = draw(kind, o.dtype, o.shape, o.random)
        if "complex" in o.dtype:
            return values + 1j * draw(kind, o.dtype, o.shape, o.random)
        if o.dtype == "float8_e8m0fnu":
            return as_dtype(2.0 ** o.between(-3, 3), o.dtype)
        # A large value is NaN in some floats of 8 bits.
        return np.nan_to_num(values.astype("float32")) if "float8" in o.dtype else values
    if not s.may_overflow:
        return o.drawn()
    is_wide = o.dtype.endswith(("32", "64"))
    kind = o.kind if position == 0 and (is_wide or o.kind in ("ties", "negative")) else "plain"
    return draw(
        kind, o.dtype if is_wide else o.dtype.rstrip(string.digits) + "32", o.shape, o.random
    )
