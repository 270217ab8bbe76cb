"""The productions that hold one another: graphs, nodes and attributes.

Each writes the fields of its message, which the caller has opened. Those at the top of a file are
given the `proto` that their fields go into, a few at a time.
"""

from typing import Any, Final

from mypy_extensions import i64

from opforge._text import fields, numbers, parse_tensors, parse_types, recovery
from opforge._text.fields import SIZED, Attribute, Graph, Node
from opforge._text.lists import Items, Names, skip, undo
from opforge._text.parse_calls import inputs, names, operator
from opforge._text.parse_kinds import declared_kind, starts_with_number, value_kind
from opforge._text.parse_notes import Notes, apply_notes, take_notes
from opforge._text.parse_signatures import GraphSignature
from opforge._text.scanner import ARROW, END_OF_TEXT, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.syntax import (
    DEEPEST_GRAPH,
    DEPTH_HINT,
    FLOAT,
    FLOATS,
    GRAPH,
    INTS,
    LIST_OF,
    STRING,
    TENSOR,
    TOO_DEEP,
    TYPE,
    AttributeKind,
    Path,
)

_MISPLACED_NOTE: Final = "this structured comment belongs above the attribute"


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
        GraphSignature(scanner, path, proto).read()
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
            resume: int = -1 if mistake.ends_the_nodes else recovery.after_node(scanner.text, start)
            if resume < 0 and proto is None:
                mistake.ends_the_nodes = True
                raise
            skip(scanner, mistake, start, resume, path)
        scanner.flush_if_large(proto)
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
    listed, outputs = scanner.start, names(scanner, Node.OUTPUT, path, "output")
    if scanner.kind == ord("(") and outputs == 1:
        scanner.seek(listed)
        called = scanner.name("a name") if scanner.at_name() else ""
        hint = f"write `result = {called[:40]}(...)`"
        raise Mistake(start, "a node starts with its outputs and `=`", hint)
    if not scanner.accept(ord("=")):
        raise scanner.unexpected("`,` or `=`" if outputs else "a node, such as `y = Relu(x)`")
    operator(scanner, path)
    has_attributes = scanner.kind == ord("<") and _attributes(scanner, path, start)
    inputs(scanner, path)
    if scanner.kind == ord("<"):
        if has_attributes:
            raise Mistake(scanner.start, "a node's attributes go all in one list")
        _attributes(scanner, path, start)
    scanner.mark_item(path, start)
    if notes is not None:
        apply_notes(scanner, notes, fields.NODE, first)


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
    kind = declared_kind(scanner) if scanner.accept(ord(":")) else None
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


def _mismatch(start: i64, expected: AttributeKind, found: AttributeKind) -> Mistake:
    message = f"expected a value of type `{expected.name}`, found one of type `{found.name}`"
    return Mistake(start, message)


def _single_value(scanner: Scanner, declared: AttributeKind | None, path: Path) -> AttributeKind:
    notes, start, found = take_notes(scanner), scanner.start, value_kind(scanner)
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
    if kind is None and starts_with_number(scanner):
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


def _other_list(scanner: Scanner, kind: AttributeKind | None, path: Path) -> AttributeKind | None:
    """A list of anything but numbers. Its first item gives the kind, unless that is declared."""
    items = Items(scanner, ord("]"))
    count: i64 = 0
    while items.next():
        notes, start, found = take_notes(scanner), scanner.start, value_kind(scanner)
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
