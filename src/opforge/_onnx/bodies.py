"""A revision's defaults and body as ONNX stores them, for bindings that put them in models."""

from typing import Any

import onnx

from opforge import model as m
from opforge import text
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.onnx_names import attribute_kind
from opforge._onnx.structure import all_nodes, domain_name, imports_of

# Runtimes know these sources' operators, and have kernels that beat a body.
_STOCK = ("onnx", "onnxruntime")


class UnusableBody(Exception):
    """Its text says why, in words that fit many operators."""


def graph_domain(name: str) -> str:
    return "" if name == m.DEFAULT_DOMAIN else name


def plain_default(attribute: m.Parameter) -> Any:
    """The default as `onnx.helper` takes it, or None where there is none that ONNX can store."""
    default = attribute.default
    names_dtypes = attribute.type in (m.DTypeType(), m.ListType(m.DTypeType()))
    if not isinstance(default, tuple):
        return _plain(default, names_dtypes)
    items = tuple(_plain(item, names_dtypes) for item in default)
    return None if None in items else items


def _plain(value: m.Atom | None, names_dtype: bool) -> Any:
    match value:
        case str() if names_dtype:
            return DTYPE_CODES.get(value)
        case m.NonFinite():
            return float(value)
        case m.Binary(data):
            return data
        case m.TensorValue(dtype, shape, elements) if dtype in DTYPE_CODES:
            items = [_plain(element, False) for element in elements]
            try:
                return onnx.helper.make_tensor("", DTYPE_CODES[dtype], shape, items)
            except (KeyError, OverflowError, TypeError, ValueError):
                # The installed onnx lacks the dtype, or a saved catalog has been edited.
                return None
    return value if isinstance(value, int | float | str) else None


def default_proto(attribute: m.Parameter) -> onnx.AttributeProto | None:
    value, kind = plain_default(attribute), attribute_kind(attribute.type)
    if value is None or kind is None:
        return None
    try:
        code = getattr(onnx.AttributeProto, kind)
        return onnx.helper.make_attribute(attribute.name, value, attr_type=code)
    except (TypeError, ValueError):
        # A saved catalog can hold a default that is not of its attribute's type.
        return None


def local_function(revision: m.Revision) -> onnx.FunctionProto | None:
    """The body that a stock runtime needs, if any. Raises text.ParseError for a spoilt one.

    It takes every declared attribute and has their defaults, so a node may set or omit any.
    """
    general = [body for body in revision.bodies if not body.context]
    if not general or revision.origin in _STOCK:
        return None
    function = text.parse_function(general[-1].text)
    function.domain = graph_domain(function.domain)
    for opset in function.opset_import:
        opset.domain = graph_domain(opset.domain)
    for node in all_nodes(function.node):
        node.domain = graph_domain(node.domain)
    del function.attribute[:], function.attribute_proto[:]
    for attribute in revision.attributes:
        if default := default_proto(attribute):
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
            if carried.get(key) is revision or (function := _parsed(revision)) is None:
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


def _parsed(revision: m.Revision) -> onnx.FunctionProto | None:
    try:
        return local_function(revision)
    except text.ParseError:
        raise UnusableBody("its body is not valid ONNX text") from None
