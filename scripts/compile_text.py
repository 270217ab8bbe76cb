"""Compiles the parser and the printer of ONNX text with mypyc, where there is a C compiler.

    python scripts/compile_text.py

Every install does this through hatch_build.py. Run it after editing one of the compiled modules.
"""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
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
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(f"{done.stdout}{done.stderr}opforge will run uncompiled.", file=sys.stderr)
        return None
    return scratch / "built/opforge/_text"


def compile_in_place() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        modules = compiled_modules(Path(scratch))
        if modules not in (None, FOLDER):
            shutil.rmtree(FOLDER.parent, ignore_errors=True)
            # It gets its name only when it is whole.
            shutil.copytree(modules, FOLDER.with_suffix(".draft")).rename(FOLDER)
    return modules is not None


if __name__ == "__main__":
    sys.exit(not compile_in_place())
