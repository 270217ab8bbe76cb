"""`convert --shapes` and `convert --dim`, which need the operators, and so import onnx."""

from collections.abc import Iterator, Mapping, Sequence

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._models.check import diagnostic_of
from opforge._models.migrate.comments import Anchors
from opforge._onnx import structure as s
from opforge._onnx.io.reading import ModelFile, WholeModel
from opforge._onnx.problems import Problem
from opforge._onnx.sizing.declaring import declare
from opforge._onnx.sizing.fixing import fix_sizes
from opforge._onnx.sizing.inferred import Inferred, infer
from opforge._onnx.sizing.solving import CannotFix, open_sizes, some_of
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._readers.standard import catalog_for


def with_shapes(
    whole: WholeModel, sizes: Mapping[str, int], every_value: bool, sources: Sequence[str]
) -> tuple[WholeModel, list[Diagnostic]]:
    """Changes the model in place, and gives warnings of what stood in the way of its shapes."""
    model, _, comments, file, weights = whole
    if not s.imports_of(model):
        hint = 'start it with a header such as <ir_version: 10, opset_import: ["" : 21]>'
        raise error_at(file.locate(()), "it imports no opset, so its shapes are not known", hint)
    catalog, anchors = catalog_for(model, sources), Anchors(model, comments)
    with weights.small_ones_embedded(model, MOST_INTEGERS):
        inferred = infer(model, catalog)
        warnings = list(_obstacles(file, inferred))
        if sizes:
            try:
                fix_sizes(model, catalog, sizes)
            except CannotFix as refusal:
                raise unfixable(file, refusal) from None
            if still_open := open_sizes(model.graph):
                message = f"these sizes of its inputs are still open: {some_of(still_open)}"
                warnings.append(Diagnostic(message, Location(file.name), "warning"))
        if every_value:
            declare(model, infer(model, catalog) if sizes else inferred, every_value=True)
    return whole._replace(comments=anchors.moved()), warnings


def unfixable(file: ModelFile, refusal: CannotFix) -> OpforgeError:
    problem = diagnostic_of(file, Problem(refusal.path, "", str(refusal), refusal.hint))
    if refusal.path:
        return OpforgeError(problem)
    return OpforgeError(problem._replace(location=Location(file.name), excerpt=""))


def _obstacles(file: ModelFile, inferred: Inferred) -> Iterator[Diagnostic]:
    if error := next(inferred.errors(), None):
        hint = "shapes may be missing from here on; `opforge check` lists every mistake"
        yield diagnostic_of(file, error._replace(severity="warning", hint=hint))
    calls = inferred.findings.calls
    if unknown := sorted({call.name for call in calls if not (call.revision or call.function)}):
        message = f"no shapes are inferred through {some_of(unknown)}, which no known opset has"
        hint = "name the schemas with `--source SOURCE`"
        yield Diagnostic(message, Location(file.name), "warning", hint)
