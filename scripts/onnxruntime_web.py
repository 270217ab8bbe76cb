"""onnxruntime-web's WebAssembly build as a back end for `opforge conformance`, under Node.

Starting it takes far longer than a case, so one process answers them all, a line of JSON for each.
"""

import base64
import functools
import json
import os
import subprocess
from pathlib import Path

import onnx

_PACKAGE = Path(__file__).parents[1] / "requirements/node/node_modules/onnxruntime-web"
_SAME = "bool string float16 int4 int8 int16 int32 int64 uint4 uint8 uint16 uint32 uint64"
_DTYPES = {name: getattr(onnx.TensorProto, name.upper()) for name in _SAME.split()}
_DTYPES |= {"float32": onnx.TensorProto.FLOAT, "float64": onnx.TensorProto.DOUBLE}
_NAMES = {code: name for name, code in _DTYPES.items()}

__version__ = json.loads((_PACKAGE / "package.json").read_bytes())["version"]


@functools.cache
def _node():
    # Optimising all of the WebAssembly would take longer than the cases do.
    command = ["node", "--liftoff-only", Path(__file__).with_suffix(".cjs"), _PACKAGE]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run_model(model, inputs, device="CPU"):
    names = (entry.name for entry in model.graph.input)
    request = {
        "model": base64.b64encode(model.SerializeToString()).decode(),
        "feeds": dict(zip(names, map(_packed, inputs), strict=True)),
    }
    _node().stdin.write(json.dumps(request).encode() + b"\n")
    _node().stdin.flush()
    line = _node().stdout.readline()
    if not line:
        os.abort()
    answer = json.loads(line)
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return {name: _unpacked(*tensor) for name, tensor in answer["outputs"].items()}


def _packed(array):
    tensor = onnx.numpy_helper.from_array(array)
    name = _NAMES[tensor.data_type]
    data = (
        array.ravel().tolist() if name == "string" else base64.b64encode(tensor.raw_data).decode()
    )
    return name, list(tensor.dims), data


def _unpacked(name, shape, data):
    tensor = onnx.TensorProto(data_type=_DTYPES[name], dims=shape)
    if name == "string":
        tensor.string_data.extend(word.encode() for word in data)
    else:
        tensor.raw_data = base64.b64decode(data)
    return onnx.numpy_helper.to_array(tensor)
