import os
import subprocess
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests import support

pytest_plugins = ["tests.browsers"]

# Tests load ONNX Runtime themselves, and it sends telemetry unless this is set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules are loaded, which would make the
# examples depend on the tests that ran before. It has no setting for that.
assert providers._get_local_constants
providers._get_local_constants = providers.Constants


# The files with the longest tests. They start first, so that no core waits for one at the end.
LONGEST = (
    "tests/run/test_broken_patterns.py",
    "tests/test_manual.py",
    "tests/cases/",
    "tests/contrib/",
    "tests/conformance/",
    "tests/test_install.py",
    "tests/sphinx_extension/",
    "tests/test_lower_bounds.py",
    "tests/python/test_to_python.py",
    "tests/templates/",
    "tests/tensorflow/",
    "tests/torch/",
    "tests/typescript/",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


def pytest_configure(config):
    """The run has a cache of its own, which its workers and the commands that they start share."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="opforge-cache-")
        config.add_cleanup(folder.cleanup)
        os.environ["OPFORGE_CACHE_DIR"] = folder.name
        os.environ.pop("OPFORGE_NO_CACHE", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        # A fork has no ../shared, and a shallow clone no history. Neither can be installed.
        is_excused = any(lack in str(report.longrepr) for lack in ("../shared", "git's history"))
        report.outcome = "skipped" if is_excused else "failed"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real registries and cases that lies beside the checkout."""
    if not support.SHARED.is_dir():
        pytest.skip("../shared, which holds the real registries and cases, is absent")
    return support.SHARED


@pytest.fixture(scope="session")
def opforge_cli():
    """Runs the real command in a child process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "opforge", *map(str, arguments)]
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 900} | options
        done = subprocess.run(command, **options)
        assert "Traceback (most recent call last)" not in str(done.stderr), done.stderr
        return done

    return run


def _interpreter(name):
    python = support.environment_python(name)
    if not python.exists():
        pytest.skip(f"the {name} environment is absent; `make test-full` creates it")
    return python


@pytest.fixture(scope="session")
def tensorflow_python():
    return _interpreter("tensorflow")


@pytest.fixture(scope="session")
def paddle_python():
    return _interpreter("paddle")


@pytest.fixture(scope="session")
def torch_python():
    return _interpreter("torch")


@pytest.fixture(scope="session")
def old_onnx_python():
    """An interpreter with onnx 1.16 and no opforge."""
    return _interpreter("onnx-1.16")


@pytest.fixture(scope="session")
def onnx_catalog():
    import opforge

    return opforge.load("onnx")


@pytest.fixture(scope="session")
def node_cases():
    return support.node_cases()


@pytest.fixture(scope="session")
def minilm():
    return support.minilm()


@pytest.fixture(scope="session")
def torch_export(torch_python, tmp_path_factory):
    """The file of a small transformer that torch exports at opset 23. Its input `ids` is 2-D."""
    file = tmp_path_factory.mktemp("torch") / "transformer.onnx"
    subprocess.run([torch_python, support.ROOT / "tests/export_transformer.py", file], check=True)
    return file
