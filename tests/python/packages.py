"""Generates packages for the tests, and imports them."""

import importlib
import json
import os
import re
import subprocess
import sys

from opforge._targets.output import File, Skip, TargetOptions
from opforge._targets.python import render


def generate(catalog, folder, package, **options):
    """Writes `folder/python/<package>`, and gives what was left out."""
    items = list(render(catalog, TargetOptions(package, **options)))
    for file in (item for item in items if isinstance(item, File)):
        path = folder / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(file.content, "utf-8")
    return [item for item in items if isinstance(item, Skip)]


def load(catalog, folder, package, **options):
    """Generates a package and imports it, in place of any earlier one of that name."""
    generate(catalog, folder, package, **options)
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]
    sys.path.insert(0, str(folder / "python"))
    try:
        return importlib.import_module(package)
    finally:
        sys.path.remove(str(folder / "python"))


_loaded = {}


def load_once(catalog, folder, package):
    if package not in _loaded:
        _loaded[package] = load(catalog, folder, package)
    return _loaded[package]


def _tool(name, *arguments, cwd):
    command = [sys.executable, "-m", name, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done


def ruff_findings(folder):
    """What ruff's linter and formatter have against a generated `python` folder."""
    runs = _tool("ruff", "check", cwd=folder), _tool("ruff", "format", "--diff", cwd=folder)
    return "".join(done.stdout for done in runs if done.returncode)


def mypy_findings(folder):
    """(file, line, message) for each error under a folder."""
    output = _tool("mypy", "--strict", "--config-file=", ".", cwd=folder).stdout
    found = re.findall(r"^(.+?):(\d+): error: (.*)", output, re.MULTILINE)
    return [(file, int(line), message) for file, line, message in found]


def pyright_findings(folder):
    """The same from pyright, with its warnings."""
    done = _tool("pyright", "--outputjson", "--pythonpath", sys.executable, ".", cwd=folder)
    report = json.loads(done.stdout[done.stdout.index("{") :])
    assert report["summary"]["filesAnalyzed"]
    return [
        (os.path.relpath(d["file"], folder), d["range"]["start"]["line"] + 1, d["message"])
        for d in report["generalDiagnostics"]
    ]
