"""Runs the manual's examples, each page top to bottom in a fresh folder.

A `sh` block runs in bash, and a line that ends with `# exits 1` must do that. The `python` blocks
of a page run as one script. A block with `title="name"` is saved under that name. One marked
`no-run` needs the reader's own files or a framework, and is covered by that topic's tests.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from benchmarks import page as benchmark_page
from benchmarks.measure import against
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "fence" and "no-run" not in token.info:
            title = re.search(r'title="([^"]+)"', token.info)
            yield token.info.partition(" ")[0], title and title[1], token.content


def run(command, folder):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(["out/python", "out/onnxscript"]),
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any(b[0] in ("sh", "python") for b in blocks(p))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = []
    for language, title, code in blocks(page):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(code, "utf-8")
        elif language == "sh":
            expecting = re.sub(
                r"(?m)^(.+?)\s*# exits (\d).*$", r"s=0; \1 || s=$?; test $s = \2", code
            )
            run(["bash", "-euo", "pipefail", "-c", expecting], tmp_path)
        elif language == "python":
            script.append(code)
    if script:
        if any("from ops" in code for code in script) and not (tmp_path / "out").exists():
            run(["opforge", "build", "-t", "python"], tmp_path)
        (tmp_path / "page.py").write_text("\n".join(script), "utf-8")
        run([sys.executable, "page.py"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_each_benchmark_has_a_table():
    modules = (ROOT / "benchmarks").glob("bench_*.py")
    assert sorted(benchmark_page.topics()) == sorted(m.stem.removeprefix("bench_") for m in modules)


@pytest.mark.parametrize("topic", benchmark_page.topics())
def test_a_benchmark_replaces_its_own_table_and_nothing_else(topic, tmp_path, monkeypatch):
    before = benchmark_page.PAGE.read_text("utf-8")
    monkeypatch.setattr(benchmark_page, "PAGE", tmp_path / "page.md")
    benchmark_page.PAGE.write_text(before, "utf-8")
    benchmark_page.write(topic, [against("a ÷ b", 3, 2, "s", at_most=1)])
    head, heading, rest = before.partition(f"(`{topic}`)")
    row = "| a ÷ b | 1.5 × | ≤ 1 (missed) | 3 s against 2 s |\n"
    rest = re.sub(r"(?<=--- \|\n)(\|.*\n)*", row, rest, count=1)
    assert benchmark_page.PAGE.read_text("utf-8") == head + heading + rest
