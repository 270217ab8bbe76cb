"""Reads what `torch.export.save` writes. Only its JSON is opened, as a pickle could run code."""

import contextlib
from pathlib import Path


def is_program(name: str) -> bool:
    """Whether a file is meant as an exported program: a zip archive, or anything named as one."""
    path = Path(name)
    with contextlib.suppress(OSError, ValueError):
        # A pipe cannot be read twice.
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(4) == b"PK\3\4" or path.suffix.lower() == ".pt2"
    return False
