"""Adds the node for a call to a graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx_ir as ir

from opforge import model as m
from opforge._onnx.calls import Subgraph, Values
from opforge._onnx.value_info import ValueInfo, to_type_proto
from opforge.runtime._onnx import attributes, inference, literals
from opforge.runtime._onnx.attributes import Setting
from opforge.runtime._onnx.definitions import standard
from opforge.runtime._onnx.requests import Request, count_results
from opforge.runtime._onnx.scope import Scope, foreign
from opforge.runtime._onnx.values import Value, WeakTensor, info_of, is_eager, is_value, new_value
from opforge.runtime._schema import Attribute, CallError


def bring_in(scope: Scope, request: Request) -> None:
    """Leaves the request with operands that nodes of this scope can use."""
    operands = request.operands
    for position, value in enumerate(operands):
        if value is not None and value.graph is not scope.graph:
            try:
                operands[position] = in_scope(scope, value)
            except literals.Unsuitable as problem:
                raise request.input_error(position, problem) from None


def add_node(
    scope: Scope, request: Request, subgraphs: Mapping[str, Subgraph] | None = None
) -> tuple[list[Value], inference.Verdict]:
    """For a request whose operands are in the scope, and whose subgraphs are built."""
    definition, inputs = request.definition, request.inputs()
    count = count_results(request)
    # ONNX Runtime wants every output of a function on its node, even the optional ones.
    written = max(count, len(definition.functions[0].output)) if definition.functions else count
    try:
        verdict = inference.judge(request, inputs, written, subgraphs)
    except inference.Misfit as misfit:
        if not scope.never_taken:
            raise CallError(*misfit.args) from None
        verdict = misfit.verdict
    settings = [attributes.to_ir(s) for s in request.settings.values() if s.written]
    with scope.root.lock:
        if request.implicit:
            scope.root.opsets.implicit[verdict.call] = None
        else:
            require(scope, request)
        if definition.functions:
            scope.root.opsets.note_inputs(definition.functions[0], inputs)
        name, results = named_results(scope, definition.name, request.name, verdict.outputs)
        ir.Node(
            definition.operator.domain,
            definition.name,
            request.operands,
            settings,
            outputs=results,
            name=name,
            graph=scope.graph,
        )
    is_disputed = definition.is_disputed and None in (verdict.outputs[0].shape or ())
    if is_disputed or definition.has_disputed_body:
        scope.root.has_disputed_size = True
    if definition.is_constant:
        results[0].const_value = attributes.constant_data(request.settings)
    return results[:count], verdict


def named_results(
    scope: Scope, stem: str, wanted: str | None, outputs: Values
) -> tuple[str, list[Value]]:
    """A node's name, and its results. The first of them shares that name."""
    prefix, names = scope.root.prefix(), scope.names
    name = names.unique(prefix + wanted) if wanted else names.numbered(prefix + stem)
    if len(outputs) == 1:
        return name, [new_value(outputs[0], name)]
    return name, [
        new_value(info, names.unique(f"{name}_{index}") if index else name)
        for index, info in enumerate(outputs)
    ]


def require(scope: Scope, request: Request) -> None:
    root, domain = scope.root, request.definition.operator.domain
    root.opsets.require(request.definition, request.opset)
    root.graph.opset_imports[domain] = root.opsets.imports[domain]


def in_scope(scope: Scope, given: Any) -> ir.Value:
    """A value that nodes of this scope can use. Data becomes a constant."""
    if not is_value(given):
        return scope.constant(*literals.usual_array(given))
    value: ir.Value = given
    if is_eager(value):
        return _from_data(scope, info_of(value).type, given.numpy())
    if not scope.sees(value):
        raise literals.Unsuitable(foreign(value, scope))
    return value


def as_result(scope: Scope, given: Any) -> ir.Value:
    """A value for an output. A float made of sizes is float32 there, as a Python float is."""
    value = in_scope(scope, given)
    if type(value) is not WeakTensor:
        return value
    dtype = literals.usual_array(literals.as_data(value))[0]
    return value if info_of(value).dtype == dtype else add_implicit(scope, "Cast", value, to=dtype)


def _from_data(scope: Scope, type_: m.Type | None, data: Any) -> ir.Value:
    if is_value(data):
        return in_scope(scope, data)
    match type_:
        case m.TensorType(str(dtype)):
            return scope.constant(dtype, data)
        case m.SequenceType(m.TensorType(dtype)) if not data:
            return add_implicit(scope, "SequenceEmpty", dtype=dtype)
        case m.SequenceType(element):
            items = (_from_data(scope, element, item) for item in data)
            return add_implicit(scope, "SequenceConstruct", *items)
        case m.OptionalType(element) if data is None:
            return add_implicit(scope, "Optional", type=to_type_proto(ValueInfo(element)))
        case m.OptionalType(element):
            return add_implicit(scope, "Optional", _from_data(scope, element, data))
    raise literals.Unsuitable(
        f"is {ValueInfo(type_)}, which ONNX cannot store; make it an input of the graph"
    )


def implicit_request(opset: int, name: str, inputs: Sequence[Any], **given: Any) -> Request:
    """A call of a standard operator that needs no generated package."""
    settings = {
        key: Setting(Attribute(key, _KINDS.get(key, "int"), isinstance(value, tuple)), value)
        for key, value in given.items()
    }
    return Request(standard(name, opset), opset, list(inputs), settings, implicit=True)


_KINDS = {"dtype": "dtype", "to": "dtype", "type": "type"}


def add_implicit(scope: Scope, name: str, *inputs: ir.Value, **given: Any) -> Value:
    request = implicit_request(scope.root.opsets.standard, name, inputs, **given)
    return add_node(scope, request)[0][0]
