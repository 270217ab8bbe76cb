"""The text parser and printer against onnx's C++ ones, and their growth with a graph's size."""

import functools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import Figure, cpu_seconds, in_turns, process_cost
from opforge import text
from opforge._text import compiled
from tests import support

NODES = 100_000
WEIGHTS = 4_000_000

_MODULES = {
    "opforge": "from opforge.text import parse_model, to_text",
    "onnx": "from onnx.parser import parse_model; from onnx.printer import to_text",
}
_JOBS = {
    "print": "import onnx; to_text(onnx.load(sys.argv[1]))",
    # Decoding the file takes twice its size, which would hide both parsers; Linux can forget that.
    "parse": "source = open(sys.argv[1], encoding='utf-8').read();"
    "open('/proc/self/clear_refs', 'wb', 0).write(b'5'); parse_model(source)",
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


def traced_node(i):
    """As torch's newer exporter writes them: three quarters of the text is metadata."""
    node = exported_node(i)
    metadata = {
        "namespace": f": Net/layers.{i}: torch.nn.modules.linear.Linear/linear_{i}: aten.linear",
        "pkg.torch.onnx.name_scopes": f"['', 'layers.{i}', 'linear_{i}']",
        "pkg.torch.onnx.stack_trace": f'File "net.py", line {i}, in forward\n    x = layer(x)',
    }
    for key, value in metadata.items():
        node.metadata_props.add(key=key, value=value)
    return node


def named_tensor(name, i):
    return numpy_helper.from_array(np.float32([i / 7, -1, 3]), name)


def subgraph(i):
    x, y = (helper.make_tensor_value_info(f"{n}{i}", TensorProto.FLOAT, ["N", 3]) for n in "xy")
    return helper.make_graph([helper.make_node("Relu", [x.name], [y.name])], f"g{i}", [x], [y])


# Attributes of which no two nodes have the same.
DISTINCT = {
    "int": lambda i: ("Softmax", {"axis": i}),
    "float": lambda i: ("LeakyRelu", {"alpha": 1 / (i + 3)}),
    "string": lambda i: ("Pad", {"mode": f"mode{i}"}),
    "ints": lambda i: ("Transpose", {"perm": [i, 1, 2, i + 3]}),
    "floats": lambda i: ("Scaler", {"scale": [1 / (i + 3), 0.5, i / 7]}),
    "tensor": lambda i: ("Constant", {"value": numpy_helper.from_array(np.array([i, -1, 3]))}),
    "named tensor": lambda i: ("Constant", {"value": named_tensor(f"c{i}", i)}),
    "tensor with a quoted name": lambda i: ("Constant", {"value": named_tensor(f"/c.{i}", i)}),
    "string list": lambda i: ("LSTM", {"activations": ["Sigmoid", f"Tanh{i}", "Tanh"]}),
    "list that wraps": lambda i: ("Op", {"ids": list(range(i, i + 30))}),
    "type": lambda i: ("Optional", {"type": helper.make_tensor_type_proto(1, [i, "N"])}),
    "subgraph": lambda i: ("Scan", {"body": subgraph(i)}),
}


def distinct_node(i, kind, name=None):
    op_type, attributes = DISTINCT[kind](i)
    inputs = [] if op_type == "Constant" else [f"v{i}"]
    return helper.make_node(op_type, inputs, [f"v{i + 1}"], name, **attributes)


def model_of(nodes=(), initializers=()):
    value = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N"])
    return helper.make_model(helper.make_graph(nodes, "g", [value], [value], initializers))


def weights_model():
    weights = np.random.default_rng(0).normal(0, 0.05, (8, WEIGHTS // 8)).astype(np.float32)
    return model_of([], [numpy_helper.from_array(row, f"w{i}") for i, row in enumerate(weights)])


def ratio(name, ours, theirs, at_most, rounds):
    mine, peer = in_turns(
        lambda: cpu_seconds(ours, 1), lambda: cpu_seconds(theirs, 1), rounds=rounds
    )
    return Figure(
        name,
        mine / peer,
        "× onnx",
        at_most,
        detail=f"{mine * 1000:.0f} against {peer * 1000:.0f} ms",
    )


def speed(subject, model, parse_at_most, print_at_most, rounds=9):
    """Both parse our text."""
    source = text.to_text(model)
    ours = functools.partial(text.parse_model, source)
    theirs = functools.partial(onnx.parser.parse_model, source)
    yield ratio(f"Parse {subject}", ours, theirs, parse_at_most, rounds)
    ours = functools.partial(text.to_text, model)
    theirs = functools.partial(onnx.printer.to_text, model)
    yield ratio(f"Print {subject}", ours, theirs, print_at_most, rounds)


def metadata_cost(plain, traced):
    sources = [text.to_text(plain), text.to_text(traced)]
    for verb, work, inputs in (
        ("Parse", text.parse_model, sources),
        ("Print", text.to_text, [plain, traced]),
    ):
        without, with_ = (
            cpu_seconds(functools.partial(work, one), 5) / len(source) * 1e9
            for one, source in zip(inputs, sources, strict=True)
        )
        name = f"{verb} nodes with metadata ÷ plain ones, a byte"
        yield Figure(name, with_ / without, "×", 2, detail=f"{with_:.1f} against {without:.1f} ns")


def megabytes(library, job, path, **variables):
    program = f"import sys; {_MODULES[library]}; {_JOBS[job]}"
    return process_cost(sys.executable, "-c", program, path, env=os.environ | variables).megabytes


def saved(model, folder):
    """The input file of each job."""
    files = {"print": folder / "model.onnx", "parse": folder / "model.onnxtxt"}
    onnx.save(model, files["print"])
    files["parse"].write_text(text.to_text(model), encoding="utf-8")
    return files


def growth(small, folder):
    large = model_of()
    for _ in range(10):
        large.graph.node.extend(small.graph.node)
    start = megabytes("opforge", "start", "")
    costs = []
    for model in (small, large):
        files, source = saved(model, folder), text.to_text(model)
        costs.append(
            {
                ("Parse time", "s"): cpu_seconds(functools.partial(text.parse_model, source), 4),
                ("Print time", "s"): cpu_seconds(functools.partial(text.to_text, model), 4),
                ("Parse memory", "MB"): megabytes("opforge", "parse", files["parse"]) - start,
                ("Print memory", "MB"): megabytes("opforge", "print", files["print"]) - start,
            }
        )
    for (name, unit), few in costs[0].items():
        many = costs[1][name, unit]
        detail = f"{many:.3g} {unit} against {few:.3g} {unit}"
        yield Figure(f"{name}, 1,000,000 nodes against 100,000", many / few, "×", 13, detail=detail)


def peak_memory(subject, model, folder):
    release = str(support.unpack_release(folder))
    for job, path in saved(model, folder).items():
        ours, theirs = (megabytes(library, job, path) for library in _MODULES)
        then = megabytes("opforge", job, path, PYTHONPATH=release)
        detail = f"{ours:.0f} MB against {then:.0f} MB; onnx takes {theirs:.0f} MB"
        yield Figure(f"Peak memory to {job} {subject}", ours / then, "× 0.1.0", 1, detail=detail)


def node_speed():
    plain = model_of([plain_node(i) for i in range(NODES)])
    yield from speed("plain nodes", plain, 0.6, 0.6)
    yield from speed("exported nodes", model_of([exported_node(i) for i in range(NODES)]), 0.6, 0.6)
    yield from metadata_cost(plain, model_of([traced_node(i) for i in range(NODES)]))
    for kind in DISTINCT:
        distinct = model_of([distinct_node(i, kind) for i in range(NODES // 5)])
        yield from speed(f"nodes, each with its own {kind}", distinct, 1, 1)


def run():
    if not compiled.is_in_use():
        raise SystemExit("the parser is not compiled: run `make run`")
    yield from node_speed()
    yield from speed("4,000,000 float weights", weights_model(), 1.3, 0.6)
    with tempfile.TemporaryDirectory() as folder:
        exported = model_of([exported_node(i) for i in range(NODES)])
        yield from growth(exported, Path(folder))
        yield from peak_memory("exported nodes", exported, Path(folder))
        yield from peak_memory("MiniLM", onnx.load(support.minilm()), Path(folder))
