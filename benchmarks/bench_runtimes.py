"""How `migrate --runtime` grows with a model's nodes, and with its weights."""

import tempfile
from pathlib import Path

import numpy as np
import onnx

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns, opforge_cost
from tests.support import ROOT

SMALL = ROOT / "tests/runtimes/cases/small.yaml"
LAYER = """
  n{i} = LayerNormalization(x{i}, scale)
  m{i} = MatMul(n{i}, w{w})
  g{i} = Gelu(m{i})
  r{i} = Relu(g{i})
  x{next} = Add(r{i}, x{i})
"""
NODES_IN_LAYER = 5


def network(layers, width, weights=1):
    """Two of each layer's five nodes do not fit the device, and neither reads a matrix."""
    nodes = "".join(LAYER.format(i=i, w=i % weights, next=i + 1) for i in range(layers))
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 20]>
        g (float[N,{width}] x0) => (float[N,{width}] x{layers}) {{ {nodes} }}
    """)
    arrays = {f"w{i}": np.full((width, width), i, np.float32) for i in range(weights)}
    for name, array in (arrays | {"scale": np.ones(width, np.float32)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def run():
    yield growth("`migrate --runtime`", lambda model: opforge.migrate(model, runtime=SMALL))
    yield weights()
    yield growth("`impact --runtime`", lambda model: opforge.impact(model, runtime=SMALL))


def growth(name, work):
    few, many = network(1_000, 8), network(10_000, 8)
    short, long = in_turns(
        lambda: cpu_seconds(lambda: work(few), 1),
        lambda: cpu_seconds(lambda: work(many), 1),
        rounds=3,
    )
    return Figure(
        f"{name} on {10_000 * NODES_IN_LAYER:,} nodes, against a tenth of them",
        long / short,
        "×",
        at_most=13,
        detail=f"{long:.2f} s against {short:.2f} s",
    )


def weights():
    """Both files have 32 tensors, since reading maps a page or so of the file around each."""
    with tempfile.TemporaryDirectory() as folder:
        costs = []
        for width in (1024, 2048):
            source, result = Path(folder, f"{width}.onnx"), Path(folder, f"out{width}.onnx")
            onnx.save(network(32, width, weights=32), source)
            command = "migrate", source, result, "--runtime", SMALL, "--no-verify"
            costs.append(
                opforge_cost(
                    *command,
                )
            )
        megabytes = result.stat().st_size / 2**20
    light, heavy = costs
    return Figure(
        f"Its peak memory with {megabytes:.0f} MB of untouched weights, against a quarter of them",
        heavy.megabytes / light.megabytes,
        "×",
        at_most=1.1,
        detail=f"{heavy.megabytes:.0f} MB against {light.megabytes:.0f} MB",
    )
