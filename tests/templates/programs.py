"""Compiles the generated C++ and Rust, gives both the same nodes, and says what Python expects.

The programs are in `driver`. They read words: a string is `x` and its bytes in hex, a float is its
bits as an int, and a list starts with its length, where one value has -1. For each node they print
its revision and that one's inputs and outputs, and then each field or else the problem.
"""

import math
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._build import pipeline
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.parameters import broken_bound, element_dtype, is_tolerated, outside_choices
from opforge._catalog.values import float32_value, float64_value, string_value
from opforge._codegen.node_form import in_node_form
from opforge._targets.output import TargetOptions
from tests.support import ROOT

KINDS = "bool int float string dtype tensor sparse graph type shape function other".split()  # noqa: SIM905
MISSING, MISTYPED, NOT_ALLOWED, UNKNOWN, REPEATED = range(5)
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
LIBONNX = ROOT / ".envs/libonnx"
ONNX_OPTIONS = [
    *("-std=c++17", *WARNINGS, "-Icpp/include", "-isystem", LIBONNX / "include"),
    *("-DONNX_ML=1", "-DONNX_NAMESPACE=onnx"),
]


class Given(NamedTuple):
    """An attribute of a node. Strings are bytes, and a tensor or a graph is None."""

    name: str
    kind: str
    value: object


class Node(NamedTuple):
    domain: str
    name: str
    opset: int
    attributes: tuple[Given, ...] = ()


def from_onnx(attribute):
    word = onnx.AttributeProto.AttributeType.Name(attribute.type).lower()
    kind, value = word.removesuffix("s").split("_")[0], onnx.helper.get_attribute_value(attribute)
    if kind not in KINDS[:5]:
        value = [None] * len(value) if word.endswith("s") else None
    return Given(attribute.name, kind, value)


def run(*command, cwd, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]
    return done.stdout


class Program:
    def __init__(self, language, catalog, folder):
        driver = str(Path(__file__).with_name("driver"))
        self.results = pipeline.build(catalog, folder, [language, driver], TargetOptions())
        self.folder = folder
        if language == "cpp":
            options = ["-std=c++17", *WARNINGS, "-Icpp/include", "-o", "program"]
            run("g++", *options, "driver/main.cc", cwd=folder)
            self._file = folder / "program"
        else:
            run("cargo", "clippy", "--offline", "--", "-Dwarnings", cwd=folder / "rust")
            run("cargo", "build", "--offline", "--target-dir=target", cwd=folder / "driver")
            self._file = folder / "driver/target/debug/driver"

    def answers(self, nodes):
        """For each node the answer, and the message of its problem."""
        words = [len(nodes), *(word for node in nodes for word in _words(node))]
        lines = run(self._file, cwd=self.folder, input=" ".join(map(str, words))).splitlines()
        pairs = (line.partition("\t")[::2] for line in lines)
        return [(a, bytes.fromhex(text[1:]).decode(errors="replace")) for a, text in pairs]

    def disagreements(self, catalog, nodes):
        oracle = Oracle(catalog)
        compared = zip(nodes, self.answers(nodes), map(oracle.answer, nodes), strict=True)
        return [(node, got, want) for node, (got, _), want in compared if got != want][:5]


def _words(node):
    yield from (_word(node.domain), _word(node.name), node.opset, len(node.attributes))
    for name, kind, value in node.attributes:
        is_list = isinstance(value, list)
        yield from (_word(name), KINDS.index(kind), len(value) if is_list else -1)
        for item in value if is_list else [value]:
            if item is not None:
                yield _bits(item) if isinstance(item, float) else _word(item)


def _bits(number):
    return struct.unpack("q", struct.pack("d", number))[0]


def _word(item):
    if isinstance(item, str | bytes | m.Binary):
        data = item.encode() if isinstance(item, str) else getattr(item, "data", item)
        return f"x{data.hex()}"
    return str(int(item))


def kind_of(type_):
    type_ = type_.element if isinstance(type_, m.ListType) else type_
    if isinstance(type_, m.ScalarType):
        word = (type_.dtype or "").rstrip("0123456789")
    else:
        word = type_.__struct_config__.tag
    return word if word in KINDS else "other"


class Oracle:
    """The answer from the catalog, by the rules that `opforge check` follows."""

    def __init__(self, catalog):
        self.catalog = in_node_form(catalog)
        self._operators = {(d.name, op.name): op for d, op in self.catalog.operators()}

    def revision(self, node):
        domain = self.catalog.domain(node.domain)
        operator = domain and self._operators.get((domain.name, node.name))
        if not operator or (domain.opsets and node.opset not in domain.opsets):
            return None
        revision = operator.at(node.opset) if domain.opsets else operator.latest
        return revision if revision and revision.lifecycle != "removed" else None

    def answer(self, node):
        if not (revision := self.revision(node)):
            return "none"
        slots = [_slot(revision, slot) for slot in (*revision.operands, *revision.results)]
        is_onnx = self.catalog.domain(node.domain).backend == "onnx"
        return " ".join([str(revision.since), *slots, *_fields(revision, node, is_onnx)])


def _slot(revision, slot):
    allowed = set(revision.allowed_types(slot)) or {m.TensorType()}
    takes = (allowed & {m.TensorType(), m.TensorType(dtype)} for dtype in ("float32", "int64"))
    flags = [slot.presence == "optional", slot.many, *takes]
    return f"{_word(slot.name)}:{''.join(str(int(bool(flag))) for flag in flags)}"


def _fields(revision, node, is_onnx):
    parameters = {parameter.name: parameter for parameter in revision.attributes}
    found = {}
    for index, given in enumerate(node.attributes):
        parameter = parameters.get(given.name)
        if parameter is None and given.name.startswith("__" if is_onnx else "_"):
            continue
        if parameter is None or given.name in found:
            outcome = REPEATED if parameter else UNKNOWN
        else:
            outcome = _read(revision, parameter, given, index, is_onnx)
        if isinstance(outcome, int):
            return [f"!{outcome}", _word(given.name)]
        found[given.name] = outcome
    for name, parameter in parameters.items():
        if name not in found and parameter.presence != "optional" and parameter.default is None:
            return [f"!{MISSING}", _word(name)]
    return [found.get(name) or _default(parameter) for name, parameter in parameters.items()]


def _read(revision, parameter, given, index, is_onnx):
    """A problem, the field as the programs print it, or None for the default."""
    kind, is_list = kind_of(parameter.type), isinstance(parameter.type, m.ListType)
    if kind == "other":
        return f"@{index}"
    takes = {kind, *["int"] * (kind == "bool" or (kind == "dtype" and is_onnx))}
    if given.kind not in takes or isinstance(given.value, list) != is_list:
        return MISTYPED
    items = [_atom(item, parameter) for item in (given.value if is_list else [given.value])]
    has_default = parameter.presence == "optional" or parameter.default is not None
    asks = "undefined" if kind == "dtype" else "" if "" in parameter.tolerated else ...
    if items == [asks] and has_default and not is_list:
        return None
    default = parameter.default if isinstance(parameter.default, tuple) else [parameter.default]
    wrong = [i for i in outside_choices(items, parameter) if i not in default]
    if any(not is_tolerated(item, parameter) for item in wrong) or broken_bound(items, parameter):
        return NOT_ALLOWED
    if kind == "bool" and set(items) - {0, 1}:
        return NOT_ALLOWED
    if kind == "dtype" and not all(i in default or _admits(revision, parameter, i) for i in items):
        return NOT_ALLOWED
    if kind not in KINDS[:5]:
        return f"@{index}"
    if parameter.any_case or parameter.tolerates_case:
        listed = {choice.lower(): choice for choice in parameter.choices}
        items = [item if item in parameter.choices else listed[item.lower()] for item in items]
    return _shown(items, parameter)


def _admits(revision, parameter, dtype):
    slots = (s for s in (*revision.operands, *revision.results) if s.presence == "required")
    bound = [slot for slot in slots if slot.type == m.VariableType(parameter.binds)]
    allowed = {element_dtype(t) for t in revision.allowed_types(bound[0])} if bound else set()
    is_free = parameter.choices or not allowed or None in allowed
    return dtype not in (None, "undefined") and (is_free or dtype in allowed)


def _atom(item, parameter):
    if kind_of(parameter.type) == "dtype" and isinstance(item, int):
        return DTYPE_BY_CODE.get(item)
    if isinstance(item, float):
        is_narrow = element_dtype(parameter.type) == "float32"
        return float32_value(item) if is_narrow else float64_value(item)
    return string_value(item) if isinstance(item, bytes) else item


def _default(parameter):
    default, kind = parameter.default, kind_of(parameter.type)
    is_none = default is None or (kind, default) == ("dtype", "undefined")
    if is_none or kind not in KINDS[:5] or isinstance(default, m.Expression):
        return "-"
    length = getattr(parameter.type, "length", None) or 1
    return _shown(default if isinstance(default, tuple) else [default] * length, parameter)


def _shown(items, parameter):
    def real(item):
        number = float(item)
        if element_dtype(parameter.type) == "float32":
            (number,) = struct.unpack("f", struct.pack("f", number))
        return "nan" if math.isnan(number) else str(_bits(number))

    words = list(map(real if kind_of(parameter.type) == "float" else _word, items))
    is_list = isinstance(parameter.type, m.ListType)
    return f"[{''.join(f'{word},' for word in words)}]" if is_list else words[0]
