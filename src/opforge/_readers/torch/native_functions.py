"""Reads native_functions.yaml, and works out what PyTorch's build derives from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opforge._base.diagnostics import error_at, suggest
from opforge._base.phrases import code
from opforge._catalog.conventions import TORCH
from opforge._catalog.schemas import aliases_of
from opforge._readers import yaml_file
from opforge._readers.torch import entry_rules as rules
from opforge._readers.torch import parser, variants
from opforge._readers.torch.entry_rules import is_set, words
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence
from opforge._readers.yaml_problems import Problems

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
    problems = Problems()
    entries: dict[tuple[str, str], tuple[parser.Schema, Mapping]] = {}
    for item in items_of(path, data, problems):
        entry, schema = entry_of(item, trusted)
        if earlier := entries.get((schema.namespace, schema.name)):
            message = f"there is already an operator named {code(schema.name)}"
            hint = f"it is on line {earlier[1].location.line}; overloads need names of their own"
            raise error_at(entry.values["func"].location, message, hint)
        entries[schema.namespace, schema.name] = schema, entry
    if not trusted:
        tags = rules.tags_beside(path)
        for schema, entry in entries.values():
            rules.check_keys(entry, rules.KEYS, problems)
            rules.check_values(entry, tags, problems)
            for blamed, message in rules.contradictions(entry, schema):
                problems.add(entry.keys[blamed], message)
        problems.raise_any()
    functions = {}
    for key, (schema, entry) in entries.items():
        keys = _own_keys(entry) | _delegated_keys(entry, schema.namespace, entries)
        functions[key] = Function(schema, frozenset(words(entry, "tags")), frozenset(keys))
        for variant in _generated(functions[key], entry):
            functions.setdefault((schema.namespace, variant.schema.name), variant)
    return list(functions.values())


def items_of(path: Path, data: bytes, problems: Problems) -> Iterator[Node]:
    documents, duplicates = yaml_file.load_all(path, data)
    problems.extend(*duplicates)
    for document in documents:
        if not isinstance(document, Sequence):
            message = "expected a list of entries that start with `- func:`"
            raise error_at(document.location, message)
        yield from document.items


def entry_of(item: Node, trusted: bool = False) -> tuple[Mapping, parser.Schema]:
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


def _own_keys(entry: Mapping) -> set[str]:
    table = rules.dispatch_keys(entry)
    if table is None:
        has_none = words(entry, "structured_delegate") or is_set(entry, "structured")
        keys = set() if has_none or is_set(entry, "manual_kernel_registration") else {_IMPLICIT}
    else:
        keys = {_RENAMED_KEYS.get(name, name) for name in table}
    # The build writes these kernels, from an inner loop and from a shape function.
    keys |= {"CPU", "CUDA"} if "ufunc_inner_loop" in entry.values else set()
    return keys | {"Meta"} if is_set(entry, "structured") else keys


def _delegated_keys(
    entry: Mapping, namespace: str, entries: dict[tuple[str, str], tuple[parser.Schema, Mapping]]
) -> set[str]:
    keys: set[str] = set()
    for name in words(entry, "structured_delegate"):
        if (namespace, name) not in entries:
            message = f"`structured_delegate` names {code(name)}, which this file does not have"
            hint = suggest(name, (known for _, known in entries))
            raise error_at(entry.values["structured_delegate"].location, message, hint)
        if not is_set(entries[namespace, name][1], "structured"):
            message = f"`structured_delegate` names {code(name)}, which is not `structured`"
            raise error_at(entry.values["structured_delegate"].location, message)
        keys |= _own_keys(entries[namespace, name][1]).intersection(TORCH.devices)
    return keys


def _generated(base: Function, entry: Mapping) -> Iterator[Function]:
    # The build passes over these, whatever their `autogen` says.
    is_view = any(not alias.writes for p in base.schema.parameters for alias in aliases_of(p))
    only_composite = _IMPLICIT in base.keys and "core" not in base.tags
    if (is_view or only_composite) and base.schema.base_name != "set_":
        return
    for name in words(entry, "autogen"):
        name = name.rpartition("::")[2]
        if not all(part.isidentifier() for part in name.split(".", 1)):
            raise error_at(entry.values["autogen"].location, f"{code(name)} is no operator's name")
        tags = base.tags & _INHERITED_TAGS | {"generated"}
        yield Function(variants.generated(base.schema, name), tags, frozenset([_EXPLICIT]))
