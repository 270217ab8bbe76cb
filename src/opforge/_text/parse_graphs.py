"""The productions that hold one another: graphs, nodes and attributes.

Each writes the fields of its message, which the caller has opened. Those at the top of a file are
given the `proto` that their fields go into, a few at a time.
"""

from typing import Any, Final

from mypy_extensions import i64

from opforge._base.diagnostics import suggest
from opforge._text import fields, numbers, parse_tensors, parse_types, recovery
from opforge._text.fields import SIZED, Attribute, Graph, Node, ValueInfo
from opforge._text.lists import Items, Names, skip, undo
from opforge._text.parse_notes import Notes, apply_notes, take_notes
from opforge._text.scanner import ARROW, END_OF_TEXT, NUMBER, QUOTED, WORD, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.syntax import (
    DEEPEST_GRAPH,
    DEPTH_HINT,
    DTYPES,
    FLOAT,
    FLOATS,
    GRAPH,
    INT,
    INTS,
    KINDS,
    LIST_OF,
    MESSAGE_DEPTH,
    STRING,
    TENSOR,
    TOO_DEEP,
    TYPE,
    TYPE_CONSTRUCTORS,
    AttributeKind,
    Path,
    is_non_finite,
)

# How many bytes are written before protobuf gets them.
_FLUSH_SIZE: Final = 1 << 18
_MISPLACED_NOTE: Final = "this structured comment belongs above the attribute"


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
            if self.proto is not None and scanner.out.size() > _FLUSH_SIZE:
                scanner.flush(self.proto)
        scanner.mark_detail(self.path, items.opened, field)

    def value(self, items: Items, field: str, index: i64) -> bool:
        """Reads one item. Returns whether it went into `field`."""
        raise NotImplementedError


class _GraphSignature(Signature):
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


def graph(scanner: Scanner, path: Path, notes: Notes | None, proto: Any = None) -> None:
    if notes is None:
        notes = take_notes(scanner)
    start, first, name = scanner.start, scanner.out.size(), ""
    if scanner.out.depth > DEEPEST_GRAPH:
        raise Mistake(start, TOO_DEEP, DEPTH_HINT)
    try:
        if scanner.kind != ord("(") and scanner.kind != ARROW:
            name = scanner.name("the name of a graph")
            scanner.mark_detail(path, start, "name")
        scanner.out.string(Graph.NAME, name)
        _GraphSignature(scanner, path, proto).read()
    except Mistake as mistake:
        if proto is None or not scanner.tolerant:
            raise
        skip(scanner, mistake, start, recovery.after_signature(scanner.text, start), path)
    nodes(scanner, Graph.NODE, path, proto)
    scanner.mark_item(path, start)
    if notes is not None:
        apply_notes(scanner, notes, fields.GRAPH, first, name, proto)


def nodes(scanner: Scanner, tag: i64, owner: Path, proto: Any) -> None:
    """The block that opens here. Only after a broken signature can its brace be missing."""
    out, opened, path = scanner.out, scanner.start, scanner.step(owner, "node")
    has_brace = scanner.accept(ord("{"))
    count: i64 = 0
    while scanner.kind != ord("}"):
        start, size, depth = scanner.start, out.size(), out.depth
        if scanner.kind == END_OF_TEXT:
            if proto is None:
                raise scanner.unclosed(opened, "`}`")
            if has_brace:
                scanner.record(scanner.unclosed(opened, "`}`"))
            break
        try:
            if scanner.failures and start in scanner.failures:
                raise scanner.failures[start]
            first = out.open(tag)
            node(scanner, scanner.step(owner, "node", count))
            out.close(first)
            count += 1
        except Mistake as mistake:
            scanner.failures[start] = mistake
            undo(scanner, start, size, depth)
            resume: int = recovery.after_node(scanner.text, start)
            if resume < 0 and proto is None:
                raise
            skip(scanner, mistake, start, resume, path)
        if proto is not None and out.size() > _FLUSH_SIZE:
            scanner.flush(proto)
    if (
        scanner.lacks_a_brace
        and proto is None
        and recovery.is_outdented(scanner.text, opened, scanner.start)
    ):
        raise Mistake(opened, "this `{` is never closed")
    scanner.mark_end(path)
    scanner.advance()
    scanner.mark_detail(owner, opened, "node")


def node(scanner: Scanner, path: Path) -> None:
    notes, start, first = take_notes(scanner), scanner.start, scanner.out.size()
    if notes is not None and scanner.kind == ord("}"):
        raise Mistake(notes[0][0], "no node follows this structured comment")
    if scanner.accept(ord("[")):
        if scanner.kind == ord("]"):
            scanner.out.string(Node.NAME, "")
        else:
            scanner.write_name(Node.NAME, "the name of the node")
            scanner.mark_detail(path, scanner.previous_start, "name")
        scanner.expect(ord("]"))
    listed, outputs = scanner.start, _names(scanner, Node.OUTPUT, path, "output")
    if scanner.kind == ord("(") and outputs == 1:
        scanner.seek(listed)
        operator = scanner.name("a name") if scanner.at_name() else ""
        hint = f"write `result = {operator[:40]}(...)`"
        raise Mistake(start, "a node starts with its outputs and `=`", hint)
    if not scanner.accept(ord("=")):
        raise scanner.unexpected("`,` or `=`" if outputs else "a node, such as `y = Relu(x)`")
    _operator(scanner, path)
    has_attributes = scanner.kind == ord("<") and _attributes(scanner, path, start)
    _inputs(scanner, path)
    if scanner.kind == ord("<"):
        if has_attributes:
            raise Mistake(scanner.start, "a node's attributes go all in one list")
        _attributes(scanner, path, start)
    scanner.mark_item(path, start)
    if notes is not None:
        apply_notes(scanner, notes, fields.NODE, first)


def _names(scanner: Scanner, tag: i64, path: Path, field: str) -> i64:
    """Counts them. Nothing before a comma is an omitted value, and a last comma adds none."""
    count: i64 = 0
    while scanner.at_name() or scanner.kind == ord(","):
        start = scanner.start
        if scanner.kind == ord(","):
            scanner.out.string(tag, "")
        else:
            scanner.write_name(tag, "a name")
        if scanner.detailed:
            scanner.mark_part(path, start, field, count)
        count += 1
        if not scanner.accept(ord(",")):
            break
    return count


def _inputs(scanner: Scanner, path: Path) -> None:
    opened = scanner.start
    scanner.expect(ord("("), "before the inputs")
    _names(scanner, Node.INPUT, path, "input")
    if scanner.kind == ord("=") and scanner.text.find("\n", opened, scanner.start) < 0:
        hint = "attributes go in `< >`, as in `Softmax <axis = 1> (x)`"
        raise Mistake(scanner.start, "expected `,` or `)`, found `=`", hint)
    if not scanner.accept(ord(")")):
        raise scanner.unclosed(opened, "`,` or `)`")
    scanner.mark_detail(path, opened, "input")


def _operator(scanner: Scanner, path: Path) -> None:
    out, start, size = scanner.out, scanner.start, scanner.out.size()
    if scanner.kind != ord("."):
        scanner.write_name(Node.OP_TYPE, "the name of an operator")
    if scanner.kind != ord("."):
        out.integer(Node.DOMAIN, 0)
    else:
        out.buffer.truncate(size)
        scanner.seek(start)
        domain: list[str] = []
        op_type = scanner.name("the name of an operator") if scanner.at_name() else ""
        while scanner.accept(ord(".")):
            if domain or op_type:
                domain.append(op_type)
            op_type = scanner.name("the name of an operator after `.`")
        out.string(Node.OP_TYPE, op_type)
        out.string(Node.DOMAIN, ".".join(domain))
    if scanner.detailed:
        scanner.mark_part(path, start, "op_type")
    if scanner.accept(ord(":")):
        scanner.write_name(Node.OVERLOAD, "the name of an overload after `:`")
        scanner.mark_detail(path, scanner.previous_start, "overload")


def _attributes(scanner: Scanner, path: Path, node_start: i64) -> bool:
    """Returns whether there are any."""
    out, items = scanner.out, Items(scanner, ord(">"), scanner.step(path, "attribute"))
    seen = Names()
    count: i64 = 0
    while items.next():
        try:
            first = out.open(Node.ATTRIBUTE)
            name = attribute(scanner, scanner.step(path, "attribute", count))
            out.close(first)
            check_unique_attribute(scanner, items.start, name, seen)
            items.end_item()
            count += 1
        except Mistake as mistake:
            # Only its own, indented line tells a broken attribute from the nodes that follow.
            column, starts_line = recovery.indentation(scanner.text, items.start)
            if not starts_line or column <= recovery.indentation(scanner.text, node_start)[0]:
                raise
            items.recover(mistake)
    scanner.mark_detail(path, items.opened, "attribute")
    return count > 0


def check_unique_attribute(scanner: Scanner, start: i64, name: str, seen: Names) -> None:
    if not seen.add(name):
        scanner.report(start, f"the attribute {shown(name)} is given twice")


def attribute(scanner: Scanner, path: Path) -> str:
    """Returns the attribute's name."""
    out, notes = scanner.out, take_notes(scanner)
    start, first, name = scanner.start, out.size(), scanner.name("the name of an attribute")
    out.string(Attribute.NAME, name)
    scanner.mark_detail(path, start, "name")
    kind = _declared_kind(scanner) if scanner.accept(ord(":")) else None
    scanner.expect(ord("="), "after the attribute's name")
    value = scanner.start
    if scanner.accept(ord("@")):
        scanner.write_name(
            Attribute.REF_ATTR_NAME, "the name of the function's attribute after `@`"
        )
        scanner.mark_detail(path, scanner.previous_start, "ref_attr_name")
    else:
        if scanner.kind == ord("["):
            kind = _list_value(scanner, name, kind, path)
        else:
            kind = _single_value(scanner, kind, path)
        scanner.mark_detail(path, value, kind.field)
    if kind is not None:
        out.integer(Attribute.TYPE, kind.code)
    scanner.mark_item(path, start)
    if notes is not None:
        apply_notes(scanner, notes, fields.ATTRIBUTE, first)
    return name


def _declared_kind(scanner: Scanner) -> AttributeKind:
    kind = KINDS.get(scanner.token())
    if kind is not None:
        scanner.advance()
        return kind
    if scanner.kind != WORD:
        mistake = scanner.unexpected("the attribute's type, such as `int`")
        mistake.hint = "an attribute is written `name = value` or `name: type = value`"
        raise mistake
    message = f"unknown attribute type {shown(scanner.token())}"
    raise Mistake(scanner.start, message, suggest(scanner.token(), KINDS))


def _value_kind(scanner: Scanner) -> AttributeKind:
    """The kind of the value that starts here. A tensor's type counts as a tensor so far."""
    if scanner.kind == NUMBER:
        return INT if scanner.is_plain else FLOAT
    if scanner.kind == ord("(") or scanner.kind == ARROW:
        return GRAPH
    if scanner.kind == ord("@"):
        raise Mistake(scanner.start, "a reference cannot be an item of a list")
    if not scanner.at_name():
        raise scanner.unexpected("a value")
    following = scanner.peek()
    opens_graph = following == ord("(") or following == ARROW
    if scanner.kind == QUOTED:
        return GRAPH if opens_graph else STRING
    word = scanner.token()
    if following == ord("(") and word in TYPE_CONSTRUCTORS:
        return GRAPH if _arrow_follows_brackets(scanner) else TYPE
    if opens_graph and (word != "tensor" or _arrow_follows_brackets(scanner)):
        return GRAPH
    if word in DTYPES:
        return TENSOR
    if word in numbers.BOOLEANS or is_non_finite(word):
        return INT if word in numbers.BOOLEANS else FLOAT
    if following in (ord("["), ord("{"), ord("(")):
        raise parse_types.unknown_type(scanner)
    if following not in (ord(","), ord(">"), ord("]"), END_OF_TEXT):
        scanner.advance()
        raise scanner.unexpected("`(` after the name of a graph")
    hint = f'strings need quotes: "{word[:40]}"; a function\'s attribute is `@{word[:40]}`'
    raise Mistake(scanner.start, f"expected a value, found {shown(word)}", hint)


def _arrow_follows_brackets(scanner: Scanner) -> bool:
    """Tells the graph `map (...) => ...` from the type `map(...)`."""
    before = scanner.previous_end
    depth: i64 = 0
    while scanner.kind != END_OF_TEXT and depth <= MESSAGE_DEPTH:
        kind = scanner.kind
        scanner.advance()
        if kind in (ord("("), ord("["), ord("<"), ord("{")):
            depth += 1
        elif kind in (ord(")"), ord("]"), ord(">"), ord("}")):
            depth -= 1
            if depth <= 0:
                break
    found = scanner.kind == ARROW
    scanner.seek(before)
    return found


def _mismatch(start: i64, expected: AttributeKind, found: AttributeKind) -> Mistake:
    message = f"expected a value of type `{expected.name}`, found one of type `{found.name}`"
    return Mistake(start, message)


def _single_value(scanner: Scanner, declared: AttributeKind | None, path: Path) -> AttributeKind:
    notes, start, found = take_notes(scanner), scanner.start, _value_kind(scanner)
    if found is GRAPH or found is TENSOR or found is TYPE:
        found = _message_value(scanner, found, notes, path, -1)
    elif notes is not None:
        raise Mistake(notes[0][0], _MISPLACED_NOTE)
    elif found is STRING:
        scanner.write_string(Attribute.S)
    elif found is FLOAT or declared is FLOAT:
        found = FLOAT
        scanner.out.varint(Attribute.F)
        numbers.SINGLE.write_one(scanner)
    else:
        scanner.out.integer(Attribute.I, numbers.INT_ATTRIBUTE.read(scanner))
    if declared is not None and declared is not found:
        raise _mismatch(start, declared, found)
    return found


def _message_value(
    scanner: Scanner, found: AttributeKind, notes: Notes | None, path: Path, index: i64
) -> AttributeKind:
    """Reads a graph, a tensor or a type. `index` is its place in a list, or else -1."""
    out, start = scanner.out, scanner.start
    shaped = parse_types.shaped(scanner) if found is TENSOR else None
    if shaped is not None and not scanner.at_name():
        found = TENSOR if scanner.kind in (ord("{"), ord("="), ord("[")) else TYPE
    holder = found if index < 0 else LIST_OF[found]
    path, first = scanner.step(path, holder.field, index), out.open(holder.tag)
    if found is GRAPH:
        graph(scanner, path, notes)
    elif shaped is not None and found is TENSOR:
        parse_tensors.name_and_data(scanner, shaped, start, notes, path)
    else:
        if shaped is None:
            parse_types.type_(scanner)
        else:
            shaped.write_type(out)
        if notes is not None:
            apply_notes(scanner, notes, fields.TYPE, first)
    out.close(first)
    scanner.mark_item(path, start)
    return found


def _list_value(
    scanner: Scanner, name: str, declared: AttributeKind | None, path: Path
) -> AttributeKind:
    out, opened = scanner.out, scanner.start
    if declared is not None and declared.item is None:
        message = f"the attribute is declared `{declared.name}`, but its value is a list"
        raise Mistake(opened, message, f"declare it `{LIST_OF[declared].name}`")
    kind = declared
    if kind is None and _starts_with_number(scanner):
        kind = INTS if numbers.only_integers_follow(scanner) else FLOATS
    if kind is not None and (kind is INTS or kind is FLOATS):
        first = out.open(kind.tag & ~7 | SIZED)
        numbers.write_numbers(
            scanner, "]", numbers.INT_ATTRIBUTE if kind is INTS else numbers.SINGLE
        )
        out.close(first)
        return kind
    kind = _other_list(scanner, kind, path)
    if kind is None:
        raise Mistake(
            opened, "an empty list needs a declared type", f"write `{name[:40]}: ints = []`"
        )
    return kind


def _starts_with_number(scanner: Scanner) -> bool:
    """Whether the list that opens here does."""
    first = scanner.peek()
    if first != WORD:
        return first in (NUMBER, ord("+"), ord("-"), ord("."))
    opened = scanner.start
    scanner.advance()
    word = scanner.token()
    scanner.seek(opened)
    return word in numbers.BOOLEANS or is_non_finite(word)


def _other_list(scanner: Scanner, kind: AttributeKind | None, path: Path) -> AttributeKind | None:
    """A list of anything but numbers. Its first item gives the kind, unless that is declared."""
    items = Items(scanner, ord("]"))
    count: i64 = 0
    while items.next():
        notes, start, found = take_notes(scanner), scanner.start, _value_kind(scanner)
        if found is GRAPH or found is TENSOR or found is TYPE:
            found = _message_value(scanner, found, notes, path, count)
        elif notes is not None:
            raise Mistake(notes[0][0], _MISPLACED_NOTE)
        elif found is STRING:
            scanner.write_string(Attribute.STRINGS)
        if kind is None:
            kind = LIST_OF[found]
        if kind.item is not None and found is not kind.item:
            raise _mismatch(start, kind.item, found)
        count += 1
    return kind
