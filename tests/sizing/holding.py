"""Holds a converted model against runs on ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from opforge._onnx import dims
from opforge._onnx.structure import all_nodes
from opforge._onnx.value_info import from_type_proto

HEADER = '<ir_version: 10, opset_import: ["" : 21, "my" : 1]>\n'


def write(source, header=HEADER):
    Path("m.onnxtxt").write_text(header + source)


def run(model, feeds, optimised=False):
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def declared(block):
    entries = [*block.value_info]
    entries += [*block.input, *block.output] if isinstance(block, onnx.GraphProto) else []
    return {entry.name: str(from_type_proto(entry.type)) for entry in entries}


def operators(block):
    return [node.op_type for node in all_nodes(block.node)]


def sizes_of(model, feeds):
    """The value that these feeds give each `dim_param` of the inputs."""
    return {
        dimension.dim_param: size
        for entry in model.graph.input
        for dimension, size in zip(
            entry.type.tensor_type.shape.dim, feeds[entry.name].shape, strict=True
        )
        if dimension.dim_param
    }


def assert_declarations_hold(model, feeds, sizes):
    """Gives the share of the main graph's computed values whose whole shape is declared."""
    names = [name for node in model.graph.node for name in node.output if name]
    stated = {
        e.name: from_type_proto(e.type) for e in (*model.graph.value_info, *model.graph.output)
    }
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:], exposed.graph.value_info[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    whole = 0
    for name, array in zip(names, run(exposed, feeds), strict=True):
        if name in stated and stated[name].shape is not None and isinstance(array, np.ndarray):
            shape = [dims.evaluate(size, sizes) for size in stated[name].shape]
            assert stated[name].dtype == array.dtype.name, name
            assert len(shape) == array.ndim, name
            assert all(a in (None, b) for a, b in zip(shape, array.shape, strict=True)), (
                name,
                stated[name],
            )
            whole += None not in shape
    return whole / len(names)
