"""Tensors that lie in other files: each file is there and is long enough. None is read."""

import itertools
import math
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path as FilePath
from pathlib import PureWindowsPath

import onnx

from opforge._base.phrases import code, counted
from opforge._catalog.dtypes import DTYPE_FACTS
from opforge._onnx import structure as s
from opforge._onnx.problems import Problem
from opforge._onnx.tensors import byte_count


def external_data_problems(
    root: s.Root, tensors: Mapping[s.Path, onnx.TensorProto], folder: FilePath | None
) -> Iterator[Problem]:
    """`folder` is the model's. Without one, only what the model itself says is checked."""
    sizes: dict[str, int | str] = {}
    faulty_files: set[tuple[str, bool]] = set()
    used: set[str] = set()
    for path, tensor in tensors.items():
        entries = {entry.key: s.text_of(entry.value) for entry in tensor.external_data}
        subject = code(tensor.name) if tensor.name else "this tensor"
        location = entries.get("location", "")
        end = _end(tensor, entries)
        fault = _location_fault(location)
        # A location that starts with # names a tensor that onnx's large models keep in memory.
        if not fault and folder and not location.startswith("#"):
            if location not in sizes:
                sizes[location] = _size(folder / location)
            fault = _file_fault(location, sizes[location], end)
        if not fault and isinstance(end, int):
            continue
        used = used or s.used_names(root)
        # Runtimes drop an initializer that nothing uses.
        is_unused = path[-2] == "initializer" and tensor.name not in used
        # One missing or truncated file is one mistake, however many tensors lie in it.
        if not fault or (location, is_unused) not in faulty_files:
            message = f"the data of {subject} {fault or end}"
            yield Problem(path, "external-data", message, "", "warning" if is_unused else "error")
        if fault:
            faulty_files.add((location, is_unused))


def _location_fault(location: str) -> str:
    # Windows' rules for paths include those of other systems.
    spelt = PureWindowsPath(location)
    if not location:
        return "has no `location`"
    depths = itertools.accumulate(-1 if part == ".." else 1 for part in spelt.parts)
    if spelt.anchor or -1 in depths:
        return f"is in {code(location)}, which is outside the model's folder"
    return ""


def _end(tensor: onnx.TensorProto, entries: Mapping[str, str]) -> int | str:
    """Where in its file the tensor ends, or what is wrong with its offset or length."""
    for key in ("offset", "length"):
        if not re.fullmatch(r"[0-9]{1,19}", entries.get(key, "0")):
            return f"has the {key} {code(entries[key])}, which is no count of bytes"
    dtype, offset = DTYPE_FACTS.get(tensor.data_type), int(entries.get("offset", 0))
    if dtype is None:
        return offset + int(entries.get("length", 0))
    if not dtype.bits:
        return "is strings, which cannot be external"
    needed = byte_count(dtype, math.prod(tensor.dims))
    # A length of 0 is how some writers say that they do not state one.
    if (length := int(entries.get("length", 0))) and length != needed:
        return f"has the length {length:,}, but its dtype and shape take {counted(needed, 'byte')}"
    return offset + needed


def _size(file: FilePath) -> int | str:
    try:
        status = file.stat()
    except (FileNotFoundError, ValueError):
        return "does not exist"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return status.st_size if stat.S_ISREG(status.st_mode) else "is not a file"


def _file_fault(location: str, size: int | str, end: int | str) -> str:
    if isinstance(size, str):
        return f"is in {code(location)}, which {size}"
    if isinstance(end, int) and end > size:
        return f"ends at byte {end:,} of {code(location)}, which has only {counted(size, 'byte')}"
    return ""
