"""The `cpp` and `rust` targets against `python`, and what their output costs to compile."""

import functools
import tempfile
from pathlib import Path

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns, process_cost
from opforge._build import pipeline
from opforge._build.targets import choose
from opforge._targets.output import TargetOptions
from opforge._targets.templates import loader, vocabulary


def render_seconds(catalog, name):
    """It includes compiling the templates, and starts with nothing remembered from the last run."""
    for function in (
        loader.compiled_forms,
        *vars(vocabulary).values(),
        *vocabulary.FILTERS.values(),
    ):
        getattr(function, "cache_clear", lambda: None)()
    (target,) = choose([name], Path("out"))
    return cpu_seconds(lambda: list(target.render(catalog, TargetOptions())), repeat=1)


def compile_figures(catalog, folder):
    pipeline.build(catalog, folder, ["cpp", "rust"], TargetOptions())

    def compiling(*headers):
        (folder / "a.cc").write_text("".join(f"#include <{header}>\n" for header in headers))
        return process_cost("g++", "-std=c++17", "-c", "-Icpp/include", "a.cc", cwd=folder).cpu

    standard = ("optional", "string", "vector")
    for what, header in (("Conv's header", "ops/ai_onnx/conv.h"), ("every header", "ops/ops.h")):
        ours, base = in_turns(
            functools.partial(compiling, header), functools.partial(compiling, *standard), rounds=3
        )
        name = f"g++ on {what} ÷ on the standard headers that it includes"
        yield Figure(name, ours / base, "×", detail=f"{ours:.2f} s against {base:.2f} s")
    cost = process_cost("cargo", "build", "--offline", cwd=folder / "rust")
    yield Figure("A first `cargo build` of the crate", cost.cpu, "s")


def run():
    for sources in (["onnx"], ["onnx", "onnxruntime"]):
        catalog = opforge.load(*sources)
        names = ("python", "cpp", "rust")
        python, *others = in_turns(*(functools.partial(render_seconds, catalog, n) for n in names))
        for name, seconds in zip(names[1:], others, strict=True):
            title = f"`{name}` ÷ `python`, for `{' '.join(sources)}`"
            detail = f"{seconds:.2f} s against {python:.2f} s"
            yield Figure(title, seconds / python, "×", 1, detail=detail)
    with tempfile.TemporaryDirectory() as folder:
        yield from compile_figures(catalog, Path(folder))
