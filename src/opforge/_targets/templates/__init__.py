"""Renders a folder of Jinja templates. docs/templates.md says what a template may use.

The `cpp` and `rust` targets are such folders, beside this package, and hold no Python.
"""

import functools
from collections.abc import Iterator
from pathlib import Path

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import OpforgeError
from opforge._targets.output import File, Skip, TargetOptions
from opforge._targets.templates import vocabulary
from opforge._targets.templates.folder import ENDING, Folder
from opforge._targets.templates.outputs import Outputs
from opforge._targets.templates.runtime_files import Listed, listed_by
from opforge._targets.templates.sandbox import Sandbox


def render(
    path: Path, name: str, catalog: m.Catalog, options: TargetOptions
) -> Iterator[File | Skip]:
    """The files of the template folder at `path`, under the folder `name`."""
    folder = Folder(path)
    skips: dict[Skip, None] = {}

    def skip(subject: str, reason: str) -> str:
        skips[Skip(str(subject), str(reason))] = None
        return ""

    @functools.cache
    def runtime(name: str) -> tuple[Listed, ...]:
        return listed_by(name, path, catalog, skip)

    sandbox = Sandbox(folder)
    sandbox.add_filters(vocabulary.FILTERS)
    sandbox.add_names(vocabulary.names(catalog, options) | {"skip": skip, "runtime": runtime})
    outputs = Outputs(folder, sandbox, catalog)
    sandbox.add_names({"outputs": outputs.of})
    for source, planned in outputs.by_source.items():
        file = folder.files[source]
        is_executable = bool(file.stat().st_mode & 0o100)
        read = functools.cache(functools.partial(files.read_bytes, file))
        for output in planned:
            content: str | bytes
            if source.endswith(ENDING):
                try:
                    content = sandbox.render(source, output.variables())
                except OpforgeError as error:
                    raise _while_writing(error, output.path, len(planned)) from None
                if not content.strip() and outputs.may_be_left_out(source):
                    continue
            else:
                content = read()
            yield File(f"{name}/{output.path}", content, is_executable)
    yield from skips


def _while_writing(error: OpforgeError, path: str, count: int) -> OpforgeError:
    """A template with many outputs may fail for just one of them."""
    if count == 1:
        return error
    noted = (d._replace(message=f"{d.message} (while writing {path})") for d in error.diagnostics)
    return OpforgeError(*noted)
