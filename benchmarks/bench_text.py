"""The text parser and printer against onnx's C++ ones, and their growth with a graph's size."""

import functools
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import Figure, cpu_seconds, process_cost
from opforge import text
from tests import support

NODES = 100_000
WEIGHTS = 4_000_000

_MODULES = {
    "opforge": "from opforge.text import parse_model, to_text",
    "onnx": "from onnx.parser import parse_model; from onnx.printer import to_text",
}
_JOBS = {
    "print": "import onnx; to_text(onnx.load(sys.argv[1]))",
    "parse": "parse_model(open(sys.argv[1], encoding='utf-8').read())",
    "start": "",
}


def plain_node(i):
    return helper.make_node("Add", [f"v{i}", "x"], [f"v{i + 1}"])


def exported_node(i):
    """As PyTorch writes them: named, with names that need quotes, half with attributes."""
    op_type, attributes = (
        ("Conv", {"kernel_shape": [3, 3], "strides": [1, 1 + i % 3], "group": 1}),
        ("Relu", {}),
        ("Softmax", {"axis": -1}),
        ("Mul", {}),
    )[i % 4]
    inputs = [f"/layer.{i}/output_0", f"layer.{i}.weight"]
    outputs = [f"/layer.{i + 1}/output_0"]
    return helper.make_node(op_type, inputs, outputs, f"/layer.{i}/{op_type}", **attributes)


def distinct_node(i):
    """The worst case: no two nodes have the same attributes."""
    return helper.make_node("LeakyRelu", [f"v{i}"], [f"v{i + 1}"], alpha=1 / (i + 3))


def model_of(nodes=(), initializers=()):
    value = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N"])
    return helper.make_model(helper.make_graph(nodes, "g", [value], [value], initializers))


def weights_model():
    weights = np.random.default_rng(0).normal(0, 0.05, (8, WEIGHTS // 8)).astype(np.float32)
    return model_of([], [numpy_helper.from_array(row, f"w{i}") for i, row in enumerate(weights)])


def ratio(name, ours, theirs, at_most):
    """The two take turns, so that a busy spell of the machine slows both."""
    rounds = [(cpu_seconds(ours, 1), cpu_seconds(theirs, 1)) for _ in range(5)]
    mine, peer = map(min, zip(*rounds, strict=True))
    return Figure(name, mine / peer, "× onnx", at_most, detail=f"{mine:.2f} s against {peer:.2f} s")


def speed(subject, model, parse_at_most, print_at_most):
    for author, source in (("our", text.to_text(model)), ("onnx's", onnx.printer.to_text(model))):
        ours = functools.partial(text.parse_model, source)
        theirs = functools.partial(onnx.parser.parse_model, source)
        yield ratio(f"Parse {subject}, from {author} text", ours, theirs, parse_at_most)
    ours = functools.partial(text.to_text, model)
    theirs = functools.partial(onnx.printer.to_text, model)
    yield ratio(f"Print {subject}", ours, theirs, print_at_most)


def cost(library, job, path):
    program = f"import sys; {_MODULES[library]}; {_JOBS[job]}"
    return process_cost(sys.executable, "-c", program, path)


def saved(model, folder):
    """The input file of each job."""
    files = {"print": folder / "model.onnx", "parse": folder / "model.onnxtxt"}
    onnx.save(model, files["print"])
    files["parse"].write_text(text.to_text(model), encoding="utf-8")
    return files


def growth(model, folder):
    start = cost("opforge", "start", "")
    costs = {"parse": [], "print": []}
    for copies in (1, 10):
        grown = model_of()
        for _ in range(copies):
            grown.graph.node.extend(model.graph.node)
        for job, path in saved(grown, folder).items():
            runs = [cost("opforge", job, path) for _ in range(3 if copies == 1 else 1)]
            costs[job].append(min(runs))
    for job, (small, large) in costs.items():
        for measure, field, unit in (("time", "cpu", "s"), ("memory", "megabytes", "MB")):
            few, many = (getattr(one, field) - getattr(start, field) for one in (small, large))
            name = f"{job.title()} {measure}, 1,000,000 nodes against 100,000"
            detail = f"{many:.1f} {unit} against {few:.1f} {unit}, less start-up"
            yield Figure(name, many / few, "×", 13, detail=detail)


def real_model_memory(folder):
    for job, path in saved(onnx.load(support.minilm()), folder).items():
        ours, theirs = (cost(library, job, path).megabytes for library in _MODULES)
        detail = f"{ours:.0f} MB against {theirs:.0f} MB"
        yield Figure(f"Peak memory to {job} MiniLM", ours / theirs, "× onnx", 1, detail=detail)


def run():
    exported = model_of([exported_node(i) for i in range(NODES)])
    yield from speed("100,000 plain nodes", model_of([plain_node(i) for i in range(NODES)]), 5, 4)
    yield from speed("100,000 exported nodes", exported, 5, 4)
    distinct = model_of([distinct_node(i) for i in range(NODES)])
    yield from speed("100,000 nodes whose attributes all differ", distinct, 5, 4)
    yield from speed("4,000,000 float weights", weights_model(), 1.3, 0.6)
    with tempfile.TemporaryDirectory() as folder:
        yield from growth(exported, Path(folder))
        yield from real_model_memory(Path(folder))
