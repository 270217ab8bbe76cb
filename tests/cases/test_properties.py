"""A seeded sample of `make sweep`."""

import pytest

from opforge._onnx.cases.generate import units
from tests.cases.properties import Properties, sweep


@pytest.mark.parametrize(("step", "seed"), [(9, 0), pytest.param(4, 1, marks=pytest.mark.slow)])
def test_shapes_rewrites_and_python_hold(step, seed, catalog, tmp_path):
    properties, chosen = Properties(catalog, tmp_path), units(catalog)[::step]
    assert "\n".join(sweep(properties, chosen, 1, seed)) == ""
    for compared, least in {"shapes": 0.9, "trips": 0.9, "rewrites": 2}.items():
        assert properties.counts[compared] >= least * len(chosen)
