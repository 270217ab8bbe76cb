"""Runs small models as users would: on ONNX Runtime, or else on onnx's reference evaluator."""

import warnings

import numpy as np
import onnx
import onnxruntime
from msgspec.structs import replace
from onnx.reference import ReferenceEvaluator

_REJECTIONS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)


def rejection(model):
    """Why onnx's full check rejects the model, or None."""
    try:
        onnx.checker.check_model(model, full_check=True)
    except _REJECTIONS as error:
        return str(error)
    return None


def random_feeds(model):
    """Every size that has no number is 3."""
    random, given = np.random.default_rng(0), {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for entry in model.graph.input:
        tensor = entry.type.tensor_type
        shape = [d.dim_value if d.HasField("dim_value") else 3 for d in tensor.shape.dim]
        dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        draws = random.integers(0, 2, shape) if dtype.kind in "biu" else random.normal(size=shape)
        if entry.name not in given:
            feeds[entry.name] = np.asarray(draws).astype(dtype)
    return feeds


def on_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, feeds)


def on_reference(model, feeds):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return ReferenceEvaluator(model).run(None, feeds)


def attempt(engine, model, feeds):
    try:
        return engine(model, feeds)
    except Exception:
        return None


def same(first, second, rtol=1e-4, atol=1e-5):
    if isinstance(first, list | tuple):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(same(*pair, rtol, atol) for pair in pairs)
    first, second = np.asarray(first), np.asarray(second)
    if first.dtype.kind in "OU":
        return first.tolist() == second.tolist()
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if first.dtype.kind in "biu":
        return np.array_equal(first, second)
    if first.dtype.itemsize <= 2:
        rtol, atol = max(rtol, 1e-2), max(atol, 1e-3)
    return np.allclose(first.astype("f8"), second.astype("f8"), rtol, atol, equal_nan=True)


def run(model, feeds):
    """None where neither can run the model."""
    results = attempt(on_runtime, model, feeds)
    return attempt(on_reference, model, feeds) if results is None else results


def without_reviews(catalog, name):
    """A catalog with one standard operator, whose steps are as new as those of a later onnx."""
    operator = catalog.operator(name)
    revisions = tuple(replace(r, reviewed_from=None, extensions=()) for r in operator.revisions)
    domain = replace(catalog.domain("ai.onnx"), operators=(replace(operator, revisions=revisions),))
    return replace(catalog, domains=(domain,))
