import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opforge._base import files
from opforge._base.positions import Lines
from tests.guards import some
from tests.support import ROOT


@given(st.lists(st.sampled_from(["\n", "é", "x" * 4095, "y" * 9000]), max_size=8), st.data())
def test_an_offset_gives_its_line_and_column(parts, data):
    text = "".join(parts)
    offset = data.draw(st.integers(0, len(text)))
    lines, before = Lines("f", text), text[:offset].split("\n")
    assert lines.location(offset) == ("f", len(before), len(before[-1]) + 1)
    assert lines.start_of(len(before)) == offset - len(before[-1])


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_each_encoding_is_read_with_or_without_a_mark(encoding, mark):
    assert files.decode(f"{mark}# 重み\r\nx\ry".encode(encoding), "f") == "# 重み\nx\ny"


def test_no_pattern_has_a_possessive_group():
    """Debian 12's Python 3.11.2 matches them wrongly. An atomic group, `(?>...)`, does the same."""
    possessive = re.compile(r"(?<!\\)\)[*+?]\+")
    sources = some((ROOT / "src").rglob("*.py"))
    assert [path for path in sources if possessive.search(path.read_text("utf-8"))] == []
