"""Keeps the last few catalogs in memory, for programs that ask about one model after another."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

import onnx

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import OpforgeError
from opforge._readers import own, registered
from opforge._readers.frameworks import NAMED_SOURCES, split_opset
from opforge._readers.onnx import probe

_KEPT = 8
_read: deque[tuple[object, dict[Path, bytes], m.Catalog]] = deque(maxlen=_KEPT)
_derived: deque[tuple[m.Catalog, Hashable, m.Catalog]] = deque(maxlen=_KEPT)


def read_once(read: Callable[[], m.Catalog], sources: Sequence[str], key: Hashable) -> m.Catalog:
    """What `read` gives, until a file of the `sources` or onnx's registry changes."""
    try:
        named = [path for source in sources for path in _files_of(source)]
        state = key, list(sources), _digests(named), _live_schemas(), registered.catalog
        for seen, bodies, catalog in tuple(_read):
            if seen == state and bodies == _digests(bodies):
                return catalog
        bodies = _digests(body for path in named for body in own.body_files(path))
    except (OpforgeError, OSError, ValueError):
        # The reader says what is wrong, if anything is.
        return read()
    _read.append((state, bodies, catalog := read()))
    return catalog


def derive_once(derive: Callable[[], m.Catalog], base: m.Catalog, key: Hashable) -> m.Catalog:
    """What `derive` makes of this very `base`."""
    for seen, seen_key, catalog in tuple(_derived):
        if seen is base and seen_key == key:
            return catalog
    _derived.append((base, key, catalog := derive()))
    return catalog


def _files_of(source: str) -> list[Path]:
    name = split_opset(os.fspath(source))[0]
    if name in NAMED_SOURCES:
        return []
    return own.yaml_files(Path(name)) if Path(name).is_dir() else [Path(name)]


def _digests(paths: Iterable[Path]) -> dict[Path, bytes]:
    """Contents and not times, since a program can edit a file twice within one tick."""
    digests = {}
    for path in paths:
        if not path.is_file():
            raise ValueError("a pipe can be read only once")
        digests[path] = hashlib.sha256(files.read_bytes(path)).digest()
    return digests


def _live_schemas() -> list[object]:
    # Only those of the C++ library know their source file, and they cannot change.
    return [
        probe.describe(schema) if schema.file == "unknown" else (schema.name, schema.since_version)
        for schema in onnx.defs.get_all_schemas_with_history()
        if not registered.holds(schema)
    ]
