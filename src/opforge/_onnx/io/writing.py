"""Writes a model in any form, all or nothing, with a little of its weights in memory at a time."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import EncodeError

from opforge._base.atomic import is_stream, replacing
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.limits import MIB, MODEL_BYTES
from opforge._base.protobufs import require_known_fields
from opforge._onnx.io.data_files import LEAST_EXTERNAL_BYTES, DataFiles
from opforge._onnx.io.reading import WholeModel
from opforge._onnx.io.references import Tensors, fill
from opforge._onnx.io.side_files import kept_with
from opforge._onnx.io.weights import Weights
from opforge._onnx.io.wire import Chunks, Payload, in_memory, spliced
from opforge._text.format import commented_pieces
from opforge._text.listed import raw_bytes
from opforge._text.protos import ModelProto, TensorProto

# Tensors of the model whose data is elsewhere, by `id`.
_Waiting = dict[int, tuple[TensorProto, Payload]]


class TooLarge(OpforgeError):
    """The model does not fit into one binary file."""

    size = 0


def write_whole(
    whole: WholeModel,
    target: str,
    form: str,
    external_data: str | None = None,
    embed: bool = False,
    supplied: Sequence[tuple[TensorProto, Payload]] = (),
) -> list[Diagnostic]:
    """Returns warnings, those of reading too. The model's tensors are of no use afterwards.

    `-` is standard output. An empty `external_data` asks for a data file named after the target.
    `supplied` has the data of those tensors of the model that have neither data nor a reference.
    """
    model, _, _, file, weights = whole
    if form != "binary" and file.form == "binary":
        require_known_fields(model, file.name)
    is_file = target != "-" and not is_stream(Path(target))
    if external_data == "" and not is_file:
        raise error_at(Location(target), "with a stream, --external-data needs a FILE")
    # A stream has no folder of its own, so its data files are those of the working folder.
    output, tensors = Path(target if is_file else "<stdout>"), Tensors(model)
    with ExitStack() as drafts:
        keep = drafts.enter_context(kept_with(output))

        def draft(side: Path) -> BinaryIO:
            side.parent.mkdir(parents=True, exist_ok=True)
            keep(side)
            return drafts.enter_context(replacing(side))

        data_files = DataFiles(weights, tensors, output, draft)
        waiting = {id(tensor): (tensor, payload) for tensor, payload in supplied}
        for tensor in tensors.external():
            is_moving = embed or external_data is not None or weights.is_inside(tensor)
            if is_moving and (extent := weights.extent(tensor)):
                waiting[id(tensor)] = tensor, weights.payload(extent)
        # Entered before the data files, so that the model appears only after them.
        stream = sys.stdout.buffer
        if target != "-":
            stream = drafts.enter_context(replacing(Path(target), keep_links=True))
        if form == "binary" and stream.isatty():
            problem = Diagnostic("a binary model cannot go to a terminal", hint="redirect it")
            raise OpforgeError(problem)
        if external_data is not None:
            data_files.gather(_leaving(tensors, waiting), external_data)
        elif is_file and not embed:
            data_files.copy()
        stream.writelines(
            _as_binary(model, waiting, weights, embed)
            if form == "binary"
            else _as_text(whole, waiting, form)
        )
        # A full disk must show before any draft takes its place.
        stream.flush()
    return [*(file.document.warnings if file.document else ()), *data_files.warnings]


def _leaving(tensors: Tensors, waiting: _Waiting) -> Iterator[tuple[TensorProto, Payload]]:
    """The tensors that go to a data file. They are taken out of `waiting`."""
    for tensor, _, _ in filter(tensors.can_be_external, tensors.all):
        if id(tensor) not in waiting:
            data = raw_bytes(tensor)
            if data and len(data) >= LEAST_EXTERNAL_BYTES:
                yield tensor, in_memory(data)
        # Whoever supplies a tensor has judged it to be a weight.
        elif waiting[id(tensor)][1].size >= LEAST_EXTERNAL_BYTES or not tensor.external_data:
            yield waiting.pop(id(tensor))


def _as_binary(model: ModelProto, waiting: _Waiting, weights: Weights, embed: bool) -> Chunks:
    """protobuf writes a stand-in for each weight, and the weight is streamed in its place."""
    # Digits and letters, so that in a list of floats none is a NaN, whose bits might change.
    mark = os.urandom(12).hex().encode()
    payloads = [payload for _, payload in waiting.values()]
    for index, (tensor, _) in enumerate(waiting.values()):
        fill(tensor, mark + b"%08x" % index)
    try:
        data = model.SerializeToString()
    except (EncodeError, ValueError):
        raise _too_large(weights.name, MODEL_BYTES, embed) from None
    stand_ins = re.finditer(mark + b"(.{8})", data) if payloads else ()
    places = {found.start(): payloads[int(found[1], 16)] for found in stand_ins}
    parts = spliced(data, places, len(mark) + 8)
    if (size := sum(part.size for part in parts)) >= MODEL_BYTES:
        raise _too_large(weights.name, size, embed)
    for part in parts:
        yield from part.chunks()


def _as_text(whole: WholeModel, waiting: _Waiting, form: str) -> Chunks:
    for tensor, payload in waiting.values():
        fill(tensor, b"".join(payload.chunks()))
    if form != "text":
        from opforge._onnx.io import protobuf_text

        return [protobuf_text.printed(whole.model, form, whole.file.name)]
    try:
        return map(str.encode, commented_pieces(whole.root, whole.comments))
    except OpforgeError as error:
        problem = error.diagnostics[0]
        raise error_at(Location(whole.file.name), problem.message, problem.hint) from None


def _too_large(name: str, size: int, embed: bool) -> TooLarge:
    message = f"a binary model cannot be larger than {MODEL_BYTES // MIB} MiB"
    hint = "leave its weights outside: drop --embed" if embed else "use --external-data"
    error = TooLarge(Diagnostic(message, Location(name), hint=hint))
    error.size = size
    return error
