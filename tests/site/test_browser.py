import functools
import http.server
import re
import threading

import pytest
from onnx import defs
from playwright.sync_api import expect

from tests.site.pages import write_site

pytestmark = pytest.mark.slow


@pytest.fixture
def visit(browser, site):
    contexts, errors = [], []

    def visit(address, base=None, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("requestfailed", lambda request: errors.append(request.failure))
        page.goto(f"{base or site.as_uri()}/{address}")
        return page

    yield visit
    for context in contexts:
        context.close()
    # Leaving a page aborts what it was still loading.
    assert [error for error in errors if error != "net::ERR_ABORTED"] == []


def search(page, query):
    page.keyboard.press("/")
    page.keyboard.type(query)
    return page.locator("#results a b")


def test_search_by_keyboard_opens_the_operator(visit):
    page = visit("ai.onnx/Abs.html")
    expect(search(page, "conv").first).to_have_text("Conv")
    page.keyboard.press("ArrowDown")
    second = page.locator('#results [aria-selected="true"] b').inner_text()
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/{second}.html")
    assert second.startswith("Conv") and second != "Conv"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("reduce sum", "ReduceSum"),
        ("cubic_coeff_a", "Resize"),
        ("noop with empty axes", "ReduceL1"),
        ("nesterov", "Momentum"),
        ("convtranpose", "ConvTranspose"),
        ("gqa", "GroupQueryAttention"),
        ("com.microsoft.GroupQueryAttention", "GroupQueryAttention"),
        ("convolution", "Conv"),
        ("matrix multiplication", "MatMul"),
        ("kv-cache", re.compile("Attention|TensorScatter")),
    ],
)
def test_search_covers_names_parameters_and_docs(visit, query, first):
    expect(search(visit("index.html"), query).first).to_have_text(first)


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
    ops.write_text("".join(f'op {{ name: "{n}" }}' for n in ("Conv2DBackprop", "Conv2D", "Raw")))
    folder = write_site(tmp_path, ops)
    (folder / "assets/search-text.js").write_text("")
    page = visit("index.html", base=folder.as_uri())
    expect(search(page, "tf.raw_ops.Conv2D").first).to_have_text("Conv2D")
    expect(page.locator("#results")).to_contain_text("The docs did not load")


def test_each_opset_lists_what_onnx_has_in_it(visit):
    page = visit("index.html")
    own = page.locator('[data-domain="ai.onnx"] .part').first
    schemas = sorted(defs.get_all_schemas_with_history(), key=lambda s: s.since_version)
    choose = """(part, opset) => {
        const select = part.querySelector("select");
        select.value = opset;
        select.dispatchEvent(new Event("change"));
        const rows = part.querySelectorAll("tbody tr:not([hidden], :has(.news.withdrawn)) th a");
        return [[...rows].map((a) => a.textContent), part.querySelector(".count").textContent];
    }"""
    for opset in range(1, defs.onnx_opset_version() + 1):
        in_force = {s.name: s for s in schemas if not s.domain and s.since_version <= opset}
        valid = sorted(name for name, schema in in_force.items() if not schema.deprecated)
        names, count = own.evaluate(choose, opset)
        assert (names, count.split()[0]) == (valid, str(len(valid)))


def test_an_address_shows_the_version_in_force_and_comparisons_hold_still(visit):
    page = visit("ai.onnx/Resize.html#v17")
    expect(page.locator(".revision:visible h2")).to_have_text("Version 13")
    expect(page.locator("#in-force")).to_have_text("Opset 17 uses version 13.")
    page.evaluate("location.hash = 'v5'")
    expect(page.locator("#in-force")).to_contain_text("Resize is not in opset 5")
    page.evaluate("location.hash = 'compare-19-11'")
    expect(page.locator("#compare-from")).to_have_value("11")
    page.locator(".skip").press("Enter")
    expect(page.locator("#differences")).to_be_visible()


def test_a_sample_is_copied(visit):
    page = visit("ai.onnx/Abs.html", permissions=["clipboard-read", "clipboard-write"])
    page.locator(".calls button").first.click()
    expect(page.locator(".calls button").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("Y = op.Abs(X)")


def test_the_support_page_narrows_by_opset_and_dtype(visit):
    page = visit("support.html?ai.onnx=17&dtype=float64")
    part = page.locator('[data-domain="ai.onnx"] .part').first
    rows = part.locator("tbody tr:visible")
    expect(rows.filter(has_text=re.compile("^Add 14")).locator("td")).to_have_class("by-kernel")
    expect(rows.filter(has_text=re.compile("^Acos 7")).locator("td")).to_have_class("by-none")
    expect(rows.filter(has_text=re.compile("^(And|Gelu) "))).to_have_count(0)
    expect(part.locator(".totals b")).to_have_text(str(rows.locator(".by-kernel").count()))
    page.get_by_label("Only what lacks a kernel").check()
    expect(rows.locator(".by-kernel")).to_have_count(0)


def test_search_says_when_nothing_matches(visit):
    page = visit("index.html")
    search(page, "<zzz(")
    expect(page.locator("#results")).to_have_text("No operator matches.")
    page.keyboard.press("Escape")
    expect(page.locator("#results")).to_be_hidden()


def test_the_opset_view_shows_that_opsets_operators(visit, onnx_catalog):
    page = visit("index.html")
    page.get_by_label("Opset of ai.onnx.ml").select_option("2")
    page.get_by_label("Opset of ai.onnx", exact=True).select_option("9")
    shared_link = visit(page.url.rpartition("/")[2])
    shown = shared_link.locator('[data-domain="ai.onnx.ml"] tbody th a:visible').all_inner_texts()
    assert shown == [op.name for op, _ in onnx_catalog.domain("ai.onnx.ml").valid_in(2)]
    expect(shared_link.get_by_role("link", name="Resize", exact=True)).to_be_hidden()
    shared_link.get_by_role("link", name="Upsample", exact=True).click()
    expect(shared_link.locator(".revision:visible h2")).to_have_text("Version 9")


def test_any_two_revisions_compare_under_a_link_that_can_be_shared(visit):
    page = visit("ai.onnx/ReduceSum.html")
    page.get_by_role("button", name="Compare", exact=True).press("Enter")
    page.locator("#compare-from").select_option("1")
    page.wait_for_url("**#compare-1-13")
    differences = visit("ai.onnx/ReduceSum.html#compare-1-13").locator("#differences")
    expect(differences.locator("h3")).to_have_text(["Structural changes", "Documentation"])
    expect(differences).to_contain_text("axes moved from attribute to input")
    expect(differences).to_contain_text("T gained bfloat16")
    assert "Accepted range" in " ".join(differences.locator("ins").all_inner_texts())
    page.go_back()
    expect(page.locator("#compare-from")).to_have_value("11")


def test_a_word_diff_holds_both_texts(visit):
    page = visit("ai.onnx/Add.html")
    script = """([a, b]) => ["ins", "del"].map((other) => {
        const diff = site.wordDiff(a, b);
        diff.querySelectorAll(other).forEach((node) => node.remove());
        return diff.textContent.replace(/\\s/g, "");
    })"""
    old, new = "one `${two}` \\ three\nfour five", "one 2 \\ three four <b>\nsix five seven"
    assert page.evaluate(script, [old, new]) == ["".join(text.split()) for text in (old, new)]
    assert page.evaluate("site.wordDiff('a b\\nc', 'a\\nb c')") is None


def test_everything_is_readable_with_scripts_off(visit, onnx_catalog):
    page = visit("ai.onnx/Resize.html", java_script_enabled=False)
    expect(page.locator(".revision:visible")).to_have_count(
        len(onnx_catalog.operator("Resize").revisions)
    )
    expect(page.locator("input:visible, button:visible, select:visible")).to_have_count(0)
    expect(page.locator("#v13 .changes")).to_contain_text("roi is now optional")


def test_the_theme_follows_the_system_and_then_the_reader(visit):
    page = visit("index.html", color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(21, 23, 27)"
    page.locator("#theme").click()
    page.reload()
    assert page.evaluate(background) == "rgb(255, 255, 255)"


def test_no_page_is_wider_than_a_phone(visit, site):
    page = visit("index.html", viewport={"width": 360, "height": 700})
    names = [
        "Conv",
        "Resize",
        "Loop",
        "Attention",
        "Cast",
        "NegativeLogLikelihoodLoss",
        "AffineGrid",
    ]
    for address in [
        "index.html",
        "support.html",
        "changes/ai.onnx.html",
        *(f"ai.onnx/{n}.html" for n in names),
    ]:
        page.goto(f"{site.as_uri()}/{address}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_the_site_works_under_a_sub_path_of_a_server(visit, site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = visit("ai.onnx/Abs.html", base=f"http://127.0.0.1:{server.server_port}/site")
        search(page, "zipmap")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("ZipMap")
        page.wait_for_load_state()
        server.shutdown()
