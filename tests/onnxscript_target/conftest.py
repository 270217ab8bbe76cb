import importlib
import sys

import pytest

import opforge
from opforge._targets import onnxscript
from opforge._targets.output import File, Skip, TargetOptions
from tests.own.support import ACME


@pytest.fixture(scope="session")
def generate(tmp_path_factory):
    """Writes a catalog's package under a new name, and gives the imported package and its Skips."""
    folder = tmp_path_factory.mktemp("generated")
    sys.path.insert(0, str(folder / "onnxscript"))
    names = (f"{folder.name}_ops{number}" for number in range(10**6))

    def run(catalog, **options):
        name = next(names)
        outputs = list(onnxscript.render(catalog, TargetOptions(name, **options)))
        for file in (output for output in outputs if isinstance(output, File)):
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.path).write_text(file.content, "utf-8")
        importlib.invalidate_caches()
        return importlib.import_module(name), [o for o in outputs if isinstance(o, Skip)]

    yield run
    sys.path.remove(str(folder / "onnxscript"))


@pytest.fixture(scope="session")
def whole_catalog():
    return opforge.load("onnx", "onnxruntime", ACME)


@pytest.fixture(scope="session")
def ops(generate, whole_catalog):
    return generate(whole_catalog, min_opset_version=14)[0]
