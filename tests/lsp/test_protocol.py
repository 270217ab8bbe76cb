"""The order of messages, and an editor that declares no capabilities, on the bare wire."""

import itertools
import json
import subprocess
import sys

import pytest

from tests.lsp.editor import SECONDS, model

URI = "untitled:model"
FILE = {"textDocument": {"uri": URI}}
TEXT = model("a = Softmax <axis = 1> (x)\nb = Pad <mode = > (a)\ny = Upsample(a)\nz = Rellu(a)")


class Wire:
    def __init__(self, folder):
        command = [sys.executable, "-m", "opforge", "lsp"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=folder, **pipes)
        self._ids = itertools.count()

    def send(self, method, params=None, **rest):
        data = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
        self.process.stdin.flush()

    def read(self):
        headers = dict(line.split(b":") for line in iter(self.process.stdout.readline, b"\r\n"))
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def ask(self, method, params=None):
        """The result, or the error's code."""
        self.send(method, params, id=(number := next(self._ids)))
        answer = next(m for m in iter(self.read, None) if m.get("id") == number)
        return answer["error"]["code"] if "error" in answer else answer["result"]

    def initialize(self):
        found = self.ask("initialize", {"processId": None, "rootUri": None, "capabilities": {}})
        self.send("initialized", {})
        return found

    def open(self):
        item = {"uri": URI, "languageId": "onnxtxt", "version": 1, "text": TEXT}
        self.send("textDocument/didOpen", {"textDocument": item})

    def at(self, method, before):
        lines = TEXT[: TEXT.index(before) + len(before)].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        return self.ask(f"textDocument/{method}", FILE | {"position": position})

    def exit(self):
        """The status, and what else was sent. The input stays open."""
        self.send("exit", {})
        return self.process.wait(SECONDS), self.process.stdout.read()


@pytest.fixture
def wire(tmp_path):
    with (started := Wire(tmp_path)).process:
        yield started
        started.process.kill()


def test_requests_out_of_turn_are_refused(wire):
    wire.open()
    assert wire.at("hover", "Soft") == wire.ask("shutdown") == -32002
    wire.initialize()
    assert wire.at("hover", "Soft") is None
    assert wire.initialize() == -32600
    wire.open()
    assert wire.ask("shutdown", {}) is None
    assert wire.at("hover", "Soft") == wire.ask("shutdown") == wire.ask("no/such", {}) == -32600
    assert wire.ask("textDocument/hover", {"position": "here"}) == -32600
    wire.open()
    assert wire.exit() == (0, b"")


@pytest.mark.slow
def test_exit_before_anything_else_is_a_failure(wire):
    assert wire.exit() == (1, b"")


def test_an_editor_without_capabilities_gets_only_the_basics_and_may_leave_abruptly(wire):
    offered = wire.initialize()["capabilities"]
    assert offered["renameProvider"] is True and "codeActionProvider" not in offered
    wire.open()
    found = wire.read()["params"]["diagnostics"]
    assert len(found) > 1 and not any("tags" in each for each in found)
    hover = wire.at("hover", "Soft")["contents"]
    assert hover["kind"] == "plaintext" and hover["value"].startswith("Softmax(input: T")
    assert "\n\nAttributes\n\n- axis: int" in hover["value"] and "`" not in hover["value"]
    for before in ("y = ", "mode = "):
        items = wire.at("completion", before)["items"]
        assert items and all(item["kind"] <= 18 and "tags" not in item for item in items)
        assert all(isinstance(item.get("documentation", ""), str) for item in items)
    (parameter,) = wire.at("signatureHelp", "1> (")["signatures"][0]["parameters"]
    assert parameter["label"] == "input" and isinstance(parameter["documentation"], str)
    symbols = wire.ask("textDocument/documentSymbol", FILE)
    assert all(symbol["location"]["uri"] == URI for symbol in symbols)
    assert {"g": None, "x": "g"}.items() <= {
        s["name"]: s.get("containerName") for s in symbols
    }.items()
    assert wire.exit()[0] == 1
