"""Whole sets of models: nothing comes out invalid or different, and most convert."""

from collections import defaultdict
from pathlib import Path

import pytest

from opforge import text
from opforge._onnx.moving.migration import CannotMigrate
from tests.migrate import node_sweep
from tests.migrate.moving import assert_equivalent, moved

CASES = sorted(Path(__file__).with_name("cases").glob("*.onnxtxt"))
# No float holds every integer, and the operators lost them because they were ill-defined.
WITHOUT_EQUIVALENT = {"erf9_int": 12, "reducelogsumexp18_int": 27}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_case_moves_to_the_opset_that_its_first_line_names(standard, case):
    content = case.read_text("utf-8")
    source, target = text.parse_model(content), content.splitlines()[0].removeprefix("# to: ")
    if case.stem in WITHOUT_EQUIVALENT:
        with pytest.raises(CannotMigrate) as refusal:
            moved(source, standard, target)
        assert refusal.value.nearest == {"ai.onnx": WITHOUT_EQUIVALENT[case.stem]}
    else:
        assert_equivalent(source, moved(source, standard, target))


@pytest.mark.slow
@pytest.mark.parametrize("opset", [17, 13])
def test_the_node_cases_of_later_opsets(standard, node_cases, opset):
    found = defaultdict(list)
    for case in node_sweep.later_cases(node_cases, standard, opset):
        verdict, reason = node_sweep.outcome(case, standard, opset)
        found[verdict].append((case.name, reason))
    equal, refused = found.pop("equal"), found.pop("refused")
    print(f"{len(equal)} of {len(equal) + len(refused)} move to opset {opset}")
    assert dict(found) == {}
    assert len(equal) >= 0.9 * (len(equal) + len(refused))
