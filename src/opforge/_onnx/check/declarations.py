"""The types that a graph states for its values, against each other and against what they are."""

from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.wording import type_text
from opforge._onnx.calls import Call
from opforge._onnx.check.problems import Problem
from opforge._onnx.inference import subgraph_input_types
from opforge._onnx.structure import Path
from opforge._onnx.value_types import OMITTED, declared_type, tensor_type


def restatement_problems(graph: onnx.GraphProto, path: Path) -> Iterator[Problem]:
    """One name may be an input, an initializer and an output, and have a `value_info` too."""
    firsts: dict[str, tuple[str, onnx.ValueInfoProto | onnx.TensorProto]] = {}
    for field in ("input", "initializer", "output", "value_info"):
        for index, entry in enumerate(getattr(graph, field)):
            first_field, first = firsts.setdefault(entry.name, (field, entry))
            if first_field == field:
                continue
            was, now = _stated(first), _stated(entry)
            if was and now and was != now:
                message = (
                    f"{code(entry.name)} is {type_text(now)} here, "
                    f"but {type_text(was)} as an {first_field}"
                )
                yield Problem((*path, field, index), "type-mismatch", message)


def _stated(entry: onnx.ValueInfoProto | onnx.TensorProto) -> m.Type | None:
    if isinstance(entry, onnx.TensorProto):
        return tensor_type(entry.data_type)
    return declared_type(entry.type)


def output_problems(call: Call) -> Iterator[Problem]:
    """Paths lead from the node, here and below."""
    for position, (stated, found) in enumerate(zip(call.declared, call.inferred, strict=True)):
        if stated and found and stated is not OMITTED and stated != found:
            message = (
                f"{code(call.name)} gives {type_text(found)} here, "
                f"but this value is declared as {type_text(stated)}"
            )
            yield Problem(("output", position), "type-mismatch", message)


def subgraph_input_problems(call: Call) -> Iterator[Problem]:
    for name in call.subgraph_results:
        inputs, passed = call.attributes[name].g.input, subgraph_input_types(call, name)
        # With a wrong count, which is reported, it is not clear which input is which.
        if len(inputs) != len(passed):
            continue
        for index, (entry, given) in enumerate(zip(inputs, passed, strict=True)):
            stated = declared_type(entry.type)
            if stated and given and _plain(stated) != _plain(given):
                message = (
                    f"{code(entry.name)} is declared as {type_text(stated)}, "
                    f"but {code(call.name)} passes it {type_text(given)}"
                )
                yield Problem(("attribute", name, "g", "input", index), "type-mismatch", message)


def branch_problems(call: Call, revision: m.Revision) -> Iterator[Problem]:
    """Where any of several subgraphs may give a node's results, as in If, they must agree."""
    counters = {
        name for result in revision.results if result.many for name in result.many.count_from
    }
    leader = next((name for name in call.subgraph_results if name in counters), None)
    # Only the catalog's signature tells a branch from a subgraph with another job.
    branches = [a.name for a in revision.attributes if a.type == m.GraphType(inputs=())]
    if leader is None or leader not in branches:
        return
    for name in branches:
        pairs = zip(
            call.subgraph_results[leader], call.subgraph_results.get(name, ()), strict=False
        )
        for index, (wanted, given) in enumerate(pairs):
            if wanted and given and _plain(wanted) != _plain(given):
                message = (
                    f"{code(name)} gives {type_text(given)} here, "
                    f"but {code(leader)} gives {type_text(wanted)}"
                )
                yield Problem(("attribute", name, "g", "output", index), "type-mismatch", message)


def _plain(type_: m.Type) -> m.Type:
    """Runtimes pass a value where an optional one is declared, and the other way round."""
    return type_.element if isinstance(type_, m.OptionalType) else type_
