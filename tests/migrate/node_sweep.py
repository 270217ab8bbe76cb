"""Moves ONNX's single-node cases to an opset, and compares each with its expected outputs."""

import numpy as np
import onnx

from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from tests.changes import running

_Tensor = onnx.TensorProto
COMMON = {
    _Tensor.BOOL,
    _Tensor.INT32,
    _Tensor.INT64,
    _Tensor.FLOAT16,
    _Tensor.FLOAT,
    _Tensor.DOUBLE,
}


def arrays(values):
    found = [onnx.numpy_helper.to_array(v) if isinstance(v, _Tensor) else v for v in values]
    return [np.asarray(value) if isinstance(value, np.generic) else value for value in found]


def with_constants(case):
    """The model with its small int64 inputs made constants, and the inputs that remain."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    feeds = dict(
        zip((v.name for v in model.graph.input), arrays(case.data_sets[0][0]), strict=True)
    )
    for position, (name, value) in reversed(list(enumerate(feeds.items()))):
        if (
            isinstance(value, np.ndarray | np.generic)
            and value.dtype == "int64"
            and value.size <= 16
        ):
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
            del model.graph.input[position], feeds[name]
    model.ir_version = max(model.ir_version, 4)
    return model, feeds


def with_batch_of_one(case, is_named):
    """The model and its inputs, cut to the first of a batch. The size is 1, or else has a name."""
    model, feeds = with_constants(case)
    batch = next(iter(feeds.values()), np.empty(())).shape[:1]
    for entry in model.graph.input:
        if any(batch) and feeds[entry.name].shape[:1] == batch:
            feeds[entry.name] = feeds[entry.name][:1]
            size = entry.type.tensor_type.shape.dim[0]
            setattr(size, *(("dim_param", "N") if is_named else ("dim_value", 1)))
    for entry in model.graph.output:
        for size in entry.type.tensor_type.shape.dim:
            size.Clear()
    return model, feeds


def later_cases(node_cases, catalog, opset):
    """Those on common dtypes, whose operator the opset has or that has a body."""
    for case in node_cases:
        graph = case.model.graph
        if len(graph.node) != 1 or graph.node[0].domain or "_expanded" in case.name:
            continue
        start, operator = (
            case.model.opset_import[0].version,
            catalog.operator(graph.node[0].op_type),
        )
        revision = operator.at(start)
        has_body = revision.bodies or "context_dependent" in revision.traits
        dtypes = {entry.type.tensor_type.elem_type for entry in (*graph.input, *graph.output)}
        if start > opset and dtypes <= COMMON and (operator.at(opset) or has_body):
            yield case


def outcome(case, catalog, opset):
    """`equal`, or else what went wrong and why."""
    model, feeds = with_constants(case)
    try:
        done = migrate_model(model, {"ai.onnx": opset}, catalog)
    except CannotMigrate as refusal:
        return "refused", str(refusal)
    if reason := running.rejection(model):
        return "invalid", reason
    if not done:
        return "equal", ""
    expected, source = arrays(case.data_sets[0][1]), with_constants(case)[0]
    results = running.run(model, feeds)
    if results is None:
        return "not run", ""
    if case.model.graph.node[0].op_type == "Bernoulli":
        # It is random, so only the dtype and the shape can be compared.
        expected, results = ([np.zeros_like(a) for a in side] for side in (expected, results))
    # ONNX Runtime itself misses some of the expected outputs.
    is_same = running.same(expected, results, max(case.rtol, 1e-3)) or running.same(
        running.run(source, feeds) or [], results
    )
    return "equal" if is_same else "different", ""
