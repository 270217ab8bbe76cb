"""ONNX's own node tests, through the generated functions."""

import numpy as np
import onnx
import pytest

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._codegen.names import module_names
from tests.typescript import wire
from tests.typescript.packages import run_script

pytestmark = pytest.mark.slow


def is_eligible(case):
    graph = case.model.graph
    values = (*graph.input, *graph.output)
    tensors_only = all(value.type.HasField("tensor_type") for value in values)
    # Bernoulli's results are random, so a case would pass only by chance.
    single = len(graph.node) == 1 and graph.node[0].op_type != "Bernoulli"
    return single and "_expanded" not in case.name and tensors_only


def array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value)


def option(attribute, declared):
    value = onnx.helper.get_attribute_value(attribute)
    if declared.type == m.DTypeType():
        return DTYPE_BY_CODE[value]
    if isinstance(value, onnx.TensorProto):
        return array(value)
    if isinstance(value, onnx.GraphProto | onnx.SparseTensorProto):
        return value.SerializeToString()
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    return value.decode() if isinstance(value, bytes) else value


def request(case, catalog, modules):
    graph = case.model.graph
    (node,) = graph.node
    domain = catalog.domain(node.domain)
    opset = next(e.version for e in case.model.opset_import if catalog.domain(e.domain) is domain)
    revision = domain.operator(node.op_type).at(opset)
    declared = {attribute.name: attribute for attribute in revision.attributes}
    options = {each.name: option(each, declared[each.name]) for each in node.attribute}
    kept = [position for position, name in enumerate(node.output) if name]
    # A list's length is left for the package to derive, wherever the schema says how.
    many = revision.results[-1].many
    if not (many and many.count_from and (node.op_type != "Split" or opset >= 18)):
        options["_outputs"] = kept[-1] + 1
    inputs = list(node.input)
    if revision.operands and revision.operands[-1].many:
        last = len(revision.operands) - 1
        inputs[last:] = [inputs[last:]]
    names = (value.name for value in graph.input)
    return {
        "model": case.model.SerializeToString(),
        "module": modules[domain.name, opset],
        "operator": node.op_type,
        "feeds": dict(zip(names, map(array, case.data_sets[0][0]), strict=True)),
        "inputs": inputs,
        "options": options,
        "kept": kept,
    }


def passes(case, outcome):
    expected = wire.decode(wire.encode(list(map(array, case.data_sets[0][1]))))
    return "result" in outcome and wire.same(outcome["result"], expected, case.rtol, case.atol)


def test_what_the_runtime_passes_directly_passes_through_the_package(
    onnx_package, onnx_catalog, node_cases
):
    cases = list(filter(is_eligible, node_cases))
    modules = module_names(onnx_catalog)
    requests = [request(case, onnx_catalog, modules) for case in cases]
    outcomes = wire.decode(run_script(onnx_package, "onnx_cases.js", wire.encode(requests)))

    direct, generated, refused, lost = set(), set(), set(), {}
    for case, (on_runtime, through_package) in zip(cases, outcomes, strict=True):
        if passes(case, on_runtime):
            direct.add(case.name)
        if passes(case, through_package):
            generated.add(case.name)
        elif case.name in direct:
            lost[case.name] = through_package.get("error", "another result")
        elif through_package.get("code") == "UNIMPLEMENTED":
            refused.add(case.name)
    print(
        f"{len(cases)} cases: {len(direct)} pass directly, {len(generated)} through the package, "
        f"and {len(refused)} are refused as UNIMPLEMENTED"
    )
    assert lost == {}
    assert len(direct) > len(cases) / 2
