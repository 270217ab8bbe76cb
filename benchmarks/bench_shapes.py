"""Shape inference against onnx's and two symbolic ones: how much it knows, and how fast."""

import functools
import logging
import statistics
import subprocess
from pathlib import Path

import onnx
import onnx_ir as ir
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

from benchmarks.measure import Figure, against, cpu_seconds, in_turns, scaled
from opforge._onnx.value_info import from_type_proto
from opforge._onnx.walk import find_calls
from opforge._readers.standard import catalog_for, load_standard
from tests import exports, support
from tests.shapes import claims

NODES = scaled(20_000)
DEEP_LLAMA = """
import sys, make
make.LAYERS = 30
make.CACHE = [f"{layer}.{part}" for layer in range(30) for part in ("key", "value")]
make.export_llama(sys.argv[1], 17)
"""


def declared(model):
    entries = (*model.graph.value_info, *model.graph.output)
    return {entry.name: from_type_proto(entry.type) for entry in entries}


def by_opforge(model):
    return claims.inferred(model, catalog_for(model))[0]


def by_onnx(model):
    return declared(onnx.shape_inference.infer_shapes(model, data_prop=True))


def by_runtime(model):
    return declared(SymbolicShapeInference.infer_shapes(model, auto_merge=True))


def by_package(model):
    return declared(ir.to_proto(infer_symbolic_shapes(ir.from_proto(model))))


TOOLS = {
    "opforge": by_opforge,
    "onnx": by_onnx,
    "ONNX Runtime's script": by_runtime,
    "onnx-shape-inference": by_package,
}


def share(tool, model):
    """Of the values that have a whole shape. None where the tool fails."""
    try:
        infos = tool(model)
    except Exception:
        return None
    # A peer may write a number as a name.
    sizes = (size for info in infos.values() for size in info.shape or ())
    names = claims.input_names(model) | {size for size in sizes if str(size).isdigit()}
    values = [name for node in model.graph.node for name in node.output if name]
    return statistics.mean(v in infos and claims.is_whole(infos[v].shape, names) for v in values)


def shares():
    names = exports.NAMES[: scaled(len(exports.NAMES))]
    models = [claims.without_declarations(onnx.load(exports.path(x))) for x in names]
    for name, tool in TOOLS.items():
        found = [share(tool, model) for model in models]
        yield Figure(
            f"Whole shapes in {len(models)} exports: {name}",
            100 * statistics.mean(each or 0 for each in found),
            "%",
            at_least=98 if name == "opforge" else None,
            detail=f"it fails on {found.count(None)}" if None in found else "",
        )


def deep_llama(folder):
    file, python = folder / "llama.onnx", support.environment_python("torch")
    place = Path(exports.__file__).parent
    subprocess.run([python, "-c", DEEP_LLAMA, file], cwd=place, check=True, capture_output=True)
    return claims.without_declarations(onnx.load(file))


def speed(model):
    catalog = load_standard()

    def package_seconds():
        loaded = ir.from_proto(model)
        return cpu_seconds(lambda: infer_symbolic_shapes(loaded), 1)

    ours, script, package = in_turns(
        lambda: cpu_seconds(lambda: find_calls(model, catalog), 1),
        lambda: cpu_seconds(lambda: SymbolicShapeInference.infer_shapes(model, auto_merge=True), 1),
        package_seconds,
        rounds=3,
    )
    return Figure(
        f"A Llama of 30 layers and {len(model.graph.node):,} nodes ÷ the faster peer",
        ours / min(script, package),
        "×",
        at_most=0.33,
        detail=f"{ours:.2f} s; the script {script:.2f}, onnx-shape-inference {package:.2f}",
    )


def growing(count):
    """Every 50 nodes start again from the input, and give sizes that double in length."""
    nodes = []
    for index in range(count // 2):
        source = f"y{index - 1}" if index % 25 else "x"
        nodes += (
            f"p{index} = MaxPool <kernel_shape = [{index + 3}], strides = [2]> ({source})",
            f"y{index} = Concat <axis = 2> (p{index}, {source}, z)",
        )
    header = '<ir_version: 10, opset_import: ["" : 22]> g (float[1,1,N] x, float[1,1,M] z) => ()'
    return onnx.parser.parse_model(f"{header} {{ {' '.join(nodes)} }}")


def growth():
    catalog, models = load_standard(), [growing(count) for count in (NODES // 10, NODES)]
    walks = (functools.partial(find_calls, model, catalog) for model in models)
    # Once each, since a second walk would find its expressions in the caches.
    few, many = (cpu_seconds(walk, 1) for walk in walks)
    name = f"Sizes that grow without end: {NODES:,} nodes ÷ a tenth of them"
    return against(name, many, few, "s", 13)


def run():
    logging.disable(logging.WARNING)
    yield from shares()
    yield speed(deep_llama(Path.cwd()))
    yield growth()
