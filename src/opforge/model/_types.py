"""The types of operands, attributes and results.

Dtypes have the names of numpy and ml_dtypes (`float32`, `bfloat16`), plus `string` and a
framework's own (`resource`, `qint8`). The set is open, so that a new dtype stops nothing.
"""

from __future__ import annotations

from typing import Literal

from opforge._base.record import Record, Variant


class TensorType(Variant, frozen=True, tag="tensor"):
    """A dense tensor; of any dtype where `dtype` is None."""

    dtype: str | None = None


class SparseType(Variant, frozen=True, tag="sparse"):
    """A sparse tensor; of any dtype where `dtype` is None."""

    dtype: str | None = None


class SequenceType(Variant, frozen=True, tag="sequence"):
    """One value that holds a sequence. Several operands in one parameter are `Many` instead."""

    element: Type


class MapType(Variant, frozen=True, tag="map"):
    """A map from keys of one dtype to values."""

    key: str
    value: Type


class OptionalType(Variant, frozen=True, tag="optional"):
    """A value that may be empty, which is not the same as an omitted input."""

    element: Type


class ScalarType(Variant, frozen=True, tag="scalar"):
    """One number, bool or string; any number where `dtype` is None.

    A `symbolic` one may also be an expression of sizes that are known only when it runs.
    """

    dtype: str | None = None
    symbolic: bool = False


class ListType(Variant, frozen=True, tag="list"):
    """An argument that holds a list. `length` is how long it is declared to be."""

    element: Type
    length: int | None = None


class DTypeType(Variant, frozen=True, tag="dtype"):
    """An attribute that names a dtype. Its values are dtype names; ONNX stores it as an int."""


class TypeType(Variant, frozen=True, tag="type"):
    """An attribute that holds a whole type, shape included."""


class ShapeType(Variant, frozen=True, tag="shape"):
    """An attribute that holds a shape, whose rank or sizes may be unknown."""


class GraphInput(Record, frozen=True):
    """Inputs of a subgraph: one of a fixed `dtype`, or one for each value of `operand`.

    `takes` says what the subgraph gets of each value: the value; one `element`, if it is a
    sequence; or a `slice`, which lacks one axis. Only the last `sliced_count` values are sliced,
    along `sliced_axes` or else axis 0; both name attributes. `dtype_attribute` names an
    attribute that, when set, overrides the dtype. Only the dtype carries over where `rank` is set.
    """

    name: str
    dtype: str | None = None
    rank: int | None = None
    operand: str = ""
    takes: Literal["value", "element", "slice"] = "value"
    sliced_count: str = ""
    sliced_axes: str = ""
    dtype_attribute: str = ""


class GraphType(Variant, frozen=True, tag="graph"):
    """A subgraph. Its first `private_results` results are not results of the operator.

    `inputs` is None where the signature is unknown.
    """

    inputs: tuple[GraphInput, ...] | None = None
    private_results: int = 0


class FunctionType(Variant, frozen=True, tag="function"):
    """An attribute that refers to a function by name."""


class OpaqueType(Variant, frozen=True, tag="opaque"):
    """A type that only its framework understands, such as Paddle's `Place`."""

    name: str


class VariableType(Variant, frozen=True, tag="variable"):
    """Whatever the revision's type variable of this name stands for."""

    name: str


class UnknownType(Variant, frozen=True, tag="unknown"):
    """A type that this release cannot read, as the registry spelt it."""

    text: str = ""


Type = (
    TensorType
    | SparseType
    | SequenceType
    | MapType
    | OptionalType
    | ScalarType
    | ListType
    | DTypeType
    | TypeType
    | ShapeType
    | GraphType
    | FunctionType
    | OpaqueType
    | VariableType
    | UnknownType
)
