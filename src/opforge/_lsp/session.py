"""The analyses of the open files, kept until a file or its project's operators change.

All of it runs on one thread, away from the one that reads the editor's messages.
"""

import weakref
from collections.abc import Callable

from opforge._base.diagnostics import Diagnostic
from opforge._base.limits import EDITOR_CHARACTERS
from opforge._lsp.analysis.diagnostics import Mark, marks
from opforge._lsp.analysis.operator_files import operator_file_marks
from opforge._lsp.analysis.projects import Operators, Projects
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.buffers import Buffer


class Session:
    """`report` is told once of each change in what is wrong with a project's sources."""

    def __init__(self, may_run_code: bool, report: Callable[[list[Diagnostic]], None]) -> None:
        self._projects = Projects(may_run_code)
        self._report = report
        self._reported: dict[Operators, list[Diagnostic]] = {}
        self._snapshots = weakref.WeakKeyDictionary[Buffer, Snapshot]()
        # The catalog that each buffer's marks were last found with.
        self._marked_with = weakref.WeakKeyDictionary[Buffer, object]()

    def project(self, buffer: Buffer) -> Operators:
        project = self._projects.of(buffer.path.parent if buffer.path else None)
        if project.problems != self._reported.get(project, []):
            self._reported[project] = project.problems
            self._report(project.problems)
        return project

    def snapshot(self, buffer: Buffer) -> Snapshot | None:
        """There is none of YAML, or of a text that is too large."""
        if buffer.is_yaml or len(buffer.written) > EDITOR_CHARACTERS:
            return None
        catalog, snapshot = self.project(buffer).catalog, self._snapshots.get(buffer)
        if snapshot is None or snapshot.project_catalog is not catalog:
            snapshot = self._snapshots[buffer] = Snapshot(buffer.text, catalog, buffer.path)
        return snapshot

    def is_outdated(self, buffer: Buffer) -> bool:
        """Whether its project's operators have changed since its marks were found."""
        catalog = self.project(buffer).catalog
        return self._marked_with.get(buffer, catalog) is not catalog

    def marks(self, buffer: Buffer) -> list[Mark]:
        project = self.project(buffer)
        self._marked_with[buffer] = project.catalog
        if len(buffer.written) > EDITOR_CHARACTERS:
            return [] if buffer.is_yaml else [_too_large()]
        if snapshot := self.snapshot(buffer):
            return marks(snapshot)
        return operator_file_marks(buffer.text, buffer.path, project) if buffer.path else []


def _too_large() -> Mark:
    message = f"this file is too large to analyse: the limit is {EDITOR_CHARACTERS:,} characters"
    hint = "`opforge convert --external-data` moves weights out, and `opforge check` takes any size"
    return Mark((0, 0), message, "warning", "too-large", hint)
