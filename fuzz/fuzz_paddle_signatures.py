"""Fuzzes the parser of the `args` and `output` of Paddle's ops.yaml.

    python fuzz/fuzz_paddle_signatures.py -max_total_time=180 CORPUS

An input must give parameters that survive JSON, or an error at a place within the text.
"""

import sys
import warnings

import atheris
import msgspec

with atheris.instrument_imports(include=["opforge"]):
    from opforge import model as m
    from opforge._readers.paddle import signatures

# Defaults lie too deep for a search that starts from nothing.
TYPES = ("int", "float", "double", "bool", "str", "Scalar", "DataType", "int[]", "str[]")


def check(parse, text):
    try:
        parameters = parse(text)
    except signatures.SignatureError as error:
        assert 0 <= error.offset <= len(text)
    else:
        saved = msgspec.json.encode(parameters)
        assert msgspec.json.decode(saved, type=list[m.Parameter]) == parameters


def test_one_input(data):
    text = data.decode(errors="replace")
    check(signatures.parse_args, text)
    check(lambda output: signatures.parse_output(output, ["x"]), text)
    for type_ in TYPES:
        check(signatures.parse_args, f"({type_} a = {text})")


if __name__ == "__main__":
    warnings.simplefilter("error")
    atheris.Setup(sys.argv, test_one_input)
    atheris.Fuzz()
