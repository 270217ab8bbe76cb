"""The cache of installed frameworks: never stale, and harmless when it goes wrong."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._readers import cache, child
from opforge._readers.options import ReadOptions
from opforge._readers.standard import load_standard


class Framework:
    """A package whose whole registry is the text of its `__init__.py`."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "site" / "framework"
        self.file = self.folder / "__init__.py"
        self.reads = 0
        self.folder.mkdir(parents=True)
        self.file.write_text("one")

    def read(self):
        self.reads += 1
        return m.Catalog(sources=(m.Source(name=self.file.read_text()),))

    def load(self, **options):
        return cache.cached(self.read, ["framework"], ReadOptions(**options)).sources[0].name

    def entries(self):
        return list((self.root / "cache").iterdir())


@pytest.fixture
def framework(tmp_path, monkeypatch):
    monkeypatch.setenv("OPFORGE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setattr(cache, "_SETTLED_BY", float("inf"))
    monkeypatch.setattr(cache, "_OPFORGE", tmp_path / "opforge")
    (tmp_path / "opforge").mkdir()
    return Framework(tmp_path)


def test_a_framework_is_read_once(framework):
    assert [framework.load(), framework.load()] == ["one", "one"]
    (framework.folder / "__pycache__").mkdir()
    (framework.folder / "__pycache__" / "a.pyc").touch()
    assert framework.load(python=sys.executable) == "one"
    assert framework.reads == 1


def test_an_edit_that_keeps_size_and_time_is_seen(framework):
    framework.load()
    before = framework.file.stat()
    time.sleep(0.02)
    framework.file.write_text("two")
    os.utime(framework.file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert framework.load() == "two"
    assert len(framework.entries()) == 1


@pytest.mark.parametrize(
    "changed",
    [
        "site/framework/lib/native.so",
        "site/plug_in-1.0.dist-info/METADATA",
        "opforge/_readers/overlay.toml",
        "api/api_def_A.pbtxt",
        "build/linked.so",
    ],
)
def test_whatever_goes_into_a_catalog_renews_it(framework, changed):
    (framework.root / "build").mkdir()
    (framework.folder / "build").symlink_to(framework.root / "build")
    (framework.folder / "loop").symlink_to(framework.folder)
    (framework.folder / "dangling").symlink_to("nowhere")
    api_defs = (framework.root / "api",)
    framework.load(api_defs=api_defs)
    (framework.root / changed).parent.mkdir(exist_ok=True)
    (framework.root / changed).touch()
    framework.load(api_defs=api_defs)
    framework.load(api_defs=api_defs)
    assert framework.reads == 2


def test_a_library_outside_the_package_renews_it(framework, monkeypatch):
    monkeypatch.setattr(child, "loaded_libraries", set())
    library, probe = framework.root / "libkernels.so.1", framework.root / "probe.py"
    shutil.copy(msgspec._core.__file__, library)
    probe.write_text(
        f"import ctypes, pathlib, sys; ctypes.CDLL({str(library)!r})\n"
        "pathlib.Path(sys.argv[1]).write_text('{}')"
    )

    def read():
        child.run_probe(probe, {}, python=None, framework="framework", package="framework")
        return framework.read()

    for rebuilt, reads in ((False, 1), (False, 1), (True, 2), (False, 2)):
        if rebuilt:
            library.write_bytes(library.read_bytes() + b"\0")
        cache.cached(read, ["framework"], ReadOptions())
        assert framework.reads == reads


def test_a_package_that_shadows_it_is_read(framework, monkeypatch):
    other = Framework(framework.root / "other")
    other.file.write_text("two")
    framework.load()
    monkeypatch.setenv("PYTHONPATH", str(other.folder.parent))
    assert other.load() == "two"


def test_a_rebuild_during_the_read_is_seen(framework):
    def read_then_rebuild():
        catalog = framework.read()
        framework.file.write_text("rebuilt")
        return catalog

    cache.cached(read_then_rebuild, ["framework"], ReadOptions())
    assert framework.load() == "rebuilt"


def test_a_process_older_than_the_files_saves_nothing(framework, monkeypatch):
    monkeypatch.setattr(cache, "_SETTLED_BY", time.time_ns() - 60 * 10**9)
    assert framework.load() == "one"
    assert not (framework.root / "cache").exists()


def test_users_code_and_the_variable_bypass_it(framework, monkeypatch):
    framework.load(modules=("mine",))
    framework.load(libraries=(framework.file,))
    monkeypatch.setenv("OPFORGE_NO_CACHE", "1")
    framework.load()
    assert framework.reads == 3
    assert not (framework.root / "cache").exists()


def test_damage_does_no_harm(framework):
    framework.load()
    (entry,) = framework.entries()
    whole = entry.read_bytes()

    @given(st.integers(0, len(whole)), st.integers(0, len(whole)), st.binary(max_size=3))
    def check(start, end, noise):
        entry.write_bytes(whole[:start] + noise + whole[end:])
        assert framework.load() == "one"
        assert entry.read_bytes() == whole

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "_locate", lambda *_: [str(framework.folder)])
        check()
    entry.unlink()
    entry.mkdir()
    assert framework.load() == "one"


def test_a_folder_that_cannot_be_written_does_no_harm(framework, monkeypatch):
    monkeypatch.setenv("OPFORGE_CACHE_DIR", str(framework.file / "below a file"))
    assert framework.load() == "one"


def test_writers_that_race_leave_one_whole_entry(framework):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: framework.load(), range(6))) == {"one"}
    reads = framework.reads
    assert (framework.load(), framework.reads, len(framework.entries())) == ("one", reads, 1)


def test_only_its_own_oldest_entries_go(framework, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 2)
    (framework.root / "cache").mkdir()
    (framework.root / "cache" / "my-own.catalog").touch()
    for variant in "abc":
        cache.cached(framework.read, ["framework"], ReadOptions(), variant)
    assert len(framework.entries()) == 3
    assert (framework.root / "cache" / "my-own.catalog").exists()


@pytest.mark.parametrize(
    "source",
    ["onnx", "onnxruntime"]
    + [pytest.param(name, marks=pytest.mark.slow) for name in ("tensorflow", "paddle")],
)
def test_a_real_catalog_comes_back_whole(source, request, tmp_path, monkeypatch):
    python = None if "onnx" in source else request.getfixturevalue(f"{source}_python")
    monkeypatch.setenv("OPFORGE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_SETTLED_BY", float("inf"))
    fresh = opforge.load(source, python=python, hidden=True)
    monkeypatch.setattr("opforge._readers.frameworks._read_installed", None)
    assert repr(opforge.load(source, python=python, hidden=True)) == repr(fresh)


def test_schemas_that_a_program_registers_are_seen_and_not_kept():
    assert load_standard().operator("Mine") is None
    onnx.defs.register_schema(onnx.defs.OpSchema("Mine", "", 1))
    try:
        assert load_standard().operator("Mine")
    finally:
        onnx.defs.deregister_schema("Mine", 1, "")
    assert load_standard().operator("Mine") is None


@pytest.mark.slow
@pytest.mark.parametrize("command", ["show Conv", "list", "diff onnx@13 onnx@21"])
def test_a_warm_command_imports_no_framework(command, opforge_cli):
    first = opforge_cli(*command.split())
    arguments = [sys.executable, "-X", "importtime", "-m", "opforge", *command.split()]
    warm = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    imported = {line.rpartition("|")[2].strip() for line in warm.stderr.splitlines()}
    assert warm.stdout == first.stdout
    assert "msgspec" in imported
    assert not imported & {"onnx", "numpy", "google.protobuf", "jinja2", "rich", "yaml"}
