"""Reads TensorFlow's ops: from an OpList, the installed wheel or a custom-op library."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import Location, error_at
from opforge._readers.child import run_probe
from opforge._readers.options import ReadOptions
from opforge._readers.tensorflow import api_defs, docstrings, op_defs, probe, text_format
from opforge._readers.tensorflow import messages as pb

# An OpList does not say which graph version it belongs to, so files get that of TensorFlow 2.22.
_GRAPH_VERSION = 2474


class _Registry(NamedTuple):
    source: m.Source
    document: pb.Document
    ops: list[tuple[pb.OpDef, pb.ApiDef]]


def read_op_list(path: Path, data: bytes, options: ReadOptions, *, binary: bool) -> m.Catalog:
    source = m.Source(name=path.name)
    if binary:
        registry = _decode(source, str(path), data)
    else:
        document = pb.Document(str(path), files.decode(data, str(path)))
        registry = _registry(source, document, text_format.parse(document, pb.OpList))
    return _catalog([registry], options, _GRAPH_VERSION)


def read_installed(options: ReadOptions) -> m.Catalog:
    dump = _probe([], options)
    source = m.Source(name="tensorflow", version=dump["version"])
    registry = _decode(source, "tensorflow", base64.b64decode(dump["op_lists"][0]))
    test_ops = {name.removesuffix("_") for name in dump["test_ops"]}
    for op, api in registry.ops:
        docstrings.apply(dump["docstrings"].get(op.name, ""), op, api)
        if op.name.replace(">", "_") in test_ops:
            api.visibility = "HIDDEN"
    return _catalog([registry], options, dump["graph_version"])


def read_libraries(options: ReadOptions) -> m.Catalog:
    """Only the ops that the libraries themselves register."""
    libraries = {path.resolve(): path for path in options.libraries}
    for path in libraries.values():
        if not path.is_file():
            raise error_at(Location(str(path)), "no such library file")
    dump = _probe(libraries, options)
    registries = []
    for path, op_list in zip(libraries.values(), dump["op_lists"], strict=True):
        registry = _decode(m.Source(name=path.name), str(path), base64.b64decode(op_list))
        if not registry.ops:
            raise error_at(Location(str(path)), "this library registers no ops of its own")
        registries.append(registry)
    return _catalog(registries, options, dump["graph_version"])


def _probe(libraries: Iterable[Path], options: ReadOptions) -> dict[str, Any]:
    return run_probe(
        Path(probe.__file__),
        {"libraries": list(map(str, libraries))},
        python=options.python,
        framework="tensorflow",
        package="tensorflow",
    )


def _decode(source: m.Source, file: str, data: bytes) -> _Registry:
    # Text needs no protobuf, whose import is slow.
    from opforge._readers.tensorflow.binary_format import decode_op_list

    document = pb.Document(file)
    return _registry(source, document, decode_op_list(data, document))


def _registry(source: m.Source, document: pb.Document, op_list: pb.OpList) -> _Registry:
    op_defs.check(op_list.op, document)
    return _Registry(source, document, [(op, api_defs.initial(op)) for op in op_list.op])


def _catalog(registries: list[_Registry], options: ReadOptions, graph_version: int) -> m.Catalog:
    api_defs.apply_files(options.api_defs, (pair for r in registries for pair in r.ops))
    revisions = {
        op.name: op_defs.revision(op, api, document, source.name, graph_version)
        for source, document, ops in registries
        for op, api in ops
    }
    operators = (m.Operator(name=name, revisions=(revisions[name],)) for name in sorted(revisions))
    return m.Catalog(
        sources=tuple(registry.source for registry in registries),
        domains=(m.Domain(name="tensorflow", backend="tensorflow", operators=tuple(operators)),),
    )
