"""Shorthands, and what it means for a proto to survive."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf.message import Message
from onnx import numpy_helper

from opforge import text
from opforge._text.document import parse_document
from opforge._text.format import format_document

CASES = Path(__file__).parent / "cases"
HEADER = '<ir_version: 10, opset_import: ["" : 21]>'
DATA_FIELDS = ("float_data", "double_data", "int32_data", "int64_data", "uint64_data", "raw_data")
SAMPLES = [
    path.read_text(encoding="utf-8-sig", errors="ignore")
    for path in sorted(CASES.glob("text/*"))
    if "nest" not in path.name and "utf16" not in path.name and path.stat().st_size
] + [
    text.to_text(onnx.load(path, load_external_data=False))
    for path in sorted(CASES.glob("roundtrip/*"))
]
TOKEN = re.compile(r'"(?:[^"\\]|\\[\s\S])*"|#@proto.*\n|#.*|=>|[-+.\w]+|\S')
INSERTS = [*'(){}[]<>,=:@.?"#\\\n\r\0é', "=>", "float", "seq(", "-", "1e99", "#@proto ", "9" * 30]


def mutated(source, dice):
    for _ in range(dice.randint(1, 3)):
        start = dice.randint(0, len(source))
        end = start + dice.randint(0, 6)
        source = source[:start] + dice.choice(["", *INSERTS]) + source[end:]
    return source


def normalized(proto):
    """A copy in which tensor data has one form, and an empty scalar is the same as none."""
    copy = type(proto)()
    copy.CopyFrom(proto)
    _normalize(copy)
    return copy


def _normalize(message):
    if isinstance(message, onnx.TensorProto):
        _store_raw(message)
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                _normalize(child)
        elif value in ("", b"", 0) and not field.containing_oneof:
            message.ClearField(field.name)


def _store_raw(tensor):
    if tensor.data_location or tensor.data_type == onnx.TensorProto.STRING:
        return
    try:
        array = numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError):
        return
    for field in DATA_FIELDS:
        tensor.ClearField(field)
    tensor.raw_data = np.ascontiguousarray(array).tobytes()


def assert_same(actual, expected):
    actual, expected = normalized(actual), normalized(expected)
    if actual.SerializeToString() != expected.SerializeToString():
        assert str(actual)[:20_000] == str(expected)[:20_000]
        raise AssertionError("the protos differ in bits that their text does not show")


def format_text(source):
    return format_document(parse_document(source, "test"))


def error_of(source, parse=text.parse_model):
    with pytest.raises(text.ParseError) as caught:
        parse(source)
    return caught.value


def in_graph(nodes):
    """A model whose nodes start on line 3."""
    return f"{HEADER}\ng (float[2] x) => (float[2] y) {{\n{nodes}\n}}\n"
