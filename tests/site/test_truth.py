"""What pages say, held against the registries themselves."""

import html
import re
from itertools import product

import pytest
from onnx import defs
from onnxruntime.capi import _pybind_state as runtime

import opforge
from opforge._catalog.onnx_names import type_from_onnx
from opforge._catalog.wording import type_text
from opforge._pages import history
from opforge._pages.bodies import Callees
from opforge._pages.kernels import Kernels
from opforge._pages.page import Pages, operator_summary
from opforge._pages.prose import to_html

pytestmark = pytest.mark.slow
# Their LaTeX is wrong in the registry: an unknown command, or a stray mark.
BROKEN_AT_SOURCE = {"Polygamma", "adam", "fused_adam", "spp"}


@pytest.fixture(scope="module")
def family():
    return opforge.load("onnx", "onnxruntime")


def view(catalog, name, at=0):
    domain = catalog.domains[0]
    return Pages(catalog).page(domain, domain.operator(name)).revisions[at]


@pytest.mark.parametrize("domain", ["", "ai.onnx.ml"])
def test_the_history_is_onnxs_own(family, domain):
    expected, deprecated = set(), {}
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if schema.domain == domain:
            event = {None: "new", True: "restored"}.get(deprecated.get(schema.name))
            event = event or ("removed" if schema.deprecated else "changed")
            expected.add((schema.since_version, event, schema.name))
            deprecated[schema.name] = schema.deprecated
    assert expected == {
        (release.opset, event, entry.operator.name)
        for release in history.releases(family.domain(domain))
        for event, entries in release.entries.items()
        for entry in entries
    }


def test_a_history_with_gaps_claims_nothing_across_them():
    catalog = opforge.load("onnx", include=[11, 18, 19])
    assert [release.opset for release in history.releases(catalog.domains[0])] == [19]
    assert view(catalog, "Resize", -1).span == "opset 11"


def test_additions_and_withdrawals_are_marked(family):
    assert view(family, "LayerNormalization", -1).notices[0][0] == "Not standard"
    assert view(family, "LayerNormalization").changes_title.startswith("New to the standard")
    assert view(family, "GroupNormalization", -1).status == "withdrawn"


def test_kernel_rows_take_just_what_the_runtime_does(family):
    def spelt_out(types):
        return {
            tuple(zip(sorted(types), each, strict=True))
            for each in product(*map(types.get, sorted(types)))
        }

    registered = {}
    for kernel in runtime.get_all_opkernel_def():
        registered.setdefault((kernel.domain or "ai.onnx", kernel.op_name), []).append(kernel)
    kernels, compared = Kernels(family), 0
    for domain, operator in family.operators():
        for revision in operator.revisions:
            allowed = {v.name: set(map(type_text, v.allowed)) for v in revision.type_variables}
            theirs = set()
            for kernel in registered.get((domain.name, operator.name), ()):
                first, last = kernel.version_range
                if first == revision.since or first < revision.since <= last < 2**31 - 1:
                    constraints = kernel.type_constraints.items()
                    types = {n: {type_text(type_from_onnx(t)) for t in ts} for n, ts in constraints}
                    theirs |= spelt_out({n: ts & allowed.get(n, ts) for n, ts in types.items()})
            ours = set()
            for rows in kernels.combinations(domain, operator, revision).values():
                for row in rows:
                    ours |= spelt_out({n: set(map(type_text, ts)) for n, ts in row.items()})
            assert ours == theirs, (operator.name, revision.since)
            compared += bool(ours)
    assert compared > 500


def test_a_body_links_to_the_opset_that_it_imports(family):
    body = '<domain: "com.acme", opset_import: ["" : 12]> F (x) => (y) { y = Softmax (x) }'
    assert Callees(family).find("Softmax", body).since == 11


def test_a_dump_without_defaults_calls_nothing_required(shared):
    (attributes,) = (
        table
        for table in view(
            opforge.load(shared / "data/paddle/operators-2018-02-09.json"), "scale"
        ).tables
        if table.title == "Attributes"
    )
    assert [row.flags for row in attributes.rows] == [[]]
    assert "does not record defaults" in attributes.note


def with_raw_maths(catalog):
    names, seen = set(), set()
    for _, operator in catalog.operators():
        texts = [operator_summary(operator)]
        for revision in operator.revisions:
            for doc in {p.doc for p in (revision, *revision.parameters, *revision.results)} - seen:
                seen.add(doc)
                if re.search(r"[$\\{]|:math:", doc):
                    texts.append(re.sub(r"(?s)<(pre|code)\b.*?</\1>|<[^>]+>", " ", to_html(doc)))
        if re.search(r"\$|\\[A-Za-z]{2}|\\[(\[\\]|:math:|\^\{", html.unescape(" ".join(texts))):
            names.add(operator.name)
    return names - BROKEN_AT_SOURCE


def test_no_maths_is_left_raw(family, shared, tensorflow_python, paddle_python):
    data = shared / "data"
    catalogs = [
        family,
        opforge.load("tensorflow", python=tensorflow_python, hidden=True),
        opforge.load(
            data / "tensorflow/ops-2.21.pbtxt", api_def=data / "tensorflow/base_api", hidden=True
        ),
        opforge.load("paddle", python=paddle_python),
        opforge.load(data / "paddle/operators-2018-02-09.json"),
    ]
    assert [with_raw_maths(catalog) for catalog in catalogs] == [set()] * len(catalogs)
