"""A node's attributes against its operator's. A path ends in an attribute's name, not index."""

from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code, listed
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import below_minimum, element_dtype, outside_choices
from opforge._catalog.wording import type_text, types_text, value_text
from opforge._onnx.calls import Call
from opforge._onnx.check.problems import Problem
from opforge._onnx.structure import attribute_names
from opforge._onnx.value_types import admits, dtype_name, held_type, nearest

_KINDS = {code: name for name, code in onnx.AttributeProto.AttributeType.items()}


def attribute_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    parameters = {parameter.name: parameter for parameter in revision.attributes}
    for name, attribute in call.attributes.items():
        if name in parameters:
            yield from _value_problems(call, revision, attribute, parameters[name])
        # ONNX leaves names with two leading underscores to tools.
        elif not name.startswith("__"):
            hint = _whereabouts(call, revision, name) or suggest(name, parameters)
            yield _unknown(call, name, hint or _offer(list(parameters)))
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
    wanted, given = attribute_kind(parameter.type), _KINDS.get(attribute.type, "UNDEFINED")
    if wanted and given != wanted and (attribute.type or not attribute.ref_attr_name):
        message = f"{subject} must be {_kind_text(wanted)}, not {_kind_text(given)}"
        yield Problem(here, "attribute-type", message, _respelling(attribute, wanted))
        return
    if attribute.ref_attr_name:
        return
    items = call.items(parameter)
    if wrong := outside_choices(items, parameter):
        choices = [value_text(choice, parameter.type) for choice in parameter.choices]
        value = value_text(wrong[0], parameter.type)
        message = f"{subject} cannot be {code(value)}"
        hint = f"it is one of {listed(map(code, choices), 'or')}"
        yield Problem(here, "attribute-value", message, hint)
    elif below_minimum(items, parameter):
        unit = " values" if isinstance(parameter.type, m.ListType) else ""
        yield Problem(here, "attribute-value", f"{subject} is at least {parameter.minimum}{unit}")
    elif reason := _wrong_dtype(revision, attribute, parameter):
        yield Problem(here, "attribute-value", f"{subject} {reason[0]}", reason[1])


def _wrong_dtype(
    revision: m.Revision, attribute: onnx.AttributeProto, parameter: m.Parameter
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
    match _KINDS.get(attribute.type), wanted:
        case _ if attribute.ref_attr_name:
            return ""
        case "INT", "FLOAT":
            return f"write `{attribute.i}.0`"
        case "INTS", "FLOATS":
            return "write the numbers with a decimal point"
        case given, _ if f"{given}S" == wanted:
            return "put it in square brackets"
    return ""
