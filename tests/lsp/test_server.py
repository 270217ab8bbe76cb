"""What holds of the server as a whole."""

import subprocess
import sys
from unittest import mock

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.editor import Editor, model

FAULTY_SERVER = """
from opforge._cli.main import main
from opforge._lsp import session
from opforge._lsp.analysis import hover

def fail(snapshot, *place):
    print("chatter")
    raise KeyError("a fault")

sound = session.marks
session.marks = lambda snapshot: (fail if "Neg" in snapshot.text else sound)(snapshot)
hover.hover = fail
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-32"])
def test_positions_count_in_the_editors_units(tmp_path, encoding):
    # Editors do not end a line at U+2028 or a form feed, though Python does.
    nodes = '# é\u2028\x0c😀\n["😀é"] "名😀" = Neg(x) y = Rel¦lu("名😀")'
    with Editor(tmp_path, encoding) as editor:
        assert editor.server.capabilities.position_encoding == encoding
        for start, line_end in [("", "\n"), ("", "\r\n"), ("", "\r"), ("\ufeff", "\r\n")]:
            file = editor.open(start + model(nodes).replace("\n", line_end))
            assert file.marked() == [("unknown-operator", "Rellu")]
            file.replace(file.cursor, file.cursor + 1, "")
            assert file.marked() == []
            assert file.at(file.ask("hover").range) == "Relu"
            file.cursor = file.text.rindex("😀")
            assert file.span(file.ask("definition").range)[0] == file.text.index('"名')
            expected = file.text.replace('"名😀"', "t")
            assert file.apply(file.ask("rename", new_name="t").changes[file.uri]) == expected
            first = file.text.index("ir_version")
            file.replace(first, first + 1, "")
            assert file.marked() == [("syntax", "r_version")]


@pytest.mark.slow
def test_a_failure_does_not_end_the_server(tmp_path):
    with Editor(tmp_path, command=("-c", FAULTY_SERVER, "lsp", "--stdio")) as editor:
        file = editor.open(model("y = Neg¦(x)"))
        assert "could not check" in file.diagnostics()[0].message
        with pytest.raises(JsonRpcException, match="a fault"):
            file.hover()
        with pytest.raises(JsonRpcException, match="Not Found"):
            editor.request("no/such", {})
        file.replace(file.cursor - 3, file.cursor, "Relu")
        assert file.diagnostics() == []
        assert "Relu" in file.offers()


def test_a_place_or_a_file_that_is_not_there(editor):
    file = editor.open(model("y = Relu(x)"))
    far = types.Position(1000, 1000)
    assert editor.request(types.TEXT_DOCUMENT_HOVER, types.HoverParams(file.id, far)) is None
    file.close()
    assert file.hover() is None


def test_a_malformed_request_is_answered(editor):
    unchecked = mock.patch.object(editor.client.protocol, "get_message_type", return_value=None)
    with unchecked, pytest.raises(JsonRpcException, match="Invalid Params"):
        editor.request(types.TEXT_DOCUMENT_HOVER, {"position": "here"})
    assert "Relu" in editor.open(model("y = Rel¦u(x)")).hover()


def test_an_unsaved_file_is_served(editor):
    item = types.TextDocumentItem("untitled:Untitled-1", "onnxtxt", 1, model("y = Rellu(x)"))
    editor.notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))
    editor.until(lambda: [p for p in editor.published if p.uri == item.uri and p.diagnostics])


@pytest.mark.slow
def test_stale_work_is_dropped(editor):
    chain = "".join(f"v{n + 1} = Neg(v{n})\n" for n in range(3000))
    file = editor.open(model(f"v0 = Neg(x)\n{chain}y = Relu(v1) # ¦"))
    for _ in range(100):
        file.type("a")
    assert file.diagnostics() == []
    versions = [found.version for found in editor.published if found.uri == file.uri]
    assert versions == sorted(versions) and len(versions) < 50
    file.close()


@pytest.mark.slow
def test_it_ends_when_the_editor_goes_away(opforge_cli):
    done = opforge_cli("lsp", input="")
    assert (done.returncode, done.stdout) == (0, "")


def test_without_the_extra_it_says_what_to_install():
    script = "import sys; sys.modules['pygls'] = None; from opforge._cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "lsp"], capture_output=True, text=True)
    assert done.returncode == 2 and "`lsp` extra" in done.stderr
