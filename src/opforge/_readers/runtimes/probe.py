"""Asks ONNX Runtime what it loads. See _readers/child.py for the rules of a probe."""

from __future__ import annotations

import base64
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any


def _loads(model: bytes) -> bool:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception:
        return False
    return True


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    if importlib.util.find_spec("onnxruntime") is None:
        return {"missing": True}
    import onnxruntime
    from onnxruntime.capi import _pybind_state as native

    # Releases before 1.17.3 do not show their schemas.
    schemas = getattr(native, "get_all_operator_schema", None)
    return {
        "version": onnxruntime.__version__,
        "operators": schemas and sorted({(s.domain, s.name) for s in schemas()}),
        "providers": native.get_available_providers(),
        "loads": [_loads(base64.b64decode(model)) for model in request["models"]],
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(_answer(json.loads(sys.argv[2]))), "ascii")
