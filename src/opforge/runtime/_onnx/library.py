"""The local functions of a model that is being written."""

import copy
import graphlib
import itertools
from collections.abc import Iterable, Mapping

import onnx

from opforge._base.phrases import listed
from opforge._onnx import bodies
from opforge._onnx.calls import Values, fitted
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.structure import all_nodes, domain_name, graph_domain, imports_of
from opforge._onnx.value_info import ABSENT
from opforge._readers.onnx.installed import installed_catalog
from opforge.runtime._onnx import cases
from opforge.runtime._onnx.opsets import Key, Opsets
from opforge.runtime._schema import CallError


class Library:
    """`versions` are the model's opsets, which every function must have too."""

    def __init__(self, opsets: Opsets, versions: Mapping[str, int]) -> None:
        self.versions = versions
        self._opsets = opsets
        self._added: dict[Key, onnx.FunctionProto] = {}

    def add(self, function: onnx.FunctionProto) -> str:
        """Gives the function's name, which has a number if another function took its own."""
        stem, key = function.name, (function.domain, function.name)
        body, inputs = self._opsets.bodies.get(key), self._opsets.body_inputs.get(key)
        if body is not None and _is_same(function, self.moved(stem, body, inputs)):
            return stem
        operator = self._opsets.with_cases.get(key)
        served = cases.definitions_of_cases(operator) if operator else []
        if any(_is_same(function, case.functions[0]) for case in served):
            return stem
        taken = self._opsets.bodies.keys() | self._opsets.with_cases.keys()
        for number in itertools.count(1):
            key = function.domain, function.name
            if key not in taken and self._added.setdefault(key, function) == function:
                break
            function.name = f"{stem}_{number}"
        return function.name

    def needed(self, graph: onnx.GraphProto, used: Iterable[Key]) -> list[onnx.FunctionProto]:
        """Those that the graph's nodes, of these operators, come to call, in the model's opsets."""
        chosen, firsts = self._choose_cases(graph) if self._opsets.with_cases else ({}, {})
        pending, bodies = [*used, *chosen], self._opsets.bodies
        callers: dict[Key, list[onnx.NodeProto]] = {key: [] for key in (*bodies, *chosen)}
        functions = *self._added.values(), *bodies.values(), *chosen.values()
        for node in _nodes_in(graph, functions) if callers else ():
            callers.get((node.domain, node.op_type), []).append(node)
        found: dict[Key, onnx.FunctionProto] = {}
        while pending:
            key = pending.pop()
            if key not in found and (key in self._added or key in self._opsets.bodies):
                found[key] = self._added.get(key) or self._moved_body(key, bodies[key], callers)
            elif key not in found and key in chosen:
                found[key] = self._moved_body(key, chosen[key], callers)
            else:
                continue
            pending += ((node.domain, node.op_type) for node in all_nodes(found[key].node))
        # The first case of each operator keeps the operator's name.
        names = {case: operator for (_, operator), case in firsts.items()}
        for node in _nodes_in(graph, found.values()) if names else ():
            node.op_type = names.get((node.domain, node.op_type), node.op_type)
        for key in names.keys() & found.keys():
            found[key].name = names[key]
        return callees_first(found.values())

    def _choose_cases(
        self, graph: onnx.GraphProto
    ) -> tuple[dict[Key, onnx.FunctionProto], dict[Key, Key]]:
        """Names each node for its case. Gives their bodies, and each operator's first case."""
        chosen: dict[Key, onnx.FunctionProto] = {}
        firsts: dict[Key, Key] = {}
        for node in _nodes_in(graph, self._added.values()):
            if operator := self._opsets.with_cases.get(key := (node.domain, node.op_type)):
                case = cases.chosen(operator, {a.name: a for a in node.attribute})
                if case is None:
                    raise operator.error("a node's attributes choose none of its bodies")
                chosen |= {(body.domain, body.name): body for body in case.functions}
                node.op_type = case.functions[0].name
                firsts.setdefault(key, (node.domain, node.op_type))
        return chosen, firsts

    def _moved_body(
        self, key: Key, body: onnx.FunctionProto, callers: Mapping[Key, list[onnx.NodeProto]]
    ) -> onnx.FunctionProto:
        inputs, optional = list(fitted(self._opsets.body_inputs.get(key, ()), len(body.input))), []
        for position in range(len(inputs)):
            given = {any(node.input[position : position + 1]) for node in callers[key]}
            if given == {False}:
                inputs[position] = ABSENT
            elif False in given:
                optional.append(position)
        return self.moved(key[1], body, tuple(inputs), optional)

    def moved(
        self,
        what: str,
        body: onnx.FunctionProto,
        inputs: Values | None = None,
        optional: Iterable[int] = (),
    ) -> onnx.FunctionProto:
        """A copy in the model's opsets that computes the same. `what` names it in an error."""
        wanted = {domain_name(domain): opset for domain, opset in self.versions.items()}
        changed = [(d, n) for d, n in imports_of(body).items() if wanted.get(d, n) != n]
        try:
            moved = (
                moved_function(body, wanted, installed_catalog(), inputs, optional)
                if changed
                else copy.deepcopy(body)
            )
        except CannotMove as reason:
            own = listed(f"opset {opset} of {domain}" for domain, opset in changed)
            raise CallError(
                f"{what}: {str(reason).rstrip('.')}; build the graph in {own}"
            ) from None
        for entry in moved.opset_import:
            entry.domain = graph_domain(entry.domain)
        return moved


def _nodes_in(
    graph: onnx.GraphProto, functions: Iterable[onnx.FunctionProto]
) -> Iterable[onnx.NodeProto]:
    return all_nodes(itertools.chain(graph.node, *(function.node for function in functions)))


def _is_same(first: onnx.FunctionProto, second: onnx.FunctionProto) -> bool:
    fields = ("input", "output", "attribute", "attribute_proto", "node")
    return all(getattr(first, field) == getattr(second, field) for field in fields)


def callees_first(functions: Iterable[onnx.FunctionProto]) -> list[onnx.FunctionProto]:
    try:
        return bodies.callees_first(functions)
    except graphlib.CycleError as error:
        raise CallError(f"the body of {error.args[1][0][1]} calls itself") from None
