"""The local functions of a model that is being written."""

import copy
import graphlib
import itertools
from collections.abc import Iterable, Mapping

import onnx

from opforge._base.phrases import listed
from opforge._onnx.calls import Values
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.structure import all_nodes, domain_name, graph_domain, imports_of
from opforge._readers.onnx.installed import installed_catalog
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
        if key in self._opsets.bodies and _is_same(function, self._moved_body(key)):
            return stem
        for number in itertools.count(1):
            key = function.domain, function.name
            if key not in self._opsets.bodies and self._added.setdefault(key, function) == function:
                break
            function.name = f"{stem}_{number}"
        return function.name

    def needed(self, used: Iterable[Key]) -> list[onnx.FunctionProto]:
        """Those that nodes of these operators come to call, in the model's opsets."""
        pending = list(used)
        found: dict[Key, onnx.FunctionProto] = {}
        while pending:
            key = pending.pop()
            if key not in found and (key in self._added or key in self._opsets.bodies):
                found[key] = self._added.get(key) or self._moved_body(key)
                pending += ((node.domain, node.op_type) for node in all_nodes(found[key].node))
        return callees_first(found.values())

    def _moved_body(self, key: Key) -> onnx.FunctionProto:
        return self.moved(key[1], self._opsets.bodies[key], self._opsets.body_inputs.get(key))

    def moved(
        self, what: str, body: onnx.FunctionProto, inputs: Values | None = None
    ) -> onnx.FunctionProto:
        """A copy in the model's opsets that computes the same. `what` names it in an error."""
        wanted = {domain_name(domain): opset for domain, opset in self.versions.items()}
        changed = [(d, n) for d, n in imports_of(body).items() if wanted.get(d, n) != n]
        try:
            moved = (
                moved_function(body, wanted, installed_catalog(), inputs)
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


def _is_same(first: onnx.FunctionProto, second: onnx.FunctionProto) -> bool:
    fields = ("input", "output", "attribute", "attribute_proto", "node")
    return all(getattr(first, field) == getattr(second, field) for field in fields)


def callees_first(functions: Iterable[onnx.FunctionProto]) -> list[onnx.FunctionProto]:
    """The order that onnx's reference evaluator needs."""
    by_key = {(f.domain, f.name, f.overload): f for f in functions}
    calls = {
        key: sorted({(n.domain, n.op_type, n.overload) for n in all_nodes(f.node)} & by_key.keys())
        for key, f in sorted(by_key.items())
    }
    try:
        return [by_key[key] for key in graphlib.TopologicalSorter(calls).static_order()]
    except graphlib.CycleError as error:
        raise CallError(f"the body of {error.args[1][0][1]} calls itself") from None
