"""A node in the making. A sampler says what the catalog cannot, and `filling.py` adds the rest."""

import functools
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.parameters import element_dtype, shared_variable
from opforge._catalog.wording import type_text
from opforge._onnx.cases.choices import Choices, Topic
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.values import KINDS, Array, Kind, Random

Shape = tuple[int, ...]

# By rank. The sizes differ, so that a mistaken axis shows.
SHAPES: tuple[Shape, ...] = (
    (),
    (7,),
    (3, 5),
    (2, 3, 5),
    (2, 3, 4, 5),
    (2, 3, 2, 4, 3),
    (2, 1, 3, 2, 2, 3),
)
# The first of these that an operator allows is the dtype of its base.
_USUAL_DTYPES = ("float32", "int64", "uint8", "int32", "bool")
_ANY_TENSOR = tuple(m.TensorType(dtype.name) for dtype in DTYPES if dtype.ir_version <= 4)


class Unfit(Exception):
    """The choices that were made do not go together."""


class Input(NamedTuple):
    """One value of an operand. Without an `array`, its elements are still to be drawn.

    `dims` has a name for each size that a model may leave open. A weight is usually a constant.
    """

    array: Any
    dims: tuple[Any, ...]
    is_weight: bool = False
    type: m.Type | None = None


class Sample:
    """A sampler gives parameters by name, with `set` and `vary`. For an operand, a tuple is the
    shape of data, a list of tuples gives several of those, and anything else is its value. None
    leaves a parameter out. Names that the revision lacks are passed over, so one sampler serves
    every revision, whether `axes` is an attribute or an input there.
    """

    def __init__(
        self, domain: str, operator: str, revision: m.Revision, opset: int, choices: Choices
    ) -> None:
        self.domain, self.operator, self.revision, self.opset = domain, operator, revision, opset
        self.choices, self.seed = choices, 0
        self.parameters = {parameter.name: parameter for parameter in revision.parameters}
        self.given: dict[str, Any] = {}
        self.types: dict[str, m.Type] = {}
        # By position. A sampler that fills these in gives the whole node.
        self.inputs: list[Any] = []
        self.outputs: list[bool] = []
        self.attributes: dict[str, Any] = {}
        # The operands that are data rather than weights, besides the first.
        self.fed: set[str] = set()
        # Functions that bring an operand's drawn values to where the operator is defined.
        self.within: dict[str, Callable[[Array], Any]] = {}
        self.kinds: list[Kind] = [kind for kind in KINDS if kind not in ("zeros", "tame")]
        self.may_overflow = False
        self.sizes: dict[str, int] = {}
        self.tolerance = Tolerance()

    def choose(self, name: str, *options: Any, topic: Topic = "setting") -> Any:
        return self.choices.pick(name, options, topic)

    def has(self, name: str) -> bool:
        return name in self.parameters

    def set(self, **values: Any) -> None:
        self.given |= {name: value for name, value in values.items() if self.has(name)}

    def vary(self, name: str, *options: Any) -> Any:
        """Sets a parameter to one of the options. Gives that, or None if there is no such name."""
        if not self.has(name):
            return None
        if self.parameters[name].presence == "required":
            options = tuple(option for option in options if option is not None)
        self.given[name] = self.choose(name, *options)
        return self.given[name]

    def choice(self, name: str) -> Any:
        """Varies an attribute over the catalog's choices. Gives its value, or else its default."""
        parameter = self.parameters.get(name)
        if parameter is None:
            return None
        value = self.vary(name, None, *parameter.choices)
        return parameter.default if value is None else value

    def require(self, holds: object) -> None:
        if not holds:
            raise Unfit

    def allow_one_step(self) -> None:
        """Between two quantised steps, the order of the arithmetic decides."""
        self.tolerance = Tolerance(atol=1)

    def rank(self, least: int = 0, most: int = len(SHAPES) - 1, usual: int = 4) -> int:
        ranks = sorted(range(least, most + 1), key=lambda rank: rank != min(usual, most))
        return self.choices.pick("rank", ranks, "form")

    def data(self, least: int = 0, most: int = len(SHAPES) - 1, usual: int = 4) -> Shape:
        """Gives the first operand a shape of any rank between these."""
        shape = SHAPES[self.rank(least, most, usual)]
        if shape and self.choose("first size", shape[0], 1, topic="form") == 1:
            shape = (1, *shape[1:])
        first = self.revision.operands[0]
        self.given[first.name] = [shape] if first.many else shape
        return shape

    def axes(self, rank: int) -> list[int]:
        """Negative ones came with opset 11."""
        return [*range(rank)][::-1] + [*range(-rank, 0)] * (self.opset >= 11)

    def axis(self, rank: int, name: str = "axis") -> int:
        """Varies an axis, and gives it counted from the start."""
        default = self.parameters[name].default
        omitted = [None] * (isinstance(default, int) and -rank <= default < rank)
        self.require(rank)
        axis = self.vary(name, *omitted, *self.axes(rank))
        return int(default if axis is None else axis) % rank  # type: ignore[arg-type]

    def dtype_of(self, name: str) -> str:
        return element_dtype(self.type_of(self.parameters[name])) or ""

    def result_dtypes(self) -> list[str]:
        allowed = self.revision.allowed_types(self.revision.results[0])
        return [dtype for type_ in allowed if (dtype := element_dtype(type_))]

    def set_dtype(self, name: str, dtype: str) -> None:
        """For an operand that the schema allows more than the operator means."""
        self.types[shared_variable(self.parameters[name])] = m.TensorType(dtype)

    def type_of(self, parameter: m.Parameter) -> m.Type:
        if not isinstance(parameter.type, m.VariableType):
            return self._one_of(parameter.name, (parameter.type,))
        name = parameter.type.name
        variable = self.revision.type_variable(name)
        if variable and variable.like in self.types and name not in self.types:
            self.types[name] = m.TensorType(element_dtype(self.types[variable.like]))
        return self._one_of(name, self.revision.allowed_types(parameter))

    def _one_of(self, name: str, allowed: tuple[m.Type, ...]) -> m.Type:
        if name not in self.types:
            options = _worth_trying(allowed)
            names = list(options)
            # Weights and scales usually have the dtype of the data.
            first, made = next(iter(self.types.items()), ("", None))
            leader = self.choices.made.get(f"dtype {first}")
            if made and leader and leader.options[0] == names[0] != "int64":
                names.sort(key=lambda text: options[text] != made)
            self.types[name] = options[self.choices.pick(f"dtype {name}", names, "dtype")]
        return self.types[name]

    def random_for(self, name: str) -> Random:
        """Each operand has numbers of its own, which stay the same while other things vary."""
        return np.random.default_rng([self.seed, zlib.crc32(f"{self.operator} {name}".encode())])


@functools.lru_cache(256)
def _worth_trying(allowed: tuple[m.Type, ...]) -> dict[str, m.Type]:
    """By name, the usual one first. Beside tensors, a container of one dtype stands for all."""
    types = [t for one in allowed for t in (_ANY_TENSOR if one == m.TensorType() else [one])]
    types = [t for t in types or _ANY_TENSOR if not isinstance(t, m.SparseType)]
    if any(isinstance(t, m.TensorType) for t in types):
        types = [t for t in types if isinstance(t, m.TensorType) or element_dtype(t) == "float32"]

    def order(type_: m.Type) -> tuple[int, bool]:
        dtype = element_dtype(type_)
        place = _USUAL_DTYPES.index(dtype) if dtype in _USUAL_DTYPES else len(_USUAL_DTYPES)
        return place, not isinstance(type_, m.TensorType)

    return {
        (t.dtype or "" if isinstance(t, m.TensorType) else type_text(t)): t
        for t in sorted(types, key=order)
    }
