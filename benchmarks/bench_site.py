"""The site and the Sphinx extension, against ONNX's own Sphinx extension."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import against, in_turns, opforge_cost, process_cost
from tests.support import SHARED

ONNX_EXTENSION = SHARED / "seeds" / "000_a83408748a3f4902.txt"


def new_folder():
    return Path(tempfile.mkdtemp(dir=".")).resolve()


def their_markdown():
    folder = new_folder()
    shutil.copy(ONNX_EXTENSION, folder / "onnx_sphinx.py")
    script = "import onnx_sphinx; onnx_sphinx.onnx_documentation_folder('operators')"
    return process_cost(sys.executable, "-c", script, cwd=folder)


def sphinx_build(*extensions):
    # ONNX's extension finds its folders relative to its own file.
    source = new_folder() / "docs" / "docsgen" / "source"
    source.mkdir(parents=True)
    shutil.copy(ONNX_EXTENSION, source / "onnx_sphinx.py")
    (source / "conf.py").write_text(f"extensions = {list(extensions)!r}\nhtml_theme = 'basic'\n")
    (source / "index.rst").write_text("ONNX\n====\n\n.. toctree::\n\n   operators/index\n")
    return process_cost(sys.executable, "-m", "sphinx", "-q", ".", new_folder(), cwd=source)


def run():
    if not ONNX_EXTENSION.exists():
        print(f"{ONNX_EXTENSION} is absent, so the table stays as it is.", file=sys.stderr)
        return
    ours, theirs = in_turns(
        lambda: opforge_cost("build", "-t", "site", "-o", new_folder()), their_markdown
    )
    name = "ONNX's site, with drawings ÷ the Markdown step of ONNX's extension"
    yield against(name, ours.cpu, theirs.cpu, "s", 1)
    ours = sphinx_build("opforge.sphinx")
    theirs = sphinx_build("myst_parser", "sphinx_tabs.tabs", "onnx_sphinx")
    yield against(
        "A Sphinx build ÷ the same with ONNX's extension", ours.cpu, theirs.cpu, "s", 0.67
    )
