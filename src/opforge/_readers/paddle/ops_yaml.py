"""Reads ops.yaml and the files of its kind: fused_ops.yaml, backward.yaml and so on."""

import functools
import re
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Location, error_at, suggest
from opforge._base.phrases import code
from opforge._base.positions import Lines
from opforge._readers import yaml_file
from opforge._readers.paddle import entries, signatures
from opforge._readers.yaml_file import Mapping, Scalar

_SIGNATURE_KEYS = "args", "output", "optional", "intermediate"
_NAME = re.compile(r"\w+")


def read(path: Path, data: bytes) -> dict[str, m.Revision]:
    revisions = {}
    for entry in entries.load(path, data):
        key = "backward_op" if "backward_op" in entry.values else "op"
        name = entries.scalar(entries.required(entry, key))
        _check_keys(entry)
        if not _NAME.fullmatch(name.text):
            raise error_at(name.location, f"`{name.text[:80]}` is not an operator's name")
        if name.text in revisions:
            raise error_at(name.location, f"there is already an operator named {code(name.text)}")
        revisions[name.text] = _revision(entry, key, path.name)
    return revisions


def _check_keys(entry: Mapping) -> None:
    """Paddle keeps adding keys, so only a near miss of one that shapes a signature is refused."""
    if "args" not in entry.values and entry.values.keys() & {"inputs", "outputs", "version"}:
        hint = "name ops.yaml: op_compat.yaml and op_version.yaml are read when they lie beside it"
        raise error_at(entry.location, "this entry has no `args`", hint)
    for key, node in entry.keys.items():
        if hint := _near_miss(key):
            raise error_at(node.location, f"unknown key {code(key)}", hint)


@functools.lru_cache(maxsize=256)
def _near_miss(key: str) -> str:
    return "" if key in _SIGNATURE_KEYS else suggest(key, _SIGNATURE_KEYS)


def _revision(entry: Mapping, name_key: str, origin: str) -> m.Revision:
    parameters = _parsed(entry, "args", signatures.parse_args)
    names = {parameter.name for parameter in parameters}
    results = _parsed(entry, "output", lambda text: signatures.parse_output(text, names))
    result_names = {result.name for result in results}
    optional = _listed(entry, "optional", names | result_names)
    intermediate = _listed(entry, "intermediate", result_names)

    def flagged(parameter: m.Parameter) -> m.Parameter:
        if parameter.name in optional:
            parameter = replace(parameter, presence="optional")
        if parameter.role == "result" and parameter.name in intermediate:
            parameter = replace(parameter, traits=("intermediate",))
        return parameter

    return m.Revision(
        since=1,
        parameters=tuple(map(flagged, parameters)),
        results=tuple(map(flagged, results)),
        origin=origin,
        traits=("positional",),
        extras={
            key: entries.plain(node)
            for key, node in entry.values.items()
            if key != name_key and key not in _SIGNATURE_KEYS
        },
    )


def _parsed(
    entry: Mapping, key: str, parse: Callable[[str], list[m.Parameter]]
) -> list[m.Parameter]:
    node = entries.scalar(entries.required(entry, key))
    try:
        return [] if key == "output" and yaml_file.is_null(node) else parse(node.text)
    except signatures.SignatureError as error:
        raise error_at(_place(node, error.offset), str(error), error.hint) from None


def _listed(entry: Mapping, key: str, known: Collection[str]) -> set[str]:
    """The names in `optional : x, y`, or in a YAML list of them."""
    node = entry.values.get(key)
    if node is None or yaml_file.is_null(node):
        return set()
    names = set()
    for item in map(entries.scalar, node.items if isinstance(node, yaml_file.Sequence) else [node]):
        for name in re.finditer(r"[^\s,]+", item.text):
            if name[0] not in known:
                message = f"{code(key)} names `{name[0][:80]}`, which this operator does not have"
                raise error_at(_place(item, name.start()), message, suggest(name[0], sorted(known)))
            names.add(name[0])
    return names


def _place(node: Scalar, offset: int) -> Location:
    _, line, column = Lines("", node.text).location(offset)
    return node.location_within(line, column)
