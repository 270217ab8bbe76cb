import runpy

from tests.support import ROOT


def test_the_manual_lists_what_the_patterns_lower():
    script = runpy.run_path(str(ROOT / "scripts/lowering_table.py"))
    page = script["PAGE"].read_text("utf-8")
    assert "| com.microsoft/GroupQueryAttention | `group-query-attention`" in page
    assert script["updated"](page) == page, "run `python scripts/lowering_table.py`"
