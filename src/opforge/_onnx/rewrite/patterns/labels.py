"""LabelEncoder."""

import math
from typing import Any

from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


ML = "ai.onnx.ml"
_KINDS = {"int64": "int64", "float32": "float", "string": "string"}


def _lists(node: Node) -> tuple[str, str]:
    """The attributes of version 2 that hold the strings, and their numbers."""
    is_encoding = node.dtype("X") == "string"
    return ("keys_strings", "values_int64s") if is_encoding else ("values_strings", "keys_int64s")


@patterns.upgrade_for("label-pairs")
def classes_as_pairs(node: Node, rw: Rewriter) -> None:
    (texts, numbers), classes = _lists(node), node.values("classes_strings")
    if not classes or len(set(classes)) < len(classes):
        raise Refused("Its `classes_strings` are empty or repeat, which is not specified")
    rw.set(**{texts: node.attribute("classes_strings"), numbers: list(range(len(classes)))})
    rw.drop("classes_strings")


@patterns.downgrade_for("label-pairs")
def pairs_as_classes(node: Node, rw: Rewriter) -> None:
    texts, numbers = _lists(node)
    classes = node.values(texts)
    if not classes or node.values(numbers) != list(range(len(set(classes)))):
        raise Refused("Before version 2, it only maps between strings and their positions")
    rw.set(classes_strings=node.attribute(texts))
    rw.drop(texts, numbers, "default_float")


@patterns.downgrade("LabelEncoder", "keys_tensor values_tensor default_tensor", below=4, domain=ML)
def label_lists(node: Node, rw: Rewriter) -> None:
    for part in ("keys", "values", "default"):
        if not node.has(name := f"{part}_tensor"):
            continue
        array = node.array(name)
        kind = _KINDS.get("string" if array.dtype == object else array.dtype.name)
        if kind is None or not array.size:
            raise Refused("Before version 4, it maps only between int64, float32 and strings")
        items: list[Any] = array.ravel().tolist()
        if part == "keys" and kind == "float" and any(map(math.isnan, items)):
            raise Refused("Before version 4, a NaN key matches nothing")
        rw.drop(name)
        rw.set(
            **({f"default_{kind}": items[0]} if part == "default" else {f"{part}_{kind}s": items})
        )
