"""Runtime files among the sources of a catalog."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog import selection
from opforge._readers import yaml_file
from opforge._readers.frameworks import read_framework
from opforge._readers.options import ReadOptions
from opforge._readers.runtimes import read_runtime

# No operator file has one of these at its top.
_RUNTIME_KEYS = frozenset(
    [
        "runtime",
        "extends",
        "without",
        "evidence",
        "untested",
        "ir_version",
        "local_functions",
        "dtypes",
        "max_rank",
        "static",
        "folds_sizes",
        "opsets",
    ]
)


def is_runtime_file(path: Path, data: bytes) -> bool:
    """Otherwise it is an operator file. Both have `operators`, but that one describes each."""
    root = yaml_file.load(path, data)
    if not isinstance(root, yaml_file.Mapping) or "domain" in root.values:
        return False
    if not _RUNTIME_KEYS.isdisjoint(root.values):
        return True
    operators = root.values.get("operators")
    if isinstance(operators, yaml_file.Sequence):
        return any(isinstance(item, yaml_file.Scalar) for item in operators.items)
    return isinstance(operators, yaml_file.Mapping)


def read_runtimes(
    catalog: m.Catalog, names: Sequence[str | os.PathLike[str]], python: str | None
) -> list[m.Runtime]:
    known = _with_every_opset(catalog, python)
    runtimes = (read_runtime(name, known, python, with_cases=True) for name in names)
    # The schemas of ONNX Runtime's operators are a source of their own.
    return [replace(runtime, schemas=()) for runtime in runtimes]


def with_runtimes(catalog: m.Catalog, runtimes: Sequence[m.Runtime]) -> m.Catalog:
    sources = (m.Source(name=runtime.name, version=runtime.version) for runtime in runtimes)
    return selection.merge([catalog, m.Catalog(sources=tuple(sources), runtimes=tuple(runtimes))])


def _with_every_opset(catalog: m.Catalog, python: str | None) -> m.Catalog:
    """A file may name operators and parameters that a source such as `onnx@13` leaves out."""
    standard = read_framework("onnx", ReadOptions(python=python), brief=True)
    taken = selection.operators_by_name(standard)
    others = (
        replace(d, operators=tuple(op for op in d.operators if (d.name, op.name) not in taken))
        for d in catalog.domains
        if d.backend == "onnx"
    )
    return selection.merge([standard, m.Catalog(domains=tuple(others))])
