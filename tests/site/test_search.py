"""The site's search, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsers import in_both
from tests.site.pages import write_site

pytestmark = pytest.mark.slow

FIRST = {
    "reduce sum": "ReduceSum",
    "cubic_coeff_a": "Resize",
    "noop with empty axes": "ReduceL1",
    "nesterov": "Momentum",
    "com.microsoft.GroupQueryAttention": "GroupQueryAttention",
    "convolution": "Conv",
    "matrix multiplication": "MatMul",
    # Initials
    "gqa": "GroupQueryAttention",
    "ln": "LayerNormalization",
    "bn": "BatchNormalization",
    "nms": "NonMaxSuppression",
    "gap": "GlobalAveragePool",
    # Typos, in a name and in its start
    "convtranpose": "ConvTranspose",
    "layernrom": "LayerNormalization",
    "bacthnorm": "BatchNormalization",
    "sofmax": "Softmax",
    "dequnatize": "DequantizeLinear",
    # Abbreviations
    "avgpool": "AveragePool",
    "global_avg_pool": "GlobalAveragePool",
    "instnorm": "InstanceNormalization",
    "sqz": "Squeeze",
    "quantlinear": "QuantizeLinear",
    # Dimensions
    "conv2d": "Conv",
    "Conv 3D": "Conv",
    "conv_transpose1d": "ConvTranspose",
    "nn.BatchNorm2d": "BatchNormalization",
    "avg_pool3d": "AveragePool",
    "MaxPool2d": "MaxPool",
}
FIRST_RESULTS = """(queries) => queries.map((query) => {
    const input = document.getElementById("search");
    input.value = query;
    input.dispatchEvent(new Event("input"));
    const first = document.querySelector("#results a");
    return [first?.querySelector("b").textContent, first?.getAttribute("href")];
})"""


def search(page, query):
    page.keyboard.press("/")
    page.keyboard.type(query)
    return page.locator("#results a b")


def first_results(page, queries):
    """The name and the address of each query's first result, once the docs have loaded."""
    search(page, "a")
    page.wait_for_function("window.operatorDocs")
    expect(page.locator("#results")).not_to_contain_text("still loading")
    return dict(zip(queries, page.evaluate(FIRST_RESULTS, list(queries)), strict=True))


@in_both
def test_search_by_keyboard_opens_the_operator(visit):
    page = visit("ai.onnx/Abs.html")
    expect(search(page, "conv").first).to_have_text("Conv")
    page.keyboard.press("ArrowDown")
    second = page.locator('#results [aria-selected="true"] b').inner_text()
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/{second}.html")
    assert second.startswith("Conv") and second != "Conv"


@in_both
def test_search_covers_names_parameters_and_docs(visit):
    found = first_results(visit("index.html"), [*FIRST, "kv-cache"])
    assert re.search("Attention|TensorScatter", found.pop("kv-cache")[0])
    assert {query: name for query, (name, _) in found.items()} == FIRST


def test_every_name_ranks_first_and_outlives_a_typo(visit, onnx_catalog):
    names = [operator.name for operator in onnx_catalog.domains[0].operators]
    meant = {name: name for name in names}
    meant |= {n[:4] + n[5] + n[4] + n[6:]: n for n in names if len(n) > 7}
    found = first_results(visit("index.html"), meant)
    assert {query: name for query, (name, _) in found.items()} == meant


@pytest.mark.parametrize(
    ("start", "query", "version"),
    [
        ("", "Resize 13", 13),
        ("", "Resize 17", 13),
        ("?ai.onnx=11", "resize", 11),
        ("", "tf_half_pixel_for_nn", 11),
    ],
)
def test_search_opens_the_version_that_is_meant(visit, start, query, version):
    page = visit(f"index.html{start}")
    expect(search(page, query).first).to_have_text("Resize")
    page.keyboard.press("Enter")
    page.wait_for_url("**/Resize.html*")
    expect(page.locator(".revision:visible h2")).to_have_text(f"Version {version}")
    assert start in page.url


def test_search_takes_a_name_as_code_spells_it_and_says_when_docs_are_missing(visit, tmp_path):
    ops = tmp_path / "ops.pbtxt"
    names = "Conv", "Conv2DBackprop", "Conv2D", "Raw"
    ops.write_text("".join(f'op {{ name: "{name}" }}' for name in names))
    folder = write_site(tmp_path, ops)
    (folder / "assets/search-text.js").write_text("")
    page = visit("index.html", base=folder.as_uri())
    expect(search(page, "tf.raw_ops.Conv2D").first).to_have_text("Conv2D")
    expect(page.locator("#results")).to_contain_text("The docs did not load")


def test_search_says_when_nothing_matches(visit):
    page = visit("index.html")
    search(page, "<zzz(")
    expect(page.locator("#results")).to_have_text("No operator matches.")
    page.keyboard.press("Escape")
    expect(page.locator("#results")).to_be_hidden()
