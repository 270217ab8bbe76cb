import json
import os
import shutil
import sys

import pytest

import opforge
from opforge._targets.typescript.generics import attribute_kind
from tests.support import ROOT
from tests.typescript import wire
from tests.typescript.packages import evaluate, run, run_script
from tests.typescript.tensorflow_cases import CASES

pytestmark = pytest.mark.slow


def test_ops_give_the_results_of_raw_ops(tensorflow_package, tensorflow_python, library):
    cases = wire.encode(CASES)
    module = "tests.typescript.tensorflow_reference"
    reference = run(ROOT, tensorflow_python, "-m", module, input=json.dumps(cases))
    expected, functions = json.loads(reference)
    request = {"library": str(library), "functions": functions, "cases": cases}
    outcomes = wire.decode(run_script(tensorflow_package, "tensorflow_cases.js", request))

    wrong = [
        (case["op"], outcome, wanted)
        for case, outcome, wanted in zip(CASES, outcomes, wire.decode(expected), strict=True)
        if "error" in outcome | wanted or not wire.same(outcome["result"], wanted["result"], 1e-5)
    ]
    print(f"{len(CASES)} calls of {len({case['op'] for case in CASES})} ops")
    assert wrong == []


def test_the_cases_cover_every_kind_of_attribute_that_an_op_has(tensorflow_python):
    (domain,) = opforge.load("tensorflow", python=tensorflow_python).domains
    kinds = {
        (operator.name, attribute.name): attribute_kind(attribute.type)
        for operator in domain.operators
        for attribute in operator.latest.attributes
    }
    covered = {kinds[case["op"], name] for case in CASES for name in case["attributes"]}
    # No op with a kernel has these. tensorflow.test.js has TensorFlow read them back instead.
    assert set(kinds.values()) - covered <= {("bool", True), ("tensor", True)}
    assert len({case["op"] for case in CASES}) >= 150


def test_the_backend(tensorflow_package, library):
    environment = os.environ | {"TENSORFLOW_LIBRARY": str(library)}
    run(tensorflow_package, "node", "--expose-gc", "scripts/tensorflow.test.js", env=environment)


def load(package, argument="", **variables):
    code = f"""
        import {{ tensorflowBackend }} from "ops/backends/tensorflow";
        let said;
        try {{ said = tensorflowBackend({argument}).version }}
        catch (error) {{ said = error.message }}
        console.log(JSON.stringify(said));
    """
    return evaluate(package, code, env=variables, executable=shutil.which("node"))


def test_the_library_is_found_by_its_file_or_in_the_wheel(
    tensorflow_package, tensorflow_python, library
):
    by_file = load(tensorflow_package, json.dumps(str(library / "libtensorflow_cc.so.2")))
    assert by_file.startswith("2.")
    assert load(tensorflow_package, PATH=str(tensorflow_python.parent)) == by_file


def test_a_missing_library_is_explained(tensorflow_package, tmp_path):
    assert "set TENSORFLOW_LIBRARY" in load(tensorflow_package, PATH=str(tmp_path))
    assert load(tensorflow_package, TENSORFLOW_LIBRARY=str(tmp_path)) == (
        f"there is no TensorFlow library at {tmp_path}, which TENSORFLOW_LIBRARY names"
    )


@pytest.mark.parametrize(
    ("python", "files"),
    [
        ("bin/python", ["libtensorflow_cc.2.dylib", "libtensorflow_framework.2.dylib"]),
        ("Scripts/python.exe", ["python/_pywrap_tensorflow_common.dll", "tensorflow_cc.2.dll"]),
    ],
)
def test_the_library_is_found_as_macos_and_windows_lay_it_out(
    tensorflow_package, tmp_path, python, files
):
    wheel = tmp_path / "tensorflow"
    for file in (tmp_path / python, *(wheel / name for name in ("__init__.py", *files))):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (tmp_path / python).unlink()
    (tmp_path / python).symlink_to(sys.executable)
    code = """
        import { locateLibrary } from "ops/dist/backends/tensorflow/locate.js";
        console.log(JSON.stringify([locateLibrary(), process.env.PATH]));
    """
    variables = dict.fromkeys(("VIRTUAL_ENV", "PYTHONPATH", "PATH"), str(tmp_path))
    found, path = evaluate(tensorflow_package, code, env=variables, executable=shutil.which("node"))
    assert found == str(wheel / files[0])
    assert (";" in path) == python.endswith(".exe")
