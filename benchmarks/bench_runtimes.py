"""How `migrate --runtime` grows with a model's nodes, and with its weights."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns, opforge_cost, process_cost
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
    yield from weights()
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
    def peak(width, *, external):
        onnx.save(network(32, width, weights=32), source, save_as_external_data=external)
        return opforge_cost("migrate", source, result, "--runtime", SMALL, "--no-verify").megabytes

    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        light, outside, inside = (
            peak(16, external=True),
            peak(2048, external=True),
            peak(2048, external=False),
        )
        load = "import onnx, sys; onnx.load(sys.argv[1])"
        loaded = process_cost(sys.executable, "-c", load, source).megabytes
    yield Figure(
        "Its peak memory with 512 MB of untouched external weights, against 32 kB of them",
        outside / light,
        "×",
        at_most=1.05,
        detail=f"{outside:.0f} MB against {light:.0f} MB",
    )
    yield Figure(
        "The same with them inside the file, against `onnx.load`",
        inside / loaded,
        "×",
        at_most=0.2,
        detail=f"{inside:.0f} MB against {loaded:.0f} MB",
    )
