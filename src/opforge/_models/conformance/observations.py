"""What became of one case, with all that a runtime file could say about its node."""

import itertools
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
import numpy as np

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.calls import Call, Slot
from opforge._onnx.cases.case import Case
from opforge._onnx.targets.faults import has_empty_data
from opforge._onnx.targets.limits import all_slots, is_data, rounded, slots_of

Outcome = Literal["passed", "refused", "wrong", "crash", "hang"]
Value = int | float | str
# A kind, the name of a parameter or "", and a value. A list has one fact for each of its items.
Fact = tuple[str, str, Value]

_MOST_ITEMS = 16


class Observation(msgspec.Struct, array_like=True):
    """`values` is the kind of its data. `text` is the case, if it went wrong.

    `data` names the one parameter whose dtype is that of all the data, if there is one. A wrong
    result `is_rounded` if it is what float32 would give.
    """

    id: str
    opset: int
    facts: list[Fact]
    data: str
    values: str
    outcome: Outcome = "passed"
    message: str = ""
    text: str = ""
    is_rounded: bool = False
    is_claimed: bool = False


class Measured(msgspec.Struct):
    """The cases of one revision. Those that were `set_aside` are counted by the reason."""

    observations: list[Observation] = []
    set_aside: dict[str, int] = {}
    dtypes_set_aside: set[str] = set()
    exported: int = 0


def observe(case: Case, opset: int, expected: list[Any]) -> Observation:
    call, given = case.call, all_slots(case.call)
    facts = [*_of_tensors(call, given), *_of_values(case), *_of_presence(call, given)]
    data = _by_variable([slot for slot in given if is_data(call, slot)] or given[:1])
    return Observation(
        id=case.id,
        opset=opset,
        facts=list(dict.fromkeys(facts)),
        data=data[0].parameter.name if len(data) == 1 else "",
        values=_kind_of_data(case, given, expected),
    )


def _kind_of_data(case: Case, given: list[Slot], expected: list[Any]) -> str:
    """As a fault's `values` names it, where it is one of those."""
    for slot in (slot for slot in given if not isinstance(slot.type, m.TensorType)):
        allowed = case.call.revision.allowed_types(slot.parameter) if case.call.revision else ()
        if any(isinstance(type_, m.TensorType) for type_ in allowed):
            return "containers"
    if has_empty_data(case.call) or any(getattr(x, "size", None) == 0 for x in expected):
        return "empty"
    integers = (x for x in expected if isinstance(x, np.ndarray) and x.dtype == "int64")
    return "large" if any(abs(x).max() > 2**32 for x in integers) else case.values


def dtypes_of(observation: Observation) -> set[str]:
    return {str(value) for kind, _, value in observation.facts if kind == "dtypes"}


def _by_variable(given: list[Slot]) -> list[Slot]:
    """One of those that share a type variable, and so a dtype: the first that every node has."""
    first: dict[str, Slot] = {}
    for slot in sorted(given, key=lambda slot: slot.parameter.presence == "optional"):
        first.setdefault(slot.variable or slot.parameter.name, slot)
    return [slot for slot in given if any(slot is leader for leader in first.values())]


def _of_tensors(call: Call, given: list[Slot]) -> Iterator[Fact]:
    leaders = _by_variable(given)
    for slot in given:
        name = slot.parameter.name
        is_leader = any(name == other.parameter.name for other in leaders)
        if is_leader and slot.type and (dtype := element_dtype(slot.type)):
            yield "dtypes", name, dtype
        if slot.info.rank is not None:
            yield "ranks", name, slot.info.rank
        if slot.parameter.role == "operand":
            others = (s for s in given if s.parameter is slot.parameter)
            yield "constant" if all(s.info.stored for s in others) else "computed", name, 1
            if not all(isinstance(size, int) for size in slot.info.shape or ()):
                yield "dynamic", "", 1
    for slot in slots_of(m.Limit(kind="ranks"), call):
        if slot.info.rank is not None:
            yield "ranks", "", slot.info.rank
    data = [slot for slot in leaders if is_data(call, slot)]
    for first, second in itertools.combinations(data, 2):
        if first.info.dtype != second.info.dtype:
            yield "mixed", f"{first.parameter.name} {second.parameter.name}", 1
    needed = [slot for slot in call.input_slots() if slot.parameter.presence == "required"]
    for group in (needed, *((needed[0], other) for other in needed[1:])):
        if len({slot.info.shape for slot in group}) > 1:
            yield "broadcast", " ".join(dict.fromkeys(slot.parameter.name for slot in group)), 1
    if any(slot.parameter.many for slot in call.input_slots()):
        yield "inputs", "", len(call.inputs)


def _of_values(case: Case) -> Iterator[Fact]:
    """A `choice` is one of a known few. An `operand` is a constant input, and `fed` any other."""
    call, node = case.call, case.model.graph.node[0]
    for attribute in call.revision.attributes if call.revision else ():
        is_closed = attribute.choices or attribute.type == m.DTypeType()
        for item in map(rounded, call.constant(attribute.name) or ()):
            if isinstance(item, int | float | str):
                value = int(item) if isinstance(item, bool) else item
                yield "choice" if is_closed else "attribute", attribute.name, value
    for slot in call.input_slots():
        if is_data(call, slot) or not slot.position:
            continue
        fed = case.feeds.get(node.input[slot.position])
        is_fed = isinstance(fed, np.ndarray)
        numbers = fed.ravel().tolist() if isinstance(fed, np.ndarray) else slot.info.numbers or ()
        telling = numbers if len(numbers) <= _MOST_ITEMS else (min(numbers), max(numbers))
        yield from (("fed" if is_fed else "operand", slot.parameter.name, int(n)) for n in telling)


def _of_presence(call: Call, given: list[Slot]) -> Iterator[Fact]:
    present = {*call.attributes, *(slot.parameter.name for slot in given)}
    for parameter in (*call.revision.parameters, *call.revision.results) if call.revision else ():
        if parameter.presence == "optional":
            kind = "present" if parameter.name in present else "absent"
            yield kind, parameter.name, "default" if parameter.default is not None else ""
