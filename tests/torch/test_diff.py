"""`diff` gives PyTorch's own verdicts."""

import json
import random
import re
from collections import Counter

import pytest

import opforge
from opforge._catalog import json_form
from opforge._catalog.schemas import schema_text
from opforge._diff.catalogs import compare_catalogs
from opforge._readers.torch.definitions import Definition, catalog
from opforge._readers.torch.parser import parse
from opforge.model import Source
from tests.torch.conftest import HERE
from tests.torch.generated import edited, random_schema

OUT = "*, Tensor(a!) out"


def changes(old, new):
    catalogs = (catalog([Source(name="a")], [Definition(parse(text))], []) for text in (old, new))
    return [finding.change for finding in compare_catalogs(*catalogs)]


@pytest.mark.parametrize(
    ("old", "new", "breaks", "message"),
    [
        ("(int a) -> ()", "(int a, int b=1) -> ()", False, "New argument `int b=1`"),
        (f"({OUT}) -> ()", f"(int b=1, {OUT}) -> ()", False, "New argument `int b=1`"),
        ("(int a) -> ()", "(int a, int b) -> ()", True, "New required argument `int b`"),
        (f"({OUT}) -> ()", f"({OUT}, int b) -> ()", True, "New required argument `int b`"),
        ("(int a) -> ()", "(int b) -> ()", True, "The argument `a` was renamed to `b`"),
        ("(int a, int b) -> ()", "(int b) -> ()", True, "The argument `a` was removed"),
        (
            "(int a, str b) -> ()",
            "(str b, int a) -> ()",
            True,
            "The position of `a` and `b` changed",
        ),
        ("(int a) -> ()", "(SymInt? a) -> ()", False, "`a` changed from `int` to `SymInt?`"),
        ("(int[2] a) -> ()", "(int[] a) -> ()", True, "`a` changed from `int[2]` to `int[]`"),
        ("(int a) -> ()", "(*, int a) -> ()", True, "`a` must now be given by name"),
        ("(int a) -> ()", "(int a=1) -> ()", False, "`a` now defaults to `1`"),
        ("(Scalar a=1) -> ()", "(Scalar a=1.) -> ()", True, "`a` now defaults to `1.0`, not `1`"),
        (
            "(Tensor a) -> ()",
            "(Tensor! a) -> ()",
            True,
            "`a` is now mutated: `Tensor` became `Tensor!`",
        ),
        ("() -> int", "() -> (int, int)", True, "It now returns `(int, int)`, not `int`"),
        ("() -> int", "() -> int n", True, "The result was unnamed and is now named `n`"),
        ("() -> int?", "() -> int", False, "The result changed from `int?` to `int`"),
        ("() -> int", "() -> int?", True, "The result changed from `int` to `int?`"),
    ],
)
def test_each_edit_is_told_in_one_sentence(old, new, breaks, message):
    assert [(c.breaking, c.message) for c in changes(f"a::f{old}", f"a::f{new}")] == [
        (breaks, message)
    ]


def test_kernels_and_tags_that_came_or_went_break_nothing(opforge_cli, tmp_path):
    old, new = HERE / "data/native_functions.yaml", tmp_path / "new.yaml"
    text = old.read_text().replace("CUDA: spread_cuda", "CPU, MPS: spread")
    new.write_text(text.replace("[core, pointwise]", "pointwise"))
    done = opforge_cli("diff", old, new, "--format", "json")
    assert done.returncode == 0
    assert [
        (c["operator"], c["rule"], c["message"]) for c in json.loads(done.stdout)["changes"]
    ] == [
        ("blend.Tensor", "tags-changed", "It lost the tag `core`"),
        ("spread", "kernel-added", "It gained the kernels `CPU` and `MPS`"),
        ("spread", "kernel-removed", "It lost the kernel `CUDA`"),
    ]


UNDERSCORES = [HERE / f"data/underscore.{side}.yaml" for side in ("old", "new")]


def broken(done):
    assert done.returncode == 1
    return {change["operator"] for change in json.loads(done.stdout)["changes"] if change["breaks"]}


def test_underscore_operators_are_compared_in_files_and_saved_catalogs(opforge_cli, tmp_path):
    saved = [tmp_path / "old.json", tmp_path / "new.json"]
    for source, file in zip(UNDERSCORES, saved, strict=True):
        file.write_bytes(json_form.encode(opforge.load(source)))
    for pair in (UNDERSCORES, saved, (saved[0], UNDERSCORES[1])):
        done = opforge_cli("diff", *pair, "--format", "json")
        assert (broken(done), done.stderr) == ({"__and__.Tensor", "_scaled_mm"}, "")


def test_a_catalog_that_only_names_an_internal_operator_still_shows_its_loss(opforge_cli, tmp_path):
    saved = json.loads(json_form.encode(opforge.load(UNDERSCORES[0])))
    del saved["omitted"][0]["definition"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    (tmp_path / "new.yaml").write_text("- func: relu(Tensor self) -> Tensor")
    done = opforge_cli("diff", tmp_path / "old.json", tmp_path / "new.yaml", "--format", "json")
    assert broken(done) == {"__and__.Tensor", "_scaled_mm"}
    assert "1 internal operator can be compared only by name" in done.stderr


def test_a_dunder_is_in_the_list_the_site_its_search_and_the_stubs(opforge_cli, tmp_path):
    rows = json.loads(opforge_cli("list", UNDERSCORES[0], "--format", "json").stdout)
    assert [row["name"] for row in rows] == ["__and__.Tensor", "relu"]
    assert opforge_cli("build", UNDERSCORES[0], "-o", tmp_path).returncode == 0
    assert (tmp_path / "site/aten/__and__.html").is_file()
    assert any("__and__" in script.read_text() for script in tmp_path.glob("site/**/*.js"))
    assert "\n__and__: " in (tmp_path / "python/ops/aten.pyi").read_text()


@pytest.mark.slow
def test_generated_edits_get_pytorchs_verdict(in_torch):
    chance = random.Random(0)
    pairs = []
    for _ in range(12_000):
        old = new = random_schema(chance)
        for _ in range(chance.choice([1, 1, 2])):
            new = edited(chance, new)
        pairs.append((old.text, new.text))
    verdicts = in_torch("verdicts.py", pairs)
    assert min(Counter(verdicts)[verdict] for verdict in (True, False)) > 1500
    wrong = [
        (accepted, *pair)
        for pair, accepted in zip(pairs, verdicts, strict=True)
        if accepted == any(change.breaking for change in changes(*pair))
        # PyTorch's check overlooks a required argument that comes after an `out`.
        and not (accepted and re.search(r"!.*\bn[0-9]+[,)]|![^,]* n[0-9]+[,)]", pair[1]))
    ]
    assert wrong[:5] == []


@pytest.mark.slow
def test_two_releases_get_pytorchs_verdicts(shared, installed, in_torch):
    old = opforge.load(shared / "data/pytorch/native_functions-2.4.1.yaml", hidden=True)
    was, now = (
        {op.name: schema_text(f"aten::{op.name}", op.latest) for op in c.domain("aten").operators}
        for c in (old, installed)
    )
    kept = sorted(was.keys() & now.keys())
    verdicts = in_torch("verdicts.py", [(was[name], now[name]) for name in kept])
    refused = {name for name, accepted in zip(kept, verdicts, strict=True) if not accepted}
    findings = compare_catalogs(old, installed)
    assert len(refused) >= 10
    assert {f.operator for f in findings if f.change.breaking} == refused | (
        was.keys() - now.keys()
    )
    assert {finding.domain for finding in findings} == {"aten"}


@pytest.mark.slow
def test_a_release_does_not_differ_from_its_own_file(installed, packaged_yaml):
    from_file = opforge.load(packaged_yaml, hidden=True)
    assert compare_catalogs(from_file, installed, internal=True) == []
    assert compare_catalogs(installed, from_file, internal=True) == []
