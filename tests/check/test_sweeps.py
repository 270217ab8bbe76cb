"""`check` against onnx's own, on its node tests as they are and as an edit might leave them."""

import random
from pathlib import Path

import onnx
import onnxruntime
import pytest

from opforge._models.check import check_file, check_model
from opforge._onnx.io.reading import ModelFile
from opforge._readers.standard import load_standard
from tests import support
from tests.check import mutations

pytestmark = pytest.mark.slow


def problems(name, model, catalog):
    # An input that is made vaguer may lose its shape, and the warning about that is true.
    found = check_model(ModelFile(name, model), catalog)
    return [str(problem) for problem in found if problem.rule != "missing-shape"]


def test_it_reports_the_mutants_that_onnx_rejects(standard, node_cases):
    dice = random.Random(0)
    rejected, missed = 0, []
    for case in node_cases:
        for kind, mutant in mutations.mutants(case.model, dice):
            if reason := mutations.onnx_rejects(mutant):
                rejected += 1
                if not any("error:" in found for found in problems(case.name, mutant, standard)):
                    missed.append((case.name, kind, reason))
    print(f"reported {rejected - len(missed)} of {rejected}, and not {missed}")
    assert rejected > len(node_cases)
    assert len(missed) <= 0.002 * rejected, missed


def test_neither_constants_nor_unknown_sizes_raise_a_false_alarm(standard, node_cases):
    dice = random.Random(0)
    for case in node_cases:
        constant = mutations.with_constant_inputs(case.model, case.data_sets[0][0])
        for model in (constant, mutations.vaguer(dice.choice([case.model, constant]), dice)):
            assert problems(case.name, model, standard) == []


def test_no_false_alarm_on_real_models(standard, minilm):
    networks = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
    assert networks
    for file in (*networks, minilm, support.kokoro()):
        assert check_file(str(file), standard) == []


def test_no_false_alarm_on_what_onnxruntime_optimises(minilm, tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(minilm, options)
    assert check_file(options.optimized_model_filepath, load_standard()) == []
