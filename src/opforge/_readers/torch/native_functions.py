"""Reads native_functions.yaml, and works out what PyTorch's build derives from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opforge._base.diagnostics import error_at, suggest
from opforge._base.phrases import code
from opforge._catalog.conventions import TORCH
from opforge._catalog.schemas import aliases_of
from opforge._readers import yaml_file
from opforge._readers.torch import parser, variants
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence

_IMPLICIT, _EXPLICIT = "CompositeImplicitAutograd", "CompositeExplicitAutograd"
_RENAMED_KEYS = {"Math": _IMPLICIT, "DefaultBackend": _EXPLICIT}
# What a generated variant takes over from the entry that asks for it.
_INHERITED_TAGS = frozenset({"nondeterministic_seeded", "view_copy"})


class Function(NamedTuple):
    """`keys` are the dispatch keys that have a kernel for it."""

    schema: parser.Schema
    tags: frozenset[str]
    keys: frozenset[str]


def read(path: Path, data: bytes, *, trusted: bool = False) -> list[Function]:
    """`trusted` is for the file of a wheel, which PyTorch was built from."""
    # PyTorch's own loader lets a key come twice, and some releases have one that does.
    documents, _ = yaml_file.load_all(path, data)
    entries: dict[tuple[str, str], tuple[parser.Schema, Mapping]] = {}
    for item in (item for document in documents for item in _items(document)):
        entry, schema = _entry(item, trusted)
        if earlier := entries.get((schema.namespace, schema.name)):
            message = f"there is already an operator named {code(schema.name)}"
            hint = f"it is on line {earlier[1].location.line}; overloads need names of their own"
            raise error_at(entry.values["func"].location, message, hint)
        entries[schema.namespace, schema.name] = schema, entry
    functions = {}
    for key, (schema, entry) in entries.items():
        keys = _own_keys(entry) | _delegated_keys(entry, schema.namespace, entries)
        functions[key] = Function(schema, frozenset(_words(entry, "tags")), frozenset(keys))
        for variant in _generated(functions[key], entry):
            functions.setdefault((schema.namespace, variant.schema.name), variant)
    return list(functions.values())


def _items(document: Node) -> list[Node]:
    if not isinstance(document, Sequence):
        raise error_at(document.location, "expected a list of entries that start with `- func:`")
    return document.items


def _entry(item: Node, trusted: bool) -> tuple[Mapping, parser.Schema]:
    if not isinstance(item, Mapping) or "func" not in item.values:
        raise error_at(item.location, "this entry has no `func`")
    func = item.values["func"]
    if not isinstance(func, Scalar):
        raise error_at(func.location, "`func` must be a schema, such as `f(Tensor x) -> Tensor`")
    try:
        schema = parser.parse(func.text, trusted=trusted)
    except parser.SchemaError as error:
        place = func.location_within(1, error.offset + 1)
        raise error_at(place, f"not a valid schema: {error}", error.hint) from None
    return item, schema._replace(namespace=schema.namespace or TORCH.main_domain)


def _words(entry: Mapping, key: str) -> list[str]:
    """From `a`, `a, b` or `[a, b]`."""
    node = entry.values.get(key)
    if node is None or yaml_file.is_null(node):
        return []
    words = []
    for item in node.items if isinstance(node, Sequence) else [node]:
        if not isinstance(item, Scalar):
            raise error_at(item.location, f"{code(key)} must be a name, or a list of names")
        words += item.text.replace(",", " ").split()
    return words


def _is_set(entry: Mapping, key: str) -> bool:
    node = entry.values.get(key)
    return isinstance(node, Scalar) and node.value is True


def _own_keys(entry: Mapping) -> set[str]:
    dispatch = entry.values.get("dispatch")
    if dispatch is None:
        has_none = "structured_delegate" in entry.values or _is_set(entry, "structured")
        keys = set() if has_none or _is_set(entry, "manual_kernel_registration") else {_IMPLICIT}
    elif isinstance(dispatch, Mapping):
        names = (name for row in dispatch.values for name in row.replace(",", " ").split())
        keys = {_RENAMED_KEYS.get(name, name) for name in names}
    else:
        raise error_at(dispatch.location, "`dispatch` must map keys to kernels, as in `CPU: f_cpu`")
    # The build writes these kernels, from an inner loop and from a shape function.
    keys |= {"CPU", "CUDA"} if "ufunc_inner_loop" in entry.values else set()
    return keys | {"Meta"} if _is_set(entry, "structured") else keys


def _delegated_keys(
    entry: Mapping, namespace: str, entries: dict[tuple[str, str], tuple[parser.Schema, Mapping]]
) -> set[str]:
    keys: set[str] = set()
    for name in _words(entry, "structured_delegate"):
        if (namespace, name) not in entries:
            message = f"`structured_delegate` names {code(name)}, which this file does not have"
            hint = suggest(name, (known for _, known in entries))
            raise error_at(entry.values["structured_delegate"].location, message, hint)
        keys |= _own_keys(entries[namespace, name][1]).intersection(TORCH.devices)
    return keys


def _generated(base: Function, entry: Mapping) -> Iterator[Function]:
    # The build passes over these, whatever their `autogen` says.
    is_view = any(not alias.writes for p in base.schema.parameters for alias in aliases_of(p))
    only_composite = _IMPLICIT in base.keys and "core" not in base.tags
    if (is_view or only_composite) and base.schema.base_name != "set_":
        return
    for name in _words(entry, "autogen"):
        name = name.rpartition("::")[2]
        if not all(part.isidentifier() for part in name.split(".", 1)):
            raise error_at(entry.values["autogen"].location, f"{code(name)} is no operator's name")
        tags = base.tags & _INHERITED_TAGS | {"generated"}
        yield Function(variants.generated(base.schema, name), tags, frozenset([_EXPLICIT]))
