"""The top productions, models and functions, and the way into any production."""

from typing import Any

from google.protobuf.message import DecodeError
from mypy_extensions import i64

from opforge._base.diagnostics import suggest
from opforge._text import fields, parse_graphs, parse_tensors, parse_types, recovery
from opforge._text.fields import VARINT, Function, Opset
from opforge._text.lists import Items, Names, skip
from opforge._text.numbers import INT64
from opforge._text.parse_notes import apply_notes, take_notes
from opforge._text.parse_signatures import FunctionSignature
from opforge._text.scanner import END_OF_TEXT, NOTE_LINE, WORD, Mistake, Scanner, Stop
from opforge._text.source import shown
from opforge._text.syntax import DEPTH_HINT, FUNCTION_HEADER, MODEL_HEADER, TOO_DEEP, Path


def parse(scanner: Scanner, proto: Any) -> None:
    """Reads the whole text into an empty message. What is wrong with it is in the scanner."""
    subject = type(proto).__name__.removesuffix("Proto").lower()
    try:
        try:
            if scanner.kind == END_OF_TEXT:
                raise Mistake(0, f"the text is empty: there is no {subject} in it")
            _production(scanner, subject, proto)
            scanner.flush(proto)
            if scanner.kind != END_OF_TEXT:
                raise scanner.unexpected(f"nothing after the {subject}")
            scanner.mark_end(())
        except Mistake as mistake:
            scanner.record(mistake)
        except DecodeError:
            scanner.report(scanner.previous_start, TOO_DEEP, DEPTH_HINT)
        except OverflowError:
            scanner.report(scanner.previous_start, "this is larger than protobuf's 2 GiB")
    except Stop:
        pass


def _production(scanner: Scanner, subject: str, proto: Any) -> None:
    if subject == "model":
        _model(scanner, proto)
    elif subject == "function":
        _function(scanner, (), proto)
    elif subject == "graph":
        parse_graphs.graph(scanner, (), None, proto)
    elif subject == "node":
        parse_graphs.node(scanner, ())
    elif subject == "attribute":
        parse_graphs.attribute(scanner, ())
    elif subject == "tensor":
        notes, start = take_notes(scanner), scanner.start
        parse_tensors.name_and_data(scanner, parse_types.shaped(scanner), start, notes, ())
    else:
        notes = take_notes(scanner)
        parse_types.type_(scanner)
        if notes is not None:
            apply_notes(scanner, notes, fields.TYPE, 0)


def _model(scanner: Scanner, proto: Any) -> None:
    notes = take_notes(scanner)
    has_header = scanner.kind == ord("<")
    if has_header:
        _header(scanner, MODEL_HEADER, ())
        scanner.flush(proto)
    scanner.out.depth = 1
    parse_graphs.graph(scanner, ("graph",), None if has_header else notes, proto.graph)
    scanner.flush(proto.graph)
    defined: set[tuple[str, str, str]] = set()
    while scanner.kind != END_OF_TEXT:
        start = scanner.start
        if scanner.kind == ord("<") or scanner.kind == NOTE_LINE or scanner.at_name():
            function = proto.functions.add()
            _function(scanner, ("functions", len(proto.functions) - 1), function)
            scanner.flush(function)
            identity = function.domain, function.name, function.overload
            if identity in defined:
                scanner.report(start, f"the function {shown(function.name)} is defined twice")
            defined.add(identity)
        elif scanner.tolerant:
            mistake = scanner.unexpected("nothing after the model")
            skip(scanner, mistake, start, recovery.next_function(scanner.text, start), ())
        else:
            break
    scanner.out.depth = 0
    if has_header and notes is not None:
        apply_notes(scanner, notes, fields.MODEL, 0, "", proto)


def _header(scanner: Scanner, keys: dict[str, int], path: Path) -> None:
    scanner.mark_item(path, scanner.start)
    items = Items(scanner, ord(">"), scanner.step(path, "header"))
    seen: set[str] = set()
    try:
        while items.next():
            try:
                _header_entry(scanner, keys, seen, path)
                items.end_item()
            except Mistake as mistake:
                items.recover(mistake)
    except Mistake as mistake:
        if not scanner.tolerant:
            raise
        skip(scanner, mistake, items.start, recovery.after_header(scanner.text, items.start), path)
    scanner.mark_detail(path, items.opened, "header")


def _header_entry(scanner: Scanner, keys: dict[str, int], seen: set[str], path: Path) -> None:
    start, key = scanner.start, scanner.token()
    if scanner.kind != WORD:
        raise scanner.unexpected(f"a key such as `{next(iter(keys))}`")
    if key not in keys:
        hint = suggest(key, keys) or f"the keys here are {', '.join(keys)}"
        raise Mistake(start, f"unknown header key {shown(key)}", hint)
    if key in seen:
        scanner.report(start, f"the header key `{key}` is given twice")
    seen.add(key)
    scanner.advance()
    scanner.expect(ord(":"), f"after `{key}`")
    tag = keys[key]
    if tag & 7 == VARINT:
        scanner.out.integer(tag, INT64.read(scanner))
    elif key not in ("opset_import", "metadata_props"):
        scanner.write_string(tag)
    elif scanner.kind != ord("["):
        raise scanner.unexpected(f"`[` after `{key}:`")
    elif key == "metadata_props":
        parse_tensors.string_pairs(scanner, tag)
    else:
        _opset_imports(scanner, tag, path)
    scanner.mark_item(scanner.step(path, key), start)


def _opset_imports(scanner: Scanner, tag: i64, path: Path) -> None:
    out, items = scanner.out, Items(scanner, ord("]"))
    versions: dict[str, int] = {}
    count: i64 = 0
    while items.next():
        domain = scanner.string('a domain in double quotes, as in `"" : 21`')
        scanner.expect(ord(":"), "between the domain and its version")
        version = INT64.read(scanner)
        scanner.mark_part(path, items.start, "opset_import", count)
        # Exporters often repeat an import, which is harmless while the versions agree.
        if versions.setdefault(domain, version) != version:
            message = f"{shown(domain or 'ai.onnx')} is imported twice"
            scanner.report(items.start, f"{message}, at {versions[domain]} and {version}")
        entry = out.open(tag)
        out.string(Opset.DOMAIN, domain)
        out.integer(Opset.VERSION, version)
        out.close(entry)
        count += 1


def _function(scanner: Scanner, path: Path, proto: Any) -> None:
    notes = take_notes(scanner)
    if scanner.kind == ord("<"):
        _header(scanner, FUNCTION_HEADER, path)
    start = scanner.start
    try:
        scanner.write_name(Function.NAME, "the name of a function")
        scanner.mark_detail(path, start, "name")
        if scanner.kind == ord("<"):
            _parameters(scanner, path)
        FunctionSignature(scanner, path, proto).read()
    except Mistake as mistake:
        if not scanner.tolerant:
            raise
        skip(scanner, mistake, start, recovery.after_signature(scanner.text, start), path)
    parse_graphs.nodes(scanner, Function.NODE, path, proto)
    scanner.mark_item(scanner.step(path, "name"), start)
    scanner.mark_part(path, start)
    if notes is not None:
        apply_notes(scanner, notes, fields.FUNCTION, 0, "", proto)


def _parameters(scanner: Scanner, path: Path) -> None:
    """A function's attributes. Each is a name, or an attribute that gives its default."""
    out, items = scanner.out, Items(scanner, ord(">"), scanner.step(path, "attribute"))
    seen = Names()
    counts = {"attribute": 0, "attribute_proto": 0}
    while items.next():
        has_default = scanner.kind == NOTE_LINE or scanner.peek() in (ord(":"), ord("="))
        field = "attribute_proto" if has_default else "attribute"
        place = scanner.step(path, field, counts[field])
        try:
            if has_default:
                first = out.open(Function.ATTRIBUTE_PROTO)
                name = parse_graphs.attribute(scanner, place)
                out.close(first)
            else:
                name = scanner.name("the name of an attribute")
                out.string(Function.ATTRIBUTE, name)
                scanner.mark_item(place, items.start)
            parse_graphs.check_unique_attribute(scanner, items.start, name, seen)
            items.end_item()
            counts[field] += 1
        except Mistake as mistake:
            items.recover(mistake)
    scanner.mark_detail(path, items.opened, "attribute")
