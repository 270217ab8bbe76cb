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


def counterpart(containers: str, candidates: list[str]) -> str | None:
    """Which of a result's containers goes with an input's: the only one, or else the same one.

    Being optional makes no difference, since operators wrap and unwrap optionals.
    """
    if len(candidates) == 1:
        return candidates[0]
    if containers in candidates:
        return containers
    core = containers.removeprefix("optional(")
    return next((c for c in candidates if c.removeprefix("optional(") == core), None)
