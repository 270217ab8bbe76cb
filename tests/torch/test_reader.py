"""Schemas, native_functions.yaml, the installed dispatcher and custom operators."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._catalog import json_form
from opforge._catalog.conventions import TORCH
from opforge._catalog.schemas import is_written, schema_text, without_optional
from opforge._readers.torch.parser import SchemaError, parse
from tests.guards import must_see, saw
from tests.torch.conftest import HERE
from tests.torch.generated import schemas


def texts(catalog):
    return {
        f"{domain.name}::{op.name}": schema_text(f"{domain.name}::{op.name}", op.latest)
        for domain, op in catalog.operators()
    }


def providers(catalog, name):
    return [kernel.provider for kernel in catalog.kernels if kernel.operator == name]


def assert_rereads(catalog):
    for name, text in texts(catalog).items():
        assert reprinted(text) == text, name


def reprinted(text):
    schema = parse(text, trusted=True)
    revision = m.Revision(
        since=1, parameters=schema.parameters, results=schema.results, traits=schema.traits
    )
    again = schema_text(f"{schema.namespace}::{schema.name}", revision)
    assert repr(parse(again, trusted=True)) == repr(schema)
    return again


def test_what_aten_needs_are_fields(small):
    out = small.operator("blend.out")
    assert (out.base_name, out.overload, out.latest.variant_of) == ("blend", "out", "blend.Tensor")
    assert [p.keyword_only for p in out.latest.parameters] == [False, False, True, True]
    assert out.latest.results[0].name == ""
    assert out.latest.results[0].alias == m.Alias(sets=("a",), writes=True)
    pieces = small.operator("pieces").latest
    tensor, sizes, step = pieces.parameters
    assert tensor.alias == m.Alias(sets=("a",), after=("*",))
    assert sizes.type == m.ListType(m.ScalarType("int64", symbolic=True))
    assert (step.type.length, step.default) == (2, (1, 1))
    assert pieces.results[0].element_alias == m.Alias(sets=("a",))
    *_, to, generator = small.operator("shake_.from").latest.parameters
    assert (to.presence, to.default) == ("required", None)
    assert (generator.presence, generator.default) == ("optional", m.NoneValue())
    assert [p.default for p in small.operator("spread").latest.attributes] == ['a"b', "int64"]
    assert json_form.decode(json_form.encode(small).decode(), "") == small


def test_kernels_follow_delegates_and_inner_loops(small):
    assert providers(small, "blend_.Tensor") == ["CPU", "CUDA", "MPS", "Meta"]
    assert providers(small, "blend.Tensor")[4:] == ["SparseCPU", "SparseCUDA"]
    assert providers(small, "pieces") == ["CompositeImplicitAutograd"]


def test_autogen_makes_variants(small):
    assert texts(small)["aten::shake.from"].endswith(
        "(Tensor self, int from, int? to, *, Generator? generator=None) -> Tensor"
    )
    assert texts(small)["aten::spread.out"].endswith(
        "*, Tensor(a!) out0, Tensor(b!) out1) -> (Tensor(a!), Tensor(b!))"
    )
    assert small.operator("shake.from_out").latest.tags == ("generated", "nondeterministic_seeded")


def test_an_underscore_is_internal_unless_core():
    catalog = opforge.load(HERE / "data/native_functions.yaml")
    assert [(o.operator, o.reason) for o in catalog.omitted] == [("_inner", "internal")]
    assert catalog.operator("_soft")


@pytest.mark.parametrize(
    ("entry", "place", "words"),
    [
        ("func: f(Tensr x) -> ()", "2:11", "unknown type `Tensr`\n  hint: did you mean `Tensor`?"),
        ("func: f(Tensor x -> Tensor", "2:20", "expected `,` or `)`, but found `->`"),
        ("func: 'f(Tensor x)'", "2:21", "expected `->`, but found the end"),
        ("func: f(int x, int x) -> ()", "2:22", "the name `x` is used twice"),
        ("func: f(Tensor(a!, int x) -> ()", "2:20", "expected `)`"),
        ("func: f(*, int a, *, int b) -> ()", "2:21", "already a `*`"),
        ("func: f(int x=[1]) -> ()", "2:17", "`int` is not a list"),
        ("func: f(int x=) -> ()", "2:17", "expected a default"),
        ("func: f(int) -> ()", "2:14", "expected the argument's name"),
        ("func: f() -> int x y", "2:22", "expected the end of the schema"),
        ("func: g() -> int", "2:9", "already an operator named `g`"),
        ("func: [f]", "2:9", "`func` must be a schema"),
        ("fun: f() -> ()", "2:3", "no `func`"),
        ("func: f() -> ()\n  dispatch: CPU", "3:13", "`dispatch` must map"),
        ("func: f() -> ()\n  structured_delegate: h", "3:24", "does not have"),
        (f"func: f(int{'[]' * 500} x) -> ()", "2:", "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_entry_gets_a_located_error(tmp_path, entry, place, words):
    file = tmp_path / "functions.yaml"
    file.write_text(f"- func: g() -> ()\n- {entry}\n")
    with pytest.raises(opforge.OpforgeError) as raised:
        opforge.load(file)
    assert str(raised.value).startswith(f"{file}:{place}")
    assert words in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_however_it_is_saved(small, tmp_path, encoding):
    text = (HERE / "data/native_functions.yaml").read_text().replace("\n", "\r\n")
    (tmp_path / "native_functions.yaml").write_bytes(text.encode(encoding))
    assert opforge.load(tmp_path / "native_functions.yaml", hidden=True) == small


@given(schemas())
def test_printing_a_parsed_schema_gives_an_equal_one(schema):
    assert parse(reprinted(schema.text)) == parse(schema.text)


@must_see("refused", "read")
@given(
    schemas(), st.integers(0, 80), st.integers(0, 4), st.text('()[]!?*=,.-> "\\a1$é', max_size=3)
)
def test_any_text_parses_or_is_refused_at_a_place(schema, start, length, noise):
    text = schema.text[:start] + noise + schema.text[start + length :]
    try:
        parse(text)
        saw("read")
    except SchemaError as error:
        saw("refused")
        assert 0 <= error.offset <= len(text)


def test_an_older_release_loads_without_torch(shared):
    catalog = opforge.load(shared / "data/pytorch/native_functions-2.4.1.yaml", hidden=True)
    assert sum("generated" not in op.latest.tags for _, op in catalog.operators()) == 2613
    assert "Dimname dim" in texts(catalog)["aten::cumsum.dimname"]
    assert_rereads(catalog)


@pytest.mark.slow
def test_the_catalog_is_the_live_registry(installed, in_torch):
    def describe(parameter):
        return {
            "name": parameter.name,
            "keyword_only": parameter.keyword_only,
            "has_default": parameter.default is not None,
            "writes": is_written(parameter),
            "length": getattr(without_optional(parameter.type), "length", None),
        }

    live = in_torch("registry.py", texts(installed))
    on_cpu = {(k.domain, k.operator) for k in installed.kernels if k.provider == "CPU"}
    assert live.keys() == texts(installed).keys()
    for domain, operator in installed.operators():
        revision, name = operator.latest, f"{domain.name}::{operator.name}"
        numbers = domain.name == "aten" and any(p.traits for p in revision.parameters)
        assert live[name] == {
            "equal": True,
            "arguments": list(map(describe, revision.parameters)),
            "results": list(map(describe, revision.results)),
            "tags": list(revision.tags),
            "cpu": (domain.name, operator.name) in on_cpu,
            "decomposes": "decomposes" in revision.traits,
            "numbers": numbers,
        }, name
    assert_rereads(installed)


@pytest.mark.slow
def test_the_wheels_file_gives_what_its_dispatcher_has(installed, packaged_yaml):
    from_file = opforge.load(packaged_yaml, hidden=True).domain("aten").operators
    live = [op for op in installed.domain("aten").operators if "live_only" not in op.latest.traits]
    assert len(from_file) > 3000
    for ours, theirs in zip(from_file, live, strict=True):
        assert schema_text(ours.name, ours.latest) == schema_text(theirs.name, theirs.latest)
        assert set(ours.latest.tags) == set(theirs.latest.tags) - set(TORCH.implied_tags)
    assert {"CUDA", "MPS"} < set(providers(installed, "add.Tensor"))


@pytest.mark.slow
def test_a_module_gives_its_own_operators(custom):
    assert texts(custom) == {
        "team::fill.rows": 'team::fill.rows(Tensor! out, Tensor!? mask, Device where="cuda:0", '
        'str s="é") -> ()',
        "team::scale": "team::scale(Tensor x, float factor=2.0, *, SymInt? shift=None) -> Tensor",
    }
    assert providers(custom, "fill.rows") == ["CUDA"]
    assert custom.operator("scale").latest.doc.startswith("Multiplies `x` by a factor.")


@pytest.mark.slow
def test_a_library_is_read_beside_torch(torch_python, torch_folder, tmp_path):
    library, lib = tmp_path / "native.so", torch_folder / "lib"
    source = [HERE / "data/library.cc", f"-I{torch_folder / 'include'}", "-o", library]
    subprocess.run(["g++", "-shared", "-fPIC", *source, f"-L{lib}", "-ltorch_cpu"], check=True)
    alone = opforge.load(load_library=[library], python=torch_python)
    assert list(texts(alone).values()) == ["native::twice(Tensor x, int times=2) -> Tensor"]
    both = opforge.load("torch", load_library=[library], python=torch_python)
    assert both.operator("add.Tensor").overload == "Tensor"
    assert both.operator("twice", "native")


@pytest.mark.slow
def test_code_that_fails_is_reported(torch_python, tmp_path):
    (tmp_path / "broken.py").write_text("raise KeyError('no')")
    with pytest.raises(opforge.OpforgeError, match=r"importing .*broken.py failed: KeyError"):
        opforge.load(import_module=[str(tmp_path / "broken.py")], python=torch_python)
    with pytest.raises(opforge.OpforgeError, match="json registered no PyTorch operator"):
        opforge.load("torch", import_module=["json"], python=torch_python)
    with pytest.raises(opforge.OpforgeError, match="torch is not installed"):
        opforge.load("torch")
