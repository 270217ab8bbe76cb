"""Turns Python numbers, strings, lists and arrays into arrays of a wanted dtype."""

import enum
import mmap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
from numpy.typing import NDArray

from opforge._onnx.tensors import numpy_dtype
from opforge.runtime._attributes import dtype_name, shown
from opforge.runtime._onnx import types
from opforge.runtime._onnx.values import WeakTensor, info_of, is_value

# Each family of numbers holds the ones before it.
_FAMILIES = ("bool", "int", "float", "complex", "string")
_USUAL = {
    "bool": ("bool",),
    "int": ("int64", "int32"),
    "float": ("float32", "float64", "float16", "bfloat16"),
    "complex": ("complex64",),
    "string": ("string",),
}
_LARGEST = {name: float(np.finfo(name).max) for name in ("float16", "float32", "float64")}
NEGATIVE_EXPONENT = (
    "is a negative exponent of integers, whose power would lose its fraction; "
    "cast them first, as in `op.Cast(x, to=dt.float32)`"
)


class Unsuitable(Exception):
    """Data that cannot become a tensor. The text follows the name of what held it."""


class Origin(enum.IntEnum):
    """Where data comes from. The higher, the more its own dtype counts."""

    PYTHON = 0
    NUMPY_SCALAR = 1
    ARRAY = 2


class Literal(NamedTuple):
    array: NDArray[Any]
    dtype: str
    origin: Origin

    @property
    def is_typed(self) -> bool:
        """Whether numpy counts its dtype, as it does for all but a lone Python number."""
        return bool(self.origin or self.array.ndim)


def family(dtype: str) -> str:
    return next((name for name in _FAMILIES if name in dtype), "")


def float_beside(dtype: str) -> str:
    return (
        f"is a float, but the result would be {dtype} and lose its fraction or wrap; "
        "cast the integers first, as in `op.Cast(x, to=dt.float32)`"
    )


def as_data(given: Any) -> Any:
    """In place of each weak tensor, data of the kind that known sizes would have given."""
    if type(given) is WeakTensor:
        info = info_of(given)
        number = {"bool": True, "int64": 1}.get(info.dtype or "", 1.0)
        dtype = given._numpy_dtype
        return number if dtype is None else np.ones((1,) * (info.rank or 0), dtype)[()]
    return list(map(as_data, given)) if isinstance(given, list | tuple) else given


def read(given: object) -> Literal:
    if isinstance(given, onnx.TensorProto):
        given = ir.serde.deserialize_tensor(given).numpy()
    origin = (
        Origin.ARRAY if isinstance(given, np.ndarray) else Origin(isinstance(given, np.generic))
    )
    items = [] if origin else list(_leaves(given))
    if any(map(is_value, items)):
        raise Unsuitable("is a list that holds tensors, which cannot be data")
    try:
        array = np.asarray(given)
    except ValueError:
        raise Unsuitable("has rows of different lengths") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    dtype = dtype_name(array.dtype) or ""
    if dtype == "string":
        texts = array.ravel().tolist() if origin else items
        if all(isinstance(text, str | bytes | np.ndarray) for text in texts):
            return Literal(_strings(given), dtype, origin)
    elif types.is_known(dtype):
        return Literal(array, dtype, origin)
    raise Unsuitable(
        f"must be a tensor, an array, a number, a string or a list, not {shown(given)}"
    )


def _leaves(given: object) -> Iterable[object]:
    if isinstance(given, list | tuple):
        for item in given:
            yield from _leaves(item)
    else:
        yield given


def _strings(given: object) -> NDArray[Any]:
    array = np.array(given, dtype=object)
    try:
        texts = [text.decode() if isinstance(text, bytes) else str(text) for text in array.flat]
    except UnicodeDecodeError:
        raise Unsuitable("holds bytes that are not UTF-8, which ONNX strings must be") from None
    return np.array(texts, dtype=object).reshape(array.shape)


def choose_dtype(
    literals: Sequence[Literal], allowed: Sequence[str], preferred: Sequence[str] = ()
) -> str:
    """The dtype for literals that share a type which nothing else sets. It may not be allowed."""
    if len(allowed) == 1:
        return allowed[0]
    leading = max(literals, key=lambda literal: literal.origin)
    if leading.origin:
        return leading.dtype
    # An empty list suits any dtype.
    ranks = [_FAMILIES.index(family(lit.dtype)) if lit.array.size else 1 for lit in literals]
    widest = _FAMILIES[max(ranks)]
    for name in (widest, "float") if widest == "int" else (widest,):
        for dtype in (*preferred, *_USUAL[name], *allowed):
            if (
                family(dtype) == name
                and types.is_known(dtype)
                and (not allowed or dtype in allowed)
            ):
                return dtype
    return _USUAL[widest][0]


def convert(literal: Literal, dtype: str) -> NDArray[Any]:
    """Floats may round. Nothing may overflow, lose a fraction or change what it is."""
    array = literal.array
    target = numpy_dtype(dtype)
    if literal.dtype == dtype or not array.size:
        return array.astype(target, copy=False)
    is_number = array.size == 1 and literal.dtype in ("int64", "float64")
    if is_number and abs(array.item()) < _LARGEST.get(dtype, 0):  # The usual case, made quick.
        return array.astype(target)
    source, wanted = family(literal.dtype), family(dtype)
    whole_floats = (source, wanted) == ("float", "int") and not literal.origin
    if wanted == "string" or (
        _FAMILIES.index(source) > _FAMILIES.index(wanted) and not whole_floats
    ):
        found = literal.dtype if literal.origin else shown(array.tolist())
        raise Unsuitable(f"cannot be {found}; allowed: {dtype}")
    with np.errstate(all="ignore"):
        converted = array.astype(target)
        if wanted == "int":
            kept = converted.astype(np.int64 if dtype.startswith("int") else np.uint64) == array
        else:
            kept = np.isfinite(converted) == np.isfinite(array)
    if not kept.all():
        raise Unsuitable(f"holds {array[~kept].flat[0]}, which {dtype} cannot represent")
    return converted


def usual_array(given: object) -> tuple[str, NDArray[Any]]:
    """Data in the dtype that it has where nothing asks for another."""
    literal = read(given)
    dtype = choose_dtype([literal], ())
    return dtype, convert(literal, dtype)


def needs_no_copy(array: NDArray[Any]) -> bool:
    """Whether an array's memory is a mapped file, or cannot be written."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        if isinstance(owner, np.ndarray) and owner.base is None:
            return not owner.flags.writeable
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return isinstance(owner, mmap.mmap | bytes)


def to_tensor(array: NDArray[Any]) -> Any:
    """An onnx-ir tensor that shares the array's memory, where it can."""
    if array.dtype != object:
        return ir.Tensor(array)
    return ir.StringTensor([text.encode() for text in array.flat], shape=ir.Shape(array.shape))
