"""A node's subgraphs against what its operator passes and expects. Paths lead from the node."""

from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.phrases import code, counted
from opforge._onnx.calls import Call
from opforge._onnx.check.declarations import disagreement
from opforge._onnx.problems import Problem
from opforge._onnx.subgraphs import Passed, branches, passed_to, signature
from opforge._onnx.value_info import ValueInfo, from_type_proto


def subgraph_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    counters = {name for r in revision.results if r.many for name in r.many.count_from}
    is_counted_by_graph = bool(counters & call.subgraphs.keys())
    for name in call.subgraphs:
        expected, attribute = signature(call, name), call.attributes[name]
        if expected is None or attribute.type != attribute.GRAPH:
            continue
        graph, passed = attribute.g, passed_to(call, name)
        miscounts = [] if expected.inputs is None else [*_input_count(call, name, graph, passed)]
        wanted = len(call.declared) + expected.private_results
        if is_counted_by_graph and len(graph.output) != wanted:
            gives = counted(len(graph.output), "output")
            message = f"{code(name)} gives {gives}, but this node needs {wanted}"
            miscounts.append(Problem(("attribute", name), "arity", message))
        carried = sum(entry.carried_by is not None for entry in passed)
        if not miscounts and carried > len(call.declared):
            gives = counted(len(call.declared), "output")
            message = f"{code(call.name)} carries {counted(carried, 'value')}, but has {gives}"
            miscounts.append(Problem(("op_type",), "arity", message))
        # With a wrong count it is not clear which value is which.
        yield from miscounts or _value_problems(call, name, graph, passed)
    yield from _branch_problems(call, counters)


def _input_count(
    call: Call, name: str, graph: onnx.GraphProto, passed: list[Passed]
) -> Iterator[Problem]:
    defaults = {tensor.name for tensor in graph.initializer}
    needed = sum(entry.name not in defaults for entry in graph.input)
    if not needed <= len(passed) <= len(graph.input):
        takes = counted(len(graph.input), "input")
        message = f"{code(name)} takes {takes}, but {code(call.name)} passes it {len(passed)}"
        yield Problem(("attribute", name), "arity", message)


def _value_problems(
    call: Call, name: str, graph: onnx.GraphProto, passed: list[Passed]
) -> Iterator[Problem]:
    outputs = call.subgraphs[name].outputs
    for index, (entry, (given, carried_by)) in enumerate(zip(graph.input, passed, strict=False)):
        if conflict := disagreement(_plain(from_type_proto(entry.type)), _plain(given)):
            rule, declared, passes = conflict
            message = (
                f"{code(entry.name)} is declared as {declared}, "
                f"but {code(call.name)} passes it {passes}"
            )
            yield Problem(("attribute", name, "g", "input", index), rule, message)
        elif carried_by is not None and carried_by < len(outputs):
            taken = call.subgraphs[name].inputs[index]
            if conflict := disagreement(_type_of(outputs[carried_by]), _type_of(taken)):
                rule, gives, takes = conflict
                message = (
                    f"{code(graph.output[carried_by].name)} is {gives}, but it is carried into "
                    f"the next round as {code(entry.name)}, which is {takes}"
                )
                yield Problem(("attribute", name, "g", "output", carried_by), rule, message)


def _branch_problems(call: Call, counters: set[str]) -> Iterator[Problem]:
    """Any branch may give the node's results, so their types must agree. Shapes need not."""
    names = [name for name in branches(call) if name in call.subgraphs]
    leader = next((name for name in names if name in counters), None)
    if leader is None:
        return
    for name in names:
        pairs = zip(call.subgraphs[leader].outputs, call.subgraphs[name].outputs, strict=False)
        for index, (wanted, given) in enumerate(pairs):
            if conflict := disagreement(_type_of(given), _type_of(wanted)):
                rule, here, there = conflict
                message = f"{code(name)} gives {here} here, but {code(leader)} gives {there}"
                yield Problem(("attribute", name, "g", "output", index), rule, message)


def _plain(info: ValueInfo) -> ValueInfo:
    """Runtimes pass a value where an optional one is declared, and the other way round."""
    type_ = info.type
    return ValueInfo(type_.element, info.shape) if isinstance(type_, m.OptionalType) else info


def _type_of(info: ValueInfo) -> ValueInfo:
    return ValueInfo(_plain(info).type)
