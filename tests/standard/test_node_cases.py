"""ONNX's own node cases, lowered for small.yaml. docs/lowering.md gives the figure."""

from collections import Counter

import numpy as np
import onnx
import pytest

from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from tests.changes import running
from tests.contrib.lowering import small
from tests.migrate.node_sweep import arrays, with_constants

# Those of numbers and bools that IR version 7 has.
DTYPES = set(range(1, onnx.TensorProto.BFLOAT16 + 1)) - {onnx.TensorProto.STRING}


def is_right(case, result, feeds):
    """ONNX Runtime itself misses some of the expected outputs."""
    found, expected = running.run(result, feeds), arrays(case.data_sets[0][1])
    # Most bins of a transform are what is left of large terms.
    slack = 1e-6 * np.abs(expected[0]).max() if "dft" in case.name else 1e-5
    if running.same(expected, found, max(case.rtol, 1e-3), slack):
        return True
    return running.same(running.run(with_constants(case)[0], feeds) or [], found)


@pytest.mark.slow
def test_they_fit_the_small_device(node_cases, catalog):
    fitting, refused = 0, Counter()
    for case in node_cases:
        values = (*case.model.graph.input, *case.model.graph.output)
        if "_expanded" in case.name or {v.type.tensor_type.elem_type for v in values} - DTYPES:
            continue
        model, feeds = with_constants(case)
        try:
            done = migrate_model(model, small(catalog), catalog)
        except CannotMigrate:
            refused[case.model.graph.node[0].op_type] += 1
            continue
        fitting += 1
        assert not done or is_right(case, model, feeds), case.name
    print(f"{fitting} of {fitting + refused.total()} fit; refused: {dict(refused)}")
    assert fitting >= 0.94 * (fitting + refused.total())
