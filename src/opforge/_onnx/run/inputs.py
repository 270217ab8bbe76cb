"""Seeded inputs that suit what a model does with them."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.run import caches, operands, uses
from opforge._onnx.run.differences import RELATIVE
from opforge._onnx.run.given import Given
from opforge._onnx.run.sizes import Search, Sizes
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.values import (
    KINDS,
    NOT_FINITE,
    Feeds,
    Kind,
    Random,
    as_dtype,
    draw,
    is_float,
    spoiled,
)
from opforge._onnx.value_info import ValueInfo, from_type_proto

# Of all inputs together, unless the model or its user asks for more.
_MOST_ELEMENTS = 2**24
_MOST_SETTINGS = 16
# The inputs of real models that their names give away.
_MASK = re.compile("mask", re.IGNORECASE)
_LENGTH = re.compile(r"len(gth)?s?(\b|_)", re.IGNORECASE)
_POSITIONS = re.compile("position_ids|cache_position")
_UNNAMED = "?"


class NoInputs(Exception):
    """Its text says why none can be made."""


class Probe(NamedTuple):
    """The inputs of one run. `file` is where some or all of them come from."""

    feeds: Feeds
    kind: Kind
    sizes: Sizes
    file: str = ""

    @property
    def elements(self) -> int:
        return sum(getattr(value, "size", 1) for value in self.feeds.values())

    @property
    def is_empty(self) -> bool:
        return any(getattr(value, "size", 1) == 0 for value in self.feeds.values())

    def __str__(self) -> str:
        if self.file or not self.feeds:
            return f"the values of {code(self.file)}" if self.file else "its constants"
        named = [f"{n} = {size}" for n, size in self.sizes.items() if not n.startswith(_UNNAMED)]
        return (KINDS | NOT_FINITE)[self.kind] + (f", with {', '.join(named[:6])}" if named else "")


def declared_inputs(graph: onnx.GraphProto) -> dict[str, ValueInfo]:
    return {s.text_of(entry.name): from_type_proto(entry.type) for entry in graph.input}


def required_inputs(graph: onnx.GraphProto) -> dict[str, ValueInfo]:
    """An input with an initializer has a default."""
    optional = {tensor.name for tensor in graph.initializer}
    optional |= {sparse.values.name for sparse in graph.sparse_initializer}
    return {name: info for name, info in declared_inputs(graph).items() if name not in optional}


def with_named_sizes(info: ValueInfo, label: object) -> ValueInfo:
    """Each size that is unknown gets a name of its own."""
    shape = (None, None) if info.shape is None else info.shape
    named = (f"{_UNNAMED}{label}_{axis}" if x is None else x for axis, x in enumerate(shape))
    return ValueInfo(info.type, tuple(named), info.items)


@dataclass
class Recipe:
    """How to make up the `wanted` inputs. `is_node` says that the model is one isolated node."""

    subject: Subject
    wanted: Mapping[str, ValueInfo]
    sizes: Mapping[str, int] = field(default_factory=dict)
    given: Given | None = None
    is_node: bool = False

    def __post_init__(self) -> None:
        infos = enumerate(self.wanted.items())
        self.wanted = {name: with_named_sizes(info, index) for index, (name, info) in infos}

    @functools.cached_property
    def search(self) -> Search:
        calls = self.subject.calls
        pool = [x for c in calls for v in c.inputs for x in v.shape or () if isinstance(x, int)]
        pool += [a.i for call in calls[:2] for a in call.attributes.values()]
        fixed = {**self.sizes, **(self.given.sizes if self.given else {})}
        return Search(list(self.wanted.values()), fixed, self.subject.fitting, pool)

    @functools.cached_property
    def steering(self) -> set[str]:
        return uses.steering_values(self.subject)

    @functools.cached_property
    def _uses(self) -> dict[str, list[uses.Use]]:
        return uses.uses_of(self.subject)

    def probe(self, sizes: Sizes, kind: Kind, seed: int) -> Probe:
        """Raises NoInputs."""
        shapes = {name: _evaluated(info, sizes) for name, info in self.wanted.items()}
        least = sum(
            math.prod(_evaluated(v, dict.fromkeys(sizes, 1), 1)) for v in self.wanted.values()
        )
        is_asked_for = self.sizes or self.given
        if (
            sum(map(math.prod, shapes.values())) > max(_MOST_ELEMENTS, 64 * least)
            and not is_asked_for
        ):
            raise NoInputs("its inputs would be too large")
        random = np.random.default_rng([seed, *kind.encode()])
        feeds = {
            name: self._value(name, info, shapes[name], kind, sizes, random)
            for name, info in self.wanted.items()
        }
        self._fit_lengths(feeds, random)
        caches.fit_last_tokens(feeds, self._uses)
        if self.given is None:
            return Probe(feeds, kind, sizes)
        return Probe(feeds | self.given.feeds, kind, sizes, self.given.name)

    @functools.cached_property
    def data_inputs(self) -> list[str]:
        """The floats that may hold anything: no scale or box, and nothing that sets a size."""
        return [
            name
            for name, info in self.wanted.items()
            if info.dtype in RELATIVE and name not in self.steering
            if not any(operands.is_restricted(*use) for use in self._uses.get(name, ()))
        ]

    def not_finite(self, probe: Probe, kind: Kind, turn: int) -> Probe:
        """With a NaN or an infinity in one of the `data_inputs`, which take turns."""
        name = self.data_inputs[turn % len(self.data_inputs)]
        value = probe.feeds[name]
        if value.size:
            value = spoiled(value, kind, np.random.default_rng([turn, *kind.encode()]))
        return Probe(probe.feeds | {name: value}, kind, probe.sizes)

    def _fit_lengths(self, feeds: Feeds, random: Random) -> None:
        """The lengths of a batch's sequences, of which the longest fills the padded input."""
        everything = (feeds | self.given.feeds if self.given else feeds).values()
        padded = next((x for x in everything if getattr(x, "ndim", 0) > 1), None)
        for name, info in self.wanted.items() if padded is not None and not self.is_node else ():
            is_vector = info.rank == 1 and "int" in (info.dtype or "")
            if is_vector and _LENGTH.search(name) and padded is not None:
                longest = padded.shape[1]
                feeds[name][:] = random.integers((longest + 1) // 2, longest + 1, len(feeds[name]))
                feeds[name][:1] = longest

    def _value(
        self, name: str, info: ValueInfo, shape: list[int], kind: Kind, sizes: Sizes, random: Random
    ) -> Any:
        match info.type:
            case m.SequenceType(element):
                inner = ValueInfo(element, info.shape)
                return [self._value(name, inner, shape, kind, sizes, random) for _ in range(2)]
            case m.OptionalType(element):
                inner = ValueInfo(element, info.shape)
                value = self._value(name, inner, shape, kind, sizes, random)
                return None if kind == "zeros" else value
            case m.MapType(key, m.ScalarType(dtype) | m.TensorType(dtype)) if dtype:
                keys, values = draw("small", key, [3], random), draw(kind, dtype, [3], random)
                return dict(zip(keys.tolist(), values.tolist(), strict=True))
        if info.dtype is None:
            raise NoInputs(f"no value can be made up for the input {code(name)}")
        found = [
            operands.Operand(call, parameter, info.dtype, tuple(shape), kind, sizes, random)
            for call, parameter in self._uses.get(name, ())
        ]
        array = as_dtype(self._elements(name, info.dtype, shape, kind, found, random), info.dtype)
        # A sampler may know better how long a list of axes or sizes is, unless the model says.
        is_open = len(shape) == array.ndim == 1 and not isinstance((info.shape or (0,))[0], int)
        array = array if is_open else np.resize(array, shape)
        for index, item in enumerate((info.items or ())[: array.size]):
            number = item if isinstance(item, float) else dims.evaluate(item, sizes)
            if number is not None:
                array.flat[index] = number
        return array

    def _elements(
        self,
        name: str,
        dtype: str,
        shape: list[int],
        kind: Kind,
        found: list[operands.Operand],
        random: Random,
    ) -> Any:
        is_integer = "int" in dtype
        tables = [size for size in map(operands.table_size, found) if size is not None]
        may_be_named = not self.is_node and shape and not is_float(dtype)
        if may_be_named and (named := self._by_name(name, shape, kind)) is not None:
            return named % max(min(tables), 1) if tables else named
        if tables and dtype != "bool":
            size = max(min(tables), 1)
            # No tokeniser gives a negative id, and a fused embedding refuses one.
            is_table = any(o.call.inputs[0].count and o.call.inputs[0].rank == 2 for o in found)
            may_count_back = self.is_node or not is_table
            back = kind == "negative" and may_count_back and operands.counts_back(found[0].call)
            return random.integers(0, size, shape) - size * back
        for operand in found:
            if (values := operands.sampled(operand)) is not None:
                return values
        if name not in self.steering or kind == "tame" or not (is_integer or is_float(dtype)):
            return draw(kind, dtype, shape, random)
        if is_integer:
            return random.integers(2, 5, shape)
        # A few numbers are settings, such as a speed. More are data, such as a speaker's style.
        is_data = math.prod(shape) > _MOST_SETTINGS
        return (
            draw("plain", dtype, shape, random) / 8
            if is_data
            else draw("tame", dtype, shape, random)
        )

    def _by_name(self, name: str, shape: list[int], kind: Kind) -> Any:
        if _MASK.search(name) and len(shape) == 2:
            mask = np.ones(shape, int)
            # As a tokeniser pads the shorter texts of a batch.
            mask[1:, shape[1] // 2 + 1 :] = kind in ("plain", "tame")
            return mask
        if _POSITIONS.search(name):
            return np.broadcast_to(np.arange(shape[-1]), shape)
        return None


def _evaluated(
    info: ValueInfo, sizes: Mapping[str, int], otherwise: int | None = None
) -> list[int]:
    shape = [dims.evaluate(size, sizes) for size in info.shape or ()]
    valid = [otherwise if size is None or size < 0 else size for size in shape]
    if None in valid:
        raise NoInputs("no sizes were found that fit its inputs")
    return [size or 0 for size in valid]
