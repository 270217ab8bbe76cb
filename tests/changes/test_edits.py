"""Edits to registry files, from the text to the rules that fire and whom they break."""

from pathlib import Path

import pytest

import opforge
from opforge._diff.catalogs import compare_catalogs

MODELS, CALLERS, RUNTIMES = ("models",), ("callers",), ("runtimes",)
ALL = MODELS + CALLERS + RUNTIMES


@pytest.fixture
def changes(tmp_path):
    def load(text, api_def=""):
        source, layer = Path(tmp_path, "source"), Path(tmp_path, "api.pbtxt")
        source.write_text(text, "utf-8")
        layer.write_text(f'op {{ graph_op_name: "Op" {api_def} }}', "utf-8")
        return opforge.load(source, api_def=[layer] if api_def else [], hidden=True)

    def compare(old, new, api_defs=("", "")):
        catalogs = map(load, (old, new), api_defs)
        return [f.change for f in compare_catalogs(*catalogs) if not f.change.docs_only]

    return compare


def verdicts(changes):
    return {change.rule: change.breaks for change in changes}


def own(**keys):
    usual = {
        "types": "{T: [float, double]}",
        "inputs": "[{name: X, type: T}]",
        "outputs": "[{name: Y, type: T}]",
    }
    lines = "".join(f"    {key}: {value}\n" for key, value in (usual | keys).items())
    return f"domain: com.acme\noperators:\n  - name: Op\n{lines}"


def cast(variable="", attribute="optional: true"):
    return own(
        types=f"{{T: [float, double], U: {{allowed: [float, double], {variable}}}}}",
        attributes=f"[{{name: to, type: dtype, binds: U, {attribute}}}]",
        outputs="[{name: Y, type: U}]",
    )


def second_input(keys):
    return own(inputs=f"[{{name: X, type: T}}, {{name: B, type: T, {keys}}}]")


NEW_MEANING = {"meaning-changed": MODELS + RUNTIMES}
UNTIED = {"attribute-added": RUNTIMES, "types-untied": RUNTIMES}
OWN_EDITS = {
    "a dtype attribute loses a choice": (
        cast(attribute="choices: [float, double]"),
        cast(attribute="choices: [float]"),
        {"choices-narrowed": MODELS},
    ),
    "a variable has another default": (
        cast("default: float"),
        cast("default: double"),
        NEW_MEANING,
    ),
    "a variable stops following an input": (cast("like: T"), cast("default: float"), NEW_MEANING),
    "an output leaves its input for a fixed default": (
        own(),
        cast(attribute="default: float"),
        NEW_MEANING | UNTIED,
    ),
    "an output can leave its input, and follows it by default": (own(), cast("like: T"), UNTIED),
    "an int becomes a dtype with the same choices": (
        own(attributes="[{name: a, type: int, choices: [1, 7]}]"),
        own(attributes="[{name: a, type: dtype, choices: [float, int64]}]"),
        {},
    ),
    "any tensor is joined by a sequence": (
        own(types="{T: tensor}"),
        own(types="{T: [tensor, seq(float)]}"),
        {"types-widened": RUNTIMES},
    ),
    "an optional input becomes an optional variadic": (
        second_input("optional: true"),
        second_input("optional: true, variadic: true"),
        {"single-to-variadic": CALLERS + RUNTIMES},
    ),
    "a new optional variadic input": (
        own(),
        second_input("optional: true, variadic: true"),
        {"input-added": RUNTIMES},
    ),
    "a new optional variadic output": (
        own(),
        own(outputs="[{name: Y, type: T}, {name: Z, type: T, optional: true, variadic: true}]"),
        {"output-added": RUNTIMES, "binding-changed": CALLERS},
    ),
    "the first output becomes optional": (
        own(),
        own(outputs="[{name: Y, type: T, optional: true}]"),
        {"output-now-optional": RUNTIMES},
    ),
    "the only version gains a change of meaning": (
        own(),
        own(meaning_change="It rounds."),
        NEW_MEANING,
    ),
}


@pytest.mark.parametrize("edit", OWN_EDITS)
def test_own_operators(changes, edit):
    old, new, expected = OWN_EDITS[edit]
    assert verdicts(changes(old, new)) == expected


def test_a_finding_names_no_variable_that_the_file_lacks(changes):
    old, new = (own(outputs=f"[{{name: Y, type: [int8, {t}]}}]") for t in ("bool", "bool, int32"))
    assert [change.message for change in changes(old, new)] == ["`Y` gained int32"]


def test_a_new_list_input_of_paddle_is_required(changes):
    operator = "- op : f\n  args : (Tensor x{})\n  output : Tensor\n".format
    found = changes(operator(""), operator(", Tensor[] more"))
    assert verdicts(found) == {"required-input-added": ALL}


def op(fields=""):
    return f'op {{ name: "Op" {fields} }}'


@pytest.mark.parametrize(
    ("kind", "old", "new", "breaks"),
    [
        ("input", "false", "true", True),
        ("input", "true", "false", False),
        ("output", "true", "false", True),
        ("output", "false", "true", False),
    ],
)
def test_refs_of_tensorflow(changes, kind, old, new, breaks):
    sides = (op(f'{kind}_arg {{ name: "x" type: DT_FLOAT is_ref: {ref} }}') for ref in (old, new))
    assert any("models" in change.breaks for change in changes(*sides)) == breaks


def test_a_new_list_input_of_tensorflow_breaks_calls_even_where_graphs_can_omit_it(changes):
    new = op(
        'input_arg { name: "xs" type: DT_FLOAT number_attr: "N" }'
        'attr { name: "N" type: "int" has_minimum: true default_value { i: 0 } }'
    )
    assert {c.breaks for c in changes(op(), new) if c.breaking} == {CALLERS}


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("", 'endpoint { name: "math.Op" }', True),
        ("", 'endpoint { name: "Op" } endpoint { name: "math.Op" }', False),
        ('endpoint { name: "Op" }', "", False),
        ("", 'attr { name: "k" default_value { i: 1 } }', False),
        ("", 'attr { name: "k" default_value { i: 2 } }', True),
        ("", 'attr { name: "needed" default_value { i: 2 } }', False),
        ('attr { name: "needed" default_value { i: 2 } }', "", True),
    ],
)
def test_api_defs(changes, old, new, breaks):
    source = op(
        'attr { name: "k" type: "int" default_value { i: 1 } } attr { name: "needed" type: "int" }'
    )
    assert any(change.breaking for change in changes(source, source, (old, new))) == breaks
