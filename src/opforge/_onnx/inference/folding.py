"""Carries the elements of small tensors from node to node, so that a computed shape is known."""

import functools
from typing import Any

import numpy as np

from opforge._onnx.calls import Call, Values
from opforge._onnx.rules import arrays, rule_for
from opforge._onnx.rules.registry import Fold, Unknown
from opforge._onnx.tensors import INTEGERS, float_item
from opforge._onnx.value_info import Item, ValueInfo


def folded(call: Call, fold: Fold, results: Values) -> Values:
    """The results, with their elements where those follow from the call."""
    if not results or not all(map(arrays.is_small, results)):
        return results
    try:
        found = fold(call, results)
        parts = found if len(results) > 1 else [found]
        return tuple(_with_items(*pair) for pair in zip(results, parts, strict=True))
    # An index or axis that is out of range is reported by the checks, or else at run time.
    except (Unknown, IndexError, ValueError, OverflowError):
        return results


def is_foldable(domain: str, name: str) -> bool:
    return rule_for(domain, name).fold is not None


def _with_items(info: ValueInfo, array: Any) -> ValueInfo:
    dtype = info.dtype
    items = [_within(dtype, item) for item in np.asarray(array, object).ravel().tolist()]
    is_useful = len(items) == info.count and (not items or any(i is not None for i in items))
    return ValueInfo(info.type, info.shape, tuple(items)) if is_useful else info


def _within(dtype: str | None, item: Item) -> Item:
    """Integers that would wrap around are given up."""
    if dtype in INTEGERS and isinstance(item, int):
        least, most = _bounds(dtype)
        return item if least <= item <= most else None
    if isinstance(item, str):
        return item if dtype in ("int32", "int64") else None
    if isinstance(item, float):
        return float_item(item) if dtype in ("float16", "float32", "float64") else None
    return item if dtype == "bool" else None


@functools.cache
def _bounds(dtype: str) -> tuple[int, int]:
    limits = np.iinfo(dtype)
    return limits.min, limits.max
