"""The page of a name with overloads, in the site and in Sphinx."""

import html
import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from opforge import model as m
from opforge._build import pipeline
from opforge._catalog import selection
from opforge._pages import prose
from opforge._readers.torch.docstrings import to_markdown
from opforge._targets.output import TargetOptions
from tests.site.pages import broken_links
from tests.site.test_doc_text import leftovers, marked_up_docs, shown
from tests.site.test_search import first_results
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
    def listed():
        return page.locator(".operators tbody th:visible").all_inner_texts()

    with browser.new_page() as page:
        page.goto(f"{(site / 'index.html').as_uri()}?tag=core")
        assert listed() == ["blend", "_soft"]
        assert page.locator(".overloads a:visible").all_inner_texts() == ["Tensor", "default"]
        page.select_option("[name=kernel]", "MPS")
        page.select_option("[name=tag]", "")
        page.reload()
        assert listed() == ["blend", "blend_"]
        assert page.inner_text(".count") == "2 names, 3 overloads"
        page.check("[name=composite]")
        assert "pieces" in listed()
        for query in ("blend.out", "aten::blend", "torch.ops.aten.blend.Tensor"):
            page.fill("#search", query)
            assert "aten/blend.html" in page.get_attribute("#results a", "href"), query


@pytest.mark.parametrize(
    ("docstring", "markdown"),
    [
        (
            "f(x)\n\nComputes:\n\n.. math::\n  a%\n  + b\n\nwhere a is.\n\nMore.",
            "Computes:\n\n$$a + b$$\n\nwhere a is.\n\n```python\nf(x)\n```\n\nMore.",
        ),
        ("As lib_ and add_.\n\n.. _lib: https://a.org", "As [lib](https://a.org) and add_."),
        ("Of :math:`n``, `:class:`C` and :attr:\\`d\\`.", "Of $n$, `C` and `d`."),
        ("Is :attr:`A`\\ `.inv() @ \\ `:attr:`B`.", "Is `A.inv() @ B`."),
    ],
)
def test_a_docstring_keeps_its_sentences_whole(docstring, markdown):
    assert to_markdown(docstring) == markdown


@pytest.mark.slow
def test_a_custom_operator_has_its_page(custom, tmp_path):
    page = words((site_of(custom, tmp_path) / "team/scale.html").read_text("utf-8"))
    assert "Multiplies x by a factor." in page
    assert "team.scale.default(x)" in page


@pytest.mark.slow
def test_no_rest_is_left_in_the_docs(installed, browser):
    docs = {op.latest.doc_from: op.latest.doc for _, op in installed.operators() if op.latest.doc}
    assert len(docs) > 800
    assert installed.operator("conv2d").latest.doc_from == "torch.nn.functional.conv2d"
    for name, doc in docs.items():
        text = words(re.sub(r"(?s)<(pre|code|math)\b.*?</\1>", "X", prose.to_html(doc)))
        assert not re.search(r"\.\. \w|:\w+:[`X]|>>>|\\|`", text), name
        cut = re.search(r"(?<!\n)(.)\n\n```python\n[\w.]+\(.*\n```\n\n(\$\$|[a-z]|\|)", doc)
        assert not cut, name
    assert leftovers(browser, marked_up_docs(installed)) == set()
    ((_, formulas),) = shown(browser, [docs["torch.stft"]])
    assert "window[k]" in formulas[0] and formulas[0].endswith("n_fft),")


@pytest.mark.slow
def test_an_exact_name_ranks_first_and_opens_its_overload(installed, browser, tmp_path):
    alike = re.compile(r"_*(max|dim|add|and|out|linalg_norm|norm|(quantized_)?batch_norm)_*")
    few = (
        replace(d, operators=tuple(op for op in d.operators if alike.fullmatch(op.base_name)))
        for d in installed.domains
    )
    domains = tuple(domain for domain in few if domain.operators)
    page = browser.new_page()
    page.goto((site_of(m.Catalog(domains=domains), tmp_path) / "index.html").as_uri())
    meant = {
        f"{prefix}{op.base_name}.{op.overload or 'default'}": (d.name, op)
        for d in domains
        for op in d.operators
        for prefix in (f"{d.name}::", f"torch.ops.{d.name}.")
    }
    assert "aten::max.dim" in meant
    for query, (_, address) in first_results(page, meant).items():
        domain, operator = meant[query]
        assert address == f"{domain}/{operator.base_name}.html#{operator.overload or 'default'}"
    page.fill("#search", "max.di")
    page.keyboard.press("Enter")
    expect(page.locator(":target h2")).to_have_text("max.dim")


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
