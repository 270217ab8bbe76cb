"""What the walk claims of each value of a model, and whether a run bears it out."""

import numpy as np
import onnx
import onnxruntime

from opforge._onnx import dims
from opforge._onnx.value_info import from_type_proto
from opforge._onnx.walk import Walker


def without_declarations(model):
    """A copy that states only its inputs' shapes."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    graphs = [copy.graph]
    for graph in graphs:
        del graph.value_info[:]
        for output in graph.output:
            if output.type.HasField("tensor_type"):
                output.type.tensor_type.ClearField("shape")
        for entry in graph.input if graph is not graphs[0] else ():
            for size in entry.type.tensor_type.shape.dim:
                size.Clear()
        graphs += (a.g for node in graph.node for a in node.attribute if a.type == a.GRAPH)
    return copy


def with_named_sizes(model):
    """A copy in which an input's size of 3 is called `n3`, and so on."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for entry in copy.graph.input:
        for size in entry.type.tensor_type.shape.dim:
            size.dim_param = f"n{size.dim_value}"
    return copy


def inferred(model, catalog):
    """Each result of a node of the main graph, by its name, and the errors on the way."""
    calls = Walker(catalog, model).walk()
    infos = {
        name: info
        for call in calls
        for path in call.nodes
        if path[:2] == ("graph", "node") and len(path) == 3
        for name, info in zip(model.graph.node[path[2]].output, call.outputs, strict=True)
        if name
    }
    return infos, [p.message for call in calls for p in call.problems if p.severity == "error"]


def input_names(model):
    shapes = (from_type_proto(entry.type).shape for entry in model.graph.input)
    return {name for shape in shapes for size in shape or () for name in dims.names(size)}


def is_whole(shape, names):
    """Whether every size is a number, or an expression of these names."""
    return shape is not None and all(s is not None and dims.names(s) <= names for s in shape)


def session_of_every_value(model):
    copy = without_declarations(model)
    given = {output.name for output in copy.graph.output}
    names = (name for node in copy.graph.node for name in node.output)
    copy.graph.output.extend(onnx.ValueInfoProto(name=n) for n in names if n and n not in given)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(copy.SerializeToString(), options)


def run(session, feeds):
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def sizes_in(model, feeds):
    """What the names in the inputs' shapes stand for."""
    return {
        size: number
        for entry in model.graph.input
        if isinstance(feeds.get(entry.name), np.ndarray)
        for size, number in zip(
            from_type_proto(entry.type).shape or (), feeds[entry.name].shape, strict=False
        )
        if isinstance(size, str)
    }


def untrue(infos, results, sizes):
    """The claims, of shapes and of elements, that these results contradict."""

    def holds(claimed, found):
        values = [dims.evaluate(c, sizes) if isinstance(c, str) else c for c in claimed]
        return len(values) == len(found) and all(
            claim is None or value == real
            for claim, value, real in zip(claimed, values, found, strict=True)
        )

    return [
        f"{name} is {info} holding {info.items}, but {array.shape} ran for {sizes}"
        for name, array in results.items()
        if isinstance(array, np.ndarray | np.generic) and (info := infos.get(name))
        if (info.shape is not None and not holds(info.shape, array.shape))
        or (info.items is not None and not holds(info.items, array.ravel().tolist()))
    ]
