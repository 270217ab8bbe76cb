"""What `--targets` names: one of opforge's targets, or a folder of templates."""

import functools
import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opforge._base.atomic import resolved
from opforge._base.diagnostics import Location, error_at
from opforge._base.phrases import code

if TYPE_CHECKING:
    from opforge._targets.output import Target

# Each target's module or folder of templates in `_targets`, and where in the output folder a
# reader should start.
TARGETS = {
    "site": ("site", "site/index.html"),
    "json": ("catalog_json", "catalog.json"),
    "paddle-json": ("paddle_json", "operators.json"),
    "python": ("python", "python"),
    "onnxscript": ("onnxscript", "onnxscript"),
    "typescript": ("typescript", "typescript"),
    "cpp": ("cpp/", "cpp/include"),
    "rust": ("rust/", "rust"),
}
# Some installers link each file of a package, and a template may not be a link to elsewhere.
_SHIPPED = Path(__file__).resolve().parent.parent / "_targets"


class Chosen(NamedTuple):
    """`record` names the list of its files. That of a folder `./json` is not the `json` target's."""

    name: str
    record: str
    entry: str
    render: "Target"


def is_folder(name: str) -> bool:
    return name in (".", "..") or "/" in name or os.sep in name


def split(spelling: str, start: Path = Path()) -> list[str]:
    """Commas part the targets, unless the whole is the path of a folder."""
    if is_folder(spelling) and os.path.isdir(start / spelling):  # noqa: PTH112 (it never raises)
        return [spelling]
    names = (name.strip() for name in spelling.split(",") if name.strip())
    return [os.path.expanduser(name) for name in names]  # noqa: PTH111 (it keeps a leading `./`)


def choose(names: Sequence[str], output: Path) -> list[Chosen]:
    chosen: dict[object, Chosen] = {}
    owners: dict[str, Chosen] = {}
    for name in names:
        key = resolved(Path(name)) if is_folder(name) else name
        if key not in chosen:
            target = chosen[key] = _folder(name, output) if is_folder(name) else _built_in(name)
            place = target.entry.partition("/")[0]
            if (first := owners.setdefault(place.casefold(), target)) is not target:
                message = f"it would share {code(str(output / place))} with {code(first.name)}"
                raise error_at(Location(name), message, "give the folder another name")
    for name in filter(is_folder, names):
        _require_apart(Path(name), [output / t.entry.partition("/")[0] for t in chosen.values()])
    return list(chosen.values())


def _built_in(name: str) -> Chosen:
    source, entry = TARGETS[name]
    if source.endswith("/"):
        return Chosen(name, name, entry, _from_templates(_SHIPPED / source, name))
    return Chosen(name, name, entry, importlib.import_module(f"opforge._targets.{source}").render)


def _folder(name: str, output: Path) -> Chosen:
    path = Path(name)
    if not os.path.isdir(path):  # noqa: PTH112
        is_file = os.path.exists(path)  # noqa: PTH110
        message = "it is a file; name the folder that holds it" if is_file else "no such folder"
        raise error_at(Location(name), message)
    place = Path(os.path.abspath(path)).name  # noqa: PTH100 (a link keeps its own name)
    if place.casefold() in ("", ".opforge"):
        raise error_at(Location(name), "a folder of this name cannot be made in the output")
    return Chosen(name, f"{place}.template", place, _from_templates(path, place))


def _from_templates(path: Path, place: str) -> "Target":
    from opforge._targets import templates

    return functools.partial(templates.render, path, place)


def _require_apart(templates: Path, places: Sequence[Path]) -> None:
    """A build must not overwrite its templates, nor copy its last output as if it were one."""
    source = resolved(templates)
    for place in places:
        if resolved(place).is_relative_to(source) or source.is_relative_to(resolved(place)):
            message = f"these templates and the output {code(str(place))} would overlap"
            raise error_at(Location(str(templates)), message, "choose another folder with `-o`")
