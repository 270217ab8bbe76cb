"""Replaces a file in one step, so that no failure leaves it half written."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.limits import MIB

# As many as Linux follows in one path.
_MOST_LINKS = 40


def cannot_write(path: Path, error: OSError) -> OpforgeError:
    return error_at(Location(str(path)), f"cannot write it: {error.strerror or error}")


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links for the write to report."""
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, it does not raise for a name that is too long or a closed folder."""
    return os.path.isfile(path)  # noqa: PTH113


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or a name such as /dev/stdout, and so cannot be replaced."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and resolved(path.parent) == resolved(Path("/dev/fd")):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextlib.contextmanager
def replacing(path: Path, *, keep_links: bool = False) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` when the block ends well, and vanish otherwise.

    With `keep_links`, the file's other names get them too, at the cost of a last step that copies.
    """
    try:
        if is_stream(path):
            # Opening /dev/stdout again would empty a file that the shell appends to.
            number = _descriptor(path)
            with path.open("wb") if number is None else os.fdopen(os.dup(number), "wb") as stream:
                yield stream
            return
        target = resolved(path)
        draft = hidden_beside(target)
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists() and not _can_stand_in(draft, target.stat()) and keep_links:
                _overwrite(target, draft)
            else:
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error) from None


def _can_stand_in(draft: Path, old: os.stat_result) -> bool:
    """Gives the draft the old file's mode and owner. False if that fails, or links would break."""
    new, has_owner = draft.stat(), True
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            has_owner = False
    draft.chmod(stat.S_IMODE(old.st_mode))
    return has_owner and old.st_nlink == 1


def _overwrite(target: Path, draft: Path) -> None:
    """What lies past the old end is written first, so that a full disk changes nothing."""
    with draft.open("rb") as source, target.open("r+b", buffering=0) as stream:
        size = source.seek(stream.seek(0, os.SEEK_END))
        try:
            while piece := source.read(MIB):
                _write_all(stream, piece)
        except BaseException:
            stream.truncate(size)
            raise
        source.seek(stream.seek(0))
        while source.tell() < size and (piece := source.read(MIB)):
            _write_all(stream, piece)
        stream.truncate(draft.stat().st_size)


def _write_all(stream: BinaryIO, data: bytes) -> None:
    while data:
        data = data[stream.write(data) :]


def hidden_beside(path: Path) -> Path:
    """A new name in the same folder, from which a file can be renamed in one step."""
    return path.with_name(f".opforge-{os.urandom(6).hex()}.tmp")
