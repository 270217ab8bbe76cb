"""Defaults and allowed values, in forms that survive JSON and compare equal afterwards."""

from typing import Literal

from opforge._base.record import Variant


class NonFinite(Variant, frozen=True, tag="non_finite"):
    """A float that JSON has no number for."""

    text: Literal["inf", "-inf", "nan"]

    def __float__(self) -> float:
        return float(self.text)


class Binary(Variant, frozen=True, tag="binary"):
    """A string that is not UTF-8."""

    data: bytes


class TensorValue(Variant, frozen=True, tag="tensor"):
    """A tensor, with its elements in row-major order."""

    dtype: str
    shape: tuple[int, ...]
    elements: tuple[bool | int | float | str | NonFinite | Binary, ...]


class ShapeValue(Variant, frozen=True, tag="shape"):
    """A shape. `sizes` is None for an unknown rank, and an unknown size is -1."""

    sizes: tuple[int, ...] | None = None


class Expression(Variant, frozen=True, tag="expression"):
    """A value that only its framework can evaluate, as the registry spelt it."""

    text: str


class NoneValue(Variant, frozen=True, tag="none"):
    """A default of None, which is not the same as having no default."""


Atom = (
    bool
    | int
    | float
    | str
    | NonFinite
    | Binary
    | TensorValue
    | ShapeValue
    | Expression
    | NoneValue
)
Value = Atom | tuple[Atom, ...]
