"""The productions for tensor literals and external data."""

from typing import Final

from mypy_extensions import i64

from opforge._text import numbers
from opforge._text.fields import EXTERNAL, TENSOR, Entry, Tensor
from opforge._text.lists import Items
from opforge._text.numbers import Integers, NumberKind, write_numbers
from opforge._text.parse_notes import Notes, apply_notes
from opforge._text.parse_types import Shaped
from opforge._text.scanner import QUOTED, Mistake, Scanner
from opforge._text.source import shown
from opforge._text.storage import DATA_FIELDS, STORAGE, Storage, pack, storage_of
from opforge._text.syntax import DTYPE_NAMES, STRING_DTYPE, Path
from opforge._text.wire import Message, varints, written_since

# As 16 bits, any smaller integer is a subnormal float16 or a bfloat16 under 1e-35.
_SUSPICIOUS_BITS: Final = 1024
_MORE_THAN_ANY_TENSOR: Final = 1 << 64


def name_and_data(
    scanner: Scanner, shaped: Shaped, start: i64, notes: Notes | None, path: Path
) -> None:
    """What follows the type of a tensor that is not an initializer."""
    name, first = "", scanner.start
    if scanner.at_name():
        name = scanner.name("a name")
        scanner.mark_detail(path, first, "name")
    scanner.accept(ord("="))
    tensor(scanner, shaped, name, start, notes)


def tensor(scanner: Scanner, shaped: Shaped, name: str, start: i64, notes: Notes | None) -> None:
    """Writes a tensor whose values come next. `start` is where its type stands."""
    out, opened = scanner.out, scanner.start
    first, elements = out.size(), _write_dims(scanner, shaped, start)
    out.integer(Tensor.DATA_TYPE, shaped.dtype)
    out.string(Tensor.NAME, name)
    if scanner.kind == ord("["):
        _external_data(scanner)
    elif scanner.kind in (ord(","), ord(">"), ord(")")):
        raise Mistake(opened, "the tensor's values are missing", "list them in braces: `{1, 2}`")
    elif scanner.kind != ord("{"):
        raise scanner.unexpected("the tensor's values in `{ }`")
    elif notes is not None and scanner.peek() == ord("}"):
        scanner.advance()
        scanner.advance()
        proto = apply_notes(scanner, notes, TENSOR, first, name)
        if proto is None or not any(getattr(proto, f) for f in [*DATA_FIELDS, "data_location"]):
            _check_count(scanner, opened, 0, elements)
        return
    else:
        _literal(scanner, shaped.dtype, elements)
    if notes is not None:
        apply_notes(scanner, notes, TENSOR, first, name)


def _write_dims(scanner: Scanner, shaped: Shaped, start: i64) -> int:
    """Returns the count of elements."""
    problem = "a tensor with values needs a size of 0 or more for every dimension"
    if shaped.dims is None:
        raise Mistake(start, problem)
    elements = 1
    for dim in shaped.dims:
        if not isinstance(dim, int) or dim < 0:
            raise Mistake(start, problem)
        scanner.out.integer(Tensor.DIMS, dim)
        elements *= dim
        # The product of very many dimensions would take long, and make a message too long.
        if len(shaped.dims) >= 8:
            elements = min(elements, _MORE_THAN_ANY_TENSOR)
    return elements


def _external_data(scanner: Scanner) -> None:
    if scanner.peek() not in (QUOTED, ord('"'), ord("'")):
        hint = 'square brackets are for external data: ["location": "weights.bin"]'
        raise Mistake(scanner.start, "a tensor's values go in braces: `{1, 2}`", hint)
    scanner.out.integer(Tensor.DATA_LOCATION, EXTERNAL)
    string_pairs(scanner, Tensor.EXTERNAL_DATA)


def string_pairs(scanner: Scanner, tag: i64) -> None:
    out, items = scanner.out, Items(scanner, ord("]"))
    seen: set[str] = set()
    while items.next():
        key = scanner.string("a key in double quotes")
        if key in seen:
            scanner.report(items.start, f"the key {shown(key)} is given twice")
        seen.add(key)
        scanner.expect(ord(":"), "after the key")
        entry = out.open(tag)
        out.string(Entry.KEY, key)
        scanner.write_string(Entry.VALUE)
        out.close(entry)


def _check_count(scanner: Scanner, opened: i64, given: int, needed: int, hint: str = "") -> bool:
    if given != needed:
        values = "1 value" if needed == 1 else f"{needed} values"
        scanner.report(opened, f"the shape needs {values}, but {given} given", hint)
    return given == needed


def _literal(scanner: Scanner, dtype: int, elements: int) -> None:
    out, opened, storage = scanner.out, scanner.start, storage_of(dtype)
    if storage is None:
        items, count = Items(scanner, ord("}")), 0
        while items.next():
            if dtype != STRING_DTYPE:
                message = f"a tensor of type {DTYPE_NAMES[dtype]} cannot list its values"
                raise Mistake(opened, message)
            scanner.write_string(Tensor.STRING_DATA)
            count += 1
        _check_count(scanner, opened, count, elements)
        return
    start = out.open(storage.tag)
    if storage.small_float and not numbers.only_integers_follow(scanner):
        _small_floats(scanner, storage, elements)
    elif storage.elements_per_number > 1:
        _packed(scanner, storage, _LISTED[dtype], elements)
    else:
        count = write_numbers(scanner, "}", _LISTED[dtype])
        pairs = storage.numbers_per_element > 1
        hint = "a complex element is two values: real, then imaginary" if pairs else ""
        _check_count(scanner, opened, count, storage.count(elements), hint)
        if storage.small_float and storage.size == 2:
            _warn_of_bits(scanner, opened, written_since(out.buffer, start), storage.small_float)
    out.close(start)


def _small_floats(scanner: Scanner, storage: Storage, elements: int) -> None:
    """Decimals, which are stored as their bit patterns."""
    from opforge._text import arrays

    out, opened, start = scanner.out, scanner.start, scanner.out.size()
    count = write_numbers(scanner, "}", numbers.small_floats(storage.name, storage.small_float))
    doubles = out.take(start)
    if _check_count(scanner, opened, count, elements):
        patterns: list[int] = arrays.bit_patterns(doubles, storage.small_float)
        if storage.elements_per_number > 1:
            patterns = list(pack(patterns, storage.element_bits))
        for pattern in patterns:
            out.varint(pattern)


def _packed(scanner: Scanner, storage: Storage, kind: NumberKind, elements: int) -> None:
    """The count tells packed bytes, which onnx reads, from one value for each element."""
    out, opened, start = scanner.out, scanner.start, scanner.out.size()
    given, count = write_numbers(scanner, "}", kind), storage.count(elements)
    if given == count and elements != 1:
        return
    values, span = varints(out.take(start)), 1 << storage.element_bits
    hint = f"or {count}, with {storage.elements_per_number} elements packed into each"
    if not _check_count(scanner, opened, given, elements, hint if elements > 1 else ""):
        return
    low = -span // 2 if storage.name.startswith("int") else 0
    high = low + span - 1
    # A lone element is also a packed byte, in which -1 is written as all ones.
    most = span - 1 if elements == 1 else high
    for value in values:
        if not low <= value <= most:
            message = f"`{value}` is out of range for {storage.name}"
            scanner.report(opened, message, f"it holds {low} to {high}")
            break
    for value in values if elements == 1 else list(pack(values, storage.element_bits)):
        out.varint(value)


def _warn_of_bits(scanner: Scanner, opened: i64, packed: bytes, name: str) -> None:
    values, largest = Message(packed, 0, len(packed)), 0
    while values.end < values.last and largest < _SUSPICIOUS_BITS:
        value: int = values.varint()
        largest = max(largest, value)
    if 0 < largest < _SUSPICIOUS_BITS:
        from opforge._text import arrays

        meaning: float = arrays.meaning(largest, name)
        message = f"integers in a {name} tensor are bit patterns: {largest} means {meaning:.2g}"
        scanner.warn(opened, "float-bits", message, f"write {largest}.0 for the number {largest}")


def _listed_kind(storage: Storage) -> NumberKind:
    name = storage.name
    if storage.is_float:
        return numbers.SINGLE if storage.size == 4 else numbers.DOUBLE
    if storage.is_bool:
        return Integers(name, 0, 1, booleans=True)
    if storage.elements_per_number > 1:
        return Integers(name, -128, 255, hint="even a byte of packed elements ends at 255")
    if not storage.small_float:
        return Integers(name, storage.low, storage.high)
    high = (1 << storage.element_bits) - 1
    hint = f"integers here are bit patterns, 0 to {high}; add `.0` for the number itself"
    return Integers(name, 0, high, hint=hint)


_LISTED: Final = {dtype: _listed_kind(storage) for dtype, storage in STORAGE.items()}
