"""Reads the `shape` of an input or output, such as `[..., H-k+1, C]`."""

from collections.abc import Iterable, Iterator, Mapping

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.stated_sizes import LEADING, expression, item_of
from opforge._readers.yaml_file import Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry

_INT = m.ScalarType("int64")
# As a word processor or a paper sets them.
_TYPESET = str.maketrans({"…": LEADING, "\u2212": "-", "\u2013": "-", "\u00d7": "*"})


def read_shape(
    slot: Entry, attributes: Iterable[m.Parameter], problems: Problems
) -> tuple[int | str, ...] | None:
    sizes: list[int | Scalar] | None = slot.get("shape")
    if sizes is None:
        return None
    types = {attribute.name: attribute.type for attribute in attributes}
    shape: list[int | str] = []
    for size in sizes:
        if isinstance(size, int):
            shape.append(size)
            continue
        text = _tidied(size)
        if text == LEADING and text in shape:
            problems.add(size, "a shape has at most one `...`")
        elif text.count("(") > text.count(")"):
            hint = 'YAML ends a size at a comma, so put one such as "max(H, W)" in quotes'
            problems.add(size, f"{code(text)} is not a size", hint)
            break
        elif text != LEADING:
            for message, hint in _mistakes(text, types):
                problems.add(size, message, hint)
        shape.append(text)
    return tuple(shape)


def _tidied(size: Scalar) -> str:
    return " ".join(size.text.translate(_TYPESET).split())


def _mistakes(text: str, types: Mapping[str, m.Type]) -> Iterator[tuple[str, str]]:
    size = expression(text)
    names = sorted(dims.names(size))
    is_named_oddly = not all(item_of(name)[0].isidentifier() for name in names)
    if size is None or is_named_oddly or (isinstance(size, int) and size < 0):
        hint = (
            "a size is a whole number, a name, or `...` for any number of axes; "
            "join numbers and names with + - * // % min() and max()"
        )
        yield (
            f"{code(text)} is not a size",
            "divide with `//`" if "/" in text.replace("//", "") else hint,
        )
        return
    for attribute, index in map(item_of, names):
        type_, name = types.get(attribute), code(attribute)
        if index is not None and type_ not in (m.ListType(_INT), m.UnknownType()):
            yield (
                f"{name} is no attribute of type `ints`",
                suggest(attribute, types.keys() - {attribute}),
            )
        elif index is None and type_ not in (None, _INT, m.UnknownType()):
            hint = f'name one item, as in "{attribute}[0]"' if type_ == m.ListType(_INT) else ""
            yield f"the attribute {name} cannot be a size, since it is no int", hint


def check_output_names(operator: Entry, problems: Problems) -> None:
    """A misspelt name in a result's expression would silently leave the size unknown."""
    if operator.faulty & {"inputs", "attributes"}:
        return
    known = {attribute.get("name") for attribute in operator.get("attributes", ())}
    known.update(name for _, names in _sizes(operator, "inputs") for name in names)
    # A name that stands alone is a size that only a run shows.
    known.update(_tidied(size) for size, _ in _sizes(operator, "outputs"))
    for size, names in _sizes(operator, "outputs"):
        for name in sorted(name for name in names - known if name.isidentifier()):
            message = f"{code(name)} is neither an attribute nor a size of an input"
            problems.add(size, message, suggest(name, filter(str.isidentifier, known)))


def _sizes(operator: Entry, key: str) -> Iterator[tuple[Scalar, frozenset[str]]]:
    for slot in operator.get(key, ()):
        for size in slot.get("shape", ()):
            if isinstance(size, Scalar):
                yield size, dims.names(expression(_tidied(size)))
