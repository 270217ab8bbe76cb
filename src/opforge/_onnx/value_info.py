"""What is known of a value before the model runs: its type, its shape, and its elements."""

import functools
import math

import msgspec
import onnx

from opforge import model as m
from opforge._catalog.wording import type_text
from opforge._onnx import dims
from opforge._onnx.value_types import OMITTED, declared_type, dtype_code

Size = dims.Size
Shape = tuple[Size, ...]
# An element of what Shape gives may be an expression or None too.
Item = int | float | str | None
_LONGEST_SHOWN = 120


class ValueInfo(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """None stands for what is unknown. The `shape` of a container is that of the tensors in it.

    Only a small tensor of numbers has `items`, its elements in row-major order. An initializer and
    the result of a Constant are `stored`, and what is computed from them is not.
    """

    type: m.Type | None = None
    shape: Shape | None = None
    items: tuple[Item, ...] | None = None
    stored: bool = False

    @property
    def dtype(self) -> str | None:
        return self.type.dtype if isinstance(self.type, m.TensorType) else None

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def count(self) -> int | None:
        """The number of its elements."""
        sizes = [size for size in self.shape or () if isinstance(size, int)]
        return math.prod(sizes) if len(sizes) == self.rank or 0 in sizes else None

    @property
    def numbers(self) -> tuple[int | float, ...] | None:
        """Its elements, where every one is known."""
        numbers = tuple(item for item in self.items or () if isinstance(item, int | float))
        return numbers if self.items is not None and len(numbers) == len(self.items) else None

    def __str__(self) -> str:
        shape = "" if self.shape is None else shape_text(self.shape)
        return f"{type_text(self.type) if self.type else 'tensor'}{shape}"


UNKNOWN = ValueInfo()
# In the place of an input or output whose name is empty.
ABSENT = ValueInfo(OMITTED)


def as_stored(info: ValueInfo) -> ValueInfo:
    return ValueInfo(info.type, info.shape, info.items, stored=True)


def without_sizes(info: ValueInfo) -> ValueInfo:
    """Only its type and its rank."""
    return ValueInfo(info.type, (None,) * len(info.shape)) if info.shape else info


def size_text(size: Item) -> str:
    text = str(size)
    if size is None or not text.isprintable() or "`" in text:
        return "?"
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def shape_text(shape: tuple[Item, ...]) -> str:
    return f"[{', '.join(map(size_text, shape))}]"


def shapes_differ(first: Shape | None, second: Shape | None) -> bool:
    """Whether no tensor could have both shapes."""
    if first is None or second is None:
        return False
    return len(first) != len(second) or any(map(dims.differ, first, second))


def refined(found: ValueInfo, declared: ValueInfo) -> ValueInfo:
    """What was found, with its gaps filled from a declaration. That may be stale, so it loses."""
    if declared is UNKNOWN or found is UNKNOWN or declared.type is OMITTED:
        return found if declared is UNKNOWN else declared
    if found.type and declared.type and found.type != declared.type:
        return found
    shape = declared.shape if found.shape is None else found.shape
    if shape and declared.shape and None in shape and not shapes_differ(shape, declared.shape):
        shape = tuple(b if a is None else a for a, b in zip(shape, declared.shape, strict=True))
    return ValueInfo(found.type or declared.type, shape, found.items, found.stored)


def common_shape(first: Shape | None, second: Shape | None) -> Shape | None:
    """What is known of a value that may have either shape."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def from_type_proto(proto: onnx.TypeProto) -> ValueInfo:
    return _from_wire(proto.SerializeToString())


@functools.lru_cache(4096)
def _from_wire(data: bytes) -> ValueInfo:
    proto = onnx.TypeProto.FromString(data)
    type_ = declared_type(proto)
    while (kind := proto.WhichOneof("value")) in ("sequence_type", "optional_type"):
        proto = getattr(proto, kind).elem_type
    tensor = proto.sparse_tensor_type if kind == "sparse_tensor_type" else proto.tensor_type
    if not tensor.HasField("shape"):
        return ValueInfo(type_) if type_ else UNKNOWN
    return ValueInfo(type_, tuple(map(size_of, tensor.shape.dim[:])))


def size_of(dimension: onnx.TensorShapeProto.Dimension) -> Size:
    # Some exporters write -1 for a size that is unknown.
    if dimension.HasField("dim_value"):
        return dimension.dim_value if dimension.dim_value >= 0 else None
    name = dimension.dim_param
    return dims.read(name) if isinstance(name, str) else None


def to_type_proto(info: ValueInfo) -> onnx.TypeProto:
    """Empty where the type is unknown. The result is shared, so copy it before you change it."""
    return _type_proto(info.type, info.shape)


@functools.lru_cache(4096)
def _type_proto(type_: m.Type | None, shape: Shape | None) -> onnx.TypeProto:
    helper = onnx.helper
    match type_:
        case m.TensorType(dtype) | m.ScalarType(dtype) if code := dtype_code(dtype):
            return helper.make_tensor_type_proto(code, shape)
        case m.SparseType(dtype) if code := dtype_code(dtype):
            return helper.make_sparse_tensor_type_proto(code, shape)
        case m.SequenceType(element):
            return helper.make_sequence_type_proto(_type_proto(element, shape))
        case m.OptionalType(element):
            return helper.make_optional_type_proto(_type_proto(element, shape))
        case m.MapType(key, value) if code := dtype_code(key):
            return helper.make_map_type_proto(code, _type_proto(value, None))
    return onnx.TypeProto()
