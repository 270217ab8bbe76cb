"""rules.toml against the registry, and against what ONNX Runtime really takes."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest

import opforge
from opforge._catalog import json_form
from opforge._catalog.onnx_names import RUNTIME_ADDITIONS
from opforge._readers.onnx import overlay, rules
from opforge._readers.sources import read_sources
from tests.guards import some


@pytest.fixture(scope="module")
def catalog():
    return opforge.load("onnx", "onnxruntime")


def test_each_rule_names_something_in_the_registry(catalog):
    for rule in some(rules.rules()):
        revisions = [
            revision
            for name in rule.operators
            for revision in catalog.operator(name, rule.domain).revisions
            if rule.covers(rule.domain, name, revision.since)
        ]
        named = {*rule.choices, *rule.flags, *rule.tolerated, *rule.any_case, *rule.at_least}
        named |= {*rule.axis_of, *rule.one_of, *rule.excludes, *rule.needs}
        named |= {n for names in (*rule.excludes.values(), *rule.needs.values()) for n in names}
        named |= (
            {condition.parameter for condition in rule.conflict.when} if rule.conflict else set()
        )
        assert named and named <= {
            p.name for r in revisions for p in (*r.parameters, *r.results)
        }, rule


def test_defaults_keep_the_rules_and_axes_belong_to_an_input(catalog):
    for _, operator in catalog.operators():
        for revision in operator.revisions:
            for parameter in revision.parameters:
                assert parameter.axis_of in ("", *(p.name for p in revision.operands)), (
                    operator.name
                )
                if isinstance(parameter.default, int):
                    assert parameter.default in (parameter.choices or [parameter.default])
                    assert parameter.minimum is None or parameter.default >= parameter.minimum


def test_the_overlay_can_be_applied_again(catalog):
    assert overlay.updated(catalog) == catalog


def test_a_catalog_from_before_the_rules_is_not_taken_for_another_registry(tmp_path, opforge_cli):
    def without_rules(record):
        gone = ("choices", "item_minimum", "tolerated", "axis_of", "conflicts")
        return {key: value for key, value in record.items() if key not in gone}

    current = opforge.load("onnx")
    saved = json.loads(json_form.encode(current), object_hook=without_rules)
    file = tmp_path / "catalog.json"
    file.write_text(json.dumps(saved | {"format_version": 1}))
    assert opforge.load(file) != current
    assert read_sources([file], update_overlay=True).catalog == current
    assert opforge_cli("diff", file, "onnx").returncode == 0


def test_what_onnxruntime_adds_to_the_standard_domain(catalog):
    operators = catalog.domain("ai.onnx").operators
    added = {op.name for op in operators if any(r.origin == "onnxruntime" for r in op.revisions)}
    assert added == RUNTIME_ADDITIONS


IMAGE = "float[1,1,3,3] x"
RESIZE = 'Resize <coordinate_transformation_mode = "{}", mode = "linear"> (x, roi, scales)'
CONSTANTS = """
float[0] roi = {}, float[4] scales = {1, 1, 1.5, 1.5}, int64[8] pads = {0, 0, 1, 1, 0, 0, 2, 0},
float[1,4] box = {0, 0, 2, 2}, int64[1] first = {0}, int64[1,1,1,2] at = {1, 1},
float[1,1,1,2] new = {9, -9}, float[1,4,1] w = {1, 2, 3, 4}, float[1,1,1] step = {0.5}
"""


def run(opset, node):
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}]> g ({IMAGE}) => (y) <{CONSTANTS}> '
        f"{{ y = {node} }}"
    )
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    image = np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3)
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": image})[
        0
    ]


@pytest.mark.parametrize(
    ("node", "opset", "tolerated", "standard_opset", "listed"),
    [
        ('MaxPool <kernel_shape = [2, 2], auto_pad = "{}"> (x)', 21, "", 21, "NOTSET"),
        ('Pad <mode = "{}"> (x, pads)', 11, "wrap", 19, "wrap"),
        (RESIZE, 11, "half_pixel_symmetric", 19, "half_pixel_symmetric"),
        (RESIZE, 19, "tf_half_pixel_for_nn", 11, "tf_half_pixel_for_nn"),
        ('RoiAlign <mode = "{}"> (x, box, first)', 16, "AVG", 16, "avg"),
        ('ScatterElements <axis = 3, reduction = "{}"> (x, at, new)', 16, "max", 18, "max"),
        ('ScatterElements <axis = 3, reduction = "{}"> (x, at, new)', 16, "min", 18, "min"),
        (
            'LSTM <hidden_size = 1, activations = ["{0}", "{0}", "{0}"]> (step, w, w)',
            14,
            "relu",
            14,
            "Relu",
        ),
    ],
)
def test_onnxruntime_computes_a_tolerated_value_as_its_name_says(
    node, opset, tolerated, standard_opset, listed
):
    expected = run(standard_opset, node.format(listed))
    np.testing.assert_array_equal(run(opset, node.format(tolerated)), expected)
