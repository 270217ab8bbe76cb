"""`shape:` on inputs and outputs: reading it, and what follows from it for a node and a body."""

import jsonschema
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opforge._catalog.selection import merge
from opforge._diff.revisions import compare_revisions
from opforge._onnx.walk import find_calls
from opforge._readers.own import layout
from opforge._readers.standard import load_standard
from tests.changes import building
from tests.check.marked import assert_one_problem, check
from tests.own.support import assert_errors, operator_file, read, revision
from tests.own.test_body_warnings import source, warnings_of

PRODUCT = """
inputs:
  - {name: A, type: float, shape: [..., M, K]}
  - {name: B, type: float, shape: [..., K, N]}
  - {name: C, type: float, shape: [top], optional: true}
attributes: [{name: top, type: int, default: -1}]
outputs:
  - {name: Y, type: float, shape: [..., M, N]}
  - {name: Z, type: float, shape: [top, 2, found], optional: true}
"""


@pytest.fixture(scope="module")
def catalog():
    return merge([load_standard(), read(operator_file(PRODUCT))])


def text(nodes, inputs):
    return building.model_text(21, nodes, inputs, imports=', "d" : 1')


def shapes(nodes, inputs, catalog):
    (call,) = find_calls(building.model(21, nodes, inputs, imports=', "d" : 1'), catalog)
    return [known.shape for known in call.outputs] if call.is_sound else None


def test_it_is_read_as_it_is_written():
    written = (
        "inputs: [{name: X, type: float, shape: [..., N, 3, y]}, {name: S, type: int64, shape: []}]"
    )
    assert [p.shape for p in revision(written).operands] == [("...", "N", 3, "y"), ()]
    jsonschema.validate(yaml.safe_load(operator_file(PRODUCT)), layout.FILE.schema())


@pytest.mark.parametrize(
    ("shape", "phrase"),
    [
        ("[..., N, §...]", "at most one `...`"),
        ("[§-1]", "`-1` is not a size"),
        ("[§N ^ 2]", "is not a size"),
        ("[§mode]", "since it is no int"),
        ("§N", "must be a list"),
    ],
)
def test_a_mistake_has_its_place(shape, phrase):
    keys = f"inputs: [{{name: X, type: float, shape: {shape}}}]\n"
    keys += "attributes: [{name: mode, type: string}]"
    assert_errors(operator_file(keys), phrase)


@pytest.mark.parametrize(
    ("node", "inputs", "expected"),
    [
        ("y = d.Op(a, b)", "float[B,2,3] a, float[3,W] b", [("B", 2, "W")]),
        ("y = d.Op(a, b)", "float[] a, float[3,4] b", [None]),
        ("y, z = d.Op <top = 5> (a, b)", "float[2,?] a, float[3,4] b", [(2, 4), (5, 2, None)]),
        ("y, z = d.Op(a, b, c)", "float[2,3] a, float[3,4] b, float[7] c", [(2, 4), (7, 2, None)]),
    ],
)
def test_results_get_their_shapes(catalog, node, inputs, expected):
    assert shapes(node, inputs, catalog) == expected


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("y = ^d.Op(a, a)", "`B` must have the shape [..., K, N], where `K` is 3 as `A` says"),
        ("y = ^d.Op(c, b)", "`A` must have the shape [..., M, K]"),
        ("y = ^d.Op <top = 5> (a, b, c)", "`top` is 5 as the attribute says"),
        ("y = d.Op(a, b)\nz = ^Add(y, a)", "`A` is float32[2, 4]"),
    ],
)
def test_check_holds_nodes_to_it(catalog, nodes, said):
    marked = text(nodes, "float[2,3] a, float[3,4] b, float[7] c")
    assert_one_problem(marked, catalog, "shape-mismatch", said)
    assert check(text("y = d.Op(a, b)", "float[2,3] a, float[N,4] b"), catalog) == []


SHAPES = st.lists(st.integers(1, 3), min_size=2, max_size=4)


@given(SHAPES, SHAPES)
def test_the_shape_of_matmul_is_numpys(catalog, a, b):
    try:
        expected = [np.matmul(np.zeros(a), np.zeros(b)).shape]
    except ValueError:
        expected = None
    assert shapes("y = d.Op(a, b)", f"float{a} a, float{b} b", catalog) == expected


@pytest.mark.parametrize(("perm", "warnings"), [("[0, 2, 1]", 0), ("[0, 1, 2]", 1)])
def test_a_body_is_held_to_it(tmp_path, perm, warnings):
    written = source(
        f"Op (X) => (Y) {{ Y = Transpose <perm = {perm}> (X) }}",
        inputs="[{name: X, type: T, shape: [B, M, N]}]",
        outputs="[{name: Y, type: T, shape: [B, N, M]}]",
    )
    (tmp_path / "ops.yaml").write_text(written, "utf-8")
    assert [w.rule for w in warnings_of(tmp_path / "ops.yaml")] == ["shape-mismatch"] * warnings


def test_its_page_shows_it(tmp_path, opforge_cli):
    (tmp_path / "ops.yaml").write_text(operator_file(PRODUCT), "utf-8")
    assert "[..., M, K]" in opforge_cli("show", "Op", "--source", tmp_path / "ops.yaml").stdout


WINDOWS = """
inputs:
  - {name: X, type: float, shape: [N, H, 2*C]}
  - {name: W, type: float, shape: [C+1], optional: true}
attributes: [{name: k, type: int}, {name: s, type: ints, default: [1, 2]}]
outputs: [{name: Y, type: float, shape: [N, H-k+1, C*k*k, "max(H // s[-1], 1)"]}]
"""


@pytest.fixture(scope="module")
def windows():
    return merge([load_standard(), read(operator_file(WINDOWS))])


@given(*[st.integers(0, 9)] * 4)
def test_expressions_agree_with_python(windows, h, width, k, stride):
    found = shapes(
        f"y = d.Op <k = {k}, s = [{stride + 1}]> (x)", f"float[B,{h},{width}] x", windows
    )
    expected = "B", h - k + 1, width // 2 * k * k, max(h // (stride + 1), 1)
    assert found == (None if width % 2 or h - k + 1 < 0 else [expected])


def test_the_models_names_are_not_the_declarations(windows):
    inputs = 'float[H, N, "2*k"] x'
    assert shapes("y = d.Op <k = 3> (x)", inputs, windows)[0][:3] == ("H", "N - 2", "9*k")
    assert shapes("y = d.Op <k = 3> (x)", "float[1, 5, C] x", windows) == [(1, 3, None, 2)]
    assert shapes("y = d.Op <k = 3> (x, w)", "float[1, 5, C] x, float[3] w", windows)[0][2] == 18


@pytest.mark.parametrize(
    ("inputs", "phrase"),
    [
        ("float[1,5,4] x, float[4] w", "`W` must have the shape [C+1], where `C` is 2 as `X` says"),
        ("float[1,1,4] x, float[3] w", "the size `H-k+1` of `Y` would be -1, where `H` is 1"),
    ],
)
def test_a_misfit_names_its_sizes(windows, inputs, phrase):
    (problem,) = check(text("y = d.Op <k = 3> (x, w)", inputs), windows)
    assert phrase in problem.message


@pytest.mark.parametrize(
    ("shape", "phrase"),
    [
        ("[§H/2]", "divide with `//`"),
        ("[§max(H, 2)]", "in quotes"),
        ("[§H-kernl]", "did you mean `kernel`?"),
        ("[§H*s]", 'as in "s[0]"'),
        ('[§"kernel[0]"]', "no attribute of type `ints`"),
        ("[§1-2]", "is not a size"),
    ],
)
def test_a_mistake_in_an_expression(shape, phrase):
    keys = "attributes: [{name: kernel, type: int}, {name: s, type: ints}]\n"
    keys += "inputs: [{name: X, type: float, shape: [H]}]\n"
    assert_errors(
        operator_file(f"{keys}outputs: [{{name: Y, type: float, shape: {shape}}}]"), phrase
    )


def test_diff_sees_through_names_and_spaces_in_an_expression():
    def rules(old, new):
        changes = compare_revisions(revision(WINDOWS), revision(WINDOWS.replace(old, new)))
        return [change.rule for change in changes]

    assert rules("H", "rows") == rules("H-k+1", "H - k + 1") == []
    assert rules("H-k+1", "H-k") == rules("C*k*k", "N*k*k") == ["shape-changed"]
