"""Finds out which framework a user's modules and libraries are for, and reads what they add."""

import contextlib
import mmap
from collections.abc import Callable, Collection
from pathlib import Path

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._readers import torch
from opforge._readers.child import NotInstalled
from opforge._readers.options import ReadOptions

# A library that registers PyTorch operators links against these.
_TORCH_LIBRARIES = (b"libtorch", b"libc10", b"torch_cpu.dll", b"c10.dll")


def read(
    named: Collection[str],
    options: ReadOptions,
    read_others: Callable[[ReadOptions, bool], list[m.Catalog]],
    narrowed: Callable[[m.Catalog], m.Catalog],
) -> list[m.Catalog]:
    """PyTorch's custom operators come last, after what `read_others` gives.

    That takes the options that are left for onnx and TensorFlow, and whether onnx is the default.
    """
    only_torch = "torch" in named and "tensorflow" not in named
    libraries = tuple(path for path in options.libraries if only_torch or _links_torch(path))
    rest = options._replace(libraries=tuple(p for p in options.libraries if p not in libraries))
    own = options._replace(libraries=libraries)
    if not libraries and "torch" not in named:
        return _for_onnx_or_else_torch(own, rest, read_others, narrowed)
    # With onnx named too, a module may be for either, or for both.
    shared = "onnx" in named and bool(options.modules)
    custom = torch.read_custom(own, may_be_empty=shared) if libraries or own.modules else None
    added = [] if custom is None else [narrowed(custom)]
    if shared:
        with contextlib.suppress(*[OpforgeError] if added else []):
            return [*read_others(rest, False), *added]
    return [*read_others(rest._replace(modules=()), False), *added]


def _for_onnx_or_else_torch(
    own: ReadOptions,
    rest: ReadOptions,
    read_others: Callable[[ReadOptions, bool], list[m.Catalog]],
    narrowed: Callable[[m.Catalog], m.Catalog],
) -> list[m.Catalog]:
    try:
        return read_others(rest, True)
    except OpforgeError as first:
        lacks_onnx = isinstance(first, NotInstalled)
        try:
            custom = torch.read_custom(own, may_be_empty=not lacks_onnx) if own.modules else None
        except OpforgeError as second:
            raise (
                second if lacks_onnx and not isinstance(second, NotInstalled) else first
            ) from None
        if custom is None:
            raise
    return [*read_others(rest._replace(modules=()), False), narrowed(custom)]


def _links_torch(path: Path) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return any(data.find(name) >= 0 for name in _TORCH_LIBRARIES)
    except (OSError, ValueError):
        return False
