"""Runs every check on one file, and turns what they find into located diagnostics."""

import itertools
from collections.abc import Iterator

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.check import attributes, declarations, imports, names, signatures
from opforge._onnx.check.operators import Operators
from opforge._onnx.check.problems import Problem
from opforge._onnx.reading import ModelFile, read_model
from opforge._onnx.walk import find_calls, left_out_opsets
from opforge.text import ParseError

# For errors and for warnings alike. Nobody reads further, and suggestions take time.
MOST_PROBLEMS = 1000


def check_file(name: str, catalog: m.Catalog) -> list[Diagnostic]:
    """A mistake in text is a finding. Raises OpforgeError for a file that is no model at all."""
    try:
        file = read_model(name)
    except ParseError as error:
        return [problem._replace(rule="syntax") for problem in error.diagnostics]
    return check_model(file, catalog)


def check_model(file: ModelFile, catalog: m.Catalog) -> list[Diagnostic]:
    """Errors and warnings, in the order of the file."""
    found: dict[str, dict[Problem, None]] = {"error": {}, "warning": {}}
    for problem in _problems(file.root, catalog):
        if len(found[problem.severity]) < MOST_PROBLEMS:
            found[problem.severity][problem] = None
        if len(found["error"]) == MOST_PROBLEMS:
            break
    problems = sorted([*found["error"], *found["warning"]], key=_order)
    diagnostics = [_diagnostic(file, problem) for problem in problems]
    if file.document:
        diagnostics += file.document.warnings
        diagnostics.sort(key=lambda diagnostic: diagnostic.location or Location(""))
    if len(found["error"]) == MOST_PROBLEMS:
        message = f"checking stopped after {MOST_PROBLEMS:,} errors"
        diagnostics.append(Diagnostic(message, Location(file.name), "warning", rule="stopped"))
    return diagnostics


def _problems(root: s.Root, catalog: m.Catalog) -> Iterator[Problem]:
    left_out = left_out_opsets(catalog)
    yield from imports.import_problems(root, catalog, left_out)
    yield from names.name_problems(root)
    calls = [c for c in find_calls(root, catalog) if (c.domain, c.opset) not in left_out]
    yield from imports.function_problems(root, calls)
    operators = Operators(catalog, root)
    for call in calls:
        for problem in itertools.chain(operators.problems(call), _call_problems(call)):
            for node in call.nodes:
                if operators.is_news(problem, call, node):
                    yield problem._replace(path=_from_root(root, node, problem.path))


def _call_problems(call: Call) -> Iterator[Problem]:
    revision = call.revision
    if revision and revision.lifecycle != "removed":
        yield from attributes.attribute_problems(call, revision)
        yield from signatures.arity_problems(call, revision)
        yield from signatures.subgraph_problems(call, revision)
        yield from signatures.type_problems(call, revision)
        if call.subgraph_results:
            yield from declarations.subgraph_input_problems(call)
            yield from declarations.branch_problems(call, revision)
    elif call.function is not None:
        yield from attributes.function_attribute_problems(call, call.function)
        yield from signatures.function_arity_problems(call, call.function)
    yield from declarations.output_problems(call)


def _from_root(root: s.Root, node: s.Path, steps: s.Path) -> s.Path:
    if steps[0] == "attribute":
        written = enumerate(s.follow(root, node).attribute)
        # Of two with one name, the call has the last.
        indices = {s.text_of(attribute.name): index for index, attribute in written}
        steps = "attribute", indices[str(steps[1])], *steps[2:]
    return *node, *steps


def _order(problem: Problem) -> list[tuple[bool, str | int]]:
    # Functions come after the graph.
    steps = (problem.path[:1] == ("functions",), *problem.path)
    return [(isinstance(step, str), step) for step in steps]


def _diagnostic(file: ModelFile, problem: Problem) -> Diagnostic:
    place = file.locate(problem.path)
    if file.document:
        excerpt = file.document.excerpt(place)
    else:
        label = s.node_label(file.root, problem.path)
        excerpt = f"  at {s.path_text(problem.path)}" + (label and f", the node {code(label)}")
    return Diagnostic(problem.message, place, problem.severity, problem.hint, excerpt, problem.rule)
