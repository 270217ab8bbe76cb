"""The mistakes that make a body unusable, each with its place in the YAML file.

Whatever else the checker finds in a body is a warning: see `_readers/body_warnings.py`.
"""

import functools
from collections.abc import Iterator, Sequence

import onnx

from opforge import model as m
from opforge import text
from opforge._base.diagnostics import Location, suggest
from opforge._base.phrases import code
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import slot_range
from opforge._onnx import structure as s
from opforge._onnx.attributes import KIND_NAMES, attribute_value, plain_value
from opforge._onnx.check.model import walked_problems
from opforge._onnx.problems import Problem
from opforge._onnx.walk import Walker
from opforge._readers.onnx import read_onnx
from opforge._readers.options import ReadOptions
from opforge._readers.yaml_file import Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry
from opforge._text.document import Document, parse_document


class Places:
    """Where in their file the parts of a body are."""

    def __init__(self, scalar: Scalar) -> None:
        self._scalar = scalar

    @functools.cached_property
    def _document(self) -> Document:
        """The body with its positions, which only a mistake needs."""
        return parse_document(self._scalar.text, "")

    def locate(self, path: s.Path) -> Location:
        place = self._document.locate(path)
        return self._scalar.location_within(place.line, place.column)


def check_body(
    scalar: Scalar, entry: Entry, domain: str | None, revision: m.Revision, problems: Problems
) -> None:
    """`domain` is None where the file's own is unusable."""
    try:
        function = text.parse_function(scalar.text)
    except text.ParseError as error:
        if len(scalar.text.split()) == 1 and "(" not in scalar.text:
            hint = "write the function here, or name a file that ends in `.onnxtxt`"
            problems.add(scalar, f"{code(scalar.text.strip())} is not a function", hint)
            return
        for problem in error.diagnostics:
            _, line, column = problem.location or Location("", 1, 1)
            problems.add(scalar.location_within(line, column), problem.message, problem.hint)
        return
    places = Places(scalar)
    for found in (*_header(function, entry, domain, revision), *_nodes(function, entry, revision)):
        problems.add(places.locate(found.path), found.message, found.hint)


def _mistake(path: s.Path, message: str, hint: str = "") -> Problem:
    return Problem(path, "body", message, hint)


def _header(
    function: onnx.FunctionProto, entry: Entry, domain: str | None, revision: m.Revision
) -> Iterator[Problem]:
    name = entry.get("name", function.name)
    if function.name != name:
        message = f"the body defines {code(function.name)}, but the operator is {code(name)}"
        yield _mistake(("name",), message)
    if domain is not None and s.domain_name(function.domain) != domain:
        message = f"the body must be in the operator's domain, {code(domain)}"
        yield _mistake(("domain",), message, f'its header needs `domain: "{domain}"`')
    if function.overload:
        yield _mistake(("overload",), "an operator's body cannot be an overload")
    if "inputs" not in entry.faulty:
        yield from _slots("input", function.input, revision.operands)
    if "outputs" not in entry.faulty:
        yield from _slots("output", function.output, revision.results)
    declared = {attribute.name: attribute for attribute in revision.attributes}
    for index, default in enumerate(function.attribute_proto):
        if default.name in declared and _contradicts(default, declared[default.name]):
            message = f"the body's default for {code(default.name)} is not the declared one"
            yield _mistake(("attribute_proto", index), message, "state it under `attributes`")


def _slots(noun: str, names: Sequence[str], slots: tuple[m.Parameter, ...]) -> Iterator[Problem]:
    """A node passes values by position, so the body may name them as it likes."""
    declared = [slot.name for slot in slots]
    least, most = slot_range(slots)
    fits = len(names) >= least if most is None else len(names) == most
    shuffled = list(names) != declared and sorted(names) == sorted(declared)
    if not fits or shuffled or len(set(names)) < len(names):
        message = (
            f"the body has the {noun}s ({', '.join(names)}), "
            f"but the operator declares ({', '.join(declared)})"
        )
        yield _mistake((noun, 0), message)


def _contradicts(default: onnx.AttributeProto, declared: m.Parameter) -> bool:
    """Compares numbers, strings and dtypes, and lists of them."""
    if isinstance(declared.type, m.UnknownType) or isinstance(declared.default, m.TensorValue):
        return False
    stated, expected = attribute_value(default, declared.type), declared.default
    if plain_value(expected, declared.type) == 0 == stated:  # The dtype `undefined`.
        return False
    return expected is None or _as_list(stated) != _as_list(expected)


def _as_list(value: m.Value | None) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


@functools.cache
def _standard() -> m.Catalog:
    return read_onnx(ReadOptions(), brief=True)


def _nodes(function: onnx.FunctionProto, entry: Entry, revision: m.Revision) -> Iterator[Problem]:
    walker = Walker(_standard(), function)
    for call in walker.walk():
        for path in call.nodes:
            if (call.domain, call.name) == s.function_key(function)[:2]:
                yield _mistake((*path, "op_type"), "a body cannot call its own operator")
            for index, attribute in enumerate(s.follow(function, path).attribute):
                if attribute.ref_attr_name:
                    here = (*path, "attribute", index)
                    yield from _reference(here, attribute, function, entry, revision)
    for problem in walked_problems(function, _standard(), walker.findings):
        if problem.severity == "error" and _is_fatal(problem, function):
            yield problem


def _reference(
    path: s.Path,
    attribute: onnx.AttributeProto,
    function: onnx.FunctionProto,
    entry: Entry,
    revision: m.Revision,
) -> Iterator[Problem]:
    name = attribute.ref_attr_name
    declared = {attribute.name: attribute for attribute in revision.attributes}
    if name not in declared:
        # A mistake under `attributes` may have hidden it.
        if "" not in declared and (declared or "attributes" not in entry.faulty):
            message = f"the operator has no attribute {code(name)}"
            yield _mistake(path, message, suggest(name, declared))
        return
    kind, used = attribute_kind(declared[name].type), KIND_NAMES[attribute.type]
    if name not in s.attribute_names(function):
        message = f"the body uses {code(name)} without listing it"
        yield _mistake(path, message, "add it to the `< >` after the function's name")
    elif kind and used not in ("UNDEFINED", kind):
        message = f"{code(name)} is declared as {kind.lower()}, but used as {used.lower()}"
        yield _mistake(path, message)


def _is_fatal(problem: Problem, function: onnx.FunctionProto) -> bool:
    """Whether no runtime would load the body. A file that has only other mistakes still opens."""
    path = problem.path
    if problem.rule in ("undefined-name", "duplicate-name"):
        of_a_node = path[-4:-3] == ("node",) and path[-2] in ("input", "output")
        return of_a_node or (len(path) == 2 and problem.rule == "undefined-name")
    if problem.rule == "missing-import":
        return bool(s.follow(function, path[:-1]).op_type != function.name)
    ends = [index + 2 for index, step in enumerate(path) if step == "node"]
    return bool(ends) and _onnx_rejects(s.follow(function, path[: ends[-1]]), function)


def _onnx_rejects(node: onnx.NodeProto, function: onnx.FunctionProto) -> bool:
    """False where the installed onnx does not know the node's opset."""
    domain = s.graph_domain(node.domain)
    # A domain that was once registered keeps its opsets in onnx, with or without its operators.
    if domain and not domain.startswith(f"{m.DEFAULT_DOMAIN}."):
        return False
    opset = s.imports_of(function).get(s.domain_name(domain), 0)
    first, last = onnx.defs.C.schema_version_map().get(domain, (1, 0))
    if not first <= opset <= last or (domain, node.op_type) == (function.domain, function.name):
        return False
    if not onnx.defs.has(node.op_type, opset, domain):
        return True
    alone = onnx.NodeProto()
    alone.CopyFrom(node)
    alone.domain = domain
    # The nodes of subgraphs have their own turn.
    for *_, graph in s.subgraphs_of(alone):
        graph.CopyFrom(onnx.GraphProto(name="subgraph"))
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {domain: opset}
    try:
        onnx.checker.check_node(alone, context)
    except onnx.checker.ValidationError:
        return True
    return False
