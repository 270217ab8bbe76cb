"""The site and the Sphinx extension, against ONNX's own Sphinx extension."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Figure, in_turns, opforge_cost, process_cost, with_cache
from opforge._catalog.runtime_names import SHIPPED
from tests.support import SHARED, chromium

ONNX_EXTENSION = SHARED / "seeds" / "000_a83408748a3f4902.txt"
TENSORFLOW = SHARED / "data" / "tensorflow"


def in_a_new_folder(measure, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        return measure(Path(folder), *arguments)


def site(*sources, **options):
    return in_a_new_folder(
        lambda out: opforge_cost("build", *sources, "-t", "site", "-o", out, **options)
    )


def their_markdown(folder):
    shutil.copy(ONNX_EXTENSION, folder / "onnx_sphinx.py")
    script = "import onnx_sphinx; onnx_sphinx.onnx_documentation_folder('operators')"
    return process_cost(sys.executable, "-c", script, cwd=folder)


def sphinx_build(folder, extensions):
    # ONNX's extension finds its folders relative to its own file.
    source = folder / "docs" / "docsgen" / "source"
    source.mkdir(parents=True)
    shutil.copy(ONNX_EXTENSION, source / "onnx_sphinx.py")
    (source / "conf.py").write_text(f"extensions = {extensions!r}\nhtml_theme = 'basic'\n")
    (source / "index.rst").write_text("ONNX\n====\n\n.. toctree::\n\n   operators/index\n")
    return process_cost(sys.executable, "-m", "sphinx", "-q", ".", folder / "html", cwd=source)


def search_milliseconds(*sources):
    """The slowest of some queries, from the keystroke until the results are laid out."""
    keystroke = """(query) => {
        const input = document.getElementById("search"), start = performance.now();
        input.value = query;
        input.dispatchEvent(new Event("input"));
        document.getElementById("results").offsetHeight;
        return performance.now() - start;
    }"""
    with tempfile.TemporaryDirectory() as out, chromium() as browser:
        opforge_cost("build", *sources, "-t", "site", "-o", out)
        page = browser.new_page()
        page.goto(Path(out, "site/index.html").as_uri())
        page.fill("#search", "a")
        page.wait_for_function("window.operatorDocs")
        queries = (
            "e",
            "conv",
            "data format",
            "sparse tensor indices",
            "no such thing",
            "tf.raw_ops.Convv2D",
        )
        return max(min(page.evaluate(keystroke, query) for _ in range(3)) for query in queries)


def ratio(name, ours, theirs, at_most):
    detail = f"{ours.cpu:.1f} s against {theirs.cpu:.1f} s"
    return Figure(name, ours.cpu / theirs.cpu, "×", at_most, detail=detail)


def run():
    wall = min(opforge_cost("--help").wall for _ in range(10))
    yield Figure("`opforge --help`, wall time", wall, "s", 0.2)
    yield Figure("ONNX site, peak memory", site("onnx").megabytes, "MB", 300)
    whole = in_a_new_folder(lambda out: opforge_cost("build", "-o", out))
    detail = f"{whole.cpu:.1f} s"
    yield Figure("Default build of ONNX, peak memory", whole.megabytes, "MB", 300, detail=detail)
    runtimes, plain = in_turns(lambda: site("onnx", *SHIPPED), lambda: site("onnx"))
    yield ratio("ONNX site with every shipped runtime ÷ without", runtimes, plain, 2)
    if not ONNX_EXTENSION.exists():
        print(f"{SHARED} is absent, so the comparisons are left out.", file=sys.stderr)
        return
    sources = TENSORFLOW / "ops-2.21.pbtxt", "--api-def", TENSORFLOW / "base_api"
    with tempfile.TemporaryDirectory() as folder:
        onnx, theirs, warm, tensorflow = in_turns(
            lambda: site("onnx"),
            lambda: in_a_new_folder(their_markdown),
            lambda: site("onnx", env=with_cache(folder)),
            lambda: site(*sources),
        )
    yield ratio("ONNX site, with drawings ÷ the Markdown step of ONNX's extension", onnx, theirs, 1)
    yield ratio("The same, with a warm cache", warm, theirs, 1)
    yield ratio("TensorFlow 2.21 site ÷ ONNX site", tensorflow, onnx, 2)
    search = search_milliseconds(*sources, "--hidden")
    yield Figure("A search over all of TensorFlow's ops, wall time", search, "ms")
    ours = in_a_new_folder(sphinx_build, ["opforge.sphinx"])
    theirs = in_a_new_folder(sphinx_build, ["myst_parser", "sphinx_tabs.tabs", "onnx_sphinx"])
    yield ratio("Sphinx build ÷ the same with ONNX's extension", ours, theirs, 0.667)
