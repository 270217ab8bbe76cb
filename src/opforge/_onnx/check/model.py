"""Every check of a model, a graph or a function, over one walk."""

from collections.abc import Collection, Iterator

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.selection import left_out_opsets
from opforge._onnx import structure as s
from opforge._onnx.check import imports
from opforge._onnx.check.external_data import external_data_problems
from opforge._onnx.check.ir_version import ir_version_problems
from opforge._onnx.check.operators import Operators
from opforge._onnx.interfaces import Findings
from opforge._onnx.io.weights import Weights
from opforge._onnx.problems import Problem
from opforge._onnx.value_info import from_type_proto
from opforge._onnx.walk import Walker


def model_problems(
    root: s.Root, catalog: m.Catalog, weights: Weights | None = None
) -> Iterator[Problem]:
    """External data is looked for through `weights`."""
    walker = Walker(catalog, root)
    walker.walk()
    if isinstance(root, onnx.ModelProto) and root.training_info:
        problems, count = walker.findings.problems, len(walker.findings.problems)
        walker.walk_side_graphs()
        # A training graph may read the main graph's values, which that walk does not know.
        problems[count:] = [p for p in problems[count:] if p.rule != "undefined-name"]
    return walked_problems(root, catalog, walker.findings, weights)


def walked_problems(
    root: s.Root, catalog: m.Catalog, findings: Findings, weights: Weights | None = None
) -> Iterator[Problem]:
    """Paths lead from the root. A function that is called in many ways has each mistake once."""
    seen = set()
    for problem in _problems(root, catalog, findings, weights):
        subject = problem.message if problem.rule == "missing-attribute" else ""
        if (key := (problem.path, problem.rule, problem.severity, subject)) not in seen:
            seen.add(key)
            yield problem


def _problems(
    root: s.Root, catalog: m.Catalog, findings: Findings, weights: Weights | None
) -> Iterator[Problem]:
    left_out = left_out_opsets(catalog)
    yield from imports.import_problems(root, catalog, left_out)
    if isinstance(root, onnx.ModelProto):
        yield from ir_version_problems(root, findings)
        yield from _vague_inputs(root.graph)
    yield from findings.problems
    yield from external_data_problems(root, findings.external_tensors, weights)
    yield from _call_problems(root, catalog, findings, left_out)


def _vague_inputs(graph: onnx.GraphProto) -> Iterator[Problem]:
    """Only a subgraph may leave the types and ranks of its inputs to the node that holds it."""
    for index, entry in enumerate(graph.input):
        info = from_type_proto(entry.type)
        if info.type is None:
            message = f"the input {code(entry.name)} of the main graph has no type"
            hint = f"declare it as, for example, {code(f'float[N] {s.text_of(entry.name)}')}"
            yield Problem(("graph", "input", index), "missing-type", message, hint)
        elif info.dtype and info.shape is None:
            message = f"the input {code(entry.name)} of the main graph has no shape"
            hint = "onnx's checker refuses that; give its rank at least, as in `[?, ?]`"
            yield Problem(("graph", "input", index), "missing-shape", message, hint, "warning")


def _call_problems(
    root: s.Root, catalog: m.Catalog, findings: Findings, left_out: Collection[tuple[str, int]]
) -> Iterator[Problem]:
    calls = [call for call in findings.calls if (call.domain, call.opset) not in left_out]
    yield from imports.function_problems(root, calls)
    operators = Operators(catalog, root)
    for call in calls:
        for problem in (*operators.problems(call), *call.problems):
            for node in call.nodes:
                if operators.is_news(problem, call, node):
                    yield problem._replace(path=_from_root(root, node, problem.path))


def _from_root(root: s.Root, node: s.Path, steps: s.Path) -> s.Path:
    if steps[0] == "attribute":
        written = enumerate(s.follow(root, node).attribute)
        # Of two with one name, the call has the last.
        indices = {s.text_of(attribute.name): index for index, attribute in written}
        steps = "attribute", indices[str(steps[1])], *steps[2:]
    return *node, *steps
