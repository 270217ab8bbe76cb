"""TypeProtos in protobuf's wire form, which onnx's inference takes and gives.

Making or reading a tensor's shape through protobuf's API costs more than the inference itself.
"""

import functools

import onnx

from opforge._onnx.io.wire import field_start
from opforge._onnx.value_info import Size, ValueInfo, from_type_proto, size_of, to_type_proto
from opforge._onnx.value_types import dtype_code, tensor_type

_TENSOR_TYPE = onnx.TypeProto.TENSOR_TYPE_FIELD_NUMBER
_SHAPE = onnx.TypeProto.Tensor.SHAPE_FIELD_NUMBER
# A tensor type starts with three fields, each a key and a number: the type, its dtype, its shape.
_KEYS = b"\x0a\x08\x12"
# Up to this, a number takes one byte.
_SHORT = 0x7F


@functools.lru_cache(4096)
def to_wire(info: ValueInfo) -> bytes:
    code = dtype_code(info.dtype)
    if info.shape is None or not code or code > _SHORT:
        return to_type_proto(info).SerializeToString()
    sizes = b"".join(map(_size_to_wire, info.shape))
    tensor = bytes((_KEYS[1], code)) + field_start(_SHAPE, len(sizes)) + sizes
    return field_start(_TENSOR_TYPE, len(tensor)) + tensor


def from_wire(data: bytes) -> ValueInfo:
    is_plain = 6 <= len(data) <= _SHORT and data[:6:2] == _KEYS and data[5] == len(data) - 6
    if not is_plain:
        return from_type_proto(onnx.TypeProto.FromString(data))
    sizes, start = [], 6
    while start < len(data):
        end = start + 2 + data[start + 1]
        sizes.append(_size_from_wire(data[start + 2 : end]))
        start = end
    return ValueInfo(tensor_type(data[3]), tuple(sizes))


@functools.lru_cache(4096)
def _size_to_wire(size: Size) -> bytes:
    shape = onnx.TensorShapeProto()
    if isinstance(size, int):
        shape.dim.add(dim_value=size)
    else:
        shape.dim.add(dim_param=size)
    return shape.SerializeToString()


@functools.lru_cache(4096)
def _size_from_wire(data: bytes) -> Size:
    return size_of(onnx.TensorShapeProto.Dimension.FromString(data))
