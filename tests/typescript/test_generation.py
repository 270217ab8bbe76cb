"""What the target writes. Only the tests that compile need Node."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import opforge
from opforge import model as m
from opforge._codegen import typescript_layout
from opforge._codegen.names import module_names, typescript_functions
from opforge._codegen.signature import typescript_signature
from opforge._targets.output import File, Skip, TargetOptions
from opforge._targets.typescript import dtypes, render
from tests.guards import some
from tests.typescript.packages import FIXTURES, compile_package, evaluate, write_package

NAMES = """
    Tensor Promise Operator Outputs First Int Shape DType NoInfer Float call tensor args options N T
    Uint8Array Object NaN Infinity undefined globalThis require exports class default this arguments
    await type as from string any never constructor toString __proto__ _outputs
    Relu relu RELU ReluOptions a-b a_b a.b 1st con ../up
"""
AWKWARD = [
    *NAMES.split(),
    *'"\\`\u2028\u202e\0\r 💀ﬁ',
    *["", "fi", "*/", "/**/", "${x}"],
    *["@ts-ignore", "x\n@ts-expect-error", "@deprecated", "{@link x}", "#__PURE__", "</script>"],
]
words = st.sampled_from(AWKWARD) | st.text(max_size=5)
dtype_names = st.sampled_from(["float32", "int64", "string", "float8_e5m2"]) | words
variable_names = st.sampled_from(["T", "U", "Tensor", "string", "N", "a-b"])
leaf_types = st.one_of(
    st.builds(m.TensorType, st.none() | dtype_names),
    st.builds(m.ScalarType, st.none() | dtype_names),
    st.builds(m.UnknownType, words),
    st.builds(m.OpaqueType, words),
    st.sampled_from(
        [m.DTypeType(), m.ShapeType(), m.GraphType(), m.FunctionType(), m.SparseType()]
    ),
)
wrappers = st.sampled_from([m.ListType, m.SequenceType, m.OptionalType])
types = leaf_types | st.builds(lambda wrap, inner: wrap(inner), wrappers, leaf_types)
atoms = st.one_of(
    words,
    st.integers(-(2**63), 2**63),
    st.sampled_from([True, 0.5, m.NonFinite("nan"), m.Binary(b"\xff"), m.ShapeValue(None)]),
    st.builds(m.Expression, words),
    st.builds(m.TensorValue, dtype_names, st.just((1,)), st.just((1,))),
)
values = st.none() | atoms | st.lists(atoms, max_size=2).map(tuple)


def several(strategy, most=3):
    return st.lists(strategy, max_size=most, unique_by=lambda item: item.name).map(tuple)


def slots(role):
    many = st.builds(m.Many, homogeneous=st.booleans(), count_from=st.tuples(words))
    return st.builds(
        m.Parameter,
        name=words,
        role=st.just(role),
        type=st.builds(m.VariableType, variable_names) | types,
        many=st.none() | many,
        presence=st.sampled_from(["required", "optional"]),
        doc=words,
        api_name=st.just("") | words,
    )


attributes = st.builds(
    m.Parameter,
    name=words,
    role=st.just("attribute"),
    type=st.sampled_from([m.DTypeType(), m.ListType(m.DTypeType())]) | types,
    presence=st.sampled_from(["required", "optional", "derived"]),
    default=values,
    api_default=values,
    choices=st.lists(atoms, max_size=2).map(tuple),
    binds=st.just("") | variable_names,
    doc=words,
)
variables = st.builds(
    m.TypeVariable,
    name=variable_names,
    allowed=st.lists(st.builds(m.TensorType, dtype_names) | types, max_size=3).map(tuple),
    like=st.just("") | variable_names,
    default_dtype=dtype_names,
)
endpoints = st.lists(st.lists(words, min_size=1, max_size=3).map(".".join), max_size=2).map(tuple)
revisions = st.builds(
    m.Revision,
    since=st.just(1),
    parameters=st.builds(tuple.__add__, several(slots("operand")), several(attributes)),
    results=several(slots("result")),
    type_variables=several(variables, 5),
    doc=st.lists(words).map(" ".join),
    lifecycle=st.sampled_from(["active", "deprecated"]),
    lifecycle_note=words,
    bodies=st.just(()) | st.tuples(st.builds(m.Body, opset=st.just(1), text=words)),
    surface=st.just(m.Surface()) | st.builds(m.Surface, endpoints=endpoints),
)


def domain(name, backend, opsets, named_revisions):
    operators = (
        m.Operator(name=n, revisions=(r,)) for n, r in sorted(dict(named_revisions).items())
    )
    return m.Domain(name=name, backend=backend, opsets=opsets, operators=tuple(operators))


def files(catalog, **options):
    rendered = render(catalog, TargetOptions(**options))
    return {item.path: item.content for item in rendered if isinstance(item, File)}


def descriptors(package, catalog):
    """The operator that each function of the catalog hands to a backend, in order."""
    calls = [
        (module, path.split("."), arguments(operator.latest))
        for each in catalog.domains
        for (name, _), module in module_names(catalog).items()
        for operator, paths in zip(each.operators, typescript_functions(each).values(), strict=True)
        for path in paths
        if name == each.name
    ]
    code = f"""
        import * as modules from "ops";
        const x = modules.tensor("float32", [], [0]);
        const seen = [];
        modules.setBackend({{ run: ({{ operator }}) => (seen.push(operator), []) }});
        for (const [module, path, lists] of {json.dumps(calls)}) {{
          const call = path.reduce((space, name) => space[name], modules[module]);
          await call(...lists.map((isList) => (isList ? [x] : x)));
        }}
        console.log(JSON.stringify(seen));
    """
    return evaluate(package, code)


def arguments(revision):
    return [given.parameter.many is not None for given in typescript_signature(revision).inputs]


@pytest.mark.slow
def test_any_catalog_compiles(node, tmp_path):
    drawn = []

    # One compilation serves all the examples, since each would take a second.
    @settings(max_examples=150)
    @given(words, st.lists(st.tuples(words, revisions), min_size=2, max_size=4))
    def draw(name, named_revisions):
        backend, opsets = [("onnx", (1, 2)), ("tensorflow", ()), ("paddle", ())][len(drawn) % 3]
        drawn.append(domain(f"{name}{len(drawn)}", backend, opsets, named_revisions))

    draw()
    package = compile_package(write_package(m.Catalog(domains=tuple(drawn)), tmp_path))
    code = 'console.log(Object.keys(await import("ops")).filter((n) => /^ops/.test(n)).length)'
    assert evaluate(package, code) == sum(len(each.opsets) or 1 for each in drawn)


@pytest.mark.slow
def test_awkward_text_reaches_the_backend_unchanged(node, tmp_path):
    def revision(word):
        attribute = m.Parameter(
            name=word,
            role="attribute",
            type=m.ScalarType("string"),
            presence="optional",
            choices=(word,),
            doc=word,
        )
        operand = m.Parameter(name=word, role="operand", type=m.TensorType(), doc=word)
        return m.Revision(since=1, parameters=(operand, attribute), doc=word)

    catalog = m.Catalog(
        domains=(domain("*/\n", "onnx", (1,), [(w, revision(w)) for w in AWKWARD]),)
    )
    package = compile_package(write_package(catalog, tmp_path))

    found = [
        (each["domain"], each["name"], each["inputs"][0]["name"], *each["attributes"][0]["choices"])
        for each in descriptors(package, catalog)
    ]
    assert found == [("*/\n", word, word, word) for word in sorted(AWKWARD)]


@given(st.lists(words).map(" ".join))
def test_a_comment_ends_only_at_its_end_and_has_no_tags(doc):
    comment = typescript_layout.comment(doc)
    assert comment.index("*/") == len(comment) - len("*/\n")
    assert not re.search(r"[\s{*]@[A-Za-z]|[@#]__[A-Z]|[\r\u2028\u2029]", comment)


def test_a_comment_keeps_its_text_and_wraps_only_prose():
    sentence, code = "word " * 30, "x = " + "1 + " * 30 + "a @ b"
    lines = typescript_layout.comment(f"{sentence}`@a` a*/b\n```\n{code}\n```").splitlines()
    assert [line.removeprefix(" * ") for line in lines[1:-1]] == [
        ("word " * 19).strip(),
        "word " * 11 + "`@a` a*\\/b",
        *("```", code, "```"),
    ]


def test_paths_stay_inside_and_apart_where_case_is_ignored():
    surface = m.Surface(endpoints=("Math.f", "math.f", "../x.f", "con.f"))
    spaced = [("f", m.Revision(since=1, surface=surface))]
    catalog = m.Catalog(domains=tuple(domain(n, "onnx", (1,), spaced) for n in ("../a", "../A")))
    paths = [item.path for item in render(catalog, TargetOptions())]
    assert len({path.casefold() for path in paths}) == len(paths)
    assert all(re.fullmatch(r"typescript(/\.?\w[\w.-]*)+", path) for path in some(paths))


def test_output_is_the_same_in_every_process():
    code = """if True:
        import hashlib, sys, opforge
        from opforge._targets import output, typescript
        catalog = opforge.load("onnx", *sys.argv[1:])
        rendered = list(typescript.render(catalog, output.TargetOptions()))
        print(hashlib.sha256(repr(rendered).encode()).hexdigest())
    """
    command = [sys.executable, "-c", code, FIXTURES / "operators.yaml"]
    first, second = (subprocess.check_output(command, env={"PYTHONHASHSEED": s}) for s in "12")
    assert first == second


def test_a_revision_is_written_once_for_all_its_opsets(onnx_catalog):
    written = files(onnx_catalog)
    defining = [path for path, text in written.items() if "export function Softmax(" in text]
    sinces = [revision.since for revision in onnx_catalog.operator("Softmax").revisions]
    assert defining == [f"typescript/src/operators/opset{since}.ts" for since in sinces]


def test_a_call_runs_in_an_opset_that_has_its_revision():
    written = "".join(files(opforge.load("onnx", include=[2, 21])).values())
    opsets = {
        name: re.findall(rf'name: "{name}",\n  opset: (\d+)', written) for name in ("Relu", "Not")
    }
    assert opsets == {"Relu": ["2", "14"], "Not": ["7"]}


def test_code_fits_the_line_width(onnx_catalog):
    lines = "".join(t for p, t in files(onnx_catalog).items() if p.endswith(".ts")).splitlines()
    assert [line for line in lines if len(line) > 100 and not line.lstrip().startswith("*")] == []


def test_the_manifest_follows_the_package_name_and_the_frameworks():
    catalog = m.Catalog(domains=(domain("tensorflow", "tensorflow", (), []),))
    written = files(catalog, package="_My_Ops")
    manifest = json.loads(written["typescript/package.json"])
    assert manifest["name"] == "my_ops"
    assert manifest["peerDependenciesMeta"] == {"koffi": {"optional": True}}
    assert "dependencies" not in manifest
    assert not any("onnx" in path for path in written)


@pytest.mark.slow
def test_an_empty_catalog_compiles(node, tmp_path):
    package = compile_package(write_package(m.Catalog(), tmp_path))
    assert (package / "dist" / "index.js").exists()


def test_the_generator_knows_the_runtimes_dtypes():
    source = files(m.Catalog())["typescript/src/runtime/dtypes.ts"]
    interface = source[source.index("interface DataTypes") :].partition("\n}")[0]
    assert set(re.findall(r"^  (\w+):", interface, re.MULTILINE)) == dtypes.BUILT_IN


def with_body(catalog, name, change):
    def changed(operator):
        (body,) = operator.latest.bodies
        bodies = (replace(body, text=change(body.text)),)
        return replace(operator, revisions=(replace(operator.latest, bodies=bodies),))

    (only,) = catalog.domains
    operators = tuple(changed(op) if op.name == name else op for op in only.operators)
    return replace(catalog, domains=(replace(only, operators=operators),))


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("ShiftTwice", lambda _: "nonsense", "its body is not valid ONNX text"),
        (
            "Shift",
            lambda text: text.replace(": 18", ": 11").replace("Add(X, amount)", "Softmax(X)"),
            "its body and those that it calls have no opset in common",
        ),
    ],
)
def test_a_body_that_cannot_be_carried_is_reported(name, change, reason):
    catalog = with_body(opforge.load(FIXTURES / "operators.yaml"), name, change)
    skips = [item for item in render(catalog, TargetOptions()) if isinstance(item, Skip)]
    assert skips == [Skip("the body of ShiftTwice 1", reason)]
