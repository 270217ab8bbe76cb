"""Opens a model in any form, and says where its parts are.

Nothing in this package imports onnx, so that `fmt` and `convert` start at once.
"""

import contextlib
import functools
import mmap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

from google.protobuf.message import DecodeError

from opforge._base import files, limits
from opforge._base.atomic import is_file, is_stream
from opforge._base.diagnostics import Location, error_at
from opforge._onnx.io.forms import NoModel, form_of_content, form_of_name, no_model
from opforge._onnx.io.weightless import decode_model, decode_with_references
from opforge._onnx.io.weights import Stamp, Weights, can_be_spelled
from opforge._onnx.io.wire import Buffer
from opforge._text import syntax
from opforge._text.document import Document, Root, parse_document
from opforge._text.format import comments_of
from opforge._text.layout import Comments
from opforge._text.protos import FunctionProto, GraphProto, ModelProto
from opforge._text.source import decoded


class ModelFile(NamedTuple):
    """Only ONNX text has a `document`. The other forms have no lines."""

    name: str
    root: Root
    document: Document | None = None
    form: str = "binary"

    def locate(self, path: syntax.Path) -> Location:
        return self.document.locate(path) if self.document else Location(self.name)


class WholeModel(NamedTuple):
    """A model with all that it takes to run it, and to write it again."""

    model: ModelProto
    # What was in the file: the model, or else its graph.
    root: ModelProto | GraphProto
    comments: Comments
    file: ModelFile
    weights: Weights


def shown_name(name: str) -> str:
    return "<stdin>" if name == "-" else name


def weights_of(name: str, stamp: Stamp | None = None) -> Weights:
    """A stream has no folder of its own, so its data files are those of the working folder."""
    has_folder = name != "-" and is_file(Path(name)) and not is_stream(Path(name))
    file = Path(name) if has_folder else None
    return Weights(shown_name(name), file.parent if file else Path(), file, stamp)


def read_model(name: str, *, positions: bool = True) -> ModelFile:
    """For looking at a model: the large tensors of a binary one come without their data.

    `-` is standard input. Raises ParseError for bad ONNX text, and OpforgeError for the rest.
    Text without `positions` takes less memory, but cannot say where its parts or comments are.
    """
    return _read(name, decode_model, positions)


def read_whole(name: str, *, keep_comments: bool = False, lazy: bool = True) -> WholeModel:
    """For running or changing a model. Only with `keep_comments` can text say where its parts are.

    If `lazy`, the large initializers and Constants of a binary file stay in it, as references to
    external data. `weights` reads them on demand, and the writer puts them back.
    """
    stamp, location = None, Path(name).name
    with contextlib.suppress(OSError):
        if lazy and name != "-" and can_be_spelled(location) and not is_stream(Path(name)):
            stamp = Stamp.of(Path(name).stat())
    weights = weights_of(name, stamp)
    lazily = functools.partial(decode_with_references, location=location, load=weights.embed)
    file = _read(name, lazily if stamp else _decode_all, keep_comments)
    if file.form != "binary":
        weights = weights_of(name)
    model, document = as_model(file), file.document
    comments = comments_of(document) if document and keep_comments else Comments()
    return WholeModel(model, model if model is file.root else model.graph, comments, file, weights)


def as_model(file: ModelFile) -> ModelProto:
    """A graph by itself is copied into a model that has nothing else."""
    if isinstance(file.root, FunctionProto):
        hint = "put it after the main graph of a model, whose header has an `ir_version`"
        raise error_at(file.locate(()), "this is a function, not a model", hint)
    return ModelProto(graph=file.root) if isinstance(file.root, GraphProto) else file.root


def _read(name: str, decode: Callable[[Buffer], ModelProto], positions: bool) -> ModelFile:
    shown = shown_name(name)
    with contents(name) as data:
        form = form_of_content(data, shown)
        if form == "binary":
            try:
                return ModelFile(shown, _binary(data, shown, decode))
            except NoModel:
                # In a file that is named as text, the parser can point at the stray character.
                if form_of_name(name) != "text":
                    raise
        text = decoded(data, shown)
    del data
    if form in ("json", "textproto"):
        from opforge._onnx.io import protobuf_text

        return ModelFile(shown, protobuf_text.parse(text, form, shown), None, form)
    document = parse_document(text, shown, positions=positions)
    return ModelFile(shown, document.proto, document, "text")


@contextlib.contextmanager
def contents(name: str) -> Iterator[Buffer]:
    """A file's bytes, mapped where possible, so that what is skipped is never read."""
    if name == "-":
        yield files.read_standard_input(limits.TEXT_BYTES)
        return
    mapped = None
    path = Path(name)
    # Whatever cannot be mapped is left to the shared reader, which words the errors.
    with contextlib.suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= limits.TEXT_BYTES:
            with path.open("rb") as stream:
                mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    if mapped is None:
        yield files.read_bytes(path, limits.TEXT_BYTES)
    else:
        with mapped:
            yield mapped


def _decode_all(data: Buffer) -> ModelProto:
    with memoryview(data) as view:
        # protobuf takes a view, though its types say bytes.
        return ModelProto.FromString(cast("bytes", view))


def _binary(data: Buffer, name: str, decode: Callable[[Buffer], ModelProto]) -> ModelProto:
    if len(data) >= limits.MODEL_BYTES:
        message = f"it is larger than the limit of {limits.MODEL_BYTES // limits.MIB} MiB"
        hint = "protobuf cannot read a larger model: save it with external data"
        raise error_at(Location(name), message, hint)
    try:
        model = decode(data)
    except DecodeError:
        raise no_model(name, ", or it is cut short, damaged or nested too deeply") from None
    if not model.HasField("graph"):
        raise no_model(name, ", or it is cut short: it has no graph")
    return model
