"""From the sizes that a user gives to those of a model's inputs, or to a contradiction."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge._base.diagnostics import suggest
from opforge._base.phrases import code, counted, listed
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.sizing.inferred import Inferred
from opforge._onnx.value_info import Size, from_type_proto

_MOST_NAMED = 10
_AXIS = re.compile(r"(.+)\[(-?[0-9]{1,4})\]")


class CannotFix(Exception):
    """`path` leads to the part of the model that is at odds with the sizes, if one is."""

    def __init__(self, message: str, hint: str = "", path: s.Path = ()) -> None:
        super().__init__(message)
        self.hint, self.path = hint, path


class _Equation(NamedTuple):
    """`given` is the user's spelling of the size that it states. `path` is the node that does."""

    left: Size
    right: Size
    given: str = ""
    path: s.Path = ()


class Solution:
    """The values of names, and of the inputs' axes that have none. Raises CannotFix."""

    def __init__(
        self, model: onnx.ModelProto, inferred: Inferred, sizes: Mapping[str, int]
    ) -> None:
        self.values: dict[str, int] = {}
        self.axes: dict[tuple[str, int], int] = {}
        self._graph, self._inferred, self._sizes = model.graph, inferred, sizes
        self._shapes = {s.text_of(e.name): from_type_proto(e.type).shape for e in model.graph.input}
        stated = [size for shape in self._shapes.values() for size in shape or ()]
        self._names = list(dict.fromkeys(n for size in stated for n in sorted(dims.names(size))))
        # For each name with a value, the given sizes that it follows from.
        self._grounds: dict[str, set[str]] = {}
        # Expressions with a value, although their names have none.
        self._parts: dict[Size, int] = {}
        given = [_Equation(self._meaning(key), value, key) for key, value in sizes.items()]
        equations = [*given, *self._implied()]
        self._solve(equations)
        for equation in equations[len(given) :]:
            if self._stretch(equation):
                self._solve(equations)
        for size, _, key, _ in given:
            if isinstance(size, str) and self.evaluate(size) is None:
                if size not in stated:
                    open_ = listed(map(code, sorted(dims.names(size) - self.values.keys())))
                    raise CannotFix(f"{code(key)} does not fix any input", f"give {open_}")
                self._parts[size] = sizes[key]
        for name, shape in self._shapes.items():
            for size in shape or ():
                if (value := self.evaluate(size)) is not None and value < 0:
                    cause = f"the size {code(str(size))} of {code(name)} would be {value}"
                    raise CannotFix(f"{self.blame([size])}: {cause}")

    def evaluate(self, size: Size) -> int | None:
        return dims.evaluate(size, self.values)

    def substitute(self, size: Size) -> Size:
        return self._parts[size] if size in self._parts else dims.substitute(size, self.values)

    def blame(self, sizes: Iterable[Size], also: Iterable[str] = ()) -> str:
        """The start of a sentence that names the given sizes which these depend on."""
        keys = self._behind(sizes).union(also) or self._sizes.keys()
        named = [code(f"{key}={value}") for key, value in self._sizes.items() if key in keys]
        if len(named) == 1:
            return f"the size {named[0]} does not fit the model"
        return f"the sizes {listed(named)} contradict each other"

    def _behind(self, sizes: Iterable[Size]) -> set[str]:
        return {key for z in sizes for name in dims.names(z) for key in self._grounds.get(name, ())}

    def _meaning(self, key: str) -> Size:
        """A name, an expression of names, an axis of an input, or a name that an output has."""
        size = dims.read(key)
        if dims.names(size) and dims.names(size) <= set(self._names):
            return size
        if (axis := _AXIS.fullmatch(key)) and axis[1] in self._shapes:
            return self._axis(axis[1], int(axis[2]), self._sizes[key])
        values = self._inferred.values(("graph",), self._graph)
        for entry in (entry for entry in self._graph.output if entry.name in values):
            declared, found = from_type_proto(entry.type).shape, values[entry.name].shape
            if declared and size in declared:
                meant = (
                    found[declared.index(size)] if found and len(found) == len(declared) else None
                )
                if meant is None or not dims.names(meant) <= set(self._names):
                    message = f"{code(key)} is a size of the output {code(entry.name)}"
                    raise CannotFix(f"{message}, and no size of an input is known to decide it")
                return meant
        unknown = min(dims.names(size) - set(self._names), default=key)
        choices = open_sizes(self._graph)
        hint = f"its open sizes are {some_of(choices)}" if choices else "it has no open sizes"
        message = f"no input has a size named {code(unknown)}"
        raise CannotFix(message, suggest(unknown, self._names) or hint)

    def _axis(self, name: str, axis: int, value: int) -> Size:
        shape = self._shapes[name]
        if shape is None or not -len(shape) <= axis < len(shape):
            has = "no shape" if shape is None else counted(len(shape), "dimension")
            raise CannotFix(f"the input {code(name)} has {has}, so it has no axis {axis}")
        if shape[axis] is None:
            return self.axes.setdefault((name, axis % len(shape)), value)
        return shape[axis]

    def _implied(self) -> Iterator[_Equation]:
        """Only the main graph's nodes are sure to run."""
        for call in self._inferred.findings.calls:
            if path := next((path for path in call.nodes if path[:-1] == ("graph", "node")), None):
                yield from (_Equation(*pair, path=path) for pair in call.equalities)

    def _solve(self, equations: list[_Equation]) -> None:
        is_growing = True
        while is_growing:
            count = len(self.values)
            for equation in equations:
                self._apply(equation)
            is_growing = len(self.values) > count

    def _apply(self, equation: _Equation) -> None:
        sides = equation.left, equation.right
        grounds = self._behind(sides) | {equation.given} - {""}
        # What the model implies by itself is left as it is.
        if not grounds:
            return
        left, right = (dims.substitute(side, self.values) for side in sides)
        found = dims.solutions(left, right).items()
        solved = {n: value for n, value in found if isinstance(value, int) and n in self._names}
        for name, value in solved.items():
            if value < 0:
                cause = f"{code(name)} would be {value}"
                raise CannotFix(f"{self.blame((), grounds)}: {cause}", "", equation.path)
        if dims.differ(left, right):
            raise CannotFix(self._contradiction(equation, grounds, left, right), "", equation.path)
        self.values |= solved
        self._grounds |= dict.fromkeys(solved, grounds)

    def _stretch(self, equation: _Equation) -> bool:
        """A mask that is added to the scores gets their length, although 1 would fit too."""
        sides = equation.left, equation.right
        for size, other in (sides, sides[::-1]):
            length, names = self.evaluate(other), dims.names(size) - self.values.keys()
            if length is not None and len(names) == 1 and (grounds := self._behind([other])):
                trial = self.values | dict.fromkeys(names, length)
                if names <= set(self._names) and dims.evaluate(size, trial) == length:
                    self.values = trial
                    self._grounds |= dict.fromkeys(names, grounds)
                    return True
        return False

    def _contradiction(self, equation: _Equation, grounds: set[str], *now: Size) -> str:
        start = self.blame((), grounds)
        if equation.given:
            size = code(equation.given)
            if isinstance(equation.left, str) and equation.left != dims.read(equation.given):
                size += f", which is {code(equation.left)},"
            cause = "cannot have that value" if isinstance(now[0], str) else f"is {now[0]}"
            return f"{start}: {size} {cause}"
        node = self._graph.node[int(equation.path[-1])]
        left, right = (
            f"{code(side)} ({value})" if isinstance(side, str) and side != value else str(side)
            for side, value in zip(equation[:2], now, strict=True)
        )
        return f"{start}: {code(node.op_type)} needs {left} to equal {right}"


def open_sizes(graph: onnx.GraphProto) -> list[str]:
    """Those of its inputs, as `--dim` takes them."""
    found: list[str] = []
    for entry in graph.input:
        for axis, size in enumerate(from_type_proto(entry.type).shape or ()):
            found += (
                [f"{s.text_of(entry.name)}[{axis}]"] if size is None else sorted(dims.names(size))
            )
    return list(dict.fromkeys(found))


def some_of(names: Sequence[str]) -> str:
    rest = [f"{len(names) - _MOST_NAMED:,} more"] if names[_MOST_NAMED:] else []
    return listed([*map(code, names[:_MOST_NAMED]), *rest])
