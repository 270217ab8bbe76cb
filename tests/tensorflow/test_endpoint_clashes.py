import json
from pathlib import Path

import pytest

import opforge
from opforge._codegen.endpoints import aliases, clash_warnings
from opforge._pages.lookup import find

OPS = Path(__file__).parent / "cases/endpoint_clash.pbtxt"
API = OPS.with_suffix(".api.pbtxt")


def test_the_clash_is_named_and_only_the_winner_promises_the_endpoint(opforge_cli, tmp_path):
    build = "build", OPS, "--api-def", API, "-o", tmp_path
    done = opforge_cli(*build, "--format", "json")
    assert "`Flip` and `Turn` both claim the endpoint `geo.Move`; `Flip` has it" in done.stderr
    assert [w["rule"] for w in json.loads(done.stdout)["warnings"]] == ["endpoint-clash"]
    assert "geo.Move" in (tmp_path / "site/tensorflow/Flip.html").read_text("utf-8")
    assert "geo.Move" not in (tmp_path / "site/tensorflow/Turn.html").read_text("utf-8")
    assert "`Flip`" in (tmp_path / "typescript/src/operators/ops.geo.ts").read_text("utf-8")
    assert opforge_cli(*build, "--strict").returncode == 1


def layered(folder, flip, turn):
    layers = f'op {{ graph_op_name: "Flip" {flip} }} op {{ graph_op_name: "Turn" {turn} }}'
    (folder / "api.pbtxt").write_text(layers)
    return opforge.load(OPS, api_def=[folder / "api.pbtxt"], hidden=True)


@pytest.mark.parametrize(
    ("flip", "turn", "words"),
    [
        ("", 'endpoint { name: "Flip" }', "`Flip` and `Turn` both claim the endpoint `Flip`"),
        ('endpoint { name: "Turn" }', "", "`Flip` and `Turn` both claim the endpoint `Turn`"),
        ('endpoint { name: "geo" }', 'endpoint { name: "geo.Turn" }', "is also a namespace"),
    ],
)
def test_an_endpoint_clashes_with_a_name_or_a_namespace(tmp_path, flip, turn, words):
    (warning,) = clash_warnings(layered(tmp_path, flip, turn))
    assert words in warning.message


def test_show_finds_the_op_that_has_the_endpoint(tmp_path):
    move = 'endpoint { name: "geo.Move" }'
    catalog = layered(tmp_path, f"{move} visibility: HIDDEN", move)
    assert aliases(catalog.domains[0]) == {"Flip": [], "Turn": ["geo.Move"]}
    assert find(catalog, "geo.Move").operator.name == "Turn"
