"""The choices and bounds of a team's own attributes hold in the package too."""

import numpy as np
import pytest
from onnxscript import FLOAT, script

import opforge

OPERATORS = """
domain: com.rules
operators:
  - name: Same
    inputs: [{name: X, type: float}]
    attributes:
      - {name: rate, type: float, default: 0.1, minimum: 0, maximum: 0.1}
      - {name: axes, type: ints, optional: true, maximum: 2, item_minimum: 0}
      - {name: bits, type: int, default: 4, choices: [4, 8]}
      - {name: way, type: string, default: up, choices: [up, down], any_case: true}
      - {name: to, type: dtype, optional: true, choices: [float, double]}
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.rules", opset_import: ["" : 21]>
      Same <rate, axes, bits, way, to> (X) => (Y) { Y = Identity(X) }
"""
X = np.float32([1, 2])


@pytest.fixture(scope="module")
def package(generate, tmp_path_factory):
    file = tmp_path_factory.mktemp("rules") / "operators.yaml"
    file.write_text(OPERATORS)
    return generate(opforge.load(file))[0]


def test_values_at_the_edges_pass(package):
    result = package.opset_com_rules1.Same(X, rate=0.1, axes=[0, 5], bits=8, way="Down", to=11)
    assert result.value.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rate": 0.2}, "rate must be at most 0.1, not 0.2"),
        ({"rate": np.nan}, "rate must be at least 0"),
        ({"axes": [0, 1, 2]}, "axes must have a length of at most 2"),
        ({"axes": [-1]}, "axes must have items of at least 0"),
        ({"bits": 5}, "bits must be one of 4, 8, not 5"),
        ({"way": "left"}, "way must be one of 'up', 'down'"),
        ({"to": 7}, "to must be one of 1, 11"),
    ],
)
def test_a_call_that_runs_at_once_is_refused(package, given, message):
    with pytest.raises(ValueError, match=f"Same: {message}"):
        package.opset_com_rules1.Same(X, **given)


def test_a_model_is_refused_also_where_a_script_passes_the_value_on(package):
    own = package.opset_com_rules1

    @script()
    def helper(x, rate: float):
        return own.Same(x, rate=rate)

    @script(default_opset=own)
    def sound(x: FLOAT[2]) -> FLOAT[2]:
        return helper(x, rate=0.1)

    @script(default_opset=own)
    def unsound(x: FLOAT[2]) -> FLOAT[2]:
        return helper(helper(x, rate=0.1), rate=0.5)

    assert len(package.with_bodies(sound.to_model_proto()).functions) == 2
    with pytest.raises(ValueError, match=r"rate must be at most 0\.1, not 0\.5"):
        package.with_bodies(unsound.to_model_proto())
