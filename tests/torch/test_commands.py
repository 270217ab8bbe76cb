"""`show` and `list` for PyTorch, and its docstrings as Markdown."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from opforge._cli.main import cli
from opforge._pages.lookup import find, framework_meant
from opforge._readers.torch.docstrings import to_markdown
from tests.torch.conftest import HERE

SMALL = str(HERE / "data/native_functions.yaml")


def run(*arguments, status=0):
    done = CliRunner().invoke(cli, arguments)
    assert done.exit_code == status, done.output
    return done


@pytest.mark.parametrize(
    ("spelling", "names"),
    [
        ("blend", ["blend.Tensor", "blend.out"]),
        ("aten::blend", ["blend.Tensor", "blend.out"]),
        ("blend.out", ["blend.out"]),
        ("aten.blend.Tensor", ["blend.Tensor"]),
        ("aten::blend.Tensor", ["blend.Tensor"]),
        ("torch.ops.aten.blend.Tensor", ["blend.Tensor"]),
        ("torch.ops.aten.spread.default", ["spread"]),
        ("spread", ["spread", "spread.out"]),
    ],
)
def test_each_spelling_finds_its_overloads(small, spelling, names):
    assert [operator.name for operator in find(small, spelling).overloads] == names


def test_a_qualified_name_needs_no_source():
    spellings = ["aten::relu", "torch.ops.prims.add", "Relu", "ai.onnx.Relu"]
    assert list(map(framework_meant, spellings)) == ["torch", "torch", None, None]


def test_show_tells_all_about_an_overload():
    assert run("show", "blend_.Tensor", "--source", SMALL).stdout.splitlines()[2:] == [
        "blend_.Tensor",
        "  aten::blend_.Tensor(Tensor(a!) self, Tensor other, *, Scalar weight=0.5) -> Tensor(a!)",
        "    Mutates `self`.",
        "    The result is `self` itself.",
        "    Tags: pointwise",
        "    Functional variant: blend.Tensor",
        "    Out variant: blend.out",
        "    Kernels: CPU, CUDA, MPS, Meta",
    ]
    pieces = run("show", "pieces", "--source", SMALL).stdout
    assert "The result may share memory with `self`." in pieces
    assert "always decomposes" in pieces
    shown = json.loads(run("show", "spread", "--source", SMALL, "--format", "json").stdout)
    assert (shown["name"], shown["kernels"], len(shown["overloads"])) == ("spread", ["CUDA"], 2)


@pytest.mark.parametrize(
    ("spelling", "hint"),
    [("blend.default", "has the overloads `Tensor` and `out`"), ("aten::blnd", "mean `blend`")],
)
def test_a_wrong_name_gets_a_hint(spelling, hint):
    assert hint in run("show", spelling, "--source", SMALL, status=2).stderr


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--tag", "core"], ["_soft", "blend.Tensor"]),
        (["--kernel", "mps"], ["blend.Tensor", "blend.out", "blend_.Tensor"]),
        (["--kernel", "MPS", "--tag", "pointwise", "--tag", "core"], ["blend.Tensor"]),
    ],
)
def test_list_narrows_to_tags_and_kernels(options, names):
    rows = json.loads(run("list", SMALL, *options, "--format", "json").stdout)
    assert [row["name"] for row in rows] == names


def test_list_refuses_a_word_that_no_operator_has():
    assert "did you mean `core`" in run("list", SMALL, "--tag", "cor", status=2).stderr
    assert "they list no kernels" in run("list", "--kernel", "MPS", status=2).stderr


@pytest.mark.parametrize(
    ("docstring", "markdown"),
    [
        (
            "f(x,\n  y) -> Tensor\n.. note:: Mind.\n\nAdds :attr:`x` to :func:`~torch.g`\n(twice).",
            "Adds `x` to `g` (twice).\n\n```python\nf(x, y) -> Tensor\n```\n\n> **Note:** Mind.",
        ),
        ("Is :math:`x^{{2}}`.\n\n.. math::\n    a =\n    b", "Is $x^{2}$.\n\n$$a = b$$"),
        (
            "Does.\n\nArgs:\n    x (int): one\n        ``two``.\n    {y}\n\nExample::\n\n    >>> 1",
            "Does.\n\n## Args\n\n- `x` (int): one `two`.\n\n## Example\n\n```python\n>>> 1\n```",
        ),
        (
            "See `a`_, `b <https://b.org>`_ and :ref:`c<d>`.\n\n.. _a:\n    https://a.org",
            "See [a](https://a.org), [b](https://b.org) and c.",
        ),
        ("So::\n\n    x = 1\n\n* a\n  b", "So:\n\n```\nx = 1\n```\n\n- a b"),
        ("== ==\na  b\n== ==\nc  d\n== ==", "| a | b |\n| --- | --- |\n| c | d |"),
    ],
)
def test_rest_becomes_markdown(docstring, markdown):
    assert to_markdown(docstring) == markdown


PIECES = ["Args:", "x: y", ".. note::", ".. math::", ".. list-table::", "* - a", "== ==", "a::"]
PIECES += ["", "- ", "1. b", ">>> f(", "`", ":a:`<>`", "..", "----", "Note:", "f(x)", "+--"]


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(PIECES)), max_size=30))
def test_any_docstring_is_converted_and_keeps_its_last_sentence(lines):
    text = "\n".join("  " * depth + piece for depth, piece in lines)
    assert "Done" in to_markdown(f"{text}\n\nSo it ends.\n\nDone").replace(" | ", "")
