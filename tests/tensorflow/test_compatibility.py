"""`diff` says that models break exactly where TensorFlow says so."""

import subprocess
from pathlib import Path

import pytest

import opforge
from opforge._diff.catalogs import compare_catalogs
from tests.tensorflow.op_pairs import pairs

CASES = Path(__file__).parent / "cases"
DEPRECATED = 'deprecation { version: 20 explanation: "Use B" }'


def changes(old, new):
    return compare_catalogs(*(opforge.load(file, hidden=True) for file in (old, new)))


def written(folder, olds, news):
    for name, ops in (("old", olds), ("new", news)):
        (folder / f"{name}.pbtxt").write_text("\n".join(ops))
    return folder / "old.pbtxt", folder / "new.pbtxt"


def case(name):
    return [f.change for f in changes(CASES / f"{name}.old.pbtxt", CASES / f"{name}.new.pbtxt")]


@pytest.mark.parametrize("new", sorted(CASES.glob("*.new.pbtxt")), ids=lambda path: path.stem)
def test_the_first_line_says_whether_saved_graphs_break(new):
    found = case(new.name.split(".")[0])
    breaks = any("models" in change.breaks for change in found)
    assert found
    assert new.read_text().startswith("# breaks models" if breaks else "# compatible")


def test_the_findings_say_what_happened():
    assert [change.rule for change in case("chained_rename")] == ["input-renamed"] * 2
    assert [(c.rule, c.breaks) for c in case("out_rename")] == [("output-renamed", ("models",))]
    assert case("untie")[0].message == (
        "A saved node has the inputs `(T, T)`, but now needs `(T, float32)`"
    )


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ('op { name: "A" }', f'op {{ name: "A" {DEPRECATED} }}', [("callers",)]),
        (f'op {{ name: "A" {DEPRECATED} }}', "", [("models",)]),
        (f'op {{ name: "A" {DEPRECATED} }}', 'op { name: "A" }', [("runtimes",)]),
    ],
)
def test_old_graphs_still_hold_a_deprecated_op(tmp_path, old, new, breaks):
    files = written(tmp_path, *([side, 'op { name: "B" }'] for side in (old, new)))
    assert [finding.change.breaks for finding in changes(*files)] == breaks


def test_a_huge_default_count_is_not_spelt_out(tmp_path):
    op = 'op {{ name: "A" input_arg {{ name: "x" type: DT_FLOAT {} }} {} }}'.format
    count = 'attr { name: "N" type: "int" default_value { i: 999999999999999 } }'
    found = changes(*written(tmp_path, [op("", "")], [op('number_attr: "N"', count)]))
    assert found[0].change.rule == "signature-changed"


@pytest.mark.slow
def test_generated_pairs_get_tensorflows_own_verdict(compile_against_tensorflow, tmp_path):
    program = compile_against_tensorflow("compatible.cc", tmp_path / "compatible")
    generated = list(pairs(10_000))
    _, *sides = zip(*generated, strict=True)
    verdicts = subprocess.check_output([program, *written(tmp_path, *sides)], text=True).split()
    valid = {pair: v == "1" for pair, v in zip(generated, verdicts, strict=True) if v != "-"}
    _, *sides = zip(*valid, strict=True)
    findings = changes(*written(tmp_path, *sides))
    broken = {finding.operator for finding in findings if "models" in finding.change.breaks}
    assert min(len(broken), len(valid) - len(broken)) > 1000
    assert [pair for pair, compatible in valid.items() if compatible == (pair[0] in broken)] == []
