"""Prints models, functions, graphs, nodes and attributes in the one canonical layout."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import count
from typing import Any

import numpy as np
from google.protobuf.message import EncodeError, Message
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    OperatorSetIdProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
)

from opforge._base.diagnostics import OpforgeError
from opforge._text import print_values as values
from opforge._text.layout import ATTRIBUTES_WIDTH, STEP, WIDTH, Comments, Item, Text, joined, pieces
from opforge._text.memo import Memo
from opforge._text.notes import write_notes
from opforge._text.print_calls import Call, calls, operator_text
from opforge._text.syntax import (
    END,
    FUNCTION_HEADER,
    GRAPH_LEVELS,
    KIND_OF,
    MODEL_HEADER,
    TYPE_WORDS,
    Path,
    is_identifier,
    quoted,
    spelled,
)
from opforge._text.wire import after_name, batches, split_nodes

Printable = (
    ModelProto | GraphProto | FunctionProto | NodeProto | AttributeProto | TensorProto | TypeProto
)

# The fields that the grammar always has a place for. The rest go into structured comments.
SHOWN: dict[type[Message], frozenset[str]] = {
    ModelProto: frozenset({*MODEL_HEADER, "graph", "functions"}),
    FunctionProto: frozenset(
        {*FUNCTION_HEADER, "name", "attribute", "attribute_proto"}
        | {"input", "output", "value_info", "node"}
    ),
    GraphProto: frozenset({"name", "input", "output", "initializer", "value_info", "node"}),
    NodeProto: frozenset({"name", "output", "domain", "op_type", "overload", "attribute", "input"}),
    ValueInfoProto: frozenset({"name", "type"}),
}

# Fewer new calls than this are quicker one by one.
_SEVERAL = 8
_READ_AS_NUMBER = re.compile(r"(?:inf|infinity|nan)(?:_|$)", re.IGNORECASE)


def print_pieces(proto: Printable, comments: Comments | None = None) -> list[str]:
    """The text in pieces, so that a large model can be written without joining them."""
    try:
        return Printer(comments or Comments()).root(proto)
    except UnicodeDecodeError as error:
        raise OpforgeError(f"cannot print {error.object[:60]!r}: it is not UTF-8") from None
    except EncodeError:
        raise OpforgeError(
            "cannot print it: a node is too large or too deep for protobuf"
        ) from None


def appearance(message: Message) -> str:
    """What the text of a message says apart from its structured comments."""
    printer = Printer(Comments(), with_notes=False)
    if isinstance(message, ModelProto | FunctionProto):
        return "".join(printer.root(message))
    return "".join(pieces(printer.item(message, (), "").text))


class Printer:
    def __init__(self, comments: Comments, *, with_notes: bool = True) -> None:
        self.comments = comments
        self.with_notes = with_notes
        # Text by the wire form of a value or a node, less its names.
        self._types: Memo[bytes, tuple[str, list[str]]] = Memo()
        self._calls_by_indent: dict[str, Memo[bytes, Call]] = defaultdict(Memo)

    def notes(self, message: Message, shown: Set[str], always: str = "") -> list[str]:
        hidden = {field.name for field, _ in message.ListFields()} - shown
        return (
            write_notes(message, hidden, always) if (hidden or always) and self.with_notes else []
        )

    def root(self, proto: Printable) -> list[str]:
        if isinstance(proto, ModelProto):
            text = self.model(proto)
        elif isinstance(proto, FunctionProto):
            text = self.function(proto, ())
        elif isinstance(proto, GraphProto):
            text = self.comments.block([self.graph(proto, (), "", nested=False)], "")
        else:
            text = self.comments.block([self.item(proto, (), "")], "")
        if isinstance(proto, ModelProto | FunctionProto | GraphProto):
            text += self.comments.above((END,), ""), "\n"
        # Every line begins with its line break, and the first needs none.
        flat = pieces(text)
        first = next(index for index, piece in enumerate(flat) if piece)
        flat[first] = flat[first][1:]
        return flat

    def item(self, message: Message, path: Path, indent: str) -> Item:
        match message:
            case TensorProto():
                return self.tensor(message, values.tensor_name(message), path, indent)
            case GraphProto():
                return self.graph(message, path, indent, nested=True)
            case TypeProto():
                text, exact = values.type_text(message, path)
                return Item(text, path, () if exact else self.notes(message, set()))
            case AttributeProto():
                return self.attribute(message, path, indent)
            case NodeProto():
                (head,), (inputs,), _ = split_nodes([message])
                return self.node(message, (head, inputs, b""), path, indent)
            case ValueInfoProto():
                return self.value_info(message, path)
        raise TypeError(f"cannot print a {type(message).__name__} as ONNX text")

    def model(self, model: ModelProto) -> list[Text]:
        graph = self.graph(model.graph, ("graph",), "", nested=False)
        text = self.headed(model, MODEL_HEADER, (), graph)
        for index, function in enumerate(model.functions):
            text += "\n", self.function(function, ("functions", index))
        return text

    def headed(
        self, proto: ModelProto | FunctionProto, keys: Sequence[str], path: Path, body: Item
    ) -> list[Text]:
        """A header over a graph or a function."""
        present = {field.name: value for field, value in proto.ListFields()}
        shown = SHOWN[type(proto)]
        if "opset_import" in present:
            present["opset_import"] = _without_conflicts(proto.opset_import)
            if len(present["opset_import"]) < len(proto.opset_import):
                shown -= {"opset_import"}
        notes = self.notes(proto, shown)
        if isinstance(proto, ModelProto) and notes and not present.keys() & keys:
            # Without a header, the model's notes would be the graph's.
            present["ir_version"] = 0
        entries = [
            Item(joined(f"{key}: ", _header_value(key, present[key])), (*path, key))
            for key in keys
            if key in present
        ]
        text: list[Text] = [self.comments.above(path, "", notes)]
        if entries:
            text += "\n", self.comments.bracketed("<>", entries, (*path, "header"), "", WIDTH)
        return text + self.comments.block([body], "")

    def function(self, function: FunctionProto, path: Path) -> list[Text]:
        attributes = [
            Item(spelled(name), (*path, "attribute", index))
            for index, name in enumerate(function.attribute)
        ] + self.attribute_items(function.attribute_proto, (*path, "attribute_proto"), STEP)
        head: Text = spelled(function.name)
        if attributes:
            room = WIDTH - len(head) - 1
            listed = self.comments.bracketed("<>", attributes, (*path, "attribute"), "", room)
            head = joined(f"{head} ", listed)
        # Types go with the parameters for as long as that keeps value_info in its order.
        typed = 0
        parameters: dict[str, list[Item]] = {"input": [], "output": []}
        for role, items in parameters.items():
            for index, name in enumerate(getattr(function, role)):
                place = (*path, role, index)
                info = function.value_info[typed] if typed < len(function.value_info) else None
                if info is not None and info.name == name and values.type_text(info.type, place)[0]:
                    items.append(self.value_info(info, place))
                    typed += 1
                else:
                    items.append(Item(_untyped(name), place))
        declared = self.value_infos(function.value_info, (*path, "value_info"))[typed:]
        signature = self.signature(head, parameters["input"], parameters["output"], path, "")
        body = Item([signature, self.body(declared, function.node, path, "")], (*path, "name"))
        return self.headed(function, FUNCTION_HEADER, path, body)

    def graph(self, graph: GraphProto, path: Path, indent: str, *, nested: bool) -> Item:
        values.check_depth(path, GRAPH_LEVELS)
        name = _subgraph_name(spelled(graph.name)) if nested else spelled(graph.name)
        renamed = nested and name != graph.name
        inputs = self.value_infos(graph.input, (*path, "input"))
        outputs = self.value_infos(graph.output, (*path, "output"))
        notes = self.notes(graph, SHOWN[GraphProto], always="name" if renamed else "")
        declared = [
            self.tensor(tensor, spelled(tensor.name), (*path, "initializer", index), indent + STEP)
            for index, tensor in enumerate(graph.initializer)
        ] + self.value_infos(graph.value_info, (*path, "value_info"))
        signature = self.signature(name, inputs, outputs, path, indent)
        return Item([signature, self.body(declared, graph.node, path, indent)], path, notes)

    def signature(
        self, head: Text, inputs: list[Item], outputs: list[Item], path: Path, indent: str
    ) -> Text:
        room = WIDTH - len(indent) - len(" => {")
        taken = len(head) + 1 if isinstance(head, str) else 2
        after = self.comments.inline(outputs, (*path, "output"))
        reserved = len(after) + 2 if after is not None and len(after) + 4 <= room else 1
        left = self.comments.bracketed(
            "()", inputs, (*path, "input"), indent, room - taken - reserved
        )
        room -= taken + len(left) if isinstance(left, str) else 2
        right = self.comments.bracketed("()", outputs, (*path, "output"), indent, room)
        return [head, " ", left, " => ", right]

    def body(
        self, declared: list[Item], nodes: Sequence[NodeProto], path: Path, indent: str
    ) -> list[Text]:
        text: list[Text] = []
        if declared:
            text += " ", self.comments.bracketed("<>", declared, (*path, "value_info"), indent, 0)
        inner, path = indent + STEP, (*path, "node")
        block = self.nodes(nodes, path, inner)
        last = self.comments.above((*path, END), inner)
        return [text, " {", block, last, f"\n{indent}}}" if nodes or last else "}"]

    def value_infos(self, infos: Sequence[ValueInfoProto], path: Path) -> list[Item]:
        return [self.value_info(info, (*path, index)) for index, info in enumerate(infos)]

    def value_info(self, info: ValueInfoProto, path: Path) -> Item:
        name = info.name
        spelling, rest = spelled(name), after_name(info, name)
        if (known := self._types.get(rest)) is None:
            type_text, exact = values.type_text(info.type, (*path, "type"))
            known = type_text, self.notes(info, SHOWN[ValueInfoProto] if exact else {"name"})
            self._types.keep(rest, known)
        type_text, notes = known
        text = f"{type_text} {spelling}" if type_text else _untyped(name)
        return Item(text, path, notes)

    def tensor(self, tensor: TensorProto, name: str, path: Path, indent: str) -> Item:
        text, hidden = values.tensor_text(tensor, name, indent)
        return Item(text, path, write_notes(tensor, hidden) if self.with_notes else ())

    def nodes(self, nodes: Sequence[NodeProto], path: Path, indent: str) -> list[Text]:
        """A node without comments whose call has been printed before takes one look-up."""
        lines: list[Text] = []
        newline, memo, touched = "\n" + indent, self._calls_by_indent[indent], self.comments.touched

        def in_full(index: int, head: str, inputs: str, rest: bytes) -> Text:
            item = self.node(nodes[index], (head, inputs, rest), (*path, index), indent)
            return self.comments.block([item], indent)

        for start, batch in batches(nodes):
            heads, listed, rests = split_nodes(batch)
            if len(rests) >= _SEVERAL and len(new := memo.lacking(rests)) >= _SEVERAL:
                memo.keep_all(calls(new, indent))
            lines += [
                f"{newline}{head}{call[0]}({inputs}){call[1]}"
                if (call := memo.get(rest)) and not (touched and (*path, index) in touched)
                else in_full(index, head, inputs, rest)
                for index, head, inputs, rest in zip(count(start), heads, listed, rests)
            ]
        return lines

    def node(self, node: NodeProto, parts: tuple[str, str, bytes], path: Path, indent: str) -> Item:
        head, inputs, rest = parts
        fields = {field.name: value for field, value in node.ListFields()}
        notes = () if fields.keys() <= SHOWN[NodeProto] else self.notes(node, SHOWN[NodeProto])
        call, memo = operator_text(node), self._calls_by_indent[indent]
        if "attribute" in fields:
            place = (*path, "attribute")
            items = self.attribute_items(fields["attribute"][:], place, indent + STEP)
            listed = self.comments.bracketed("<>", items, place, indent, ATTRIBUTES_WIDTH)
            if not isinstance(listed, str):
                if rest and not notes and path not in self.comments.touched and _is_flat(node):
                    memo.keep(rest, (call, "".join(pieces([" ", listed]))))
                return Item([f"{head}{call}({inputs}) ", listed], path, notes)
            call = f"{call} {listed} "
        if not notes:
            memo.keep(rest, (call, ""))
        return Item(f"{head}{call}({inputs})", path, notes)

    def attribute_items(
        self, attributes: Sequence[AttributeProto], path: Path, indent: str
    ) -> list[Item]:
        return [self.attribute(one, (*path, index), indent) for index, one in enumerate(attributes)]

    def attribute(self, attribute: AttributeProto, path: Path, indent: str) -> Item:
        name, kind = spelled(attribute.name), KIND_OF.get(attribute.type)
        if attribute.HasField("ref_attr_name"):
            declared = f": {kind.name}" if kind else ""
            text = f"{name}{declared} = @{spelled(attribute.ref_attr_name)}"
            shown = {"name", "ref_attr_name", "type" if kind else ""}
            return Item(text, path, self.notes(attribute, shown))
        if kind is None or not _has_literal(attribute, kind.field):
            # onnx reads an empty list of any kind, so one stands in for the value.
            notes = self.notes(attribute, {"name"}, always="type")
            return Item(f"{name}: sparse_tensors = []", path, notes)
        value = getattr(attribute, kind.field)
        if kind.item and (not value or kind.item not in ("int", "float", "string")):
            name += f": {kind.name}"
        literal, exact = self.attribute_value(kind.name, value, (*path, kind.field), indent)
        notes = self.notes(attribute, {"name", "type", kind.field if exact else ""})
        return Item(joined(name + " =", literal), path, notes)

    def attribute_value(self, kind: str, value: Any, path: Path, indent: str) -> tuple[Text, bool]:
        """What follows `=`, and whether it is exact."""
        match kind:
            case "int":
                return f" {value}", True
            case "ints":
                return joined(" ", values.word_list("[]", list(map(str, value[:])), indent)), True
            case "float":
                exact = not (math.isnan(value) and values.has_nan_payload(np.array([value], "f4")))
                return " " + values.float_text(value), exact
            case "floats":
                array = np.array(value[:], "f4")
                text = values.number_list("[]", array, indent)
                return joined(" ", text), not values.has_nan_payload(array)
            case "string":
                words, exact = values.string_words([value])
                return " " + words[0], exact
            case "strings":
                words, exact = values.string_words(value)
                return joined(" ", values.word_list("[]", words, indent)), exact
            case "tensor" | "graph" | "type_proto":
                item = self.item(value, path, indent)
                if item.notes or path in self.comments.before:
                    return self.comments.block([item], indent), True
                return joined(" ", item.text), True
        items = [self.item(one, (*path, index), indent + STEP) for index, one in enumerate(value)]
        return joined(" ", self.comments.bracketed("[]", items, path, indent, WIDTH - 40)), True


def _is_flat(node: NodeProto) -> bool:
    """A subgraph is printed each time, since its place decides whether it is too deep."""
    return not any(one.graphs or one.HasField("g") for one in node.attribute)


def _has_literal(attribute: AttributeProto, field: str) -> bool:
    match field:
        case "sparse_tensor" | "sparse_tensors":
            return False
        case "t" | "g":
            return attribute.HasField(field)
        case "tp" | "type_protos":
            types = [attribute.tp] if field == "tp" else attribute.type_protos
            return all(values.type_text(one, ())[0] for one in types)
    return True


def _untyped(name: str) -> str:
    return quoted(name) if name in TYPE_WORDS else spelled(name)


def _subgraph_name(name: str) -> str:
    """onnx takes a quoted name for a string, and a few plain ones for a type or a number."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", name.strip('"'))
    fits = is_identifier(name) and name not in TYPE_WORDS and not _READ_AS_NUMBER.match(name)
    return name if fits else f"_{name}"


def _without_conflicts(imports: Sequence[OperatorSetIdProto]) -> list[OperatorSetIdProto]:
    """Where a domain is imported at two versions, onnx goes by the last."""
    last = {entry.domain: entry.version for entry in imports}
    return [entry for entry in imports if entry.version == last[entry.domain]]


def _header_value(key: str, value: Any) -> Text:
    match key:
        case "opset_import":
            words = [f"{quoted(entry.domain)} : {entry.version}" for entry in value]
            return values.word_list("[]", words, STEP)
        case "metadata_props":
            return values.word_list("[]", values.entry_words(value), STEP)
    return str(value) if isinstance(value, int) else quoted(value)
