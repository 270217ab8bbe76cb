"""What is known of a value before the model runs: its type, its shape, and its elements."""

import functools
import math

import msgspec
import onnx

from opforge import model as m
from opforge._catalog.wording import type_text
from opforge._onnx.value_types import OMITTED, declared_type, dtype_code

# A size is a number, a name, or None where nothing is known of it.
Size = int | str | None
Shape = tuple[Size, ...]
# An element of what Shape gives may be a name or None too.
Item = int | float | str | None
# Not `*`, which exporters use in names such as `2*N + 1`.
_TIMES = "×"


class ValueInfo(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """None stands for what is unknown. The `shape` of a container is that of the tensors in it.

    Only a small tensor of numbers has `items`, its elements in row-major order.
    """

    type: m.Type | None = None
    shape: Shape | None = None
    items: tuple[Item, ...] | None = None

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


def shape_text(shape: tuple[Item, ...]) -> str:
    def size_text(size: Item) -> str:
        plain = not isinstance(size, str) or (size.isprintable() and "`" not in size)
        return str(size)[:40] if plain and size is not None else "?"

    return f"[{', '.join(map(size_text, shape))}]"


def product(*sizes: int | str) -> int | str:
    """A product with named sizes in it is a name of its own, such as `12×N×S`."""
    parts = [factor for size in sizes for factor in factors(size)]
    number = math.prod(part for part in parts if isinstance(part, int))
    names = sorted(part for part in parts if isinstance(part, str))
    return _TIMES.join([str(number)] * (number != 1) + names) if names and number else number


def factors(size: Size) -> list[Size]:
    if not isinstance(size, str) or _TIMES not in size:
        return [size]
    return [
        int(part) if part.isdecimal() and len(part) < 20 else part for part in size.split(_TIMES)
    ]


def shapes_differ(first: Shape | None, second: Shape | None) -> bool:
    """Whether no tensor could have both shapes."""
    if first is None or second is None:
        return False
    return len(first) != len(second) or any(
        a != b and isinstance(a, int) and isinstance(b, int)
        for a, b in zip(first, second, strict=True)
    )


def refined(found: ValueInfo, declared: ValueInfo) -> ValueInfo:
    """All that both say of one value. Where they disagree neither is believed."""
    if declared is UNKNOWN or found is UNKNOWN or declared.type is OMITTED:
        return found if declared is UNKNOWN else declared
    if found.type and declared.type and found.type != declared.type:
        return UNKNOWN
    type_ = found.type or declared.type
    if shapes_differ(found.shape, declared.shape):
        return ValueInfo(type_)
    if found.shape is None or declared.shape is None:
        return ValueInfo(type_, declared.shape if found.shape is None else found.shape, found.items)
    sizes = zip(found.shape, declared.shape, strict=True)
    shape = tuple(b if a is None or isinstance(b, int) else a for a, b in sizes)
    return ValueInfo(type_, shape, found.items)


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
    # Some exporters write -1 or "?" for a size that is unknown.
    if dimension.HasField("dim_value"):
        return dimension.dim_value if dimension.dim_value >= 0 else None
    name = dimension.dim_param
    return name if isinstance(name, str) and name not in ("", "?") else None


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
