"""`migrate` against onnx's converter, and how it grows with nodes, functions and weights."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx

import opforge
from benchmarks.measure import against, cpu_seconds, in_turns, opforge_cost, process_cost, scaled
from opforge import text
from tests import support

DEVICE = support.ROOT / "tests/runtimes/cases/small.yaml"
CONVERT = """
import sys, onnx, onnx.version_converter
onnx.save(onnx.version_converter.convert_version(onnx.load(sys.argv[1]), 21), sys.argv[2])
"""
COMPARE = """
import numpy as np, onnxruntime
def run(file):
    session = onnxruntime.InferenceSession(file)
    return session.run(None, {x.name: np.ones((1, 8), np.int64) for x in session.get_inputs()})[0]
np.testing.assert_allclose(*map(run, sys.argv[1:]), atol=1e-4)
"""
NORMALIZED = """
  n{i} = LayerNormalization({x}, s)
  a{i} = Constant <value_ints = [-1]> ()
  m{i} = ReduceMean(n{i}, a{i})
  d{i} = Sub(n{i}, m{i})
  {y} = Softmax <{axis}> (d{i})
"""
# Two of the five nodes do not fit the device, and neither reads a matrix.
RESIDUAL = """
  n{i} = LayerNormalization(x{i}, scale)
  m{i} = MatMul(n{i}, w{w})
  g{i} = Gelu(m{i})
  r{i} = Relu(g{i})
  x{next} = Add(r{i}, x{i})
"""


def run():
    yield from against_the_converter()
    yield local_functions(scaled(1000))
    yield growth(scaled(10_000))
    yield untouched_weights()


def against_the_converter():
    model = support.minilm()
    command = "migrate", model, "ours.onnx", "--to", 21
    plain, converted, verified, compared = in_turns(
        lambda: opforge_cost(*command, "--no-verify"),
        lambda: process_cost(sys.executable, "-c", CONVERT, model, "theirs.onnx"),
        lambda: opforge_cost(*command),
        lambda: process_cost(sys.executable, "-c", CONVERT + COMPARE, model, "theirs.onnx"),
    )
    name = "MiniLM from opset 11 to 21, unverified ÷ onnx's converter"
    yield against(name, plain.cpu, converted.cpu, "s", 1)
    yield against("Its peak memory", plain.megabytes, converted.megabytes, "MB", 1)
    name = "The same, verified ÷ the converter and one run of both models"
    yield against(name, verified.cpu, compared.cpu, "s", 1.5)
    name = "The peak memory of its larger process ÷ the weights"
    yield against(name, verified.megabytes, model.stat().st_size / 2**20, "MB", 3)


def local_functions(count):
    def saved(name, nodes, functions=()):
        Path(name).write_text(f"""
            <ir_version: 9, opset_import: ["" : 18, "l" : 1]>
            g (float[N,4,8] v0, float[8] s) => (float[N,4,8] v{count}) {{ {" ".join(nodes)} }}
            {" ".join(functions)}""")
        return name

    layers = range(count)
    body = NORMALIZED.format(i="", x="x", y="y", axis="axis: int = @axis")
    header = '<domain: "l", opset_import: ["" : 18]>'
    functions = (f"{header} F{i} <axis> (x, s) => (y) {{ {body} }}" for i in layers)
    calls = (f"v{i + 1} = l.F{i} <axis = 1> (v{i}, s)" for i in layers)
    nodes = (NORMALIZED.format(i=i, x=f"v{i}", y=f"v{i + 1}", axis="axis = 1") for i in layers)
    files = saved("called.onnxtxt", calls, functions), saved("inlined.onnxtxt", nodes)
    called, inlined = in_turns(
        *(partial(opforge_cost, "migrate", file, "out.onnx", "--to", 11) for file in files),
        rounds=2,
    )
    name = f"{count:,} local functions, verified ÷ the same nodes inlined"
    return against(name, called.cpu, inlined.cpu, "s", 3)


def network(layers, width, weights=1):
    nodes = "".join(RESIDUAL.format(i=i, w=i % weights, next=i + 1) for i in range(layers))
    model = text.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 20]>
        g (float[N,{width}] x0) => (float[N,{width}] x{layers}) {{ {nodes} }}
    """)
    arrays = {f"w{i}": np.full((width, width), i, np.float32) for i in range(weights)}
    for name, array in (arrays | {"scale": np.ones(width, np.float32)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def growth(layers):
    many, few = network(layers, 8), network(layers // 10, 8)
    fits = (partial(opforge.migrate, model, runtime=DEVICE) for model in (many, few))
    times = in_turns(*(partial(cpu_seconds, fit, 1) for fit in fits), rounds=3)
    name = f"Fitting {len(many.graph.node):,} nodes to the device ÷ a tenth of them"
    return against(name, *times, "s", 13)


def untouched_weights():
    onnx.save(network(32, scaled(2048), weights=32), "heavy.onnx")
    ours = opforge_cost("migrate", "heavy.onnx", "out.onnx", "--runtime", DEVICE, "--no-verify")
    theirs = process_cost(sys.executable, "-c", "import onnx; onnx.load('heavy.onnx')")
    size = Path("heavy.onnx").stat().st_size / 2**20
    name = f"Peak memory to fit a model of {size:.0f} MB, unverified ÷ `onnx.load`"
    return against(name, ours.megabytes, theirs.megabytes, "MB", 0.2)
