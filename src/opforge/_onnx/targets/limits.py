"""Holds a node against one limit of a runtime."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._catalog.data_parameters import allowed_dtypes, are_data
from opforge._catalog.parameters import element_dtype
from opforge._catalog.values import float32_value
from opforge._catalog.wording import type_text, value_text
from opforge._onnx.attributes import attribute_items
from opforge._onnx.calls import Call, Slot, slots
from opforge._onnx.targets.target import Obstacle

_MOST_NAMED = 8
_BOUNDS: tuple[tuple[str, str, Callable[[float, float], bool]], ...] = (
    ("minimum", "at least", operator.ge),
    ("above", "above", operator.gt),
    ("maximum", "at most", operator.le),
    ("below", "below", operator.lt),
)


def all_slots(call: Call) -> list[Slot]:
    """A node whose operator is not known has parameters that are named by their position."""
    outputs = call.outputs or call.inferred or call.declared
    if call.revision:
        return [*call.input_slots(), *slots(call.revision.results, outputs)]
    tensor = m.TensorType()
    operands = [
        m.Parameter(name=f"input {i}", role="operand", type=tensor) for i in range(len(call.inputs))
    ]
    results = [
        m.Parameter(name=f"output {i}", role="result", type=tensor) for i in range(len(outputs))
    ]
    return [*slots(operands, call.inputs), *slots(results, outputs)]


def slots_of(limit: m.Limit, call: Call) -> list[Slot]:
    """The inputs and outputs that a limit is about."""
    given = all_slots(call)
    if limit.parameter:
        return [s for s in given if limit.parameter in (s.parameter.name, s.variable)]
    if limit.kind not in ("dtypes", "ranks"):
        return given
    data = [slot for slot in given if is_data(call, slot)] or given[:1]
    first = [s for s in data if s is data[0] or (s.variable and s.variable == data[0].variable)]
    if limit.kind == "dtypes":
        return [s for s in data if s in first or set(dtypes_for(call, s)) & set(limit.values)]
    # Operands broadcast to the highest rank, and a bias has a lower one than the data.
    inputs = [slot for slot in first if slot.parameter.role == "operand"] or first
    unknown = [slot for slot in inputs if slot.info.rank is None]
    return unknown[:1] or sorted(inputs, key=lambda slot: -(slot.info.rank or 0))[:1]


def dtypes_for(call: Call, slot: Slot) -> list[str]:
    """Those that the operator's schema allows."""
    return allowed_dtypes(call.revision, slot.parameter)


def is_data(call: Call, slot: Slot) -> bool:
    """Indices, sizes and conditions are not."""
    return are_data(dtypes_for(call, slot))


def broken(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    """A limit on a parameter that the node lacks holds."""
    return _TESTS[limit.kind](limit, call)


def dtype_obstacles(given: Iterable[Slot], allowed: tuple[m.Atom, ...]) -> Iterator[Obstacle]:
    """One for each type variable. A type that is unknown is not held against a node."""
    seen = set()
    for slot in given:
        name = slot.variable or slot.parameter.name
        if slot.type and (dtype := element_dtype(slot.type)) and dtype not in allowed:
            message = f"There is no kernel for {code(name)} = {type_text(slot.type)}"
            if message not in seen:
                seen.add(message)
                yield Obstacle("dtype", message, slot.parameter.name, allowed)


def rank_obstacles(given: Iterable[Slot], allowed: tuple[m.Atom, ...]) -> Iterator[Obstacle]:
    is_range = len(allowed) > 2 and allowed == tuple(range(len(allowed)))
    ranks = f"ranks up to {allowed[-1]}" if is_range else f"rank {_any_of(allowed)}"
    for slot in given:
        if (rank := slot.info.rank) not in allowed:
            has = "an unknown rank" if rank is None else f"rank {rank}"
            message = f"{code(slot.parameter.name)} has {has}, and the runtime takes {ranks}"
            yield Obstacle("rank", message, slot.parameter.name, allowed)


def _any_of(values: tuple[m.Atom, ...]) -> str:
    texts = [value_text(value) for value in values[:_MOST_NAMED]]
    return listed([*texts, *["others"] * (len(values) > _MOST_NAMED)], "or") if texts else "none"


def _dtypes(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    return dtype_obstacles(slots_of(limit, call), limit.values)


def _same_dtype(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    given = [s for s in all_slots(call) if s.parameter.name in limit.values and s.info.dtype]
    for slot in given:
        if slot.info.dtype != given[0].info.dtype:
            name, first = slot.parameter.name, given[0].parameter.name
            message = f"{code(name)} must have the dtype of {code(first)}"
            yield Obstacle("dtype", message, name, (given[0].info.dtype,))


def _same_shape(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    given = [slot for slot in all_slots(call) if slot.parameter.name in limit.values]
    for slot in given[1:]:
        if (shape := slot.info.shape) is None or None in shape or shape != given[0].info.shape:
            name, first = slot.parameter.name, given[0]
            message = f"{code(name)} is {slot.info}, and must have the shape of {first.info}"
            yield Obstacle("shape", message, name)
            return


def _ranks(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    return rank_obstacles(slots_of(limit, call), limit.values)


def _max_rank(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    ranks = tuple(range(_number(limit) + 1))
    return itertools.islice(rank_obstacles(slots_of(limit, call), ranks), 1)


def _number(limit: m.Limit) -> int:
    (number,) = limit.values
    assert isinstance(number, int)
    return number


def values_of(name: str, call: Call) -> tuple[m.Atom, ...] | None:
    if call.revision is None and (attribute := call.value(name)):
        return attribute_items(attribute)
    return call.constant(name)


def _unreadable(name: str, call: Call) -> Obstacle:
    if name in call.attributes:
        return Obstacle("other", f"{code(name)} is left to the callers of a function", name)
    if call.info(name).stored:
        return Obstacle("other", f"{code(name)} has too many elements to be checked", name)
    return Obstacle(
        "constant", f"{code(name)} must be a constant, with a value in its limits", name
    )


def _choices(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    name, allowed = limit.parameter, limit.values
    if (items := values_of(name, call)) is None:
        yield _unreadable(name, call)
    elif outside := [item for item in items if rounded(item) not in map(rounded, allowed)]:
        found = value_text(outside[0])
        message = f"{code(name)} is {found}, and the runtime takes {_any_of(allowed)}"
        yield Obstacle("choice", message, name, allowed)


def rounded(item: m.Atom) -> m.Atom:
    """A node stores a float as a float32."""
    return float32_value(item) if isinstance(item, float) else item


def _bounds(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    name, bounds = limit.parameter, limit.bounds or m.Bounds()
    if (items := values_of(name, call)) is None:
        yield _unreadable(name, call)
        return
    for position, item in enumerate(items):
        if need := _outside(bounds, _as_number(item), position, call):
            message = f"{code(name)} is {value_text(item)}, and must be {need}"
            yield Obstacle("bound", message, name, (bounds.minimum, bounds.maximum))
            return


def _as_number(item: m.Atom) -> float:
    item = rounded(item)
    if isinstance(item, m.NonFinite):
        return float(item)
    return item if isinstance(item, int | float) else float("nan")


def _outside(bounds: m.Bounds, number: float, position: int, call: Call) -> str:
    """What the number would have to be, or ""."""
    for field, words, holds in _BOUNDS:
        bound = getattr(bounds, field)
        others = (
            values_of(bound, call) if isinstance(bound, str) else (bound,) * (bound is not None)
        )
        if others and not holds(number, _as_number(others[position % len(others)])):
            return f"{words} {code(bound) if isinstance(bound, str) else bound}"
    start = bounds.minimum if isinstance(bounds.minimum, int | float) else 0
    if bounds.step and (number - start) % bounds.step:
        return f"one of {start}, {start + bounds.step}, {start + 2 * bounds.step} and so on"
    return ""


def _constant(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    inputs = (slot for slot in slots_of(limit, call) if slot.parameter.role == "operand")
    if not all(slot.info.stored for slot in inputs):
        yield Obstacle("constant", f"{code(limit.parameter)} must be a constant", limit.parameter)


def _is_given(limit: m.Limit, call: Call) -> bool:
    name = limit.parameter
    return (name in call.attributes and name not in call.unset) or bool(slots_of(limit, call))


def _absent(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    if _is_given(limit, call):
        yield Obstacle("absent", f"{code(limit.parameter)} must be left out", limit.parameter)


def _present(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    if call.parameter(limit.parameter) and not _is_given(limit, call):
        yield Obstacle("present", f"{code(limit.parameter)} must be given", limit.parameter)


def static_obstacles(given: Iterable[Slot]) -> Iterator[Obstacle]:
    for slot in given:
        shape, name = slot.info.shape, slot.parameter.name
        if shape is None or not all(isinstance(size, int) for size in shape):
            is_ = "has an unknown shape" if shape is None else f"is {slot.info}"
            yield Obstacle("static", f"{code(name)} {is_}, and its sizes must be fixed", name)
            return


def _static(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    return static_obstacles(slots_of(limit, call))


def _max_inputs(limit: m.Limit, call: Call) -> Iterator[Obstacle]:
    if len(call.inputs) > (most := _number(limit)):
        message = f"The runtime takes at most {counted(most, 'input')}, not {len(call.inputs)}"
        yield Obstacle("arity", message, "", (most,))


_TESTS: dict[str, Callable[[m.Limit, Call], Iterator[Obstacle]]] = {
    "dtypes": _dtypes,
    "same_dtype": _same_dtype,
    "same_shape": _same_shape,
    "ranks": _ranks,
    "max_rank": _max_rank,
    "choices": _choices,
    "bounds": _bounds,
    "constant": _constant,
    "absent": _absent,
    "present": _present,
    "static": _static,
    "max_inputs": _max_inputs,
}
