"""The operators that a file is held against: the standard's, and those of its project."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError
from opforge._base.phrases import code, listed
from opforge._readers import own
from opforge._readers.frameworks import NAMED_SOURCES, split_opset
from opforge._readers.sources import is_runtime
from opforge._readers.standard import load_standard
from opforge._settings.project import build_settings, find_project, project_files

_RUN_CODE = ("python", "load_library", "import_module")
# The standard is always read, and ONNX text cannot call the operators of the other two.
_NOT_NEEDED = ("onnx", "tensorflow", "paddle")

_Stamp = tuple[Path, tuple[int, int, int] | None]


class Operators:
    """Those of one `[tool.opforge]`. While a source is broken, `catalog` is the last sound one.

    `paths` are the sources that are files or folders, and `runtime_paths` those of runtimes.
    `problems` are for the user to hear of.
    """

    def __init__(self, folder: Path | None, standard: m.Catalog, may_run_code: bool) -> None:
        self.catalog = standard
        self.paths: list[Path] = []
        self.runtime_paths: list[Path] = []
        self.problems: list[Diagnostic] = []
        self._folder, self._standard, self._may_run_code = folder, standard, may_run_code
        # Scripts, libraries and the files of bodies.
        self._others: list[Path] = []
        self._stamps: list[_Stamp] = []
        self.refresh()

    def refresh(self) -> bool:
        """Reads the sources again if a file has changed, and says whether one has."""
        if self._folder is None or self._stamps == (stamps := list(self._stamp(self._folder))):
            return False
        self._stamps, self.problems = stamps, []
        try:
            sources, options = self._settings(self._folder)
            # Before the reading, so that a change during it is noticed afterwards.
            self._stamps = list(self._stamp(self._folder))
            has_more = sources or options
            self.catalog = load_standard(sources, **options) if has_more else self._standard
        except OpforgeError as error:
            self.problems += error.diagnostics
        return True

    def _settings(self, folder: Path) -> tuple[list[str], dict[str, Any]]:
        settings = build_settings(folder)
        sources = [x for x in settings.get("sources", ()) if _is_needed(x)]
        names = (split_opset(source)[0] for source in sources)
        self.paths = [Path(name).resolve() for name in names if name not in NAMED_SOURCES]
        others = set(settings.get("sources", ())).difference(sources, NAMED_SOURCES)
        self.runtime_paths = [Path(name).resolve() for name in others]
        options = {name: settings[name] for name in _RUN_CODE if settings.get(name)}
        if options and not self._may_run_code:
            keys = listed(code(name.replace("_", "-")) for name in options)
            message = f"the editor ignores {keys}, which would run the project's code"
            hint = "allow it with the editor's setting `allowProjectCode`"
            place = Location(str(folder / "pyproject.toml"))
            self.problems.append(Diagnostic(message, place, "warning", hint))
            options = {}
        files = (*options.get("import_module", ()), *options.get("load_library", ()))
        yaml = (file for path in self.paths for file in source_files(path) if file.is_file())
        self._others = [*map(Path, files), *(body for f in yaml for body in own.body_files(f))]
        return sources, options

    def _stamp(self, folder: Path) -> Iterator[_Stamp]:
        for path in (folder / "pyproject.toml", *self.paths, *self._others):
            for file in source_files(path):
                yield file, state(file)

    def locate(self, domain: str, name: str, since: int) -> Location | None:
        """Where operator YAML declares a version of an operator."""
        for path in self.paths:
            with contextlib.suppress(OpforgeError):
                if place := own.locate(path).get((domain, name, since)):
                    return place
        return None


def _is_needed(source: str) -> bool:
    """A runtime file has no operators. Reading the others reports any mistake in them."""
    with contextlib.suppress(OpforgeError):
        return split_opset(source)[0] not in _NOT_NEEDED and not is_runtime(source)
    return True


def source_files(source: Path) -> list[Path]:
    try:
        return own.yaml_files(source) if source.is_dir() else [source]
    except (OpforgeError, OSError):
        return []


def state(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Projects:
    def __init__(self, may_run_code: bool = False) -> None:
        self._may_run_code = may_run_code
        self._standard = load_standard()
        self._projects: dict[Path | None, Operators] = {}
        # For a folder, the state of each file that may hold its settings, and the project's root.
        self._roots: dict[Path, tuple[object, Path | None]] = {}

    def of(self, folder: Path | None) -> Operators:
        """For the files of a folder, as things are on disk now."""
        root = self._root(folder) if folder else None
        if root in self._projects:
            self._projects[root].refresh()
        else:
            self._projects[root] = Operators(root, self._standard, self._may_run_code)
        return self._projects[root]

    def _root(self, folder: Path) -> Path | None:
        states = [state(file) for file in project_files(folder)]
        if folder not in self._roots or self._roots[folder][0] != states:
            try:
                project = find_project(folder)
                root = project.file.parent if project else None
            except OpforgeError as error:
                # The project of the broken file, which then reports the mistake.
                place = error.diagnostics[0].location
                root = Path(place.file).parent if place else None
            self._roots[folder] = states, root
        return self._roots[folder][1]
