"""What the opforge on the path makes of each input: `python outcomes.py JOBS RESULTS`.

The tests run this under release 0.1.0, and under today's code in its other form.
"""

import pickle
import sys
from pathlib import Path

import onnx

import opforge
from opforge import text

try:
    from opforge._text.document import parse_document
    from opforge._text.format import format_document
except ImportError:
    from opforge.text._document import parse_document
    from opforge.text._format import format_document


def parsed(kind, source):
    try:
        if kind != "document":
            return getattr(text, f"parse_{kind}")(source).SerializeToString()
        document = parse_document(source, "f")
    except text.ParseError as error:
        return "error", error.line, error.column, error.diagnostics[0].message
    warnings = [str(warning) for warning in document.warnings]
    return document.proto.SerializeToString(), warnings, format_document(document)


def printed(kind, wire):
    try:
        return text.to_text(getattr(onnx, kind).FromString(wire))
    except opforge.OpforgeError as error:
        return "error", str(error)


def outcome(kind, content):
    return printed(kind, content) if kind.endswith("Proto") else parsed(kind, content)


if __name__ == "__main__":
    jobs, results = map(Path, sys.argv[1:])
    results.write_bytes(pickle.dumps([outcome(*job) for job in pickle.loads(jobs.read_bytes())]))
