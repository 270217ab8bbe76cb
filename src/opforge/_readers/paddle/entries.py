"""Takes apart Paddle's YAML files, each of which is a list with an entry for each operator."""

from pathlib import Path
from typing import Any

from opforge._base.diagnostics import OpforgeError, error_at
from opforge._base.phrases import code
from opforge._readers import yaml_file
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence

# Paddle's own files repeat harmless keys. One of these twice means that an entry lacks its dash.
_FATAL_DUPLICATES = {
    f"duplicate key {code(key)}" for key in ("op", "backward_op", "args", "output")
}


def load(path: Path, data: bytes) -> list[Mapping]:
    documents, duplicates = yaml_file.load_all(path, data)
    if fatal := [duplicate for duplicate in duplicates if duplicate.message in _FATAL_DUPLICATES]:
        raise OpforgeError(fatal[0])
    return [entry for document in documents for entry in mappings(document)]


def mapping(node: Node) -> Mapping:
    if not isinstance(node, Mapping):
        raise error_at(node.location, "expected `key : value` pairs here")
    return node


def mappings(node: Node) -> list[Mapping]:
    if not isinstance(node, Sequence):
        raise error_at(node.location, "expected a list here, with `- ` before each entry")
    return list(map(mapping, node.items))


def scalar(node: Node) -> Scalar:
    if not isinstance(node, Scalar):
        raise error_at(node.location, "expected text here, not a list or a mapping")
    return node


def required(entry: Mapping, key: str) -> Node:
    if key not in entry.values:
        raise error_at(entry.location, f"this entry has no {code(key)}")
    return entry.values[key]


def pairs(entry: Mapping, key: str) -> dict[str, Node]:
    """The mapping under a key, which may be absent or empty."""
    node = entry.values.get(key)
    return {} if node is None or yaml_file.is_null(node) else mapping(node).values


def plain(node: Node) -> Any:
    """Dicts, lists and text. Values stay as they are written, because they are mostly C++."""
    if isinstance(node, Mapping):
        return {key: plain(value) for key, value in node.values.items()}
    return list(map(plain, node.items)) if isinstance(node, Sequence) else node.text
