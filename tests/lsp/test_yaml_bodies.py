"""Hover, completion and definitions inside the bodies of operator YAML."""

import itertools
import json
import textwrap

import pytest
import yaml

from tests.lsp.editor import CURSOR

BODY = """\
<domain:"com.me", opset_import:["":21, "com.me":1], doc_string:"it's é😀 \\\\">
Outer <by> (X) => (Y) {
  k = Constant <value_float:float = @by> ()
  "it's" = com.me.Inner(X)
  s = Gelu <approximate = "tanh"> ("it's")
  Y = Mul(s, s)
}
"""
FILE = """\
domain: com.me
operators:
  - name: Inner
    doc: The inner one.
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
  - name: Outer
    types: {T: [float, double]}
    inputs: [{name: X, type: T}]
    attributes: [{name: by, type: float, doc: The factor.}]
    outputs: [{name: Y, type: T}]
    body: %s
    doc: Relu is not in a body here.
"""


def indented(text):
    return textwrap.indent(text, " " * 6).rstrip()


def dumped(text, style):
    options = {"default_style": style, "width": 30, "allow_unicode": True}
    return indented(yaml.safe_dump(text, **options)).lstrip()


STYLES = {
    "literal": lambda text: "|\n" + indented(text),
    "literal, with all its marks": lambda text: '&a !!str |2- # "quoted"\n' + indented(text),
    "folded": lambda text: ">\n" + indented(text.replace("\n  ", "\n")),
    "plain": lambda text: indented(text).lstrip(),
    "single quotes": lambda text: "'" + indented(text).lstrip().replace("'", "''") + "'",
    "single quotes, folded": lambda text: dumped(
        "# a comment that is long and goes on = (\n" + text, "'"
    ),
    "double quotes": lambda text: json.dumps(text).replace("\\u00a6", CURSOR),
    "double quotes, folded": lambda text: dumped(text, '"'),
}
NUMBERS = itertools.count()


@pytest.fixture(params=STYLES)
def opened(editor, request):
    def open_(old, new, start="", line_end="\n"):
        text = start + FILE % STYLES[request.param](BODY.replace(old, new))
        return editor.open(text.replace("\n", line_end), f"body{next(NUMBERS)}.yaml")

    return open_


def test_hover(opened):
    file = opened("Mul", "M¦ul", "\ufeff", "\r\n")
    assert "Mul(A: T, B: T)" in file.hover() and file.at(file.ask("hover").range) == "Mul"
    for word, expected in [
        ("Inner(", "The inner one."),
        ("X)", "float[] X\ndouble[] X"),
        ("by>", "The factor."),
        ("approximate", "tanh"),
    ]:
        file.cursor = file.text.rindex(word) + 1
        assert expected in file.hover()
    file.cursor = file.text.index("Relu") + 1
    assert file.hover() is None and file.ask("completion") is None


def test_definitions(opened):
    file = opened("Mul(s", "Mul(¦s", "\ufeff")
    found = file.ask("definition")
    assert found.uri == file.uri and file.at(found.range) == "s"
    assert file.span(found.range)[0] == file.text.rindex("s", 0, file.text.index("Gelu"))
    file.cursor = file.text.rindex("Inner")
    assert file.span(file.ask("definition").range)[0] == file.text.index("Inner")


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        ("Mul(s, s)", "Mu¦(s, s)", "Mul"),
        ("com.me.Inner", "com.me.I¦", "com.me.Inner"),
        ('"tanh"', '"t¦"', '"tanh"'),
        ('("it\'s")', "(¦)", '"it\'s"'),
    ],
)
def test_a_completion_is_written_as_the_style_needs(opened, old, new, label):
    file = opened(old, new)
    body = yaml.safe_load(file.apply([file.offers()[label].text_edit]))["operators"][1]["body"]
    assert f" {old}" in body or f"\n{old}" in body


def test_completion_on_a_line_that_does_not_parse(opened):
    assert list(opened("Mul(s, s)", "Mul(s, ¦").offers()) == ["s", '"it\'s"', "k", "X"]


def test_bodies_for_each_value_and_in_a_file(editor):
    (editor.folder / "up.onnxtxt").write_text(BODY)
    cases = "\n      by:\n        1: up.onnxtxt\n        2: |\n" + textwrap.indent(BODY, " " * 10)
    file = editor.open(FILE % cases.replace("Mul", "M¦ul"), "cases.yaml")
    assert "Mul(A: T, B: T)" in file.hover()
    file.cursor = file.text.index("up.onnxtxt")
    assert file.ask("definition").uri == (editor.folder / "up.onnxtxt").as_uri()


def test_every_place_in_a_body_that_is_being_typed_can_be_asked_about(editor):
    for cut in range(0, len(BODY), 13):
        file = editor.open(FILE % ("|\n" + indented(BODY[:cut] + CURSOR)), "typed.yaml")
        assert file.ask("completion") is not None
        for name in ("hover", "definition", "signatureHelp"):
            file.ask(name)
        file.close()
