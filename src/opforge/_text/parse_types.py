"""The productions for types, and for a name with a type."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from opforge._base.diagnostics import suggest
from opforge._text.fields import (
    Dimension,
    MapType,
    OpaqueType,
    SequenceType,
    Shape,
    TensorType,
    Type,
    ValueInfo,
)
from opforge._text.lists import Items
from opforge._text.numbers import INT64
from opforge._text.scanner import END_OF_TEXT, NUMBER, WORD, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.syntax import DEEPEST_TYPE, DEPTH_HINT, DTYPES, TOO_DEEP, TYPE_WORDS, Path
from opforge._text.wire import Writer

# What numpy, PyTorch and ONNX's operator pages call them.
_OTHER_NAMES: Final = {
    "float32": "float",
    "float64": "double",
    "half": "float16",
    "int": "int64",
    "long": "int64",
    "str": "string",
    "boolean": "bool",
    "sequence": "seq",
}


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Shaped:
    """A dtype and a shape, read before it is known whether they start a type or a tensor.

    `dims` is None for an unknown rank, and one of them for an unknown size.
    """

    def __init__(self, dtype: int, dims: list[int | str | None] | None) -> None:
        self.dtype = dtype
        self.dims = dims

    def write_type(self, out: Writer, tag: i64 = Type.TENSOR_TYPE) -> None:
        start = out.open(tag)
        if self.dtype:
            out.integer(TensorType.ELEM_TYPE, self.dtype)
        if self.dims is not None:
            shape = out.open(TensorType.SHAPE)
            for dim in self.dims:
                dimension = out.open(Shape.DIM)
                if isinstance(dim, int):
                    out.integer(Dimension.DIM_VALUE, dim)
                elif dim is not None:
                    out.string(Dimension.DIM_PARAM, dim)
                out.close(dimension)
            out.close(shape)
        out.close(start)


def unknown_type(scanner: Scanner) -> Mistake:
    word = scanner.token()
    if scanner.kind != WORD:
        return scanner.unexpected("a type")
    if word == "tensor":
        hint = "a tensor type is its element type and its shape, such as `float[2, N]`"
    else:
        hint = suggest(_OTHER_NAMES.get(word, word), TYPE_WORDS)
    return Mistake(scanner.start, f"unknown type {shown(word)}", hint)


def type_(scanner: Scanner) -> Shaped | None:
    """Returns the dtype and shape of a tensor type."""
    out, word = scanner.out, scanner.token()
    if out.depth > DEEPEST_TYPE:
        raise Mistake(scanner.start, TOO_DEEP, DEPTH_HINT)
    if word in DTYPES:
        found = shaped(scanner)
        found.write_type(out)
        return found
    if word not in TYPE_WORDS:
        raise unknown_type(scanner)
    scanner.advance()
    scanner.expect(ord("("), f"after `{word}`")
    if word == "sparse_tensor":
        shaped(scanner).write_type(out, Type.SPARSE_TENSOR_TYPE)
    elif word == "opaque":
        start = out.open(Type.OPAQUE_TYPE)
        _opaque_type(scanner)
        out.close(start)
    elif word == "map":
        start, key = out.open(Type.MAP_TYPE), _dtype(scanner)
        if key:
            out.integer(MapType.KEY_TYPE, key)
        scanner.expect(ord(","), "after the key type")
        _inner_type(scanner, MapType.VALUE_TYPE)
        out.close(start)
    else:
        start = out.open(Type.SEQUENCE_TYPE if word == "seq" else Type.OPTIONAL_TYPE)
        _inner_type(scanner, SequenceType.ELEM_TYPE)
        out.close(start)
    scanner.expect(ord(")"))
    return None


def _inner_type(scanner: Scanner, tag: i64) -> None:
    if scanner.kind != ord(")"):
        start = scanner.out.open(tag)
        type_(scanner)
        scanner.out.close(start)


def _dtype(scanner: Scanner) -> int:
    code = DTYPES.get(scanner.token(), -1)
    if code >= 0:
        scanner.advance()
        return code
    if scanner.token() in TYPE_WORDS:
        raise scanner.unexpected("an element type such as `float`")
    raise unknown_type(scanner)


def shaped(scanner: Scanner) -> Shaped:
    """No brackets mean a scalar, and empty ones an unknown rank."""
    dtype = _dtype(scanner)
    dims: list[int | str | None] = []
    if scanner.kind != ord("["):
        return Shaped(dtype, dims)
    items = Items(scanner, ord("]"))
    while items.next():
        if scanner.kind == NUMBER:
            dims.append(INT64.read(scanner))
        else:
            dims.append(None if scanner.accept(ord("?")) else scanner.name("a size, a name or `?`"))
    return Shaped(dtype, dims if dims else None)


def _opaque_type(scanner: Scanner) -> None:
    if scanner.kind == ord(")"):
        return
    first = _dotted_name(scanner)
    if not scanner.accept(ord(",")):
        scanner.out.string(OpaqueType.NAME, first)
        return
    scanner.out.string(OpaqueType.DOMAIN, first)
    if scanner.kind != ord(")"):
        scanner.out.string(OpaqueType.NAME, _dotted_name(scanner))


def _dotted_name(scanner: Scanner) -> str:
    parts = [scanner.name("a name")]
    while scanner.accept(ord(".")):
        parts.append(scanner.name("a name after `.`"))
    return ".".join(parts)


def starts_with_type(scanner: Scanner) -> bool:
    """Whether the value that is declared here has a type before its name."""
    if scanner.kind != WORD:
        return False
    following = scanner.peek()
    if following in (ord(","), ord(")"), ord(">"), ord("="), END_OF_TEXT):
        return False
    word = scanner.token()
    if following == ord("[") or following == ord("(") or word in TYPE_WORDS or word in _OTHER_NAMES:
        return True
    is_word = following == WORD or (following > 0 and chr(following).isidentifier())
    if is_word and suggest(word, TYPE_WORDS):
        raise unknown_type(scanner)
    return False


def value_type(scanner: Scanner, path: Path) -> Shaped | None:
    first, start = scanner.start, scanner.out.open(ValueInfo.TYPE)
    found = type_(scanner)
    scanner.out.close(start)
    scanner.mark_detail(path, first, "type")
    return found
