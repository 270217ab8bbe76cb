"""The special methods behind Python's operators. operators.pyi has their types."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_D = TypeVar("_D")

# What each does. They call ONNX's operators, which make values, so the package fills this in.
OPERATIONS: dict[str, Callable[..., Any]] = {}


class TensorOperators(Generic[_D]):
    pass


class WeakOperators(Generic[_D]):
    pass


def _define(owner: type, binary: dict[str, str], others: dict[str, str]) -> None:
    """Each maps the name of a special method to its key in OPERATIONS."""

    def method(symbol: str, order: int) -> Callable[..., Any]:
        return lambda *operands: OPERATIONS[symbol](*operands[::order])

    for name, symbol in (binary | others).items():
        setattr(owner, f"__{name}__", method(symbol, 1))
    for name, symbol in binary.items():
        setattr(owner, f"__r{name}__", method(symbol, -1))


_define(
    TensorOperators,
    {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
    | {"matmul": "@", "divmod": "divmod", "and": "&", "or": "|", "xor": "^"},
    {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
    | {"neg": "neg", "abs": "abs", "invert": "~"},
)
_define(
    WeakOperators,
    {"lshift": "<<", "rshift": ">>"},
    {way: way for way in ("floor", "ceil", "trunc", "round")},
)
