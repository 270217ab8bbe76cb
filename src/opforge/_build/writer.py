"""Puts a build's files into the output folder, all or nothing.

Changed files are first written aside, and moved into place only when every one of them exists, so
a failure or an interrupt leaves the earlier output whole.
"""

import contextlib
import errno
import hashlib
import json
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from opforge._base.atomic import cannot_write
from opforge._base.atomic import replacing
from opforge._base.atomic import resolved
from opforge._base.diagnostics import Location
from opforge._base.diagnostics import OpforgeError
from opforge._base.diagnostics import error_at
from opforge._build.manifest import Manifest

_STATE_FOLDER = ".opforge"
# Windows has no SIGHUP.
_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass
class Batch:
    """One target's files. `digests` holds them all; the lists say what differs on disk."""

    digests: dict[str, str] = field(default_factory=dict)
    size: int = 0
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    drafts: dict[str, Path] = field(default_factory=dict)


class Writer:
    """A context manager: `add` each file, then `finish`. With `dry_run` it only compares."""

    def __init__(self, folder: Path, *, dry_run: bool = False) -> None:
        self._folder = folder
        self._root = resolved(folder)
        self._dry_run = dry_run
        self._batches: dict[str, Batch] = {}
        self._folded_paths: set[str] = set()
        self._folded_folders: set[str] = set()
        self._sound_folders: set[Path] = set()
        self._existed = folder.exists()
        self._lock = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if not self._dry_run:
            self._lock.enter_context(_locked(self._folder))
        return self

    def __exit__(self, *exception: object) -> None:
        if self._dry_run:
            return
        # A closed terminal often sends its signal twice.
        with _uninterrupted():
            for target in self._batches:
                shutil.rmtree(self._drafts_of(target), ignore_errors=True)
        with self._lock:
            with contextlib.suppress(OSError):
                (self._folder / _STATE_FOLDER).rmdir()
            if not self._existed:
                with contextlib.suppress(OSError):
                    self._folder.rmdir()

    def begin(self, target: str) -> None:
        self._require_inside(self._folder / _STATE_FOLDER)
        self._batches[target] = Batch()
        if not self._dry_run:
            # A build that was killed outright leaves its drafts behind.
            shutil.rmtree(self._drafts_of(target), ignore_errors=True)

    def add(self, target: str, name: str, content: str | bytes, is_executable: bool = False) -> None:
        self._claim(target, name)
        data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
        batch, path = self._batches[target], self._path(name)
        batch.digests[name] = _digest(data)
        batch.size += len(data)
        self._require_inside(path.parent)
        try:
            present = path.is_symlink() or path.exists()
            is_same = present and not path.is_symlink() and path.read_bytes() == data
            if is_same and (not is_executable or path.stat().st_mode & 0o100):
                return
            (batch.changed if present else batch.new).append(name)
            if not self._dry_run:
                batch.drafts[name] = draft = self._draft(target, path, data)
                if is_executable:
                    # Whoever may read it may run it.
                    mode = draft.stat().st_mode
                    draft.chmod(mode | (mode & 0o444) >> 2)
        except OSError as error:
            raise cannot_write(path, error) from None

    def finish(self) -> dict[str, Batch]:
        with _uninterrupted():
            manifests = {t: Manifest(self._folder / _STATE_FOLDER, t) for t in self._batches}
            for target, batch in self._batches.items():
                written = manifests[target].written()
                batch.stale = [n for n, d in written.items() if self._is_stale(n, d, batch)]
            if not self._dry_run:
                self._commit(manifests)
        return self._batches

    def _claim(self, target: str, name: str) -> None:
        if not _is_plain_relative(name):
            raise OpforgeError(f"the {target} target would write {name!r}, outside its folder")
        folded = name.casefold()
        if folded in self._folded_paths:
            raise OpforgeError(f"the {target} target would write {name} twice")
        folders = {folded[:at] for at, character in enumerate(folded) if character == "/"}
        if both := folders & self._folded_paths or {folded} & self._folded_folders:
            raise OpforgeError(f"the {target} target would make {min(both)} a file and a folder")
        self._folded_paths.add(folded)
        self._folded_folders |= folders

    def _commit(self, manifests: dict[str, Manifest]) -> None:
        try:
            # Manifests go first: they can fill the disk, and nothing after them can.
            for target, manifest in manifests.items():
                manifest.draft(self._batches[target].digests, self._drafts_of(target))
            for target, manifest in manifests.items():
                manifest.announce()
                self._move_into_place(self._batches[target])
                manifest.settle()
        except OSError as error:
            raise cannot_write(Path(error.filename or self._folder), error) from None

    def _path(self, name: str) -> Path:
        """Names are UTF-8 on disk whatever the locale, because that is how links spell them."""
        return self._folder / os.fsdecode(name.encode("utf-8", "backslashreplace"))

    def _drafts_of(self, target: str) -> Path:
        return self._folder / _STATE_FOLDER / f"{target}.drafts"

    def _is_inside(self, folder: Path) -> bool:
        return resolved(folder).is_relative_to(self._root)

    def _require_inside(self, folder: Path) -> None:
        if folder in self._sound_folders:
            return
        if not self._is_inside(folder):
            raise error_at(
                Location(str(folder)), "it is a link that leads out of the output folder"
            )
        self._sound_folders.add(folder)

    def _draft(self, target: str, path: Path, data: bytes) -> Path:
        # What would stop the move must show now, while nothing has changed.
        nearest = next(folder for folder in path.parents if folder.exists())
        if not nearest.is_dir():
            raise OSError(errno.ENOTDIR, f"{nearest} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise OSError(errno.EACCES, f"the folder {nearest} is not writable")
        drafts = self._drafts_of(target)
        count = len(self._batches[target].drafts)
        if not count:
            drafts.mkdir(parents=True)
        draft = drafts / str(count)
        draft.write_bytes(data)
        return draft

    def _is_stale(self, name: str, digests: set[str], batch: Batch) -> bool:
        """A file that this target wrote, no longer writes, and nobody has edited since."""
        path = self._path(name)
        if (
            name in batch.digests
            or not _is_plain_relative(name)
            or not self._is_inside(path.parent)
        ):
            return False
        try:
            if name.casefold() in self._folded_paths:
                # Where case is ignored, the old spelling is the very file that we keep.
                twin_name = next(n for n in batch.digests if n.casefold() == name.casefold())
                twin = self._path(twin_name)
                if twin.exists() and twin.samefile(path):
                    return False
            return not path.is_symlink() and _digest(path.read_bytes()) in digests
        except (OSError, StopIteration):
            return False

    def _move_into_place(self, batch: Batch) -> None:
        for name in batch.stale:
            self._path(name).unlink()
            with contextlib.suppress(OSError):
                for emptied in self._path(name).parents[: name.count("/")]:
                    emptied.rmdir()
        for name, draft in batch.drafts.items():
            path = self._path(name)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(path)
            except OSError as error:
                raise cannot_write(path, error) from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def _is_plain_relative(name: str) -> bool:
    return not set(name) & set("\\:\0") and not set(name.split("/")) & {"", ".", ".."}


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Waits for any other build in this folder, since each would remove the other's drafts."""
    with contextlib.ExitStack() as held:
        # A folder that cannot be made is reported when the first file is written.
        with contextlib.suppress(OSError):
            if sys.platform != "win32":
                import fcntl

                folder.mkdir(parents=True, exist_ok=True)
                held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C, termination and a closed terminal back until the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, frame: held.append(number))
        for number in _STOPS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
