"""The number and the types of a node's inputs and outputs. Paths lead from the node."""

from collections import Counter
from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.phrases import code, counted, span
from opforge._catalog.parameters import slot_range
from opforge._catalog.wording import noun, type_text, types_text
from opforge._onnx.calls import Call, Slot, Values, slots
from opforge._onnx.inference.binding import output_types
from opforge._onnx.problems import Problem
from opforge._onnx.value_types import OMITTED, admits


def arity_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    yield from _arity(call, "input", revision.operands, call.inputs)
    yield from _arity(call, "output", revision.results, call.declared)


def function_arity_problems(call: Call, function: onnx.FunctionProto) -> Iterator[Problem]:
    """A call may leave out any of a function's inputs and outputs."""
    yield from _count(call, "input", len(call.inputs), 0, len(function.input))
    yield from _count(call, "output", len(call.declared), 0, len(function.output))


def _arity(
    call: Call, kind: str, parameters: tuple[m.Parameter, ...], given: Values
) -> Iterator[Problem]:
    names = ", ".join(code(parameter.name) for parameter in parameters)
    least, most = slot_range(parameters)
    if any(parameter.presence == "optional" for parameter in parameters[len(given) : least]):
        names += '; write `""` in the place of an optional one'
    yield from _count(call, kind, len(given), least, most, names)
    for position, (parameter, info) in enumerate(zip(parameters, given, strict=False)):
        if info.type is OMITTED and parameter.presence == "required" and not parameter.many:
            message = f"the {kind} {code(parameter.name)} of {code(call.name)} cannot be left out"
            yield Problem((kind, position), "arity", message)


def _count(
    call: Call, kind: str, count: int, least: int, most: int | None, names: str = ""
) -> Iterator[Problem]:
    too_many = most is not None and count > most
    if count < least or too_many:
        verb = "takes" if kind == "input" else "gives"
        wanted = span(least, most, kind) if least or not most else f"at most {counted(most, kind)}"
        message = f"{code(call.name)} {verb} {wanted}, but this node has {count}"
        hint = names and f"in opset {call.opset}, its {kind}s are {names}"
        yield Problem((kind, most or 0) if too_many else ("op_type",), "arity", message, hint)


def type_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    given = call.input_slots()
    firsts = _prevailing(revision, given) if len(given) > 2 else {}
    of_inputs = [p for slot in given for p in _slot_problems(call, revision, slot, firsts)]
    if of_inputs:
        yield from of_inputs
        return
    inferred = output_types(call) if any(info.type for info in call.declared) else ()
    for slot in slots(revision.results, call.declared):
        # A result whose type follows from the inputs is held against that instead.
        if slot.type and not inferred[slot.position]:
            yield from _slot_problems(call, revision, slot, firsts)


def _prevailing(revision: m.Revision, given: list[Slot]) -> dict[str, Slot]:
    """For each variable, a slot with the type that most have, so that the odd one is blamed."""
    sound = [s for s in given if s.type and admits(revision.allowed_types(s.parameter), s.type)]
    votes = Counter((slot.variable, slot.type) for slot in sound)
    ranked = sorted(sound, key=lambda slot: (votes[slot.variable, slot.type], -slot.position))
    return {slot.variable: slot for slot in ranked}


def _slot_problems(
    call: Call, revision: m.Revision, slot: Slot, firsts: dict[str, Slot]
) -> Iterator[Problem]:
    """`firsts` holds the first sound slot of each type variable."""
    if slot.type is None:
        return
    parameter = slot.parameter
    here = (noun(parameter), slot.position)
    subject = f"the {noun(parameter)} {code(parameter.name)} of {code(call.name)}"
    allowed = revision.allowed_types(parameter)
    if not admits(allowed, slot.type):
        hint = f"it allows {types_text(allowed)}"
        if since := _first_to_allow(call, revision, slot):
            hint = f"opset {since} allows that; in opset {call.opset}, {hint}"
        yield Problem(
            here, "type-constraint", f"{subject} cannot be {_type_words(slot.type)}", hint
        )
    elif slot.variable and (first := firsts.setdefault(slot.variable, slot)).type != slot.type:
        other = "the others" if first.parameter is parameter else code(first.parameter.name)
        message = (
            f"{subject} is {type_text(slot.type)}, but must have the type of {other}, "
            f"{type_text(first.type or slot.type)}"
        )
        yield Problem(here, "type-mismatch", message)


def _first_to_allow(call: Call, revision: m.Revision, slot: Slot) -> int | None:
    for later in call.operator.revisions if call.operator else ():
        if later.since > revision.since and later.lifecycle != "removed" and slot.type:
            twins = (p for p in (*later.operands, *later.results) if p.name == slot.parameter.name)
            if any(admits(later.allowed_types(twin), slot.type) for twin in twins):
                return later.since
    return None


def _type_words(type_: m.Type) -> str:
    return (
        f"the opaque type {code(type_.name)}"
        if isinstance(type_, m.OpaqueType)
        else type_text(type_)
    )
