"""`check`, the bindings and `migrate` give one answer, on each of ONNX's node cases."""

import onnx
import pytest

from opforge._codegen.names import module_names, python_identifier
from opforge._onnx.rewrite.planning import walk_for_moving
from opforge.runtime import Graph
from opforge.runtime._onnx.values import info_of
from tests.check import mutations
from tests.shapes import claims

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def built(model, package, modules):
    (node,) = model.graph.node
    opset = next(entry.version for entry in model.opset_import if entry.domain == node.domain)
    function = getattr(getattr(package, modules[node.domain or "ai.onnx", opset]), node.op_type)
    given = {python_identifier(a.name): onnx.helper.get_attribute_value(a) for a in node.attribute}
    with Graph() as graph:
        values = {entry.name: graph.input(entry.name, entry.type) for entry in model.graph.input}
        for tensor in model.graph.initializer:
            values[tensor.name] = graph.initializer(tensor.name, onnx.numpy_helper.to_array(tensor))
        results = function(*map(values.get, node.input), **given, _outputs=len(node.output))
    results = results if isinstance(results, tuple) else (results,)
    return {name: info_of(x) for name, x in zip(node.output, results, strict=True) if name}


def for_moving(model, catalog):
    calls = walk_for_moving(model, catalog).calls
    (call,) = (call for call in calls if ("graph", "node", 0) in call.nodes)
    return {
        name: x for name, x in zip(model.graph.node[0].output, call.outputs, strict=True) if name
    }


def test_they_agree_with_fixed_and_with_named_sizes(standard, family, family_catalog, node_cases):
    modules, count, differing = module_names(family_catalog), 0, []
    for case in node_cases:
        if len(case.model.graph.node) != 1 or "_expanded" in case.name:
            continue
        plain = claims.without_declarations(case.model)
        constant = mutations.with_constant_inputs(plain, case.data_sets[0][0])
        for model in (plain, constant, claims.with_named_sizes(constant)):
            answers = [
                {name: (info.type, info.shape) for name, info in infos.items()}
                for infos in (
                    claims.inferred(model, standard)[0],
                    built(model, family, modules),
                    for_moving(model, standard),
                )
            ]
            if not answers[0] == answers[1] == answers[2]:
                differing.append((case.name, *answers))
        count += 1
    print(f"{count} cases")
    assert count > len(node_cases) / 2
    assert not differing, "\n".join(map(str, differing))
