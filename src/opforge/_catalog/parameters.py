"""What a parameter of the catalog asks of a node."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._catalog.values import float32_value

# The ONNX standard's inputs that are vectors: of any operator, or of one.
_VECTORS = {
    *("axes", "starts", "ends", "steps", "shape", "repeats", "sizes"),
    *(("ConstantOfShape", "input"), ("Split", "split"), ("TopK", "K")),
}


def parameter_at(parameters: Sequence[m.Parameter], position: int) -> m.Parameter | None:
    if position < len(parameters):
        return parameters[position]
    return parameters[-1] if parameters and parameters[-1].many else None


def shared_variable(parameter: m.Parameter) -> str:
    """The variable that ties a parameter's type to that of others, or "" where it is free."""
    mixed = parameter.many and not parameter.many.homogeneous
    return parameter.type.name if isinstance(parameter.type, m.VariableType) and not mixed else ""


def is_vector(operator: str, revision: m.Revision, operand: m.Parameter) -> bool:
    """Whether a lone number given for this input can only mean a vector of one."""
    is_listed = operand.name in _VECTORS or (operator, operand.name) in _VECTORS
    return is_listed and revision.origin == "onnx"


def as_listed(item: m.Atom, parameter: m.Parameter) -> m.Atom:
    """A node's value as the choices spell it, where a parameter takes any letter case."""
    if not (parameter.any_case and isinstance(item, str)):
        return item
    return next((c for c in parameter.choices if str(c).lower() == item.lower()), item)


def outside_choices(items: Sequence[m.Atom], parameter: m.Parameter) -> list[m.Atom]:
    """The values of a node that a parameter with choices does not allow."""
    # A node stores a bool as an int, which compares equal, and any float as a float32.
    choices = {float32_value(c) if isinstance(c, float) else c for c in parameter.choices}
    return [item for item in items if choices and as_listed(item, parameter) not in choices]


def is_tolerated(item: m.Atom, parameter: m.Parameter) -> bool:
    """Whether ONNX Runtime takes a value that is outside the choices."""
    if parameter.tolerates_case and isinstance(item, str):
        folded = (str(choice).casefold() for choice in parameter.choices)
        return item in parameter.tolerated or item.casefold() in folded
    return item in parameter.tolerated


def other_spellings(parameter: m.Parameter) -> list[str]:
    """The strings outside the choices that a typed signature should let through."""
    choices = [choice for choice in parameter.choices if isinstance(choice, str)]
    is_loose = parameter.any_case or parameter.tolerates_case
    cases = (str.lower, str.upper, str.capitalize) if is_loose else ()
    listed = (item for item in parameter.tolerated if isinstance(item, str))
    spellings = dict.fromkeys([*listed, *(case(choice) for choice in choices for case in cases)])
    return [spelling for spelling in spellings if spelling not in choices]


class Bound(NamedTuple):
    """One limit on an attribute: of its value, of a list's length, or of each item of a list."""

    of: Literal["value", "length", "items"]
    is_upper: bool
    limit: int | float

    @property
    def words(self) -> str:
        return f"{'at most' if self.is_upper else 'at least'} {self.limit}"

    def admits(self, items: Sequence[m.Atom]) -> bool:
        plain = (float(item) if isinstance(item, m.NonFinite) else item for item in items)
        numbers = [len(items)] if self.of == "length" else plain
        return all(
            number <= self.limit if self.is_upper else number >= self.limit
            for number in numbers
            if isinstance(number, int | float)
        )


def bounds(parameter: m.Parameter) -> list[Bound]:
    is_list = isinstance(parameter.type, m.ListType)
    outer = enumerate((parameter.minimum, parameter.maximum))
    inner = enumerate((parameter.item_minimum, parameter.item_maximum))
    return [
        *(Bound("length" if is_list else "value", bool(i), n) for i, n in outer if n is not None),
        *(Bound("items", bool(i), n) for i, n in inner if n is not None),
    ]


def broken_bound(items: Sequence[m.Atom], parameter: m.Parameter) -> Bound | None:
    return next((bound for bound in bounds(parameter) if not bound.admits(items)), None)


def slot_range(slots: tuple[m.Parameter, ...]) -> tuple[int, int | None]:
    """The least and most positions that a node has for these operands or results.

    An optional one that comes before a required one still takes a position.
    """
    least = 0
    most: int | None = 0
    for position, slot in enumerate(slots):
        if slot.presence == "required":
            least = position + (slot.many.minimum if slot.many else 1)
        size = slot.many.maximum if slot.many else 1
        most = None if most is None or size is None else most + size
    return least, most


def element_dtype(type_: m.Type) -> str | None:
    """The dtype at the bottom of a tensor, or of containers of tensors."""
    match type_:
        case m.TensorType(dtype) | m.SparseType(dtype) | m.ScalarType(dtype):
            return dtype
        case (
            m.SequenceType(inner) | m.OptionalType(inner) | m.ListType(inner) | m.MapType(_, inner)
        ):
            return element_dtype(inner)
    return None
