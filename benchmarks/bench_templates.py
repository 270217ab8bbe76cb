"""The `cpp` and `rust` targets against `python`."""

import functools
from pathlib import Path

import opforge
from benchmarks.measure import against, cpu_seconds, in_turns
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


def run():
    catalog, names = opforge.load("onnx"), ("python", "cpp", "rust")
    python, *others = in_turns(*(functools.partial(render_seconds, catalog, n) for n in names))
    for name, seconds in zip(names[1:], others, strict=True):
        yield against(f"`{name}` ÷ `python`", seconds, python, "s", 1)
