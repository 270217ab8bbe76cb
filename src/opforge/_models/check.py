"""Runs every check on one file, and turns what they find into located diagnostics."""

import os
from collections.abc import Iterable

import onnx

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError
from opforge._base.phrases import code
from opforge._models.check_records import CheckReport, report_of
from opforge._models.opening import PathLike, opened
from opforge._onnx import structure as s
from opforge._onnx.check.model import model_problems
from opforge._onnx.io.reading import ModelFile, read_model, weights_of
from opforge._onnx.io.weights import Weights
from opforge._onnx.problems import STOPPED, Problem, first_problems
from opforge._readers.standard import load_standard, source_names, with_runtime
from opforge.text import ParseError


def check(
    model: onnx.ModelProto | PathLike,
    *,
    sources: PathLike | Iterable[PathLike] = (),
    base_dir: PathLike | None = None,
) -> CheckReport:
    """What `opforge check` finds in a model, or in the file of one.

    `sources` add operators, such as your own YAML. `base_dir` is where to look for the external
    data of a ModelProto. Raises OpforgeError for a source or a file that cannot be used at all.
    """
    catalog = load_standard(source_names(sources))
    if isinstance(model, str | os.PathLike):
        return report_of(check_file(os.fspath(model), catalog))
    if not isinstance(model, onnx.ModelProto):
        raise OpforgeError(f"check takes a path or a ModelProto, not {type(model).__name__}")
    *_, file, weights = opened(model, base_dir)
    catalog = with_runtime(catalog, model, checking=True)
    return report_of(check_model(file, catalog, weights))


def check_file(name: str, catalog: m.Catalog, python: str | None = None) -> list[Diagnostic]:
    """A mistake in text is a finding. Raises OpforgeError for a file that is no model at all."""
    try:
        file = read_model(name)
    except ParseError as error:
        return [problem._replace(rule="syntax") for problem in error.diagnostics]
    catalog = with_runtime(catalog, file.root, python=python, checking=True)
    return check_model(file, catalog, None if name == "-" else weights_of(name))


def check_model(
    file: ModelFile, catalog: m.Catalog, weights: Weights | None = None
) -> list[Diagnostic]:
    """Errors and warnings, in the order of the file. `weights` finds external data."""
    found, has_stopped = first_problems(model_problems(file.root, catalog, weights))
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
