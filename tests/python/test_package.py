"""The generated package as such: its modules, docstrings and files."""

import ast
import inspect
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._codegen import python_layout as layout
from opforge._codegen.names import module_names, python_functions
from opforge._codegen.signature import python_signature
from opforge._targets.output import TargetOptions
from opforge._targets.python import render
from opforge.runtime import Graph
from opforge.runtime import dtypes as dt
from tests.guards import some
from tests.python import packages
from tests.support import ROOT


def python(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)


def test_an_opset_holds_exactly_the_operators_that_onnx_accepts_in_it(family, family_catalog):
    schemas = onnx.defs.get_all_schemas_with_history()
    for (name, opset), module in some(module_names(family_catalog).items()):
        domain = "" if name == "ai.onnx" else name
        known = {schema.name for schema in schemas if schema.domain == domain}
        current = (
            onnx.defs.get_schema(n, opset, domain) for n in known if onnx.defs.has(n, opset, domain)
        )
        valid = {schema.name for schema in current if not schema.deprecated}
        public = {n for n in dir(getattr(family, module)) if not n.startswith("_")}
        revisions = family_catalog.domain(name).valid_in(opset)
        assert public == valid | {o.name for o, r in revisions if r.origin == "onnxruntime"}


def test_signatures_are_those_that_the_site_shows(family, family_catalog):
    for domain in family_catalog.domains:
        module = getattr(family, module_names(family_catalog)[domain.name, domain.opsets[-1]])
        for operator, revision in domain.valid_in():
            shown = python_signature(revision, spread=True)
            names = [part.name for part in (*shown.inputs, *shown.options)]
            parameters = inspect.signature(getattr(module, operator.name)).parameters
            assert list(parameters) == [*names, "_outputs", "_name"]


def test_a_function_has_docs_a_link_and_short_defaults(family, op):
    assert "alpha: 'float' = 0.01" in str(inspect.signature(op.LeakyRelu))
    doc = inspect.getdoc(op.LeakyRelu)
    assert "    alpha (float, default 0.01): Coefficient of leakage." in doc
    assert doc.endswith("https://onnx.ai/onnx/operators/onnx__LeakyRelu.html")
    assert "operators/onnx_aionnxml_ZipMap.html" in family.opset_ai_onnx_ml3.ZipMap.__doc__
    assert pickle.loads(pickle.dumps(op.LeakyRelu)) is op.LeakyRelu


def test_modules_load_lazily(family):
    code = """
import sys, family_ops
print([name for name in sys.modules if "family_ops." in name or name.startswith("onnx")])
family_ops.opset13.Add
print([name for name in sys.modules if "family_ops.opset" in name or "since14" in name])
"""
    done = python(code, Path(family.__file__).parents[1])
    assert done.stdout.splitlines() == ["[]", "['family_ops.opset13']"], done.stderr


def test_the_options_name_the_package_and_guard_its_import(tmp_path):
    catalog = opforge.load(ROOT / "examples/acme/operators.yaml")
    newest = onnx.defs.onnx_opset_version()
    packages.load(catalog, tmp_path, "current_ops", min_opset_version=newest)
    with pytest.raises(ImportError, match=f"`future_ops` needs an onnx with opset {newest + 1}"):
        packages.load(catalog, tmp_path, "future_ops", min_opset_version=newest + 1)
    project = tomllib.loads((tmp_path / "python/pyproject.toml").read_text())
    assert project["project"]["name"] == "future-ops"
    assert project["tool"]["setuptools"]["packages"] == ["future_ops", "future_ops._definitions"]


def test_a_selection_of_one_opset_keeps_its_older_revisions(tmp_path):
    ops = packages.load(opforge.load("onnx", include=["19"]), tmp_path, "only19")
    assert ops.__all__ == ["opset19"]
    assert ops.opset19.Sin(0.0).numpy() == 0


def test_output_does_not_depend_on_the_process(onnx_catalog, opforge_cli, tmp_path):
    assert opforge_cli("build", "-t", "python", "-o", tmp_path).returncode == 0
    for file in render(onnx_catalog, TargetOptions()):
        assert (tmp_path / file.path).read_text("utf-8") == file.content


NAMES = st.sampled_from(
    """Tensor tuple type int float Any Literal overload Sequence TypeVar rt dt np sets _rt _outputs
    self class None __name__ __all__ a-b a_b a.b 1 T T_a _a a ﬁ fi é 名 annotations""".split()  # noqa: SIM905
) | st.text(min_size=1, max_size=4)
TEXTS = st.lists(
    st.sampled_from(['"""', "'''", '"', "\\", "\\N", "\0", "\r", "\n", "\t", " ", "{x}", "\u202e"])
    | st.text(max_size=3),
    max_size=6,
).map("".join)
TYPES = st.sampled_from(
    [m.TensorType("float32"), m.TensorType("float5"), m.TensorType(), m.UnknownType('"')]
)


@st.composite
def hostile_operators(draw, name):
    variable = draw(NAMES)
    input_, attribute, flag, output = draw(st.lists(NAMES, min_size=4, max_size=4, unique=True))
    default, doc = draw(TEXTS), draw(TEXTS)
    odd = draw(
        st.sampled_from([m.UnknownType("NEW"), m.DTypeType(), m.TensorType(), m.ShapeType()])
    )
    slot = {"type": m.VariableType(variable), "doc": doc}
    optional = {"role": "attribute", "presence": "optional"}
    revision = m.Revision(
        since=1,
        doc=f"Start {doc} end",
        parameters=(
            m.Parameter(name=input_, role="operand", **slot),
            m.Parameter(
                name=attribute,
                type=m.ScalarType("string"),
                default=default,
                choices=(default, "other"),
                **optional,
            ),
            m.Parameter(name=flag, type=odd, binds=variable, **optional),
        ),
        results=(m.Parameter(name=output, role="result", **slot),),
        type_variables=(
            m.TypeVariable(name=variable, allowed=(m.TensorType("float32"), draw(TYPES))),
        ),
    )
    return m.Operator(name=name, revisions=(revision,))


@st.composite
def hostile_catalogs(draw):
    names = sorted(draw(st.lists(NAMES, min_size=1, max_size=4, unique=True)))
    operators = tuple(draw(hostile_operators(name)) for name in names)
    backend = draw(st.sampled_from(["onnx", "onnx", "tensorflow", "paddle"]))
    opsets = (1,) if backend == "onnx" else ()
    domain = m.Domain(name=draw(NAMES), backend=backend, opsets=opsets, operators=operators)
    return m.Catalog(domains=(domain,))


@settings(max_examples=100)
@given(hostile_catalogs())
def test_hostile_text_stays_text_and_the_functions_work(tmp_path_factory, catalog):
    (domain,) = catalog.domains
    (name,) = module_names(catalog).values()
    module = getattr(packages.load(catalog, tmp_path_factory.mktemp("hostile"), "hostile"), name)
    for operator in domain.operators:
        function = getattr(module, python_functions(domain)[operator.name])
        revision = operator.latest
        attribute = revision.attributes[0]
        keyword = python_signature(revision, spread=True).options[0].name
        assert inspect.signature(function).parameters[keyword].default == attribute.default
        assert " ".join(revision.doc.split()) in " ".join(function.__doc__.split())
        if domain.backend == "onnx":
            with Graph() as g:
                y = function(g.input("x", dt.float32, []), **{keyword: attribute.default})
            node = y.producer()
            assert (node.op_type, node.domain) == (operator.name, domain.name)
            assert node.attributes[attribute.name].value == attribute.default


@given(TEXTS)
def test_a_string_literal_reads_back_as_its_text(text):
    assert ast.literal_eval(layout.string(text)) == text
    assert ast.literal_eval(layout.docstring(text)).split() == text.split()
