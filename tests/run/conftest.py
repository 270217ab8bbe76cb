import contextlib

import pytest

from opforge._models.compare import comparing
from opforge._models.migrate import verification
from opforge._onnx.run.child import Child
from tests.changes.conftest import run, standard
from tests.support import ROOT

__all__ = ["run", "standard"]


@pytest.fixture(scope="module")
def one_child():
    """Starting a process for each verdict would take most of these tests' time."""
    with Child() as child, pytest.MonkeyPatch.context() as patch:
        # So that it can also run functions of the tests.
        patch.setenv("PYTHONPATH", str(ROOT))
        for module in (comparing, verification):
            patch.setattr(module, "Child", lambda: contextlib.nullcontext(child))
        yield child
