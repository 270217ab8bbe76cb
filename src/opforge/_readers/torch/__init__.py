"""Reads PyTorch's operators: from the dispatcher, native_functions.yaml or a user's code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.phrases import code, listed
from opforge._readers.child import run_probe
from opforge._readers.options import ReadOptions
from opforge._readers.torch import docstrings, native_functions, parser, probe
from opforge._readers.torch.definitions import Definition, catalog, kernels_of

_Dump = dict[str, Any]


def read_file(path: Path, data: bytes) -> m.Catalog:
    functions = native_functions.read(path, data)
    kernels = (k for f in functions for k in kernels_of(f.schema.namespace, f.schema.name, f.keys))
    definitions = [Definition(function.schema, function.tags) for function in functions]
    return catalog([m.Source(name=path.name)], definitions, kernels)


def read_installed(options: ReadOptions) -> m.Catalog:
    dump = _probe({}, options)
    # The file knows the kernels of the devices that this build lacks.
    path = Path(dump["native_functions"])
    functions = []
    if path.is_file():
        functions = native_functions.read(path, files.read_bytes(path), trusted=True)
    declared = {f"{f.schema.namespace}::{f.schema.name}": f.keys for f in functions}
    kernels = []
    for qualified, keys in dump["keys"].items():
        namespace, name = qualified.split("::")
        in_file = declared.get(qualified, frozenset())
        kernels += kernels_of(namespace, name, in_file)
        kernels += kernels_of(namespace, name, set(keys) - in_file, live_only=True)
    source = m.Source(name="torch", version=dump["version"])
    return catalog([source], list(_definitions(dump, declared)), kernels)


def read_custom(options: ReadOptions, *, may_be_empty: bool = False) -> m.Catalog | None:
    """Only the operators and kernels that the libraries and modules add to PyTorch's own."""
    for path in options.libraries:
        if not path.is_file():
            raise error_at(Location(str(path)), "no such library file")
    libraries = [str(path.resolve()) for path in options.libraries]
    dump = _probe({"libraries": libraries, "modules": options.modules}, options)
    kernels = []
    for qualified, keys in dump["keys"].items():
        namespace, name = qualified.split("::")
        kernels += kernels_of(namespace, name, keys)
    names = [*map(str, options.libraries), *options.modules]
    if dump["operators"] or kernels:
        sources = [m.Source(name=Path(name).name) for name in names]
        return catalog(sources, list(_definitions(dump, dump["operators"])), kernels)
    if may_be_empty:
        return None
    raise OpforgeError(f"{listed(names)} registered no PyTorch operator")


def _probe(request: _Dump, options: ReadOptions) -> _Dump:
    return run_probe(
        Path(probe.__file__), request, python=options.python, framework="torch", package="torch"
    )


def _definitions(dump: _Dump, declared: Mapping[str, object]) -> Iterator[Definition]:
    docs = {name: (docstrings.to_markdown(doc), path) for name, (path, doc) in dump["docs"].items()}
    for name, operator in dump["operators"].items():
        try:
            schema = parser.parse(operator["schema"], trusted=True)
        except parser.SchemaError as error:
            text = code(operator["schema"], whole=True)
            raise OpforgeError(f"cannot read the schema {text}: {error}") from None
        if strings := operator["strings"]:
            mended = (replace(p, default=strings.get(p.name, p.default)) for p in schema.parameters)
            schema = schema._replace(parameters=tuple(mended))
        traits = tuple(filter(operator.get, ("decomposes", "export_decomposes")))
        traits += ("live_only",) * (name not in declared)
        doc, doc_from = docs.get(name.partition(".")[0], ("", ""))
        yield Definition(schema, operator["tags"], traits, doc, doc_from if doc else "")
