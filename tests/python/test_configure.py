"""Where calls outside a graph run, and a team's own kernels."""

import os
from unittest import mock

import onnxruntime
import pytest

import opforge
from opforge.runtime import CallError, Graph, configure
from opforge.runtime import dtypes as dt
from tests.python import packages
from tests.python.running import X

# Importing it sets a variable that would give every child process protobuf's slow Python form.
with mock.patch.dict(os.environ):
    from onnxruntime_extensions import get_library_path

EXTENSIONS = """
domain: ai.onnx.contrib
operators:
  - name: StringUpper
    inputs: [{name: text, type: string, shape: [...]}]
    outputs: [{name: upper, type: string, shape: [...]}]
  - name: StringRegexReplace
    inputs:
      - {name: text, type: string}
      - {name: pattern, type: string, shape: [1]}
      - {name: rewrite, type: string, shape: [1]}
    attributes: [{name: global_replace, type: int, default: 1}]
    outputs: [{name: replaced, type: string}]
  - name: NegPos
    inputs: [{name: X, type: float, shape: [...]}]
    outputs: [{name: negative, type: float}, {name: positive, type: float}]
"""


@pytest.fixture(autouse=True)
def restore():
    yield
    configure(providers=[], custom_op_libraries=[])


@pytest.fixture(scope="module")
def contrib(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contrib")
    (folder / "operators.yaml").write_text(EXTENSIONS)
    package = packages.load(opforge.load(folder / "operators.yaml"), folder, "contrib_ops")
    return package.opset_ai_onnx_contrib1


def test_operators_of_onnxruntime_extensions_run_at_once(contrib):
    with pytest.raises(CallError, match="StringUpper: it failed to run"):
        contrib.StringUpper(["a"])
    configure(custom_op_libraries=[get_library_path()])
    configure(providers=["CPUExecutionProvider"])
    assert contrib.StringUpper(["a", "bc"]).numpy().tolist() == ["A", "BC"]
    once = contrib.StringRegexReplace(["aaa"], ["a"], ["b"], global_replace=0)
    assert once.numpy().tolist() == ["baa"]
    negative, positive = contrib.NegPos(X)
    assert ((negative + positive).numpy() == X).all() and (negative.numpy() <= 0).all()
    with Graph() as g:
        assert contrib.StringUpper(g.input("text", dt.string, ["N"])).shape == ["N"]


def test_providers_and_their_options_reach_each_new_session(op, monkeypatch):
    op.Neg(X)
    asked, session = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a, **k: asked.append(a[2]) or session(*a, **k)
    )
    provider = "CPUExecutionProvider", {"use_arena": "0"}
    configure(providers=[provider])
    assert (op.Neg(X).numpy() == -X).all()
    assert asked == [(provider,)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"providers": ["GPU"]}, "no provider 'GPU'; it has .*CPUExecutionProvider"),
        ({"providers": "CPUExecutionProvider"}, "must be a list"),
        ({"custom_op_libraries": ["absent.so"]}, "absent.so"),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(op, settings, message):
    with pytest.raises(CallError, match=message):
        configure(**settings)
    assert (op.Neg(X).numpy() == -X).all()
