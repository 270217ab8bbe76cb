import json
import os
import subprocess
from pathlib import Path

import pytest

import opforge
from tests.support import ROOT

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def installed(torch_python):
    return opforge.load("torch", python=torch_python, hidden=True)


@pytest.fixture(scope="session")
def in_torch(torch_python):
    """Runs a script of this folder where torch is. Its input and its answer are JSON."""

    def run(script, request=None, path=()):
        done = subprocess.run(
            [torch_python, HERE / "scripts" / script],
            input=json.dumps(request),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT / "src", *path)))},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture(scope="session")
def torch_folder(torch_python):
    return next(torch_python.parent.parent.glob("lib/*/site-packages/torch"))


@pytest.fixture(scope="session")
def packaged_yaml(torch_folder):
    return torch_folder.parent / "torchgen/packaged/ATen/native/native_functions.yaml"


@pytest.fixture(scope="session")
def small():
    return opforge.load(HERE / "data/native_functions.yaml", hidden=True)


@pytest.fixture(scope="session")
def custom(torch_python):
    return opforge.load(import_module=[str(HERE / "data/team_ops.py")], python=torch_python)
