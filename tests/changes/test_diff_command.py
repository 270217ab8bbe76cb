import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

OPERATORS = """\
domain: com.acme
operators:
  - name: Other
    since: 1
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
  - name: Scale
    since: 1
    doc: Scales.
    inputs: [{name: X, type: float}]
    attributes: [{name: alpha, type: float, default: 1.0}]
    outputs: [{name: Y, type: float}]
"""
SECOND_VERSION = """\
  - name: Scale
    since: 2
    doc: Scales.
    inputs: [{name: X, type: float}, {name: alpha, type: float}]
    outputs: [{name: Y, type: float}]
"""
NEW_DEFAULT = OPERATORS.replace("1.0", "2.0")


@pytest.fixture
def diff(run):
    def compare(new, *options):
        Path("old.yaml").write_text(OPERATORS, "utf-8")
        Path("new.yaml").write_text(new, "utf-8")
        return run("diff", "old.yaml", "new.yaml", *options)

    return compare


def changes(done):
    return json.loads(done.stdout)["changes"]


def test_an_edit_in_place(diff):
    done = diff(NEW_DEFAULT, "--format", "json")
    assert done.exit_code == 1
    assert changes(done) == [
        {
            "domain": "com.acme",
            "operator": "Scale",
            "rule": "default-changed",
            "breaks": ["models"],
            "message": "The default of `alpha` changed from `1.0` to `2.0` "
            "(version 1, edited in place)",
            "from": 1,
            "to": 1,
            "docs_only": False,
        }
    ]


BODY = """\
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Scale (X) => (Y) { Y = Abs(X) }
"""


@pytest.mark.parametrize(
    ("setting", "flags", "edited", "versioned"),
    [
        ("", "", 0, 0),
        ("", "--fail-on body-changed", 1, 1),
        ("", "--fail-on body-changed:in-place --ignore-rule body-changed", 1, 0),
        ("", "--fail-on body-changed --ignore-operator Scale", 0, 0),
        ('fail-on = ["body-changed:in-place"]', "--fail-on body-added", 1, 0),
        ('fail-on = ["body-change"]', "", 2, 2),
        ("", "--fail-on body-changed:always", 2, 2),
    ],
)
def test_fail_on_stops_an_edit_to_a_released_body(run, setting, flags, edited, versioned):
    other_body = BODY.replace("Abs", "Neg")
    second = OPERATORS[OPERATORS.index("  - name: Scale") :].replace("since: 1", "since: 2")
    Path("pyproject.toml").write_text(f"[tool.opforge.diff]\n{setting}\n")
    Path("old.yaml").write_text(OPERATORS + BODY)
    for ending, status in ((other_body, edited), (BODY + second + other_body, versioned)):
        Path("new.yaml").write_text(OPERATORS + ending)
        done = run("diff", "old.yaml", "new.yaml", *flags.split(), "--format", "github")
        assert done.exit_code == status, done.output
        assert done.stdout.startswith("::error") == (status == 1)


def test_fail_on_shows_even_a_change_to_docs(diff):
    options = OPERATORS.replace("Scales.", "Grows."), "--fail-on", "doc-changed"
    assert "Changes that fail-on forbids\n  Scale" in diff(*options).stdout
    assert [change["forbidden"] for change in changes(diff(*options, "--format", "json"))] == [True]


def test_a_new_version_as_text(diff):
    done = diff(OPERATORS + SECOND_VERSION)
    assert done.exit_code == 1
    assert done.stdout.splitlines()[2:] == [
        "Breaking changes",
        "  Scale 1 → 2",
        "    `alpha` moved from attribute to input  "
        "[attribute-to-input: models, callers, runtimes]",
        "",
        "1 change to 1 operator, 1 breaking.",
    ]


def test_new_work_for_runtimes_is_no_failure(diff):
    done = diff(OPERATORS + SECOND_VERSION.replace("Scale\n", "Shift\n"), "--format", "markdown")
    assert done.exit_code == 0
    assert done.stdout.endswith("## New operators\n\n- `Shift`: Scales.\n")


def test_docs_are_hidden_until_asked_for(diff):
    reworded = OPERATORS.replace("Scales.", "Multiplies.")
    assert changes(diff(reworded, "--format", "json")) == []
    assert "--docs shows 1 change" in diff(reworded).stdout
    shown = diff(reworded, "--docs", "--format", "json")
    assert (shown.exit_code, [c["rule"] for c in changes(shown)]) == (0, ["doc-changed"])


def test_github_annotates_the_line_of_the_version(diff):
    (line,) = diff(OPERATORS + SECOND_VERSION, "--format", "github").stdout.splitlines()
    assert line.startswith("::error file=new.yaml,line=13,col=11,title=Scale%3A attribute-to-")
    gone = diff(OPERATORS[: OPERATORS.index("  - name: Scale")], "--format", "github")
    assert gone.stdout.startswith("::error file=new.yaml,title=Scale%3A operator-removed::")


def test_text_from_a_source_stays_text(diff):
    note = "<img src=x> [a](b) *c* 100%\\n::error::d \\e[31m"
    new = OPERATORS + f'  - {{name: Scale, since: 2, removed: "{note}"}}\n'
    html = MarkdownIt().render(diff(new, "--format", "markdown").stdout)
    assert "&lt;img src=x&gt; [a](b) *c* 100% ::error::d" in html
    (annotation,) = diff(new, "--format", "github").stdout.splitlines()
    assert "100%25" in annotation
    assert "\x1b" not in annotation + diff(new).stdout


@pytest.mark.parametrize(
    ("flag", "status"),
    [
        ("--ignore-rule=default-changed", 0),
        ("--ignore-rule=types-widened,default-changed", 0),
        ("--ignore-rule=types-widened", 1),
        ("--ignore-operator=Scale", 0),
        ("--ignore-operator=com.acme/S*", 0),
        ("--ignore-operator=com*", 1),
        ("--ignore-operator=Other", 1),
    ],
)
def test_ignoring_by_flag(diff, flag, status):
    assert diff(NEW_DEFAULT, flag).exit_code == status


@pytest.mark.parametrize(
    ("setting", "status", "said"),
    [
        ('ignore-rules = ["default-changed"]', 0, "1 ignored"),
        ('ignore-operators = ["Scale"]', 0, "1 ignored"),
        ('ignore-rules = ["default-change"]', 2, "pyproject.toml:2:1: error: there is no rule"),
        ("ignore-rule = []", 2, "did you mean `ignore-rules`?"),
        ("ignore-rules = 3", 2, "must be a list of strings"),
    ],
)
def test_ignoring_in_the_settings(diff, setting, status, said):
    Path("pyproject.toml").write_text(f"[tool.opforge.diff]\n{setting}\n")
    done = diff(NEW_DEFAULT)
    assert (done.exit_code, said in done.output) == (status, True)


def test_a_misspelt_rule_is_an_error(diff):
    done = diff(NEW_DEFAULT, "--ignore-rule", "defaults-changed")
    assert (done.exit_code, "did you mean `default-changed`?" in done.stderr) == (2, True)


def test_a_tensorflow_op_that_became_deprecated_has_not_vanished(run):
    Path("old.pbtxt").write_text('op { name: "A" }')
    Path("new.pbtxt").write_text('op { name: "A" deprecation { version: 9 explanation: "Use B" } }')
    (change,) = changes(run("diff", "old.pbtxt", "new.pbtxt", "--format", "json"))
    assert "Use B" in change["message"]


def test_two_opsets(run):
    done = run("diff", "onnx@12", "onnx@21", "--format", "json")
    seen = {(c["operator"], c["rule"]) for c in changes(done)}
    assert done.exit_code == 1
    assert seen >= {
        ("ReduceMean", "attribute-to-input"),
        ("Softmax", "meaning-changed"),
        ("Softmax", "default-changed"),
        ("Gelu", "operator-added"),
    }
    assert {c["domain"] for c in changes(done)} == {"ai.onnx"}
    assert not any(c["from"] == c["to"] for c in changes(done))


def test_going_back_an_opset_withdraws_no_release(run):
    rules = {c["rule"] for c in changes(run("diff", "onnx@21", "onnx@19", "--format", "json"))}
    assert "operator-removed" in rules
    assert "revision-removed" not in rules


def test_onnx_compared_with_itself_is_empty(opforge_cli):
    done = opforge_cli("diff", "onnx", "onnx", "--docs", "--format", "json")
    assert (done.returncode, changes(done)) == (0, [])


@pytest.mark.parametrize(
    ("old", "new", "operator", "rule"),
    [
        ("18", "21", "GroupNormalization", "meaning-changed"),
        ("28", "29", "HammingWindow", "meaning-changed"),
        ("29", "28", "Gemm", "values-narrowed"),
        ("ai.onnx.ml/3", "ai.onnx.ml/5", "TreeEnsembleRegressor", "operator-removed"),
    ],
)
def test_what_no_schema_shows_is_found_between_opsets(run, old, new, operator, rule):
    done = run("diff", f"onnx@{old}", f"onnx@{new}", "--format", "json")
    assert (operator, rule) in [
        (c["operator"], c["rule"]) for c in json.loads(done.stdout)["changes"]
    ]
