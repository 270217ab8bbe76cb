"""Prints models and functions in the one canonical layout, and is the way into any other part."""

from typing import Any, Final, final

from google.protobuf.message import EncodeError
from mypy_extensions import i64, mypyc_attr

from opforge._base.diagnostics import OpforgeError
from opforge._text import fields, print_graphs
from opforge._text.decimals import write_integer
from opforge._text.fields import SIZED, VARINT, Function, MessageKind, Model, Opset, ValueInfo
from opforge._text.layout import WIDTH, Comments, Item, Page
from opforge._text.print_graphs import AttributeItem, GraphItem, NodeItem
from opforge._text.print_notes import write_notes
from opforge._text.print_tensors import TensorItem, write_entry
from opforge._text.print_types import NameItem, TypeItem, ValueItem, has_text, too_deep
from opforge._text.syntax import END, FUNCTION_HEADER, MESSAGE_DEPTH, MODEL_HEADER, Path
from opforge._text.wire import Message, Writer, bit, bits, message_at

# The fields that the grammar always has a place for. The rest go into structured comments.
_SHOWN_OF_MODEL: Final[i64] = bits(Model.GRAPH, Model.FUNCTIONS, *MODEL_HEADER.values())
_SHOWN_OF_FUNCTION: Final[i64] = bits(
    *(Function.NAME, Function.ATTRIBUTE, Function.ATTRIBUTE_PROTO, *FUNCTION_HEADER.values()),
    *(Function.INPUT, Function.OUTPUT, Function.VALUE_INFO, Function.NODE),
)
_WHOLE_FILES: Final = ("ModelProto", "FunctionProto", "GraphProto")
_PARTS: Final = ("NodeProto", "AttributeProto", "TensorProto", "TypeProto", "ValueInfoProto")


def print_pieces(proto: Any, comments: Comments | None = None) -> list[str]:
    """The text in pieces, so that a large model can be written without joining them."""
    return _printed(Page(comments or Comments(), True), proto)


def appearance(proto: Any) -> list[str]:
    """What the text of a message says apart from its structured comments."""
    return _printed(Page(Comments(), False), proto)


def _printed(page: Page, proto: Any) -> list[str]:
    kind: str = type(proto).__name__
    if kind not in _WHOLE_FILES and kind not in _PARTS:
        raise TypeError(f"cannot print a {kind} as ONNX text")
    wire = _wire_form(proto, 0)
    try:
        _root(page, kind, message_at(wire, 0, len(wire)))
    except UnicodeDecodeError as error:
        raise OpforgeError(f"cannot print {error.object[:60]!r}: it is not UTF-8") from None
    if kind in _WHOLE_FILES:
        page.above((END,), 0)
        page.newline(0)
    page.flush()
    # Every line begins with its line break, and the first needs none.
    page.pieces[0] = page.pieces[0][1:]
    return page.pieces


def _wire_form(proto: Any, depth: int) -> bytes:
    """protobuf refuses a message of more than 2 GiB, so such a one is put together from parts."""
    try:
        wire: bytes = proto.SerializePartialToString()
        return wire
    except (EncodeError, ValueError):
        if depth > MESSAGE_DEPTH:
            raise too_deep() from None
    parts: list[bytes] = []
    for field, value in proto.ListFields():
        if field.message_type is None:
            parts.append(_plain_field(type(proto)(**{field.name: value})))
            continue
        for child in [value] if hasattr(value, "ListFields") else value:
            head, part = Writer(), _wire_form(child, depth + 1)
            head.integer(field.number << 3 | SIZED, len(part))
            parts += [head.take(0), part]
    return b"".join(parts)


def _plain_field(holder: Any) -> bytes:
    try:
        wire: bytes = holder.SerializePartialToString()
    except (EncodeError, ValueError):
        raise OpforgeError("cannot print it: a tensor is larger than protobuf's 2 GiB") from None
    return wire


def _root(page: Page, kind: str, message: Message) -> None:
    if kind == "ModelProto":
        _header(page, message, fields.MODEL, MODEL_HEADER, _SHOWN_OF_MODEL, ())
        page.line(GraphItem(("graph",), message.child(Model.GRAPH), 1, False), 0)
        for index, function in enumerate(message.children(Model.FUNCTIONS)):
            page.newline(0)
            _function(page, function, ("functions", index), 1)
    elif kind == "FunctionProto":
        _function(page, message, (), 0)
    elif kind == "GraphProto":
        # A graph that has a comment for its name may be a subgraph.
        page.line(GraphItem((), message, 0, not page.with_notes), 0)
    elif kind == "NodeProto":
        page.line(NodeItem((), message, 0), 0)
    elif kind == "AttributeProto":
        page.line(AttributeItem((), message, 0), 0)
    elif kind == "TensorProto":
        page.line(TensorItem((), message, False), 0)
    else:
        page.line(TypeItem((), message, 0) if kind == "TypeProto" else ValueItem((), message, 0), 0)


def _header(
    page: Page, owner: Message, kind: MessageKind, keys: dict[str, int], shown: i64, path: Path
) -> None:
    imports = owner.children(keys["opset_import"])
    # Where a domain is imported at two versions, onnx goes by the last.
    last = {entry.string(Opset.DOMAIN): entry.integer(Opset.VERSION) for entry in imports}
    kept = [one for one in imports if one.integer(Opset.VERSION) == last[one.string(Opset.DOMAIN)]]
    if len(kept) < len(imports):
        shown &= ~bit(keys["opset_import"])
    page.above(path, 0)
    size = page.size()
    write_notes(page, owner, kind, shown, 0)
    present = [key for key, tag in keys.items() if owner.find(tag)]
    if kind is fields.MODEL and page.size() > size and not present:
        # Without a header, the model's notes would be the graph's.
        present = ["ir_version"]
    if present:
        entries: list[Item] = [_Entry((*path, key), owner, key, keys[key], kept) for key in present]
        page.newline(0)
        page.bracketed(b"<>", entries, (*path, "header"), 0, WIDTH)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class _Entry(Item):
    """One key of a header."""

    def __init__(
        self, path: Path, owner: Message, key: str, tag: i64, imports: list[Message]
    ) -> None:
        self.path = path
        self.owner = owner
        self.key = key
        self.tag = tag
        self.imports = imports

    def write(self, page: Page, indent: i64) -> bool:
        page.put(f"{self.key}: ".encode())
        if self.tag & 7 == VARINT:
            write_integer(page.buffer, self.owner.integer(self.tag))
            return True
        if self.key not in ("opset_import", "metadata_props"):
            page.string(self.owner, self.tag)
            return True
        start = page.open_words(b"[]")
        for entry in self.imports if self.key == "opset_import" else self.owner.children(self.tag):
            page.word()
            if self.key == "opset_import":
                page.string(entry, Opset.DOMAIN)
                page.put(b" : ")
                write_integer(page.buffer, entry.integer(Opset.VERSION))
            else:
                write_entry(page, entry)
        return page.close_words(start, b"[]", indent)


def _function(page: Page, function: Message, path: Path, depth: i64) -> None:
    _header(page, function, fields.FUNCTION, FUNCTION_HEADER, _SHOWN_OF_FUNCTION, path)
    page.line(_FunctionItem(path, function, depth), 0)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class _FunctionItem(Item):
    """What follows a function's header."""

    def __init__(self, path: Path, function: Message, depth: i64) -> None:
        self.path = (*path, "name")
        self.own_path = path
        self.function = function
        self.depth = depth

    def write(self, page: Page, indent: i64) -> bool:
        function, path, depth, start = self.function, self.own_path, self.depth, page.size()
        page.name(function, Function.NAME)
        head = page.width(start)
        attributes: list[Item] = [
            NameItem((*path, "attribute", index), name, False)
            for index, name in enumerate(_strings(function, Function.ATTRIBUTE))
        ]
        attributes += print_graphs.attribute_items(
            page, function, Function.ATTRIBUTE_PROTO, path, "attribute_proto", depth
        )
        if attributes:
            page.put(b" ")
            listed = page.bracketed(b"<>", attributes, (*path, "attribute"), 0, WIDTH - head - 1)
            head = head + 1 + listed if listed >= 0 else -1
        # Types go with the parameters for as long as that keeps value_info in its order.
        infos, typed = function.children(Function.VALUE_INFO), 0
        parameters: dict[str, list[Item]] = {"input": [], "output": []}
        for role, items in parameters.items():
            tag = Function.INPUT if role == "input" else Function.OUTPUT
            for index, name in enumerate(_strings(function, tag)):
                if typed < len(infos) and _gives_type(infos[typed], name):
                    items.append(ValueItem((*path, role, index), infos[typed], depth + 1))
                    typed += 1
                else:
                    items.append(NameItem((*path, role, index), name, True))
        print_graphs.write_signature(page, head, parameters["input"], parameters["output"], path, 0)
        declared = print_graphs.value_items(
            page, function, Function.VALUE_INFO, path, "value_info", depth
        )
        print_graphs.write_body(page, declared[typed:], function, Function.NODE, path, depth, 0)
        return False


def _gives_type(info: Message, name: str) -> bool:
    return info.string(ValueInfo.NAME) == name and has_text(info.child(ValueInfo.TYPE))


def _strings(message: Message, tag: i64) -> list[str]:
    found, more = [], message.find(tag)
    while more:
        found.append(message.data[message.start : message.end].decode())
        more = message.next(tag)
    return found
