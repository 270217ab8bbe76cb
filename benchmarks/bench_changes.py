"""`impact` against loading a model, and how `check` and `diff` grow with their input."""

import sys
import tempfile
from pathlib import Path

import onnx

import opforge
from benchmarks.measure import Figure, cpu_seconds, opforge_cost, process_cost
from opforge import model as m
from opforge._diff.catalogs import compare_catalogs
from tests import support


def run():
    yield from impact_on_a_real_model()
    with tempfile.TemporaryDirectory() as folder:
        yield from check_at_scale(Path(folder))
    yield diff_at_scale()


def impact_on_a_real_model():
    model = support.minilm()
    load = (sys.executable, "-c", "import onnx, sys; onnx.load(sys.argv[1])", model)
    rounds = [
        (opforge_cost("impact", model, "--to", 21, ok=(1,)), process_cost(*load)) for _ in range(7)
    ]
    ours, theirs = (min(costs) for costs in zip(*rounds, strict=True))
    yield Figure(
        "`impact` on MiniLM, against a process that loads it with onnx",
        ours.cpu / theirs.cpu,
        "×",
        at_most=2,
        detail=f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
    yield Figure(
        "Its peak memory, against the same",
        ours.megabytes / theirs.megabytes,
        "×",
        detail=f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB",
    )


def chain(count):
    """A valid model in which every third node has an attribute."""
    value = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph([], "chain", [value("v0", 1, [2])], [value(f"v{count}", 1, [2])])
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 21)])
    for index in range(count):
        operator = ("Relu", "Add", "LeakyRelu")[index % 3]
        inputs = [f"v{index}", "v0"] if operator == "Add" else [f"v{index}"]
        node = model.graph.node.add(op_type=operator, input=inputs, output=[f"v{index + 1}"])
        if operator == "LeakyRelu":
            node.attribute.add(name="alpha", type=onnx.AttributeProto.FLOAT, f=index % 100)
    return model


def check_at_scale(folder):
    costs = []
    for count in (1, 100_000, 1_000_000):
        file = folder / f"{count}.onnx"
        file.write_bytes(chain(count).SerializeToString())
        costs.append(opforge_cost("check", file))
    start, small, large = costs
    yield Figure(
        "`check` on a million nodes, against a tenth of them",
        (large.cpu - start.cpu) / (small.cpu - start.cpu),
        "×",
        at_most=13,
        detail=f"{large.cpu:.1f} s and {small.cpu:.1f} s, less {start.cpu:.1f} s to start",
    )
    yield Figure(
        "Its peak memory, against the same",
        (large.megabytes - start.megabytes) / (small.megabytes - start.megabytes),
        "×",
        at_most=13,
        detail=f"{large.megabytes:.0f} MB and {small.megabytes:.0f} MB, "
        f"less {start.megabytes:.0f} MB",
    )
    script = "import onnx, sys; onnx.checker.check_model(sys.argv[1], full_check=True)"
    theirs = process_cost(sys.executable, "-c", script, file)
    yield Figure(
        "`check` on a million nodes, against onnx's full check",
        large.cpu / theirs.cpu,
        "×",
        detail=f"{large.cpu:.1f} s against {theirs.cpu:.1f} s",
    )


def diff_at_scale():
    """Every operator goes from the first revision of one of ONNX's to its last."""
    histories = [op.revisions for _, op in opforge.load("onnx").operators() if op.revisions[1:]]

    def catalog(count, which):
        operators = (
            m.Operator(name=f"Op{n}", revisions=(histories[n % len(histories)][which],))
            for n in range(count)
        )
        domain = m.Domain(name="big", backend="onnx", opsets=(1,), operators=tuple(operators))
        return m.Catalog(domains=(domain,))

    def seconds(count):
        old, new = catalog(count, 0), catalog(count, -1)
        return cpu_seconds(lambda: compare_catalogs(old, new, history=False), repeat=2)

    small, large = seconds(1_500), seconds(15_000)
    return Figure(
        "Comparing 15,000 changed operators, against a tenth of them",
        large / small,
        "×",
        at_most=13,
        detail=f"{large:.1f} s and {small:.2f} s",
    )
