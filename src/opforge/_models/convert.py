"""Converts a model between ONNX text and the binary format."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from google.protobuf.message import EncodeError

from opforge._base.atomic import is_stream, replacing, resolved
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.limits import MIB, MODEL_BYTES
from opforge._onnx.io.reading import TEXT_SUFFIXES, ModelFile, read_model, shown_name
from opforge._onnx.io.weights import Weights, draft, inside, messages_in
from opforge._text.format import commented_pieces, comments_of
from opforge._text.layout import Comments
from opforge._text.protos import FunctionProto, GraphProto, ModelProto

_FORMS = {".onnx": "binary"} | dict.fromkeys(TEXT_SUFFIXES, "text")


class WholeModel(NamedTuple):
    """A model with all that it takes to write it again."""

    model: ModelProto
    # What was in the file: the model, or else its graph.
    root: ModelProto | GraphProto
    comments: Comments
    file: ModelFile


def convert(
    source: str,
    target: str,
    form: str | None,
    external_data: str | None,
    embed: bool,
    metadata: bool = True,
) -> list[Diagnostic]:
    """Returns warnings. An empty `external_data` asks for a data file named after the target."""
    form = form or form_of(target)
    whole = read_whole(source, keep_comments=form == "text")
    if not metadata:
        _drop_metadata(whole.model)
    form = form or ("binary" if whole.file.document else "text")
    return write_whole(whole, source, target, form, external_data, embed)


def form_of(target: str) -> str | None:
    """`text` or `binary`, where the extension tells."""
    return _FORMS.get(Path(target).suffix.lower())


def write_whole(
    whole: WholeModel, source: str, target: str, form: str, external_data: str | None, embed: bool
) -> list[Diagnostic]:
    """Returns warnings, those of reading too."""
    (model, root, comments, file), path = whole, Path(target)
    warnings = list(file.document.warnings if file.document else ())
    if form == "text" and not file.document:
        _refuse_unknown_fields(model, source)
    weights = Weights(model, Path(source).parent, shown_name(source))
    # A stream has no folder of its own, so its data files are those of the working folder.
    is_file = target != "-" and not is_stream(path)
    folder, taken = path.parent if is_file else Path(), set(map(resolved, weights.files.values()))
    if target != "-" and resolved(path) in taken:
        raise error_at(Location(target), "this is the model's own external data")
    if external_data == "" and not is_file:
        raise error_at(Location(target), "with a stream, --external-data needs a FILE")
    if embed and form == "binary" and weights.external_size() >= MODEL_BYTES:
        raise _too_large(source, "leave its weights outside: drop --embed")
    with ExitStack() as drafts:
        # Entered first, so that the model appears only after the files that it refers to.
        stream = sys.stdout.buffer
        if target != "-":
            stream = drafts.enter_context(replacing(path, keep_links=True))
        if form == "binary" and stream.isatty():
            problem = Diagnostic("a binary model cannot go to a terminal", hint="redirect it")
            raise OpforgeError(problem)
        if embed:
            weights.embed()
        elif external_data is not None:
            location = Path(external_data or f"{path.name}.data").as_posix()
            data_file = inside(folder, location, target)
            if resolved(data_file) in taken | {resolved(Path(source)), resolved(path)}:
                message = "the weights would overwrite a file of the model"
                raise error_at(Location(str(data_file)), message, "give --external-data a new name")
            weights.move_to(draft(data_file, folder, drafts), location)
        elif is_file:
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


def read_whole(source: str, *, keep_comments: bool) -> WholeModel:
    _, proto, document = file = read_model(source, weights=True, positions=keep_comments)
    if isinstance(proto, FunctionProto):
        hint = "put it after the main graph of a model, whose header has an `ir_version`"
        raise error_at(file.locate(()), "this is a function, not a model", hint)
    model = ModelProto(graph=proto) if isinstance(proto, GraphProto) else proto
    root = model if model is proto else model.graph
    comments = comments_of(document) if document and keep_comments else Comments()
    return WholeModel(model, root, comments, file)


def _drop_metadata(model: ModelProto) -> None:
    """What a header shows stays: programs read a model's own metadata, such as its labels."""
    for part in messages_in(model):
        fields = part.DESCRIPTOR.fields_by_name
        if "metadata_props" in fields:
            part.ClearField("metadata_props")
        if "doc_string" in fields and not isinstance(part, FunctionProto):
            part.ClearField("doc_string")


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
        raise _too_large(source, "use --external-data")
    return data


def _too_large(source: str, hint: str) -> OpforgeError:
    message = f"a binary model cannot be larger than {MODEL_BYTES // MIB} MiB"
    return error_at(Location(shown_name(source)), message, hint)
