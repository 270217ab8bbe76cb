"""The bodies of a team's own operators, as the functions that travel with them in a model."""

import functools

import onnx

from opforge import model as m
from opforge import text
from opforge._onnx.attributes import attribute_proto
from opforge._onnx.structure import all_nodes, domain_name, graph_domain, imports_of

# Runtimes know these sources' operators, and have kernels that beat a body.
_STOCK = ("onnx", "onnxruntime")


class UnusableBody(Exception):
    """Its text says why, in words that fit many operators."""


def has_own_body(revision: m.Revision) -> bool:
    return revision.origin not in _STOCK and any(not body.context for body in revision.bodies)


def own_function(revision: m.Revision) -> onnx.FunctionProto | None:
    """The body that a stock runtime needs, if any. Raises UnusableBody for a spoilt one.

    It takes every declared attribute and has their defaults, so a node may set or omit any.
    """
    if not has_own_body(revision):
        return None
    general = [body for body in revision.bodies if not body.context]
    function = onnx.FunctionProto()
    function.CopyFrom(_parsed(general[-1].text))
    function.domain = graph_domain(function.domain)
    for opset in function.opset_import:
        opset.domain = graph_domain(opset.domain)
    for node in all_nodes(function.node):
        node.domain = graph_domain(node.domain)
    del function.attribute[:], function.attribute_proto[:]
    for attribute in revision.attributes:
        if default := attribute_proto(attribute, attribute.default):
            function.attribute_proto.append(default)
        else:
            function.attribute.append(attribute.name)
    return function


class CarriedBodies:
    """The functions that travel with a team's own operators, so that any runtime runs them."""

    def __init__(self, catalog: m.Catalog) -> None:
        self._operators = {(d.name, op.name): op for d, op in catalog.operators()}

    def of(self, domain: m.Domain, name: str, revision: m.Revision) -> list[onnx.FunctionProto]:
        """The revision's function, if it needs one, and every function that it comes to call."""
        carried: dict[tuple[str, str], m.Revision] = {}
        functions = []
        pending = [((domain.name, name), revision)] if domain.backend == "onnx" else []
        while pending:
            key, revision = pending.pop()
            if carried.get(key) is revision or (function := own_function(revision)) is None:
                continue
            if carried.setdefault(key, revision) is not revision:
                raise UnusableBody("its body needs two revisions of one operator")
            functions.append(function)
            imports = imports_of(function)
            for node in all_nodes(function.node):
                callee = domain_name(node.domain), node.op_type
                operator = self._operators.get(callee)
                if operator and (found := operator.at(imports.get(callee[0], 1))):
                    pending.append((callee, found))
        return functions

    def kernels(
        self, functions: list[onnx.FunctionProto]
    ) -> list[tuple[str, m.Operator, m.Revision]]:
        """The operators of a team's own that these call, and that have no body to carry."""
        found = {}
        for function in functions:
            imports = imports_of(function)
            for node in all_nodes(function.node):
                domain = domain_name(node.domain)
                operator = self._operators.get((domain, node.op_type))
                revision = operator.at(imports.get(domain, 1)) if operator else None
                if operator and revision and not (revision.origin in _STOCK or revision.bodies):
                    found[domain, operator.name, revision.since] = domain, operator, revision
        return list(found.values())


@functools.lru_cache(256)
def _parsed(body: str) -> onnx.FunctionProto:
    try:
        return text.parse_function(body)
    except text.ParseError:
        raise UnusableBody("its body is not valid ONNX text") from None
