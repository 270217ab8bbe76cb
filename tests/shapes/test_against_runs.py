"""No size that opforge claims is contradicted by a run."""

import contextlib
import os
import random
import re
import statistics

import numpy as np
import onnx
import pytest

from opforge._onnx.value_info import from_type_proto
from opforge._readers.standard import catalog_for
from tests import exports
from tests.check import mutations
from tests.shapes import claims, random_nodes

MODELS = int(os.environ.get("SHAPE_MODELS", "25"))
# The names that are 0 in each run.
EMPTY = ["N", "M", "K", "NM", "NK", "MK", "NMK", "", "", ""]


def random_model(opset, inputs, nodes):
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    return onnx.parser.parse_model(f"{header} g ({inputs}) => () {{ {nodes} }}")


@pytest.mark.parametrize("kind", random_nodes.KINDS, ids=lambda kind: kind.__name__)
def test_random_nodes_with_named_and_with_fixed_sizes(standard, kind):
    dice, runs = random.Random(0), 0
    for _ in range(MODELS):
        opset, (inputs, nodes) = dice.choice([19, 22]), kind(dice)
        model, session = random_model(opset, inputs, nodes), None
        with contextlib.suppress(Exception):
            session = claims.session_of_every_value(model)
        named, alarms = claims.inferred(model, standard)
        for turn in range(len(EMPTY) if session else 0):
            sizes = {name: dice.choice([1, 1, 2, 2, 3, 4, 6, 10]) for name in "NMK"}
            if is_empty := EMPTY[turn] and kind not in random_nodes.NEVER_EMPTY:
                sizes |= dict.fromkeys(EMPTY[turn], 0)
            shapes = {entry.name: from_type_proto(entry.type).shape for entry in model.graph.input}
            feeds = {x: np.ones([sizes.get(s, s) for s in shapes[x]], "f") for x in shapes}
            try:
                results = claims.run(session, feeds)
            except Exception:
                continue
            # The specification forbids this, and ONNX Runtime makes up a size.
            if "allowzero = 1" in nodes and {0, -1} <= {*results["t"]}:
                continue
            runs += 1
            numbers = re.sub("[NMK]", lambda name, sizes=sizes: str(sizes[name[0]]), inputs)
            fixed, more_alarms = claims.inferred(random_model(opset, numbers, nodes), standard)
            assert claims.untrue(named, results, sizes) == [], nodes
            assert claims.untrue(fixed, results, sizes) == [], nodes
            # A Reshape that fits only an empty tensor is taken for a mistake.
            assert is_empty or alarms + more_alarms == [], nodes
    assert runs > 20


@pytest.mark.slow
def test_the_node_cases_of_onnx_with_named_sizes(standard, node_cases):
    whole = []
    for case in node_cases:
        inputs, outputs = case.data_sets[0]
        model = claims.without_declarations(mutations.with_constant_inputs(case.model, inputs))
        results = dict(zip((entry.name for entry in model.graph.output), outputs, strict=False))
        for variant in (model, claims.with_named_sizes(model)):
            infos, alarms = claims.inferred(variant, standard)
            sizes = {
                name: int(name[1:]) for name in claims.input_names(variant) if name[1:].isdigit()
            }
            assert alarms + claims.untrue(infos, results, sizes) == [], case.name
        whole += (
            claims.is_whole(infos[name].shape, set(sizes)) for name in results if name in infos
        )
    print(f"{sum(whole)} of {len(whole)} results have a whole shape")
    assert statistics.mean(whole) > 0.85


@pytest.mark.slow
@pytest.mark.usefixtures("torch_python")
def test_real_exports_have_whole_shapes_and_all_are_true():
    shares = {}
    for name in exports.NAMES:
        model = claims.without_declarations(onnx.load(exports.path(name)))
        infos, alarms = claims.inferred(model, catalog_for(model))
        assert alarms == [], name
        session = claims.session_of_every_value(model)
        for feeds in exports.feeds(name):
            results = claims.run(session, feeds)
            assert results.keys() == infos.keys()
            assert claims.untrue(infos, results, claims.sizes_in(model, feeds)) == [], name
        names = claims.input_names(model)
        shares[name] = statistics.mean(claims.is_whole(x.shape, names) for x in infos.values())
    assert statistics.mean(shares.values()) >= 0.98, shares
