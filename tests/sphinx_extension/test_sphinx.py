import re
import subprocess
import sys
from itertools import combinations

import pytest
from onnx import defs
from sphinx.util.inventory import InventoryFile

from opforge import model as m
from opforge._build import pipeline
from opforge._targets.output import TargetOptions
from tests.browsers import served
from tests.build.test_writer import snapshot
from tests.site.pages import read
from tests.support import ROOT

pytestmark = pytest.mark.slow
ACME = ROOT / "examples/acme/operators.yaml"
CONTENTS = "\n\n.. toctree::\n\n   operators/index\n"


def project(folder, text="", contents=CONTENTS, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"extensions": ["opforge.sphinx"], "html_theme": "basic"} | settings
    (folder / "conf.py").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    (folder / "index.rst").write_text(f"Manual\n======\n\n{text}{contents}")
    return folder


def build(folder, *options, out="html", ok=True):
    command = [
        sys.executable,
        "-m",
        "sphinx",
        "-W",
        "--no-color",
        *options,
        folder,
        folder.parent / out,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stderr
    return done


def labels(html):
    inventory = InventoryFile.loads((html / "objects.inv").read_bytes(), uri="")
    return {name: item.uri for name, item in inventory.data["std:label"].items()}


@pytest.fixture(scope="module")
def onnx_manual(tmp_path_factory):
    """In Sphinx's default theme."""
    folder = project(tmp_path_factory.mktemp("onnx") / "docs", html_theme="alabaster")
    build(folder, "-j", "2")
    return folder


def test_every_label_of_onnxs_extension_resolves(onnx_manual):
    html = onnx_manual.parent / "html"
    histories = {}
    for schema in defs.get_all_schemas_with_history():
        histories.setdefault((schema.domain, schema.name), []).append(schema.since_version)
    found = labels(html)
    assert found["l-onnx-operators"].startswith("operators/index.html#")
    for (domain, name), versions in histories.items():
        address = f"operators/onnx_{domain.replace('.', '')}_{name}.html"
        key = f"{domain.replace('.', '-')}-{name}".lower()
        expected = [f"l-onnx-doc{key}", *(f"l-onnx-op{key}-{version}" for version in versions)]
        expected += [f"l-onnx-op{key}-d{a}-{b}" for a, b in combinations(sorted(versions), 2)]
        ids = read(html / address).ids
        for label in expected:
            page, _, anchor = found[label].partition("#")
            assert page == address
            assert anchor in ids
    assert len(list((html / "operators").iterdir())) == len(histories) + 1


def test_pages_hold_bodies_examples_maths_and_comparisons(onnx_manual):
    pages = onnx_manual.parent / "html/operators"
    softmax = read(pages / "onnx__Softmax.html")
    assert "softmax-13" in softmax.ids
    assert "onnx__ReduceMax.html#l-onnx-op-reducemax-18" in softmax.addresses
    assert "svg" in {tag for tag, attributes in softmax.tags if attributes.get("role") == "group"}
    assert "Calling it from Python" in softmax.text
    assert "Example: softmax_axis" in softmax.text
    assert "axes moved from attribute to input" in read(pages / "onnx__ReduceSum.html").text
    transform = read(pages / "onnx__DFT.html")
    assert {"math", "ins", "del"} <= {tag for tag, _ in transform.tags}
    assert not [a for tag, a in transform.tags if tag == "script" and "//" in a.get("src", "")]


def test_no_page_is_wider_than_a_phone(onnx_manual, browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    pages = sorted((onnx_manual.parent / "html/operators").iterdir(), key=lambda f: -len(f.name))
    others = ("index", "onnx__NegativeLogLikelihoodLoss", "onnx__Resize", "onnx__Attention")
    for file in [*pages[:3], *(pages[0].with_stem(stem) for stem in others)]:
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, file.name


def test_search_excerpts_keep_words_apart(onnx_manual, browser):
    page = browser.new_page()
    with served(onnx_manual.parent / "html") as address:
        page.goto(f"{address}/search.html?q=hardswish")
        page.locator(".search p.context").first.wait_for()
        page.locator("#search-results", has_text="Search finished").wait_for()
        # The text from which Sphinx cuts excerpts, beside the words that a reader sees.
        for name in ("HardSwish", "Softmax", "Resize"):
            file = f"{address}/operators/onnx__{name}.html"
            quoted = page.evaluate(
                "async f => Search.htmlToText(await (await fetch(f)).text())", file
            )
            reader = browser.new_page()
            reader.goto(file)
            seen = reader.locator("[role=main]").inner_text()
            tips = " ".join(reader.locator("svg :is(title, text), math").all_text_contents())
            words = [set(re.findall(r"\w+", text)) for text in (quoted, f"{seen} {tips}")]
            assert words[0] - words[1] == set()


def test_a_failing_case_is_shown(tmp_path):
    folder = project(tmp_path / "docs", opforge_sources=[str(ACME), "r.yaml"], max_opsets={"": 1})
    (folder / "r.yaml").write_text("operators: {Abs: {except: [{ranks: [1], case: a.onnxtxt}]}}")
    (folder / "a.onnxtxt").write_text("<ir_version: 8> failing (float[2] x) => (y) { y = Abs(x) }")
    build(folder, "-b", "text", out="text")
    assert "failing (float[2] x)" in (tmp_path / "text/operators/onnx__Abs.txt").read_text("utf-8")


def test_another_project_links_through_intersphinx(onnx_manual, tmp_path):
    mapping = {"onnx": ("https://example.org/", str(onnx_manual.parent / "html/objects.inv"))}
    text = (
        ":ref:`l-onnx-doc-Add` :ref:`onnx:l-onnx-op-add-d1-14` :ref:`l-onnx-opai-onnx-ml-zipmap-1`"
    )
    extensions = ["sphinx.ext.intersphinx"]
    build(project(tmp_path / "docs", text, "", extensions=extensions, intersphinx_mapping=mapping))
    page = read(tmp_path / "html/index.html")
    assert "Add Add - 1 vs 14 ZipMap - 1 (ai.onnx.ml)" in page.text
    assert "https://example.org/operators/onnx__Add.html#l-onnx-op-add-d1-14" in page.addresses


@pytest.mark.parametrize("theme", ["basic", "furo"])
def test_own_operators_with_the_role_the_directive_and_the_lexer(tmp_path, theme):
    text = (
        ":op:`ScaledRelu` :op:`the old one <com.acme.RmsNorm@2>`\n\n.. operator:: Threshold\n\n"
        ".. code-block:: onnxtxt\n\n   g (float[N] x) => (float[N] y) { y = Relu (x) }\n"
    )
    build(project(tmp_path / "docs", text, html_theme=theme, opforge_sources=[str(ACME)]))
    page = read(tmp_path / "html/index.html")
    assert "operators/onnx_comacme_RmsNorm.html#l-onnx-opcom-acme-rmsnorm-1" in page.addresses
    assert "The largest value that gives 0." in page.text
    assert '<span class="nf">Relu</span>' in (tmp_path / "html/index.html").read_text("utf-8")


def test_only_what_changed_is_reread_and_only_its_folder_is_written(tmp_path):
    folder = project(tmp_path / "docs", opforge_sources=["ops.yaml"])
    (folder / "ops.yaml").write_bytes(ACME.read_bytes())
    build(folder)
    assert {path.name for path in folder.iterdir()} == {
        "conf.py",
        "index.rst",
        "ops.yaml",
        "operators",
    }
    before = snapshot(folder)
    assert "0 added, 0 changed, 0 removed" in build(folder).stdout
    assert snapshot(folder) == before
    (folder / "ops.yaml").write_text(ACME.read_text("utf-8").replace("The squares.", "Edited."))
    assert "0 added, 2 changed, 0 removed" in build(folder).stdout
    assert "Edited." in read(tmp_path / "html/operators/onnx_comacme_Square.html").text


def test_max_opsets_limits_what_is_shown(tmp_path):
    build(project(tmp_path / "docs", max_opsets={"": 1, "ai.onnx.ml": 2, "unheard.of": 3}))
    found = labels(tmp_path / "html")
    assert {"l-onnx-op-add-1", "l-onnx-opai-onnx-ml-labelencoder-2"} <= found.keys()
    assert (
        not {"l-onnx-op-add-6", "l-onnx-doc-resize", "l-onnx-opai-onnx-ml-labelencoder-4"}
        & found.keys()
    )
    assert "Add - 6" not in read(tmp_path / "html/operators/onnx__Add.html").text


def test_onnxs_own_layout_switches_with_one_line(tmp_path):
    folder = tmp_path / "docs/docsgen/source"
    contents = CONTENTS + "   repo-docs/IR\n"
    settings = {"onnx_doc_folder": str(folder / "operators"), "opforge_sources": [str(ACME)]}
    project(folder, "", contents, extensions=["opforge.sphinx", "myst_parser"], **settings)
    (folder / "expect_onnxruntime.md").write_text("# Expect\n\n[A test](/tests/a.py)\n")
    (folder / "operators").mkdir()
    (folder / "operators/text_diff_Add_13_14.rst").write_text("Left by the old extension\n")
    links = "[a](/tool.py) [b](Changelog.md#Add) [c](/docs/IR.md#a-title) `[d](e)` [f][g]\n"
    for name in ("IR.md", "Changelog.md"):
        (tmp_path / "docs" / name).write_text(f"# A title\n\n{links}\n[g]: ../src/\n")
    build(folder, "-D", "myst_heading_anchors=2")
    web, html = "https://github.com/onnx/onnx/blob/main/", folder.parent / "html"
    page = read(html / "repo-docs/IR.html")
    assert {f"{web}tool.py", f"{web}docs/Changelog.md#Add", f"{web}src"} <= set(page.addresses)
    assert "[d](e)" in page.text
    assert f"{web}tests/a.py" in read(html / "expect_onnxruntime.html").addresses
    assert [path.name for path in (folder / "repo-docs").glob("*.md")] == ["IR.md"]


def test_the_markdown_source_and_exclusions_are_settings(tmp_path):
    for name in ("Changelog.md", "draft-1.md"):
        (tmp_path / name).write_text("# A title\n")
    settings = {"onnx_md_source": "..", "onnx_md_exclude": ["draft-*"], "onnx_md_folder": "md"}
    build(project(tmp_path / "docs", opforge_sources=[str(ACME)], **settings))
    assert [path.name for path in (tmp_path / "docs/md").glob("*.md")] == ["Changelog.md"]


def test_other_builders_get_plain_text(tmp_path):
    build(project(tmp_path / "docs", opforge_sources=[str(ACME)]), "-b", "text", out="text")
    page = (tmp_path / "text/operators/onnx_comacme_RmsNorm.txt").read_text("utf-8")
    assert "Keeps the divisor above zero." in page
    assert "{+" in page
    assert "| ScaledRelu " in (tmp_path / "text/operators/index.txt").read_text("utf-8")


def test_a_page_grows_with_its_revisions_and_not_their_square(tmp_path):
    def operator(count):
        revisions = (m.Revision(since=n + 1, doc=f"Doc {n}.") for n in range(count))
        return m.Operator(name=f"A{count}", revisions=tuple(revisions))

    operators = tuple(map(operator, (20, 40, 80)))
    domain = m.Domain(name="d", backend="onnx", opsets=tuple(range(1, 81)), operators=operators)
    pipeline.build(m.Catalog(domains=(domain,)), tmp_path / "saved", ["json"], TargetOptions())
    build(project(tmp_path / "docs", opforge_sources=["../saved/catalog.json"]))
    a, b, c = ((tmp_path / f"html/operators/onnx_d_A{n}.html").stat().st_size for n in (20, 40, 80))
    assert c - b < 2.05 * (b - a)
    assert labels(tmp_path / "html")["l-onnx-opd-a80-d3-70"].endswith("-d3-4")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (":op:`Sqare`", {}, "index.rst:4: WARNING: there is no operator `Sqare`; did you mean"),
        ("", {"opforge_sources": ["absent.yaml"]}, "absent.yaml: error: no such file"),
        ("", {"onnx_doc_folder": "../outside"}, "must be a folder inside"),
        ("", {"opforge_options": {"hiden": True}}, "opforge_options has no `hiden`"),
    ],
)
def test_mistakes_are_explained(tmp_path, text, settings, message):
    folder = project(tmp_path / "docs", text, **{"opforge_sources": [str(ACME)], **settings})
    done = build(folder, ok=False)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
