"""Fuzzes the reader of TensorFlow's text format and its heredocs.

    python fuzz/fuzz_heredocs.py -max_total_time=180 CORPUS tests/tensorflow/data

An input is read both as an OpList and as ApiDefs. It must give a catalog that survives JSON, or
an error with a line.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opforge"]):
    from opforge import OpforgeError
    from opforge._catalog import json_form
    from opforge._readers import tensorflow
    from opforge._readers.options import ReadOptions
    from opforge._readers.tensorflow import messages, text_format
    from opforge._readers.tensorflow.docs import markdown


def read_op_list(data):
    catalog = tensorflow.read_op_list(Path("fuzz"), data, ReadOptions(), binary=False)
    assert json_form.decode(json_form.encode(catalog).decode(), "saved") == catalog


def read_api_defs(data):
    document = messages.Document("fuzz", data.decode(errors="replace"))
    for api in text_format.parse(document, messages.ApiDefs).op:
        markdown(api.description)


def test_one_input(data):
    for read in (read_op_list, read_api_defs):
        try:
            read(data)
        except OpforgeError as error:
            place = error.diagnostics[0].location
            assert place.file == "fuzz" and place.line > 0, error


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one_input)
    atheris.Fuzz()
