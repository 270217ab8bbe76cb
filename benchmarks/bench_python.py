"""Generated Python against onnxscript and spox: building a graph, and eager calls."""

import functools
import gc
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import onnxscript
import spox
import spox.opset.ai.onnx.v21 as spox_op

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns, scaled
from opforge.runtime import Graph, dtypes
from opforge.runtime._onnx import inference
from tests.python import packages

NODES = scaled(10_000)
EAGER_CALLS = 400


def network(op, x, w, *, alike):
    """Unless the layers are `alike`, each has more rows than the last, and no cache helps."""
    for layer in range(NODES // 4):
        x = op.Add(op.LeakyRelu(op.MatMul(x, w), alpha=layer / NODES), x)
        x = op.Softmax(x, axis=-1) if alike else op.Concat(x, w, axis=0)
    return x


def with_opforge(op, alike, rows):
    inference.forget()
    with Graph("network") as graph:
        x, w = graph.input("x", dtypes.float32, [rows, 8]), graph.input("w", dtypes.float32, [8, 8])
        y = network(op, x, w, alike=alike)
    return graph.to_model(y=y)


def with_onnxscript(_, alike, rows):
    x, w = ir.val("x", ir.DataType.FLOAT, [rows, 8]), ir.val("w", ir.DataType.FLOAT, [8, 8])
    graph = ir.Graph([x, w], [], nodes=[], opset_imports={"": 21}, name="network")
    graph.outputs.append(network(onnxscript.GraphBuilder(graph).op, x, w, alike=alike))
    return ir.to_proto(ir.Model(graph, ir_version=10))


def with_spox(_, alike, rows):
    class Names:
        MatMul, LeakyRelu, Add = spox_op.matmul, spox_op.leaky_relu, spox_op.add
        Softmax = spox_op.softmax

        def Concat(*inputs, axis):
            return spox_op.concat(inputs, axis=axis)

    x, w = (spox.argument(spox.Tensor(np.float32, shape)) for shape in ((rows, 8), (8, 8)))
    return spox.build({"x": x, "w": w}, {"y": network(Names, x, w, alike=alike)})


def build_seconds(build, op, alike, rows):
    # No builder pays for collecting the graphs of the one before it.
    gc.collect()
    models = []
    seconds = cpu_seconds(lambda: models.append(build(op, alike, rows)), repeat=1)
    assert len(models[0].graph.node) >= NODES
    onnx.checker.check_model(models[0], full_check=True)
    return seconds


def call_seconds(op):
    x = np.ones((8, 8), np.float32)

    def calls():
        for _ in range(EAGER_CALLS // 2):
            op.Softmax(op.Add(x, x), axis=-1)

    return cpu_seconds(calls) / EAGER_CALLS


def run():
    op = packages.load(opforge.load("onnx"), Path.cwd(), "bench_ops").opset21
    for alike, rows, name in ((True, 4, "layers of one shape"), (False, "N", "every shape new")):
        builders = with_opforge, with_onnxscript, with_spox
        jobs = [functools.partial(build_seconds, build, op, alike, rows) for build in builders]
        own, script, spox_ = (seconds * 1e6 / NODES for seconds in in_turns(*jobs, rounds=3))
        yield Figure(
            f"{NODES:,} nodes to a ModelProto, {name}, against the faster peer",
            min(script, spox_) / own,
            "× faster",
            at_least=3,
            detail=f"{own:.0f} µs a node; onnxscript {script:.0f}, spox {spox_:.0f}",
        )
    own, script = call_seconds(op), call_seconds(onnxscript.opset21)
    yield Figure(
        "An eager call, against onnxscript",
        script / own,
        "× faster",
        at_least=5,
        detail=f"{own * 1e6:.0f} µs; onnxscript {script * 1e6:.0f}",
    )
