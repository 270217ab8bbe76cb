"""Shapes that an operator's declaration states, such as `[..., M, K]`, applied to one call."""

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import parameter_at
from opforge._onnx.calls import Call, Slot
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.helpers import broadcast
from opforge._onnx.value_info import Shape, Size, shape_text

LEADING = "..."


def stated_shapes(call: Call, revision: m.Revision) -> list[Shape | None]:
    """The shape of each result, where it is stated. Raises Mismatch for inputs that do not fit."""
    names = _Names(call)
    for slot in call.input_slots():
        if slot.parameter.shape is not None:
            names.learn(slot, slot.parameter.shape)
    results = (parameter_at(revision.results, index) for index in range(len(call.declared)))
    return [names.fill(r.shape) if r and r.shape is not None else None for r in results]


class _Names:
    """What each name stands for in one call, and which parameter said so."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._sizes: dict[str, tuple[Size, str]] = {}
        # What `...` stands for in each input that has it.
        self._leading: list[Shape | None] = []

    def learn(self, slot: Slot, stated: tuple[int | str, ...]) -> None:
        shape, subject = slot.info.shape, code(slot.parameter.name)
        if shape is None:
            self._leading += [None] * stated.count(LEADING)
            return
        spare = len(shape) - len(stated) + stated.count(LEADING)
        if spare < 0 or (spare and LEADING not in stated):
            raise Mismatch(f"{subject} must have the shape {shape_text(stated)}")
        if LEADING in stated:
            start = stated.index(LEADING)
            self._leading.append(shape[start : start + spare])
            shape = (*shape[:start], None, *shape[start + spare :])
        for wanted, size in zip(stated, shape, strict=True):
            info, source = self._size(wanted)
            if isinstance(size, int) and isinstance(info, int) and size != info:
                why = f", where {code(str(wanted))} is {info} as {source} says" if source else ""
                raise Mismatch(f"{subject} must have the shape {shape_text(stated)}{why}")
            if isinstance(wanted, str) and (info is None or isinstance(size, int)):
                self._sizes[wanted] = size, source if size == info else subject

    def fill(self, stated: tuple[int | str, ...]) -> Shape | None:
        leading: Shape | None = () if self._leading else None
        for shape in self._leading:
            leading = None if leading is None or shape is None else broadcast(leading, shape)
        if LEADING in stated and leading is None:
            return None
        parts = ((leading or ()) if size == LEADING else [self._size(size)[0]] for size in stated)
        return tuple(size for part in parts for size in part)

    def _size(self, stated: int | str) -> tuple[Size, str]:
        if isinstance(stated, int):
            return stated, ""
        parameter = self._call.parameter(stated)
        if parameter and parameter.role == "attribute":
            value = self._call.integers(stated)
            if value and value[0] >= 0:
                return value[0], "the attribute"
        return self._sizes.get(stated, (None, ""))
