"""`[tool.opforge]` in pyproject.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from opforge._base import files
from opforge._base.diagnostics import Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code
from opforge._base.positions import Lines
from opforge._build import targets
from opforge._readers.frameworks import NAMED_SOURCES, split_opset

# A setting is named after its option. The value is the option's own name and the kind it takes.
_SETTINGS: dict[str, tuple[str, type]] = {
    "sources": ("sources", list),
    "output": ("output", str),
    "targets": ("targets", list),
    "python": ("python", str),
    "api-def": ("api_def", list),
    "load-library": ("load_library", list),
    "import-module": ("import_module", list),
    "strict": ("strict", bool),
    "hidden": ("hidden", bool),
    "include": ("include", list),
    "exclude": ("exclude", list),
    "min-opset-version": ("min_opset_version", int),
    "package": ("package", str),
    "package-version": ("package_version", str),
    "opforge-requirement": ("opforge_requirement", str),
}
_ALSO_SPELT = {"source": "sources", "target": "targets", "out": "output"}
_KIND_WORDS = {list: "a list of strings", str: "a string", bool: "true or false", int: "a number"}
_TABLES_OF_OTHER_COMMANDS = ("diff",)


class Project(NamedTuple):
    file: Path
    text: str
    table: dict[str, Any]

    def locate(self, key: str) -> Location:
        start = max(self.text.find("opforge]"), 0)
        found = re.compile(rf"""^[ \t]*["']?{re.escape(key)}\b""", re.M).search(self.text, start)
        offset = found.end() if found else start
        return Lines(str(self.file), self.text).location(offset)._replace(column=1)

    def error(self, key: str, message: str, hint: str = "") -> OpforgeError:
        return error_at(self.locate(key), message, hint)


def project_files(folder: Path | None = None) -> list[Path]:
    """Where the settings for a folder may be, nearest first. By default, for where we run."""
    if folder is not None:
        return [each / "pyproject.toml" for each in (folder, *folder.parents)]
    return [Path(*[".."] * depth, "pyproject.toml") for depth in range(len(Path.cwd().parts))]


def find_project(folder: Path | None = None) -> Project | None:
    """The nearest pyproject.toml that has a `[tool.opforge]`."""
    for file in project_files(folder):
        # Another project's file is none of our business, even a broken one.
        if file.is_file() and b"opforge" in files.read_bytes(file).replace(b"\0", b""):
            text = files.read_text(file)
            tools = _parse(text, file).get("tool")
            if isinstance(tools, dict) and isinstance(tools.get("opforge"), dict):
                return Project(file, text, tools["opforge"])
    return None


def _parse(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
        numbers = [int(n) for n in re.findall(r"\d+", where)] or [text.count("\n") + 1, 1]
        raise error_at(Location(str(file), *numbers), f"not valid TOML: {cause}") from None


def build_settings(folder: Path | None = None) -> dict[str, Any]:
    """Defaults for the options of `build`, with paths that lead from where we run."""
    project = find_project(folder)
    if project is None:
        return {}
    settings = {}
    for key, value in project.table.items():
        if key not in _TABLES_OF_OTHER_COMMANDS:
            option, checked = _checked(project, key, value)
            settings[option] = _anchored(option, checked, project.file.parent)
    return settings


def _checked(project: Project, key: str, value: Any) -> tuple[str, Any]:
    name = _ALSO_SPELT.get(key, key.replace("_", "-"))
    if name not in _SETTINGS:
        hint = suggest(name, _SETTINGS) or f"the settings are {', '.join(_SETTINGS)}"
        raise project.error(key, f"[tool.opforge] has no setting {code(key)}", hint)
    option, kind = _SETTINGS[name]
    if kind is list:
        items = value if isinstance(value, list) else [value]
        if all(type(item) in (str, int) for item in items):
            return option, [str(item) for item in items]
    elif type(value) is kind:
        return option, value
    raise project.error(key, f"{code(key)} must be {_KIND_WORDS[kind]}")


def _anchored(option: str, value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        if option == "targets":
            value = [name for item in value for name in targets.split(item, folder)] or value
        return [_anchored(option, item, folder) for item in value]
    if folder == Path() or not _is_path(option, value):
        return value
    return str(folder / value)


def _is_path(option: str, value: Any) -> bool:
    match option:
        case "sources":
            return split_opset(value)[0] not in NAMED_SOURCES
        case "targets":
            return targets.is_folder(value)
        case "python":
            return bool(Path(value).name != value)
        case "import_module":
            return bool(value.endswith(".py"))
    return option in ("output", "api_def", "load_library")
