"""Real Neovim with the manual's lines, and the extension for VS Code."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import opforge
from opforge import text
from opforge._onnx.structure import all_nodes
from opforge._text import syntax
from tests.lsp.editor import SCALE, model
from tests.lsp.test_yaml_bodies import BODY, FILE, STYLES
from tests.support import ROOT

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
MODULES = ROOT / "requirements/node/node_modules"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def node_packages():
    if not (MODULES / "vscode-textmate").is_dir():
        pytest.skip("the Node packages are absent; `make test-full` installs them")


def test_neovim(tmp_path):
    nvim = shutil.which(ROOT / ".envs/neovim/bin/nvim") or shutil.which("nvim")
    if not nvim:
        pytest.skip("Neovim is absent; `make test-full` installs it")
    manual = (ROOT / "docs/editors.md").read_text("utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", manual)[1])
    source = model('"é😀" = Transpose(x)\n["名"] y = Rellu("é😀")')
    (tmp_path / "net.onnxtxt").write_text(source, "utf-8", newline="\r\n")
    body = STYLES["double quotes"](BODY)
    (tmp_path / "operators.yaml").write_text(FILE % body, "utf-8")
    (tmp_path / "npu.yaml").write_text("runtime: npu\noperators: [Add, Connv]\n")
    (tmp_path / "npu.txt").write_text("Add\nMul\nSoftmux\n")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_STATE_HOME": str(tmp_path),
    }
    arguments = [
        "--headless",
        "--clean",
        "-u",
        "init.lua",
        "-l",
        HERE / "neovim.lua",
        "net.onnxtxt",
    ]
    seen = json.loads(run(nvim, *arguments, cwd=tmp_path, env=environment))
    assert "Relu(X: T) → Y: T" in seen.pop("hover")
    assert "Mul(A: T, B: T)" in seen.pop("body_hover")
    assert seen == {
        "mistakes": ["Rellu"],
        "mended": '  ["名"] y = Relu("é😀")',
        "hint": ": float[3, N]",
        "offers": ["axis"],
        "body_definition": "  - name: Inner",
        "body_offers": ['\\"none\\"', '\\"tanh\\"'],
        "runtimes": [["Connv"], ["Softmux"]],
        "exit_status": 0,
    }


def scopes(source):
    grammar = ROOT / "editors/vscode/onnxtxt.tmLanguage.json"
    environment = os.environ | {"NODE_PATH": str(MODULES)}
    tokens = json.loads(run("node", HERE / "tokenize.cjs", grammar, input=source, env=environment))
    return [(token, scope.removesuffix(".onnxtxt")) for token, scope in tokens]


def test_the_grammar_tells_the_parts_apart(node_packages):
    nodes = (
        '#@proto doc_string: "d"\n'
        '"a\\"#" = com.acme.Op:fast <low = -1.5e-3, high = inf, t = seq(int8[2])> (x) # why\n'
        "y = If(flag) <\n  then_branch = yes () => (float p) <float w = {1}> {\n"
        "    p = Neg(x)\n  }\n>\nhalf = Elu <alpha = "
    )
    found = scopes(model(nodes, SCALE))
    expected = {
        "keyword.other.header": [
            "ir_version",
            "opset_import",
            "domain",
            "opset_import",
            "doc_string",
        ],
        "entity.name.function.definition": ["g", "Scale"],
        "entity.name.function": ["Op", "If", "Neg", "Elu", "Constant", "Mul"],
        "entity.name.namespace": ["com.acme."],
        "entity.other.attribute-name": [
            "low",
            "high",
            "t",
            "then_branch",
            "alpha",
            "by",
            "value_float",
        ],
        "variable.parameter": ["@by"],
        "constant.language": ["inf"],
        "constant.numeric": ["10", "21", "1", "3", "-1.5e-3", "2", "1", "21", "2.0"],
        "constant.character.escape": ['\\"'],
        "keyword.other": ["#@proto"],
        "comment.line.number-sign": ["# why"],
    }
    assert {name: [t for t, scope in found if scope == name] for name in expected} == expected


def test_the_grammar_has_every_word_of_the_syntax(node_packages):
    keys = syntax.MODEL_HEADER | syntax.FUNCTION_HEADER
    lines = [f"<{key}: 1>" for key in keys] + [f"<a: {kind} = @b>" for kind in syntax.KINDS]
    found = scopes("\n".join([*lines, *(f"({word} x)" for word in syntax.TYPE_WORDS)]))
    assert {token for token, scope in found if scope == "keyword.other.header"} == set(keys)
    types = {token for token, scope in found if scope == "storage.type"}
    assert types == syntax.TYPE_WORDS | set(syntax.KINDS)


def test_the_grammar_finds_the_operators_of_every_real_body(node_packages, onnx_catalog):
    bodies = [body.text for _, op in onnx_catalog.operators() for body in op.latest.bodies[:1]]
    nodes = (node for body in bodies for node in all_nodes(text.parse_function(body).node))
    found = [token for token, scope in scopes("\n".join(bodies)) if scope == "entity.name.function"]
    assert len(bodies) > 30 and found == [node.op_type for node in nodes]


def test_the_extension_is_packed_whole(node_packages, opforge_cli, tmp_path):
    run(sys.executable, ROOT / "scripts/pack_vscode.py", tmp_path / "opforge.vsix")
    with zipfile.ZipFile(tmp_path / "opforge.vsix") as archive:
        archive.extractall(tmp_path)
    folder = tmp_path / "extension"
    manifest = json.loads((folder / "package.json").read_text())
    (language,), (grammar,), schemas = (
        manifest["contributes"][key] for key in ("languages", "grammars", "yamlValidation")
    )
    assert manifest["version"] == opforge.__version__
    for schema, kind in zip(schemas, ("operators", "runtime"), strict=True):
        assert (folder / schema["url"]).read_text("utf-8") == opforge_cli("schema", kind).stdout
    assert json.loads((folder / grammar["path"]).read_text())["scopeName"] == grammar["scopeName"]
    assert json.loads((folder / language["configuration"]).read_text())["comments"]
    client = (folder / manifest["main"]).read_text("utf-8")
    assert "LanguageClient = class" in client and 'require("vscode-languageclient' not in client
    assert "realpathSync" in client and 'require("./locate' not in client


def test_the_extension_starts_nothing_from_the_open_folder(node_packages, tmp_path):
    run("node", HERE / "extension.test.cjs", ROOT / "editors/vscode", tmp_path.resolve())
