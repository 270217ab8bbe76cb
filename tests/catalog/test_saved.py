import json
import math
import struct

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._catalog import json_form
from opforge._catalog.values import float32_value
from tests.hostile import catalogs

SMALL = m.Catalog(
    domains=(
        m.Domain(
            name="d",
            backend="onnx",
            opsets=(1,),
            operators=tuple(m.Operator(name=n, revisions=(m.Revision(since=1),)) for n in "AÉ"),
        ),
    )
)


@given(catalogs())
def test_any_catalog_survives_json(catalog):
    saved = json_form.encode(catalog)
    assert json_form.decode(saved.decode(), "c.json") == catalog
    assert json_form.encode(json_form.decode(saved.decode(), "c.json")) == saved


@given(st.floats(width=32))
def test_a_float32_is_short_and_exact(number):
    short = float(float32_value(number))
    assert math.isnan(number) or struct.pack("f", short) == struct.pack("f", number)
    assert len(repr(short)) <= len(repr(number))


def test_the_json_follows_its_schema():
    schema = json.loads(json_form.schema())
    document = json.loads(json_form.encode(opforge.load("onnx", include=[9, "ai.onnx.ml/1"])))
    assert document["format_version"] == m.FORMAT_VERSION
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"format_version": 1, "domains": [{"name": "x"}]}, schema)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_catalog_opens_however_it_was_saved(tmp_path, encoding):
    file = tmp_path / "my catalog.json"
    file.write_bytes(
        ("\n" + json_form.encode(SMALL).decode()).replace("\n", "\r\n").encode(encoding)
    )
    assert opforge.load(file) == SMALL


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"format_version": 3', '"format_version": 4', 2, "a newer opforge wrote it"),
        ('"backend": "onnx"', '"backend": "caffe"', 6, "Invalid enum value 'caffe'"),
        ('"name": "É"', '"name": "A"', 19, "`A` is empty or used twice"),
        ('"name": "É"', '"name": 3', 20, "Expected `str`, got `int`"),
        ('"name": "É",', '"name": "É"', 21, "malformed"),
        ('"since": 1', '"since": 0', 11, "needs revisions, oldest first"),
        ('"since": 1', '"since": 4', 15, "since 4, but the last opset of `d` is 1"),
    ],
)
def test_a_faulty_catalog_gets_a_located_error(tmp_path, old, new, line, cause):
    file = tmp_path / "c.json"
    file.write_text(json_form.encode(SMALL).decode().replace(old, new), "utf-8")
    with pytest.raises(opforge.OpforgeError) as raised:
        opforge.load(file)
    assert str(raised.value).startswith(f"{file}:{line}:")
    assert cause in str(raised.value)


def test_format_1_gains_the_opset_in_which_an_operator_starts():
    text = json_form.encode(SMALL).decode().replace('"format_version": 3', '"format_version": 1')
    (domain,) = json_form.decode(text.replace('"since": 1', '"since": 4', 1), "c.json").domains
    assert domain.opsets == (1, 4)
    assert [operator.name for operator, _ in domain.valid_in(4)] == ["A", "É"]


@given(st.integers(0, len(json_form.encode(SMALL)) - 3))
def test_a_truncated_catalog_is_refused(length):
    with pytest.raises(opforge.OpforgeError, match=r"^c\.json:\d+:\d+: error"):
        json_form.decode(json_form.encode(SMALL).decode()[:length], "c.json")


def test_a_default_that_a_runtime_file_spells_out_is_not_saved(tmp_path):
    file = tmp_path / "npu.yaml"
    file.write_text(
        "evidence: stated\noperators: {Relu: {except: [{ranks: [5], outcome: refused}]}}"
    )
    saved = json_form.encode(m.Catalog(runtimes=opforge.load(file).runtimes))
    assert b'"ranks"' in saved
    assert b"stated" not in saved and b"refused" not in saved
