"""The function bodies that a package carries, for operators that ONNX Runtime does not know."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

import onnx

from opforge import model as m
from opforge import text
from opforge._graphs.structure import domain_name, imports_of, subgraphs_of
from opforge._targets.typescript.syntax import Code, Group, string
from opforge.model._onnx_names import DTYPE_CODES, attribute_kind

# ONNX Runtime runs older opsets of the default domain only in part.
OLDEST_SOUND_OPSET = 7
# The sources whose operators it has built in.
_BUILT_IN_ORIGINS = ("onnx", "onnxruntime")


class UnusableBody(Exception):
    """Its text says why, in words that fit many operators."""


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        self._operators = {(d.name, op.name): op for d, op in catalog.operators()}

    def literal(self, domain: m.Domain, name: str, revision: m.Revision) -> Code:
        """A `Body` of runtime/operator.ts; empty where the package need not carry one."""
        if domain.backend != "onnx" or not _carried_body(revision):
            return ""
        functions = self._with_callees((domain.name, name), revision)
        opsets = _shared_opsets(functions)
        for function in functions:
            for entry in function.opset_import:
                entry.version = opsets[domain_name(entry.domain)]
        pairs = [f"[{string(name)}, {opset}]" for name, opset in sorted(opsets.items())]
        encoded = (base64.b64encode(f.SerializeToString(deterministic=True)) for f in functions)
        fields = [
            Group("opsets: [", pairs, "]"),
            Group("functions: [", [string(each.decode()) for each in encoded], "]"),
        ]
        return Group("{", fields, "}")

    def _with_callees(self, key: tuple[str, str], revision: m.Revision) -> list[onnx.FunctionProto]:
        revisions, pending, functions = {key: revision}, [revision], []
        while pending:
            functions.append(function := _function(pending.pop()))
            imports = imports_of(function)
            for node in _nodes(function.node):
                key = domain_name(node.domain), node.op_type
                operator = self._operators.get(key)
                callee = operator and operator.at(imports.get(key[0], 1))
                if not callee or not _carried_body(callee):
                    continue
                if key not in revisions:
                    pending.append(callee)
                if revisions.setdefault(key, callee) is not callee:
                    raise UnusableBody("it needs two revisions of one operator")
        return functions


def _carried_body(revision: m.Revision) -> m.Body | None:
    if revision.origin in _BUILT_IN_ORIGINS:
        return None
    return next((body for body in revision.bodies if not body.context), None)


def _nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for *_, graph in subgraphs_of(node):
            yield from _nodes(graph.node)


def _function(revision: m.Revision) -> onnx.FunctionProto:
    """The body, with the defaults that the operator declares."""
    body = _carried_body(revision)
    assert body is not None
    try:
        function = text.parse_function(body.text)
    except text.ParseError:
        raise UnusableBody("it is not a function in ONNX text") from None
    for attribute in revision.attributes:
        if attribute.name in function.attribute and attribute.default is not None:
            function.attribute.remove(attribute.name)
            function.attribute_proto.append(_default(attribute, attribute.default))
    return function


def _default(attribute: m.Parameter, default: m.Value) -> onnx.AttributeProto:
    is_dtype = attribute.type in (m.DTypeType(), m.ListType(m.DTypeType()))
    try:
        kind: Any = onnx.AttributeProto.AttributeType.Value(str(attribute_kind(attribute.type)))
        value = _plain(default, is_dtype)
        if kind == onnx.AttributeProto.FLOAT:
            value = float(value)
        return onnx.helper.make_attribute(attribute.name, value, attr_type=kind)
    except (KeyError, OverflowError, TypeError, ValueError):
        raise UnusableBody("ONNX cannot store the default of one of its attributes") from None


def _plain(value: m.Value, is_dtype: bool = False) -> Any:
    match value:
        case tuple():
            return [_plain(item, is_dtype) for item in value]
        case str() if is_dtype:
            return DTYPE_CODES[value]
        case m.NonFinite():
            return float(value)
        case m.Binary(data):
            return data
        case m.TensorValue(dtype, shape, elements):
            return onnx.helper.make_tensor("", DTYPE_CODES[dtype], shape, _plain(elements))
    return value


def _shared_opsets(functions: list[onnx.FunctionProto]) -> dict[str, int]:
    """One opset of each domain for all the functions, as old as their nodes allow."""
    from opforge.runtime._onnx.opsets import _means_the_same, registered

    uses = [
        (node, imports.get(domain_name(node.domain), 1))
        for function, imports in zip(functions, map(imports_of, functions), strict=True)
        for node in _nodes(function.node)
    ]
    opsets = {name: 1 for function in functions for name in imports_of(function)}
    for node, opset in uses:
        schema = registered(node.op_type, opset, node.domain)
        oldest = max(schema.since_version, min(opset, OLDEST_SOUND_OPSET)) if schema else opset
        domain = domain_name(node.domain)
        opsets[domain] = max(opsets.get(domain, 1), oldest)
    for node, opset in uses:
        shared = opsets[domain_name(node.domain)]
        if shared > opset and not _means_the_same(node, opset, shared):
            raise UnusableBody("it and the bodies that it calls have no opset in common")
    return opsets
