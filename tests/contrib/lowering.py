"""Lowers a sample for a target, and holds the result against ONNX Runtime's own kernel."""

import numpy as np
import onnx

from opforge import model as m
from opforge._onnx.rewrite.migration import migrate_model
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._readers.runtimes import read_runtime
from tests.contrib.sample import run
from tests.support import ROOT

SMALL = ROOT / "tests/runtimes/cases/small.yaml"


def standard_only(catalog, opset, *without):
    return RuntimeTarget(m.Runtime(name=""), catalog, {"ai.onnx": opset}, ["onnxruntime", *without])


def small(catalog, opset=13):
    return RuntimeTarget(read_runtime(SMALL, catalog), catalog, {"ai.onnx": opset})


def lowered(model, target, catalog):
    result = onnx.ModelProto.FromString(model.SerializeToString())
    migrate_model(result, target, catalog)
    assert [entry.domain for entry in result.opset_import] == [""]
    return result


def operators(model):
    return {node.op_type for node in model.graph.node}


def assert_close(found, wanted, precision):
    for ours, theirs in zip(found, wanted, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind != "f":
            # Where a value lies halfway between two steps, the order of the arithmetic decides.
            steps = np.abs(ours.astype(int) - theirs)
            assert steps.max(initial=0) <= (theirs.dtype.itemsize < 4)
            assert steps.sum() <= max(1, theirs.size // 50)
            continue
        # Two masks of the lowest number overflow to NaN, where the standard Attention gives zeros.
        theirs = np.where(np.isnan(theirs) & (ours == 0), ours, theirs)
        # A hidden score is the lowest number in ONNX Runtime, and minus infinity in the standard.
        ours, theirs = (np.maximum(x, np.finfo(x.dtype).min) for x in (ours, theirs))
        share = 3e-3 if theirs.dtype == np.float16 else precision
        usual = np.abs(theirs[theirs > np.finfo(theirs.dtype).min]).max(initial=0)
        np.testing.assert_allclose(ours, theirs, rtol=share, atol=share * usual)


def assert_lowers(sample, target, catalog):
    """Also in a default session, which fuses some of what was taken apart."""
    # This lets a kernel round its activations, so the result with it is no measure.
    level = sample.attributes.pop("accuracy_level", None)
    wanted = sample.results()
    sample.set(accuracy_level=level)
    source = sample.model(target.opsets["ai.onnx"], wanted)
    result = lowered(source, target, catalog)
    assert_close(run(result, sample.feeds()), wanted, sample.precision)
    if level != 4:
        assert_close(run(result, sample.feeds(), optimized=True), wanted, sample.precision)
    return result
