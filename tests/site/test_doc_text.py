"""What a browser shows of every doc of every framework."""

import re

import pytest

import opforge
from opforge._pages.prose import to_html
from opforge._pages.summary import summary
from tests.browsers import in_both

pytestmark = pytest.mark.slow

LEFTOVER = re.compile(r"\\[A-Za-z]{2}|\\[_%&#(\[\\]|:(?:attr|code|class|func|math|meth|ref):|\$")
# The text of each doc outside its listings, and that of each formula that is really drawn.
SHOWN = """() => [...document.querySelectorAll("section")].map((doc) => {
    doc.querySelectorAll("pre").forEach((listing) => listing.remove());
    const formulas = [...doc.querySelectorAll("math")];
    const drawn = formulas.filter((each) => each.getBoundingClientRect().width);
    return [doc.textContent, drawn.map((each) => each.textContent.normalize("NFKC"))];
})"""


def shown(browser, docs):
    page = browser.new_page()
    page.set_content("".join(f"<section>{to_html(doc)}</section>" for doc in docs))
    return page.evaluate(SHOWN)


def marked_up_docs(catalog):
    return {
        owner.doc: operator.base_name
        for _, operator in catalog.operators()
        for revision in operator.revisions
        for owner in (revision, *revision.parameters, *revision.results)
        if re.search(r"[$\\]|:`", owner.doc)
    }


def leftovers(browser, docs):
    pairs = zip(docs, shown(browser, docs), strict=True)
    texts = (f"{text} {summary(doc)}" for doc, (text, _) in pairs)
    named = zip(docs.values(), texts, strict=True)
    return {name for name, text in named if LEFTOVER.search(text)}


def test_no_markup_shows_through(browser, onnx_catalog, tensorflow_python, paddle_python):
    for catalog in (
        onnx_catalog,
        opforge.load("tensorflow", python=tensorflow_python, hidden=True),
        opforge.load("paddle", python=paddle_python),
    ):
        docs = marked_up_docs(catalog)
        assert docs
        assert leftovers(browser, docs) == set()


@in_both
def test_formulas_are_whole(browser):
    formulas = {
        r"\text{in\_channels} + \mathrm{a\_b}": "in_channels+a_b",
        r"v = max{|a| - b, 0}": "v=max{|a|−b,0}",
        r"x \in {0, 1}, {y_0, y_1}": "x∈{0,1},{y0,y1}",
        r"\frac{a}{b, c} + x_{i, j}": "ab,c+xi,j",
        "a % b + c": "a%b+c",
        "a + %\n b": "a+b",
        "accum_new = lr_t": "accum_new=lrt",
        r"\text{if a<b, \{c\}}": "if a<b, {c}",
        r"a \unknown b": "aunknownb",
    }
    found = shown(browser, [f"$${formula}$$" for formula in formulas])
    assert [drawn for _, drawn in found] == [[text] for text in formulas.values()]
