"""Binds an operator's type variables for one call, which gives the types of its results.

It gives no type rather than a doubtful one, so that what follows raises no false alarm.
"""

from collections.abc import Mapping

from opforge import model as m
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._catalog.type_variables import Origins, implied_dtype, origins
from opforge._onnx.attributes import held_type
from opforge._onnx.calls import Call, Subgraph
from opforge._onnx.value_types import admits, comparable, nearest


def output_types(call: Call) -> tuple[m.Type | None, ...]:
    revision = call.revision
    if revision is None:
        return (None,) * len(call.declared)
    bound = _bound(call)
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


def stated_type(call: Call, found: Origins) -> m.Type | None:
    """The type that a call's attributes, or the input that it follows, give a variable."""
    return _source(call, found, _bound(call))


def _bound(call: Call) -> dict[str, m.Type | None]:
    """The variables that inputs have."""
    bound: dict[str, m.Type | None] = {}
    for slot in call.input_slots():
        bound[slot.variable] = bound.get(slot.variable) or slot.type
    bound.pop("", None)
    return bound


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
    if name in bound:
        return None
    source = _source(call, origins(revision, name), bound)
    return source and nearest(source, allowed)


def _source(call: Call, found: Origins, bound: Mapping[str, m.Type | None]) -> m.Type | None:
    """What sets the dtype of a variable that no input has."""
    for setter in found.setters:
        attribute = call.attributes.get(setter.name)
        if attribute is None or setter.name in call.unset:
            continue
        if attribute.ref_attr_name:
            # A caller may leave it unset, but not where nothing else would give a dtype.
            is_alone = sum(other.name in call.attributes for other in found.setters) == 1
            is_set = is_alone and not (found.followed or found.default)
            dtype = implied_dtype(setter) if is_set else None
            return m.TensorType(dtype) if dtype else None
        if held := held_type(attribute, setter):
            return held
        # A dtype of 0 and an empty list leave the choice open. Anything else is not understood.
        if any(call.items(setter)) or attribute.type == attribute.TENSOR:
            return None
    if found.followed and (like := shared_variable(found.followed[0])) in bound:
        return bound[like]
    return m.TensorType(found.default) if found.default else None
