"""Writes what is known of each value into the model's declarations."""

import onnx

from opforge._onnx import structure as s
from opforge._onnx.graph import remove_named
from opforge._onnx.sizing.inferred import Inferred
from opforge._onnx.value_info import UNKNOWN, ValueInfo, from_type_proto, to_type_proto

# The first in which a function has `value_info`.
_FUNCTION_SHAPES_IR_VERSION = 10


def declare(model: onnx.ModelProto, inferred: Inferred, *, every_value: bool) -> None:
    """Brings outputs and `value_info` up to date. With `every_value`, it adds those that lack."""
    for path, block in s.all_blocks(model):
        if block.node and (*path, "node", 0) not in inferred.calls:
            # Nothing is known of a graph that the walk leaves out, such as one for training.
            continue
        values = inferred.values(path, block)
        stated = list(block.value_info)
        if isinstance(block, onnx.GraphProto):
            stated += [*block.output, *(block.input if "node" in path else ())]
        for entry in stated:
            if (info := values.get(entry.name, UNKNOWN)).type:
                set_type(entry, info)
        remove_named(block.value_info, {e.name for e in stated} - values.keys() - _others(block))
        is_allowed = path[0] != "functions" or model.ir_version >= _FUNCTION_SHAPES_IR_VERSION
        if every_value and (is_allowed or isinstance(block, onnx.GraphProto)):
            missing = values.keys() - {entry.name for entry in stated}
            for name in (name for node in block.node for name in node.output[:]):
                if name in missing and isinstance(name, str) and values[name].type:
                    block.value_info.add(name=name, type=to_type_proto(values[name]))


def _others(block: s.Block) -> set[str]:
    """The names that a block may declare, although no walk tells what they are."""
    if isinstance(block, onnx.FunctionProto):
        return set(block.input)
    return {sparse.values.name for sparse in block.sparse_initializer}


def set_type(entry: onnx.ValueInfoProto, info: ValueInfo) -> None:
    """Keeps denotations, which say what a tensor and its axes mean."""
    if from_type_proto(entry.type) == ValueInfo(info.type, info.shape):
        return
    denotation = entry.type.denotation
    axes = [dimension.denotation for dimension in entry.type.tensor_type.shape.dim]
    entry.type.CopyFrom(to_type_proto(info))
    if denotation:
        entry.type.denotation = denotation
    dimensions = entry.type.tensor_type.shape.dim
    for dimension, meaning in zip(dimensions, axes, strict=False):
        if meaning and len(axes) == len(dimensions):
            dimension.denotation = meaning
