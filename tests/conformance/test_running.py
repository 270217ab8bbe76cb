import functools
import os
import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
import yaml

from opforge._base.diagnostics import OpforgeError
from opforge._onnx.run.backends import Spec, opened
from opforge._onnx.run.child import Crashed, Failed, Hung
from opforge.text import parse_model
from tests.support import environment_python

TEXT = '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[2] y) { y = Relu(x) }'
FEEDS = {"x": np.array([-1, 2], "float32")}
# Notes each model's operator, and stops at the one that the file `wait` names.
COUNTING = """
import pathlib, time
import onnxruntime

def run_model(model, inputs, device):
    name = model.graph.node[0].op_type
    with open("log", "a") as log:
        print(name, file=log)
    if pathlib.Path("wait", name).exists():
        time.sleep(1000)
    feeds = {entry.name: array for entry, array in zip(model.graph.input, inputs)}
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
"""


def run_command(script, seconds=30):
    with opened(Spec(shlex.join(["sh", "-c", script, "sh"]), is_command=True)) as backend:
        return backend.run(parse_model(TEXT), FEEDS, seconds)


def test_a_command_gets_a_folder_without_the_expected_outputs():
    script = 'cd "$1/test_data_set_0" && test -f ../model.onnx && test ! -e output_0.pb'
    assert run_command(f"{script} && cp input_0.pb output_0.pb")[0].tolist() == [-1, 2]


@pytest.mark.parametrize(
    ("script", "error", "words"),
    [
        ("echo no such kernel >&2; exit 3", Failed, "no such kernel"),
        ("true", Failed, "it is missing"),
        ('echo junk > "$1/test_data_set_0/output_0.pb"', Failed, "cannot be read"),
        ("kill -SEGV $$", Crashed, "Segmentation"),
        ("exit 134", Crashed, "Abort"),
    ],
)
def test_how_a_command_fails(script, error, words):
    with pytest.raises(error, match=words):
        run_command(script)


def test_a_command_that_hangs():
    with pytest.raises(Hung):
        run_command("sleep 1000", 0.2)


def test_openvino_can_import_neither_its_converter_nor_its_telemetry(tmp_path, monkeypatch):
    marker = tmp_path / "reported"
    (tmp_path / "openvino/tools").mkdir(parents=True)
    for name in ("openvino_telemetry.py", "openvino/tools/ovc.py"):
        (tmp_path / name).write_text(f"open({str(marker)!r}, 'w')")
    tries = "try:\n import {}\nexcept ImportError:\n pass\n"
    imports = tries.format("openvino.tools.ovc") + tries.format("openvino_telemetry")
    (tmp_path / "openvino/__init__.py").write_text(imports + "__version__, Core = '1-a', dict")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with opened(Spec("openvino")) as backend:
        assert backend.version() == "1"
    assert not marker.exists()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (Spec("trakt"), "did you mean `tract`"),
        (Spec("json"), "neither `prepare` nor `run_model`"),
        (Spec("tract", "/no/python"), "cannot run /no/python"),
        (Spec("no-such-program x", is_command=True), "there is no program"),
        (Spec("'open", is_command=True), "no closing quotation"),
    ],
)
def test_a_back_end_that_cannot_start(spec, words):
    with opened(spec) as backend, pytest.raises(OpforgeError, match=words):
        backend.version()


@pytest.mark.slow
def test_an_interrupted_run_resumes(opforge_cli, tmp_path):
    (tmp_path / "counting.py").write_text(COUNTING)
    (tmp_path / "wait/Xor").mkdir(parents=True)
    log = tmp_path / "log"
    log.touch()
    words = [
        "conformance",
        "counting",
        "--operator",
        "Not,Xor",
        "-o",
        "r.yaml",
        "-j",
        "1",
        "--timeout",
        "600",
    ]
    # A shell that starts the tests in the background has them, and their children, ignore Ctrl-C.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", "opforge", *words]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed) as process:
        while process.poll() is None and not (
            "Xor" in log.read_text() and list(tmp_path.glob("r.yaml.partial/*.measured"))
        ):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and not (tmp_path / "r.yaml").exists()
    (tmp_path / "wait/Xor").rmdir()
    log.write_text("")
    done = opforge_cli(*words, cwd=tmp_path)
    assert "Resuming after 1 of 2" in done.stderr and "Not" not in log.read_text()
    assert yaml.safe_load((tmp_path / "r.yaml").read_text())["operators"].keys() == {"Not", "Xor"}
    assert not os.path.lexists(tmp_path / "r.yaml.partial")


@pytest.mark.slow
def test_exported_cases_have_the_layout_of_onnx(opforge_cli, tmp_path):
    done = opforge_cli("conformance", "--export", tmp_path, "--operator", "Not")
    folders = list(tmp_path.iterdir())
    assert f"Wrote {len(folders)} cases" in done.stdout and len(folders) > 5
    for folder in folders:
        graph = onnx.load(folder / "model.onnx").graph
        data = folder / "test_data_set_0"
        x = graph.initializer[0] if graph.initializer else onnx.load_tensor(data / "input_0.pb")
        x, y = map(onnx.numpy_helper.to_array, (x, onnx.load_tensor(data / "output_0.pb")))
        assert np.array_equal(~x, y)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openvino", "opencv", "tract", "onnxruntime-1.15"])
def test_a_real_runtime_in_an_interpreter_without_onnx(opforge_cli, tmp_path, name):
    python = environment_python(name if "1.15" in name else "runtimes")
    backend = name.removesuffix("-1.15")
    words = (
        "--python",
        python,
        "--operator",
        "Sub",
        "--opset",
        17,
        "--expect",
        tmp_path / "claims.yaml",
    )
    (tmp_path / "claims.yaml").write_text("operators: {Sub: {dtypes: [float], ranks: [2, 3]}}")
    done = opforge_cli("conformance", backend, *words)
    assert (done.returncode, done.stdout[:31]) == (0, "The claims hold for 1 operator,"), (
        done.stdout
    )


@pytest.mark.slow
def test_openvino_gets_an_input_that_it_has_renamed():
    with opened(Spec("openvino", str(environment_python("runtimes")))) as backend:
        (y,) = backend.run(parse_model(TEXT.replace("Relu", "Dropout")), FEEDS, 60)
    assert y.tolist() == [-1, 2]


@pytest.mark.slow
def test_migrate_writes_nothing_that_the_real_runtime_gets_wrong(opforge_cli, tmp_path):
    (tmp_path / "hopeful.yaml").write_text("runtime: openvino")
    (tmp_path / "good.onnxtxt").write_text(TEXT)
    (tmp_path / "bad.onnxtxt").write_text("""<ir_version: 8, opset_import: ["" : 18]>
        g (float[1, 1, 8, 8] x) => (float[1, 1, 2, 2] y) <int64[4] sizes = {1, 1, 2, 2}> {
          y = Resize <mode = "linear", antialias = 1> (x, , , sizes)
        }""")
    options = "--runtime", "hopeful.yaml", "--runtime-python", environment_python("runtimes")
    done = opforge_cli("migrate", "bad.onnxtxt", "out.onnx", *options, cwd=tmp_path)
    assert done.returncode == 1 and "differ on openvino" in done.stdout, done.stdout
    assert not (tmp_path / "out.onnx").exists()
    done = opforge_cli("migrate", "good.onnxtxt", "out.onnx", *options, cwd=tmp_path)
    assert done.returncode == 0 and "and openvino" in done.stdout, done.stdout
