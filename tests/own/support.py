"""Reads YAML in which `§` marks the places at which errors are expected."""

import textwrap
from pathlib import Path

import pytest

from opforge._base.diagnostics import OpforgeError
from opforge._readers import own
from tests.support import ROOT

ACME = ROOT / "examples" / "acme" / "operators.yaml"


def read(source):
    return own.read_file(Path("ops.yaml"), textwrap.dedent(source).encode())


def operator_file(keys):
    """A file with one operator, `Op`, that has these keys besides its name."""
    indented = textwrap.indent(textwrap.dedent(keys), "    ")
    return f"domain: d\noperators:\n  - name: Op\n{indented}\n"


def revision(keys):
    return read(operator_file(keys)).operator("Op").latest


def assert_errors(source, *phrases, reader=read):
    """There is one error at each `§` and no other, and each has its phrase."""
    source = textwrap.dedent(source)
    places = []
    while (offset := source.find("§")) >= 0:
        source = source.replace("§", "", 1)
        places.append((source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)))
    with pytest.raises(OpforgeError) as caught:
        reader(source)
    found = caught.value.diagnostics
    assert [problem.location[1:] for problem in found] == places, str(caught.value)
    for problem, phrase in zip(found, phrases, strict=True):
        assert phrase in str(problem)
