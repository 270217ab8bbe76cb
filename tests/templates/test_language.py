"""What a template may use, and what it is told about its mistakes."""

import ast
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opforge import OpforgeError
from opforge import model as m
from opforge._targets.output import TargetOptions
from opforge._targets.templates import vocabulary
from opforge._targets.templates.fields import Field
from tests.hostile import NAMES, texts
from tests.support import ROOT
from tests.templates.support import CATALOG, build, render, write

MISTAKES = {
    "{{ catalgo }}": "`catalgo` is not defined\n  hint: did you mean `catalog`?",
    "{% set total = 1 %}{{ totl }}": "did you mean `total`?",
    "{{ operator.name }}": "put `{{operator}}` in the file's path",
    "{{ catalog.domians }}": "this Catalog has no `domians`\n  hint: did you mean `domains`?",
    "{{ catalog['domians'] }}": "did you mean `domains`?",
    "{{ {'long': 1}.lnog }}": "did you mean `long`?",
    "{% if catalog.domians %}{% endif %}": "`domians`",
    "{% for d in catalog.domians %}{% endfor %}": "`domians`",
    "{{ [pakage] }}": "did you mean `package`?",
    "{{ pakage is none }}": "did you mean `package`?",
    "{{ pakage | items | list }}": "did you mean `package`?",
    "{{ pakage | literal('cpp') }}": "did you mean `package`?",
    "{{ {}.get(pakage) }}": "did you mean `package`?",
    "{{ 'a' ~ pakage }}": "did you mean `package`?",
    "{{ catalog.domains | map(attribute='nmae') | list }}": "did you mean `name`?",
    "{{ catalog.domains | map(attribute='nmae') | identifiers('cpp') }}": "did you mean `name`?",
    "{{ catalog.domains | selectattr('nmae', 'none') | list }}": "did you mean `name`?",
    "{{ catalog.operator('Ad').name }}": "`None` has no `name`",
    "{{ 'a' | snakecase }}": "there is no filter `snakecase`\n  hint: did you mean `snake_case`?",
    "{% if true %}{{ 'a' | snakecase }}{% endif %}": "did you mean `snake_case`?",
    "{{ 'a' is strnig }}": "did you mean `string`?",
    "{{ 'a' | literal('c++') }}": "there is no language `c++`",
    "{{ 'a' | identifier('cpp', 'snak') }}": "did you mean `snake`?",
    "{{ TensorValue('int8', (), (1,)) | literal('rust') }}": "rust has no literal for",
    "{{ catalog.operators }}": "call it with `()`",
    "{{ catalog.operators() }}": "add `| join` or `| list`",
    "{% include '_prat.jinja' %}": "did you mean `_part.jinja`?",
    "{% from '_part.jinja' import rwo %}{{ rwo() }}": "it has `row`",
    "{% import '_part.jinja' as part %}{{ part.rwo() }}": "it has `row`",
    "{{ outputs('b.jinja') }}": "no template `b.jinja`",
    "{% include '../secret' %}": "has no file `../secret`",
    "{% include '/etc/passwd' %}": "has no file `/etc/passwd`",
    "{{ catalog.__class__ }}": "unsafe",
    "{{ snake_case.__wrapped__ }}": "unsafe",
    "{{ '{0.__class__}'.format(catalog) }}": "unsafe",
    "{{ catalog | attr('__class__') }}": "unsafe",
    "{{ range(10 ** 9) | list }}": "Range too big",
    "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}": "without end",
    "{{ 1 // 0 }}": "ZeroDivisionError",
    "{{ fail('no good', 'try less') }}": "error: no good\n  hint: try less",
    "{% fro x in y %}": "unknown tag 'fro'",
    "{{ 1 + }}": "unexpected",
    "{{ runtime('absent.yaml') }}": "there is no runtime or file `absent.yaml`",
    "{{ runtime('../secret') }}": "is outside the template folder and the working directory",
    "\udcff": "byte 0xff is not valid UTF-8",
}


@pytest.mark.parametrize("text", MISTAKES, ids=ascii)
def test_a_mistake_is_an_error_at_its_line(tmp_path, text):
    (tmp_path / "secret").write_text("Add")
    source = f"one\r\n{{# two #}}\n{text}".encode(errors="surrogateescape")
    with pytest.raises(OpforgeError) as refusal:
        build(tmp_path, {"a.jinja": source, "_part.jinja": "{% macro row() %}{% endmacro %}"})
    assert str(refusal.value).startswith(f"{tmp_path}/mine/a.jinja:3:1: error: ")
    assert MISTAKES[text] in str(refusal.value)


def test_a_mistake_in_a_macro_is_at_the_macros_line(tmp_path):
    part = "{% macro row(item) %}\n{{ itme }}\n{% endmacro %}"
    with pytest.raises(OpforgeError, match=r"_part.jinja:2:1: .*\n.*did you mean `item`"):
        build(
            tmp_path,
            {"a.jinja": "{% from '_part.jinja' import row %}{{ row(1) }}", "_part.jinja": part},
        )


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("'QLinearConv2D' | snake_case", "q_linear_conv2d"),
        (
            "['IsNaN', 'LSTM', 'TopK', 'add_'] | map('upper_case') | join(' ')",
            "IS_NAN LSTM TOP_K ADD_",
        ),
        ("'SAME_UPPER' | pascal_case ~ 'SAME_UPPER' | camel_case", "SameUppersameUpper"),
        ("catalog.operator('LeakyRelu') | kebab_case", "leaky-relu"),
        (
            "['If', 'errno', '_A', '1x', 'é名'] | identifiers('cpp') | join(' ')",
            "If errno_ A_ _1x eu540d",
        ),
        ("['A_b', 'a_b', 'If'] | identifiers('rust', 'snake') | join(' ')", "a_b_ a_b if_"),
        ("['a', 'a'] | identifiers('python', 'pascal', 'k', taken=['kA']) | join(' ')", "kA_ kA_3"),
        ("'await' | identifier('typescript')", "await_"),
        ("[0.5, NonFinite('-inf')] | literal('rust', float32=true)", "[0.5, f32::NEG_INFINITY]"),
        ("[0.5, true, 'é??/'] | literal('cpp', float32=true)", r'{0.5f, true, "\303\251?\?/"}'),
        ("['*/', 2 ** 60] | literal('typescript')", '["*/", 1152921504606846976n]'),
        ("'a\\\\\\nb' | comment('cpp', 2)", "  // a\\ //\n  // b"),
        (
            "'```\\nx\\n```' | doc_comment('rust')",
            "/// ````text\n/// ```\n/// x\n/// ```\n/// ````",
        ),
        ("'a */' | doc_comment('typescript')", "/** a *\\/ */"),
        ("ListType(TensorType()) | type_text", "list<tensor>"),
        ("TensorType('float32') is instance(TensorType)", "True"),
        (
            "catalog.domain('first').valid_in(2) | map('last') | map(attribute='since') | list",
            "[1, 1]",
        ),
        ("misspelt is defined or misspelt | default('-')", "-"),
        ("'x' if false", ""),
    ],
)
def test_an_expression_gives_its_text(tmp_path, expression, text):
    assert render(tmp_path, f"{{{{ {expression} }}}}") == text


def test_a_template_cannot_change_the_catalog(tmp_path):
    extras = "catalog.domains[0].operators[0].revisions[0]"
    render(
        tmp_path, f"{{% do {extras}.extras.note.clear() %}}{{% do {extras}['extras'].clear() %}}"
    )
    render(tmp_path, f"{{% do ({extras} | attr('extras')).clear() %}}")
    assert CATALOG.domains[0].operators[0].revisions[0].extras == {"note": ["kept"]}


@given(
    st.lists(st.sampled_from(NAMES) | st.text(max_size=3)), st.sampled_from(["", "snake", "pascal"])
)
def test_identifiers_are_safe_and_distinct(names, case):
    for language in ("cpp", "python", "rust", "typescript"):
        made = vocabulary.identifiers(names, language, case, taken=["a"])
        assert len({*made, "a"}) == len(names) + 1
        assert all(name.isidentifier() for name in made)


@given(texts)
def test_python_literals_and_comments_keep_their_text(text):
    source = f"{vocabulary.comment(text, 'python')}\nx = {vocabulary.literal([text], 'python')}"
    (assignment,) = ast.parse(source).body
    assert ast.literal_eval(assignment.value) == [text]


def test_a_runtime_file_gives_its_operators_and_their_revisions(
    tmp_path, onnx_catalog, monkeypatch
):
    npu = "opsets: {ai.onnx: [11, 13]}\noperators:\n  Relu:\n  Gelu:\n  com.x/Y:\n"
    npu += "  Resize: {opsets: [12, null], note: slow}\n"
    text = (
        "{% for e in runtime(NAME) %}{{ e.operator.name }}"
        "{{ e.revisions | map(attribute='since') | list }}{{ e.supports[0].note }} {% endfor %}"
    )
    monkeypatch.chdir(write(tmp_path, {"mine/npu.yaml": npu, "short.txt": "Celu\n"}))

    def listed(name, catalog=onnx_catalog):
        return render(tmp_path, text.replace("NAME", repr(name)), catalog)

    assert listed("npu.yaml") == "Relu[6, 13] Resize[11, 13]slow "
    assert listed("short.txt") == listed("../short.txt") != ""
    assert "Softmax[1, 11] " in listed("onnx@12")
    assert listed("npu.yaml", CATALOG) == ""
    write(tmp_path, {"mine/npu.yaml": "operators:\n  Rleu:\n"})
    with pytest.raises(OpforgeError, match=r"npu.yaml:2:3: .*`Rleu`"):
        listed("npu.yaml")


def test_the_manual_has_all_that_a_template_gets():
    words = set(re.findall(r"`(\w+)", (ROOT / "docs/templates.md").read_text("utf-8")))
    names = {*vocabulary.FILTERS, *vocabulary.names(CATALOG, TargetOptions()), *Field._fields}
    assert names - set(m.__all__) - words == set()
