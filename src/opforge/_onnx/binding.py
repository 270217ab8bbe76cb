"""Binds an operator's type variables for one call, which gives the types of its results.

It gives no type rather than a doubtful one, so that what follows raises no false alarm.
"""

from collections.abc import Mapping

from opforge import model as m
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._onnx.attributes import held_type
from opforge._onnx.calls import Call, Subgraph
from opforge._onnx.value_types import admits, comparable, nearest


def output_types(call: Call) -> tuple[m.Type | None, ...]:
    revision = call.revision
    if revision is None:
        return (None,) * len(call.declared)
    bound: dict[str, m.Type | None] = {}
    for slot in call.input_slots():
        bound[slot.variable] = bound.get(slot.variable) or slot.type
    bound.pop("", None)
    types: list[m.Type | None] = []
    results = revision.results
    for position in range(len(call.declared)):
        result = parameter_at(results, position)
        if result is None:
            types.append(None)
        elif result.many and call.subgraphs:
            given = _passed_on(revision, result, call.subgraphs, position - len(results) + 1)
            allowed = revision.allowed_types(result)
            types.append(given and (given if admits(allowed, given) else nearest(given, allowed)))
        else:
            types.append(_result_type(call, revision, result, bound))
    return tuple(types)


def _passed_on(
    revision: m.Revision, result: m.Parameter, subgraphs: Mapping[str, Subgraph], index: int
) -> m.Type | None:
    """The type of the subgraph's result that becomes this one of the variadic results."""
    for attribute in revision.attributes:
        counts = result.many is not None and attribute.name in result.many.count_from
        if counts and isinstance(attribute.type, m.GraphType) and attribute.name in subgraphs:
            given = subgraphs[attribute.name].outputs[attribute.type.private_results :]
            return given[index].type if 0 <= index < len(given) else None
    return None


def _result_type(
    call: Call, revision: m.Revision, result: m.Parameter, bound: Mapping[str, m.Type | None]
) -> m.Type | None:
    allowed = revision.allowed_types(result)
    name = shared_variable(result)
    if type_ := bound.get(name):
        # An input of a wrong type is reported once, not again at every later node.
        return type_ if admits(allowed, type_) else None
    if len(allowed) == 1 and allowed[0] != m.TensorType():
        return None if isinstance(allowed[0], m.UnknownType) else comparable(allowed[0])
    variable = revision.type_variable(name)
    if variable is None or name in bound:
        return None
    source = _source(call, revision, variable, bound)
    return source and nearest(source, allowed)


def _source(
    call: Call, revision: m.Revision, variable: m.TypeVariable, bound: Mapping[str, m.Type | None]
) -> m.Type | None:
    """What sets the dtype of a variable that no input has."""
    setters = [a for a in revision.attributes if a.binds == variable.name]
    for setter in setters:
        attribute = call.attributes.get(setter.name)
        if attribute is None or setter.name in call.unset:
            continue
        if attribute.ref_attr_name:
            return None
        if held := held_type(attribute, setter):
            return held
        # A dtype of 0 and an empty list leave the choice open. Anything else is not understood.
        if any(call.items(setter)) or attribute.type == attribute.TENSOR:
            return None
    for setter in setters:
        if isinstance(setter.type, m.DTypeType) and setter.default not in (None, "undefined"):
            return m.TensorType(str(setter.default))
    if variable.like:
        return bound.get(variable.like)
    return m.TensorType(variable.default_dtype) if variable.default_dtype else None
