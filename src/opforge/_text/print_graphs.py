"""Prints what holds one another: graphs, nodes and attributes.

Each has a `depth`, which counts the messages around it.
"""

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, mypyc_attr

from opforge._text import fields, print_tensors
from opforge._text.decimals import write_float32, write_integer
from opforge._text.fields import Attribute, Graph, Node
from opforge._text.layout import ATTRIBUTES_WIDTH, SHORT, STEP, WIDTH, Item, Page
from opforge._text.listed import FEW, Numbers, is_odd_nan
from opforge._text.print_notes import write_notes
from opforge._text.print_tensors import TensorItem
from opforge._text.print_types import TypeItem, ValueItem, has_text, too_deep
from opforge._text.storage import STORAGE
from opforge._text.syntax import (
    DEEPEST_GRAPH,
    DTYPES,
    END,
    FLOAT,
    FLOATS,
    GRAPH,
    INT,
    INTS,
    SPARSE_TENSOR,
    STRING,
    TENSOR,
    TYPE,
    AttributeKind,
    Path,
    kind_of,
    subgraph_name,
)
from opforge._text.wire import Message, bit, bits, copy

# The fields that the grammar always has a place for. The rest go into structured comments.
_SHOWN_OF_GRAPH: Final[i64] = bits(
    Graph.INPUT, Graph.OUTPUT, Graph.INITIALIZER, Graph.VALUE_INFO, Graph.NODE
)
_SHOWN_OF_NODE: Final[i64] = bits(
    Node.NAME, Node.OUTPUT, Node.DOMAIN, Node.OP_TYPE, Node.OVERLOAD, Node.ATTRIBUTE, Node.INPUT
)
# A list of tensors or types stays on its line up to this length.
_MESSAGES_WIDTH: Final = 60
_FLOAT_STORAGE: Final = STORAGE[DTYPES["float"]]


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class GraphItem(Item):
    def __init__(self, path: Path, graph: Message, depth: i64, is_nested: bool) -> None:
        if depth > DEEPEST_GRAPH:
            raise too_deep()
        self.path = path
        self.graph = graph
        self.depth = depth
        name = graph.string(Graph.NAME)
        self.name = subgraph_name(name) if is_nested else name
        self.is_renamed = self.name != name

    def write_notes(self, page: Page, indent: i64) -> None:
        if self.is_renamed:
            write_notes(page, self.graph, fields.GRAPH, _SHOWN_OF_GRAPH, indent, "name")
        else:
            write_notes(page, self.graph, fields.GRAPH, _SHOWN_OF_GRAPH | bit(Graph.NAME), indent)

    def write(self, page: Page, indent: i64) -> bool:
        if page.is_trying:
            return False
        graph, path, depth, start = self.graph, self.path, self.depth, page.size()
        name = self.name.encode()
        page.spelled(name, 0, len(name))
        inputs = value_items(page, graph, Graph.INPUT, path, "input", depth)
        outputs = value_items(page, graph, Graph.OUTPUT, path, "output", depth)
        write_signature(page, page.width(start), inputs, outputs, path, indent)
        declared = value_items(page, graph, Graph.VALUE_INFO, path, "value_info", depth)
        if graph.find(Graph.INITIALIZER):
            initializers: list[Item] = [
                TensorItem(page.step(path, "initializer", index), tensor, True)
                for index, tensor in enumerate(graph.children(Graph.INITIALIZER))
            ]
            declared = initializers + declared
        write_body(page, declared, graph, Graph.NODE, path, depth, indent)
        return False


def value_items(
    page: Page, owner: Message, tag: i64, path: Path, field: str, depth: i64
) -> list[Item]:
    items: list[Item] = []
    more = owner.find(tag)
    while more:
        items.append(ValueItem(page.step(path, field, len(items)), owner.inner(), depth + 1))
        more = owner.next(tag)
    return items


def write_signature(
    page: Page, head: i64, inputs: list[Item], outputs: list[Item], path: Path, indent: i64
) -> None:
    """`head` is the width of what stands before it, or -1 if that took several lines."""
    page.put(b" ")
    room, taken, start = WIDTH - indent - len(" => {"), head + 1, page.size()
    if head < 0:
        taken = 2
    reserved = page.inline(b"()", outputs, page.step(path, "output"), room - 2)
    page.buffer.truncate(start)
    if not 0 <= reserved <= room - 2:
        reserved = 1
    left = page.bracketed(b"()", inputs, page.step(path, "input"), indent, room - taken - reserved)
    if left < 0:
        room -= 2
    else:
        room -= taken + left
    page.put(b" => ")
    page.bracketed(b"()", outputs, page.step(path, "output"), indent, room)


def write_body(
    page: Page, declared: list[Item], owner: Message, tag: i64, path: Path, depth: i64, indent: i64
) -> None:
    if declared:
        page.put(b" ")
        page.block(b"<>", declared, page.step(path, "value_info"), indent)
    page.put(b" {")
    count: i64 = 0
    more = owner.find(tag)
    while more:
        page.line(NodeItem(page.step(path, "node", count), owner.inner(), depth + 1), indent + STEP)
        count += 1
        more = owner.next(tag)
    size = page.size()
    page.above(page.step(page.step(path, "node"), END), indent + STEP)
    if count or page.size() > size:
        page.newline(indent)
    page.put(b"}")


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class NodeItem(Item):
    def __init__(self, path: Path, node: Message, depth: i64) -> None:
        self.path = path
        self.node = node
        self.depth = depth

    def write_notes(self, page: Page, indent: i64) -> None:
        write_notes(page, self.node, fields.NODE, _SHOWN_OF_NODE, indent)

    def write(self, page: Page, indent: i64) -> bool:
        """Attributes that take several lines follow the inputs."""
        node = self.node
        if node.find(Node.NAME):
            page.put(b"[")
            page.spelled(node.data, node.start, node.end)
            page.put(b"] ")
        page.put(b" = " if self._write_names(page, Node.OUTPUT) else b"= ")
        if node.find_filled(Node.DOMAIN):
            page.dotted(node, Node.DOMAIN)
            page.put(b".")
        page.name(node, Node.OP_TYPE)
        if node.find(Node.OVERLOAD):
            page.put(b":")
            page.spelled(node.data, node.start, node.end)
        if not node.find(Node.ATTRIBUTE):
            self._write_inputs(page)
            return True
        items = attribute_items(page, node, Node.ATTRIBUTE, self.path, "attribute", self.depth)
        path, start = page.step(self.path, "attribute"), page.size()
        page.put(b" ")
        if page.inline(b"<>", items, path, ATTRIBUTES_WIDTH) >= 0:
            page.put(b" ")
            self._write_inputs(page)
            return True
        page.buffer.truncate(start)
        self._write_inputs(page)
        page.put(b" ")
        page.block(b"<>", items, path, indent)
        return False

    def _write_inputs(self, page: Page) -> None:
        page.put(b"(")
        self._write_names(page, Node.INPUT)
        page.put(b")")

    def _write_names(self, page: Page, tag: i64) -> bool:
        node = self.node
        found = more = node.find(tag)
        while more:
            page.spelled(node.data, node.start, node.end)
            more = node.next(tag)
            if more:
                page.comma()
        return found


def attribute_items(
    page: Page, owner: Message, tag: i64, path: Path, field: str, depth: i64
) -> list[Item]:
    items: list[Item] = []
    more = owner.find(tag)
    while more:
        place = page.step(path, field, len(items))
        items.append(AttributeItem(place, owner.inner(), depth + 1))
        more = owner.next(tag)
    return items


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class AttributeItem(Item):
    def __init__(self, path: Path, attribute: Message, depth: i64) -> None:
        self.path = path
        self.attribute = attribute
        # A tensor, graph or type, kept since an attribute may be written twice.
        self._value: Item | None = None
        self.depth = depth
        kind = kind_of(attribute.integer(Attribute.TYPE))
        self.is_reference = attribute.find(Attribute.REF_ATTR_NAME)
        # Its kind, where the text can show that.
        self.kind = kind if self.is_reference or _has_literal(attribute, kind) else None
        self.is_exact = self.is_reference or _is_exact(attribute, kind)

    def write_notes(self, page: Page, indent: i64) -> None:
        kind, shown = self.kind, bit(Attribute.NAME)
        if kind is not None:
            shown |= bit(Attribute.TYPE)
        if self.is_reference:
            shown |= bit(Attribute.REF_ATTR_NAME)
        elif kind is not None and self.is_exact:
            shown |= bit(kind.tag)
        always = "type" if kind is None and not self.is_reference else ""
        write_notes(page, self.attribute, fields.ATTRIBUTE, shown, indent, always)

    def write(self, page: Page, indent: i64) -> bool:
        attribute, kind = self.attribute, self.kind
        page.name(attribute, Attribute.NAME)
        if kind is not None and (self.is_reference or _needs_declaring(attribute, kind)):
            page.put(b": ")
            page.put(kind.name.encode())
        if self.is_reference:
            page.put(b" = @")
            page.name(attribute, Attribute.REF_ATTR_NAME)
            return True
        if kind is None:
            # onnx reads an empty list of any kind, so one stands in for the value.
            page.put(b": sparse_tensors = []")
            return True
        page.put(b" =")
        if kind is TENSOR or kind is GRAPH or kind is TYPE:
            return self._write_message(page, kind, indent)
        page.put(b" ")
        if kind.item is not None:
            return self._write_list(page, kind, kind.item, indent)
        if kind is INT:
            write_integer(page.buffer, attribute.integer(Attribute.I))
        elif not attribute.find(kind.tag):
            page.put(b"0.0" if kind is FLOAT else b'""')
        elif kind is FLOAT:
            write_float32(page.buffer, attribute.data, attribute.start)
        else:
            print_tensors.write_string(page, attribute, self.is_exact)
        return True

    def _write_message(self, page: Page, kind: AttributeKind, indent: i64) -> bool:
        """It starts a new line if it has a comment above it."""
        if kind is GRAPH and page.is_trying:
            return False
        path, size, item = page.step(self.path, kind.field), page.size(), self._value
        if item is None:
            message = self.attribute.child(kind.tag)
            item = self._value = _message_item(kind, path, message, self.depth + 1)
        page.above(path, indent)
        item.write_notes(page, indent)
        if page.size() == size:
            page.put(b" ")
            return item.write(page, indent)
        if not page.is_trying:
            page.finish_line(item, indent)
        return False

    def _write_list(self, page: Page, kind: AttributeKind, of: AttributeKind, indent: i64) -> bool:
        attribute = self.attribute
        # Each item takes a character, a comma and a space.
        if page.is_trying and 3 * attribute.repeats >= SHORT:
            return False
        if kind is FLOATS and attribute.repeats >= FEW:
            return print_tensors.write_numbers(page, b"[]", _floats(attribute), indent)
        if of is STRING:
            return print_tensors.write_strings(
                page, b"[]", attribute, kind.tag, self.is_exact, indent
            )
        if kind is INTS or kind is FLOATS:
            start, more = page.open_words(b"[]"), attribute.find(kind.tag)
            while more:
                if page.gives_up(start):
                    return False
                page.word()
                if kind is INTS:
                    write_integer(page.buffer, attribute.value)
                else:
                    write_float32(page.buffer, attribute.data, attribute.start)
                more = attribute.next(kind.tag)
            return page.close_words(start, b"[]", indent)
        items = [
            _message_item(of, page.step(self.path, kind.field, index), message, self.depth + 1)
            for index, message in enumerate(attribute.children(kind.tag))
        ]
        path = page.step(self.path, kind.field)
        return page.bracketed(b"[]", items, path, indent, _MESSAGES_WIDTH) >= 0


def _message_item(kind: AttributeKind, path: Path, message: Message, depth: i64) -> Item:
    if kind is GRAPH:
        return GraphItem(path, message, depth, True)
    return TensorItem(path, message, False) if kind is TENSOR else TypeItem(path, message, depth)


def _has_literal(attribute: Message, kind: AttributeKind | None) -> bool:
    if kind is None or kind is SPARSE_TENSOR or kind.item is SPARSE_TENSOR:
        return False
    if kind is TENSOR or kind is GRAPH:
        return attribute.find(kind.tag)
    if kind is TYPE:
        return has_text(attribute.child(Attribute.TP))
    return kind.item is not TYPE or all(has_text(one) for one in attribute.children(kind.tag))


def _is_exact(attribute: Message, kind: AttributeKind | None) -> bool:
    """Whether the text of its numbers or strings says it all."""
    if kind is None:
        return False
    if kind is STRING or kind.item is STRING:
        return print_tensors.are_utf8(attribute, kind.tag)
    more = (kind is FLOAT or kind is FLOATS) and attribute.find(kind.tag)
    while more:
        if is_odd_nan(attribute.data, attribute.start):
            return False
        more = attribute.next(kind.tag)
    return True


def _needs_declaring(attribute: Message, kind: AttributeKind) -> bool:
    """Whether it is a list whose kind onnx cannot tell from its first item."""
    of = kind.item
    if of is INT or of is FLOAT or of is STRING:
        return not attribute.find(kind.tag)
    return of is not None


def _floats(attribute: Message) -> Numbers:
    packed, more = BytesWriter(), attribute.find(Attribute.FLOATS)
    while more:
        copy(packed, attribute.data, attribute.start, attribute.end)
        more = attribute.next(Attribute.FLOATS)
    return Numbers(_FLOAT_STORAGE, packed.getvalue(), 0, len(packed) // 4)
