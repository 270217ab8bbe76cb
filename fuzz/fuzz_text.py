"""Fuzzes the parser, the printer and the formatter of ONNX text.

    python -m fuzz.fuzz_text -max_total_time=600 CORPUS tests/text/cases/text
    OPFORGE_UNCOMPILED= python -m fuzz.fuzz_text -runs=0 CORPUS

The first runs the uncompiled form, whose branches atheris can follow. The second has the compiled
form run the inputs that were found.

An input must give a short, located ParseError, or else a proto that survives printing, and that
formatting leaves as it is, in text that onnx reads and that formats to itself. The
tolerant parse must give a document for any input, with errors just where the strict one has them.
"""

import os
import sys

import atheris
import onnx

os.environ.setdefault("OPFORGE_UNCOMPILED", "1")
with atheris.instrument_imports(include=["opforge"]):
    from opforge import text
    from opforge._text import arrays, overrides  # noqa: F401 (imported on first use otherwise)
    from opforge._text.document import parse_document, parse_tolerantly
    from opforge._text.format import format_document

from tests.text.helpers import assert_same

KINDS = {onnx.ModelProto: "model", onnx.GraphProto: "graph", onnx.FunctionProto: "function"}


def check_tolerant_parse(source):
    document = parse_tolerantly(source, "fuzz")
    assert all(error.location <= error.end for error in document.errors)
    assert all(0 <= start <= end <= len(source) for start, end in document.extents().values())
    try:
        assert_same(parse_document(source, "fuzz").proto, document.proto)
        assert not document.errors
    except text.ParseError:
        assert document.errors


def test_one_input(data):
    check_tolerant_parse(data.decode(errors="replace"))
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
