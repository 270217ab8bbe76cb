"""The productions that hold one another: graphs, nodes and attributes."""

import re
from collections.abc import Callable
from typing import Any

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer as Repeated
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto, ValueInfoProto

from opforge._base.diagnostics import suggest
from opforge._text import numbers, parse_tensors, parse_types
from opforge._text.numbers import BOOLEANS, FEW, FLOAT, INT, NON_FINITE
from opforge._text.outlines import CALL, LATE_ATTRIBUTES, NODE, outlines
from opforge._text.parse_calls import similar_calls
from opforge._text.parse_notes import Notes, apply_notes, take_notes
from opforge._text.recovery import arrow_follows_brackets, each_item, resume_after_node
from opforge._text.scanner import NUMBER, QUOTED, WORD, Mistake, Scanner, shown
from opforge._text.source import ParseError, Source
from opforge._text.syntax import (
    DEPTH_HINT,
    DTYPES,
    GRAPH_LEVELS,
    KINDS,
    TOO_DEEP,
    TYPE_CONSTRUCTORS,
    AttributeKind,
    Path,
    too_deep,
)
from opforge._text.wire import BATCH, Prefixes, node_names

_LIST_OF = {kind.item: kind for kind in KINDS.values() if kind.item}
_NODE_PREFIX = {owner: Prefixes(owner, "node") for owner in (GraphProto, FunctionProto)}


def graph(scanner: Scanner, proto: GraphProto, path: Path, notes: Notes = ()) -> None:
    notes = notes or take_notes(scanner)
    start = scanner.start
    if too_deep(path, GRAPH_LEVELS):
        raise scanner.stop(start, TOO_DEEP, DEPTH_HINT)
    proto.name = "" if scanner.token in ("(", "=>") else scanner.name("the name of a graph")
    initialized: set[str] = set()

    def declare(field: str) -> None:
        _declaration(scanner, proto, field, path, initialized)

    signature(scanner, path, lambda: declare("input"), lambda: declare("output"))
    if scanner.token == "<":
        each_item(scanner, ">", (*path, "value_info"), lambda: declare("value_info"))
    nodes(scanner, proto, (*path, "node"))
    scanner.mark_span(path, start)
    apply_notes(scanner, notes, proto, path)


def signature(
    scanner: Scanner, path: Path, read_input: Callable[[], None], read_output: Callable[[], None]
) -> None:
    """Before onnx 1.13, either list could be left out."""
    if scanner.token == "(":
        each_item(scanner, ")", (*path, "input"), read_input)
    elif scanner.token != "=>":
        raise scanner.unexpected("`(` before the inputs")
    scanner.expect("=>", "between the inputs and the outputs")
    if scanner.token == "(":
        each_item(scanner, ")", (*path, "output"), read_output)
    elif scanner.token != "{":
        raise scanner.unexpected("`(` before the outputs")


def _declaration(
    scanner: Scanner, owner: GraphProto, field: str, path: Path, initialized: set[str]
) -> None:
    """A value, an initializer, or an input that is both."""
    notes, start = take_notes(scanner), scanner.start
    infos: Repeated[ValueInfoProto] = getattr(owner, field)
    place: Path = (*path, field, len(infos))
    info = infos.add()
    parse_types.value_info(scanner, info, place)
    if field != "output" and scanner.accept("="):
        if info.name in initialized:
            scanner.report(start, f"the initializer {shown(info.name)} is given twice")
        initialized.add(info.name)
        held: Path = (*path, "initializer", len(owner.initializer))
        tensor = owner.initializer.add(name=info.name)
        if field == "value_info":
            declared = infos.pop().type
            parse_tensors.initializer(scanner, tensor, start, declared, notes, held)
            return scanner.mark_span(held, start)
        scanner.mark(held)
        parse_tensors.initializer(scanner, tensor, start, info.type, (), held)
    scanner.mark_span(place, start)
    return apply_notes(scanner, notes, info, place)


def nodes(scanner: Scanner, owner: GraphProto | FunctionProto, path: Path) -> None:
    opened, protos = scanner.start, owner.node
    scanner.expect("{", "before the nodes")
    while True:
        while _outlined_nodes(scanner, owner, path) == BATCH:
            pass
        if scanner.token == "}":
            break
        if not scanner.token:
            raise scanner.unclosed(opened, "`}`")
        start = scanner.start
        try:
            node(scanner, protos.add(), (*path, len(protos) - 1))
        except Mistake as mistake:
            scanner.record(mistake)
            resume_after_node(scanner, start)
    scanner.mark_end(path)
    scanner.advance()


def _outlined_nodes(scanner: Scanner, owner: GraphProto | FunctionProto, path: Path) -> int:
    """Reads a batch of nodes that have the usual outline, and counts them."""
    text, memo, offset = scanner.text, scanner.calls, scanner.previous_end
    if not (matches := outlines(text, offset)):
        return 0
    parts = [match.groups("") for match in matches]
    calls = [call + late for _, _, _, call, _, late in parts]
    if len(calls) >= FEW and (new := memo.lacking(calls)):
        memo.keep_all(similar_calls(new, _sample_call))
    wires = []
    for match, (_, name, outputs, _, inputs, _), call in zip(matches, parts, calls, strict=True):
        if not (wire := memo.get(call) or _new_call(scanner, match, call)):
            break
        wires.append(node_names(name, outputs, inputs) + wire)
    if scanner.positions is not None:
        for index, match in enumerate(matches[: len(wires)], len(owner.node)):
            scanner.positions.spans[(*path, index)] = match.span(NODE)
    owner.MergeFromString(b"".join(_NODE_PREFIX[type(owner)].each(wires)))
    scanner.seek(matches[len(wires) - 1].end() if wires else offset)
    return len(wires)


def _sample_call(call: str) -> NodeProto | None:
    """None unless the text is a call with nothing to remark on."""
    proto = NodeProto()
    try:
        scanner = Scanner(Source(call, ""))
        _call(scanner, proto, ())
    except (Mistake, ParseError):
        return None
    return None if scanner.token or scanner.remarks else proto


def _new_call(scanner: Scanner, match: re.Match[str], call: str) -> bytes:
    """Nothing leaves the node to `node`, which says what is wrong with it."""
    proto, remarks, positions = NodeProto(), scanner.remarks, scanner.positions
    scanner.positions = None
    scanner.seek(match.start(CALL))
    try:
        _call(scanner, proto, ())
        if scanner.start != match.end(CALL):
            return b""
        if match[LATE_ATTRIBUTES]:
            scanner.seek(match.start(LATE_ATTRIBUTES))
            _late_attributes(scanner, proto, ())
    except Mistake:
        return b""
    finally:
        scanner.positions = positions
    wire = proto.SerializePartialToString()
    if scanner.remarks == remarks:
        scanner.calls.keep(call, wire)
    return wire


def node(scanner: Scanner, proto: NodeProto, path: Path) -> None:
    notes, start = take_notes(scanner), scanner.start
    if notes and scanner.token == "}":
        raise Mistake(notes[0].offset, "no node follows this structured comment")
    if scanner.accept("["):
        proto.name = "" if scanner.token == "]" else scanner.name("the name of the node")
        scanner.expect("]")
    proto.output.extend(_names(scanner, (*path, "output")))
    if scanner.token == "(" and len(proto.output) == 1:
        hint = f"write `result = {proto.output[0][:40]}(...)`"
        raise Mistake(start, "a node starts with its outputs and `=`", hint)
    if not scanner.accept("="):
        raise scanner.unexpected("`,` or `=`" if proto.output else "a node, such as `y = Relu(x)`")
    _call(scanner, proto, path)
    opened = scanner.start
    scanner.expect("(", "before the inputs")
    proto.input.extend(_names(scanner, (*path, "input")))
    if scanner.token == "=" and scanner.text.find("\n", opened, scanner.start) < 0:
        hint = "attributes go in `< >`, as in `Softmax <axis = 1> (x)`"
        raise Mistake(scanner.start, "expected `,` or `)`, found `=`", hint)
    if scanner.token != ")":
        raise scanner.unclosed(opened, "`,` or `)`")
    scanner.advance()
    if scanner.token == "<":
        _late_attributes(scanner, proto, path)
    scanner.mark_span(path, start)
    apply_notes(scanner, notes, proto, path)


def _names(scanner: Scanner, path: Path) -> list[str]:
    """Nothing before a comma is an omitted value, and a last comma adds none."""
    names: list[str] = []
    while scanner.kind in (WORD, QUOTED) or scanner.token == ",":
        scanner.mark((*path, len(names)))
        names.append("" if scanner.token == "," else scanner.name("a name"))
        if not scanner.accept(","):
            break
    return names


def _call(scanner: Scanner, proto: NodeProto, path: Path) -> None:
    """The operator, and any attributes that stand before the inputs."""
    scanner.mark((*path, "op_type"))
    domain: list[str] = []
    op_type = "" if scanner.token == "." else scanner.name("the name of an operator")
    while scanner.accept("."):
        if domain or op_type:
            domain.append(op_type)
        op_type = scanner.name("the name of an operator after `.`")
    proto.domain, proto.op_type = ".".join(domain), op_type
    if scanner.accept(":"):
        proto.overload = scanner.name("the name of an overload after `:`")
    if scanner.token == "<":
        _attributes(scanner, proto, path)


def _late_attributes(scanner: Scanner, proto: NodeProto, path: Path) -> None:
    if proto.attribute:
        raise Mistake(scanner.start, "a node's attributes go all in one list")
    _attributes(scanner, proto, path)


def _attributes(scanner: Scanner, proto: NodeProto, path: Path) -> None:
    seen: set[str] = set()
    path, add = (*path, "attribute"), proto.attribute.add
    for index in scanner.items(">", path):
        start = scanner.start
        check_unique_attribute(scanner, start, attribute(scanner, add(), (*path, index)), seen)


def check_unique_attribute(scanner: Scanner, start: int, name: str, seen: set[str]) -> None:
    if name in seen:
        scanner.report(start, f"the attribute {shown(name)} is given twice")
    seen.add(name)


def attribute(scanner: Scanner, proto: AttributeProto, path: Path) -> str:
    """Returns the attribute's name."""
    notes, start = take_notes(scanner), scanner.start
    name = proto.name = scanner.name("the name of an attribute")
    kind = _declared_kind(scanner) if scanner.token == ":" else None
    scanner.expect("=", "after the attribute's name")
    if scanner.token == "@":
        scanner.advance()
        proto.ref_attr_name = scanner.name("the name of the function's attribute after `@`")
    elif scanner.token == "[":
        kind = _list_value(scanner, proto, kind, path)
    else:
        kind = _single_value(scanner, proto, kind, path)
    if kind:
        proto.type = kind.code
    scanner.mark_span(path, start)
    if notes:
        apply_notes(scanner, notes, proto, path)
        if not proto.type:
            proto.ClearField("type")
    return name


def _declared_kind(scanner: Scanner) -> AttributeKind:
    scanner.advance()
    if scanner.token in KINDS:
        return KINDS[scanner.advance()]
    if scanner.kind != WORD:
        mistake = scanner.unexpected("the attribute's type, such as `int`")
        if isinstance(mistake, Mistake):
            mistake.hint = "an attribute is written `name = value` or `name: type = value`"
        raise mistake
    message = f"unknown attribute type {shown(scanner.token)}"
    raise Mistake(scanner.start, message, suggest(scanner.token, KINDS))


def _value_kind(scanner: Scanner) -> str:
    """The kind of the value that starts here. Any type counts as "tensor" until it is read."""
    token = scanner.token
    if scanner.kind == NUMBER:
        return "int" if numbers.is_integer(token) else "float"
    if token in ("(", "=>"):
        return "graph"
    if token == "@":
        raise Mistake(scanner.start, "a reference cannot be an item of a list")
    if scanner.kind not in (WORD, QUOTED):
        raise scanner.unexpected("a value")
    following = scanner.peek()
    if token in TYPE_CONSTRUCTORS and following == "(":
        return "graph" if arrow_follows_brackets(scanner) else "type_proto"
    if following in ("(", "=>") and (token != "tensor" or arrow_follows_brackets(scanner)):
        return "graph"
    if scanner.kind == QUOTED:
        return "string"
    if token in DTYPES:
        return "tensor"
    if token in BOOLEANS or NON_FINITE(token):
        return "int" if token in BOOLEANS else "float"
    if following in ("[", "{", "("):
        raise parse_types.unknown_type(scanner)
    if following not in (",", ">", "]", ""):
        scanner.advance()
        raise scanner.unexpected("`(` after the name of a graph")
    hint = f'strings need quotes: "{token[:40]}"; a function\'s attribute is `@{token[:40]}`'
    raise Mistake(scanner.start, f"expected a value, found {shown(token)}", hint)


def _mismatch(start: int, expected: str, found: str) -> Mistake:
    return Mistake(start, f"expected a value of type `{expected}`, found one of type `{found}`")


def _single_value(
    scanner: Scanner, proto: AttributeProto, declared: AttributeKind | None, path: Path
) -> AttributeKind:
    notes, start = take_notes(scanner), scanner.start
    found = _value_kind(scanner)
    if notes and found in ("int", "float", "string"):
        raise Mistake(notes[0].offset, "this structured comment belongs above the attribute")
    if found == "float" or (found == "int" and declared is KINDS["float"]):
        proto.f, found = numbers.number(scanner, FLOAT), "float"
    elif found == "int":
        proto.i = numbers.number(scanner, INT)
    elif found == "string":
        proto.s = scanner.string().encode()
    else:
        found = _message_value(
            scanner, found, notes, lambda kind: (getattr(proto, kind.field), (*path, kind.field))
        )
    if declared and declared.name != found:
        raise _mismatch(start, declared.name, found)
    return KINDS[found]


def _message_value(
    scanner: Scanner, found: str, notes: Notes, slot: Callable[[AttributeKind], tuple[Any, Path]]
) -> str:
    """Reads a graph, a tensor or a type into the message that `slot` gives for its kind."""
    start = scanner.start
    if found == "graph":
        graph(scanner, *slot(KINDS[found]), notes)
        return found
    if found == "type_proto":
        message, path = slot(KINDS[found])
        parse_types.type_(scanner, message, path)
        apply_notes(scanner, notes, message, path)
    else:
        code, dims = parse_types.dtype(scanner), parse_types.shape(scanner)
        if scanner.token not in ("{", "=", "[") and scanner.kind not in (WORD, QUOTED):
            found = "type_proto"
        message, path = slot(KINDS[found])
        if isinstance(message, TensorProto):
            message.data_type = code
            parse_tensors.name_and_data(scanner, message, start, dims, notes, path)
        else:
            parse_types.fill_tensor_type(message.tensor_type, code, dims)
            apply_notes(scanner, notes, message, path)
    scanner.mark_span(path, start)
    return found


def _list_value(
    scanner: Scanner, proto: AttributeProto, declared: AttributeKind | None, path: Path
) -> AttributeKind:
    opened = scanner.start
    if declared and not declared.item:
        message = f"the attribute is declared `{declared.name}`, but its value is a list"
        raise Mistake(opened, message, f"declare it `{_LIST_OF[declared.name].name}`")
    kind = declared or _numbers_kind(scanner)
    if kind and kind.item in ("int", "float"):
        values = numbers.numbers(scanner, "]", INT if kind.item == "int" else FLOAT)
        numbers.store(proto, kind.field, values)
        return kind
    return _other_list(scanner, proto, kind, path)


def _numbers_kind(scanner: Scanner) -> AttributeKind | None:
    first = scanner.peek()
    if not first or not (first[0] in "+-.0123456789" or first in BOOLEANS or NON_FINITE(first)):
        return None
    return KINDS["ints" if numbers.only_integers_follow(scanner) else "floats"]


def _other_list(
    scanner: Scanner, proto: AttributeProto, kind: AttributeKind | None, path: Path
) -> AttributeKind:
    """A list of anything but numbers. Its first item gives the kind, unless that is declared."""
    opened = scanner.start

    def slot(item: AttributeKind) -> tuple[Any, Path]:
        field = _LIST_OF[item.name].field
        return getattr(proto, field).add(), (*path, field, len(getattr(proto, field)) - 1)

    for _ in scanner.items("]"):
        notes, start = take_notes(scanner), scanner.start
        found = _value_kind(scanner)
        if found in ("graph", "tensor", "type_proto"):
            found = _message_value(scanner, found, notes, slot)
        elif notes:
            raise Mistake(notes[0].offset, "this structured comment belongs above the attribute")
        elif found == "string":
            proto.strings.append(scanner.string().encode())
        kind = kind or _LIST_OF[found]
        if found != kind.item:
            raise _mismatch(start, kind.item, found)
    if kind is None:
        hint = f"write `{proto.name[:40]}: ints = []`"
        raise Mistake(opened, "an empty list needs a declared type", hint)
    return kind
