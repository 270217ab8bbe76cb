"""The file names each fault that faulty.py has, and nothing else."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from opforge.text import parse_model

BACKEND = Path(__file__).with_name("faulty.py")
NO_INT16 = [
    "float",
    "uint8",
    "int8",
    "uint16",
    "int32",
    "int64",
    "float16",
    "double",
    "uint32",
    "uint64",
    "bfloat16",
]
USUAL = {
    "Abs": {"dtypes": NO_INT16},
    "CumSum": {"except": [{"choices": {"reverse": [1]}, "outcome": "wrong"}]},
    "DepthToSpace": {"except": [{"choices": {"mode": ["CRD"]}, "outcome": "wrong"}]},
    "Softsign": {"except": [{"ranks": [3], "outcome": "crash"}]},
    "Not": {"except": [{"ranks": [0], "outcome": "hang"}]},
    "Relu": {},
}
OTHERS = {
    "Ceil": {"opsets": [None, 12]},
    "PRelu": {"constant": ["slope"]},
    "Trilu": {"absent": ["k"]},
    "And": {"same_shape": ["A", "B"]},
    "Sum": {"max_inputs": 2},
    "Flatten": {"bounds": {"axis": {"min": 0}}},
    "ArgMax": {"except": [{"choices": {"keepdims": [0], "select_last_index": [1]}}]},
    "LeakyRelu": {"except": [{"unless": {"choices": {"alpha": [0.01]}}, "outcome": "wrong"}]},
    "Neg": {"except": [{"dtypes": ["int64"], "values": "large", "outcome": "wrong"}]},
}
# What fails with these also has other things in common, and some cases pass by chance.
MISLEADING = {
    "TopK": {"except": [{"choices": {"largest": [0]}, "outcome": "wrong"}]},
    "GatherND": {"except": [{"unless": {"bounds": {"indices": {"min": 0}}}}]},
    "Transpose": {"ranks": [1, 2, 3, 4]},
    # The base has rank 4, so its failure hides the other.
    "Hardmax": {"dtypes": ["float", "double", "bfloat16"], "except": [{"ranks": [4]}]},
}


def bare(entry):
    if isinstance(entry, dict):
        return {key: bare(value) for key, value in entry.items() if key not in ("note", "case")}
    return list(map(bare, entry)) if isinstance(entry, list) else entry


def measure(opforge_cli, *arguments, operators):
    return opforge_cli(
        "conformance", BACKEND, "--timeout", 2, "--operator", ",".join(operators), *arguments
    )


def limits_in(file):
    return {
        name: bare(x or {}) for name, x in yaml.safe_load(file.read_text())["operators"].items()
    }


def test_the_usual_faults(opforge_cli, tmp_path):
    file = tmp_path / "runtime.yaml"
    done = measure(opforge_cli, "-o", file, "--opset", 17, operators=[*USUAL, "Det"])
    assert done.returncode == 0, done.stderr
    assert limits_in(file) == USUAL
    document = yaml.safe_load(file.read_text())
    assert (document["version"], document["evidence"]) == ("1.2", "measured")
    assert document["opsets"]["ai.onnx"] == [17, 17]
    assert "Conv" in document["untested"] and "Det" not in document["untested"]
    (fault,) = document["operators"]["DepthToSpace"]["except"]
    text = (tmp_path / fault["case"]).read_text()
    assert fault["note"] and "# expected" in text and "# found" in text
    assert b"CRD" in parse_model(text).SerializeToString()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["runtime-cases", "runtime.yaml"]


@pytest.mark.slow
def test_other_faults_and_that_the_file_then_holds(opforge_cli, tmp_path):
    file = tmp_path / "runtime.yaml"
    assert measure(opforge_cli, "-o", file, operators=OTHERS).returncode == 0
    assert limits_in(file) == OTHERS
    done = measure(opforge_cli, "--expect", file, operators=OTHERS)
    assert (done.returncode, done.stdout[:32]) == (0, "The claims hold for 9 operators,")


@pytest.mark.slow
def test_a_rule_is_as_wide_as_its_cause(opforge_cli, tmp_path):
    file = tmp_path / "runtime.yaml"
    assert measure(opforge_cli, "-o", file, "--opset", 18, operators=MISLEADING).returncode == 0
    assert limits_in(file) == MISLEADING


@pytest.mark.slow
def test_broken_claims_in_each_format(opforge_cli, tmp_path):
    file = tmp_path / "claims.yaml"
    file.write_text("opsets: [17, 17]\noperators:\n  Abs: {dtypes: [float]}\n  CumSum:\n")

    def report(output_format):
        done = opforge_cli("conformance", BACKEND, "--expect", file, "--format", output_format)
        assert done.returncode == 1, done.stderr
        return done.stdout

    (line,) = [line for line in report("github").splitlines() if line.startswith("::")]
    assert "claims.yaml,line=4,title=CumSum%3A wrong::" in line and "reverse: [1]" in line
    tests = ElementTree.fromstring(report("junit")).iter("testcase")
    assert {test.get("name"): len(test) for test in tests} == {"Abs": 0, "CumSum": 1}
    assert [len(claim["breaches"]) for claim in json.loads(report("json"))["claims"]] == [0, 1]
