"""The mistakes in a runtime file, as an editor holds it."""

import re
from pathlib import Path

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.positions import Lines
from opforge._catalog.runtime_names import ONNXRUNTIME, SHIPPED
from opforge._lsp.analysis.diagnostics import Mark, located
from opforge._lsp.analysis.projects import Operators
from opforge._readers import yaml_file
from opforge._readers.runtimes import layout, read_runtime

_NAMED = re.compile(r"(?:.*\.)?runtime\.(?:ya?ml|txt)", re.IGNORECASE)
_KEY = re.compile(r"""(?m)^\ufeff?["']?([\w-]+)["']?[ \t]*:(?=\s|$)""")
_KEYS = set(layout.FILE.schema()["properties"])
# Other programs' YAML has `runtime`, `extends` and `operators` too, but seldom one of these.
_TELLING_KEYS = {"opsets", "ir_version", "local_functions", "max_rank", "untested", "dtypes"}
_KNOWN_BASE = re.compile(rf"""extends\W+(?:onnx|{"|".join([ONNXRUNTIME, *SHIPPED])})\b""")
_WORD = re.compile(r"#.*|([^\s,;:{}\[\]\"'`*-]+)")


def is_runtime_file(text: str, file: Path, project: Operators) -> bool:
    """An editor sends all YAML and plain text, most of which is of another kind."""
    if file.resolve() in project.runtime_paths or _NAMED.fullmatch(file.name):
        return True
    words = [word for word in _WORD.findall(text) if word]
    known = sum(project.catalog.operator(word, m.DEFAULT_DOMAIN) is not None for word in words)
    keys = _top_level_keys(text, file)
    if not keys:
        return known > max(len(words) / 2, 1)
    ours = keys & _KEYS
    lists_operators = ours & {"operators", "without"} and (known or ours & {"runtime", "extends"})
    has_sign = ours & _TELLING_KEYS or lists_operators or _KNOWN_BASE.search(text)
    return bool(has_sign) and 2 * len(ours) >= len(keys)


def _top_level_keys(text: str, file: Path) -> set[str]:
    try:
        root = yaml_file.load(file, text.encode(errors="replace"))
    except OpforgeError:
        return set(_KEY.findall(text))
    return set(root.keys) if isinstance(root, yaml_file.Mapping) else set()


def runtime_file_marks(text: str, file: Path, project: Operators, bases: list[Path]) -> list[Mark]:
    """Adds the files that it extends to `bases`."""

    def unsaved(path: Path) -> bytes | None:
        if path == file:
            return text.encode(errors="replace")
        bases.append(path)
        return None

    # Nobody wants to be told that the file they have just made is empty.
    try:
        if text.strip():
            read_runtime(file, project.catalog, unsaved=unsaved)
    except OpforgeError as error:
        lines = Lines(str(file), text)
        return [located(_in_this_file(found, lines), lines) for found in error.diagnostics]
    return []


def _in_this_file(found: Diagnostic, lines: Lines) -> Diagnostic:
    """A mistake in a file that this one extends is marked at `extends`."""
    if found.location and found.location.file == lines.file:
        return found
    key = re.search(r"\bextends\b(?=\W*:)", lines.text)
    message = f"{found.location}: {found.message}" if found.location else found.message
    place = lines.location(key.start() if key else 0)
    return found._replace(message=message, location=place, end=None)
