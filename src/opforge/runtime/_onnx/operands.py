"""Turns what a caller gives for an operator's inputs into values of the types that it implies."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from opforge import model as m
from opforge._catalog.parameters import element_dtype, is_vector, shared_variable
from opforge._catalog.type_variables import Origins
from opforge._catalog.wording import types_text
from opforge._onnx.inference.binding import stated_type
from opforge._onnx.value_info import ABSENT
from opforge._onnx.value_types import comparable, nearest
from opforge.runtime._onnx import literals
from opforge.runtime._onnx.definitions import Definition
from opforge.runtime._onnx.literals import Literal, Origin, Unsuitable
from opforge.runtime._onnx.requests import Request
from opforge.runtime._onnx.values import (
    Value,
    WeakTensor,
    eager_value,
    info_of,
    is_strong,
    is_value,
)

# ONNX Runtime aborts the process unless these have a place for each input, omitted or not.
_READ_EVERY_INPUT = ("QLinearLeakyRelu", "QLinearSigmoid")
_T = TypeVar("_T")

# With a float made an integer, these would give another number than the one that was meant.
_ARITHMETIC = frozenset(
    {"Add", "Sub", "Mul", "Div", "Mod", "Pow", "Sum", "Mean", "MatMul", "Gemm", "Einsum", "PRelu"}
)
_OF_NUMBERS = ("Max", "Min", "Sum", "Mean")

# Gives a weak tensor a dtype, or makes a vector from numbers and scalar tensors.
Convert = Callable[[Any, str | None], Value]


class _Allowed(NamedTuple):
    types: tuple[m.Type, ...]
    dtypes: tuple[str, ...]
    has_containers: bool


def prepare(request: Request, convert: Convert) -> None:
    """Leaves the request with values, and without the omitted ones at the end."""
    definition, operands = request.definition, request.operands
    vectors = _vector_positions(definition)
    if not vectors and all(map(is_strong, operands)):
        return
    pads = definition.name in _READ_EVERY_INPUT and definition.domain == "com.microsoft"
    while operands and operands[-1] is None and not pads:
        operands.pop()
    if _is_list_for_variadic(request):
        operands[-1:] = list(operands[-1])
    for position in vectors:
        if position < len(operands) and _is_scalar(operands[position]):
            operands[position] = [operands[position]]
    data: dict[str | int, list[int]] = {}
    weak = {p: given for p, given in enumerate(operands) if _is_weak(definition, p, given)}
    for position, given in enumerate(operands):
        if position in weak:
            # It gets the dtype that a known size would get in its place.
            operands[position] = given = literals.as_data(given)
        if given is None or is_value(given):
            continue
        if _holds_values(given) and not _allowed(definition, position).has_containers:
            operands[position] = _attempt(request, position, convert, given, None)
        else:
            variable = shared_variable(request.parameter(position))
            data.setdefault(variable or position, []).append(position)
    for group in data.values():
        for position, value in zip(group, list(_from_data(request, group)), strict=True):
            operands[position] = value
    for position, given in weak.items():
        dtype = info_of(operands[position]).dtype
        operands[position] = _attempt(request, position, convert, given, dtype)


def _is_weak(definition: Definition, position: int, given: object) -> bool:
    """Whether this is a weak tensor, or a vector whose only tensors are weak."""
    if not isinstance(given, list | tuple):
        return type(given) is WeakTensor
    if not any(map(is_value, given)) or any(map(is_strong, given)):
        return False
    allowed = _allowed(definition, position)
    return bool(allowed.dtypes) or not allowed.has_containers


def _holds_values(given: object) -> bool:
    return isinstance(given, list | tuple) and any(map(is_value, given))


def _is_scalar(given: Any) -> bool:
    return info_of(given).shape == () if is_value(given) else isinstance(given, int | np.integer)


def _is_list_for_variadic(request: Request) -> bool:
    """Whether the call is like `Concat([a, b], axis=0)`."""
    definition, operands = request.definition, request.operands
    given: Any = operands[-1] if operands else None
    if not isinstance(given, list | tuple) or len(operands) != len(definition.operands):
        return False
    if not definition.operands[-1].many or _allowed(definition, len(operands) - 1).has_containers:
        return False
    # Scalars cannot be joined, so they are the elements of one vector.
    if definition.name == "Concat" and all(map(_is_scalar, given)):
        return False
    # The largest of `[size, 3]` is the same whether the size is known or not.
    if definition.name in _OF_NUMBERS and definition.is_standard:
        numbers = (int, float, np.number, WeakTensor)
        if any(isinstance(item, numbers) for item in given):
            return True
    return any(is_strong(item) or isinstance(item, np.ndarray) for item in given)


@functools.cache
def _vector_positions(definition: Definition) -> list[int]:
    return [
        position
        for position, operand in enumerate(definition.operands)
        if is_vector(definition.name, definition.revision, operand)
    ]


@functools.lru_cache(4096)
def _allowed(definition: Definition, position: int) -> _Allowed:
    """Nothing is listed where any type will do."""
    operand = definition.operands[min(position, len(definition.operands) - 1)]
    found = tuple(map(comparable, definition.revision.allowed_types(operand)))
    found = found if all(map(element_dtype, found)) else ()
    dtypes = tuple(t.dtype for t in found if isinstance(t, m.TensorType) and t.dtype)
    return _Allowed(found, dtypes, len(dtypes) < len(found))


def _attempt(request: Request, position: int, convert: Callable[..., _T], *arguments: Any) -> _T:
    try:
        return convert(*arguments)
    except Unsuitable as problem:
        raise request.input_error(position, problem) from None


def _from_data(request: Request, positions: list[int]) -> Iterator[Value]:
    """Values for the Python data at positions that share a type. The core judges their types."""
    allowed = _allowed(request.definition, positions[0])
    variable = shared_variable(request.parameter(positions[0]))
    origins = request.definition.origins.get(variable, Origins())
    wanted = _wanted_type(request, origins, allowed)
    data: dict[int, Any] = {position: request.operands[position] for position in positions}
    dtype = wanted.dtype if isinstance(wanted, m.TensorType) else None
    plain = dtype or (allowed.dtypes[0] if len(allowed.types) == len(allowed.dtypes) == 1 else None)
    if request.definition.name in _ARITHMETIC and request.definition.is_standard:
        _refuse_floats(request, data)
    if plain and all(map(_is_plain, data.values())):
        for position, given in data.items():
            key = tuple(given) if type(given) is list else given
            yield _attempt(request, position, _plain_constant, key, plain)
        return
    if (wanted and not dtype) or any(_is_container(given, allowed) for given in data.values()):
        for position, given in data.items():
            yield _attempt(
                request, position, _container, given, [wanted] if wanted else allowed.types
            )
        return
    read = {p: _attempt(request, p, literals.read, given) for p, given in data.items()}
    if not dtype:
        # A float beside a float64 tensor should not pass through float32.
        others = (info_of(value).dtype or "" for value in filter(is_value, request.operands))
        preferred = [origins.default, *(other for other in others if "float" in other)]
        preferred += ["float64"] * _casts_exactly(request)
        dtype = literals.choose_dtype(list(read.values()), allowed.dtypes, preferred)
    for position, literal in read.items():
        # Where nothing else decides between arrays, each keeps its dtype, and they must agree.
        keeps = literal.origin is Origin.ARRAY and not wanted and len(allowed.types) != 1
        own = literal.dtype if keeps else dtype
        yield eager_value(
            m.TensorType(own), _attempt(request, position, literals.convert, literal, own)
        )


def _refuse_floats(request: Request, data: Mapping[int, Any]) -> None:
    """Beside integers, that is. The power of an integer is one too, whatever its exponent is."""
    is_power = request.definition.name == "Pow"
    for other in request.operands[:1] if is_power else request.operands:
        dtype = info_of(other).dtype if is_value(other) else getattr(other, "dtype", "")
        if literals.family(dtype := str(dtype)) != "int":
            continue
        for position, given in data.items():
            if type(given) is int and not is_power:
                continue
            literal = _attempt(request, position, literals.read, given)
            kind = literals.family(literal.dtype) if literal.array.size else ""
            # Pow takes an exponent of another dtype, and a whole one loses no fraction.
            is_array = kind == "float" and literal.origin is Origin.ARRAY
            may_pass = is_array and (not is_power or _are_natural(literal.array))
            if kind == "float" and not may_pass:
                raise request.input_error(position, literals.float_beside(dtype))
            if kind == "int" and is_power and position and literal.array.min() < 0:
                raise request.input_error(position, literals.NEGATIVE_EXPONENT)


def _are_natural(array: Any) -> bool:
    return bool(((array >= 0) & (array == array.round())).all())


def _casts_exactly(request: Request) -> bool:
    """Whether this is a cast that would show a float's way through float32."""
    if request.definition.name != "Cast":
        return request.definition.name == "CastLike"
    target = request.settings["to"].value if "to" in request.settings else "float32"
    return target == "float64" or "float" not in str(target)


def _is_plain(given: Any) -> bool:
    """Whether this is a number or a few ints, and equal only to what means the same."""
    if type(given) is list:
        return len(given) <= 16 and all(type(item) is int for item in given)
    return type(given) is int or (type(given) is float and given != 0)


@functools.lru_cache(1024, typed=True)
def _plain_constant(given: float | tuple[int, ...], dtype: str) -> Value:
    """Models use the same few over and over."""
    return eager_value(m.TensorType(dtype), literals.convert(literals.read(given), dtype))


def _wanted_type(request: Request, origins: Origins, allowed: _Allowed) -> m.Type | None:
    """The type that the call's values and attributes give a variable, if they do."""
    for position, given in enumerate(request.operands):
        shares = is_value(given) and request.parameter(position) in origins.operands
        if shares and (type_ := info_of(given).type):
            return type_
    if not origins.setters and not origins.followed:
        return None
    inputs = tuple(info_of(v) if is_value(v) else ABSENT for v in request.operands)
    source = stated_type(request.as_call(inputs, 0), origins._replace(default=""))
    return source and nearest(source, allowed.types)


def _is_container(given: object, allowed: _Allowed) -> bool:
    """Where both a tensor and a sequence would do, a list of arrays or tensors is a sequence."""
    if not allowed.has_containers:
        return False
    listed = isinstance(given, list | tuple) and given
    return not allowed.dtypes or bool(
        listed and (isinstance(listed[0], np.ndarray) or is_value(listed[0]))
    )


def _container(given: Any, allowed: Sequence[m.Type]) -> Value:
    """A dict as a map, or a list as a sequence; either may stand for an optional that holds it."""
    items, keys = [given], None
    if isinstance(given, Mapping):
        keys, items = literals.read(list(given)), [list(given.values())]
    elif is_list := isinstance(given, list | tuple):
        items = list(given)

    def plain(dtype: str) -> m.Type:
        if keys:
            return m.MapType(literals.choose_dtype([keys], ()), m.ScalarType(dtype))
        return m.SequenceType(m.TensorType(dtype)) if is_list else m.TensorType(dtype)

    for typed in (plain, lambda dtype: m.OptionalType(plain(dtype))):
        if dtypes := [d for t in allowed if (d := element_dtype(t)) and typed(d) == t]:
            break
    else:
        found = "a dict with these keys" if keys else "a list" if is_list else "a tensor"
        raise Unsuitable(f"cannot be {found}; it allows {types_text(tuple(allowed))}")
    read = [literals.read(item) for item in items if not is_value(item)]
    dtype = _shared_dtype(items, read, dtypes)
    arrays = (literals.convert(literal, dtype) for literal in read)
    data: Any = [item if is_value(item) else next(arrays) for item in items]
    if keys:
        return eager_value(
            typed(dtype), dict(zip(keys.array.tolist(), data[0].tolist(), strict=True))
        )
    return eager_value(typed(dtype), data if is_list else data[0])


def _shared_dtype(items: list[Any], read: list[Literal], allowed: list[str]) -> str:
    fixed = [info_of(item).dtype or "" for item in items if is_value(item)]
    fixed = fixed or [literal.dtype for literal in read if literal.origin is Origin.ARRAY]
    if len(set(fixed)) > 1:
        raise Unsuitable(f"holds tensors of several dtypes: {', '.join(dict.fromkeys(fixed))}")
    return fixed[0] if fixed else literals.choose_dtype(read or [literals.read(0.0)], allowed)
