"""The mistakes in a file of operator YAML, as an editor holds it."""

import re
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.positions import Lines
from opforge._lsp.analysis.diagnostics import Mark, located
from opforge._lsp.analysis.projects import Operators, source_files
from opforge._readers import own
from opforge._readers.body_warnings import body_warnings

_TOP_LEVEL_KEY = r"""(?m)^[\ufeff{{ ]*["']?{}["']?[ \t]*:"""


def is_operator_file(text: str, file: Path, project: Operators) -> bool:
    """An editor sends YAML of other kinds too."""
    file = file.resolve()
    has_keys = all(re.search(_TOP_LEVEL_KEY.format(key), text) for key in ("domain", "operators"))
    is_source = file in project.paths or _folder_of(file, project) is not None
    return (has_keys or is_source) and not text.lstrip().startswith("- ")


def _folder_of(file: Path, project: Operators) -> Path | None:
    return next((p for p in project.paths if p != file and file in source_files(p)), None)


def operator_file_marks(text: str, file: Path, project: Operators) -> list[Mark]:
    file = file.resolve()
    folder = _folder_of(file, project)
    lines = Lines(str(file), text)
    data = text.encode(errors="replace")
    named = {str(path): place for path, place in own.body_files(file, data).items()}
    found = _diagnostics(data, file, folder, project.catalog, {str(file), *named})
    # A mistake in a body's own file is marked where this file names that one.
    moved = (
        d._replace(message=f"{d.location}: {d.message}", location=named[d.location.file], end=None)
        if d.location and d.location.file in named
        else d
        for d in found
    )
    here = (d for d in moved if d.location is None or d.location.file == str(file))
    return [located(diagnostic, lines) for diagnostic in here]


def _diagnostics(
    data: bytes, file: Path, folder: Path | None, known: m.Catalog, own_files: set[str]
) -> list[Diagnostic]:
    bodies: list[own.WrittenBody] = []
    try:
        # The versions of one operator may be spread over the files of a folder.
        if folder:
            written = own.read_folder(folder, bodies, {file: data})
        else:
            written = own.read_file(file, data, bodies)
    except OpforgeError as error:
        return list(error.diagnostics)
    mine = [body for body in bodies if body.scalar.location.file in own_files]
    return body_warnings(mine, overlaid(known, written)) if mine else []


def overlaid(known: m.Catalog, written: m.Catalog) -> m.Catalog:
    """What is in the editor takes the place of what was saved."""
    domains = {domain.name: domain for domain in known.domains}
    for domain in written.domains:
        old = domains.get(domain.name, domain)
        operators = {op.name: op for op in (*old.operators, *domain.operators)}
        opsets = tuple(sorted({*old.opsets, *domain.opsets}))
        domains[domain.name] = replace(domain, operators=tuple(operators.values()), opsets=opsets)
    return m.Catalog(domains=tuple(domains.values()))
