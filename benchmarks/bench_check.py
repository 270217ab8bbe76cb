"""`check` against onnx's full check, on the layers of a real model repeated."""

import functools
import sys
import tempfile
from pathlib import Path

import onnx

from benchmarks.measure import Figure, cpu_seconds, in_turns, opforge_cost, process_cost
from opforge._models.check import check_model
from opforge._onnx.io.reading import ModelFile
from opforge._readers.standard import load_standard
from tests import support

FULL_CHECK = "import onnx, sys; onnx.checker.check_model(sys.argv[1], full_check=True)"


def repeated_layers(count):
    """MiniLM with its encoder repeated up to `count` nodes. Its weights are inputs, so both
    checkers spend their time on the nodes."""
    model = onnx.load(support.minilm())
    graph = model.graph
    for tensor in graph.initializer:
        graph.input.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    del graph.initializer[:], graph.value_info[:]
    encoder = [node for node in graph.node if node.name.startswith("/encoder/")]
    own = {name for node in encoder for name in node.output}
    start = next(
        n.input[0] for n in encoder if n.name.endswith("layer.0/attention/self/query/MatMul")
    )
    last = graph.output[0].name
    for repeat in range((count - len(graph.node)) // len(encoder) + 1):
        names = {name: f"{name}.{repeat}" for name in own} | {start: last}
        for node in encoder:
            copy = graph.node.add(op_type=node.op_type, name=f"{node.name}.{repeat}")
            copy.input.extend(names.get(name, name) for name in node.input)
            copy.output.extend(names[name] for name in node.output)
            copy.attribute.extend(node.attribute)
        last = names[graph.output[0].name]
    graph.output[0].name = last
    return model


def run():
    catalog, model = load_standard(), repeated_layers(100_000)
    assert check_model(ModelFile("model", model), catalog) == []
    ours, theirs = in_turns(
        lambda: cpu_seconds(lambda: check_model(ModelFile("model", model), catalog), 1),
        lambda: cpu_seconds(lambda: onnx.checker.check_model(model, full_check=True), 1),
    )
    yield Figure(
        "`check` with shapes on 100,000 nodes, against onnx's full check",
        ours / theirs,
        "×",
        at_most=1,
        detail=f"{ours:.2f} s against {theirs:.2f} s",
    )
    with tempfile.TemporaryDirectory() as folder:
        yield from as_processes(Path(folder))


def as_processes(folder):
    files = [folder / f"{count}.onnx" for count in (1, 100_000, 1_000_000)]
    for file in files:
        onnx.save(repeated_layers(int(file.stem)), file)
    start, small, large, theirs = in_turns(
        *(functools.partial(opforge_cost, "check", file) for file in files),
        lambda: process_cost(sys.executable, "-c", FULL_CHECK, files[1]),
        rounds=3,
    )
    yield Figure(
        "The same, as whole processes",
        small.cpu / theirs.cpu,
        "×",
        at_most=3,
        detail=f"{small.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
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
