"""Replaces a file in one step, so that no failure leaves it half written."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opforge._base.diagnostics import Location, OpforgeError, error_at


def cannot_write(path: Path, error: OSError) -> OpforgeError:
    return error_at(Location(str(path)), f"cannot write it: {error.strerror or error}")


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links for the write to report."""
    return Path(os.path.realpath(path))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` when the block ends well, and vanish otherwise."""
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = resolved(path)
        draft = target.with_name(f".opforge-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error) from None
