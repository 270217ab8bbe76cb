"""Writes a model to a file, with one weight in memory at a time."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx

from opforge import text
from opforge._base import atomic
from opforge._base.diagnostics import OpforgeError
from opforge._onnx.io.reading import TEXT_SUFFIXES
from opforge._onnx.io.weightless import field_start
from opforge.runtime._onnx.export import Draft
from opforge.runtime._schema import CallError

_PROTOBUF_LIMIT = 2**31 - 1
# Runtimes map a weight into memory only if it starts at a multiple of this, Windows' granularity.
_ALIGNMENT = 2**16
_WORTH_ALIGNING = 2**20
_GRAPH = onnx.ModelProto.GRAPH_FIELD_NUMBER
_INITIALIZER = onnx.GraphProto.INITIALIZER_FIELD_NUMBER
_RAW_DATA = onnx.TensorProto.RAW_DATA_FIELD_NUMBER


def save(draft: Draft, path: Path, *, external_data: bool) -> None:
    """Neither file is replaced until both are written."""
    write = _write_text if path.suffix.lower() in TEXT_SUFFIXES else _write_whole
    try:
        with atomic.replacing(path) as stream:
            if not (external_data and draft.weights):
                write(draft, stream)
                return
            beside = path.with_name(f"{path.name}.data")
            with atomic.replacing(beside) as data_stream:
                for header, data in draft.weights:
                    _write_external(header, data, beside.name, data_stream)
                    draft.model.graph.initializer.append(header)
                write(Draft(draft.model, []), stream)
                stream.flush()
    except OpforgeError as error:
        raise OSError(str(error)) from None


def _write_text(draft: Draft, stream: BinaryIO) -> None:
    stream.write(text.to_text(draft.whole()).encode())


def _write_whole(draft: Draft, stream: BinaryIO) -> None:
    """A field's length comes before it, and is known from the weights' shapes."""
    graph = draft.model.graph.SerializeToString()
    draft.model.ClearField("graph")
    openings = []
    for header, data in draft.weights:
        start = header.SerializeToString() + field_start(_RAW_DATA, data.nbytes)
        openings.append(field_start(_INITIALIZER, len(start) + data.nbytes) + start)
    size = len(graph) + sum(map(len, openings)) + sum(data.nbytes for _, data in draft.weights)
    head = draft.model.SerializeToString() + field_start(_GRAPH, size)
    if len(head) + size > _PROTOBUF_LIMIT:
        raise CallError(
            f"the model has {size / 1e9:.1f} GB, and one ONNX file holds 2 GiB; "
            "save it with `external_data=True`"
        )
    stream.write(head + graph)
    for opening, (header, data) in zip(openings, draft.weights, strict=True):
        stream.write(opening)
        _write_data(header.name, data, stream)


def _write_data(name: str, data: Any, stream: BinaryIO) -> None:
    """Without a copy, unless ONNX packs the elements or orders their bytes in another way."""
    is_as_stored = data.dtype.bitwidth >= 8 and sys.byteorder == "little"
    stored = data.numpy().ravel().view(np.uint8).data if is_as_stored else data.tobytes()
    if len(stored) != data.nbytes:
        raise CallError(f"initializer `{name}` gave {len(stored)} bytes, not {data.nbytes}")
    stream.write(stored)


def _write_external(header: onnx.TensorProto, data: Any, name: str, stream: BinaryIO) -> None:
    if data.nbytes >= _WORTH_ALIGNING:
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
    header.data_location = header.EXTERNAL
    for key, value in ("location", name), ("offset", stream.tell()), ("length", data.nbytes):
        header.external_data.add(key=key, value=str(value))
    _write_data(header.name, data, stream)
