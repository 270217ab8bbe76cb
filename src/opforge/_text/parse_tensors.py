"""The productions for tensor literals and external data."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from onnx import TensorProto, TypeProto

from opforge._text import numbers
from opforge._text.numbers import Integers, NumberKind, Numbers, SmallFloats
from opforge._text.parse_notes import Notes, apply_notes
from opforge._text.parse_types import Shape
from opforge._text.scanner import QUOTED, WORD, Mistake, Scanner, shown
from opforge._text.storage import DATA_FIELDS, STORAGE, Storage, pack
from opforge._text.syntax import DTYPE_NAMES, Path

# As 16 bits, any smaller integer is a subnormal float16 or a bfloat16 under 1e-35.
_SUSPICIOUS_BITS = 1024
_MORE_THAN_ANY_TENSOR = 1 << 64


def name_and_data(
    scanner: Scanner, tensor: TensorProto, start: int, dims: Shape, notes: Notes, path: Path
) -> None:
    """What follows the type of a tensor that is not an initializer."""
    tensor.name = scanner.name("a name") if scanner.kind in (WORD, QUOTED) else ""
    scanner.accept("=")
    data(scanner, tensor, start, dims, notes, path)


def initializer(
    scanner: Scanner, tensor: TensorProto, start: int, type_: TypeProto, notes: Notes, path: Path
) -> None:
    if not type_.HasField("tensor_type"):
        raise Mistake(start, "an initializer needs a tensor type, such as `float[2]`")
    declared = type_.tensor_type
    tensor.data_type = declared.elem_type
    dims: Shape = [d.dim_value if d.HasField("dim_value") else None for d in declared.shape.dim]
    data(scanner, tensor, start, dims if declared.HasField("shape") else None, notes, path)


def data(
    scanner: Scanner, tensor: TensorProto, start: int, dims: Shape, notes: Notes, path: Path
) -> None:
    sizes = [dim for dim in dims or () if isinstance(dim, int) and dim >= 0]
    if sizes != dims:
        raise Mistake(start, "a tensor with values needs a size of 0 or more for every dimension")
    tensor.dims.extend(sizes)
    opened = scanner.start
    if scanner.token == "[":
        _external_data(scanner, tensor)
    elif scanner.token in (",", ">", ")"):
        raise Mistake(opened, "the tensor's values are missing", "list them in braces: `{1, 2}`")
    elif scanner.token != "{":
        raise scanner.unexpected("the tensor's values in `{ }`")
    elif notes and scanner.peek() == "}":
        scanner.advance()
        scanner.advance()
        apply_notes(scanner, notes, tensor, path)
        if not any(getattr(tensor, field) for field in DATA_FIELDS) and not tensor.data_location:
            _check_count(scanner, opened, 0, _elements(sizes))
        return
    else:
        _literal(scanner, tensor, _elements(sizes))
    apply_notes(scanner, notes, tensor, path)


def _elements(sizes: list[int]) -> int:
    if len(sizes) < 8:
        return math.prod(sizes)
    return functools.reduce(lambda count, size: min(count * size, _MORE_THAN_ANY_TENSOR), sizes)


def _external_data(scanner: Scanner, tensor: TensorProto) -> None:
    opened = scanner.start
    if not scanner.peek().startswith(('"', "'")):
        hint = 'square brackets are for external data: ["location": "weights.bin"]'
        raise Mistake(opened, "a tensor's values go in braces: `{1, 2}`", hint)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in string_pairs(scanner):
        tensor.external_data.add(key=key, value=value)


def string_pairs(scanner: Scanner) -> Iterator[tuple[str, str]]:
    seen = set()
    for _ in scanner.items("]"):
        start = scanner.start
        key = scanner.string("a key in double quotes")
        if key in seen:
            scanner.report(start, f"the key {shown(key)} is given twice")
        seen.add(key)
        scanner.expect(":", "after the key")
        yield key, scanner.string()


def _check_count(scanner: Scanner, opened: int, given: int, needed: int, hint: str = "") -> bool:
    if given != needed:
        values = "1 value" if needed == 1 else f"{needed} values"
        scanner.report(opened, f"the shape needs {values}, but {given} given", hint)
    return given == needed


def _literal(scanner: Scanner, tensor: TensorProto, elements: int) -> None:
    opened, code = scanner.start, tensor.data_type
    storage = STORAGE.get(code)
    if code == TensorProto.STRING:
        tensor.string_data.extend([scanner.string().encode() for _ in scanner.items("}")])
        _check_count(scanner, opened, len(tensor.string_data), elements)
    elif storage is None:
        for _ in scanner.items("}"):
            raise Mistake(opened, f"a tensor of type {DTYPE_NAMES[code]} cannot list its values")
        _check_count(scanner, opened, 0, elements)
    elif storage.small_float and not numbers.only_integers_follow(scanner):
        decimals = numbers.numbers(scanner, "}", _decimal_kind(code))
        if _check_count(scanner, opened, len(decimals), elements):
            bits = np.array(decimals).astype(storage.small_float).view(storage.unit)
            packed = pack(bits, storage.bits) if storage.elements_per_number > 1 else bits
            tensor.int32_data.extend(packed.tolist())
    else:
        values = numbers.numbers(scanner, "}", listed_kind(code))
        if storage.elements_per_number > 1:
            values = _packed(scanner, opened, list(values), DTYPE_NAMES[code], storage, elements)
        else:
            pairs = storage.numbers_per_element > 1
            hint = "a complex element is two values: real, then imaginary" if pairs else ""
            _check_count(scanner, opened, len(values), storage.count(elements), hint)
        if storage.small_float and storage.unit == "<u2":
            _warn_of_bits(scanner, opened, values, storage)
        numbers.store(tensor, storage.field, values)


def _packed(
    scanner: Scanner, opened: int, values: list[int], name: str, storage: Storage, elements: int
) -> list[int]:
    """The count tells packed bytes, which onnx reads, from one value for each element."""
    count, span = storage.count(elements), 1 << storage.bits
    if len(values) == count and elements != 1:
        return values
    hint = f"or {count}, with {storage.elements_per_number} elements packed into each"
    if not _check_count(scanner, opened, len(values), elements, hint if elements > 1 else ""):
        return []
    low, high = (-span // 2, span // 2 - 1) if name.startswith("int") else (0, span - 1)
    # A lone element is also a packed byte, in which -1 is written as all ones.
    allowed = range(low, span if elements == 1 else high + 1)
    if (wrong := next((value for value in values if value not in allowed), None)) is not None:
        scanner.report(opened, f"`{wrong}` is out of range for {name}", f"it holds {low} to {high}")
    return values if elements == 1 else list(pack(np.array(values), storage.bits).tolist())


def _warn_of_bits(scanner: Scanner, opened: int, values: Numbers, storage: Storage) -> None:
    largest = max(values, default=0)
    if 0 < largest < _SUSPICIOUS_BITS:
        name = storage.small_float
        meaning = float(np.array(largest, storage.unit).view(name))
        message = f"integers in a {name} tensor are bit patterns: {largest} means {meaning:.2g}"
        scanner.warn(opened, "float-bits", message, f"write {largest}.0 for the number {largest}")


@functools.cache
def _decimal_kind(code: int) -> NumberKind:
    return SmallFloats(DTYPE_NAMES[code], STORAGE[code].small_float)


@functools.cache
def listed_kind(code: int) -> NumberKind:
    name, storage = DTYPE_NAMES[code], STORAGE[code]
    if storage.unit in ("<f4", "<f8"):
        return numbers.FLOAT if storage.unit == "<f4" else numbers.DOUBLE
    if name == "bool":
        return Integers(name, 0, 1, booleans=True)
    if storage.elements_per_number > 1:
        return Integers(name, -128, 255, hint="even a byte of packed elements ends at 255")
    limits = np.iinfo(storage.unit)
    if not storage.small_float:
        return Integers(name, limits.min, limits.max)
    high = (1 << (storage.bits or limits.bits)) - 1
    hint = f"integers here are bit patterns, 0 to {high}; add `.0` for the number itself"
    return Integers(name, 0, high, hint=hint)
