"""The analyses of the open files, kept until a file or its project's operators change.

All of it runs on one thread, away from the one that reads the editor's messages.
"""

import weakref
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from opforge._base.diagnostics import Diagnostic
from opforge._base.limits import EDITOR_CHARACTERS
from opforge._lsp.analysis.diagnostics import Mark, marks
from opforge._lsp.analysis.operator_files import is_operator_file, operator_file_marks, overlaid
from opforge._lsp.analysis.projects import Operators, Projects, state
from opforge._lsp.analysis.runtime_files import is_runtime_file, runtime_file_marks
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.yaml_bodies import BodyText
from opforge._lsp.buffers import BodyBuffer, Buffer
from opforge._readers import own


class Body(NamedTuple):
    """One in operator YAML. `file` is where it stands, if the YAML only names that."""

    buffer: BodyBuffer
    snapshot: Snapshot
    outline: own.Outline
    file: Path | None


class Session:
    """`report` is told once of each change in what is wrong with a project's sources."""

    def __init__(self, may_run_code: bool, report: Callable[[list[Diagnostic]], None]) -> None:
        self._projects = Projects(may_run_code)
        self._report = report
        self._reported: dict[Operators, list[Diagnostic]] = {}
        self._snapshots = weakref.WeakKeyDictionary[Buffer, Snapshot]()
        self._outlines = weakref.WeakKeyDictionary[Buffer, own.Outline]()
        # The catalog, and the states of other files, that each buffer's marks were last found with.
        self._marked_with = weakref.WeakKeyDictionary[Buffer, tuple[object, dict[Path, object]]]()

    def project(self, buffer: Buffer) -> Operators:
        project = self._projects.of(buffer.path.parent if buffer.path else None)
        if project.problems != self._reported.get(project, []):
            self._reported[project] = project.problems
            self._report(project.problems)
        return project

    def snapshot(self, buffer: Buffer) -> Snapshot | None:
        """There is one only of ONNX text that is not too large."""
        if not buffer.is_onnx or len(buffer.written) > EDITOR_CHARACTERS:
            return None
        catalog, snapshot = self.project(buffer).catalog, self._snapshots.get(buffer)
        if snapshot is None or snapshot.project_catalog is not catalog:
            snapshot = self._snapshots[buffer] = Snapshot(buffer.text, catalog, buffer.path)
        return snapshot

    def outline(self, buffer: Buffer) -> own.Outline | None:
        """There is one only of operator YAML."""
        if buffer.is_onnx or not buffer.path or len(buffer.written) > EDITOR_CHARACTERS:
            return None
        if buffer not in self._outlines:
            if not is_operator_file(buffer.text, buffer.path, self.project(buffer)):
                return None
            self._outlines[buffer] = own.outline(buffer.path, buffer.text.encode(errors="replace"))
        return self._outlines[buffer]

    def body_at(self, buffer: Buffer, offset: int) -> Body | None:
        """The body in operator YAML that an offset is in."""
        outline, shift = self.outline(buffer), int(buffer.text.startswith("\ufeff"))
        for scalar, revision in outline.bodies if outline else ():
            if outline and scalar.offset <= offset - shift <= scalar.end:
                text = BodyText(scalar, shift)
                if text.holds(offset):
                    catalog = overlaid(self.project(buffer).catalog, outline.catalog)
                    snapshot = Snapshot(text.text, catalog, revision=revision)
                    return Body(BodyBuffer(buffer, text), snapshot, outline, own.named_file(scalar))
        return None

    def is_outdated(self, buffer: Buffer) -> bool:
        """Whether its project's operators, or a file that it extends, are newer than its marks."""
        catalog = self.project(buffer).catalog
        used, bases = self._marked_with.get(buffer, (catalog, {}))
        return used is not catalog or any(state(base) != then for base, then in bases.items())

    def marks(self, buffer: Buffer) -> list[Mark]:
        project, bases = self.project(buffer), list[Path]()
        try:
            return self._marks(buffer, project, bases)
        finally:
            self._marked_with[buffer] = project.catalog, {base: state(base) for base in bases}

    def _marks(self, buffer: Buffer, project: Operators, bases: list[Path]) -> list[Mark]:
        if len(buffer.written) > EDITOR_CHARACTERS:
            return [_too_large()] if buffer.is_onnx else []
        if snapshot := self.snapshot(buffer):
            return marks(snapshot)
        if buffer.path and is_operator_file(buffer.text, buffer.path, project):
            return operator_file_marks(buffer.text, buffer.path, project)
        if buffer.path and is_runtime_file(buffer.text, buffer.path, project):
            return runtime_file_marks(buffer.text, buffer.path, project, bases)
        return []


def _too_large() -> Mark:
    message = f"this file is too large to analyse: the limit is {EDITOR_CHARACTERS:,} characters"
    hint = "`opforge convert --external-data` moves weights out, and `opforge check` takes any size"
    return Mark((0, 0), message, "warning", "too-large", hint)
