"""Completes a sample from the catalog: its attributes, the shapes of its operands, its outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx import dims
from opforge._onnx.cases.sample import SHAPES, Input, Sample, Shape, Unfit
from opforge._onnx.run.values import as_dtype
from opforge._onnx.stated_sizes import LEADING, expression, item_of

# For the names of a stated shape, in turn. Even sizes can be halved or put into groups.
_STATED_SIZES = ((4, 6, 8, 2), (5, 3, 7, 4), (1, 8, 4, 6))
_NUMBERS: dict[str, tuple[Any, ...]] = {"int": (1, 2, 3, 0, -1), "float": (0.5, 1.5)}


def fill(s: Sample) -> None:
    """Raises Unfit."""
    revision = s.revision
    if not s.inputs:
        _shapes(s)
        s.inputs = [value for operand in revision.operands for value in _inputs(s, operand)]
    s.attributes |= {
        a.name: s.given[a.name] for a in revision.attributes if s.given.get(a.name) is not None
    }
    if not s.outputs:
        s.outputs = [has for i, r in enumerate(revision.results) for has in _outputs(s, r, i)]
    s.require(any(s.outputs))


def _shapes(s: Sample) -> None:
    """Attributes come in between, since an axis needs a rank and a stated shape may name them."""
    operands = s.revision.operands
    if operands and operands[0].name not in s.given and operands[0].shape is None:
        s.data()
        if operands[0].many:
            del s.given[operands[0].name][1:]
            _add_more(s, operands[0])
    ranks = {name: len(shape) for name in s.given if (shape := _shape_of(s, name)) is not None}
    leading = _leading(s) if any(LEADING in (o.shape or ()) for o in operands) else ()
    for operand in operands:
        if operand.shape is not None:
            spare = (len(leading) - 1) * (LEADING in operand.shape)
            ranks.setdefault(operand.name, len(operand.shape) + spare)
    for attribute in s.revision.attributes:
        if attribute.name not in s.given and attribute.presence != "derived":
            options = _attribute_options(s, attribute, ranks.get(attribute.axis_of))
            s.require(options or attribute.presence != "required")
            s.vary(attribute.name, None, *options)
    stated = _Stated(s, leading)
    for operand in operands:
        if operand.name in s.given:
            continue
        s.fed.add(operand.name)
        shape = stated.shape(operand.shape) if operand.shape is not None else None
        if operand.axis_of in ranks:
            s.vary(operand.name, None, *([axis] for axis in s.axes(ranks[operand.axis_of])))
        elif operand.presence != "required" and not s.choose(operand.name, False, True):
            s.given[operand.name] = None
        elif operand.many:
            s.given[operand.name] = [_beside(s, operand.name) if shape is None else shape]
            _add_more(s, operand, shape)
        else:
            s.given[operand.name] = _beside(s, operand.name) if shape is None else shape


def _leading(s: Sample) -> Shape:
    return SHAPES[s.rank(0, 3, usual=2)]


def _add_more(s: Sample, operand: m.Parameter, shape: Shape | None = None) -> None:
    many = operand.many or m.Many()
    counts = [n for n in (2, 1, 3, 5) if many.minimum <= n <= (many.maximum or n)]
    count = s.choose(f"count of {operand.name}", *counts or [many.minimum])
    for _ in range(count - 1):
        s.given[operand.name].append(_beside(s, operand.name) if shape is None else shape)
    s.fed.add(operand.name)


def _shape_of(s: Sample, name: str) -> Shape | None:
    value = s.given.get(name)
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, tuple) else None


def _beside(s: Sample, name: str) -> Shape:
    """A shape that may go with the first operand's. The shape rules, or the body, will tell."""
    first = _shape_of(s, s.revision.operands[0].name) or ()
    ones = tuple(size if axis % 2 else 1 for axis, size in enumerate(first))
    options = [first, first[-1:], (), (1,), ones, (2, *first)[: len(SHAPES) - 1]]
    if s.revision.origin != "onnx":
        options += [first[1:2], (*first[-1:], 3), (3, *first[-1:])]
    return s.choices.pick(f"shape of {name}", list(dict.fromkeys(options)))


class _Stated:
    """Gives a number to each name in the shapes that a declaration states."""

    def __init__(self, s: Sample, leading: Shape) -> None:
        self._sample, self._leading = s, leading
        self._sizes: dict[str, int] = {}
        self._numbers: Sequence[int] = ()

    def shape(self, stated: Sequence[int | str]) -> Shape:
        return tuple(size for entry in stated for size in self._sizes_for(entry))

    def _sizes_for(self, entry: int | str) -> Shape:
        if entry == LEADING:
            return self._leading
        size = entry if isinstance(entry, int) else expression(entry)
        for name in sorted(dims.names(size)):
            if name not in self._sizes:
                self._sizes[name] = self._number(name)
        number = dims.evaluate(size, self._sizes)
        if number is None or not 0 < number <= 64:
            raise Unfit
        return (number,)

    def _number(self, name: str) -> int:
        s = self._sample
        attribute, index = item_of(name)
        if s.has(attribute) and s.parameters[attribute].role == "attribute":
            value = s.given.get(attribute)
            value = s.parameters[attribute].default if value is None else value
            if isinstance(value, list | tuple) and index is not None:
                value = value[index] if -len(value) <= index < len(value) else None
            if not isinstance(value, int):
                raise Unfit
            return value
        self._numbers = self._numbers or s.choices.pick("sizes", _STATED_SIZES, "form")
        return self._numbers[len(self._sizes) % len(self._numbers)]


def _attribute_options(s: Sample, attribute: m.Parameter, rank: int | None) -> list[Any]:
    type_ = attribute.type
    if isinstance(type_, m.DTypeType) and not attribute.choices:
        variable = s.revision.type_variable(attribute.binds)
        dtypes = [element_dtype(t) for t in variable.allowed] if variable else ["float64"]
        usual = ["float32"] * ("float32" in dtypes or not variable)
        return list(dict.fromkeys(filter(None, [*usual, *dtypes])))
    if not isinstance(type_, m.ListType):
        return _items(s, attribute, type_, rank, attribute.minimum, attribute.maximum)
    items = _items(
        s, attribute, type_.element, rank, attribute.item_minimum, attribute.item_maximum
    )
    usual_length = len(attribute.default) if isinstance(attribute.default, tuple) else 0
    lengths = [
        length
        for length in dict.fromkeys(
            [type_.length or usual_length or 1, 2, int(attribute.minimum or 1)]
        )
        if _is_within(length, attribute.minimum, attribute.maximum)
    ]
    return [
        [items[(start + step) % len(items)] for step in range(length)]
        for length in lengths[: 1 if usual_length else None]
        for start in range(len(items))
    ]


def _items(
    s: Sample,
    attribute: m.Parameter,
    type_: m.Type,
    rank: int | None,
    least: float | None,
    most: float | None,
) -> list[Any]:
    dtype = element_dtype(type_) or ""
    if attribute.choices:
        return list(attribute.choices)
    if rank is not None:
        return s.axes(rank)
    if isinstance(type_, m.TensorType):
        return [m.TensorValue(dtype or "float32", (1,), (2,))]
    if not isinstance(type_, m.ScalarType) or dtype == "string":
        return []
    if dtype == "bool":
        return [False, True]
    kind = int if "int" in dtype else float
    numbers = [n for n in _NUMBERS[kind.__name__] if _is_within(n, least, most)]
    ends = [kind(n) for n in (least, most) if n is not None and abs(n) <= 64]
    middle = [kind((least + most) / 2)] if least is not None and most is not None else []
    return list(dict.fromkeys([*numbers, *ends] or middle or [kind(least or most or 0)]))


def _is_within(number: float, least: float | None, most: float | None) -> bool:
    return (least is None or number >= least) and (most is None or number <= most)


def _inputs(s: Sample, operand: m.Parameter) -> list[Input | None]:
    value = s.given.get(operand.name)
    if value is None:
        return [] if operand.many else [None]
    several = value if operand.many else [value]
    return [one if isinstance(one, Input) else _input(s, operand, one) for one in several]


def _input(s: Sample, operand: m.Parameter, value: Any) -> Input:
    type_, is_first = s.type_of(operand), operand is s.revision.operands[0]
    if isinstance(value, tuple):
        return Input(None, value, not is_first and operand.name not in s.fed, type_)
    if isinstance(value, dict):
        return Input(value, (), False, type_)
    dtype = element_dtype(type_) or ""
    array = np.array(value, object) if dtype == "string" else as_dtype(value, dtype)
    return Input(array, array.shape, operand.name not in s.fed, type_)


def _outputs(s: Sample, result: m.Parameter, index: int) -> list[bool]:
    if result.many:
        counts = [s.given.get(name) for name in result.many.count_from]
        stated = [len(n) if isinstance(n, list) else n for n in counts if n is not None]
        return [True] * (stated[0] if stated else max(result.many.minimum, 2))
    if result.presence == "required":
        return [True]
    return [s.choose(f"output {result.name}", index == 0, index != 0)]
