"""A back end with onnx.backend's interface: onnx's own engines, with faults planted in them."""

import os
import time

import numpy as np
import onnx

from opforge._onnx.run import reference, sessions

__version__ = "1.2"


class Node:
    def __init__(self, model, inputs):
        self.proto = model.graph.node[0]
        self.opset = model.opset_import[0].version
        self.stored = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
        self.feeds = dict(zip((entry.name for entry in model.graph.input), inputs, strict=True))
        self.inputs = [(self.stored | self.feeds).get(name) for name in self.proto.input]
        self.attributes = {a.name: onnx.helper.get_attribute_value(a) for a in self.proto.attribute}

    def drop(self, name):
        for attribute in [a for a in self.proto.attribute if a.name == name]:
            self.proto.attribute.remove(attribute)


def refuse(condition):
    if condition:
        raise NotImplementedError("not supported")


def wrong_mode(node):
    if node.attributes.get("mode") == b"CRD":
        next(a for a in node.proto.attribute if a.name == "mode").s = b"DCR"


FAULTS = {
    "Abs": lambda n: refuse(n.inputs[0].dtype == "int16"),
    "CumSum": lambda n: n.drop("reverse"),
    "DepthToSpace": wrong_mode,
    "Softsign": lambda n: n.inputs[0].ndim == 3 and os.abort(),
    "Not": lambda n: n.inputs[0].ndim == 0 and time.sleep(1000),
    "Ceil": lambda n: refuse(n.opset >= 13),
    "PRelu": lambda n: refuse(n.proto.input[1] not in n.stored),
    "Trilu": lambda n: refuse(len(n.inputs) > 1),
    "LeakyRelu": lambda n: n.drop("alpha"),
    "Sum": lambda n: refuse(len(n.inputs) > 2),
    "Flatten": lambda n: refuse(n.attributes.get("axis", 1) < 0),
    "ArgMax": lambda n: refuse(
        n.attributes.get("keepdims") == 0 and n.attributes.get("select_last_index") == 1
    ),
    "And": lambda n: refuse(n.inputs[0].shape != n.inputs[1].shape),
    "TopK": lambda n: n.drop("largest"),
    "GatherND": lambda n: refuse((n.inputs[1] < 0).any()),
    "Transpose": lambda n: refuse(n.inputs[0].ndim > 4),
    "Hardmax": lambda n: refuse(n.inputs[0].ndim == 4 or n.inputs[0].dtype == "float16"),
    "Det": lambda n: refuse(True),
    "Neg": lambda n: n.inputs[0].dtype == "int64" and n.feeds and through_float(n),
}


def through_float(node):
    node.feeds = {k: np.asarray(v.astype("float32").astype("int64")) for k, v in node.feeds.items()}


def run_model(model, inputs, device="CPU"):
    node = Node(model, inputs)
    FAULTS.get(node.proto.op_type, bool)(node)
    try:
        return sessions.load(model).run(None, node.feeds)
    except Exception:
        dtypes = (entry.type.tensor_type.elem_type for entry in model.graph.output)
        results = reference.load(model)(node.feeds)
        dtypes = map(onnx.helper.tensor_dtype_to_np_dtype, dtypes)
        return [np.asarray(x).astype(dtype) for x, dtype in zip(results, dtypes, strict=True)]
