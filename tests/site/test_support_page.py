"""The support page in a browser."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import opforge
from tests.browsers import in_both
from tests.site.test_support import CASE, NOTE, catalog, folder, rendered

__all__ = ["catalog", "folder"]
pytestmark = pytest.mark.slow


@pytest.fixture
def visit(browser, tmp_path):
    def visit(catalog, address="support.html"):
        for path, content in rendered(catalog).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        page = browser.new_page()
        page.goto(f"{tmp_path.as_uri()}/site/{address}")
        return page

    return visit


def names(page):
    return page.locator("tbody th a:visible")


@in_both
def test_every_choice_outlives_back_and_a_reload(visit, catalog):
    page = visit(catalog)
    page.get_by_label("Runtime or device").select_option("npu")
    page.get_by_label("Opset of ai.onnx").select_option("16")
    page.get_by_label("Dtype", exact=True).select_option("int8")
    page.get_by_label("Verdict").select_option("none")
    page.get_by_label("Only what lacks a kernel").check()
    page.get_by_label("Narrow by name").press_sequentially("E")

    def check():
        expect(names(page)).to_have_text(["Equal", "Neg"])
        expect(page.get_by_label("Only what lacks a kernel")).to_be_checked()
        values = page.locator("main :is(select, [type=search])").evaluate_all(
            "all => all.map(each => each.value)"
        )
        assert values == ["E", "npu", "int8", "none", "16"]

    check()
    names(page).first.click()
    page.wait_for_url("**/Equal.html*")
    page.go_back()
    check()
    page.reload()
    check()
    # A link within the page makes an entry in the history too.
    page.evaluate("location.hash = 'content'")
    page.get_by_label("Only what lacks a kernel").uncheck()
    page.get_by_label("Narrow by name").fill("")
    page.go_back()
    check()


def test_cells_and_totals_follow_the_dtype_and_the_opset(visit, catalog):
    page = visit(catalog, "support.html?dtype=int64&runtime=nonsense")
    cell = page.locator("tbody tr:visible", has_text="Mul").locator("td").first
    expect(cell).to_have_class("by-wrong")
    page.get_by_label("Dtype", exact=True).select_option("int32")
    expect(cell).to_have_class("by-kernel")
    expect(page.locator(".totals b")).to_have_text(["6", "0", "2"])
    page.get_by_label("Opset of ai.onnx").select_option("20")
    expect(page.locator(".totals b")).to_have_text(["0", "0", "2"])
    expect(page.locator(".aside:visible")).to_have_text("npu 2.1 takes no opset after 19.")


@in_both
def test_a_row_opens_by_keyboard_and_notes_stay_text(visit, catalog):
    page = visit(catalog)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Details of Mul").press("Enter")
    page.reload()
    expect(page.locator(".details q")).to_have_text(NOTE)
    expect(page.locator(".runtimes .note")).to_have_text(NOTE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Mul", exact=True).click()
    expect(page.locator(".verdicts:visible q")).to_have_text(NOTE)
    expect(page.locator("main img")).to_have_count(0)


def test_a_vendors_page_shows_its_limits_at_once(visit, catalog):
    page = visit(replace(catalog, runtimes=catalog.runtimes[:1]))
    expect(page.locator("h1")).to_have_text("Operators that npu 2.1 runs")
    expect(page.locator("tbody tr:visible", has_text="Conv").locator("li:visible")).to_have_text(
        "Only where the rank is 4"
    )


def test_the_page_says_which_core_operators_a_device_lacks(visit, folder):
    page = visit(opforge.load(folder / "native.yaml"), "support.html?tag=core&runtime=MPS&gaps=1")
    expect(names(page)).to_have_text(["composed", "lacking"])
    expect(page.locator("tbody .way:visible")).to_have_text(["in parts", "none"])


def test_a_total_leads_to_its_operators_and_back(visit, catalog):
    page = visit(catalog, "support.html?name=u")
    expect(page.locator("td[data-confined]:visible")).to_have_text(
        "wrong: int64", use_inner_text=True
    )
    page.get_by_role("link", name="1 can be wrong").click()
    expect(names(page)).to_have_text(["Mul"])
    expect(page.locator(".taken b:visible")).to_have_text("int64")
    page.go_back()
    expect(page.get_by_label("Narrow by name")).to_have_value("u")
    expect(page.get_by_label("Runtime or device")).to_have_value("")
    page.get_by_role("button", name="Clear").click()
    expect(names(page).first).to_have_text("Abs")
    assert page.url.endswith("support.html")


@in_both
def test_a_failing_case_is_shown_and_published(visit, catalog, tmp_path):
    page = visit(catalog, "support.html?runtime=npu")
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Failing case").click()
    expect(page.locator("pre")).to_have_text(CASE)
    expect(page.locator(".verdicts q")).to_have_text(NOTE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    file = page.locator("a[download]").get_attribute("href")
    assert (tmp_path / "site/cases" / file).read_text() == CASE
    address = page.url
    page.locator("h1 a").click()
    page.get_by_role("link", name="Failing case").click()
    page.wait_for_url(address)
