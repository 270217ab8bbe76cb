"""Fuzzes the parser, the printer and the formatter of ONNX text.

    python -m fuzz.fuzz_text -max_total_time=300 CORPUS tests/text/cases/text

An input must give a short, located ParseError, or else a proto that survives printing, and that
formatting leaves as it is, in text that onnx reads and that formats to itself.
"""

import sys

import atheris
import onnx

with atheris.instrument_imports(include=["opforge"]):
    from opforge import text
    from opforge._text.document import parse_document
    from opforge._text.format import format_document

from tests.text.helpers import assert_same

KINDS = {onnx.ModelProto: "model", onnx.GraphProto: "graph", onnx.FunctionProto: "function"}


def test_one_input(data):
    try:
        document = parse_document(data, "fuzz")
    except text.ParseError as error:
        assert error.line > 0 and error.column > 0 and len(str(error)) < 20_000, error
        return
    parse = f"parse_{KINDS[type(document.proto)]}"
    assert_same(getattr(text, parse)(text.to_text(document.proto)), document.proto)
    formatted = format_document(document)
    assert_same(getattr(text, parse)(formatted), document.proto)
    assert format_document(parse_document(formatted.encode(), "fuzz")) == formatted
    getattr(onnx.parser, parse)(formatted)


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one_input)
    atheris.Fuzz()
