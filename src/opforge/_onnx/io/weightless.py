"""Decodes a binary model without reading its weights, by stepping over them in the wire format."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from opforge._base.limits import MIB, NESTING
from opforge._onnx.io.references import Tensors, is_left_inside, may_be_sizes, refer_inside
from opforge._onnx.io.wire import Buffer, Field, field_start, long_fields
from opforge._text.protos import ModelProto, TensorProto
from opforge._text.storage import DATA_FIELDS, DATA_TAGS, STORAGE, raw_size

# A smaller field is copied whole, which is quicker than looking inside it.
_LARGE = 2049
_TENSOR = TensorProto.DESCRIPTOR.full_name
_DATA_NAMES = {TensorProto.DESCRIPTOR.fields_by_name[name].number: name for name in DATA_FIELDS}
_SKIPPED = "opforge.skipped"
_WIDTHS = {"raw_data": 1, "float_data": 4, "double_data": 8}
_CONTINUING = bytes(range(128, 256))


def decode_model(data: Buffer) -> ModelProto:
    """Large tensors keep their name, dtype and shape, and have no data. Raises DecodeError.

    `skipped_data` tells what they had.
    """
    return _decoded(data, _with_notes)


def decode_with_references(
    data: Buffer, location: str, load: Callable[[TensorProto], None]
) -> ModelProto:
    """Large tensors become external data in the file itself, whose name is `location`.

    Those that cannot be external go to `load`.
    """
    made: list[TensorProto] = []
    model = _decoded(data, functools.partial(_as_reference, location, made))
    plain = [t for t in model.graph.initializer if is_left_inside(t) and not may_be_sizes(t)]
    # Finding the others takes a pass over all nodes, which most models can do without.
    if len(plain) != len(made):
        tensors = Tensors(model)
        left = [stored for stored in tensors.all if is_left_inside(stored.tensor)]
        if len(left) != len(made):
            # One lies where a valid model has no tensors, and the writer would not put it back.
            return ModelProto.FromString(data[:])
        for stored in left:
            if not tensors.can_be_external(stored):
                load(stored.tensor)
    return model


def skipped_data(tensor: TensorProto) -> list[tuple[str, int]]:
    """The field and the size in bytes of each piece of data that was stepped over."""
    return [(note[1], int(note[2])) for note in _notes(tensor)]


def skipped_items(tensor: TensorProto) -> list[tuple[str, int]]:
    """The same, with the number of values in place of the bytes, except in `raw_data`."""
    return [(note[1], int(note[3])) for note in _notes(tensor)]


def _notes(tensor: TensorProto) -> Iterator[re.Match[str]]:
    texts = (str(entry.value) for entry in tensor.external_data if entry.key == _SKIPPED)
    return filter(None, (re.fullmatch(r"(\w+) (\d{1,19}) (\d{1,19})", text) for text in texts))


def _decoded(data: Buffer, lighten: Callable[[Buffer, Field], bytes]) -> ModelProto:
    def strip(start: int, end: int, descriptor: Any, depth: int) -> list[slice | bytes]:
        """What to keep: slices of the file, and new bytes. They are copied once, at the end."""
        pieces: list[slice | bytes] = []
        for field in long_fields(data, start, end, _LARGE):
            known = descriptor.fields_by_number.get(field.number)
            if not known or not known.message_type or depth >= 2 * NESTING:
                continue
            if known.message_type.full_name == _TENSOR:
                inner: list[slice | bytes] = [lighten(data, field)]
            else:
                inner = strip(field.body, field.end, known.message_type, depth + 1)
            size = sum(
                len(one) if isinstance(one, bytes) else one.stop - one.start for one in inner
            )
            pieces += [slice(start, field.start), field_start(field.number, size), *inner]
            start = field.end
        return [*pieces, slice(start, end)]

    kept = strip(0, len(data), ModelProto.DESCRIPTOR, 0)
    with memoryview(data) as view:
        stripped = b"".join(one if isinstance(one, bytes) else view[one] for one in kept)
    return ModelProto.FromString(stripped)


def _parted(data: Buffer, tensor: Field) -> tuple[TensorProto, list[Field]]:
    """A tensor without its large pieces of data, and those pieces."""
    fields = long_fields(data, tensor.body, tensor.end, _LARGE)
    pieces = [field for field in fields if field.number in _DATA_NAMES]
    starts = [tensor.body, *(piece.end for piece in pieces)]
    ends = [*(piece.start for piece in pieces), tensor.end]
    rest = b"".join(data[start:end] for start, end in zip(starts, ends, strict=True))
    return TensorProto.FromString(rest), pieces


def _with_notes(data: Buffer, field: Field) -> bytes:
    tensor, pieces = _parted(data, field)
    for piece in pieces:
        name = _DATA_NAMES[piece.number]
        note = f"{name} {piece.end - piece.body} {_count(data, piece, name)}"
        tensor.external_data.add(key=_SKIPPED, value=note)
    return tensor.SerializeToString()


def _count(data: Buffer, piece: Field, name: str) -> int:
    if name == "string_data":
        return 1
    if name in _WIDTHS:
        return (piece.end - piece.body) // _WIDTHS[name]
    # A packed integer ends at its first byte below 128.
    parts = (data[at : min(at + MIB, piece.end)] for at in range(piece.body, piece.end, MIB))
    return sum(len(bytes(part).translate(None, _CONTINUING)) for part in parts)


def _as_reference(location: str, made: list[TensorProto], data: Buffer, field: Field) -> bytes:
    tensor, pieces = _parted(data, field)
    if len(pieces) != 1 or not _is_as_external(tensor, pieces[0]):
        return data[field.body : field.end]
    number, _, body, end = pieces[0]
    refer_inside(tensor, location, body, end - body, _DATA_NAMES[number])
    made.append(tensor)
    return tensor.SerializeToString()


def _is_as_external(tensor: TensorProto, piece: Field) -> bool:
    """Whether the piece is all of the tensor's data, laid out as in a data file.

    Packed floats are. Packed integers have a varying width.
    """
    if piece.end - piece.body != raw_size(tensor) or tensor.data_location or tensor.external_data:
        return False
    if any(field.name in DATA_FIELDS for field, _ in tensor.ListFields()):
        return False
    name, storage = _DATA_NAMES[piece.number], STORAGE[tensor.data_type]
    return name == "raw_data" or (storage.is_float and storage.tag == DATA_TAGS[name])
