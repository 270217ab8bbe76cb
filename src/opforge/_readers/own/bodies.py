"""Checks a function body against its operator's declaration, and in itself."""

import functools
from collections import ChainMap
from collections.abc import Iterator, Sequence

import onnx

from opforge import model as m
from opforge import text
from opforge._base.diagnostics import Location, suggest
from opforge._base.phrases import code
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import slot_range
from opforge._catalog.values import float32_value, string_value
from opforge._readers.own.problems import Problems
from opforge._readers.own.shapes import Entry
from opforge._readers.yaml_file import Scalar
from opforge._text.document import Document, parse_document
from opforge._text.syntax import Path

_Scope = ChainMap[str, None]


def check_body(entry: Entry, domain: str | None, revision: m.Revision, problems: Problems) -> None:
    """`domain` is None where the file's own is unusable."""
    scalar = entry.at("body")
    assert isinstance(scalar, Scalar)
    try:
        function = text.parse_function(scalar.text)
    except text.ParseError as error:
        for problem in error.diagnostics:
            _, line, column = problem.location or Location("", 1, 1)
            problems.add(scalar.location_within(line, column), problem.message, problem.hint)
        return
    _BodyCheck(scalar, function, entry, revision, problems).run(domain)


class _BodyCheck:
    def __init__(
        self,
        scalar: Scalar,
        function: onnx.FunctionProto,
        entry: Entry,
        revision: m.Revision,
        problems: Problems,
    ) -> None:
        self._scalar = scalar
        self._function = function
        self._entry = entry
        self._revision = revision
        self._problems = problems
        self._declared = {attribute.name: attribute for attribute in revision.attributes}
        self._listed = {*function.attribute, *(a.name for a in function.attribute_proto)}
        self._opsets = {_short(opset.domain): opset.version for opset in function.opset_import}

    def run(self, domain: str | None) -> None:
        function = self._function
        name = self._entry.get("name", function.name)
        if function.name != name:
            message = f"the body defines {code(function.name)}, but the operator is {code(name)}"
            self._report(("name",), message)
        if domain is not None and _short(function.domain) != _short(domain):
            message = f"the body must be in the operator's domain, {code(domain)}"
            self._report(("domain",), message, f'its header needs `domain: "{domain}"`')
        if function.overload:
            self._report(("overload",), "an operator's body cannot be an overload")
        self._check_slots("input", function.input, self._revision.operands)
        self._check_slots("output", function.output, self._revision.results)
        self._check_defaults()
        scope: _Scope = ChainMap(dict.fromkeys(function.input))
        self._check_nodes((), function.node, scope)
        for index, output in enumerate(function.output):
            if output not in scope:
                self._report(("output", index), f"the body never sets its output {code(output)}")

    def _check_slots(self, noun: str, names: Sequence[str], slots: tuple[m.Parameter, ...]) -> None:
        """A node passes values by position, so the body may name them as it likes."""
        if f"{noun}s" in self._entry.faulty:
            return
        declared = [slot.name for slot in slots]
        least, most = slot_range(slots)
        fits = len(names) >= least if most is None else len(names) == most
        shuffled = list(names) != declared and sorted(names) == sorted(declared)
        if not fits or shuffled or len(set(names)) < len(names):
            message = (
                f"the body has the {noun}s ({', '.join(names)}), "
                f"but the operator declares ({', '.join(declared)})"
            )
            self._report((noun, 0), message)

    def _check_defaults(self) -> None:
        for index, default in enumerate(self._function.attribute_proto):
            declared = self._declared.get(default.name)
            if declared and _contradicts(default, declared):
                message = f"the body's default for {code(default.name)} is not the declared one"
                self._report(("attribute_proto", index), message, "state it under `attributes`")

    def _check_nodes(self, parent: Path, nodes: Sequence[onnx.NodeProto], scope: _Scope) -> None:
        for position, node in enumerate(nodes):
            path = (*parent, "node", position)
            self._check_operator((*path, "op_type"), node)
            for index, name in enumerate(node.input):
                if name and name not in scope:
                    message = f"{code(name)} is not set before this node"
                    self._report((*path, "input", index), message, suggest(name, scope))
            for index, attribute in enumerate(node.attribute):
                self._check_attribute((*path, "attribute", index), attribute, scope)
            for index, name in enumerate(node.output):
                if name and name in scope:
                    self._report((*path, "output", index), f"{code(name)} is set twice")
                scope[name] = None

    def _check_operator(self, path: Path, node: onnx.NodeProto) -> None:
        domain = _short(node.domain)
        if (domain, node.op_type) == (_short(self._function.domain), self._function.name):
            self._report(path, "a body cannot call its own operator")
        elif domain not in self._opsets:
            message = f"the body does not import the domain {code(domain or m.DEFAULT_DOMAIN)}"
            hint = f'its header needs `opset_import: ["{domain}" : {1 if domain else 21}]`'
            self._report(("opset_import",), message, hint)
        elif problem := _against_standard(node, domain, self._opsets[domain]):
            self._report(path, *problem)

    def _check_attribute(self, path: Path, attribute: onnx.AttributeProto, scope: _Scope) -> None:
        for field, graph in _graphs(attribute):
            given = [value.name for value in graph.input] + [t.name for t in graph.initializer]
            self._check_nodes((*path, *field), graph.node, scope.new_child(dict.fromkeys(given)))
        name = attribute.ref_attr_name
        declared = self._declaration(path, name) if name else None
        if declared is None:
            return
        kind = attribute_kind(declared.type)
        if name not in self._listed:
            message = f"the body uses {code(name)} without listing it"
            self._report(path, message, "add it to the `< >` after the function's name")
        elif kind and attribute.type not in (attribute.UNDEFINED, getattr(attribute, kind)):
            used = onnx.AttributeProto.AttributeType.Name(attribute.type).lower()
            self._report(path, f"{code(name)} is declared as {kind.lower()}, but used as {used}")

    def _declaration(self, path: Path, name: str) -> m.Parameter | None:
        """Reports a missing one, unless a mistake under `attributes` may have hidden it."""
        unreadable = "attributes" in self._entry.faulty and not self._declared
        if name not in self._declared and "" not in self._declared and not unreadable:
            message = f"the operator has no attribute {code(name)}"
            self._report(path, message, suggest(name, self._declared))
        return self._declared.get(name)

    @functools.cached_property
    def _document(self) -> Document:
        """The body with its positions, which only a mistake needs."""
        return parse_document(self._scalar.text, "")

    def _report(self, path: Path, message: str, hint: str = "") -> None:
        _, line, column = self._document.locate(path)
        self._problems.add(self._scalar.location_within(line, column), message, hint)


def _short(domain: str) -> str:
    return "" if domain == m.DEFAULT_DOMAIN else domain


def _graphs(attribute: onnx.AttributeProto) -> Iterator[tuple[Path, onnx.GraphProto]]:
    if attribute.HasField("g"):
        yield ("g",), attribute.g
    for index, graph in enumerate(attribute.graphs):
        yield ("graphs", index), graph


def _contradicts(default: onnx.AttributeProto, declared: m.Parameter) -> bool:
    """Compares numbers, strings and dtypes, and lists of them."""
    if isinstance(declared.type, m.UnknownType) or isinstance(declared.default, m.TensorValue):
        return False
    stated = onnx.helper.get_attribute_value(default)
    items = stated if isinstance(stated, list) else [stated]
    expected = declared.default if isinstance(declared.default, tuple) else (declared.default,)
    if declared.type in (m.DTypeType(), m.ListType(m.DTypeType())):
        expected = tuple(DTYPE_CODES.get(str(dtype), 0) for dtype in expected)
    return tuple(map(_as_in_catalog, items)) != expected


def _as_in_catalog(value: object) -> object:
    if isinstance(value, float):
        return float32_value(value)
    return string_value(value) if isinstance(value, bytes) else value


def _against_standard(node: onnx.NodeProto, domain: str, opset: int) -> tuple[str, str] | None:
    """What the installed onnx has against a node, if it knows the node's opset, and a hint."""
    first, last = onnx.defs.C.schema_version_map().get(domain, (1, 0))
    if not first <= opset <= last:
        return None
    if not onnx.defs.has(node.op_type, opset, domain):
        known = (s.name for s in onnx.defs.get_all_schemas() if s.domain == domain)
        later = onnx.defs.has(node.op_type, domain)
        message = f"opset {opset} of {domain or m.DEFAULT_DOMAIN} has no {code(node.op_type)}"
        return message, "a later opset has it" if later else suggest(node.op_type, known)
    alone = onnx.NodeProto()
    alone.CopyFrom(node)
    alone.domain = domain
    # Subgraphs are checked in their own turn, where the outer values are in sight.
    for attribute in alone.attribute:
        for _, graph in _graphs(attribute):
            graph.CopyFrom(onnx.GraphProto(name="subgraph"))
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {domain: opset}
    try:
        onnx.checker.check_node(alone, context)
    except onnx.checker.ValidationError as error:
        return f"onnx rejects this {node.op_type}: {str(error).splitlines()[0]}", ""
    return None
