import pytest
from msgspec.structs import replace

from opforge import model as m
from opforge._targets import site as site_target
from opforge._targets.output import TargetOptions
from tests.guards import some
from tests.site.pages import broken_links, read

pytestmark = pytest.mark.slow


def test_every_link_resolves(site):
    assert broken_links(site) == []


def test_nothing_is_loaded_from_elsewhere(site):
    for file in some(site.rglob("*.html")):
        for tag, attributes in read(file).tags:
            assert tag == "a" or "//" not in attributes.get("src", "") + attributes.get("href", "")


def test_every_revision_has_its_section(site, onnx_catalog):
    for domain, operator in onnx_catalog.operators():
        page = read(site / domain.name / f"{operator.name}.html")
        assert {f"v{revision.since}" for revision in operator.revisions} <= set(page.ids)
        assert "2147483647" not in page.text.partition("Examples")[0].replace("2147483647]", "")


def text_of(site, operator, domain="ai.onnx"):
    return read(site / domain / f"{operator}.html").text


def test_heterogeneous_marks_only_what_may_mix_types(site):
    assert "heterogeneous" in text_of(site, "Loop")
    assert "heterogeneous" not in text_of(site, "Concat")
    assert "variadic, 1 or more" in text_of(site, "Concat")


def test_small_defaults_keep_their_digits(site):
    assert "default 1e-6" in text_of(site, "Adagrad", "ai.onnx.preview.training")
    assert "default 0.01 " in text_of(site, "LeakyRelu")


def test_a_body_states_its_context_and_links_its_operators(site):
    page = read(site / "ai.onnx/Softmax.html")
    assert "This one is for output = Softmax (float[] input)" in page.text
    assert "(input) => (output)" in page.text
    # The bodies for opsets 13 and 18 call different revisions.
    assert {"../ai.onnx/ReduceMax.html#v13", "../ai.onnx/ReduceMax.html#v18"} <= set(page.addresses)


def test_a_page_has_calls_kernels_maths_and_links_to_the_spec(site):
    conv = text_of(site, "Conv")
    assert "Y = op.Conv(X, W)" in conv
    assert "const Y = await op.Conv(X, W);" in conv
    assert "CPUExecutionProvider Tfloat32" in conv
    assert any(tag == "mfrac" for tag, _ in read(site / "ai.onnx/DFT.html").tags)
    spec = "https://github.com/onnx/onnx/blob/main/docs/Broadcasting.md"
    assert spec in read(site / "ai.onnx/Add.html").addresses


def test_the_history_says_what_each_opset_did(site):
    history = text_of(site, "ai.onnx", "changes")
    tenth = history.partition("Opset 10 ")[2].partition("Changed")[0]
    assert "Resize" in tenth.partition("Removed")[0]
    assert "Upsample" in tenth.partition("Removed")[2]
    assert "GroupNormalization" in history.partition("Opset 21 ")[2].partition("Changed")[0]
    assert "ReduceSum from 11 axes moved from attribute to input" in history


def test_extras_are_shown_unless_private():
    revision = m.Revision(since=1, extras={"kernel_name": "abs_cpu", "_comment": "TODO"})
    operator = m.Operator(name="A", revisions=(revision,))
    catalog = m.Catalog(domains=(m.Domain(name="d", backend="paddle", operators=(operator,)),))
    files = site_target.render(catalog, TargetOptions())
    page = next(file.content for file in files if file.path == "site/d/A.html")
    assert "abs_cpu" in page
    assert "TODO" not in page


def test_output_grows_with_the_revisions_and_not_their_square(onnx_catalog):
    def size(count):
        first = onnx_catalog.operator("Conv").latest
        revisions = tuple(replace(first, since=n, doc=f"Doc {n}.") for n in range(1, count + 1))
        operator = m.Operator(name="Conv", revisions=revisions)
        domain = m.Domain(name="d", backend="onnx", opsets=(count,), operators=(operator,))
        files = site_target.render(m.Catalog(domains=(domain,)), TargetOptions())
        return sum(len(file.content) for file in files)

    assert size(80) - size(40) < 2.05 * (size(40) - size(20))
