"""Converts a model between ONNX text and the binary format."""

import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError, EncodeError
from onnx import FunctionProto, GraphProto, ModelProto

from opforge._base import files
from opforge._base.atomic import replacing
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.limits import MIB, MODEL_BYTES, TEXT_BYTES
from opforge._models.convert_weights import Weights, draft, inside, real
from opforge._text.document import is_binary, parse_document
from opforge._text.format import commented_pieces, comments_of
from opforge._text.layout import Comments

# Any text with a graph has one, whatever its encoding.
_ARROW = re.compile(rb"=\0*>")
_FORMS = {".onnx": "binary", ".onnxtxt": "text", ".onnxtext": "text", ".txt": "text"}


class _Input(NamedTuple):
    model: ModelProto
    # What was in the file: the model, or else its graph.
    root: ModelProto | GraphProto
    comments: Comments
    is_text: bool
    warnings: Sequence[Diagnostic] = ()


def shown_name(file: str) -> str:
    return "<stdin>" if file == "-" else file


def read_input(file: str) -> bytes:
    if file == "-":
        return files.read_standard_input(TEXT_BYTES)
    return files.read_bytes(Path(file), TEXT_BYTES)


def convert(
    source: str, target: str, form: str | None, external_data: str | None, embed: bool
) -> list[Diagnostic]:
    """Returns warnings. An empty `external_data` asks for a data file named after the target."""
    path = Path(target)
    form = form or _FORMS.get(path.suffix.lower())
    model, root, comments, was_text, found = _read(source, keep_comments=form == "text")
    warnings, form = list(found), form or ("binary" if was_text else "text")
    if target == "-" and form == "binary" and sys.stdout.isatty():
        raise OpforgeError(Diagnostic("a binary model cannot go to a terminal", hint="redirect it"))
    if form == "text" and not was_text:
        _refuse_unknown_fields(model, source)
    weights = Weights(model, Path(source).parent, shown_name(source))
    taken = {real(file) for file in weights.files.values()}
    if target != "-" and real(path) in taken:
        raise error_at(Location(target), "this is the model's own external data")
    with ExitStack() as drafts:
        # Entered first, so that the model appears only after the files that it refers to.
        stream = sys.stdout.buffer if target == "-" else drafts.enter_context(replacing(path))
        if embed:
            weights.embed()
        elif external_data is not None:
            location = Path(external_data or f"{path.name}.data").as_posix()
            data_file = inside(path.parent, location, target)
            if real(data_file) in taken | {real(Path(source)), real(path)}:
                message = "the weights would overwrite a file of the model"
                raise error_at(Location(str(data_file)), message, "give --external-data a new name")
            weights.move_to(draft(data_file, path.parent, drafts), location)
        elif target != "-":
            warnings += weights.copy_beside(path, drafts)
        if form == "text":
            _write(stream, _as_text(root, comments, source))
        else:
            _write(stream, [_as_binary(model, source)])
    return warnings


def _write(stream: BinaryIO, pieces: Iterable[bytes]) -> None:
    stream.writelines(pieces)
    # A full disk must show before any draft takes its place.
    stream.flush()


def _read(source: str, keep_comments: bool) -> _Input:
    place = Location(shown_name(source))
    data = read_input(source)
    if is_binary(data):
        model = _decoded(data, place)
        return _Input(model, model, Comments(), is_text=False)
    if source.lower().endswith(".onnx") and not _ARROW.search(data):
        raise error_at(place, "this is not an ONNX model")
    content = files.decode_verbatim(data, place.file)
    del data
    document = parse_document(content, place.file)
    proto = document.proto
    if isinstance(proto, FunctionProto):
        hint = "put it after the main graph of a model, whose header has an `ir_version`"
        raise error_at(document.locate(()), "this is a function, not a model", hint)
    model = ModelProto(graph=proto) if isinstance(proto, GraphProto) else proto
    root = model if model is proto else model.graph
    comments = comments_of(document) if keep_comments else Comments()
    return _Input(model, root, comments, is_text=True, warnings=document.warnings)


def _decoded(data: bytes, place: Location) -> ModelProto:
    try:
        model = ModelProto.FromString(data)
    except DecodeError:
        message = "this is not an ONNX model, or it is cut short, damaged or nested too deeply"
        raise error_at(place, message) from None
    if not model.HasField("graph"):
        raise error_at(place, "this is not an ONNX model, or it is cut short: it has no graph")
    return model


def _refuse_unknown_fields(model: ModelProto, source: str) -> None:
    size = model.ByteSize()
    model.DiscardUnknownFields()
    if model.ByteSize() != size:
        message = "the model has fields that the installed onnx does not know, and text would lose"
        raise error_at(Location(shown_name(source)), message, "upgrade onnx")


def _as_text(root: ModelProto | GraphProto, comments: Comments, source: str) -> Iterable[bytes]:
    try:
        return map(str.encode, commented_pieces(root, comments))
    except OpforgeError as error:
        problem = error.diagnostics[0]
        raise error_at(Location(shown_name(source)), problem.message, problem.hint) from None


def _as_binary(model: ModelProto, source: str) -> bytes:
    try:
        data = model.SerializeToString()
    except (EncodeError, ValueError):
        data = None
    if data is None or len(data) >= MODEL_BYTES:
        message = f"a binary model cannot be larger than {MODEL_BYTES // MIB} MiB"
        raise error_at(Location(shown_name(source)), message, "use --external-data")
    return data
