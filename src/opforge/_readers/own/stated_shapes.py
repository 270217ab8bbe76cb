"""Reads the `shape` of an input or output, such as `[..., M, K]`."""

from collections.abc import Iterable

from opforge import model as m
from opforge._base.phrases import code
from opforge._readers.own.problems import Problems
from opforge._readers.own.shapes import Entry
from opforge._readers.yaml_file import Scalar


def read_shape(
    slot: Entry, attributes: Iterable[m.Parameter], problems: Problems
) -> tuple[int | str, ...] | None:
    sizes: list[int | Scalar] | None = slot.get("shape")
    if sizes is None:
        return None
    unsuitable = {
        a.name for a in attributes if a.type not in (m.ScalarType("int64"), m.UnknownType())
    }
    shape: list[int | str] = []
    for size in sizes:
        if isinstance(size, int):
            shape.append(size)
            continue
        name = size.text.strip().replace("…", "...")
        if name == "..." and name in shape:
            problems.add(size, "a shape has at most one `...`")
        elif name != "..." and not name.isidentifier():
            hint = "a size is a whole number, a name, or `...` for any number of axes"
            problems.add(size, f"{code(name)} is not a size", hint)
        elif name in unsuitable:
            problems.add(size, f"the attribute {code(name)} cannot be a size, since it is no int")
        shape.append(name)
    return tuple(shape)
