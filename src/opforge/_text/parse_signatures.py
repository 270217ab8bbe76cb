"""The inputs, outputs and declared values of a graph or a function."""

from typing import Any, final

from mypy_extensions import i64

from opforge._text import fields, parse_tensors, parse_types
from opforge._text.fields import Function, Graph, ValueInfo
from opforge._text.lists import Items, undo
from opforge._text.parse_notes import Notes, apply_notes, take_notes
from opforge._text.scanner import ARROW, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.syntax import (
    Path,
)


class Signature:
    """Reads `(inputs) => (outputs) <values>`. Before onnx 1.13, either list could be left out."""

    def __init__(self, scanner: Scanner, path: Path, proto: Any) -> None:
        self.scanner = scanner
        self.path = path
        self.proto = proto

    def read(self) -> None:
        scanner = self.scanner
        if scanner.kind == ord("("):
            self._list("input", ord(")"))
        elif scanner.kind != ARROW:
            raise scanner.unexpected("`(` before the inputs")
        scanner.expect(ARROW, "between the inputs and the outputs")
        if scanner.kind == ord("("):
            self._list("output", ord(")"))
        elif scanner.kind != ord("{"):
            raise scanner.unexpected("`(` before the outputs")
        if scanner.kind == ord("<"):
            self._list("value_info", ord(">"))
        if scanner.kind != ord("{"):
            raise scanner.unexpected("`{` before the nodes")

    def _list(self, field: str, closer: i64) -> None:
        scanner = self.scanner
        items = Items(scanner, closer, scanner.step(self.path, field))
        count: i64 = 0
        while items.next():
            try:
                if self.value(items, field, count):
                    count += 1
            except Mistake as mistake:
                items.recover(mistake)
            scanner.flush_if_large(self.proto)
        scanner.mark_detail(self.path, items.opened, field)

    def value(self, items: Items, field: str, index: i64) -> bool:
        """Reads one item. Returns whether it went into `field`."""
        raise NotImplementedError


@final
class GraphSignature(Signature):
    def __init__(self, scanner: Scanner, path: Path, proto: Any) -> None:
        super().__init__(scanner, path, proto)
        self.initialized: set[str] = set()
        self.initializers: i64 = 0

    def value(self, items: Items, field: str, index: i64) -> bool:
        """A value, an initializer, or an input that is both."""
        scanner, out = self.scanner, self.scanner.out
        notes, start = take_notes(scanner), scanner.start
        tag: i64 = Graph.INPUT if field == "input" else Graph.OUTPUT
        if field == "value_info":
            tag = Graph.VALUE_INFO
        place, size, info = scanner.step(self.path, field, index), out.size(), out.open(tag)
        has_type = parse_types.starts_with_type(scanner)
        shaped = parse_types.value_type(scanner, place) if has_type else None
        named, name = scanner.start, scanner.name("a name")
        is_initialized = tag != Graph.OUTPUT and scanner.kind == ord("=")
        if is_initialized and tag == Graph.VALUE_INFO:
            undo(scanner, start, size, out.depth - 1)
            place = self._initializer(shaped, name, start, named, notes)
            scanner.mark_item(place, start)
        else:
            out.string(ValueInfo.NAME, name)
            scanner.mark_detail(place, named, "name")
            if notes is not None:
                apply_notes(scanner, notes, fields.VALUE_INFO, info)
            out.close(info)
            if is_initialized:
                scanner.mark_part(self._initializer(shaped, name, start, named, None), start)
            scanner.mark_item(place, start)
        items.end_item()
        if is_initialized:
            self.initializers += 1
        return not is_initialized or tag == Graph.INPUT

    def _initializer(
        self,
        shaped: parse_types.Shaped | None,
        name: str,
        start: i64,
        named: i64,
        notes: Notes | None,
    ) -> Path:
        scanner = self.scanner
        place = scanner.step(self.path, "initializer", self.initializers)
        scanner.mark_detail(place, named, "name")
        scanner.advance()
        if name in self.initialized:
            scanner.report(start, f"the initializer {shown(name)} is given twice")
        self.initialized.add(name)
        if shaped is None:
            raise Mistake(start, "an initializer needs a tensor type, such as `float[2]`")
        opened = scanner.out.open(Graph.INITIALIZER)
        parse_tensors.tensor(scanner, shaped, name, start, notes)
        scanner.out.close(opened)
        return place


@final
class FunctionSignature(Signature):
    """A function lists its inputs and outputs by name, and keeps their types in `value_info`."""

    def __init__(self, scanner: Scanner, path: Path, proto: Any) -> None:
        super().__init__(scanner, path, proto)
        self.infos: i64 = 0

    def value(self, items: Items, field: str, index: i64) -> bool:
        scanner, out = self.scanner, self.scanner.out
        notes, start, is_parameter = take_notes(scanner), scanner.start, field != "value_info"
        place = scanner.step(self.path, field, index if is_parameter else self.infos)
        size, info = out.size(), out.open(Function.VALUE_INFO)
        has_type, name = parse_types.starts_with_type(scanner), ""
        if has_type:
            parse_types.value_type(scanner, place)
        # onnx 1.12 took nothing before a comma for an empty name.
        if has_type or scanner.kind != ord(",") or not is_parameter:
            name = scanner.name("a name")
            scanner.mark_detail(place, scanner.previous_start, "name")
        out.string(ValueInfo.NAME, name)
        if notes is not None:
            apply_notes(scanner, notes, fields.VALUE_INFO, info)
        out.close(info)
        scanner.mark_item(place, start)
        items.end_item()
        if has_type or notes is not None or not is_parameter:
            self.infos += 1
        else:
            out.buffer.truncate(size)
        if is_parameter:
            out.string(Function.INPUT if field == "input" else Function.OUTPUT, name)
        return True
