"""The function bodies that travel with a team's own operators, so that any runtime runs them."""

import base64
import textwrap
from collections.abc import Iterator

import onnx
from onnx import helper

from opforge import model as m
from opforge import text
from opforge.model._onnx_names import DTYPE_CODES, attribute_kind
from opforge.runtime._nested import all_nodes

# Runtimes know these sources' operators, and have kernels that beat a body.
_STOCK = ("onnx", "onnxruntime")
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
        general = [body for body in revision.bodies if not body.context]
        if not general or revision.origin in _STOCK:
            return None
        key = domain, name, revision.since
        if key not in self._parsed:
            function = self._parsed[key] = text.parse_function(general[-1].text)
            function.name, function.domain = name, _short(domain)
            for entry in function.opset_import:
                entry.domain = _short(entry.domain)
            for node in all_nodes(function.node):
                node.domain = _short(node.domain)
            _declare_attributes(function, revision)
        return self._parsed[key]


def _short(domain: str) -> str:
    return "" if domain == m.DEFAULT_DOMAIN else domain


def _declare_attributes(function: onnx.FunctionProto, revision: m.Revision) -> None:
    """A node may set any attribute of the schema, and another body may rely on its default."""
    with_default = {attribute.name for attribute in function.attribute_proto}
    del function.attribute[:]
    for attribute in revision.attributes:
        if attribute.name in with_default:
            continue
        default = _default(attribute)
        if default is None:
            function.attribute.append(attribute.name)
        else:
            function.attribute_proto.append(default)


def _default(attribute: m.Parameter) -> onnx.AttributeProto | None:
    kind, value = attribute_kind(attribute.type), attribute.default
    if kind is None or value is None or isinstance(value, m.Expression):
        return None
    try:
        items = [_plain(item, kind) for item in (value if isinstance(value, tuple) else [value])]
        stored = getattr(onnx.AttributeProto, kind)
        return helper.make_attribute(
            attribute.name, items if kind.endswith("S") else items[0], attr_type=stored
        )
    except (LookupError, OverflowError, TypeError, ValueError):
        return None  # ONNX cannot store it, so callers must give a value.


def _plain(value: m.Atom, kind: str) -> object:
    match value:
        case m.TensorValue(dtype, shape, elements):
            items = [_plain(element, "") for element in elements]
            return helper.make_tensor("", DTYPE_CODES[dtype], shape, items)  # type: ignore[arg-type]
        case m.Binary(data):
            return data
        case m.NonFinite():
            return float(value)
        case int() if kind.startswith("FLOAT"):
            return float(value)
        case str() if kind.startswith("INT"):
            return DTYPE_CODES.get(value, 0)
    return value
