"""The inputs and the sizes that a user gives, held against the model."""

import os
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.run.values import Array, Feeds, as_dtype, is_float
from opforge._onnx.value_info import ValueInfo, shape_text, shapes_differ

# An .npz file, or arrays by name.
Source = str | os.PathLike[str] | Mapping[str, Any]


class Given(NamedTuple):
    """Some or all inputs of one run. `sizes` has the named sizes that they fix."""

    name: str
    feeds: Feeds
    sizes: dict[str, int]


def require_sizes(sizes: Collection[str], declared: Mapping[str, ValueInfo]) -> None:
    names = {n for info in declared.values() for x in info.shape or () for n in dims.names(x)}
    for name in sizes:
        if name not in names:
            hint = suggest(name, names) or _it_has(sorted(names))
            raise OpforgeError(Diagnostic(f"no input has a size named {code(name)}", hint=hint))


def read(source: Source, declared: Mapping[str, ValueInfo]) -> Given:
    """Raises OpforgeError."""
    place = Location("inputs" if isinstance(source, Mapping) else os.fspath(source))
    feeds, sizes = {}, {}
    for name, data in (source if isinstance(source, Mapping) else _arrays(place)).items():
        if (info := declared.get(name)) is None:
            hint = suggest(name, declared) or _it_has(declared)
            raise error_at(place, f"the model has no input {code(name)}", hint)
        if info.type and not info.dtype:
            feeds[name] = data
            continue
        feeds[name] = array = _fitted(np.asarray(data), name, info, place)
        for size, found in zip(info.shape or (), array.shape, strict=False):
            if isinstance(size, str) and dims.names(size) == {size}:
                sizes[size] = found
    return Given(place.file, feeds, sizes)


def _it_has(names: Collection[str]) -> str:
    return f"it has {', '.join(map(code, names)) or 'none'}"


def _arrays(place: Location) -> Feeds:
    try:
        with Path(place.file).open("rb") as stream:
            return dict(np.lib.npyio.NpzFile(stream))
    except OSError as error:
        raise error_at(place, f"cannot read it: {error.strerror}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        hint = "save them with `numpy.savez(file, name=array, ...)`"
        raise error_at(place, f"this is not an .npz file of plain arrays: {error}", hint) from None


def _fitted(array: Array, name: str, info: ValueInfo, place: Location) -> Array:
    """Floats are rounded to the model's dtype. Anything else must keep its value."""
    dtype, found = info.dtype, f"{array.dtype.name}{shape_text(array.shape)}"
    misfit = error_at(place, f"{code(name)} is {found}, but the model takes {info}")
    if shapes_differ(info.shape, array.shape):
        raise misfit
    if dtype is None:
        return array
    if (array.dtype.kind in "OSU") != (dtype == "string"):
        raise misfit
    try:
        fitted = as_dtype(array.astype(str) if dtype == "string" else array, dtype)
    except (TypeError, ValueError):
        raise misfit from None
    if dtype != "string" and not is_float(dtype) and not np.array_equal(fitted, array):
        raise misfit
    return fitted
