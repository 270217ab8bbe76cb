"""`fmt` and `convert` on pipes, open files, links and closed streams."""

import os
import resource
import subprocess
import sys
import threading

import pytest

from opforge import OpforgeError
from opforge._base.atomic import replacing
from tests.text.helpers import format_text, in_graph

SOURCE = in_graph("y=Relu(x)")
FORMATTED = format_text(SOURCE)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "m.onnxtxt"
    path.write_text(SOURCE)
    return path


def run(*arguments, **options):
    command = [sys.executable, "-m", "opforge", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=120, **options)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_appended_to(file, name):
    log = file.with_name("log")
    log.write_text("earlier\n")
    with log.open("a") as stream:
        assert run("convert", file, name, "--to=text", stdout=stream).returncode == 0
    assert log.read_text() == "earlier\n" + FORMATTED


def test_a_pipe_is_formatted_to_standard_output(tmp_path, opforge_cli):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=[SOURCE], daemon=True).start()
    assert opforge_cli("fmt", pipe, timeout=120).stdout == FORMATTED


def test_standard_input_by_name_is_not_rewritten(file, opforge_cli):
    with file.open() as stream:
        assert opforge_cli("fmt", "/dev/stdin", stdin=stream).stdout == FORMATTED
    assert file.read_text() == SOURCE


@pytest.mark.parametrize("padding", ["", " " * 5000], ids=["grows", "shrinks"])
def test_hard_links_stay_one_file(file, padding, opforge_cli):
    file.write_text(SOURCE + padding)
    link = file.with_name("link")
    link.hardlink_to(file)
    assert opforge_cli("fmt", file).returncode == 0
    assert link.samefile(file) and link.read_text() == FORMATTED
    assert sorted(file.parent.iterdir()) == [link, file]


def test_a_linked_file_that_cannot_grow_stays_as_it_was(file):
    file.with_name("link").hardlink_to(file)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(OpforgeError), replacing(file, keep_links=True) as stream:
            stream.write(b"x" * 9000)
            stream.flush()
            resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_text() == SOURCE


def test_owner_group_and_mode_stay(file, opforge_cli):
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(0o640)
    before = file.stat()
    assert opforge_cli("fmt", file).returncode == 0 and file.read_text() == FORMATTED
    after = file.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, 0o100640)


@pytest.mark.parametrize(
    ("command", "status"),
    [("fmt m.onnxtxt", 0), ("convert m.onnxtxt - --to=text", 2), ("--version", 2), ("--help", 2)],
)
def test_a_closed_standard_output_fails_only_what_prints(file, command, status):
    done = run(*command.split(), cwd=file.parent, preexec_fn=lambda: os.close(1))
    assert done.returncode == status
    assert not status or done.stderr == "error: standard output is closed\n"


def test_a_formatted_file_may_have_crlf(file, opforge_cli):
    checked_out = FORMATTED.replace("\n", "\r\n").encode()
    file.write_bytes(checked_out)
    assert opforge_cli("fmt", "--check", file).returncode == 0
    assert opforge_cli("fmt", file).returncode == 0 and file.read_bytes() == checked_out
    file.write_bytes(SOURCE.replace("\n", "\r\n").encode())
    assert opforge_cli("fmt", "--check", file).returncode == 1
