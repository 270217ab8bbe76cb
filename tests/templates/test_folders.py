"""Which files a template folder gives, and the writer's promises for them."""

import codecs
import json
import os
import shutil
from pathlib import Path

import pytest

import opforge
from opforge import OpforgeError
from opforge._build import pipeline
from opforge._targets.output import TargetOptions
from tests.support import ROOT
from tests.templates.support import CATALOG, build, contents, render, small_catalog, write

ACME = ROOT / "examples/acme/operators.yaml"


def test_templates_are_rendered_and_other_files_copied(tmp_path):
    files = {
        "a/b.txt.jinja": "{{ package }} {{ path }}\n",
        "a/logo": b"\xff{{ x }}\r\n",
        ".keep": "",
    }
    assert build(tmp_path, files | {".git/config": "", "__init__.py.jinja": ""}) == {
        ".keep": "",
        "__init__.py": "",
        "a/b.txt": "ops a/b.txt\n",
        "a/logo": "\xff{{ x }}\r\n",
    }


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("{{domain}}", "first second"),
        ("{{ domain.name | upper }}.h", "FIRST.h SECOND.h"),
        ("{{domain}}{{opset}}", "first1 first2 first3 second1 second2 second3"),
        ("{{domain}}/{{snake_case(operator)}}", "first/add first/leaky_relu second/add"),
        ("{{operator}}/{{domain}}", "Add/first Add/second LeakyRelu/first"),
        ("{{package}}.h", "ops.h"),
    ],
)
def test_a_path_asks_for_one_file_for_each(tmp_path, name, paths):
    assert list(build(tmp_path, {f"{name}.jinja": "x"})) == paths.split()


def test_a_file_gets_what_its_path_asks_for(tmp_path):
    text = "{{ domain.name }} {{ operator.name }} {{ revision.since }}"
    files = {"r/{{operator}}-{{revision}}.jinja": text, "o/{{opset}}/{{operator}}.jinja": text}
    assert build(tmp_path, files, small_catalog(d=["A"])) == {
        "o/1/A": "d A 1",
        "o/2/A": "d A 1",
        "o/3/A": "d A 3",
        "r/A-1": "d A 1",
        "r/A-3": "d A 3",
    }


def test_a_blank_file_of_several_is_left_out(tmp_path):
    text = "{% if domain.name == 'first' %}\nx\n{% endif %}\n\n"
    files = {"{{domain}}.txt.jinja": text, "{{domain}}/__init__.py.jinja": ""}
    assert set(build(tmp_path, files)) == {"first.txt", "first/__init__.py", "second/__init__.py"}


def test_names_stay_inside_and_apart_and_can_be_linked_to(tmp_path):
    names = ["../up", "/root", "..", "a/b", "a_b", "A_B", "index", "CON", "", "x" * 300]
    index = "{% for file in outputs('{{operator}}.md.jinja') %}{{ file.path }}\n{% endfor %}"
    files = {"{{operator}}.md.jinja": "={{ operator.name }}", "index.md.jinja": index}
    made = build(tmp_path, files, small_catalog(d=names))
    assert [made[path][1:] for path in made.pop("index.md").split()] == sorted(names)
    assert len({path.casefold() for path in made}) == len(names)
    assert (made["index_.md"], made["A_B.md"]) == ("=index", "=A_B")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine", "out"]
    assert not any("/" in path for path in made)


def test_a_folder_has_one_name_for_all_of_its_files(tmp_path):
    files = {
        "{{domain}}/a.jinja": "{{ domain.name }}",
        "{{domain}}/{{operator}}.jinja": "x",
        "b/c": "",
    }
    made = build(tmp_path, files, small_catalog(B=["P"], b=["Q"]))
    assert made == {"B_/P": "x", "B_/a": "B", "b/c": "", "b_2/Q": "x", "b_2/a": "b"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"{{operator}}.jinja": "x"}, "`first` and `second` would share a file of it"),
        ({"{{opset}}/a.jinja": "x"}, "put `{{domain}}` in its path"),
        ({"a.jinja": "", "A": ""}, "it and `A` both give `a`"),
        ({"a.jinja": "", "a/b": ""}, "a file and a folder"),
        ({"...jinja": ""}, "`..` cannot name a file"),
        ({".jinja": ""}, "cannot name a file"),
        ({"a\\b.jinja": ""}, "cannot name a file"),
        ({"{{opreator}}.jinja": ""}, "did you mean `operator`"),
        ({"{{domain.nmae}}.jinja": ""}, "did you mean `name`"),
        ({"{{domain.opsets}}.jinja": ""}, "a tuple cannot be part of a file's name"),
        ({"{{domain.jinja": ""}, "only whole `{{ }}` expressions"),
        ({"{{1+}}.jinja": ""}, "{{1+}}.jinja: error: unexpected"),
        ({"a.j2": ""}, "holds no template"),
    ],
)
def test_a_path_that_cannot_work_is_refused(tmp_path, files, message):
    with pytest.raises(OpforgeError) as refusal:
        build(tmp_path, files)
    assert message in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_parts_serve_other_templates_and_give_no_file(tmp_path):
    files = {
        "_macros.jinja": "{% macro count() %}{{ catalog.domains | length }}{% endmacro %}",
        "_base.txt.jinja": "<{% block middle %}{% endblock %}>",
        "_private.py.jinja": "{% extends '_base.txt.jinja' %}{% block middle %}x{% endblock %}",
        "d/_row.h.jinja": "{{ domain.name }}",
        "d/{{domain}}.jinja": "{% import '_macros.jinja' as m %}{{ m.count() }} "
        "{% include '_row.h.jinja' %} {% include '../NOTE' %}",
        "NOTE": "n",
    }
    assert build(tmp_path, files) == {
        "NOTE": "n",
        "_private.py": "<x>",
        "d/first": "2 first n",
        "d/second": "2 second n",
    }


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("%}\n", "%} \t\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
    ],
)
def test_a_template_reads_the_same_however_it_was_saved(tmp_path, saved):
    text = (
        "{% for d in catalog.domains %}\n  {% if d %}\né{{ d.name }}\n  {% endif %}\n{% endfor %}\n"
    )
    assert render(tmp_path, saved(text)) == "éfirst\nésecond\n"


def test_links_are_followed_only_inside_the_folder(tmp_path):
    folder = write(tmp_path / "mine", {"d/a.jinja": "{{ 1 + 1 }}"})
    (tmp_path / "secret").write_text("secret")
    (folder / "e").symlink_to("d")
    assert build(tmp_path, {}) == {"d/a": "2", "e/a": "2"}
    refusals = {"../secret": "leads out", "..": "leads out", ".": "holds it", "link": "no file"}
    for destination, message in refusals.items():
        (folder / "link").symlink_to(destination)
        with pytest.raises(OpforgeError, match=f"link: error: .*{message}"):
            build(tmp_path, {})
        (folder / "link").unlink()
    os.mkfifo(folder / "pipe")
    with pytest.raises(OpforgeError, match="neither a file nor a folder"):
        build(tmp_path, {})


def test_a_script_stays_executable(tmp_path):
    build(tmp_path, {"run.sh.jinja": "#!/bin/sh\n", "a": ""})
    (tmp_path / "mine/run.sh.jinja").chmod(0o755)
    build(tmp_path, {})
    assert [os.access(tmp_path / "out/mine" / n, os.X_OK) for n in ("run.sh", "a")] == [True, False]


def test_a_failure_halfway_leaves_the_earlier_output_whole(tmp_path):
    build(tmp_path, {"{{domain}}.jinja": "old"})
    before = contents(tmp_path / "out")
    with pytest.raises(OpforgeError, match=r"jinja:2:1: .*IndexError.*\(while writing second\)"):
        build(tmp_path, {"{{domain}}.jinja": "new\n{{ (domain.operators | list).pop(1).name }}"})
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("targets", "output", "message"),
    [
        (["./mine"], ".", "would overlap"),
        (["./mine"], "mine/out", "would overlap"),
        (["./out/site/mine", "site"], "out", "would overlap"),
        (["./mine", "./out/site/mine"], "o", "would share `o/mine` with `./mine`"),
        (["site", "./out/site"], "o", "would share `o/site` with `site`"),
        (["./absent"], "o", "no such folder"),
        (["./mine/a.jinja"], "o", "name the folder that holds it"),
    ],
)
def test_templates_and_outputs_keep_apart(tmp_path, monkeypatch, targets, output, message):
    monkeypatch.chdir(write(tmp_path, {"mine/a.jinja": "", "out/site/mine/a.jinja": ""}))
    before = contents(tmp_path)
    with pytest.raises(OpforgeError, match=message):
        pipeline.build(CATALOG, Path(output), targets, TargetOptions())
    assert contents(tmp_path) == before


def test_a_folder_named_after_a_target_leaves_its_files_alone(tmp_path):
    folder = write(tmp_path / "json", {"a.jinja": ""})
    for target in ("json", str(folder)):
        pipeline.build(CATALOG, tmp_path / "out", [target], TargetOptions())
    assert {"catalog.json", "json/a"} <= set(contents(tmp_path / "out"))


def test_the_command_builds_checks_and_removes_what_is_stale(opforge_cli, tmp_path):
    settings = f"[tool.opforge]\nsources = ['{ACME}']\ntargets = ['json,./gen[1]']\noutput = 'o'\n"
    text = "{{ operator.latest.since }}{{ skip(operator.name, 'too odd') }}"
    write(tmp_path, {"pyproject.toml": settings, "gen[1]/{{operator}}.jinja": text, "deep/x": ""})
    done = opforge_cli("build", "--format", "json", cwd=tmp_path / "deep")
    report = json.loads(done.stdout)["targets"][1]
    assert (report["target"], report["files"]) == ("../gen[1]", 4)
    assert report["skipped"][0] == {"name": "RmsNorm", "reason": "too odd"}
    (tmp_path / "gen[1]/{{operator}}.jinja").rename(tmp_path / "gen[1]/{{operator}}.txt.jinja")
    stale = opforge_cli("build", "--check", cwd=tmp_path)
    assert stale.returncode == 1
    assert "o/gen[1]/Square: no longer generated" in stale.stdout
    opforge_cli("build", cwd=tmp_path)
    assert contents(tmp_path / "o/gen[1]")["Square.txt"] == "3"
    assert not (tmp_path / "o/gen[1]/Square").exists()
    assert "write `./deep`" in opforge_cli("build", "-t", "deep", cwd=tmp_path).stderr


@pytest.mark.parametrize("target", ["cpp", "rust"])
def test_a_users_copy_of_a_shipped_target_gives_the_same_files(tmp_path, target):

    catalog = opforge.load(ACME)
    copy = shutil.copytree(ROOT / "src/opforge/_targets" / target, tmp_path / "copy")
    pipeline.build(catalog, tmp_path / "out", [target, str(copy)], TargetOptions())
    assert contents(tmp_path / "out/copy") == contents(tmp_path / "out" / target) != {}
