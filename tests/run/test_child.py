"""The process that runs the models: its death loses nothing, and it does not outlive its parent."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import onnx
import pytest

from opforge._onnx.run.child import Child, Crashed, Died, Failed
from tests.migrate.moving import model

ENDLESS = """(float[1] x) => (float[1] y) <bool yes = {1}> {
    y = Loop("", yes, x) <body = b (int64 i, bool c, float[1] a) => (bool d, float[1] o)
        { d = Identity(c)  o = Neg(a) }> }"""


def test_it_goes_on_after_an_error_and_after_a_crash():
    with Child() as child:
        with pytest.raises(Failed, match="invalid literal"):
            child.call(int, "x")
        with pytest.raises(Crashed, match="Abort"):
            child.call(os.abort)
        assert child.call(print, "chatter") is None
        with pytest.raises(Died, match="Killed") as death:
            child.call(os.kill, child.call(os.getpid), signal.SIGKILL)
        assert not isinstance(death.value, Crashed)


@pytest.mark.slow
def test_a_child_that_dies_leaves_the_result_unwritten(run, monkeypatch):
    onnx.save(model(13, ENDLESS), "in.onnx")
    monkeypatch.setenv("OPFORGE_VERIFY_SECONDS", "2")
    for more, status in ((), 1), (("--allow-unverified",), 0):
        done = run("migrate", "in.onnx", "out.onnx", "--to", 21, "--format", "json", *more)
        report = json.loads(done.stdout)
        assert (done.exit_code, Path("out.onnx").exists()) == (status, not status)
        assert (report["verdict"], "did not finish in 2 s" in report["reason"]) == (
            "unverified",
            True,
        )


def _waiting_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    raise AssertionError("it never happened")


@pytest.mark.slow
def test_it_ends_with_a_parent_that_is_killed_and_leaves_no_copy(tmp_path):
    onnx.save(model(13, ENDLESS), tmp_path / "in.onnx")
    (tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "opforge", "migrate", "in.onnx", "out.onnx", "--to", "21"]
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}

    def state(pid):
        path = Path(f"/proc/{pid}/stat")
        return path.read_text().rpartition(")")[2].split() if path.exists() else ["Z"]

    with subprocess.Popen(command, cwd=tmp_path, env=environment) as parent:
        try:
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
            (child,) = _waiting_for(lambda: children.read_text().split())
            # By 3 seconds of CPU time it is inside the Loop.
            _waiting_for(lambda: int(state(child)[11]) > 3 * os.sysconf("SC_CLK_TCK"))
        finally:
            parent.kill()
    _waiting_for(lambda: state(child)[0] == "Z")
    assert {path.name for path in tmp_path.rglob("*")} == {"in.onnx", "temporary"}
