"""`check` against onnx's full check, on the layers of a real model repeated."""

import sys

import onnx

from benchmarks.measure import against, cpu_seconds, in_turns, opforge_cost, process_cost, scaled
from opforge._models.check import check_model
from opforge._onnx.io.reading import ModelFile
from opforge._readers.standard import load_standard
from tests import support

NODES = scaled(100_000)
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
    catalog, model = load_standard(), repeated_layers(NODES)
    assert check_model(ModelFile("model", model), catalog) == []
    ours, theirs = in_turns(
        lambda: cpu_seconds(lambda: check_model(ModelFile("model", model), catalog), 1),
        lambda: cpu_seconds(lambda: onnx.checker.check_model(model, full_check=True), 1),
    )
    yield against(
        f"`check` with shapes on {NODES:,} nodes ÷ onnx's full check", ours, theirs, "s", 1
    )
    onnx.save(model, "model.onnx")
    ours, theirs = in_turns(
        lambda: opforge_cost("check", "model.onnx"),
        lambda: process_cost(sys.executable, "-c", FULL_CHECK, "model.onnx"),
    )
    yield against("The same, as whole commands", ours.cpu, theirs.cpu, "s", 3)
