"""What a user can tell the readers."""

from pathlib import Path
from typing import NamedTuple


class ReadOptions(NamedTuple):
    python: str | None = None
    api_defs: tuple[Path, ...] = ()
    libraries: tuple[Path, ...] = ()
    modules: tuple[str, ...] = ()
    update_overlay: bool = False
