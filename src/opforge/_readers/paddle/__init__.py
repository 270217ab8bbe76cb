"""Reads Paddle's operators: from the installed registry, ops.yaml or the dumper's JSON."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from opforge import model as m
from opforge._base import files
from opforge._catalog.wording import value_text
from opforge._readers.child import run_probe
from opforge._readers.options import ReadOptions
from opforge._readers.paddle import (
    companions,
    dump_file,
    families,
    op_protos,
    ops_yaml,
    probe,
    versions,
)


def read_installed(options: ReadOptions) -> m.Catalog:
    dump = run_probe(
        Path(probe.__file__), {}, python=options.python, framework="paddle", package="paddlepaddle"
    )
    revisions = {}
    for operator in dump["operators"]:
        proto = msgspec.convert(operator["proto"], op_protos.OpProto)
        notes = tuple(_notes(operator["checkpoints"]))
        revisions[proto.type] = op_protos.revision(proto, "paddle", operator["defaults"], notes)
    return _catalog(m.Source(name="paddle", version=dump["version"]), revisions)


def read_json(path: Path, data: bytes) -> m.Catalog:
    protos = dump_file.read(files.decode(data, str(path)), str(path))
    revisions = {proto.type: op_protos.revision(proto, path.name, {}, ()) for proto in protos}
    return _catalog(m.Source(name=path.name), revisions)


def read_yaml(path: Path, data: bytes) -> m.Catalog:
    return _catalog(m.Source(name=path.name), companions.apply(path, ops_yaml.read(path, data)))


def _notes(checkpoints: list[dict[str, Any]]) -> Iterator[str]:
    for number, checkpoint in enumerate(checkpoints, 1):
        updates = []
        for update in checkpoint["updates"]:
            default = op_protos.value(update["default"], single_precision=True)
            text = "" if default is None else value_text(default)
            updates.append(versions.Update(**update | {"default": text}))
        yield versions.note(number, checkpoint["note"], updates)


def _catalog(source: m.Source, revisions: Mapping[str, m.Revision]) -> m.Catalog:
    operators = (m.Operator(name=name, revisions=(revisions[name],)) for name in sorted(revisions))
    domain = m.Domain(
        name=families.domain_of(revisions.values()), backend="paddle", operators=tuple(operators)
    )
    return m.Catalog(sources=(source,), domains=(domain,))
