"""Converts types and shapes between the core's form and onnx-ir's, which alone has no maps."""

import dataclasses
import functools
import numbers
from typing import Any

import onnx_ir as ir

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._onnx.value_info import Shape, ValueInfo
from opforge._onnx.value_types import comparable, tensor_type
from opforge.runtime._attributes import dtype_name

_DATA_TYPES = {DTYPE_BY_CODE[code]: code for code in ir.DataType if code in DTYPE_BY_CODE}
_TENSORS = m.TensorType, m.ScalarType


@dataclasses.dataclass
class MapType:
    key: str
    elem_type: Any
    denotation: str | None = None

    @property
    def dtype(self) -> Any:
        return self.elem_type.dtype


def dtype_from(value: object) -> str | None:
    """The name of a dtype of ours, of numpy's, or with this code in ONNX."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return DTYPE_BY_CODE.get(int(value))
    name = dtype_name(value)
    return name if name in _DATA_TYPES else None


def is_known(dtype: str) -> bool:
    """Whether this is a dtype that the installed onnx-ir has."""
    return dtype in _DATA_TYPES


def data_type(dtype: str) -> ir.DataType:
    return _DATA_TYPES[dtype]


def to_ir(type_: m.Type | None) -> Any:
    """A new onnx-ir type, because they are mutable; None for an unknown one."""
    if isinstance(type_, _TENSORS) and type_.dtype in _DATA_TYPES:
        return ir.TensorType(_DATA_TYPES[type_.dtype])
    match type_:
        case m.SparseType(dtype) if dtype in _DATA_TYPES:
            return ir.SparseTensorType(_DATA_TYPES[dtype])
        case m.SequenceType(element) if inner := to_ir(element):
            return ir.SequenceType(inner)
        case m.OptionalType(element) if inner := to_ir(element):
            return ir.OptionalType(inner)
        case m.MapType(key, value) if inner := to_ir(value):
            return MapType(key, inner)
    return None


def _from_ir(type_: Any) -> m.Type | None:
    match type_:
        case ir.SparseTensorType():
            return m.SparseType(DTYPE_BY_CODE.get(type_.dtype))
        case ir.TensorType():
            return tensor_type(type_.dtype)
        case ir.SequenceType() if inner := _from_ir(type_.elem_type):
            return m.SequenceType(inner)
        case ir.OptionalType() if inner := _from_ir(type_.elem_type):
            return m.OptionalType(inner)
        case MapType() if inner := _from_ir(type_.elem_type):
            return comparable(m.MapType(type_.key, inner))
    return None


@functools.lru_cache(maxsize=1024)
def shape_to_ir(shape: Shape | None) -> ir.Shape | None:
    """Frozen, so that values can share it."""
    return None if shape is None else ir.Shape(shape, frozen=True)


def info_from_ir(type_: Any, shape: ir.Shape | None) -> ValueInfo:
    sizes = None if shape is None else (s if isinstance(s, int) else s.value for s in shape)
    return ValueInfo(_from_ir(type_), None if sizes is None else tuple(sizes))
