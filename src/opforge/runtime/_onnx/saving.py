"""Hands a graph's model to the writer, with one weight in memory at a time."""

import functools
import sys
from pathlib import Path
from typing import Any

import numpy as np

from opforge._base.diagnostics import OpforgeError
from opforge._onnx.io.forms import form_to_write
from opforge._onnx.io.reading import ModelFile, WholeModel
from opforge._onnx.io.weights import Weights
from opforge._onnx.io.wire import Chunks, Payload
from opforge._onnx.io.writing import TooLarge, write_whole
from opforge._text.layout import Comments
from opforge.runtime._onnx.export import Draft
from opforge.runtime._onnx.inference import warn_user
from opforge.runtime._schema import CallError


def save(draft: Draft, path: Path, *, external_data: bool) -> None:
    """Neither file is replaced until both are written."""
    model, supplied = draft.model, []
    for header, data in draft.weights:
        model.graph.initializer.append(header)
        payload = Payload(data.nbytes, functools.partial(_stored, header.name, data))
        supplied.append((model.graph.initializer[-1], payload))
    # To the writer, `-` alone is standard output.
    name = "./-" if str(path) == "-" else str(path)
    whole = WholeModel(model, model, Comments(), ModelFile(name, model), Weights(name, None))
    try:
        form = form_to_write(name, None, "binary")
        warnings = write_whole(whole, name, form, "" if external_data else None, supplied=supplied)
    except TooLarge as error:
        raise CallError(
            f"the model has {error.size / 1e9:.1f} GB, and one ONNX file holds 2 GiB; "
            "save it with `external_data=True`"
        ) from None
    except OpforgeError as error:
        raise OSError(str(error)) from None
    for warning in warnings:
        warn_user(f"{warning.location}: {warning.message}")


def _stored(name: str, data: Any) -> Chunks:
    """Without a copy, unless ONNX packs the elements or orders their bytes in another way."""
    is_as_stored = data.dtype.bitwidth >= 8 and sys.byteorder == "little"
    stored = data.numpy().ravel().view(np.uint8).data if is_as_stored else data.tobytes()
    if len(stored) != data.nbytes:
        raise CallError(f"initializer `{name}` gave {len(stored)} bytes, not {data.nbytes}")
    return [stored]
