"""The package as a whole: it installs, compiles, checks its callers and bundles small."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import opforge
from tests.guards import some
from tests.support import ROOT
from tests.typescript.packages import (
    FIXTURES,
    compile_package,
    evaluate,
    one_operator_bundle,
    run,
    tool,
    type_check,
    write_package,
)

pytestmark = pytest.mark.slow

COMMENT = re.compile(r"/\*\*.*?\*/", re.DOTALL)


def check_fixture(package, name):
    for each in (name, "exact.ts"):
        shutil.copy(FIXTURES / each, package)
    type_check(package, name)


def test_onnx_misuses_are_errors_and_results_have_their_types(onnx_package):
    check_fixture(onnx_package, "onnx_types.ts")


def test_tensorflow_misuses_are_errors_and_results_have_their_types(tensorflow_package):
    check_fixture(tensorflow_package, "tensorflow_types.ts")


def assert_documented_and_free_of_any(package):
    for path in some((package / "dist").rglob("*.d.ts")):
        declarations = path.read_text("utf-8")
        code = re.sub(r'"(?:[^"\\\n]|\\.)*"', '""', COMMENT.sub("", declarations))
        assert not re.search(r"[:<|=] ?any\b|\bany[\[\]>]", code), path
        if path.parent.name == "operators":
            bare = re.findall(
                r"(?<!\*/)\n(?:export declare function|    readonly) .*", declarations
            )
            assert bare == [], path


def test_every_function_and_option_is_documented_and_nothing_is_any(
    onnx_package, tensorflow_package
):
    assert_documented_and_free_of_any(onnx_package)
    assert_documented_and_free_of_any(tensorflow_package)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("tensorflow/ops-2.21.pbtxt", {}),
        ("tensorflow/ops-2.21.pbtxt", {"hidden": True}),
        ("paddle/ops.yaml", {}),
        ("paddle/operators-2018-02-09.json", {}),
    ],
)
def test_real_registries_compile(node, shared, tmp_path, source, options):
    api_defs = [shared / "data/tensorflow/base_api"] if "tensorflow" in source else []
    catalog = opforge.load(shared / "data" / source, api_def=api_defs, **options)
    assert_documented_and_free_of_any(compile_package(write_package(catalog, tmp_path)))


def test_onnx_runtimes_operators_compile_by_themselves(node, tmp_path):
    package = compile_package(write_package(opforge.load("onnxruntime"), tmp_path))
    assert (package / "dist/operators/opset_com_microsoft1.js").exists()


def test_paddle_compiles_and_calls_a_backend_of_ones_own(node, paddle_python, tmp_path):
    catalog = opforge.load("paddle", python=paddle_python)
    package = compile_package(write_package(catalog, tmp_path))
    code = """
        import { ops, setBackend, tensor, toArray } from "ops";
        const x = tensor("float32", [2], [1, 2]);
        const refusal = await ops.scale(x).catch((error) => error.message);
        setBackend({
          framework: "paddle",
          run: ({ inputs: [{ dtype, shape, data }], attributes }) => [
            tensor(dtype, shape, data.map((value) => value * attributes.get("scale"))),
          ],
        });
        console.log(JSON.stringify([refusal, toArray(await ops.scale(x, { scale: 3 }))]));
    """
    refusal, scaled = evaluate(package, code)
    assert "no backend is set for paddle operators" in refusal
    assert scaled == [3, 6]
    assert not (package / "src" / "backends").exists()


@pytest.mark.parametrize("bundler", ["rollup", "esbuild"])
def test_a_bundle_holds_only_the_operator_that_it_uses(onnx_package, bundler):
    bundle = one_operator_bundle(onnx_package, bundler)
    assert re.findall(r'framework:"onnx",domain:"[^"]*",name:"(\w+)"', bundle) == ["Softmax"]
    assert len(bundle.encode()) < 30_000
    assert evaluate(onnx_package, bundle) == [0.5, 0.5]


def manual_blocks(language):
    page = (ROOT / "docs" / "typescript.md").read_text("utf-8")
    return re.findall(rf"^```{language}\b.*?\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def test_a_user_installs_builds_and_runs_it_as_the_manual_says(node, tmp_path):
    """With the real npm, and no flags."""
    blocks = manual_blocks("sh")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run(tmp_path, "bash", "-ec", blocks[0] + blocks[1], env=os.environ | {"PATH": path})
    package = tmp_path / "out" / "typescript"
    first, *_ = manual_blocks("ts")
    printed = run(package, "node", "--input-type=module", input=first)
    assert "0.1192" in printed
    shutil.rmtree(package / "node_modules")


def test_the_manuals_programs_compile_and_run(onnx_package, tensorflow_package, library):
    environment = os.environ | {"TENSORFLOW_LIBRARY": str(library)}
    printed = []
    for code in manual_blocks("ts"):
        package = tensorflow_package if "tensorflowBackend" in code else onnx_package
        (package / "manual.ts").write_text(code, "utf-8")
        # onnxruntime-node's own declarations need those of Node.
        type_check(package, "manual.ts", *["--skipLibCheck"] * ('"onnxruntime-node"' in code))
        script = run(package, tool("esbuild"), "manual.ts")
        printed.append(run(package, "node", "--input-type=module", input=script, env=environment))
    assert printed[1].startswith("[ 1n, 2n ] [ 3n, 0n ]\nAdd(float32[4], int64[2])")
    assert printed[2:4] == ["[ 2, 2 ] [ 1, 1, 0, -1 ]\n", "[ 0, 17 ]\n"]
    assert printed[5] == "[ 0.5, 0.5 ] [ 2 ]\n"
    assert printed[6] == "[ 5, 11, 11, 25 ]\n"
