"""Compiles the parser and the printer of ONNX text with mypyc, where there is a C compiler.

    python scripts/compile_text.py

Every install does this through hatch_build.py. Run it after editing one of the compiled modules.
"""

import contextlib
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
_COMPILED = runpy.run_path(str(SOURCE / "opforge/_text/compiled.py"))
FOLDER = _COMPILED["folder"]()

# Nothing is followed or looked up, so the result depends on the hashed sources alone.
_SETUP = """
import sys
from mypyc.build import mypycify
from setuptools import setup

options = ["--follow-imports=skip", "--no-site-packages", "--ignore-missing-imports"]
modules = mypycify(
    options + sys.argv[1:], opt_level="3", debug_level="0", group_name="opforge._text.shared"
)
setup(ext_modules=modules, packages=[], script_args=["-q", "build_ext", "--build-lib", "built"])
"""


def compiled_modules(scratch: Path) -> Path | None:
    """A folder that holds them, or None if they cannot be compiled here."""
    if FOLDER.is_dir():
        return FOLDER
    package = scratch / "opforge/_text"
    package.mkdir(parents=True)
    for parent in (package, package.parent):
        (parent / "__init__.py").touch()
    copies = [shutil.copy(source, package) for source in _COMPILED["sources"]()]
    command = [sys.executable, "-c", _SETUP, *(os.path.relpath(copy, scratch) for copy in copies)]
    _say("Compiling the parser of ONNX text to C. That takes about a minute, once.")
    _say("To do without, set OPFORGE_UNCOMPILED=1: everything works, and text is slower.")
    status, output = _run_with_progress(command, scratch)
    if status:
        _say(f"{output}The parser could not be compiled, so opforge will run it as Python.")
        return None
    return scratch / "built/opforge/_text"


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _run_with_progress(command: list[str], folder: Path) -> tuple[int, str]:
    """Its exit status and its output."""
    start = time.monotonic()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=10)
                return process.returncode, output
            _say(f"  still compiling, {time.monotonic() - start:.0f} s")


def compile_in_place() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        modules = compiled_modules(Path(scratch))
        if modules not in (None, FOLDER):
            shutil.rmtree(FOLDER.parent, ignore_errors=True)
            # It gets its name only when it is whole.
            shutil.copytree(modules, FOLDER.with_suffix(".draft")).rename(FOLDER)


if __name__ == "__main__" and not os.environ.get("OPFORGE_UNCOMPILED"):
    compile_in_place()
