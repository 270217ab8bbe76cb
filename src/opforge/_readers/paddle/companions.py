"""Adds what op_compat.yaml and op_version.yaml say of the operators in a file beside them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import error_at
from opforge._catalog.conventions import PADDLE
from opforge._readers.paddle import entries, families, versions
from opforge._readers.yaml_file import Mapping

_NAMES = re.compile(r"\s*(\w+)\s*(?:\(\s*(\w+)\s*\)\s*)?")
_GROUPS = {"operand": "inputs", "attribute": "attrs", "result": "outputs"}
_TENSOR_FORMS = "scalar", "int_array"
_MODELLED_KEYS = {"op", *_GROUPS.values(), *_TENSOR_FORMS}


def apply(path: Path, revisions: dict[str, m.Revision]) -> dict[str, m.Revision]:
    # The companions speak of the dense operators, whose names other families share.
    if families.domain_of(revisions.values()) != PADDLE.main_domain:
        return revisions
    revisions = dict(revisions)
    compat = [(*_names(entry), entry) for entry in _beside(path, "op_compat.yaml")]
    current = {*revisions, *(name for name, _, _ in compat)}
    # An old name still stands for its operator, unless it is now another one's.
    renamed = {old: name for name, old, _ in compat if old not in current}
    for name, old, entry in compat:
        if name in revisions:
            revisions[name] = _with_compat(revisions[name], entry, "" if old == name else old)
            if old in renamed:
                revisions[name] = replace(revisions[name], surface=m.Surface(endpoints=(name, old)))
    for entry in _beside(path, "op_version.yaml"):
        name, _ = _names(entry)
        name = renamed.get(name, name)
        if name in revisions:
            revision = revisions[name]
            revisions[name] = replace(revision, notes=(*revision.notes, *_notes(entry)))
    return revisions


def _beside(path: Path, name: str) -> list[Mapping]:
    file = path.parent / name
    return entries.load(file, files.read_bytes(file, limits.YAML_BYTES)) if file.is_file() else []


def _names(entry: Mapping) -> tuple[str, str]:
    node = entries.scalar(entries.required(entry, "op"))
    names = _NAMES.fullmatch(node.text)
    if names is None:
        raise error_at(node.location, "expected `name` or `name (legacy_name)`")
    return names[1], names[2] or names[1]


def _with_compat(revision: m.Revision, entry: Mapping, legacy_name: str) -> m.Revision:
    extras = {
        f"legacy_{key}": entries.plain(node)
        for key, node in entry.values.items()
        if key not in _MODELLED_KEYS
    }
    if legacy_name:
        extras["legacy_name"] = legacy_name
    return replace(
        revision,
        parameters=tuple(_parameter_with_compat(p, entry) for p in revision.parameters),
        results=tuple(_parameter_with_compat(result, entry) for result in revision.results),
        extras={**revision.extras, **extras},
    )


def _parameter_with_compat(parameter: m.Parameter, entry: Mapping) -> m.Parameter:
    extras: dict[str, Any] = dict(parameter.extras)
    traits = parameter.traits
    renamed = entries.pairs(entry, _GROUPS[parameter.role]).get(parameter.name)
    if renamed and entries.scalar(renamed).text != parameter.name:
        extras["legacy_name"] = entries.scalar(renamed).text
    for group in _TENSOR_FORMS if parameter.role == "attribute" else ():
        if form := entries.pairs(entry, group).get(parameter.name):
            settings = entries.plain(entries.mapping(form))
            if settings.pop("support_tensor", "") in ("true", "True"):
                traits = ("support_tensor",)
            extras |= {f"legacy_{key}": value for key, value in settings.items()}
    return replace(parameter, extras=extras, traits=traits)


def _notes(entry: Mapping) -> Iterator[str]:
    checkpoints = entries.mappings(entries.required(entry, "version"))
    for number, checkpoint in enumerate(checkpoints, 1):
        summary = entries.scalar(entries.required(checkpoint, "checkpoint")).text
        actions = entries.mappings(entries.required(checkpoint, "action"))
        yield versions.note(number, summary, map(_update, actions))


def _update(action: Mapping) -> versions.Update:
    texts = {key: str(entries.plain(node)) for key, node in action.values.items()}
    remark, default = texts.pop("comment", ""), texts.pop("default", "")
    if len(texts) != 1:
        message = "expected one action, such as `add_attr`, beside `comment` and `default`"
        raise error_at(action.location, message)
    ((kind, name),) = texts.items()
    return versions.Update(kind, name, remark, default)
