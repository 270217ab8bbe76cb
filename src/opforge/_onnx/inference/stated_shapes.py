"""Shapes that an operator's declaration states, such as `[..., H-k+1, C]`, applied to one call."""

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import parameter_at
from opforge._onnx import dims
from opforge._onnx.calls import Call, Slot
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.helpers import broadcast
from opforge._onnx.stated_sizes import LEADING, expression, item_of
from opforge._onnx.value_info import Shape, Size

_Stated = tuple[int | str, ...]
# Keeps a name of the declaration apart from the model's names while it is solved for.
_UNSOLVED = "_unsolved_"


def stated_shapes(call: Call, revision: m.Revision) -> list[Shape | None]:
    """The shape of each result, where it is stated. Raises Mismatch for inputs that do not fit."""
    names = _Names(call)
    for slot in call.input_slots():
        if slot.parameter.shape is not None:
            names.learn(slot, slot.parameter.shape)
    names.solve()
    results = (parameter_at(revision.results, index) for index in range(len(call.declared)))
    return [names.fill(r, r.shape) if r and r.shape is not None else None for r in results]


class _Names:
    """What each name stands for in one call, and which parameter said so."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._sizes: dict[str, tuple[Size, str]] = {}
        # What `...` stands for in each input that has it.
        self._leading: list[Shape | None] = []
        # The inputs' expressions, which wait until every plain name is known.
        self._equations: list[tuple[m.Parameter, str, Size]] = []

    def learn(self, slot: Slot, stated: _Stated) -> None:
        shape, parameter = slot.info.shape, slot.parameter
        if shape is None:
            self._leading += [None] * stated.count(LEADING)
            return
        spare = len(shape) - len(stated) + stated.count(LEADING)
        if spare < 0 or (spare and LEADING not in stated):
            raise self._misfit(parameter)
        if LEADING in stated:
            start = stated.index(LEADING)
            self._leading.append(shape[start : start + spare])
            shape = (*shape[:start], None, *shape[start + spare :])
        for wanted, size in zip(stated, shape, strict=True):
            if size is None:
                continue
            if isinstance(wanted, str) and not wanted.isidentifier():
                self._equations.append((parameter, wanted, size))
                continue
            known, source = self._size(wanted)
            if dims.differ(size, known):
                raise self._misfit(parameter, wanted)
            if isinstance(wanted, str) and (known is None or isinstance(size, int)):
                self._sizes[wanted] = size, source if size == known else code(parameter.name)

    def solve(self) -> None:
        """`2*C` of 6 makes C 3, which another expression may then need."""
        count = None
        while count != len(self._sizes):
            count = len(self._sizes)
            for parameter, wanted, size in self._equations:
                values = self._values(wanted)
                unsolved = {_UNSOLVED + name: name for name in values if values[name] is None}
                values |= {name: alias for alias, name in unsolved.items()}
                found = dims.substitute(expression(wanted), values)
                if dims.differ(found, size):
                    raise self._misfit(parameter, wanted)
                for alias, value in dims.solutions(found, size).items():
                    if [alias] == list(unsolved) and value is not None:
                        self._sizes[unsolved[alias]] = value, code(parameter.name)

    def fill(self, result: m.Parameter, stated: _Stated) -> Shape | None:
        leading: Shape | None = () if self._leading else None
        for shape in self._leading:
            leading = None if leading is None or shape is None else broadcast(leading, shape)
        sizes: list[Size] = []
        for wanted in stated:
            if wanted == LEADING:
                sizes += leading or ()
                continue
            size: Size = wanted
            if isinstance(wanted, str):
                size = dims.substitute(expression(wanted), self._values(wanted))
            if dims.is_at_most(size, -1):
                subject = f"the size {code(str(wanted))} of {code(result.name)}"
                raise Mismatch(f"{subject} would be {size}{self._why(wanted)}")
            sizes.append(size)
        return None if LEADING in stated and leading is None else tuple(sizes)

    def _values(self, stated: str) -> dict[str, Size]:
        return {name: self._size(name)[0] for name in sorted(dims.names(expression(stated)))}

    def _size(self, name: int | str) -> tuple[Size, str]:
        if isinstance(name, int):
            return name, ""
        attribute, index = item_of(name)
        parameter = self._call.parameter(attribute)
        if parameter and parameter.role == "attribute":
            items = self._call.integers(attribute) or []
            if -len(items) <= (index or 0) < len(items) and items[index or 0] >= 0:
                return items[index or 0], "the attribute"
        return self._sizes.get(name, (None, ""))

    def _misfit(self, parameter: m.Parameter, wanted: int | str = 0) -> Mismatch:
        shape = f"[{', '.join(map(str, parameter.shape or ()))}]"
        return Mismatch(f"{code(parameter.name)} must have the shape {shape}{self._why(wanted)}")

    def _why(self, stated: int | str) -> str:
        names = self._values(stated) if isinstance(stated, str) else {}
        facts = [
            f"{code(name)} is {size} as {self._size(name)[1]} says"
            for name, size in names.items()
            if size is not None
        ]
        return f", where {' and '.join(facts)}" if facts else ""
