"""Speaks the protocol: keeps the open files, and hands work on them to one worker thread."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import lsp_method

from opforge import __version__
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._lsp import answers
from opforge._lsp.analysis.diagnostics import Mark
from opforge._lsp.buffers import Buffer
from opforge._lsp.client import Client
from opforge._lsp.lifecycle import OrderlyProtocol
from opforge._lsp.session import Session

_T = TypeVar("_T")
_Answer = Callable[[Session, Client, Buffer, Any], object]

# Not every editor watches files for its servers, so the sources are looked at this often.
_POLL_SECONDS = 1.0
_ONNX_SUFFIXES = (".onnxtxt", ".onnxtext")
_YAML_SUFFIXES = (".yaml", ".yml")
_OTHER_LANGUAGES = ("yaml", "plaintext", "text")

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
_IN_BODIES = (
    types.TEXT_DOCUMENT_HOVER,
    types.TEXT_DOCUMENT_COMPLETION,
    types.TEXT_DOCUMENT_SIGNATURE_HELP,
    types.TEXT_DOCUMENT_DEFINITION,
    types.TEXT_DOCUMENT_REFERENCES,
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT,
)
# An editor filters this answer by what was typed meanwhile, and does not ask again.
_USEFUL_WHEN_STALE = (types.TEXT_DOCUMENT_COMPLETION,)

_log = logging.getLogger(__name__)


class _Protocol(OrderlyProtocol):
    """Takes the place of pygls's own copies of the open files."""

    _server: "Server"

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item, encoding = params.text_document, self.workspace.position_encoding or "utf-16"
        name = item.uri.lower()
        is_other = item.language_id in _OTHER_LANGUAGES or name.endswith(_YAML_SUFFIXES)
        is_onnx = name.endswith(_ONNX_SUFFIXES) or not is_other
        self._server.put(Buffer(item.uri, item.version, item.text, encoding, is_onnx))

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
        self._may_run_code = self._is_shut_down = False
        self._worker = ThreadPoolExecutor(1)
        self._tasks: set[asyncio.Task[None]] = set()
        # pygls marks a handler with attributes, which a method cannot take.
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.feature(types.INITIALIZED)(lambda params: self._start(self._watch_sources()))
        self.feature(types.SHUTDOWN)(lambda params: self._fall_silent())
        for method, (answer, options) in _REQUESTS.items():
            self._serve(method, _on_text(answer, method in _IN_BODIES), options)

    def _initialize(self, params: types.InitializeParams) -> None:
        options = params.initialization_options
        self._may_run_code = isinstance(options, dict) and options.get("allowProjectCode") is True
        self._loop = asyncio.get_running_loop()
        self._client = Client(params.capabilities)
        # Any other editor takes only commands as actions.
        if self._client.declares("code_action.code_action_literal_support"):
            quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
            self._serve(types.TEXT_DOCUMENT_CODE_ACTION, answers.code_actions, quick_fixes)

    def _fall_silent(self) -> None:
        self._is_shut_down = True
        for task in self._tasks:
            task.cancel()

    def report_server_error(self, error: Exception, source: Any) -> None:
        if not self._is_shut_down:
            super().report_server_error(error, source)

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

    def _serve(self, method: str, answer: _Answer, options: object) -> None:
        def job(buffer: Buffer, params: Any) -> object:
            if method not in _USEFUL_WHEN_STALE and not self._is_current(buffer):
                raise JsonRpcContentModified
            try:
                return answer(self._session, self._client, buffer, params)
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
            return [answers.diagnostic(self._client, buffer, mark) for mark in marks]

        try:
            found = await self._work(job)
        except Exception as error:
            _log.exception("checking %s failed", buffer.uri)
            failure = Mark((0, 0), f"opforge could not check this file: {error}", "warning")
            found = [answers.diagnostic(self._client, buffer, failure)]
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
        if self._is_shut_down:
            return
        shown = {buffer.path.resolve() for buffer in self.buffers.values() if buffer.path}
        unseen = [
            p for p in problems if not p.location or Path(p.location.file).resolve() not in shown
        ]
        for severity in dict.fromkeys(problem.severity for problem in unseen):
            first, *others = (problem for problem in unseen if problem.severity == severity)
            message = str(first._replace(excerpt="")) + f"\nand {len(others)} more" * bool(others)
            kind = types.MessageType.Error if severity == "error" else types.MessageType.Warning
            self.window_show_message(types.ShowMessageParams(kind, message))


def _on_text(answer: Callable[[answers.File, Any], object], in_bodies: bool) -> _Answer:
    def on_buffer(session: Session, client: Client, buffer: Buffer, params: Any) -> object:
        if snapshot := session.snapshot(buffer):
            return answer(answers.File(buffer, snapshot, session, client), params)
        body = session.body_at(buffer, buffer.offset(params.position)) if in_bodies else None
        if body is None or (body.file and answer is not answers.definition):
            return None
        return answer(answers.File(body.buffer, body.snapshot, session, client, body), params)

    return on_buffer


def serve(requests: BinaryIO, responses: BinaryIO) -> int:
    """Gives the status for the process to end with."""
    # pygls logs a traceback for each refusal, and a warning for each late cancellation.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_a_fault)
    server = Server()
    server.start_io(requests, responses)
    return cast(OrderlyProtocol, server.protocol).exit_status


def _is_a_fault(record: logging.LogRecord) -> bool:
    is_refusal = record.exc_info and isinstance(record.exc_info[1], JsonRpcException)
    return record.levelno >= logging.ERROR and not is_refusal
