import re

import pytest
from onnx import defs
from playwright.sync_api import expect

from tests.browsers import Watched, in_both, served
from tests.site.test_search import search

pytestmark = pytest.mark.slow


@in_both
def test_a_script_error_fails_a_test(browser, site):
    watched = Watched(browser._browser)
    page = watched.new_page()
    page.goto((site / "ai.onnx/Abs.html").as_uri())
    page.evaluate("document.body.addEventListener('click', () => null.x)")
    page.locator("h1").click()
    with pytest.raises(AssertionError, match=r"Abs\.html: .*null"):
        watched.close()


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


@in_both
def test_an_address_shows_the_version_in_force_and_comparisons_hold_still(visit):
    page = visit("ai.onnx/Resize.html#v17")
    expect(page.locator(".revision:visible h2")).to_have_text("Version 13")
    expect(page.locator("#in-force")).to_have_text("Opset 17 uses version 13.")
    page.evaluate("location.hash = 'v5'")
    expect(page.locator("#in-force")).to_contain_text("Resize is not in opset 5")
    page.evaluate("location.hash = 'compare-11-13'")
    page.locator("#compare-from").select_option("19")
    expect(page.locator("#differences")).to_contain_text("from version 13 to version 19")
    page.locator("#compare-to").select_option("11")
    expect(page.locator("#differences")).to_contain_text("from version 11 to version 19")
    expect(page.locator("#compare-from")).to_have_value("19")
    page.locator(".skip").press("Enter")
    expect(page.locator("#differences")).to_be_visible()


@in_both
def test_a_box_in_a_drawing_leads_on_with_the_opset(visit):
    page = visit("ai.onnx/Softmax.html?ai.onnx=17")
    page.locator(".revision:visible details[open] svg a").first.click()
    page.wait_for_url("**/ReduceMax.html?ai.onnx=17#v13")
    expect(page.locator("#in-force")).to_have_text("Opset 17 uses version 13.")


@in_both
def test_the_body_and_the_samples_follow_the_opset(visit):
    page = visit("index.html")
    root = page.url.rpartition("/")[0]
    for address, opset, body in [
        ("?ai.onnx=17", 17, 13),
        ("?ai.onnx=21#v13", 21, 18),
        ("?ai.onnx=21#v14", 14, 13),
        ("?ai.onnx=11#v13", 13, 13),
        ("#v19", 19, 18),
    ]:
        page.goto(f"{root}/ai.onnx/Softmax.html{address}")
        # A jump within the version keeps the opset.
        for _ in range(2):
            opened = page.locator(".revision:visible details[data-opset][open] > summary")
            expect(opened).to_have_text(f"From opset {body}")
            expect(page.locator(".calls:visible pre")).to_contain_text([f" opset{opset} as op"] * 2)
            page.evaluate("location.hash = 'v13-calls'")


@pytest.mark.parametrize(
    ("address", "mark", "remark"),
    [
        ("Upsample.html?ai.onnx=17", "removed", "Upsample is not valid in opset 17"),
        ("Upsample.html#v8", "", "Opset 8 uses version 7."),
        ("GroupNormalization.html#v19", "withdrawn", "not valid in opset 19"),
        ("LayerNormalization.html#v13", "onnxruntime only", "Opset 13 uses version 1."),
    ],
)
def test_an_operator_is_in_use_or_gone_and_never_both(visit, address, mark, remark):
    page = visit(f"ai.onnx/{address}")
    expect(page.locator("#in-force")).to_contain_text(remark)
    assert page.locator("h1 .badge:visible").all_inner_texts() == [mark] * bool(mark)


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
    page.get_by_label("Dtype", exact=True).select_option("float32")
    for name in ("QuantizeLinear", "NonMaxSuppression", "HannWindow"):
        row = rows.filter(has_text=re.compile(f"^{name} "))
        expect(row.locator("td")).to_have_class("by-kernel")
    page.get_by_label("Only what lacks a kernel").check()
    expect(rows.locator(".by-kernel")).to_have_count(0)


@in_both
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


@in_both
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
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_the_site_works_under_a_sub_path_of_a_server(visit, site):
    with served(site.parent) as address:
        page = visit("ai.onnx/Abs.html", base=f"{address}/site")
        search(page, "zipmap")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("ZipMap")
        page.wait_for_load_state()
