"""Speaks the protocol: keeps the open files, and hands work on them to one worker thread."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from opforge import __version__
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._lsp import answers
from opforge._lsp.analysis.diagnostics import Mark
from opforge._lsp.buffers import Buffer
from opforge._lsp.session import Session

_T = TypeVar("_T")

# Not every editor watches files for its servers, so the sources are looked at this often.
_POLL_SECONDS = 1.0
_YAML_SUFFIXES = (".yaml", ".yml")

_REQUESTS: dict[str, tuple[Callable[[answers.File, Any], object], object]] = {
    types.TEXT_DOCUMENT_HOVER: (answers.hovered, None),
    types.TEXT_DOCUMENT_COMPLETION: (
        answers.completions,
        types.CompletionOptions(trigger_characters=[*'=.<(,@"[']),
    ),
    types.TEXT_DOCUMENT_SIGNATURE_HELP: (
        answers.signature_help,
        types.SignatureHelpOptions(trigger_characters=[*"(<,"], retrigger_characters=[*")>"]),
    ),
    types.TEXT_DOCUMENT_INLAY_HINT: (answers.inlay_hints, None),
    types.TEXT_DOCUMENT_DEFINITION: (answers.definition, None),
    types.TEXT_DOCUMENT_REFERENCES: (answers.references, None),
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: (answers.highlights, None),
    types.TEXT_DOCUMENT_PREPARE_RENAME: (answers.prepare_rename, None),
    types.TEXT_DOCUMENT_RENAME: (answers.renamed, None),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (answers.symbols, None),
    types.TEXT_DOCUMENT_FOLDING_RANGE: (answers.folding_ranges, None),
    types.TEXT_DOCUMENT_FORMATTING: (answers.formatted, None),
}
# An editor filters this answer by what was typed meanwhile, and does not ask again.
_USEFUL_WHEN_STALE = (types.TEXT_DOCUMENT_COMPLETION,)

_log = logging.getLogger(__name__)


class _Protocol(LanguageServerProtocol):
    """Takes the place of pygls's own copies of the open files."""

    _server: "Server"

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls would leave a malformed request unanswered, and its sender waiting."""
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item, encoding = params.text_document, self.workspace.position_encoding or "utf-16"
        is_yaml = item.language_id == "yaml" or item.uri.lower().endswith(_YAML_SUFFIXES)
        self._server.put(Buffer(item.uri, item.version, item.text, encoding, is_yaml))

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if buffer := self._server.buffers.get(params.text_document.uri):
            self._server.put(buffer.changed(params))

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._server.buffers.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("opforge", __version__, protocol_cls=_Protocol)
        self.buffers: dict[str, Buffer] = {}
        self._may_run_code = False
        self._worker = ThreadPoolExecutor(1)
        self._tasks: set[asyncio.Task[None]] = set()
        # pygls marks a handler with attributes, which a method cannot take.
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.feature(types.INITIALIZED)(lambda params: self._start(self._watch_sources()))
        for method, (answer, options) in _REQUESTS.items():
            self._serve(method, _on_text(answer), options)
        quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        self._serve(types.TEXT_DOCUMENT_CODE_ACTION, answers.code_actions, quick_fixes)

    def _initialize(self, params: types.InitializeParams) -> None:
        options = params.initialization_options
        self._may_run_code = isinstance(options, dict) and options.get("allowProjectCode") is True
        self._loop = asyncio.get_running_loop()

    @cached_property
    def _session(self) -> Session:
        """Only the worker uses it."""

        def report(problems: list[Diagnostic]) -> None:
            self._loop.call_soon_threadsafe(self._show, problems)

        return Session(self._may_run_code, report)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _work(self, job: Callable[[], _T]) -> _T:
        """A job that is cancelled while it waits its turn never runs."""
        return await asyncio.wrap_future(self._worker.submit(job))

    def _is_current(self, buffer: Buffer) -> bool:
        return self.buffers.get(buffer.uri) is buffer

    def _serve(
        self, method: str, answer: Callable[[Session, Buffer, Any], object], options: object
    ) -> None:
        def job(buffer: Buffer, params: Any) -> object:
            if method not in _USEFUL_WHEN_STALE and not self._is_current(buffer):
                raise JsonRpcContentModified
            try:
                return answer(self._session, buffer, params)
            except OpforgeError as error:
                reason = error.diagnostics[0].message
                raise JsonRpcException(reason, types.LSPErrorCodes.RequestFailed) from None

        async def handle(params: Any) -> object:
            buffer = self.buffers.get(params.text_document.uri)
            return await self._work(lambda: job(buffer, params)) if buffer else None

        self.feature(method, options)(handle)

    def put(self, buffer: Buffer) -> None:
        self.buffers[buffer.uri] = buffer
        self._start(self._diagnose(buffer))

    async def _diagnose(self, buffer: Buffer) -> None:
        def job() -> list[types.Diagnostic]:
            marks = self._session.marks(buffer) if self._is_current(buffer) else []
            return [answers.diagnostic(buffer, mark) for mark in marks]

        try:
            found = await self._work(job)
        except Exception as error:
            _log.exception("checking %s failed", buffer.uri)
            failure = Mark((0, 0), f"opforge could not check this file: {error}", "warning")
            found = [answers.diagnostic(buffer, failure)]
        if self._is_current(buffer):
            params = types.PublishDiagnosticsParams(buffer.uri, found, buffer.version)
            self.text_document_publish_diagnostics(params)

    async def _watch_sources(self) -> None:
        while True:
            try:
                await self._diagnose_outdated(list(self.buffers.values()))
            except Exception:
                _log.exception("reading the operators failed")
            await asyncio.sleep(_POLL_SECONDS)

    async def _diagnose_outdated(self, buffers: list[Buffer]) -> None:
        outdated = await self._work(lambda: list(filter(self._session.is_outdated, buffers)))
        for buffer in outdated:
            await self._diagnose(buffer)
        workspace = self.client_capabilities.workspace
        if outdated and workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)

    def _show(self, problems: list[Diagnostic]) -> None:
        """What is wrong with a project's sources, unless an open file already shows it."""
        shown = {buffer.path.resolve() for buffer in self.buffers.values() if buffer.path}
        unseen = [
            p for p in problems if not p.location or Path(p.location.file).resolve() not in shown
        ]
        for severity in dict.fromkeys(problem.severity for problem in unseen):
            first, *others = (problem for problem in unseen if problem.severity == severity)
            message = str(first._replace(excerpt="")) + f"\nand {len(others)} more" * bool(others)
            kind = types.MessageType.Error if severity == "error" else types.MessageType.Warning
            self.window_show_message(types.ShowMessageParams(kind, message))


def _on_text(
    answer: Callable[[answers.File, Any], object],
) -> Callable[[Session, Buffer, Any], object]:
    def on_buffer(session: Session, buffer: Buffer, params: Any) -> object:
        snapshot = session.snapshot(buffer)
        return snapshot and answer(answers.File(buffer, snapshot, session), params)

    return on_buffer


def serve(requests: BinaryIO, responses: BinaryIO) -> None:
    # pygls logs a traceback for each refusal, and a warning for each late cancellation.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_a_fault)
    Server().start_io(requests, responses)


def _is_a_fault(record: logging.LogRecord) -> bool:
    is_refusal = record.exc_info and isinstance(record.exc_info[1], JsonRpcException)
    return record.levelno >= logging.ERROR and not is_refusal
