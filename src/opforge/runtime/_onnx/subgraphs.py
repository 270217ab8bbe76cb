"""Makes the subgraphs of If, Loop and their like, from callables and from GraphProtos."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import onnx_ir as ir

from opforge._onnx.calls import Subgraph, Values, fitted
from opforge._onnx.structure import free_names
from opforge._onnx.subgraphs import Passed, branch_taken, passed_to, signature
from opforge._onnx.value_info import ValueInfo, common_shape, refined
from opforge.runtime._onnx import foreign_graphs, inference, literals, nodes
from opforge.runtime._onnx.definitions import has_disputed_node
from opforge.runtime._onnx.requests import Request
from opforge.runtime._onnx.scope import Scope
from opforge.runtime._onnx.values import Value, info_of, is_value


def add_node(scope: Scope, request: Request) -> tuple[list[Value], inference.Verdict]:
    """Adds any node, after building the subgraphs that it has."""
    nodes.bring_in(scope, request)
    if not request.definition.has_graphs:
        return nodes.add_node(scope, request)
    # Python's operators in a subgraph follow the opset of this call.
    nodes.require(scope, request)
    found = {}
    for name, setting in list(request.settings.items()):
        if setting.attribute.kind != "graph":
            continue
        builder = _Builder(scope, request, name)
        if setting.attribute.many:
            graphs = [builder.build(given)[0] for given in setting.value]
            request.settings[name] = setting._replace(value=graphs)
        else:
            graph, found[name] = builder.build(setting.value)
            request.settings[name] = setting._replace(value=graph)
    return nodes.add_node(scope, request, found)


class _Builder:
    def __init__(self, scope: Scope, request: Request, name: str) -> None:
        self._scope, self._request, self._name = scope, request, name
        call = request.as_call(request.inputs(), 0)
        self._signature = signature(call, name)
        self._never_taken = branch_taken(call) not in (None, name)
        described = (self._signature.inputs or ()) if self._signature else ()
        for entry in described:
            counts = call.integers(entry.sliced_count) if entry.sliced_count else None
            given = sum(slot.parameter.name == entry.operand for slot in call.input_slots())
            if counts and not 0 <= counts[0] <= given:
                raise request.error(
                    f"attribute `{entry.sliced_count}` is {counts[0]}, but `{entry.operand}` has "
                    f"{given} values"
                )
        self._passed_to_proto = passed_to(call, name)
        # Loop's counter and condition, which the core lets other models give any shape.
        scalars = [Passed(ValueInfo(p.info.type, ())) for p in passed_to(call, name)]
        fixed = sum(entry.rank == 0 and not entry.operand for entry in described)
        self._passed = [*scalars[:fixed], *passed_to(call, name)[fixed:]]

    def build(self, given: Any) -> tuple[ir.Graph, Subgraph]:
        if isinstance(given, onnx.GraphProto):
            return self._from_proto(given)
        if self._signature is None or self._signature.inputs is None:
            raise self._error("must be a GraphProto, since the schema omits what it takes")
        graph = self._for_every_round(given)
        inputs, outputs = (tuple(map(info_of, values)) for values in (graph.inputs, graph.outputs))
        return graph, Subgraph(inputs, outputs)

    def _error(self, problem: str) -> Exception:
        return self._request.error(f"attribute `{self._name}` {problem}")

    def _for_every_round(self, function: Callable[..., Any]) -> ir.Graph:
        """Built for the first round's shapes, and again if a carried value leaves them."""
        inputs = tuple(passed.info for passed in self._passed)
        restore = self._scope.root.checkpoint(self._scope.names)
        while True:
            try:
                graph = self._traced(function, inputs)
                lasting = self._lasting(inputs, inputs, _results(graph))
            except Exception:
                restore()
                # The mistake may be one only in the shapes that the loop starts with.
                if (lasting := self._probed(function, inputs)) == inputs:
                    raise
            if lasting == inputs:
                return graph
            restore()
            inputs = lasting

    def _probed(self, function: Callable[..., Any], inputs: Values) -> Values:
        """What lasts of the inputs, found by giving each carried size a name and no value."""
        named = tuple(
            ValueInfo(
                info.type, tuple(f"carried {index} {axis}" for axis in range(len(info.shape)))
            )
            if passed.carried_by is not None and info.shape
            else info
            for index, (passed, info) in enumerate(zip(self._passed, inputs, strict=True))
        )
        try:
            return (
                inputs
                if named == inputs
                else self._lasting(inputs, named, _results(self._traced(function, named)))
            )
        except Exception:
            return inputs

    def _lasting(self, inputs: Values, seen: Values, outputs: Values) -> Values:
        """What also holds in the next round of a graph that was built for `seen`."""
        lasting = list(inputs)
        for index, (_, carried_by) in enumerate(self._passed[: len(inputs)]):
            if carried_by is not None and carried_by < len(outputs):
                info, after = inputs[index], outputs[carried_by].shape
                meant = dict(zip(seen[index].shape or (), info.shape or (), strict=True))
                after = after and tuple(meant.get(size, size) for size in after)
                lasting[index] = ValueInfo(info.type, common_shape(info.shape, after))
        return tuple(lasting)

    def _traced(self, function: Callable[..., Any], inputs: Values) -> ir.Graph:
        names = self._scope.names
        inner = Scope(names.numbered(self._name), self._scope)
        inner.never_taken |= self._never_taken
        values = [inner.add_input(names.numbered(f"{self._name}_input"), k) for k in inputs]
        with inner.entered(self._scope.root.prefix()):
            returned = self._call(function, values)
        for index, result in enumerate(returned):
            try:
                add_output(inner, nodes.as_result(inner, result))
            except literals.Unsuitable as problem:
                raise self._request.error(f"result {index} of `{self._name}` {problem}") from None
        return inner.graph

    def _call(self, function: Callable[..., Any], values: list[Value]) -> Sequence[Any]:
        try:
            inspect.signature(function).bind(*values)
        except TypeError:
            listed = ", ".join(str(ValueInfo(info_of(value).type)) for value in values)
            raise self._error(f"must take {len(values)} values ({listed})") from None
        except ValueError:
            pass  # Some built-in callables have no signature.
        returned = function(*values)
        if is_value(returned):
            return [returned]
        if not isinstance(returned, list | tuple):
            raise self._error(f"must return a list or a tuple of values, not {returned!r}")
        return returned

    def _from_proto(self, proto: onnx.GraphProto) -> tuple[ir.Graph, Subgraph]:
        """A name that the proto uses and does not define is that of a value around it."""
        free = sorted(free_names(proto))
        outer = self._outer_values() if free else {}
        if missing := [name for name in free if name not in outer]:
            raise self._error(f"uses `{missing[0]}`, which names no value in the graph")
        self._scope.root.has_disputed_size |= has_disputed_node(proto.node)
        closed = onnx.GraphProto()
        closed.CopyFrom(proto)
        closed.input.extend(onnx.ValueInfoProto(name=name) for name in free)
        graph = foreign_graphs.to_ir(closed)
        for name in reversed(free):
            for node, index in graph.inputs.pop().uses():
                node.replace_input_with(index, outer[name])
        around = tuple(info_of(outer[name]) for name in free)
        passed = fitted([p.info for p in self._passed_to_proto], len(graph.inputs))
        while True:
            inputs = tuple(map(refined, passed, map(info_of, graph.inputs)))
            versions = self._scope.root.opsets.versions()
            found = foreign_graphs.results_of(closed, (*inputs, *around), versions)
            outputs = tuple(map(refined, found, map(info_of, graph.outputs)))
            if (lasting := self._lasting(passed, passed, outputs)) == passed:
                return graph, Subgraph(inputs, outputs)
            passed = lasting

    def _outer_values(self) -> dict[str | None, ir.Value]:
        return {
            value.name: value
            for around in reversed(self._scope.visible)
            for value in (
                *around.inputs,
                *around.initializers.values(),
                *(value for node in around for value in node.outputs),
            )
        }


def _results(graph: ir.Graph) -> Values:
    return tuple(map(info_of, graph.outputs))


def add_output(scope: Scope, result: Any) -> None:
    """Runtimes want each output to come from a node of the scope itself, and only once."""
    value = nodes.in_scope(scope, result)
    if value.graph is not scope.graph or value.producer() is None or value.is_graph_output():
        value = nodes.add_implicit(scope, "Identity", value)
    scope.graph.outputs.append(value)
