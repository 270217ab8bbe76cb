"""The top productions, models and functions, and the way into any production."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from google.protobuf.message import Message
from onnx import FunctionProto, ModelProto, TensorProto, TypeProto, ValueInfoProto

from opforge._base.diagnostics import suggest
from opforge._text import parse_graphs, parse_tensors, parse_types
from opforge._text.numbers import INT64, number
from opforge._text.parse_notes import apply_notes, take_notes
from opforge._text.recovery import each_item
from opforge._text.scanner import NOTE_LINE, QUOTED, WORD, Mistake, Scanner, shown
from opforge._text.syntax import FUNCTION_HEADER, MODEL_HEADER, Path

M = TypeVar("M", bound=Message)


def parse(scanner: Scanner, production: Callable[[Scanner, M, Path], object], proto: M) -> M:
    """Reads the whole text as one production, or raises a ParseError."""
    subject = type(proto).__name__.removesuffix("Proto").lower()
    try:
        if not scanner.token:
            raise Mistake(0, f"the text is empty: there is no {subject} in it")
        production(scanner, proto, ())
        if scanner.token:
            raise scanner.unexpected(f"nothing after the {subject}")
        scanner.mark_end(())
    except Mistake as mistake:
        scanner.record(mistake)
    if scanner.mistakes:
        raise scanner.failure()
    return proto


def model(scanner: Scanner, proto: ModelProto, path: Path) -> None:
    notes = take_notes(scanner)
    if scanner.token == "<":
        _header(scanner, proto, MODEL_HEADER, path)
        parse_graphs.graph(scanner, proto.graph, ("graph",))
    else:
        parse_graphs.graph(scanner, proto.graph, ("graph",), notes)
        notes = ()
    defined = set()
    while scanner.token == "<" or scanner.kind in (WORD, QUOTED, NOTE_LINE):
        start, one = scanner.start, proto.functions.add()
        function(scanner, one, ("functions", len(proto.functions) - 1))
        if (identity := (one.domain, one.name, one.overload)) in defined:
            scanner.report(start, f"the function {shown(one.name)} is defined twice")
        defined.add(identity)
    apply_notes(scanner, notes, proto, path)


def _header(
    scanner: Scanner, proto: ModelProto | FunctionProto, keys: Sequence[str], path: Path
) -> None:
    seen = set()

    def entry() -> None:
        start, key = scanner.start, scanner.token
        if scanner.kind != WORD:
            raise scanner.unexpected(f"a key such as `{keys[0]}`")
        if key not in keys:
            hint = suggest(key, keys) or f"the keys here are {', '.join(keys)}"
            raise Mistake(start, f"unknown header key {shown(key)}", hint)
        if key in seen:
            scanner.report(start, f"the header key `{key}` is given twice")
        seen.add(key)
        scanner.advance()
        scanner.expect(":", f"after `{key}`")
        _header_value(scanner, proto, key, (*path, key))
        scanner.mark_span((*path, key), start)

    scanner.mark_span(path, scanner.start)
    each_item(scanner, ">", (*path, "header"), entry)


def _header_value(
    scanner: Scanner, proto: ModelProto | FunctionProto, key: str, path: Path
) -> None:
    if key in ("ir_version", "model_version"):
        setattr(proto, key, number(scanner, INT64))
    elif key not in ("opset_import", "metadata_props"):
        setattr(proto, key, scanner.string())
    elif scanner.token != "[":
        raise scanner.unexpected(f"`[` after `{key}:`")
    elif key == "metadata_props":
        for name, value in parse_tensors.string_pairs(scanner):
            proto.metadata_props.add(key=name, value=value)
    else:
        _opset_imports(scanner, proto, path)


def _opset_imports(scanner: Scanner, proto: ModelProto | FunctionProto, path: Path) -> None:
    versions: dict[str, int] = {}
    for index in scanner.items("]"):
        start = scanner.start
        scanner.mark((*path, index))
        domain = scanner.string('a domain in double quotes, as in `"" : 21`')
        scanner.expect(":", "between the domain and its version")
        version = number(scanner, INT64)
        # Exporters often repeat an import, which is harmless while the versions agree.
        if versions.setdefault(domain, version) != version:
            both = f"{versions[domain]} and {version}"
            scanner.report(start, f"{shown(domain or 'ai.onnx')} is imported twice, at {both}")
        proto.opset_import.add(domain=domain, version=version)


def function(scanner: Scanner, proto: FunctionProto, path: Path) -> None:
    notes = take_notes(scanner)
    if scanner.token == "<":
        _header(scanner, proto, FUNCTION_HEADER, path)
    start = scanner.start
    proto.name = scanner.name("the name of a function")
    if scanner.token == "<":
        seen: set[str] = set()
        each_item(
            scanner, ">", (*path, "attribute"), lambda: _parameter(scanner, proto, path, seen)
        )
    parse_graphs.signature(
        scanner,
        path,
        lambda: _function_value(scanner, proto, "input", path),
        lambda: _function_value(scanner, proto, "output", path),
    )
    if scanner.token == "<":
        place = (*path, "value_info")
        each_item(scanner, ">", place, lambda: _function_value(scanner, proto, "value_info", path))
    parse_graphs.nodes(scanner, proto, (*path, "node"))
    scanner.mark_span((*path, "name"), start)
    if scanner.positions is not None:
        scanner.positions.points[path] = start
    apply_notes(scanner, notes, proto, path)


def _parameter(scanner: Scanner, proto: FunctionProto, path: Path, seen: set[str]) -> None:
    """One of a function's attributes: a name, or an attribute that gives its default."""
    start = scanner.start
    if scanner.kind == NOTE_LINE or scanner.peek() in (":", "="):
        default = proto.attribute_proto.add()
        place = (*path, "attribute_proto", len(proto.attribute_proto) - 1)
        name = parse_graphs.attribute(scanner, default, place)
    else:
        name = scanner.name("the name of an attribute")
        scanner.mark_span((*path, "attribute", len(proto.attribute)), start)
        proto.attribute.append(name)
    parse_graphs.check_unique_attribute(scanner, start, name, seen)


def _function_value(scanner: Scanner, proto: FunctionProto, field: str, path: Path) -> None:
    notes, start = take_notes(scanner), scanner.start
    place = (*path, field, len(getattr(proto, field)))
    # onnx 1.12 took nothing before a comma for an empty name.
    info = ValueInfoProto(name="")
    if scanner.token != "," or field == "value_info":
        parse_types.value_info(scanner, info, place)
    apply_notes(scanner, notes, info, place)
    scanner.mark_span(place, start)
    if field != "value_info":
        getattr(proto, field).append(info.name)
    if field == "value_info" or info.HasField("type") or notes:
        proto.value_info.append(info)


def tensor(scanner: Scanner, proto: TensorProto, path: Path) -> None:
    notes = take_notes(scanner)
    start = scanner.start
    proto.data_type = parse_types.dtype(scanner)
    parse_tensors.name_and_data(scanner, proto, start, parse_types.shape(scanner), notes, path)


def type_(scanner: Scanner, proto: TypeProto, path: Path) -> None:
    notes = take_notes(scanner)
    parse_types.type_(scanner, proto, path)
    apply_notes(scanner, notes, proto, path)
