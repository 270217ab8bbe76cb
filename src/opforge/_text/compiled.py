"""Finds the compiled form of this package's modules, if it was built from these very sources.

It lives in a folder that is named after a hash of the sources. After an edit the hash is another,
no such folder exists, and the sources themselves are imported. scripts/compile_text.py makes it.
"""

import importlib.machinery
import importlib.util
import os
from collections.abc import MutableSequence
from pathlib import Path

MODULES = (
    *("fields", "wire", "syntax", "storage", "decimals", "listed", "scanner", "lists", "numbers"),
    *("parse_notes", "parse_types", "parse_tensors", "parse_signatures", "parse_calls"),
    *("parse_kinds", "parse_graphs", "parser"),
    *("layout", "print_notes", "print_types", "print_tensors", "print_graphs", "printer"),
)
_PACKAGE = Path(__file__).parent


def sources() -> list[Path]:
    return [_PACKAGE / f"{name}.py" for name in MODULES]


def folder() -> Path:
    """The hash also differs from one platform or version of Python to the next."""
    platform = importlib.machinery.EXTENSION_SUFFIXES[0].encode()
    digest = importlib.util.source_hash(b"\0".join([platform, *map(Path.read_bytes, sources())]))
    return _PACKAGE / "_native" / digest.hex()


def prefer(search_path: MutableSequence[str]) -> None:
    if not os.environ.get("OPFORGE_UNCOMPILED") and (found := folder()).is_dir():
        search_path.insert(0, str(found))


def is_in_use() -> bool:
    return not str(importlib.import_module("opforge._text.wire").__file__).endswith(".py")
