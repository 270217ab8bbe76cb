"""The files of a template folder. A template can read these and no others."""

from collections.abc import Iterator
from pathlib import Path

from opforge._base.atomic import resolved
from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.limits import TEMPLATE_FILES

ENDING = ".jinja"
_IGNORED = {".git", ".hg", ".svn", ".DS_Store"}


class Folder:
    """`files` gives each file by its name in the folder, with forward slashes, in sorted order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = resolved(path)
        self._count = 0
        try:
            found = list(self._walk(path, (self._root,)))
        except OSError as error:
            raise _refused(Path(error.filename), f"cannot read it: {error.strerror}") from None
        self.files = {file.relative_to(path).as_posix(): file for file in found}
        self.templates = [name for name in self.files if name.endswith(ENDING)]
        if not self.templates:
            hint = f"end the name of each file to render with `{ENDING}`"
            raise _refused(path, "this folder holds no template", hint)

    def _walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if entry.name in _IGNORED:
                continue
            self._count += 1
            if self._count > TEMPLATE_FILES:
                message = f"a template folder may hold {TEMPLATE_FILES:,} files at most"
                raise _refused(self.path, message)
            real = resolved(entry)
            if not real.is_relative_to(self._root):
                message = "it is a link that leads out of the template folder"
                raise _refused(entry, message, "put a copy in its place")
            if real in above:
                raise _refused(entry, "it is a link to a folder that holds it")
            if entry.is_dir():
                yield from self._walk(entry, (*above, real))
            elif entry.is_file():
                yield entry
            elif entry.is_symlink():
                raise _refused(entry, "it is a link that leads to no file")
            else:
                raise _refused(entry, "it is neither a file nor a folder")


def _refused(path: Path, message: str, hint: str = "") -> OpforgeError:
    return error_at(Location(str(path)), message, hint)
