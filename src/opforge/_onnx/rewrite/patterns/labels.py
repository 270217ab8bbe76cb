"""LabelEncoder."""

import math
from typing import Any

import onnx

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends

ML = "ai.onnx.ml"
_KINDS = {"int64": "int64", "float32": "float", "string": "string"}


@mends("label-pairs")
def label_pairs(node: Draft) -> None:
    texts, numbers = ("keys_strings", "values_int64s")
    if node.dtype("X") != "string":
        texts, numbers = ("values_strings", "keys_int64s")
    if node.is_going_up:
        classes = node.values("classes_strings")
        if not classes or len(set(classes)) < len(classes):
            raise Unmovable("Its `classes_strings` are empty or repeat, which is not specified")
        node.set(**{texts: node.attributes["classes_strings"], numbers: list(range(len(classes)))})
        node.drop("classes_strings")
        return
    classes = node.values(texts)
    if not classes or node.values(numbers) != list(range(len(set(classes)))):
        raise Unmovable("Before version 2, it only maps between strings and their positions")
    node.set(classes_strings=node.attributes[texts])
    node.drop(texts, numbers, "default_float")


@adapts("LabelEncoder", "keys_tensor values_tensor default_tensor", below=4, domain=ML)
def label_lists(node: Draft) -> None:
    for part in ("keys", "values", "default"):
        if (attribute := node.attributes.get(f"{part}_tensor")) is None:
            continue
        tensor, is_read = attribute.t, not attribute.ref_attr_name and not attribute.t.external_data
        array = onnx.numpy_helper.to_array(tensor) if is_read else None
        kind = (
            None
            if array is None
            else _KINDS.get("string" if array.dtype == object else array.dtype.name)
        )
        if array is None or kind is None or not array.size:
            raise Unmovable("Before version 4, it maps only between int64, float32 and strings")
        items: list[Any] = list(tensor.string_data) if kind == "string" else array.ravel().tolist()
        if part == "keys" and kind == "float" and any(map(math.isnan, items)):
            raise Unmovable("Before version 4, a NaN key matches nothing")
        node.drop(f"{part}_tensor")
        node.set(
            **({f"default_{kind}": items[0]} if part == "default" else {f"{part}_{kind}s": items})
        )
