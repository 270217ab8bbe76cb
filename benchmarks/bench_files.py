"""Commands that leave a model's weights in its file, against tools that load them."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Figure, in_turns, opforge_cost, process_cost, with_cache
from tests import support

COPY = "import onnx, sys; onnx.save(onnx.load(sys.argv[1]), sys.argv[2])"
INFER = "import onnx, sys; onnx.shape_inference.infer_shapes_path(*sys.argv[1:], data_prop=True)"


def run():
    model = Path(support.minilm()).resolve()
    with tempfile.TemporaryDirectory() as folder:
        out, env = Path(folder, "out.onnx"), with_cache(folder)
        sizes = ["--dim", "batch_size=1", "--dim", "sequence_length=128", "--shapes"]
        copied, loaded, fixed, inspected, inferred = in_turns(
            lambda: opforge_cost("convert", model, out),
            lambda: process_cost(sys.executable, "-c", COPY, model, out),
            lambda: opforge_cost("convert", model, out, *sizes, env=env),
            lambda: opforge_cost("inspect", model, env=env),
            lambda: process_cost(sys.executable, "-c", INFER, model, out),
            rounds=3,
        )
    for name, ours, theirs in (
        ("`convert` to binary ÷ `onnx.load` and `onnx.save`", copied, loaded),
        ("`inspect` ÷ onnx's shape inference", inspected, inferred),
        ("`convert --dim --shapes` ÷ the same", fixed, inferred),
    ):
        seconds = f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s"
        yield Figure(f"{name}, time", ours.cpu / theirs.cpu, "×", detail=seconds)
        memory = f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB"
        ratio = ours.megabytes / theirs.megabytes
        yield Figure("Its peak memory", ratio, "×", at_most=0.5, detail=memory)
