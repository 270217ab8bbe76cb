"""What type checkers and linters make of the package, also from a registry with awkward text."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnxscript import FLOAT, evaluator, script

from opforge import model as m

NAMES = """class None self _self cls domain version cache _call _t int float str tuple Any Sequence
    NoSuchOperator SchemaOpset T_Any annotations __init__ __class__ a-b a_b a.b 1st l ﬁ fi 日本"""
AWKWARD = '"""quotes\'\'\' "\\ \\N{x} \x00 \x1b\u2028 {x} # coding: latin-1\n\tend\\'
FLOATS = m.TypeVariable(name="T", allowed=(m.TensorType("float32"), m.TensorType("float64")))


def slot(name, role, type_=None, **fields):
    return m.Parameter(name=name, role=role, type=type_ or m.VariableType("T"), **fields)


def operator(name, *parameters, **fields):
    fields = {"results": (slot("y", "result"),), "type_variables": (FLOATS,)} | fields
    return m.Operator(name=name, revisions=(m.Revision(since=1, parameters=parameters, **fields),))


def catalog(*operators, domain="d"):
    domains = (m.Domain(name=domain, backend="onnx", opsets=(1,), operators=operators),)
    return m.Catalog(domains=domains)


def text_attribute(name, default):
    return slot(name, "attribute", m.ScalarType("string"), presence="optional", default=default)


class Recording(evaluator.ORTEvaluator):
    def eval_op(self, op, args, kwargs):
        return op.op_signature.name, list(args), kwargs


@pytest.fixture(scope="module")
def awkward(generate):
    names = NAMES.split()
    future = m.UnknownType("HOLOGRAM")
    numbers = m.ListType(m.ScalarType("float32"))
    return generate(
        catalog(
            *(operator(name, slot("x", "operand"), doc=AWKWARD) for name in names),
            operator(
                "Parameters",
                *(slot(name, "operand", doc=AWKWARD) for name in names),
                *(text_attribute(name, AWKWARD) for name in names),
                slot("many", "attribute", numbers, default=(m.NonFinite("-inf"), 1e20) * 20),
                text_attribute("binary", m.Binary(b"\xff")),
            ),
            operator(
                "Future",
                slot("x", "operand", m.TensorType("float3")),
                slot("z", "operand", future),
                slot("depth", "attribute", future, presence="optional"),
                slot("to", "attribute", m.DTypeType(), presence="optional", default="float3"),
            ),
            operator("NeedsFuture", slot("depth", "attribute", future)),
            operator("Nothing", results=()),
        )
    )


def test_awkward_names_reach_the_graph_as_they_are(awkward):
    opset = awkward[0].opset_d1
    methods = [name for name in dir(opset) if "version 1 of d" in str(getattr(opset, name).__doc__)]
    names = NAMES.split()
    with evaluator.default_as(Recording()):
        called = {
            getattr(opset, name)(1)[0]
            for name in methods
            if name[0] not in "PF" and name != "Nothing"
        }
        _, inputs, attributes = opset.Parameters(*range(len(names)))
        assert opset.Future(1, 2) == ("Future", [1, 2], {})
    assert called == set(names)
    assert inputs == list(range(len(names)))
    assert attributes == dict.fromkeys(names, AWKWARD) | {"many": (-float("inf"), 1e20) * 20}
    assert (opset.domain, opset.version) == ("d", 1)


def test_what_is_unsupported_is_reported(awkward):
    ops, skips = awkward
    assert "NeedsFuture" not in ops.opset_d1
    assert set(skips) >= {
        ("NeedsFuture-1", "it requires an attribute of an unknown kind"),
        ("Future-1 depth", "attribute of an unknown kind"),
        ("float3", "onnxscript has no type for this dtype"),
        ("a.b", "renamed, so `@script` needs `opset[name]`"),
        ("Parameters-1 class", "renamed, so `@script` cannot set it"),
    }


def test_script_never_writes_a_method_name_into_a_graph(awkward):
    opset = awkward[0].opset_d1
    with pytest.raises(KeyError, match=r"opset\['class'\]"):

        @script()
        def wrong(x: FLOAT[1]) -> FLOAT[1]:
            return opset.class_(x)

    class_ = opset["class"]

    @script()
    def right(x: FLOAT[1]) -> FLOAT[1]:
        return class_(x)

    assert [node.op_type for node in right.to_function_proto().node] == ["class"]


WORDS = st.lists(
    st.sampled_from([*AWKWARD, '"""', "\r"]) | st.characters(codec="utf-8"), min_size=1, max_size=12
).map("".join)


@settings(max_examples=40)
@given(name=WORDS, keyword=WORDS, doc=WORDS, domain=WORDS)
def test_any_text_compiles_and_is_kept(generate, name, keyword, doc, domain):
    described = operator(name, slot(name, "operand"), text_attribute(keyword, doc), doc=doc)
    (opset,) = generate(catalog(described, domain=domain))[0].all_opsets.values()
    (method,) = (f for f in vars(type(opset)).values() if inspect.isfunction(f))
    assert opset.domain == domain
    assert "".join(doc.split()) in "".join(method.__doc__.split())
    with evaluator.default_as(Recording()):
        assert method(opset, 1) == (name, [1], {keyword: doc})


USES = """
from onnxscript import BOOL, FLOAT, INT64

from PACKAGE import opset9, opset_com_acme3
from PACKAGE import opset21 as op


def right(x: FLOAT, shape: INT64) -> tuple[FLOAT, BOOL, INT64]:
    left, rest = op.Split(op.Reshape(x, shape), num_outputs=2)
    values, indices = op.TopK(op.Add(left, 1.0), [1])
    y = opset_com_acme3.ScaledRelu(opset9.Upsample(values, rest), alpha=2)
    return op.Cast(y, to=1), op.Less(x, 0), indices


def wrong(x: FLOAT, n: INT64) -> None:
    op.Sqrt(n)  # wrong
    op.Add(x, n)  # wrong
    op.Add(op.Relu(x), n)  # wrong
    op.Cast(x)  # wrong
    op.Softmax(x, axis="last")  # wrong
    op.Rleu(x)  # wrong
    op.Upsample(x, x)  # wrong
    opset9.Gelu(x)  # wrong
"""


def tool(name, *arguments, cwd):
    command = [sys.executable, "-m", name, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def checked(ops, awkward):
    """The folder and the paths to check, and the places where a checker must object."""
    folder = Path(ops.__file__).parents[1]
    (folder / "uses.py").write_text(USES.replace("PACKAGE", ops.__name__))
    lines = enumerate(USES.split("\n"), 1)
    wrong = {("uses.py", number) for number, line in lines if line.endswith("# wrong")}
    return folder, [ops.__name__, awkward[0].__name__, "uses.py"], wrong


@pytest.mark.slow
def test_mypy(checked):
    folder, paths, wrong = checked
    output = tool("mypy", "--strict", *paths, cwd=folder).stdout
    found = {(file, int(line)) for file, line in re.findall(r"(?m)^(.*?):(\d+): error", output)}
    assert found == wrong, output


@pytest.mark.slow
def test_pyright(checked):
    folder, paths, wrong = checked
    output = tool("pyright", "--outputjson", "--pythonpath", sys.executable, *paths, cwd=folder)
    problems = json.loads(output.stdout)["generalDiagnostics"]
    found = {(Path(p["file"]).name, p["range"]["start"]["line"] + 1) for p in problems}
    assert found == wrong, [p["message"] for p in problems]


@pytest.mark.parametrize(
    "command", [["check"], ["check", "--select", "E,F,W,I,B,UP,RUF"], ["format", "--diff"]], ids=str
)
def test_ruff(checked, command):
    folder, paths, _ = checked
    done = tool("ruff", *command, "--isolated", *paths[:2], cwd=folder)
    assert done.returncode == 0, done.stdout
