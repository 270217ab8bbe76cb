"""Whole sets of models: nothing comes out invalid or different, and most convert."""

import random
from collections import defaultdict
from pathlib import Path

import pytest

from opforge import text
from opforge._onnx.rewrite.migration import CannotMigrate
from tests.changes import running
from tests.check import mutations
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


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [False, True])
def test_the_node_cases_with_a_batch_of_one(standard, node_cases, is_named):
    compared, wrong = 0, []
    for case in node_sweep.later_cases(node_cases, standard, 13):
        source, feeds = node_sweep.with_batch_of_one(case, is_named)
        if "bernoulli" in case.name or running.rejection(source):
            continue
        try:
            result = moved(source, standard, 13)
        except CannotMigrate:
            continue
        if result.graph == source.graph or not (before := running.run(source, feeds)):
            continue
        compared, after = compared + 1, running.run(result, feeds) or []
        # ONNX Runtime and the reference disagree on a few sources.
        if not running.same(before, after, 1e-3, 1e-4):
            reference = running.attempt(running.on_reference, source, feeds)
            if not (reference and running.same(reference, after, 1e-3, 1e-4)):
                wrong.append(case.name)
    assert wrong == []
    assert compared > 200


@pytest.mark.slow
def test_a_model_with_a_mistake_moves_or_is_refused(standard, node_cases):
    dice, reasons = random.Random(0), []
    for case in node_sweep.later_cases(node_cases, standard, 9):
        for _, mutant in mutations.mutants(node_sweep.with_constants(case)[0], dice):
            try:
                moved(mutant, standard, dice.choice([9, 11, 13]))
            except CannotMigrate as refusal:
                reasons += [stuck.reason for stuck in refusal.stuck]
    assert sum("not valid as it is" in reason for reason in reasons) > 100
