"""Keeps the catalog of each installed framework in the user's cache folder.

An entry is good while no file has changed in the framework's package, in opforge's own, among the
ApiDefs, or among the shared libraries that the framework loaded.

Versions would not do: people who edit schemas rebuild without changing them.
"""

import contextlib
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import platformdirs

from opforge import model as m
from opforge._base.atomic import replacing
from opforge._base.diagnostics import OpforgeError
from opforge._readers import location_probe, registered
from opforge._readers.options import ReadOptions

_OPFORGE = Path(__file__).parent.parent
_MOST_ENTRIES = 32
# Bytecode comes and goes, and a wheel's thousands of C++ headers say nothing about its registry.
_IRRELEVANT = ("__pycache__", "include")
# A file that changed after this may differ from the code that this process has loaded. The margin
# is for file systems whose coarse clock gives two quick edits one time.
_SETTLED_BY = time.time_ns() - 2 * 10**9

_Stamp = tuple[str, int, int, int]


def cached(
    read: Callable[[], m.Catalog], packages: Sequence[str], options: ReadOptions, variant: str = ""
) -> m.Catalog:
    """What `read` gives. It reads `packages`, of which the first is the framework."""
    # What a user's module or library registers can depend on anything at all.
    if os.environ.get("OPFORGE_NO_CACHE") or options.modules or options.libraries:
        return read()
    in_process = packages[0] == "onnx" and not options.python
    live = _live_onnx_schemas() if in_process else []
    folders = [] if live is None else _locate(packages, options, in_process)
    if not folders:
        return read()
    roots = [str(root.absolute()) for root in (_OPFORGE, *map(Path, folders), *options.api_defs)]
    try:
        stamps = sorted(_stamps(roots, set()))
        state = _digest(stamps, live, _installed_beside(folders))
        entry = _folder() / f"{packages[0]}-{_digest(roots, variant, bool(live)).hex()}.catalog"
    except (OSError, RuntimeError):
        return read()
    catalog = _open(entry, state)
    if catalog is None:
        catalog = read()
        libraries = _library_stamps(in_process)
        if all(changed < _SETTLED_BY for *_, changed in (*stamps, *libraries)):
            _save(entry, state, catalog, libraries)
    return catalog


def _library_stamps(in_process: bool) -> list[_Stamp]:
    """A build in place may keep them outside the package."""
    from opforge._readers import child

    paths = child.libraries_in(Path(child.MAPS)) if in_process else child.loaded_libraries
    return sorted(_stamps([*paths], set()))


def _folder() -> Path:
    return Path(os.environ.get("OPFORGE_CACHE_DIR") or platformdirs.user_cache_dir("opforge"))


def _live_onnx_schemas() -> list[tuple[str, str, int]] | None:
    """A program that has imported onnx may have taken schemas out. None if it has put any in."""
    if "onnx" not in sys.modules:
        return []
    every = sys.modules["onnx"].defs.get_all_schemas_with_history()
    schemas = [schema for schema in every if not registered.holds(schema)]
    # Only those of the C++ library know their source file.
    if any(schema.file == "unknown" for schema in schemas):
        return None
    return sorted((schema.domain, schema.name, schema.since_version) for schema in schemas)


def _locate(packages: Sequence[str], options: ReadOptions, in_process: bool) -> list[str]:
    if in_process:
        return location_probe.folders_of(packages)
    from opforge._readers.child import run_probe

    # Asked each time, since a shim or PYTHONPATH can lead the same command to another package.
    answer = run_probe(
        Path(location_probe.__file__),
        {"packages": packages},
        python=options.python,
        framework=packages[0],
        package=packages[0],
    )
    return list(answer.get("folders", ()))


def _stamps(paths: Iterable[str], seen: set[tuple[int, int]]) -> Iterator[_Stamp]:
    """Each file's size and times. A tool can restore the first of the times, but not the second."""
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116 - making a Path would take longer than this
        except FileNotFoundError:
            continue
        if not stat.S_ISDIR(status.st_mode):
            yield path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        elif (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            children = [each.path for each in os.scandir(path) if each.name not in _IRRELEVANT]
            yield from _stamps(children, seen)


def _installed_beside(folders: Iterable[str]) -> list[str]:
    """Frameworks load plug-ins from other packages, such as those for a device."""
    neighbours = (each.name for folder in folders for each in os.scandir(Path(folder).parent))
    return sorted(name for name in neighbours if name.endswith("-info"))


def _digest(*facts: object) -> bytes:
    return hashlib.sha256(ascii(facts).encode()).digest()[:12]


def _seal(state: bytes, payload: bytes | memoryview) -> bytes:
    """One check finds both an entry that is stale and one that is damaged."""
    seal = hashlib.sha256(state)
    seal.update(payload)
    return seal.digest()


def _open(entry: Path, state: bytes) -> m.Catalog | None:
    try:
        data = memoryview(entry.read_bytes())
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    seal, payload = data[:size], data[size:]
    if seal != _seal(state, payload):
        return None
    libraries, catalog = msgspec.msgpack.decode(payload, type=tuple[list[_Stamp], m.Catalog])
    with contextlib.suppress(OSError):
        if libraries == list(_stamps((path for path, *_ in libraries), set())):
            return catalog
    return None


def _save(entry: Path, state: bytes, catalog: m.Catalog, libraries: list[_Stamp]) -> None:
    """Failing costs nothing but time. msgpack has no lone surrogates, and no ints past 64 bits."""
    with contextlib.suppress(OSError, OpforgeError, UnicodeError, OverflowError):
        payload = msgspec.msgpack.encode((libraries, catalog))
        entry.parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry) as stream:
            stream.write(_seal(state, payload) + payload)
        entries = entry.parent.glob(f"*-{'[0-9a-f]' * 24}.catalog")
        for old in sorted(entries, key=lambda each: each.stat().st_mtime)[:-_MOST_ENTRIES]:
            old.unlink()
