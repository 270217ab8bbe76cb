"""Whether a node meets one of a runtime's faults, and what would get it past."""

from typing import Literal

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import FAULT_VALUES, value_text
from opforge._onnx.calls import Call
from opforge._onnx.targets.limits import (
    all_slots,
    broken,
    dtypes_for,
    is_data,
    rounded,
    slots_of,
    values_of,
)
from opforge._onnx.targets.target import Obstacle
from opforge._onnx.tensors import INTEGERS
from opforge._onnx.value_info import ValueInfo

# Any node might be fed these, so no limit on a node keeps them away.
EXTREME_NUMBERS: tuple[Literal["large", "offset", "small"], ...] = ("large", "offset", "small")
_EXACT_IN_FLOAT = 2**24
# These make large integers out of ordinary ones, if this many of their inputs are not known.
_PRODUCTS = {
    **dict.fromkeys(("Mul", "MatMul", "Gemm", "Einsum"), 2),
    **dict.fromkeys(("Pow", "ReduceProd", "CumProd", "ReduceSumSquare"), 1),
}
_OUTCOMES = {
    "refused": "refuses",
    "wrong": "computes a wrong result for",
    "crash": "crashes on",
    "hang": "hangs on",
}


def fault_obstacle(fault: m.Fault, call: Call) -> Obstacle | None:
    """A node that may meet a fault counts only if the runtime would not say so itself."""
    in_doubt = fault.outcome != "refused"
    met = [_met(limit, call, in_doubt) for limit in fault.when]
    spared = _not_spared(fault, call, in_doubt)
    if (fault.unless and not spared) or (fault.values and not _has_values(fault.values, call)):
        return None
    found = [each for each in met if each]
    if len(found) < len(met):
        return None
    where = f" where {listed(each.message for each in found)}" if found else ""
    where += f", for {FAULT_VALUES[fault.values]}" if fault.values else ""
    note = f": {fault.note}" if fault.note else ""
    message = f"The runtime {_OUTCOMES[fault.outcome]} this operator{where}{note}"
    if spared:
        return spared._replace(message=f"{message}. {spared.message}")
    # Failing any one of the tests gets a node past the fault.
    way_out = next((each for each in found if each.allowed), None)
    return (way_out or Obstacle("other" if found else "operator", ""))._replace(message=message)


def may_meet(fault: m.Fault, call: Call) -> bool:
    """Whether only the numbers that a node is fed stand between it and a fault."""
    return (
        fault.values in EXTREME_NUMBERS
        and bool(_unknown_data(call))
        and fault_obstacle(replace(fault, values=""), call) is not None
    )


def is_known(info: ValueInfo) -> bool:
    """Whether each element follows from constants and the sizes of tensors."""
    return info.items is not None and None not in info.items


def has_empty_data(call: Call) -> bool:
    """A later input may be empty only to say that it is left out, as Resize's `roi` is."""
    return any(0 in (info.shape or ()) for info in (*call.inputs[:1], *call.outputs))


def _unknown_data(call: Call) -> list[ValueInfo]:
    inputs = call.input_slots()
    data = [slot for slot in inputs if is_data(call, slot)] or inputs[:1]
    # Shape gives the same whatever its input holds.
    is_fixed = bool(call.outputs) and all(map(is_known, call.outputs))
    return [] if is_fixed else [slot.info for slot in data if not is_known(slot.info)]


def _not_spared(fault: m.Fault, call: Call, in_doubt: bool) -> Obstacle | None:
    for limit in fault.unless:
        is_unknown = (
            limit.kind in ("choices", "bounds") and values_of(limit.parameter, call) is None
        )
        if (in_doubt or not is_unknown) and (found := next(broken(limit, call), None)):
            return found
    return None


def _has_values(values: str, call: Call) -> bool:
    """Whether the graph itself shows such data. Any node might be fed some, and that is no test."""
    if values == "containers":
        return any(s.type and not isinstance(s.type, m.TensorType) for s in all_slots(call))
    if values == "empty":
        return has_empty_data(call)
    if values != "large":
        return False
    numbers = (n for s in all_slots(call) if is_data(call, s) for n in s.info.numbers or ())
    factors = sum(info.dtype in INTEGERS for info in _unknown_data(call))
    is_product = factors >= _PRODUCTS.get(call.name, len(call.inputs) + 1)
    return is_product or any(isinstance(n, int) and abs(n) > _EXACT_IN_FLOAT for n in numbers)


def _met(limit: m.Limit, call: Call, in_doubt: bool) -> Obstacle | None:
    """Its message is a clause, and `allowed` has the values that do not meet the test."""
    name, given = limit.parameter, slots_of(limit, call)
    if limit.kind == "dtypes":
        for slot in given:
            if slot.type and (dtype := element_dtype(slot.type)) in limit.values:
                others = tuple(d for d in dtypes_for(call, slot) if d not in limit.values)
                name = slot.parameter.name
                return Obstacle("dtype", f"{code(name)} is {dtype}", name, others)
        return None
    if limit.kind == "ranks":
        for slot in given:
            if in_doubt if (rank := slot.info.rank) is None else rank in limit.values:
                has = "an unknown rank" if rank is None else f"rank {rank}"
                return Obstacle("rank", f"{code(slot.parameter.name)} has {has}")
        return None
    if limit.kind in ("choices", "bounds"):
        return _value_met(limit, call, in_doubt)
    if any(broken(limit, call)) or (limit.kind == "present" and not call.parameter(name)):
        return None
    if name and limit.kind in ("constant", "static") and not given:
        return None
    return Obstacle("other", _clause(limit))


def _value_met(limit: m.Limit, call: Call, in_doubt: bool) -> Obstacle | None:
    name = limit.parameter
    if (items := values_of(name, call)) is None:
        return Obstacle("constant", f"{code(name)} is not known", name) if in_doubt else None
    if limit.kind == "bounds":
        is_met = items and not any(broken(limit, call))
        return Obstacle("bound", f"{code(name)} is {value_text(items[0])}") if is_met else None
    faulty = [rounded(value) for value in limit.values]
    for item in items:
        if rounded(item) in faulty:
            parameter = call.parameter(name)
            others = tuple(c for c in (parameter.choices if parameter else ()) if c not in faulty)
            return Obstacle("choice", f"{code(name)} is {value_text(item)}", name, others)
    return None


def _clause(limit: m.Limit) -> str:
    name, values = code(limit.parameter), [str(value) for value in limit.values]
    match limit.kind:
        case "same_dtype" | "same_shape":
            return f"{listed(map(code, values))} have one {limit.kind.partition('_')[2]}"
        case "max_rank":
            return f"no rank is above {values[0]}"
        case "max_inputs":
            return f"there are at most {values[0]} inputs"
        case "static":
            return f"the sizes of {name} are fixed" if limit.parameter else "all sizes are fixed"
    words = {"constant": "a constant", "absent": "left out", "present": "given"}
    return f"{name} is {words[limit.kind]}"
