"""The forms that a model's file can have: by its content for reading, and its name for writing."""

import re
from pathlib import Path

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.files import decode_verbatim
from opforge._onnx.io.wire import Buffer
from opforge._text.document import is_binary
from opforge._text.protos import ModelProto

# The extensions of `onnx.save`, and `.txt`.
SUFFIXES = {
    "binary": (".onnx", ".pb"),
    "text": (".onnxtxt", ".onnxtext", ".txt"),
    "json": (".json", ".onnxjson"),
    "textproto": (".textproto", ".txtpb", ".pbtxt", ".prototxt"),
}
FORM_BY_SUFFIX = {suffix: form for form, suffixes in SUFFIXES.items() for suffix in suffixes}
LFS_HINT = "run `git lfs pull`"

_FIELDS = "|".join(ModelProto.DESCRIPTOR.fields_by_name)
_OPENING = re.compile(rf"(?>(?:\s|#.*)*)(?:(?P<json>\{{)|(?P<textproto>(?:{_FIELDS})\s*[:{{]))")
# Any ONNX text with a graph has one, whatever its encoding.
_ARROW = re.compile(rb"=\0*>")


class NoModel(OpforgeError):
    pass


def no_model(name: str, reason: str, hint: str = "") -> NoModel:
    return NoModel(Diagnostic(f"this is not an ONNX model{reason}", Location(name), hint=hint))


def is_lfs_pointer(start: bytes) -> bool:
    return start.startswith(b"version https://git-lfs")


def form_of_name(name: str) -> str | None:
    return FORM_BY_SUFFIX.get(Path(name).suffix.lower())


def form_to_write(target: str, chosen: str | None, otherwise: str) -> str:
    """The form that the user chose, or else the one that the extension names."""
    if not chosen and target.lower().endswith(".ort"):
        hint = "write a .onnx file, and give it to onnxruntime.tools.convert_onnx_models_to_ort"
        raise error_at(Location(target), "only ONNX Runtime writes its .ort format", hint)
    return chosen or form_of_name(target) or otherwise


def form_of_content(data: Buffer, name: str) -> str:
    """Raises OpforgeError for a file that is known to be something else."""
    start, named = data[:65536], form_of_name(name)
    if is_lfs_pointer(start):
        raise no_model(name, ": it is a Git LFS pointer", LFS_HINT)
    if start[4:8] == b"ORTM" and is_binary(start):
        hint = "use the .onnx file that it was made from"
        raise no_model(name, ": it is in ONNX Runtime's own .ort format", hint)
    if start.startswith(b"PK\3\4"):
        hint = "only `impact` and `inspect` take a .pt2 of torch.export, and only from a file"
        raise no_model(name, ": it is a zip archive", hint)
    if start[4:6] == b"ET" and start[6:8].isdigit() and is_binary(start[:64]):
        hint = "give `impact` or `inspect` the .pt2 that it was made from"
        raise no_model(name, ": it is a .pte program of ExecuTorch", hint)
    if not start and named != "text":
        raise no_model(name, ": the file is empty")
    if is_binary(start[:64]):
        return "binary"
    # A header that lacks its `<` would pass for protobuf's text format.
    if Path(name).suffix.lower() in (".onnxtxt", ".onnxtext"):
        return "text"
    if opening := _OPENING.match(decode_verbatim(start, name, errors="replace")):
        return str(opening.lastgroup)
    if named in (None, "text") or _ARROW.search(data):
        return "text"
    if named == "binary":
        raise no_model(name, "")
    return named
