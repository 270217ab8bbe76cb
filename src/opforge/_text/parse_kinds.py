"""Tells the kind of an attribute, from its declaration or from how its value starts."""

from mypy_extensions import i64

from opforge._base.diagnostics import suggest
from opforge._text import numbers, parse_types
from opforge._text.scanner import ARROW, END_OF_TEXT, NUMBER, QUOTED, WORD, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.syntax import (
    DTYPES,
    FLOAT,
    GRAPH,
    INT,
    KINDS,
    MESSAGE_DEPTH,
    STRING,
    TENSOR,
    TYPE,
    TYPE_CONSTRUCTORS,
    AttributeKind,
    is_non_finite,
)


def declared_kind(scanner: Scanner) -> AttributeKind:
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


def value_kind(scanner: Scanner) -> AttributeKind:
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


def starts_with_number(scanner: Scanner) -> bool:
    """Whether the list that opens here does."""
    first = scanner.peek()
    if first != WORD:
        return first in (NUMBER, ord("+"), ord("-"), ord("."))
    opened = scanner.start
    scanner.advance()
    word = scanner.token()
    scanner.seek(opened)
    return word in numbers.BOOLEANS or is_non_finite(word)
