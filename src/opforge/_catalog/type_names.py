"""The strings by which generated code and the runtime name types."""

from opforge import model as m


def name_of(type_: m.Type) -> str:
    """A catalog type's name; "" for one that the runtime does not tell from others."""
    match type_:
        case m.TensorType(str(dtype)) | m.ScalarType(str(dtype)):
            return dtype
        case m.SparseType(str(dtype)):
            return f"sparse({dtype})"
        case m.SequenceType(element) if inner := name_of(element):
            return f"seq({inner})"
        case m.OptionalType(element) if inner := name_of(element):
            return f"optional({inner})"
        case m.MapType(key, value) if inner := name_of(value):
            return f"map({key},{inner})"
    return ""


def split(name: str) -> tuple[str, str]:
    """The containers and the dtype: `optional(seq(int8))` gives `optional(seq(` and `int8`."""
    start = max(name.rfind("("), name.rfind(",")) + 1
    return name[:start], name[start:].rstrip(")")


def type_named(name: str) -> m.Type | None:
    """The type that has this name; None for ""."""
    head, _, inside = name[:-1].partition("(")
    if head == "map" and inside:
        key, _, inside = inside.partition(",")
        value = type_named(inside)
        is_scalar = isinstance(value, m.TensorType)
        return value and m.MapType(key, m.ScalarType(inside) if is_scalar else value)
    if head == "sparse" and inside:
        return m.SparseType(inside)
    if element := type_named(inside) if inside else None:
        return m.SequenceType(element) if head == "seq" else m.OptionalType(element)
    return m.TensorType(name) if name else None
