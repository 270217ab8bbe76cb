"""The productions for types, and for a name with a type."""

import re

from onnx import TypeProto, ValueInfoProto

from opforge._base.diagnostics import suggest
from opforge._text.numbers import INT64, number
from opforge._text.scanner import NUMBER, WORD, Mistake, Scanner, shown
from opforge._text.syntax import (
    DEPTH_HINT,
    DTYPES,
    TOO_DEEP,
    TYPE_LEVELS,
    TYPE_WORDS,
    Path,
    too_deep,
)

# What numpy, PyTorch and ONNX's operator pages call them.
_OTHER_NAMES = {
    "float32": "float",
    "float64": "double",
    "half": "float16",
    "int": "int64",
    "long": "int64",
    "str": "string",
    "boolean": "bool",
    "sequence": "seq",
}
_SHAPED = re.compile(r'\w++\[(?:[^]"#]++|"[^"\\]*+")*+\]').match
_ENDS_A_NAME = (",", ")", ">", "=", "")


def unknown_type(scanner: Scanner) -> Exception:
    word = scanner.token
    if scanner.kind != WORD:
        return scanner.unexpected("a type")
    if word == "tensor":
        hint = "a tensor type is its element type and its shape, such as `float[2, N]`"
    else:
        hint = suggest(_OTHER_NAMES.get(word, word), TYPE_WORDS)
    return Mistake(scanner.start, f"unknown type {shown(word)}", hint)


def type_(scanner: Scanner, proto: TypeProto, path: Path) -> None:
    if too_deep(path, TYPE_LEVELS):
        raise scanner.stop(scanner.start, TOO_DEEP, DEPTH_HINT)
    word = scanner.token
    if word in DTYPES:
        return _remembered_tensor_type(scanner, proto)
    if word not in TYPE_WORDS:
        raise unknown_type(scanner)
    scanner.advance()
    scanner.expect("(", f"after `{word}`")
    if word == "sparse_tensor":
        _tensor_type(scanner, proto.sparse_tensor_type)
    elif word == "opaque":
        _opaque_type(scanner, proto.opaque_type)
    elif word == "map":
        proto.map_type.SetInParent()
        if key := dtype(scanner):
            proto.map_type.key_type = key
        scanner.expect(",", "after the key type")
        if scanner.token != ")":
            type_(scanner, proto.map_type.value_type, (*path, "map_type", "value_type"))
    else:
        field = "sequence_type" if word == "seq" else "optional_type"
        getattr(proto, field).SetInParent()
        if scanner.token != ")":
            type_(scanner, getattr(proto, field).elem_type, (*path, field, "elem_type"))
    return scanner.expect(")")


def dtype(scanner: Scanner) -> int:
    if scanner.token in DTYPES:
        return DTYPES[scanner.advance()]
    if scanner.token in TYPE_WORDS:
        raise scanner.unexpected("an element type such as `float`")
    raise unknown_type(scanner)


Shape = list[int | str | None] | None


def shape(scanner: Scanner) -> Shape:
    """No brackets mean a scalar, and empty ones an unknown rank."""
    if scanner.token != "[":
        return []
    return [_dimension(scanner) for _ in scanner.items("]")] or None


def _dimension(scanner: Scanner) -> int | str | None:
    if scanner.kind == NUMBER:
        return int(number(scanner, INT64))
    return None if scanner.accept("?") else scanner.name("a size, a name or `?`")


def _remembered_tensor_type(scanner: Scanner, proto: TypeProto) -> None:
    """A model has few distinct types, so each is parsed once."""
    outline = _SHAPED(scanner.text, scanner.start)
    if outline and (wire := scanner.types.get(outline[0])):
        proto.MergeFromString(wire)
        return scanner.seek(outline.end())
    remarks = scanner.remarks
    _tensor_type(scanner, proto.tensor_type)
    if outline and scanner.remarks == remarks:
        scanner.types.keep(outline[0], proto.SerializePartialToString())
    return None


def _tensor_type(scanner: Scanner, proto: TypeProto.Tensor | TypeProto.SparseTensor) -> None:
    fill_tensor_type(proto, dtype(scanner), shape(scanner))


def fill_tensor_type(
    proto: TypeProto.Tensor | TypeProto.SparseTensor, code: int, dims: Shape
) -> None:
    proto.SetInParent()
    if code:
        proto.elem_type = code
    if dims is None:
        return
    proto.shape.SetInParent()
    add = proto.shape.dim.add
    for dim in dims:
        if isinstance(dim, int):
            add(dim_value=dim)
        else:
            add(dim_param=dim)


def _opaque_type(scanner: Scanner, proto: TypeProto.Opaque) -> None:
    proto.SetInParent()
    if scanner.token == ")":
        return
    first = _dotted_name(scanner)
    if not scanner.accept(","):
        proto.name = first
        return
    proto.domain = first
    if scanner.token != ")":
        proto.name = _dotted_name(scanner)


def _dotted_name(scanner: Scanner) -> str:
    parts = [scanner.name("a name")]
    while scanner.accept("."):
        parts.append(scanner.name("a name after `.`"))
    return ".".join(parts)


def value_info(scanner: Scanner, info: ValueInfoProto, path: Path) -> None:
    if scanner.kind == WORD and (following := scanner.peek()) not in _ENDS_A_NAME:
        word = scanner.token
        if word in TYPE_WORDS or word in _OTHER_NAMES or following in ("[", "("):
            type_(scanner, info.type, (*path, "type"))
        elif following.isidentifier() and suggest(word, TYPE_WORDS):
            raise unknown_type(scanner)
    info.name = scanner.name("a name")
