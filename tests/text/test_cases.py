"""Small files as people type them, and small models with one feature each."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from opforge import text
from opforge._text.document import parse_document
from tests.text.helpers import CASES, assert_same, error_of, format_text

TEXTS = {path.stem: path.read_bytes() for path in sorted((CASES / "text").glob("*.onnxtxt"))}
MODELS = sorted((CASES / "roundtrip").glob("*.onnx"))

REJECTED = {
    "typed_latin1": (1, 6, "not valid UTF-8"),
    "typed_empty": (1, 1, "empty"),
    "typed_nul_between": (4, 14, "NUL"),
    "typed_nbsp": (4, 6, "no-break space"),
    "typed_slash_comment": (4, 15, "comments start with `#`"),
    "typed_missing_brace": (3, 1, "the `{` on line 3 is never closed"),
    "typed_missing_comma": (4, 13, "expected `,` or `)`"),
    "typed_missing_op": (4, 7, "the name of an operator"),
    "typed_float32": (2, 4, "did you mean `float`?"),
    "typed_header_typo": (1, 18, "did you mean `opset_import`?"),
    "typed_too_few": (3, 17, "needs 4 values, but 3 given"),
    "typed_no_data": (3, 15, "values are missing"),
    "typed_square_values": (3, 15, "values go in braces"),
    "typed_int8_300": (3, 15, "`300` is out of range for int8"),
    "typed_int32_big": (3, 16, "out of range for int32"),
    "typed_1e400": (3, 17, "out of range for double"),
    "typed_hex": (4, 18, "hexadecimal"),
    "typed_dup_attr": (4, 31, "`alpha` is given twice"),
    "typed_scalar_typed_list": (4, 23, "declared `int`, but its value is a list"),
    "typed_ref_in_list": (7, 39, "a reference"),
    "typed_unquoted_string": (4, 21, "strings need quotes"),
    "typed_unterminated": (4, 18, "never closed"),
    "typed_trailing_garbage": (6, 1, "after the model, found `}`"),
    "typed_nest_40": (35, 28, "nested deeper"),
    "old_anon_function": (7, 1, "the name of a function"),
    "old_type_mismatch": (4, 23, "type `int`, found one of type `float`"),
    "old_uint64_neg": (3, 17, "out of range for uint64"),
    "old_int32_wrap": (3, 16, "out of range for int32"),
    "old_backslash_end": (4, 18, "never closed"),
    "old_dot_no_op": (4, 10, "the name of an operator"),
    "report_4682_single_quotes": (1, 33, "double quotes"),
    "report_5343_dash_name": (2, 3, 'needs quotes: "my-net"'),
}


def attribute(model):
    return model.graph.node[0].attribute[0]


def weights(model):
    return numpy_helper.to_array(model.graph.initializer[0]).astype(np.float64).tolist()


def operators(model):
    return [node.op_type for node in model.graph.node]


def signature(model):
    function = model.functions[0]
    return function.attribute, function.input, function.output


def untyped_names(model):
    return [info.name for info in model.graph.value_info if not info.HasField("type")]


# What onnx refuses or misreads. It is the oracle for every other accepted file.
BEYOND_ONNX = {
    "typed_bom": (operators, ["Relu"]),
    "typed_utf16": (operators, ["Relu"]),
    "typed_comma_list": (lambda m: attribute(m).ints, [1, 2]),
    "typed_bool_true": (weights, [1, 0]),
    "typed_int4_values": (weights, [1, 2, 3, 4]),
    "typed_mixed_int_first": (lambda m: attribute(m).floats, [1.0, 2.5]),
    "typed_dot5": (lambda m: attribute(m).f, 0.5),
    "typed_tensor_list": (lambda m: [t.float_data for t in attribute(m).tensors], [[1], [2]]),
    "old_anon_graph": (lambda m: (m.graph.name, operators(m)), ("", ["Relu"])),
    "old_fn_no_inputs": (signature, ([], [], ["b"])),
    "old_fn_no_outputs": (signature, ([], ["a"], [])),
    "old_fn_empty_attrs": (signature, ([], ["a"], ["b"])),
    "old_fn_trailing_comma": (signature, ([], ["a"], ["b"])),
    "old_untyped_seq_name": (untyped_names, ["seq"]),
    "old_untyped_undefined_name": (untyped_names, ["undefined"]),
    "old_subgraph_named_map": (lambda m: attribute(m).g.name, "map"),
    "report_5343_quoted_subgraph": (lambda m: attribute(m).g.name, "yes-arm"),
    "report_6152_f16_decimal": (weights, [0.25, -1.5]),
}
WARNINGS = {
    "typed_f16_ints": ["float-bits"],
    "typed_backslash_n": ["dropped-backslash"],
    "typed_windows_path": ["dropped-backslash"],
}
ACCEPTED = sorted(TEXTS.keys() - REJECTED.keys())


@pytest.mark.parametrize("name", REJECTED)
def test_rejected_with_place_and_cause(name):
    line, column, cause = REJECTED[name]
    error = error_of(TEXTS[name])
    assert (error.line, error.column) == (line, column)
    assert str(error).startswith(f"<text>:{line}:{column}: error: ")
    assert cause in str(error)
    assert len(error.diagnostics) == 1


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted_with_the_right_value(name):
    model = text.parse_model(TEXTS[name])
    if name in BEYOND_ONNX:
        part, expected = BEYOND_ONNX[name]
        assert part(model) == expected
    else:
        assert model == onnx.parser.parse_model(TEXTS[name].decode())
    assert text.parse_model(text.to_text(model)) == model
    document = parse_document(TEXTS[name], name)
    assert document.proto == model
    assert [warning.rule for warning in document.warnings] == WARNINGS.get(name, [])


@pytest.mark.parametrize("name", ACCEPTED)
def test_formatted_for_onnx(name):
    formatted = format_text(TEXTS[name])
    assert format_text(formatted) == formatted
    assert text.parse_model(formatted) == text.parse_model(TEXTS[name])
    assert operators(onnx.parser.parse_model(formatted)) == operators(text.parse_model(formatted))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_model_survives(path):
    model = onnx.load(path, load_external_data=False)
    printed = text.to_text(model)
    assert_same(text.parse_model(printed), model)
    assert format_text(printed) == printed
    theirs = onnx.parser.parse_model(printed)
    if "#@proto" not in printed and path.stem not in ("tensors_attr", "graphs_attr"):
        assert_same(theirs, model)


def test_the_copies_agree_with_their_labels(shared):
    cases = json.loads((shared / "cases/text/cases.json").read_text())
    assert {case["file"] for case in cases} == {f"{name}.onnxtxt" for name in TEXTS}
    rejected = {case["file"] for case in cases if case["expect"] == "reject"}
    assert rejected == {f"{name}.onnxtxt" for name in REJECTED}
    assert len(MODELS) == len(list((shared / "cases/roundtrip").iterdir()))
