"""The page of a name with overloads, in the site and in Sphinx."""

import html
import re

import pytest

from opforge import model as m
from opforge._build import pipeline
from opforge._catalog import selection
from opforge._pages import prose
from opforge._targets.output import TargetOptions
from tests.site.pages import broken_links
from tests.sphinx_extension.test_sphinx import build, project
from tests.torch.conftest import HERE


def site_of(catalog, folder):
    pipeline.build(catalog, folder, ["site"], TargetOptions())
    return folder / "site"


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


@pytest.fixture(scope="module")
def site(small, tmp_path_factory):
    return site_of(small, tmp_path_factory.mktemp("site"))


def test_a_name_has_one_page_with_all_its_overloads(site):
    assert [page.stem for page in sorted((site / "aten").iterdir())] == [
        *("_inner", "_soft", "blend", "blend_", "pieces", "shake", "shake_", "spread")
    ]
    page = (site / "aten/blend.html").read_text("utf-8")
    assert re.findall(r'class="overload" id="(\w+)"', page) == ["Tensor", "out"]
    assert 'href="../aten/blend_.html#Tensor"' in page
    for fact in (
        "aten::blend.Tensor(Tensor self, Tensor other, *, Scalar weight=0.5) -> Tensor",
        "core pointwise",
        "Mutates out. The result is out itself.",
        "CPU CUDA MPS Meta",
        "result = aten.blend.out(self, other, out=out)",
    ):
        assert fact in words(page)
    assert broken_links(site) == []


@pytest.mark.slow
def test_the_index_narrows_and_search_finds_an_overload(site, browser):
    def shown():
        return page.locator(".operators tbody th:visible").all_inner_texts()

    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{(site / 'index.html').as_uri()}?tag=core")
        assert shown() == ["blend", "_soft"]
        assert page.locator(".overloads a:visible").all_inner_texts() == ["Tensor", "default"]
        page.select_option("[name=kernel]", "MPS")
        page.select_option("[name=tag]", "")
        page.reload()
        assert (shown(), page.inner_text(".count")) == (["blend", "blend_"], "2 names, 3 overloads")
        page.check("[name=composite]")
        assert "pieces" in shown()
        for query in ("blend.out", "aten::blend", "torch.ops.aten.blend.Tensor"):
            page.fill("#search", query)
            assert "aten/blend.html" in page.get_attribute("#results a", "href"), query
        assert errors == []


@pytest.mark.slow
def test_a_custom_operator_has_its_page(custom, tmp_path):
    page = words((site_of(custom, tmp_path) / "team/scale.html").read_text("utf-8"))
    assert "Multiplies x by a factor." in page
    assert "team.scale.default(x)" in page


@pytest.mark.slow
def test_no_rest_is_left_in_the_docs(installed):
    docs = {op.latest.doc_from: op.latest.doc for _, op in installed.operators() if op.latest.doc}
    assert len(docs) > 800
    assert installed.operator("conv2d").latest.doc_from == "torch.nn.functional.conv2d"
    leftovers = set()
    for name, doc in docs.items():
        text = words(re.sub(r"(?s)<(pre|code|math)\b.*?</\1>", "X", prose.to_html(doc)))
        if re.search(r"\.\. \w|:\w+:[`X]|>>>|\\[a-z(]|\$", text):
            leftovers.add(name)
    # Their markup is broken at its source.
    assert leftovers - {"torch.round", "torch.meshgrid", "torch.nn.functional.embedding"} == set()


@pytest.mark.slow
def test_the_real_site_marks_whose_doc_it_shows(installed, tmp_path):
    aten = selection.without_hidden(installed).domains[0]
    few = [op for op in aten.operators if op.base_name in ("add", "add_")]
    domain = m.Domain(name="aten", backend="torch", operators=tuple(few))
    catalog = m.Catalog(domains=(domain,), kernels=installed.kernels)
    page = words((site_of(catalog, tmp_path) / "aten/add.html").read_text("utf-8"))
    assert "This describes the Python function torch.add." in page
    assert "It has a decomposition" in page


@pytest.mark.slow
def test_sphinx_has_the_same_pages(tmp_path):
    text = ":op:`aten::blend.out` and :op:`blend`\n\n.. operator:: shake_.from\n"
    sources = [str(HERE / "data/native_functions.yaml")]
    build(project(tmp_path / "docs", text, opforge_sources=sources))
    index = (tmp_path / "html/index.html").read_text("utf-8")
    page = (tmp_path / "html/operators/aten_blend.html").read_text("utf-8")
    anchor = re.search(r'aten_blend.html#([\w-]+out)"', index)[1]
    assert f'id="{anchor}"' in page
    assert "Mutates self." in words(index)
    assert "In-place variant: blend_.Tensor" in words(page)
