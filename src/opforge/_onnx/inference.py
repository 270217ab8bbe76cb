"""Works out the types of a node's outputs and of its subgraphs' inputs from the catalog alone.

It gives no type rather than a doubtful one, so that what follows raises no false alarm.
"""

from collections.abc import Mapping

from opforge import model as m
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._onnx.calls import Call, Types
from opforge._onnx.value_types import OMITTED, admits, comparable, held_type, nearest, tensor_type


def output_types(call: Call) -> Types:
    revision, subgraph_results = call.revision, call.subgraph_results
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
        elif result.many and subgraph_results:
            given = _passed_on(revision, result, subgraph_results, position - len(results) + 1)
            allowed = revision.allowed_types(result)
            types.append(given and (given if admits(allowed, given) else nearest(given, allowed)))
        else:
            types.append(_result_type(call, revision, result, bound))
    return tuple(types)


def _passed_on(
    revision: m.Revision, result: m.Parameter, subgraph_results: Mapping[str, Types], index: int
) -> m.Type | None:
    """The type of the subgraph's result that becomes this one of the variadic results."""
    for attribute in revision.attributes:
        counts = result.many is not None and attribute.name in result.many.count_from
        if counts and isinstance(attribute.type, m.GraphType):
            types = subgraph_results.get(attribute.name, ())[attribute.type.private_results :]
            return types[index] if 0 <= index < len(types) else None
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


def subgraph_input_types(call: Call, attribute_name: str) -> Types:
    """As far as the catalog states the subgraph's signature."""
    attributes = call.revision.attributes if call.revision else ()
    graph = next((a.type for a in attributes if a.name == attribute_name), None)
    if not isinstance(graph, m.GraphType):
        return ()
    types: list[m.Type | None] = []
    for entry in graph.inputs or ():
        if entry.dtype:
            types.append(m.TensorType(entry.dtype))
            continue
        override = call.attributes.get(entry.dtype_attribute)
        for slot in call.input_slots():
            if slot.parameter.name != entry.operand:
                continue
            if override is not None:
                types.append(tensor_type(override.i))
            elif entry.takes == "element" and isinstance(slot.type, m.SequenceType):
                types.append(slot.type.element)
            else:
                types.append(slot.type)
    return tuple(None if type_ is OMITTED else type_ for type_ in types)
