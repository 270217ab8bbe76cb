"""The cases cover the catalog, are valid, and tell right from wrong."""

import copy
import dataclasses
import itertools
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import opforge
from opforge._onnx.cases.expected import deviation, expected_of, run_case
from opforge._onnx.cases.generate import Unit, cases_of, units, why_no_cases
from opforge._onnx.check.model import model_problems
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.patterns import onnxruntime as lowered
from opforge._onnx.run.child import Failed
from opforge._onnx.run.subjects import subject_of
from tests.guards import sampled
from tests.support import ROOT

UNTOLD = "|".join(
    [
        # These mean what the default does, or leave the result open.
        r".* auto_pad=VALID",
        r"(GRU|RNN|LSTM) activations=Tanh",
        r"Scan \w*directions=0",
        r"TopK sorted=0",
        r"OneHotEncoder zeros=0",
        # docs/cases.md lists these.
        r".* post_transform=PROBIT",
        r"SVMRegressor post_transform=SOFTMAX.*",
        r"TreeEnsemble .*",
        r"CastLike round_mode=.*",
    ]
)


def newest(catalog):
    """One unit for each operator. ONNX Runtime takes no opset past 28."""
    by_age = sorted(units(catalog), key=lambda unit: (unit.opset <= 28, unit.opset))
    return {unit[:2]: unit for unit in by_age}.values()


def cases(catalog, operator, opset, domain="ai.onnx"):
    return list(cases_of(catalog, Unit(domain, operator, opset)))


def test_every_revision_has_a_base_that_passes_check(catalog):
    for unit in units(catalog):
        case = next(cases_of(catalog, unit), None)
        assert case and not case.varied, unit
        assert list(model_problems(case.model, catalog)) == [], unit


@pytest.mark.slow
@pytest.mark.sweep
def test_every_case_passes_check_and_there_are_enough(catalog):
    ids, chosen = set(), sampled(units(catalog), 7)
    for unit in chosen:
        for case in cases_of(catalog, unit):
            assert list(model_problems(case.model, catalog)) == [], case.id
            assert case.id not in ids
            ids.add(case.id)
    assert len(ids) / len(chosen) >= 20_000 / len(units(catalog))


def test_nearly_all_operators_have_an_expected_result_and_the_manual_lists_the_rest(
    catalog, engines
):
    covered = {
        unit[:2]
        for unit in newest(catalog)
        if any(
            not expected_of(case, catalog, engines).set_aside
            for case in itertools.islice(cases_of(catalog, unit), 10)
        )
    }
    standard = {(domain.name, op.name) for domain, op in opforge.load("onnx").operators()}
    assert len(covered & standard) >= 0.95 * len(standard)
    section = (ROOT / "docs/cases.md").read_text("utf-8").split("## Operators without cases")[1]
    listed = re.findall(r"^\| `(\w+)`", section.split("\n## ")[0], re.MULTILINE)
    assert set(listed) == {name for _, name in standard - covered}
    names = {name for pattern in lowered.patterns for name in pattern.operators}
    assert {name.removeprefix("onnx:") for name in names} <= {name for _, name in covered}


def test_each_dtype_rank_and_form_is_varied_alone(catalog):
    found = [case for case in cases(catalog, "Add", 14) if len(case.varied) <= 1]
    calls = [case.call for case in found]
    allowed = calls[0].revision.type_variable("T").allowed
    assert {call.inputs[0].type for call in calls} == set(allowed)
    assert {call.inputs[0].rank for call in calls} == set(range(7))
    assert {call.inputs[1].shape for call in calls} >= {(), (5,), (1, 3, 1, 5)}
    assert {tuple(info.stored for info in call.inputs) for call in calls} == {
        (False, False),
        (True, False),
        (False, True),
    }
    assert {case.values for case in found} >= {"plain", "ties", "large", "negative", "small"}
    assert any(case.sizes for case in found)


def test_a_change_of_one_attribute_keeps_the_data(catalog):
    base, *others = cases(catalog, "Gemm", 13)
    scaled = next(case for case in others if case.varied.keys() == {"alpha"})
    np.testing.assert_array_equal(scaled.feeds["A"], base.feeds["A"])
    assert scaled.model.graph.initializer == base.model.graph.initializer


def test_a_product_of_int64_is_past_a_float_and_does_not_overflow(catalog, engines):
    wanted = {"dtype T": "int64", "values": "large"}
    case = next(case for case in cases(catalog, "Mul", 14) if case.varied == wanted)
    [product] = expected_of(case, catalog, engines).outputs
    assert (product == case.feeds["A"].astype(object) * case.feeds["B"].astype(object)).all()
    assert np.abs(product).max() > 2**53


def test_the_same_cases_come_in_another_process_and_others_for_another_seed(catalog):
    program = """
import opforge
from opforge._onnx.cases.generate import Unit, cases_of
print(*(case.id for case in cases_of(opforge.load("onnx"), Unit("ai.onnx", "Resize", 19))))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    ids = [case.id for case in cases(catalog, "Resize", 19)]
    assert done.stdout.split() == ids, done.stderr
    assert next(cases_of(catalog, Unit("ai.onnx", "Resize", 19), seed=1)).id not in ids


def test_narrowed_opsets_move_a_revision_into_them(catalog):
    chosen = [unit for unit in units(catalog, 11, 13) if unit.operator == "Relu"]
    assert [unit.opset for unit in chosen] == [11, 13]


def test_a_case_on_which_the_engines_disagree_is_set_aside(catalog, engines):
    class Biased:
        def __getattr__(self, name):
            return getattr(engines, name)

        def load(self, engine, subject):
            run = engines.load(engine, subject)
            return lambda feeds: {n: y + (engine == "reference") for n, y in run(feeds).items()}

    found = cases(catalog, "Relu", 14)
    # ONNX Runtime has no kernel for bfloat16, and is asked in float32.
    for case in (found[0], next(c for c in found if c.varied == {"dtype T": "bfloat16"})):
        assert expected_of(case, catalog, engines).engines == ("runtime", "reference")
        assert expected_of(case, catalog, Biased())[:3] == ((), (), "disagree")


@pytest.mark.parametrize("operator", ["RNN", "GRU", "LSTM", "ConvTranspose", "MaxPool"])
def test_the_mended_operators_of_the_reference_agree_with_onnx_runtime(operator, catalog, engines):
    found = [expected_of(case, catalog, engines) for case in cases(catalog, operator, 22)[::4]]
    assert not any(expected.set_aside for expected in found)
    assert sum(len(expected.engines) == 2 for expected in found) > 30


def test_own_operators_have_cases_from_their_declarations_and_bodies(engines):
    catalog = opforge.load(
        "onnx", ROOT / "tests/cases/own.yaml", ROOT / "examples/acme/operators.yaml"
    )
    own = [unit for unit in units(catalog) if unit.domain.startswith("com.")]
    assert {"Project", "Mix", "RmsNorm"} <= {unit.operator for unit in own}
    assert "no body" in why_no_cases("com.team", catalog.operator("Opaque"))
    for unit in own:
        outcomes = Counter()
        for case in cases_of(catalog, unit):
            assert list(model_problems(case.model, catalog)) == [], case.id
            outcomes[expected_of(case, catalog, engines).set_aside] += 1
        assert outcomes[""] >= max(10, 0.8 * outcomes.total()), (unit, outcomes)
    base = cases(catalog, "Project", 1, "com.team")[0]
    product = base.feeds["X"] @ base.feeds["W"]
    [result] = expected_of(base, catalog, engines).outputs
    np.testing.assert_allclose(result, np.maximum(product, 0.1 * product), atol=1e-5)


def is_telling(case, attribute, catalog, engines):
    """Whether a runtime that took another choice for this attribute would be found out."""
    expected = expected_of(case, catalog, engines)
    if expected.set_aside:
        return False
    model = copy.deepcopy(case.model)
    [node] = model.graph.node
    node.attribute.remove(next(a for a in node.attribute if a.name == attribute.name))
    subject = dataclasses.replace(subject_of(case.model, Weights("", None), catalog), model=model)
    try:
        found = run_case(
            case, subject, "reference" if "runtime:" in expected.note else "runtime", engines
        )
    except Failed:
        return True
    return not deviation(case, expected.outputs, found).is_equal


def untold(unit, catalog, engines):
    revision = catalog.operator(unit.operator, unit.domain).at(unit.opset)
    pending = [
        (attribute, choice)
        for attribute in revision.attributes
        for choice in attribute.choices
        if choice != attribute.default
        and not re.fullmatch(UNTOLD, f"{unit.operator} {attribute.name}={choice}")
    ]
    for case in cases_of(catalog, unit):
        if not pending:
            break
        pending = [
            (attribute, choice)
            for attribute, choice in pending
            if choice not in case.call.items(attribute)
            or not is_telling(case, attribute, catalog, engines)
        ]
    return {f"{unit.operator} {attribute.name}={choice}" for attribute, choice in pending}


def test_an_ignored_antialias_shows(catalog, engines):
    assert untold(Unit("ai.onnx", "Resize", 19), catalog, engines) == set()


@pytest.mark.slow
def test_every_flag_and_choice_changes_some_result(catalog, engines):
    found = {name for unit in newest(catalog) for name in untold(unit, catalog, engines)}
    assert sorted(found) == []
