"""Holds the attributes of a team's own operators to their choices and bounds."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import onnx

from . import _schemas


def check_call(domain: str, opset: int, name: str, given: Mapping[str, Any]) -> None:
    """Raises ValueError. No runtime would, since a body runs on any value."""
    version = _schemas.version_in(domain, opset, name) or {}
    for attribute, rule in version.get("rules", {}).items():
        if (value := given.get(attribute)) is None:
            continue
        items = [_stored(item, rule) for item in np.ravel(value).tolist()]
        if wanted := _wanted(items, rule):
            raise ValueError(f"{name}: {attribute} must {wanted}, not {value!r}")


def _stored(item: Any, rule: Mapping[str, Any]) -> Any:
    if isinstance(item, bytes):
        item = item.decode(errors="replace")
    if isinstance(item, str):
        return item.lower() if rule["any_case"] else item
    return np.float32(item) if rule["is_float"] else item


def _wanted(items: list[Any], rule: Mapping[str, Any]) -> str:
    choices = [_stored(choice, rule) for choice in rule["choices"]]
    if choices and any(item not in choices for item in items):
        return f"be one of {', '.join(map(repr, rule['choices']))}"
    for of, is_upper, limit in rule["bounds"]:
        numbers = [len(items)] if of == "length" else items
        edge = _stored(limit, rule)
        if not all(n <= edge if is_upper else n >= edge for n in numbers):
            verb = {"length": "have a length of", "items": "have items of"}
            return f"{verb.get(of, 'be')} at {'most' if is_upper else 'least'} {limit}"
    return ""


def check_nodes(
    nodes: Iterable[onnx.NodeProto],
    imports: Mapping[str, int],
    functions: Mapping[tuple[str, str], onnx.FunctionProto],
    outer: Mapping[str, onnx.AttributeProto],
) -> None:
    """Follows calls of `functions`, whose nodes may refer to the caller's values."""
    for node in nodes:
        given = {}
        for each in node.attribute:
            if found := outer.get(each.ref_attr_name) if each.ref_attr_name else each:
                given[each.name] = found
            for graph in (each.g, *each.graphs):
                check_nodes(graph.node, imports, functions, outer)
        key = node.domain, node.op_type
        if (function := functions.get(key)) is not None:
            own = {entry.domain: entry.version for entry in function.opset_import}
            others = {k: f for k, f in functions.items() if k != key}
            passed = {each.name: each for each in function.attribute_proto} | given
            check_nodes(function.node, {**imports, **own}, others, passed)
        elif node.domain in imports:
            values = {k: onnx.helper.get_attribute_value(a) for k, a in given.items()}
            check_call(node.domain, imports[node.domain], node.op_type, values)
