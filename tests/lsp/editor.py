"""An editor for tests and benchmarks: pytest-lsp's client, talking to the real `opforge lsp`.

The client runs on a thread of its own, so that what uses it is plain sequential code.
"""

import asyncio
import itertools
import re
import sys
import threading

import pytest_lsp
from lsprotocol import types

CURSOR = "¦"
SECONDS = 120
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, folder, encoding="utf-16", options=None, command=("-m", "opforge", "lsp")):
        self.folder, self.encoding = folder, encoding
        self.published = []
        self._numbers = itertools.count()
        self._news = threading.Condition()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.server = self.wait(self._start(options, command))

    async def _start(self, options, command):
        self.client = pytest_lsp.LanguageClient()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self._tell(self.published, params)

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self._tell(self.client.messages, params)

        await self.client.start_io(sys.executable, *command, cwd=self.folder)
        capabilities = pytest_lsp.client_capabilities("visual-studio-code")
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        params = types.InitializeParams(
            capabilities, root_uri=self.folder.as_uri(), initialization_options=options
        )
        return await self.client.initialize_session(params)

    def _tell(self, news, item):
        with self._news:
            news.append(item)
            self._news.notify_all()

    def until(self, condition):
        with self._news:
            found = self._news.wait_for(condition, SECONDS)
        assert found, "the server did not say what was awaited"
        return found

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(SECONDS)

    def notify(self, method, params):
        self._loop.call_soon_threadsafe(self.client.protocol.notify, method, params)

    def request(self, method, params):
        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(send())

    def open(self, text, name=None):
        return File(self, self.folder / (name or f"{next(self._numbers)}.onnxtxt"), text)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.wait(self.client.shutdown_session())
        self.wait(self.client.stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class File:
    """An open file. A `¦` in its first text is the cursor, and not part of it."""

    def __init__(self, editor, path, text):
        self.editor, self.uri, self.version = editor, path.as_uri(), 1
        self.cursor, self.text = max(text.find(CURSOR), 0), text.replace(CURSOR, "")
        self.id = types.TextDocumentIdentifier(self.uri)
        language = {".yaml": "yaml", ".txt": "plaintext"}.get(path.suffix, "onnxtxt")
        item = types.TextDocumentItem(self.uri, language, 1, self.text)
        editor.notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))

    def position(self, offset):
        codec, size = _CODECS[self.editor.encoding]
        lines = re.split(r"\r\n?|\n", self.text[:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def offset(self, position):
        codec, size = _CODECS[self.editor.encoding]
        start = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))][position.line]
        before = self.text[start:].encode(codec)[: position.character * size]
        return start + len(before.decode(codec))

    def span(self, range_):
        return self.offset(range_.start), self.offset(range_.end)

    def at(self, range_):
        return self.text[slice(*self.span(range_))]

    def replace(self, start, end, text):
        change = types.TextDocumentContentChangePartial(
            types.Range(self.position(start), self.position(end)), text
        )
        self.text, self.cursor = self.text[:start] + text + self.text[end:], start + len(text)
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        params = types.DidChangeTextDocumentParams(document, [change])
        self.editor.notify(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def type(self, text):
        self.replace(self.cursor, self.cursor, text)

    def apply(self, edits):
        for span, text in sorted(((self.span(e.range), e.new_text) for e in edits), reverse=True):
            self.replace(*span, text)
        return self.text

    def close(self):
        self.editor.notify(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(self.id))

    def diagnostics(self, such_that=lambda found: True):
        """The latest for this version of the text, once there are any such."""

        def latest():
            news = reversed(self.editor.published)
            last = next((p for p in news if (p.uri, p.version) == (self.uri, self.version)), None)
            return last and such_that(last.diagnostics) and last

        return list(self.editor.until(latest).diagnostics)

    def marked(self):
        return [(found.code, self.at(found.range)) for found in self.diagnostics()]

    def ask(self, name, **params):
        """A request about the file, or about the cursor if it takes a position."""
        method = f"textDocument/{name}"
        kind = types.METHOD_TO_TYPES[method][2]
        if hasattr(kind, "position"):
            params["position"] = self.position(self.cursor)
        return self.editor.request(method, kind(text_document=self.id, **params))

    def everything(self):
        return types.Range(self.position(0), self.position(len(self.text)))

    def hover(self):
        found = self.ask("hover")
        return found and found.contents.value

    def offers(self):
        return {item.label: item for item in self.ask("completion").items}

    def fixes(self):
        context = types.CodeActionContext(self.diagnostics())
        return self.ask("codeAction", range=self.everything(), context=context)


def model(nodes, functions="", opset=21):
    """The text of a model with the inputs `x` and `flag`, and the output `y`."""
    imports = f'"" : {opset}' + ', "local" : 1' * bool(functions)
    body = "".join(f"  {line}\n" for line in nodes.split("\n"))
    return (
        f"<ir_version: 10, opset_import: [{imports}]>\n"
        f"g (float[N, 3] x, bool flag) => (float[] y) {{\n{body}}}\n{functions}"
    )


SCALE = """\
<domain: "local", opset_import: ["" : 21], doc_string: "Multiplies by a constant.">
Scale <by = 2.0> (X) => (Y) {
  k = Constant <value_float: float = @by> ()
  Y = Mul(X, k)
}
"""
