"""`--shapes`, `--dim` and `inspect` on every real export, held against ONNX Runtime."""

import json

import numpy as np
import onnx
import pytest

from opforge._onnx import dims
from tests import exports
from tests.sizing.holding import assert_declarations_hold, operators, run, sizes_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("torch_python"),
    pytest.mark.parametrize("name", exports.NAMES),
]


def test_written_shapes_are_those_of_every_run(command, name):
    done = command(f"convert {exports.path(name)} out.onnx --shapes")
    assert (done.exit_code, done.stderr) == (0, "")
    source, model = onnx.load(exports.path(name)), onnx.load("out.onnx")
    report = json.loads(command(f"inspect {exports.path(name)} --format json").stdout)
    for feeds in exports.feeds(name):
        sizes = sizes_of(source, feeds)
        assert assert_declarations_hold(model, feeds, sizes) > 0.9
        results = zip(run(model, feeds), run(source, feeds), report["outputs"], strict=True)
        for found, expected, output in results:
            np.testing.assert_array_equal(found, expected)
            assert tuple(dims.evaluate(size, sizes) for size in output["shape"]) == expected.shape
    # With the shapes known, its optimiser does more.
    assert len(run(model, feeds, optimised=True)) == len(source.graph.output)


def test_a_fixed_model_is_static_and_computes_the_same(command, name):
    source = onnx.load(exports.path(name))
    for feeds in exports.feeds(name):
        options = [f"--dim={key}={size}" for key, size in sizes_of(source, feeds).items()]
        done = command(["convert", str(exports.path(name)), "out.onnx", "--shapes", *options])
        assert (done.exit_code, done.stderr) == (0, "")
        model = onnx.load("out.onnx")
        assert not {"Shape", "Size", "If"} & set(operators(model.graph))
        assert assert_declarations_hold(model, feeds, {}) == 1
        for found, expected in zip(run(model, feeds), run(source, feeds), strict=True):
            np.testing.assert_array_equal(found, expected)
    assert command("check out.onnx").exit_code == 0
    assert len(run(model, feeds, optimised=True)) == len(source.graph.output)
