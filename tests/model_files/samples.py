"""A model whose result shows whether it still has its weights."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from opforge import text

X = np.ones((1, 30), "f4")


def dense(seed=0):
    model = text.parse_model("""
        <ir_version: 9, opset_import: ["" : 20]>
        g (float[1, 30] x) => (float[1, 30] y) { t = MatMul(x, a) u = MatMul(t, b) y = Gelu(u) }
    """)
    random = np.random.default_rng(seed)
    arrays = {name: random.normal(size=(30, 30)).astype("f4") for name in "ab"}
    model.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in arrays.items())
    return model


def save_apart(path, location, seed=0):
    onnx.save(dense(seed), path, save_as_external_data=True, location=location)


def result(model):
    model = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(model).run(None, {"x": X})[0].round(3).tolist()


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
