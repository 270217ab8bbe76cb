"""Prints what holds no graph: numbers, strings, types and tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from onnx import StringStringEntryProto, TensorProto, TypeProto

from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._text.layout import STEP, WIDTH, Text, joined
from opforge._text.storage import DATA_FIELDS, Array, filled_field, listed_numbers
from opforge._text.syntax import (
    DEPTH_HINT,
    DTYPE_NAMES,
    TOO_DEEP,
    TYPE_LEVELS,
    Path,
    is_identifier,
    quoted,
    spelled,
    spelled_with_dots,
    too_deep,
)

# A list of values stays on its line up to this length.
SHORT = 72
# Longer lists go without spaces, which would add half to the time that weights take.
_SPACED = 256
# Still longer ones go without indentation, which would add a twentieth to the size of a model.
_INDENTED = 16_384
_LINES_AT_ONCE = 1024
_NUMPY = orjson.OPT_SERIALIZE_NUMPY
_ROW = WIDTH - 4


def check_depth(path: Path, levels_below: int) -> None:
    if too_deep(path, levels_below):
        raise OpforgeError(Diagnostic(f"cannot print it: {TOO_DEEP}", hint=DEPTH_HINT))


def float_text(value: float) -> str:
    """The shortest decimal that reads back as this float32."""
    if math.isfinite(value):
        return orjson.dumps(np.float32(value), option=_NUMPY).decode()
    return _non_finite(value)


def _non_finite(value: float) -> str:
    return ("-" if math.copysign(1, value) < 0 else "") + ("inf" if math.isinf(value) else "nan")


def has_nan_payload(values: Array) -> bool:
    """Whether `nan` and `-nan` would lose bits."""
    if values.dtype.kind != "f" or not (is_nan := np.isnan(values)).any():
        return False
    nans = values[is_nan]
    return bool(np.abs(nans).tobytes() != np.full_like(nans, np.nan).tobytes())


def commas(values: Array) -> str:
    text = orjson.dumps(values, option=_NUMPY).decode()[1:-1]
    if "n" not in text:
        return text
    # JSON has only null for these.
    odd = [_non_finite(value) for value in values[~np.isfinite(values)].tolist()]
    return text.replace("null", "%s") % tuple(odd)


def number_list(brackets: str, values: Array, indent: str, row: int = 0) -> Text:
    """Wraps a long list, by the tensor's own rows where they fit."""
    if not (values.dtype.isnative and values.flags.aligned):
        values = values.astype(values.dtype.newbyteorder("="))
    if values.size <= _SPACED:
        return word_list(brackets, commas(values).split(",") if values.size else [], indent, row)
    if values.dtype.kind == "f":
        per_line = 32 // values.dtype.itemsize
    else:
        per_line = _ROW // (1 + max(len(str(values.min())), len(str(values.max()))))
    step = per_line * _LINES_AT_ONCE
    newline = f"\n{indent}{STEP}" if values.size <= _INDENTED else "\n"
    text: list[Text] = [brackets[0]]
    for start in range(0, values.size, step):
        text += "," if start else "", _lines(values[start : start + step], per_line, newline)
    return [text, f"\n{indent}{brackets[1]}"]


def _lines(values: Array, per_line: int, newline: str) -> str:
    whole = values.size - values.size % per_line
    # JSON's brackets around each row mark where the lines break.
    rows = orjson.dumps(values[:whole].reshape(-1, per_line), option=_NUMPY)
    if whole and b"n" not in rows:
        broken = rows.replace(b"]", b"").replace(b"[", newline.encode())
        text = str(memoryview(broken)[len(newline) :], "ascii")
        return f"{text},{newline}{commas(values[whole:])}" if whole < values.size else text
    words = commas(values).split(",")
    lines = (words[start : start + per_line] for start in range(0, len(words), per_line))
    return ",".join([newline + ",".join(line) for line in lines])


def word_list(brackets: str, words: Sequence[str], indent: str, row: int = 0) -> Text:
    opener, closer = brackets[0], brackets[1]
    line = ", ".join(words)
    if len(line) <= SHORT or len(words) == 1:
        return f"{opener}{line}{closer}"
    fitting = max(1, _ROW // (2 + max(map(len, words))))
    per_line = row if 1 < row <= fitting else fitting
    newline = f"\n{indent}{STEP}"
    lines = (words[start : start + per_line] for start in range(0, len(words), per_line))
    return [opener, ",".join([newline + ", ".join(line) for line in lines]), f"\n{indent}{closer}"]


def string_words(values: Sequence[bytes]) -> tuple[list[str], bool]:
    """The quoted strings, and whether they are exact: text cannot show what is not UTF-8."""
    try:
        return list(map(quoted, values)), True
    except UnicodeDecodeError:
        return [quoted(value.decode(errors="replace")) for value in values], False


def entry_words(entries: Sequence[StringStringEntryProto]) -> list[str]:
    return [f"{quoted(entry.key)}: {quoted(entry.value)}" for entry in entries]


def type_text(proto: TypeProto, path: Path) -> tuple[str, bool]:
    """The type, or "" where the grammar has no word for it; and whether that says it all."""
    check_depth(path, TYPE_LEVELS)
    match proto.WhichOneof("value"):
        case "tensor_type":
            text, exact = _tensor_type(proto.tensor_type)
        case "sparse_tensor_type":
            inner, exact = _tensor_type(proto.sparse_tensor_type)
            text = f"sparse_tensor({inner})"
        case "sequence_type":
            inner, exact = _inner_type(proto.sequence_type, "elem_type", path)
            text = f"seq({inner})"
        case "optional_type":
            inner, exact = _inner_type(proto.optional_type, "elem_type", path)
            text = f"optional({inner})"
        case "map_type":
            inner, exact = _inner_type(proto.map_type, "value_type", path)
            key = proto.map_type.key_type
            text = f"map({DTYPE_NAMES.get(key, 'undefined')}, {inner}".rstrip() + ")"
            exact = exact and key in DTYPE_NAMES
        case "opaque_type":
            text, exact = _opaque_type(proto.opaque_type), True
        case _:
            text, exact = "", False
    return text, exact and not proto.denotation


def _inner_type(
    outer: TypeProto.Sequence | TypeProto.Optional | TypeProto.Map, field: str, path: Path
) -> tuple[str, bool]:
    if not outer.HasField(field):
        return "", True
    return type_text(getattr(outer, field), (*path, "value", field))


def _tensor_type(proto: TypeProto.Tensor | TypeProto.SparseTensor) -> tuple[str, bool]:
    name = DTYPE_NAMES.get(proto.elem_type)
    exact = name is not None
    if not proto.HasField("shape"):
        return f"{name or 'undefined'}[]", exact
    words = []
    for dim in proto.shape.dim:
        which = dim.WhichOneof("value")
        if which == "dim_value":
            words.append(str(dim.dim_value))
        else:
            words.append(spelled(dim.dim_param) if which else "?")
        exact = exact and not dim.denotation
    return _shaped(name or "undefined", words), exact


def _shaped(dtype: str, dims: Sequence[str]) -> str:
    return f"{dtype}[{', '.join(dims)}]" if dims else dtype


def _opaque_type(proto: TypeProto.Opaque) -> str:
    name = spelled_with_dots(proto.name) if proto.HasField("name") else ""
    if proto.HasField("domain"):
        return f"opaque({spelled_with_dots(proto.domain)}, {name}".rstrip() + ")"
    return f"opaque({name})"


def tensor_name(tensor: TensorProto) -> str:
    """Outside a graph's initializers, onnx cannot read a quoted name."""
    return tensor.name if is_identifier(tensor.name) else ""


def tensor_text(tensor: TensorProto, name: str, indent: str) -> tuple[Text, set[str]]:
    """The tensor under an already spelled name, and the fields that this leaves out."""
    fields = {field.name: value for field, value in tensor.ListFields()}
    dims = tensor.dims[:]
    dtype = DTYPE_NAMES.get(tensor.data_type)
    hidden = fields.keys() - {"dims", "data_type" if dtype else "", "name" if name else ""}
    head = _shaped(dtype or "undefined", list(map(str, dims))) + (f" {name}" if name else "")
    if fields.get("data_location") == TensorProto.EXTERNAL and "external_data" in fields:
        entries = ", ".join(entry_words(tensor.external_data))
        return f"{head} = [{entries}]", hidden - {"data_location", "external_data"}
    values, exact = _tensor_values(tensor, fields, dims, indent)
    text = joined(f"{head} = " if name else f"{head} ", values)
    return text, hidden - DATA_FIELDS if exact else hidden


def _tensor_values(
    tensor: TensorProto, fields: dict[str, Any], dims: list[int], indent: str
) -> tuple[Text, bool]:
    """Empty braces stand in for data that no literal can hold."""
    elements = math.prod(dims)
    row = dims[-1] if len(dims) > 1 else 0
    if tensor.data_type == TensorProto.STRING:
        if filled_field(fields) == "string_data" and len(tensor.string_data) == elements:
            words, exact = string_words(tensor.string_data)
            return word_list("{}", words, indent, row), exact
    elif (values := listed_numbers(tensor, fields)) is not None:
        row = row if values.size == elements else 0
        return number_list("{}", values, indent, row), not has_nan_payload(values)
    return "{}", False
