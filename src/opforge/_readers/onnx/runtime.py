"""Which opsets, IR versions and operators the installed ONNX Runtime takes.

It has schemas for opsets that it refuses, so the only sure way is to offer it tiny models.
"""

import base64
from pathlib import Path
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._readers.child import run_probe
from opforge._readers.onnx import runtime_probe

_ML = "ai.onnx.ml"
# Every release loads these.
_SAFE_IR, _SAFE_OPSET = 3, 7
# The runtime may be newer than the installed onnx.
_AHEAD = 8


class RuntimeLimits(NamedTuple):
    """`opsets` has the newest of each standard domain; `operators` are by domain and name."""

    ir_version: int
    opsets: dict[str, int]
    operators: frozenset[tuple[str, str]]
    providers: tuple[str, ...]


def read_limits(python: str | None) -> RuntimeLimits:
    ir_versions = range(_SAFE_IR, onnx.IR_VERSION + _AHEAD)
    opsets = range(_SAFE_OPSET, onnx.defs.onnx_opset_version() + _AHEAD)
    ml_opsets = range(1, onnx.defs.onnx_ml_opset_version() + _AHEAD)
    trials = {
        **{("ir", n): _trial(ir_version=n) for n in ir_versions},
        **{(m.DEFAULT_DOMAIN, n): _trial(opset=n) for n in opsets},
        **{(_ML, n): _trial(ml_opset=n) for n in ml_opsets},
    }
    answer = run_probe(
        Path(runtime_probe.__file__),
        {"models": list(trials.values())},
        python=python,
        framework="onnxruntime",
        package="onnxruntime",
    )
    # The trials ascend, so the newest that loads is the one that stays.
    newest = dict(key for key, loads in zip(trials, answer["loads"], strict=True) if loads)
    if "ir" not in newest:
        raise OpforgeError("this onnxruntime loads no model at all")
    operators = frozenset((d or m.DEFAULT_DOMAIN, name) for d, name in answer["operators"])
    return RuntimeLimits(newest.pop("ir"), newest, operators, tuple(answer["providers"]))


def _trial(ir_version: int = _SAFE_IR, opset: int = _SAFE_OPSET, ml_opset: int = 1) -> str:
    """A model without nodes, which needs no kernel."""
    value = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
    model = onnx.ModelProto(ir_version=ir_version)
    model.graph.CopyFrom(onnx.helper.make_graph([], "g", [value], [value]))
    model.opset_import.add(domain="", version=opset)
    model.opset_import.add(domain=_ML, version=ml_opset)
    return base64.b64encode(model.SerializeToString()).decode()
