"""Converts types between their names, onnx-ir and protos. onnx-ir alone has no maps."""

import dataclasses
import functools
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import onnx
import onnx_ir as ir

from opforge._catalog.dtypes import DTYPE_BY_CODE, DTYPE_CODES
from opforge.runtime._attributes import dtype_name

_CONTAINERS: dict[str, Any] = {"seq": ir.SequenceType, "optional": ir.OptionalType}
_DATA_TYPES = {DTYPE_BY_CODE[code]: code for code in ir.DataType if code in DTYPE_BY_CODE}


class Typed(NamedTuple):
    """A type's name, "" if unknown, and the shape of the tensors in it, None if unknown."""

    type: str
    shape: ir.Shape | None = None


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


def is_known(name: str) -> bool:
    """Whether this is a dtype that the installed onnx-ir has."""
    return name in _DATA_TYPES


def data_type(dtype: str) -> ir.DataType:
    return _DATA_TYPES[dtype]


def to_ir(name: str) -> Any:
    """A new onnx-ir type, because they are mutable; None for an unknown one."""
    if name in _DATA_TYPES:
        return ir.TensorType(_DATA_TYPES[name])
    head, _, inside = name[:-1].partition("(")
    if head == "sparse" and inside in _DATA_TYPES:
        return ir.SparseTensorType(_DATA_TYPES[inside])
    if head == "map":
        key, _, inside = inside.partition(",")
        return (element := to_ir(inside)) and MapType(key, element)
    return (
        (element := to_ir(inside)) and _CONTAINERS[head](element) if head in _CONTAINERS else None
    )


def name_from_ir(type_: Any) -> str:
    if type(type_) is ir.TensorType:
        return DTYPE_BY_CODE.get(type_.dtype, "") if type_.dtype else ""
    match type_:
        case ir.SparseTensorType():
            return f"sparse({DTYPE_BY_CODE.get(type_.dtype)})"
        case ir.SequenceType():
            return f"seq({name_from_ir(type_.elem_type)})"
        case ir.OptionalType():
            return f"optional({name_from_ir(type_.elem_type)})"
        case MapType():
            return f"map({type_.key},{name_from_ir(type_.elem_type)})"
    return ""


def type_of(value: ir.Value) -> Typed:
    return Typed(name_from_ir(value.type), value.shape)


def shape_from(sizes: Iterable[Any]) -> ir.Shape:
    """Frozen, so that values can share it. Sizes that an inference invented become unknown."""
    return _shape(tuple(sizes))


@functools.lru_cache(maxsize=1024)
def _shape(sizes: tuple[Any, ...]) -> ir.Shape:
    known = [None if isinstance(s, str) and (not s or s.startswith("unk__")) else s for s in sizes]
    return ir.Shape(known, frozen=True)


def from_proto(proto: onnx.TypeProto) -> Typed:
    field = proto.WhichOneof("value")
    if field in ("tensor_type", "sparse_tensor_type"):
        tensor = getattr(proto, field)
        if not tensor.elem_type or tensor.elem_type not in DTYPE_BY_CODE:
            return Typed("")
        dtype = DTYPE_BY_CODE[tensor.elem_type]
        dims = tensor.shape.dim[:]
        sizes = [d.dim_value or (0 if d.HasField("dim_value") else d.dim_param) for d in dims]
        shape = shape_from(sizes) if tensor.HasField("shape") else None
        return Typed(dtype if field == "tensor_type" else f"sparse({dtype})", shape)
    if field == "map_type":
        head, inner = (
            f"map({DTYPE_BY_CODE.get(proto.map_type.key_type)},",
            proto.map_type.value_type,
        )
    elif field == "sequence_type":
        head, inner = "seq(", proto.sequence_type.elem_type
    elif field == "optional_type":
        head, inner = "optional(", proto.optional_type.elem_type
    else:
        return Typed("")
    name, shape = from_proto(inner)
    return Typed(name and f"{head}{name})", shape)


def to_proto(typed: Typed) -> onnx.TypeProto:
    proto = onnx.TypeProto()
    _fill(proto, typed.type, typed.shape)
    return proto


def _fill(proto: onnx.TypeProto, name: str, shape: ir.Shape | None) -> None:
    head, _, inside = name[:-1].partition("(")
    if head == "seq":
        _fill(proto.sequence_type.elem_type, inside, shape)
    elif head == "optional":
        _fill(proto.optional_type.elem_type, inside, shape)
    elif head == "map":
        key, _, inside = inside.partition(",")
        proto.map_type.key_type = DTYPE_CODES[key]
        _fill(proto.map_type.value_type, inside, shape)
    elif name:
        tensor = proto.sparse_tensor_type if inside else proto.tensor_type
        tensor.elem_type = DTYPE_CODES[inside or name]
        if shape is not None:
            tensor.shape.SetInParent()
            for size in shape:
                if isinstance(size, int):
                    tensor.shape.dim.add(dim_value=size)
                else:
                    tensor.shape.dim.add(dim_param=size.value)
