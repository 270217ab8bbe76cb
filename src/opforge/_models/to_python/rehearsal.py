"""Runs the code before it is written, so that no file is left that cannot build its model."""

import importlib
import math
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from msgspec.structs import replace
from numpy.typing import NDArray

from opforge import model as m
from opforge._base.phrases import code
from opforge._models.to_python.literals import stored_array
from opforge._models.to_python.source import Inexpressible, Source
from opforge._onnx.value_info import from_type_proto

_MOST_READ = 2**16
# Gives the path and the text of each file of the bindings for a catalog, under a package name.
Bindings = Callable[[m.Catalog, str], Iterable[tuple[str, str]]]


def rehearse(text: str, model: onnx.ModelProto, source: Source, bindings: Bindings) -> None:
    """Raises Inexpressible."""
    with _package(_needed(source), bindings) as package, warnings.catch_warnings():
        warnings.simplefilter("ignore")

        def importer(name: str, *rest: Any) -> Any:
            return __import__(package if name == source.package else name, *rest)

        builtins = vars(sys.modules["builtins"]) | {"__import__": importer}
        names: dict[str, Any] = {"__builtins__": builtins}
        try:
            exec(compile(text, "<model>", "exec"), names)
            names["weight"] = lambda key: _stand_in(source.stored[key])
            rebuilt = names["build"]()
        except Exception as error:
            raise Inexpressible(("graph",), f"the bindings cannot build it: {error}") from None
    weights = {tensor.name for tensor in model.graph.initializer}
    for field in ("input", "output"):
        found = {entry.name: entry for entry in getattr(rebuilt.graph, field)}
        for index, entry in enumerate(getattr(model.graph, field)):
            if not (field == "input" and entry.name in weights) and not _has(found, entry):
                message = f"the bindings cannot give the {field} {code(entry.name)} back as it is"
                raise Inexpressible(("graph", field, index), message)


def _stand_in(tensor: onnx.TensorProto) -> NDArray[Any]:
    """No call depends on the elements of a large matrix, so one zero stands for them all."""
    if len(tensor.dims) < 2 or math.prod(tensor.dims) <= _MOST_READ:
        return stored_array(tensor)
    empty = stored_array(onnx.TensorProto(data_type=tensor.data_type, dims=[0]))
    zero = np.zeros((), empty.dtype)
    zero.flags.writeable = False  # The bindings copy only what can be written.
    return np.broadcast_to(zero, tuple(tensor.dims))


def _has(found: dict[str, onnx.ValueInfoProto], entry: onnx.ValueInfoProto) -> bool:
    stated = from_type_proto(entry.type).type
    return entry.name in found and stated in (None, from_type_proto(found[entry.name].type).type)


def _needed(source: Source) -> m.Catalog:
    """Only the stock operators that are called, since generating all would take seconds."""
    called = {(call.domain, call.name) for calls in source.calls.values() for call in calls}

    def is_needed(domain: m.Domain, operator: m.Operator) -> bool:
        is_stock = operator.latest.origin in ("onnx", "onnxruntime")
        return not is_stock or (domain.name, operator.name) in called

    domains = (
        replace(d, operators=tuple(op for op in d.operators if is_needed(d, op)))
        for d in source.catalog.domains
    )
    return replace(source.catalog, domains=tuple(domains))


@contextmanager
def _package(catalog: m.Catalog, bindings: Bindings) -> Iterator[str]:
    """The name under which these bindings can be imported meanwhile."""
    name = "opforge_rehearsal"
    with tempfile.TemporaryDirectory() as folder:
        for path, content in bindings(catalog, name):
            file = Path(folder, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content, "utf-8")
        sys.path.insert(0, root := str(next(Path(folder).rglob(name)).parent))
        importlib.invalidate_caches()
        try:
            yield name
        finally:
            sys.path.remove(root)
            for module in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[module]
