import json
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from opforge import OpforgeError
from opforge._build.writer import Writer


def write(folder, files, target="t", **options):
    with Writer(folder, **options) as writer:
        writer.begin(target)
        for name, content in files.items():
            writer.add(target, name, content)
        return writer.finish()[target]


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def test_unchanged_files_are_not_touched(tmp_path):
    write(tmp_path, {"a/same": "1", "a/other": "2"})
    os.utime(tmp_path / "a/same", (0, 0))
    batch = write(tmp_path, {"a/same": "1", "a/other": "3", "new": "4"})
    assert (batch.new, batch.changed, batch.stale) == (["new"], ["a/other"], [])
    assert (tmp_path / "a/same").stat().st_mtime == 0
    assert (tmp_path / "a/other").read_text() == "3"


def test_only_its_own_unedited_stale_files_go(tmp_path):
    write(tmp_path, {"x/stale": "1", "y/edited": "2", "y/stale": "3"})
    write(tmp_path, {"y/other target": "4"}, target="u")
    (tmp_path / "y/edited").write_text("mine now")
    (tmp_path / "y/notes").write_text("mine")
    write(tmp_path, {"kept": "5"})
    left = {name for name in snapshot(tmp_path) if not name.startswith(".opforge")}
    assert left == {"kept", "y", "y/edited", "y/notes", "y/other target"}


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "a\\..\\x", "C:x", "", "a//b"])
def test_no_path_leaves_the_folder(tmp_path, name):
    with pytest.raises(OpforgeError, match="outside its folder"):
        write(tmp_path / "out", {name: ""})
    assert snapshot(tmp_path) == {}


def test_links_do_not_lead_out_of_the_folder(tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    write(elsewhere, {"file": "precious"})
    out.mkdir()
    (out / "site").symlink_to(elsewhere)
    (out / "file").symlink_to(elsewhere / "file")
    with pytest.raises(OpforgeError, match="leads out of the output folder"):
        write(out, {"site/file": "lost"})
    write(out, {"file": "new"})
    assert ((out / "file").read_text(), (elsewhere / "file").read_text()) == ("new", "precious")


def test_an_edited_manifest_deletes_nothing_outside(tmp_path):
    digest = write(tmp_path, {"victim": "1"}).digests["victim"]
    write(tmp_path / "out", {"a": "1"})
    (tmp_path / "out/.opforge/t.json").write_text(json.dumps({"files": {"../victim": digest}}))
    write(tmp_path / "out", {"a": "1"})
    assert (tmp_path / "victim").exists()


def test_names_that_differ_in_case_are_refused(tmp_path):
    with pytest.raises(OpforgeError, match="twice"):
        write(tmp_path, {"Add": "1", "add": "2"})


@pytest.mark.parametrize("obstacle", ["a/file/below", "a"])
def test_an_obstacle_leaves_the_earlier_output_whole(tmp_path, obstacle):
    write(tmp_path, {"first": "1", "a/file": "1"})
    before = snapshot(tmp_path)
    with pytest.raises(OpforgeError, match="cannot write it"):
        write(tmp_path, {"first": "2", obstacle: "2"})
    assert snapshot(tmp_path) == before


def test_an_unwritable_folder_is_named(tmp_path):
    write(tmp_path, {"first": "1", "locked/file": "1"})
    (tmp_path / "first").chmod(0o644)
    before = snapshot(tmp_path)
    (tmp_path / "locked").chmod(0o555)
    # Root may write anywhere, so the child gives that up once it has imported everything.
    script = (
        "import os, pathlib; from tests.build.test_writer import write\n"
        f"os.chdir({str(tmp_path)!r})\n"
        "if os.getuid() == 0: os.setuid(65534)\n"
        "write(pathlib.Path(), {'first': '2', 'locked/file': '2'})"
    )
    for folder in (tmp_path, tmp_path / ".opforge"):
        folder.chmod(0o777)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "locked/file: error: cannot write it" in done.stderr.splitlines()[-1]
    assert snapshot(tmp_path) == before


def test_a_loop_of_links_is_reported(tmp_path):
    (tmp_path / "out").symlink_to("out")
    with pytest.raises(OpforgeError, match="cannot write it"):
        write(tmp_path / "out", {"a": "1"})


def test_a_dry_run_writes_nothing(tmp_path):
    assert write(tmp_path / "out", {"a": "1"}, dry_run=True).new == ["a"]
    assert snapshot(tmp_path) == {}


class Killed(BaseException):
    pass


def killed_write(monkeypatch, folder, files, steps):
    """Stops for good after `steps` changes to the folder, and cleans nothing up."""
    left = iter(range(steps))

    def mortal(method):
        def call(*arguments, **options):
            if next(left, None) is None:
                raise Killed
            return method(*arguments, **options)

        return call

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Writer, "__exit__", lambda *arguments: None)
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        write(folder, files)


@pytest.mark.parametrize("first", range(5))
@pytest.mark.parametrize("second", range(4))
def test_builds_killed_at_any_step_leave_nothing_for_good(tmp_path, monkeypatch, first, second):
    out, clean = tmp_path / "out", tmp_path / "clean"
    write(out, {"gone": "1", "edited": "1"})
    killed_write(monkeypatch, out, {"edited": "2", "new": "2"}, first)
    killed_write(monkeypatch, out, {"edited": "3", "newer": "3"}, second)
    for folder in (out, clean):
        write(folder, {"last": "4"})
    assert snapshot(out) == snapshot(clean)


@pytest.fixture
def earlier(tmp_path, opforge_cli):
    assert opforge_cli("build", "-i", "1", "-t", "site", "-o", tmp_path).returncode == 0
    return snapshot(tmp_path)


@pytest.mark.slow
def test_a_full_disk_damages_nothing(tmp_path, earlier, opforge_cli):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = opforge_cli("build", "-t", "site,json", "-o", tmp_path, preexec_fn=small_disk)
    assert done.returncode == 2
    assert "cannot write it" in done.stderr
    assert snapshot(tmp_path) == earlier


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_an_interrupt_damages_nothing(tmp_path, earlier, number, status):
    command = [sys.executable, "-m", "opforge", "build", "-o", str(tmp_path)]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as build:
        while build.poll() is None and not Path(tmp_path, ".opforge/site.drafts/5").exists():
            time.sleep(0.01)
        build.send_signal(number)
        assert b"Traceback" not in build.stderr.read()
    assert build.returncode == status
    assert snapshot(tmp_path) == earlier


def test_a_second_build_waits_for_the_first(tmp_path):
    with ThreadPoolExecutor() as pool, Writer(tmp_path) as writer:
        writer.begin("t")
        writer.add("t", "a", "first")
        second = pool.submit(write, tmp_path, {"b": "second"})
        assert not wait([second], timeout=0.2).done
        writer.finish()
    assert second.result().stale == ["a"]
    assert (tmp_path / "b").read_text() == "second"
