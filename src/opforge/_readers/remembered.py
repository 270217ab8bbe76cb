"""Keeps the last few catalogs in memory, for programs that ask about one model after another."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import onnx

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import OpforgeError
from opforge._readers import own
from opforge._readers.onnx import probe
from opforge._readers.sources import FRAMEWORKS, split_opset

_KEPT = 8
_read: deque[tuple[object, m.Catalog]] = deque(maxlen=_KEPT)
_derived: deque[tuple[m.Catalog, Hashable, m.Catalog]] = deque(maxlen=_KEPT)


def read_once(read: Callable[[], m.Catalog], sources: Sequence[str], key: Hashable) -> m.Catalog:
    """What `read` gives, until a file of the `sources` or onnx's registry changes."""
    try:
        state = key, [(source, _contents(source)) for source in sources], _live_schemas()
    except (OpforgeError, OSError, ValueError):
        return read()
    catalog = next((found for seen, found in tuple(_read) if seen == state), None)
    if catalog is None:
        _read.append((state, catalog := read()))
    return catalog


def derive_once(derive: Callable[[], m.Catalog], base: m.Catalog, key: Hashable) -> m.Catalog:
    """What `derive` makes of this very `base`."""
    for seen, seen_key, catalog in tuple(_derived):
        if seen is base and seen_key == key:
            return catalog
    _derived.append((base, key, catalog := derive()))
    return catalog


def _contents(source: str) -> list[tuple[Path, bytes]]:
    """Contents and not times, since a program can edit a file twice within one tick."""
    name = split_opset(os.fspath(source))[0]
    if name in FRAMEWORKS:
        return []
    paths = own.yaml_files(Path(name)) if Path(name).is_dir() else [Path(name)]
    if not all(path.is_file() for path in paths):
        raise ValueError("a pipe can be read only once")
    return [(path, hashlib.sha256(files.read_bytes(path)).digest()) for path in paths]


def _live_schemas() -> list[object]:
    # Only those of the C++ library know their source file, and they cannot change.
    return [
        probe.describe(schema) if schema.file == "unknown" else (schema.name, schema.since_version)
        for schema in onnx.defs.get_all_schemas_with_history()
    ]
