"""Drives the commands as a build script would, by their exit status and their JSON."""

import json
import subprocess
import sys
from pathlib import Path


def opforge(words, status=0):
    command = [sys.executable, "-m", "opforge", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout) if words.endswith("--format json") else done.stdout


opforge("convert programs/model.onnxtxt model.onnx --dim N=2 --shapes")
assert opforge("inspect model.onnx --format json")["outputs"][0]["shape"] == [2, 8]
report = opforge("impact model.onnx --runtime runtimes/lite.yaml --format json", 1)
assert report["runtime"]["missing_kernels"][0]["name"] == "HardSwish"
report = opforge("migrate model.onnx fitted.onnx --runtime runtimes/lite.yaml --format json")
assert report["verdict"] == "equal"
assert opforge("compare model.onnx fitted.onnx --format json")["verdict"] == "equal"

opforge("diff runtimes/npu.yaml runtimes/lite.yaml", 1)
opforge("conformance backend.py --operator CumSum --opset 14 --expect onnx@14", 1)
opforge("conformance --export cases --operator Not")
assert list(Path("cases").glob("*/test_data_set_0/output_0.pb"))
