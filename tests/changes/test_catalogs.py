"""Whole catalogs: releases, histories, hidden operators, and real registries."""

import json
import re

import pytest
from msgspec.structs import replace

import opforge
from opforge import model as m
from opforge._diff.catalogs import compare_catalogs
from tests.changes.building import attribute, catalog, revision

FIRST = revision(attribute("a", default=0))
SECOND = revision(since=2)
HIDDEN = revision(surface=m.Surface(visibility="hidden"))
INTERNAL = revision(surface=m.Surface(visibility="internal"))


def found(old, new, **options):
    return [(f.change.rule, f.old, f.new) for f in compare_catalogs(old, new, **options)]


def test_operators_come_and_go():
    assert found(catalog(), catalog(FIRST)) == [("operator-added", None, 1)]
    assert found(catalog(FIRST), catalog()) == [("operator-removed", 1, None)]
    assert found(catalog(), catalog(FIRST, replace(SECOND, lifecycle="removed"))) == []


def test_a_new_version_is_compared_with_the_last():
    assert found(catalog(FIRST), catalog(FIRST, SECOND)) == [("attribute-removed", 1, 2)]


def test_a_released_version_that_is_edited_is_reported_once():
    edited = revision(attribute("a", default=1))
    new = catalog(edited, replace(edited, since=2))
    assert found(catalog(FIRST), new) == [("default-changed", 1, 1)]


def test_an_edit_behind_the_latest_version_counts_only_between_releases():
    old, new = catalog(FIRST, SECOND), catalog(revision(), SECOND)
    assert found(old, new) == [("attribute-removed", 1, 1)]
    assert found(old, new, history=False) == []


def test_a_released_version_that_is_gone():
    assert found(catalog(FIRST, SECOND), catalog(SECOND)) == [("revision-removed", 1, None)]
    retired = catalog(FIRST, replace(SECOND, lifecycle="removed"))
    assert found(retired, catalog()) == [("revision-removed", 1, None)]


def test_a_version_slipped_into_released_opsets():
    third = replace(FIRST, since=3)
    assert found(catalog(FIRST, third), catalog(FIRST, SECOND, third)) == [
        ("attribute-removed", 1, 2)
    ]
    assert found(catalog(SECOND), catalog(FIRST, SECOND)) == [("operator-added", None, 1)]


def test_what_a_saved_catalog_left_out_is_neither_new_nor_gone():
    saved = catalog(omitted=["hidden"])
    assert found(saved, catalog(HIDDEN)) == found(catalog(HIDDEN), saved) == []
    assert found(catalog(FIRST), saved) == [("operator-hidden", 1, None)]
    assert found(saved, catalog(FIRST)) == [("binding-added", None, 1)]
    assert found(catalog(FIRST), catalog(omitted=["deprecated"])) == [("operator-removed", 1, None)]


def test_internal_operators_are_reported_on_request():
    assert found(catalog(INTERNAL), catalog()) == []
    assert found(catalog(INTERNAL), catalog(), internal=True) == [("operator-removed", 1, None)]


def test_without_opsets_there_are_no_versions():
    old, new = (catalog(r, backend="tensorflow") for r in (FIRST, revision()))
    assert found(old, new) == [("attribute-removed", None, None)]


@pytest.mark.parametrize("source", ["tensorflow/ops-2.21.pbtxt", "paddle/ops.yaml"])
def test_a_real_source_compared_with_itself_is_empty(run, shared, source):
    done = run("diff", shared / "data" / source, shared / "data" / source, "--docs")
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, "No changes.")


def test_tensorflow_releases_differ_in_the_ops_whose_text_differs(shared):
    files = [shared / f"data/tensorflow/ops-{release}.pbtxt" for release in ("2.16", "2.21")]
    old, new = (
        {
            re.search(r'name: "(\w+)"', op)[1]: op.split()
            for op in re.split(r"(?m)^op\s*{", text)[1:]
        }
        for text in (file.read_text() for file in files)
    )
    findings = compare_catalogs(*(opforge.load(file, hidden=True) for file in files))
    assert {f.operator for f in findings} == {n for n in old | new if old.get(n) != new.get(n)}
    assert {f.operator for f in findings if f.change.rule == "operator-added"} == new.keys() - old
    assert [f for f in findings if f.change.breaking] == []
    assert [f.change.message for f in findings if f.operator == "Range"] == ["`Tidx` gained uint64"]


@pytest.mark.slow
def test_onnx_releases_through_another_interpreter_and_a_saved_catalog(run, old_onnx_python):
    assert run("build", "--python", old_onnx_python, "-t", "json").exit_code == 0
    saved = run("diff", "out/catalog.json", "onnx", "--format", "json")
    direct = run("diff", "onnx", "onnx", "--old-python", old_onnx_python, "--format", "json")
    assert (saved.exit_code, saved.stdout) == (1, direct.stdout)
    changes = {
        (c["operator"], c["rule"], c["from"], c["to"]) for c in json.loads(saved.stdout)["changes"]
    }
    assert ("GroupNormalization", "operator-removed", 18, 18) in changes
    assert "operator-added" in {rule for name, rule, *_ in changes if name == "Attention"}
    # onnx 1.16 lists a body's attributes in another order.
    assert ("Selu", "body-changed", 6, 6) not in changes
