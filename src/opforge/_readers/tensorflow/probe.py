"""Dumps TensorFlow's registry, or the ops of custom libraries. See `child` for a probe's rules."""

from __future__ import annotations

import base64
import importlib.util
import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any


def dump(libraries: list[str]) -> dict[str, Any]:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # Loading the C library alone is quicker, but some ops are registered by Python's imports.
    import tensorflow as tf
    from tensorflow.python.client import pywrap_tf_session as native

    op_lists = []
    for library in libraries:
        try:
            op_lists.append(native.TF_GetOpList(native.TF_LoadLibrary(library)))
        except tf.errors.OpError as error:
            reason = " ".join(error.message.replace(f"{library}: ", "").split())
            return {"error": f"TensorFlow {tf.__version__} cannot load {library}: {reason}"}
    docstrings = {}
    if not libraries:
        op_lists.append(native.TF_GetBuffer(native.TF_GetAllOpList()))
        names = [name for name in dir(tf.raw_ops) if name[0].isupper()]
        docstrings = {name: getattr(tf.raw_ops, name).__doc__ or "" for name in names}
    return {
        "version": tf.__version__,
        "graph_version": tf.version.GRAPH_DEF_VERSION,
        "op_lists": [base64.b64encode(op_list).decode() for op_list in op_lists],
        "docstrings": docstrings,
        "test_ops": _test_ops(),
    }


def _test_ops() -> list[str]:
    """The Python names of the ops of TensorFlow's unit tests, which the wheel registers too."""
    try:
        module = importlib.import_module("tensorflow.python.framework.test_ops")
    except ImportError:
        return []
    return [name for name, value in vars(module).items() if inspect.isfunction(value)]


if __name__ == "__main__":
    spec = importlib.util.find_spec("tensorflow")
    # A bare folder named `tensorflow` on the path has no origin.
    if spec is None or spec.origin is None:
        answer: dict[str, Any] = {"missing": True}
    else:
        answer = dump(json.loads(sys.argv[2])["libraries"])
    Path(sys.argv[1]).write_text(json.dumps(answer), "ascii")
