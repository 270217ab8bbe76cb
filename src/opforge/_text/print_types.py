"""Prints types, and names with types."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._text import fields
from opforge._text.decimals import write_integer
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
from opforge._text.layout import Item, Page
from opforge._text.print_notes import write_notes
from opforge._text.syntax import DEEPEST_TYPE, DEPTH_HINT, DTYPE_NAMES, TOO_DEEP, TYPE_WORDS, Path
from opforge._text.wire import Message, bit

_KINDS_OF_TYPE: Final = (
    *(Type.TENSOR_TYPE, Type.SEQUENCE_TYPE, Type.MAP_TYPE),
    *(Type.OPTIONAL_TYPE, Type.SPARSE_TENSOR_TYPE, Type.OPAQUE_TYPE),
)
_DTYPE_WORDS: Final = {code: name.encode() for code, name in DTYPE_NAMES.items()}


def too_deep() -> OpforgeError:
    return OpforgeError(Diagnostic(f"cannot print it: {TOO_DEEP}", hint=DEPTH_HINT))


def has_text(type_: Message) -> bool:
    """Whether the grammar has a word for the type. If so, the cursor is on its kind."""
    return type_.find(Type.TENSOR_TYPE) or any(type_.find(tag) for tag in _KINDS_OF_TYPE)


def _is_exact(type_: Message, depth: i64) -> bool:
    """Whether the type's text says it all."""
    if depth > DEEPEST_TYPE:
        raise too_deep()
    if not has_text(type_):
        return False
    kind, inner, is_exact = type_.tag, type_.inner(), not type_.find_filled(Type.DENOTATION)
    if kind == Type.TENSOR_TYPE or kind == Type.SPARSE_TENSOR_TYPE:
        if inner.find(TensorType.SHAPE):
            shape = Message(inner.data, inner.start, inner.end)
            while shape.next(Shape.DIM):
                if _is_denoted(Message(shape.data, shape.start, shape.end)):
                    return False
        return is_exact and inner.integer(TensorType.ELEM_TYPE) in DTYPE_NAMES
    if kind == Type.OPAQUE_TYPE:
        return is_exact
    if kind == Type.MAP_TYPE and inner.integer(MapType.KEY_TYPE) not in DTYPE_NAMES:
        is_exact = False
    if inner.find(MapType.VALUE_TYPE if kind == Type.MAP_TYPE else SequenceType.ELEM_TYPE):
        return _is_exact(inner.inner(), depth + 2) and is_exact
    return is_exact


def _is_denoted(dimension: Message) -> bool:
    while dimension.step():
        if dimension.tag == Dimension.DENOTATION:
            return dimension.end > dimension.start
    return False


def write_dtype(page: Page, code: int) -> None:
    page.put(_DTYPE_WORDS.get(code, b"undefined"))


def _write_type(page: Page, type_: Message) -> None:
    if not has_text(type_):
        return
    kind, inner = type_.tag, type_.inner()
    if kind == Type.TENSOR_TYPE:
        _write_tensor_type(page, inner)
        return
    if kind == Type.SPARSE_TENSOR_TYPE:
        page.put(b"sparse_tensor(")
        _write_tensor_type(page, inner)
    elif kind == Type.OPAQUE_TYPE:
        _write_opaque_type(page, inner)
    elif kind == Type.MAP_TYPE:
        page.put(b"map(")
        write_dtype(page, inner.integer(MapType.KEY_TYPE))
        value = inner.child(MapType.VALUE_TYPE)
        page.put(b", " if has_text(value) else b",")
        _write_type(page, value)
    else:
        page.put(b"seq(" if kind == Type.SEQUENCE_TYPE else b"optional(")
        _write_type(page, inner.child(SequenceType.ELEM_TYPE))
    page.put(b")")


def _write_tensor_type(page: Page, type_: Message) -> None:
    write_dtype(page, type_.integer(TensorType.ELEM_TYPE))
    if not type_.find(TensorType.SHAPE):
        page.put(b"[]")
        return
    shape, is_scalar = Message(type_.data, type_.start, type_.end), True
    while shape.next(Shape.DIM):
        page.put(b"[" if is_scalar else b", ")
        dimension, is_scalar = Message(shape.data, shape.start, shape.end), False
        dimension.step()
        if dimension.tag == Dimension.DIM_VALUE:
            write_integer(page.buffer, dimension.value)
        elif dimension.tag == Dimension.DIM_PARAM:
            page.spelled(dimension.data, dimension.start, dimension.end)
        else:
            page.put(b"?")
    if not is_scalar:
        page.put(b"]")


def _write_opaque_type(page: Page, type_: Message) -> None:
    page.put(b"opaque(")
    has_name = type_.find(OpaqueType.NAME)
    if type_.find(OpaqueType.DOMAIN):
        page.dotted(type_, OpaqueType.DOMAIN)
        page.put(b", " if has_name else b",")
    if has_name:
        page.dotted(type_, OpaqueType.NAME)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class TypeItem(Item):
    def __init__(self, path: Path, type_: Message, depth: i64) -> None:
        self.path = path
        self.type = type_
        self.is_exact = _is_exact(type_, depth)

    def write_notes(self, page: Page, indent: i64) -> None:
        if not self.is_exact:
            write_notes(page, self.type, fields.TYPE, 0, indent)

    def write(self, page: Page, indent: i64) -> bool:
        _write_type(page, self.type)
        return True


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class ValueItem(Item):
    def __init__(self, path: Path, info: Message, depth: i64) -> None:
        self.path = path
        self.info = info
        self.type = info.child(ValueInfo.TYPE)
        self.is_exact = _is_exact(self.type, depth + 1)

    def write_notes(self, page: Page, indent: i64) -> None:
        shown = bit(ValueInfo.NAME)
        if self.is_exact:
            shown |= bit(ValueInfo.TYPE)
        write_notes(page, self.info, fields.VALUE_INFO, shown, indent)

    def write(self, page: Page, indent: i64) -> bool:
        if has_text(self.type):
            _write_type(page, self.type)
            page.put(b" ")
            page.name(self.info, ValueInfo.NAME)
            return True
        return NameItem(self.path, self.info.string(ValueInfo.NAME), True).write(page, indent)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class NameItem(Item):
    """A name alone. That of a value needs quotes where it could be taken for a type."""

    def __init__(self, path: Path, name: str, is_value: bool) -> None:
        self.path = path
        self.name = name.encode()
        self.needs_quotes = is_value and name in TYPE_WORDS

    def write(self, page: Page, indent: i64) -> bool:
        if self.needs_quotes:
            page.quoted(self.name, 0, len(self.name))
        else:
            page.spelled(self.name, 0, len(self.name))
        return True
