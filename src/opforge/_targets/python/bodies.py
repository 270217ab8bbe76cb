"""The function bodies that travel with a team's own operators, so that any runtime runs them."""

import base64
import textwrap
from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._views.onnx_functions import local_function
from opforge.runtime._nested import all_nodes

_LINE = 72


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        self._operators = {(d.name, operator.name): operator for d, operator in catalog.operators()}
        self._parsed: dict[tuple[str, str, int], onnx.FunctionProto | None] = {}

    def encoded(self, domain: m.Domain, name: str, revision: m.Revision) -> list[list[str]]:
        """An operator's function and those that it calls, each as lines of base 64.

        Raises text.ParseError for a body that a hand-edited catalog has spoilt.
        """
        found: dict[tuple[str, str], onnx.FunctionProto] = {}
        pending = [(domain.name, name, revision)] if domain.backend == "onnx" else []
        while pending:
            domain_name, name, revision = pending.pop()
            function = self._function(domain_name, name, revision)
            if function is not None and (domain_name, name) not in found:
                found[domain_name, name] = function
                pending += self._callees(function)
        data = (function.SerializeToString(deterministic=True) for function in found.values())
        return [textwrap.wrap(base64.b64encode(item).decode(), _LINE) for item in data]

    def _callees(self, function: onnx.FunctionProto) -> Iterator[tuple[str, str, m.Revision]]:
        opsets = {entry.domain: entry.version for entry in function.opset_import}
        for node in all_nodes(function.node):
            domain = node.domain or m.DEFAULT_DOMAIN
            operator = self._operators.get((domain, node.op_type))
            if operator and (revision := operator.at(opsets.get(node.domain, 1))):
                yield domain, operator.name, revision

    def _function(self, domain: str, name: str, revision: m.Revision) -> onnx.FunctionProto | None:
        key = domain, name, revision.since
        if key not in self._parsed:
            self._parsed[key] = local_function(revision)
        return self._parsed[key]
