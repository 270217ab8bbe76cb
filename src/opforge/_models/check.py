"""Runs every check on one file, and turns what they find into located diagnostics."""

from pathlib import Path

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.check.model import model_problems
from opforge._onnx.io.reading import ModelFile, read_model
from opforge._onnx.problems import STOPPED, Problem, first_problems
from opforge.text import ParseError


def check_file(name: str, catalog: m.Catalog) -> list[Diagnostic]:
    """A mistake in text is a finding. Raises OpforgeError for a file that is no model at all."""
    try:
        file = read_model(name)
    except ParseError as error:
        return [problem._replace(rule="syntax") for problem in error.diagnostics]
    return check_model(file, catalog, None if name == "-" else Path(name).parent)


def check_model(
    file: ModelFile, catalog: m.Catalog, folder: Path | None = None
) -> list[Diagnostic]:
    """Errors and warnings, in the order of the file. External data is looked for in `folder`."""
    found, has_stopped = first_problems(model_problems(file.root, catalog, folder))
    problems = sorted(found, key=_order)
    diagnostics = [diagnostic_of(file, problem) for problem in problems]
    if file.document:
        diagnostics += file.document.warnings
        diagnostics.sort(key=lambda diagnostic: diagnostic.location or Location(""))
    if has_stopped:
        diagnostics.append(Diagnostic(STOPPED, Location(file.name), "warning", rule="stopped"))
    return diagnostics


def _order(problem: Problem) -> list[tuple[bool, str | int]]:
    # Functions come after the graph.
    steps = (problem.path[:1] == ("functions",), *problem.path)
    return [(isinstance(step, str), step) for step in steps]


def diagnostic_of(file: ModelFile, problem: Problem) -> Diagnostic:
    place = file.locate(problem.path)
    if file.document:
        excerpt = file.document.excerpt(place)
    else:
        label = s.node_label(file.root, problem.path)
        excerpt = f"  at {s.path_text(problem.path)}" + (label and f", the node {code(label)}")
    return Diagnostic(problem.message, place, problem.severity, problem.hint, excerpt, problem.rule)
