"""What the checker finds in a body that still opens. `§` marks where each warning must point."""

import json
from pathlib import Path

import pytest

from opforge._readers.body_warnings import body_warnings
from opforge._readers.sources import read_sources
from tests.own.support import ACME, operator_file

CASES = Path(__file__).parent / "cases"
USUAL = {
    "types": "{T: [float16, float, int32]}",
    "inputs": "[{name: X, type: T}]",
    "outputs": "[{name: Y, type: T}]",
}


def warnings_of(path):
    reading = read_sources([path])
    return body_warnings(reading.bodies, reading.whole)


def source(function, **keys):
    lines = [f"{key}: {value}" for key, value in (USUAL | keys).items()]
    header = '<domain: "d", opset_import: ["" : 21, "d" : 1, "kernels" : 1]>'
    return operator_file("\n".join([*lines, "body: |", f"  {header}", f"  {function}"]))


MODE = "[{name: m, type: string, choices: [edge, mirror], default: edge}]"
PAD = "p = Constant <value_ints = [1, 1]> () Y = Pad <§mode: string = @m> (X, p)"
OTHER = """  - name: Other
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
"""


@pytest.mark.parametrize(
    ("marked", "said"),
    [
        (source("Op (X) => (Y) { Y = Sqrt(§X) }"), "cannot be int32, when `T` is int32"),
        (source("Op (X) => (§Y) { Y = Cast <to = 1> (X) }"), "`T` is float16 or `T` is int32"),
        (source("Op (X) => (Y) { Y = d.Other(§X) }") + OTHER, "`X` of `Other` cannot be float16"),
        (source(f"Op <m> (X) => (Y) {{ {PAD} }}", attributes=MODE), 'when `m` is `"mirror"`'),
        (
            source(
                "Op <k> (X) => (Y) { Y = §Concat <axis: int = @k> (X, X) }",
                attributes="[{name: k, type: int, optional: true}]",
            ),
            "needs the attribute `axis`, when `k` is left out",
        ),
        (
            source(
                "Op <to> (X) => (§Y) { Y = Identity(X) }",
                types="{T: [float], U: [float, double]}",
                attributes="[{name: to, type: dtype, binds: U}]",
                outputs="[{name: Y, type: U}]",
            ),
            "declares `U`, which is float64",
        ),
    ],
)
def test_a_warning_names_the_calls_that_meet_it(tmp_path, marked, said):
    (tmp_path / "ops.yaml").write_text(marked.replace("§", ""), "utf-8")
    (warning,) = warnings_of(tmp_path / "ops.yaml")
    before = marked[: marked.index("§")].split("\n")
    assert warning.location[1:] == (len(before), len(before[-1]) + 1)
    assert said in warning.message


@pytest.mark.parametrize(
    "sound",
    [
        source("Op (X) => (Y) { Y = Identity(X) }", types="{T: tensor}"),
        source("Op (X) => (Y) { Y = kernels.Fast(X) }"),
        source(
            'Op (X, Top) => (Y) { Y = Clip(X, "", Top) }',
            inputs="[{name: X, type: T}, {name: Top, type: T, optional: true}]",
        ),
        ACME.read_text("utf-8"),
    ],
)
def test_a_sound_body_has_none(tmp_path, sound):
    (tmp_path / "ops.yaml").write_text(sound, "utf-8")
    assert warnings_of(tmp_path / "ops.yaml") == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "bodies_against_schema",
            [(8, "variadic-body"), (14, "arity"), (21, "type-mismatch"), (27, "type-mismatch")],
        ),
        (
            "old_opset_bodies",
            [(32, "attribute-value"), (33, "type-constraint"), (34, "type-mismatch")],
        ),
    ],
)
def test_the_cases(name, expected):
    assert [(w.location.line, w.rule) for w in warnings_of(CASES / f"{name}.yaml")] == expected


def test_build_warns_and_with_strict_writes_nothing(opforge_cli, tmp_path):
    command = ["build", CASES / "bodies_against_schema.yaml", "-t", "json", "-o", tmp_path / "out"]
    strict = opforge_cli(*command, "--strict")
    assert (strict.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "bodies_against_schema.yaml:27:20: warning: the body gives int64" in strict.stderr
    done = opforge_cli(*command, "--format", "json")
    assert (done.returncode, len(json.loads(done.stdout)["warnings"])) == (0, 4)
    assert (tmp_path / "out/catalog.json").exists()
