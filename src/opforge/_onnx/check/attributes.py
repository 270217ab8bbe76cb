"""A node's attributes against its operator's. A path ends in an attribute's name, not index."""

from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.hints import Fixable, Retype, fix_of
from opforge._base.phrases import code, listed
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import (
    broken_bound,
    element_dtype,
    is_tolerated,
    outside_choices,
)
from opforge._catalog.wording import type_text, types_text, value_text
from opforge._onnx.attributes import KIND_NAMES, held_type
from opforge._onnx.calls import Call
from opforge._onnx.conditions import all_hold
from opforge._onnx.problems import Problem
from opforge._onnx.structure import Path, attribute_names
from opforge._onnx.value_types import admits, dtype_name, nearest


def attribute_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    parameters = {parameter.name: parameter for parameter in revision.attributes}
    is_misspelt = False
    for name, attribute in call.attributes.items():
        if name in parameters:
            yield from _value_problems(call, revision, attribute, parameters[name])
        # ONNX leaves names with two leading underscores to tools.
        elif not name.startswith("__"):
            hint = _whereabouts(call, revision, name) or suggest(name, parameters)
            is_misspelt |= bool(suggest(name, parameters.keys() - call.attributes.keys()))
            yield _unknown(call, name, hint or _offer(list(parameters)))
    # What is missing is most likely what was misspelt.
    if not is_misspelt:
        yield from _missing_problems(call, revision)


def _missing_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    parameters = {parameter.name: parameter for parameter in revision.attributes}
    for name, parameter in parameters.items():
        if parameter.presence == "required" and (name not in call.attributes or name in call.unset):
            message = f"{code(call.name)} needs the attribute {code(name)}"
            hint = "a call of this function gives it no value" if name in call.unset else ""
            yield Problem(("op_type",), "missing-attribute", message, hint)
    for variable in revision.type_variables:
        setters = [a for a in parameters.values() if a.binds == variable.name]
        if len(setters) > 1:
            yield from _alternative_problems(call, variable, setters)
        elif setters:
            yield from _setter_problems(call, setters[0])


def _alternative_problems(
    call: Call, variable: m.TypeVariable, setters: list[m.Parameter]
) -> Iterator[Problem]:
    """Of several attributes that can each give a result its type, as Constant's do, one is set."""
    given = [a for a in setters if a.name in call.attributes and a.name not in call.unset]
    if not given and not _has_fallback(call, variable, setters):
        names = listed((code(setter.name) for setter in setters), "or")
        yield Problem(("op_type",), "missing-attribute", f"{code(call.name)} needs one of {names}")
    # An empty list and a dtype of 0 are ways to set nothing.
    held = [a for a in given if (value := call.value(a.name)) and held_type(value, a)]
    for setter in held[1:]:
        message = f"{code(call.name)} takes {code(held[0].name)} or {code(setter.name)}, not both"
        yield Problem(("attribute", setter.name), "attribute-value", message)


def _has_fallback(call: Call, variable: m.TypeVariable, setters: list[m.Parameter]) -> bool:
    return bool(
        variable.like
        or variable.default_dtype
        or any(setter.default is not None for setter in setters)
        or any(slot.variable == variable.name for slot in call.input_slots())
    )


def _setter_problems(call: Call, setter: m.Parameter) -> Iterator[Problem]:
    """An attribute that names a variable's dtype agrees with the inputs of that variable."""
    attribute = call.value(setter.name)
    named = attribute and isinstance(setter.type, m.DTypeType) and dtype_name(attribute.i)
    for slot in call.input_slots() if named else ():
        if slot.variable == setter.binds and slot.type and element_dtype(slot.type) != named:
            message = (
                f"{code(setter.name)} of {code(call.name)} is {named}, but must be the dtype of "
                f"{code(slot.parameter.name)}, {type_text(slot.type)}"
            )
            yield Problem(("attribute", setter.name), "type-mismatch", message)
            return


def function_attribute_problems(call: Call, function: onnx.FunctionProto) -> Iterator[Problem]:
    known = sorted(attribute_names(function))
    for name in call.attributes:
        if name not in known and not name.startswith("__"):
            # Runtimes ignore it.
            problem = _unknown(call, name, suggest(name, known) or _offer(known))
            yield problem._replace(severity="warning")


def _unknown(call: Call, name: str, hint: str) -> Problem:
    message = f"{code(call.name)} has no attribute {code(name)}"
    return Problem(("attribute", name), "unknown-attribute", message, hint)


def _offer(names: list[str]) -> str:
    return f"it has {listed(map(code, names))}" if 0 < len(names) <= 8 else ""


def _whereabouts(call: Call, revision: m.Revision, name: str) -> str:
    if any(operand.name == name for operand in revision.operands):
        return f"in opset {call.opset}, {code(name)} is an input"
    history = call.operator.revisions if call.operator else ()
    having = [r.since for r in history if any(a.name == name for a in r.attributes)]
    if later := [since for since in having if since > revision.since]:
        return f"it arrives in opset {later[0]}"
    if having:
        return f"it was removed in opset {next(r.since for r in history if r.since > having[-1])}"
    return ""


def _value_problems(
    call: Call, revision: m.Revision, attribute: onnx.AttributeProto, parameter: m.Parameter
) -> Iterator[Problem]:
    here = ("attribute", parameter.name)
    subject = f"{code(parameter.name)} of {code(call.name)}"
    wanted, given = attribute_kind(parameter.type), KIND_NAMES.get(attribute.type, "UNDEFINED")
    if wanted and given != wanted and (attribute.type or not attribute.ref_attr_name):
        message = f"{subject} must be {_kind_text(wanted)}, not {_kind_text(given)}"
        yield Problem(here, "attribute-type", message, _respelling(attribute, wanted))
        return
    if attribute.ref_attr_name:
        return
    items = call.items(parameter)
    if wrong := outside_choices(items, parameter):
        choices = [value_text(choice, parameter.type) for choice in parameter.choices]
        hint = f"it is one of {listed(map(code, choices), 'or')}"
        refused = [item for item in wrong if not is_tolerated(item, parameter)]
        value = code(value_text((refused or wrong)[0], parameter.type))
        if since := _first_to_list(call, revision, parameter, (refused or wrong)[0]):
            hint = f"opset {since} has it; in opset {call.opset}, {hint}"
        elif isinstance(word := (refused or wrong)[0], str) and (
            fix := fix_of(suggest(word, map(str, parameter.choices)))
        ):
            hint = Fixable(hint).by(fix)
        if refused:
            yield Problem(here, "attribute-value", f"{subject} cannot be {value}", hint)
        else:
            message = f"{subject} is {value}, which ONNX Runtime takes but the opset does not list"
            yield Problem(here, "nonstandard-value", message, hint, "warning")
    elif bound := broken_bound(items, parameter):
        each = "each value in " if bound.of == "items" else ""
        unit = " values" if bound.of == "length" else ""
        yield Problem(here, "attribute-value", f"{each}{subject} is {bound.words}{unit}")
    elif reason := _wrong_dtype(call, revision, attribute, parameter):
        yield Problem(here, "attribute-value", f"{subject} {reason[0]}", reason[1])


def _first_to_list(
    call: Call, revision: m.Revision, parameter: m.Parameter, item: m.Atom
) -> int | None:
    """The nearest revision whose attribute of this name has the value among its choices."""
    others = sorted(
        (r for r in (call.operator.revisions if call.operator else ()) if r.lifecycle != "removed"),
        key=lambda other: (other.since < revision.since, abs(other.since - revision.since)),
    )
    listing = (
        r for r in others for a in r.attributes if a.name == parameter.name and item in a.choices
    )
    return next((other.since for other in listing), None)


def conflict_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    """Parameters that exclude or need each other."""
    said = set()
    for conflict in revision.conflicts:
        if conflict.text not in said and all_hold(conflict.when, call):
            said.add(conflict.text)
            here = _place(call, [condition.parameter for condition in conflict.when])
            message = f"{code(call.name)} {conflict.text}"
            if conflict.tolerated:
                hint = "ONNX Runtime takes it all the same"
                yield Problem(here, "nonstandard-value", message, hint, "warning")
            else:
                yield Problem(here, "parameter-conflict", message)


def _place(call: Call, names: list[str]) -> Path:
    """The first of these parameters that the node gives."""
    inputs = {slot.parameter.name: slot.position for slot in call.input_slots()}
    for name in names:
        if name in call.attributes or name in inputs:
            return ("input", inputs[name]) if name in inputs else ("attribute", name)
    return ("op_type",)


def _wrong_dtype(
    call: Call, revision: m.Revision, attribute: onnx.AttributeProto, parameter: m.Parameter
) -> tuple[str, str] | None:
    names_dtype = isinstance(parameter.type, m.DTypeType)
    if names_dtype and not dtype_name(attribute.i):
        # 0 is how an optional one says "the usual".
        if attribute.i or (parameter.presence == "required" and parameter.default is None):
            return f"is {attribute.i}, which is the code of no dtype", ""
        return None
    variable = revision.type_variable(parameter.binds)
    if variable is None or not (names_dtype or attribute.type == attribute.TENSOR):
        return None
    # It may set the dtype of a result that this node does not ask for.
    if all(slot.variable != variable.name for slot in call.output_slots()) and names_dtype:
        return None
    held = held_type(attribute, parameter)
    if held is None or admits(variable.allowed, held) or nearest(held, variable.allowed):
        return None
    return f"cannot be {type_text(held)}", f"it allows {types_text(variable.allowed)}"


def _kind_text(kind: str) -> str:
    words = kind.lower().replace("_proto", "").replace("_", " ")
    if kind == "UNDEFINED":
        return "untyped"
    if kind.endswith("S"):
        return f"a list of {words}"
    return f"an {words}" if kind == "INT" else f"a {words}"


def _respelling(attribute: onnx.AttributeProto, wanted: str) -> str:
    fix = Retype(wanted.lower())
    match KIND_NAMES.get(attribute.type), wanted:
        case _ if attribute.ref_attr_name:
            return ""
        case "INT", "FLOAT":
            return Fixable(f"write `{attribute.i}.0`").by(fix)
        case "INTS", "FLOATS":
            return Fixable("write the numbers with a decimal point").by(fix)
        case given, _ if f"{given}S" == wanted:
            return Fixable("put it in square brackets").by(fix)
    return ""
