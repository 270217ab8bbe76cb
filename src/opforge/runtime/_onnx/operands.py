"""Checks a call's inputs against the schema, and works out what its type variables stand for."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx_ir as ir

from opforge._catalog.type_names import counterpart, split
from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.literals import Unsuitable
from opforge.runtime._onnx.values import Value, eager_value, is_value
from opforge.runtime._schema import Operator, Slot, Variable

# ONNX Runtime aborts the process unless these have a place for each input, omitted or not.
_READ_EVERY_INPUT = ("QLinearLeakyRelu", "QLinearSigmoid")
_NO_VARIABLE = Variable("")
_T = TypeVar("_T")


class Binding:
    """The types of one call. `named` has the variables that attributes set: to what, by which."""

    def __init__(self, operator: Operator, named: Mapping[str, tuple[str, str]]) -> None:
        self._operator = operator
        self._named = named
        self._found: dict[str, tuple[str, str]] = {}

    def operands(self, inputs: Sequence[Any]) -> list[ir.Value | None]:
        """The inputs as values, without the omitted ones at the end."""
        operands = list(inputs)
        slots = slots_for(self._operator, len(operands))
        data: dict[str | int, list[int]] = {}
        for index, (slot, given) in enumerate(zip(slots, operands, strict=True)):
            if is_value(given):
                self._check(slot, types.name_from_ir(given.type))
            elif given is not None:
                data.setdefault(slot.type if self._is_shared(slot) else index, []).append(index)
            elif not slot.optional:
                raise self._operator.error(f"input `{slot.name}` is required, so it cannot be None")
        for group in data.values():
            converted = self._from_data([slots[i] for i in group], [operands[i] for i in group])
            for index, value in zip(group, converted, strict=True):
                operands[index] = value
        pads = self._operator.domain == "com.microsoft" and self._operator.name in _READ_EVERY_INPUT
        while operands and operands[-1] is None and not pads:
            operands.pop()
        return operands

    def result_type(self, slot: Slot) -> str:
        """What the schema alone says of a result; "" where that is not enough."""
        allowed = self._operator.allowed(slot)
        if not self._is_shared(slot):
            return allowed[0] if len(allowed) == 1 else ""
        variable = self._operator.variables[slot.type]
        if slot.type in self._found:
            return self._found[slot.type][0]
        if slot.type in self._named:
            dtype, attribute = self._named[slot.type]
            if allowed and not _with_dtype(variable, dtype):
                choices = list(dict.fromkeys(split(name)[1] for name in allowed))
                raise self._operator.not_allowed(f"attribute `{attribute}`", dtype, choices)
        return self._implied(variable) or self._default(variable)

    def _is_shared(self, slot: Slot) -> bool:
        return slot.type in self._operator.variables and (not slot.many or slot.many.homogeneous)

    def _check(self, slot: Slot, found: str) -> None:
        if not found:
            return
        operator = self._operator
        allowed = operator.allowed(slot)
        if allowed and found not in allowed:
            raise operator.not_allowed(f"input `{slot.name}`", found, allowed)
        if not self._is_shared(slot):
            return
        wanted, source = self._found.setdefault(slot.type, (found, slot.name))
        wanted, source = self._named.get(slot.type, (wanted, source))
        if found != wanted:
            raise operator.error(
                f"input `{slot.name}` is {found}, but `{source}` is {wanted}; "
                f"they share the type {slot.type}, so Cast one of them"
            )

    def _implied(self, variable: Variable) -> str:
        """The type that an attribute, or the variable that this one is like, gives it."""
        source = self._named.get(variable.name) or self._found.get(variable.like)
        return _with_dtype(variable, source[0]) if source else ""

    def _default(self, variable: Variable) -> str:
        if len(variable.allowed) == 1:
            return variable.allowed[0]
        return variable.default and _with_dtype(variable, variable.default)

    def _from_data(self, slots: list[Slot], data: list[Any]) -> list[Value]:
        """Values for the Python data in slots that share a type."""
        first = slots[0]
        allowed = self._operator.allowed(first)
        variable = self._operator.variables.get(first.type, _NO_VARIABLE)
        wanted = self._found.get(first.type, ("",))[0] if self._is_shared(first) else ""
        wanted = wanted or self._implied(variable)
        if "(" in wanted or any(_is_container(given, allowed) for given in data):
            values = self._each(slots, data, _container, (wanted,) if wanted else allowed)
            for slot, value in zip(slots, values, strict=True):
                self._check(slot, types.name_from_ir(value.type))
            return values
        read = self._each(slots, data, literals.read)
        # A float beside a float64 tensor should not pass through float32.
        floats = (type_ for type_, _ in self._found.values() if "float" in type_)
        dtype = wanted or literals.choose_dtype(
            read, _tensors(allowed), [variable.default, *floats]
        )
        for slot, literal in zip(slots, read, strict=True):
            # Where nothing else decides between arrays, they must agree.
            decides = literal.firmness == 2 and not wanted and len(allowed) != 1
            self._check(slot, literal.dtype if decides else dtype)
        return [eager_value(dtype, a) for a in self._each(slots, read, literals.convert, dtype)]

    def _each(
        self, slots: list[Slot], items: list[Any], convert: Callable[..., _T], *arguments: object
    ) -> list[_T]:
        converted = []
        for slot, item in zip(slots, items, strict=True):
            try:
                converted.append(convert(item, *arguments))
            except Unsuitable as problem:
                raise self._operator.error(f"input `{slot.name}` {problem}") from None
        return converted


def slots_for(operator: Operator, count: int) -> Sequence[Slot]:
    """The slot of each of a node's inputs."""
    slots = operator.inputs
    if not slots or not (many := slots[-1].many):
        return slots[:count]
    spread = max(count - len(slots) + 1, 0)
    if spread or not slots[-1].optional:
        operator.check_count(f"input `{slots[-1].name}`", spread, many)
    return [*slots[:-1], *[slots[-1]] * spread][:count]


@functools.lru_cache(maxsize=1024)
def _tensors(allowed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in allowed if "(" not in name)


def _with_dtype(variable: Variable, source: str) -> str:
    """The variable's type that has the dtype of another type; "" where it has none."""
    containers, dtype = split(source)
    if not variable.allowed or source in variable.allowed:
        return source
    candidates = {split(name)[0]: name for name in variable.allowed if split(name)[1] == dtype}
    chosen = counterpart(containers, list(candidates))
    return "" if chosen is None else candidates[chosen]


def _is_container(given: object, allowed: tuple[str, ...]) -> bool:
    """Where both a tensor and a sequence would do, a list of arrays or tensors is a sequence."""
    tensors = _tensors(allowed)
    if len(tensors) == len(allowed):
        return False
    listed = isinstance(given, list | tuple) and given
    return not tensors or bool(
        listed and (isinstance(listed[0], np.ndarray) or is_value(listed[0]))
    )


def _container(given: Any, allowed: Sequence[str]) -> Value:
    """A dict as a map, or a list as a sequence; either may stand for an optional that holds it."""
    head, items, keys = "", [given], None
    if isinstance(given, Mapping):
        keys = literals.read(list(given))
        head, items = f"map({literals.choose_dtype([keys], ())},", [list(given.values())]
    elif isinstance(given, list | tuple):
        head, items = "seq(", list(given)
    for containers in (head, f"optional({head}"):
        if dtypes := [split(name)[1] for name in allowed if split(name)[0] == containers]:
            break
    else:
        found = "a dict with these keys" if keys else "a list" if head else "a tensor"
        raise Unsuitable(f"cannot be {found}; allowed: {', '.join(allowed)}")
    read = [literals.read(item) for item in items if not is_value(item)]
    firm = [types.name_from_ir(item.type) for item in items if is_value(item)]
    firm = firm or [literal.dtype for literal in read if literal.firmness == 2]
    if len(set(firm)) > 1:
        raise Unsuitable(f"holds tensors of several dtypes: {', '.join(dict.fromkeys(firm))}")
    dtype = firm[0] if firm else literals.choose_dtype(read or [literals.read(0.0)], dtypes)
    arrays = (literals.convert(literal, dtype) for literal in read)
    data: Any = [item if is_value(item) else next(arrays) for item in items]
    if keys:
        data = dict(zip(keys.array.tolist(), data[0].tolist(), strict=True))
    return eager_value(containers + dtype + ")" * containers.count("("), data if head else data[0])
