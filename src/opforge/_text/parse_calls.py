"""The names in a node: its outputs, its operator and its inputs."""

from mypy_extensions import i64

from opforge._text.fields import Node
from opforge._text.scanner import Mistake, Scanner
from opforge._text.syntax import (
    Path,
)


def names(scanner: Scanner, tag: i64, path: Path, field: str) -> i64:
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


def inputs(scanner: Scanner, path: Path) -> None:
    opened = scanner.start
    scanner.expect(ord("("), "before the inputs")
    names(scanner, Node.INPUT, path, "input")
    if scanner.kind == ord("=") and scanner.text.find("\n", opened, scanner.start) < 0:
        hint = "attributes go in `< >`, as in `Softmax <axis = 1> (x)`"
        raise Mistake(scanner.start, "expected `,` or `)`, found `=`", hint)
    if not scanner.accept(ord(")")):
        raise scanner.unclosed(opened, "`,` or `)`")
    scanner.mark_detail(path, opened, "input")


def operator(scanner: Scanner, path: Path) -> None:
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
