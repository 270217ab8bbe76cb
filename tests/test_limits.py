"""Input past a limit is refused by the real command, under a cap on memory and CPU time."""

import os
import resource

import pytest

from opforge._base import limits

pytestmark = pytest.mark.slow
DEEP = 200_000
LAUGHS = "domain: d\na0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
OPERATOR = "domain: d\noperators:\n- {name: A, since: %d, outputs: [{name: y, type: '%s'}]}\n"
HEADER = '<ir_version: 8, opset_import: ["" : 18]>\n'


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refusal(opforge_cli, *arguments):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = opforge_cli(*arguments, preexec_fn=capped, env=environment)
    assert done.returncode in (1, 2), done.stderr
    message = done.stdout + done.stderr
    assert message.startswith(str(arguments[1]))
    assert len(message) < 20_000
    return message


@pytest.mark.parametrize(
    ("command", "name", "content", "cause"),
    [
        ("list", "a.yaml", LAUGHS, "alias"),
        ("list", "a.yaml", "domain: &a [*a]", "alias"),
        ("list", "a.yaml", "domain: " + "[" * DEEP, "nest"),
        ("list", "a.yaml", OPERATOR % (1, "seq(" * DEEP + "float" + ")" * DEEP), "nest"),
        ("list", "a.yaml", OPERATOR % (1, "float") + OPERATOR[21:] % (10**9, "float"), "opsets"),
        ("list", "ops.yaml", "- op: a\n  args: " + "[" * DEEP, "nest"),
        ("list", "a.pbtxt", "op { attr { default_value {" + "func { attr { value {" * DEEP, "nest"),
        ("list", "a.json", '{"format_version": 1, "domains": ' + "[" * DEEP, "nest"),
        ("list", "operators.json", '[{"type": ' + "[" * DEEP, "nest"),
        ("check", "a.onnxtxt", HEADER + "g (" + "seq(" * DEEP, "nest"),
        ("check", "a.onnxtxt", HEADER + "g () => () { y = If <b = " * DEEP, "nest"),
    ],
    ids=lambda value: value[:24],
)
def test_nesting_and_expansion(tmp_path, opforge_cli, command, name, content, cause):
    (tmp_path / name).write_text(content)
    assert cause in refusal(opforge_cli, command, tmp_path / name)


@pytest.mark.parametrize(
    ("command", "name", "size"),
    [
        ("list", "a.pbtxt", limits.REGISTRY_BYTES),
        ("list", "a.yaml", limits.YAML_BYTES),
        ("check", "a.onnxtxt", limits.TEXT_BYTES),
        ("check", "a.onnx", limits.MODEL_BYTES),
    ],
)
def test_size(tmp_path, opforge_cli, command, name, size):
    with (tmp_path / name).open("wb") as file:
        file.write(b"\x08\x08" if name.endswith(".onnx") else b"domain: d\n")
        file.truncate(size + 1)
    assert "limit" in refusal(opforge_cli, command, tmp_path / name)
