"""`opforge.migrate`, and the part of it that the command shares."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import onnx

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.phrases import code
from opforge._catalog.selection import target_opsets
from opforge._models.opsets import require_known_opsets
from opforge._onnx import structure as s
from opforge._onnx.io.reading import ModelFile
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, Rewritten, Stuck, migrate_model
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._readers.standard import catalog_for, source_names

_PathLike = str | os.PathLike[str]


def migrate(
    model: onnx.ModelProto,
    to: int | str | Iterable[int | str],
    *,
    sources: _PathLike | Iterable[_PathLike] = (),
    base_dir: _PathLike | None = None,
) -> onnx.ModelProto:
    """A new model that computes the same in other opsets: `17`, `"ai.onnx.ml/5"`, or several.

    `sources` add operators, such as your own YAML. `base_dir` is the folder of external data that
    has not been loaded. Raises OpforgeError, which lists each node that has no equivalent.
    """
    if not isinstance(model, onnx.ModelProto):
        raise OpforgeError(f"migrate takes a ModelProto, not {type(model).__name__}")
    spellings = [to] if isinstance(to, str) or not isinstance(to, Iterable) else list(to)
    if not spellings:
        raise OpforgeError("`to` names no opset")
    catalog = catalog_for(model, source_names(sources))
    targets = target_opsets(catalog, map(str, spellings), s.imports_of(model))
    result = onnx.ModelProto()
    result.CopyFrom(model)
    file = ModelFile(s.text_of(model.graph.name) or "the model", result)
    weights = Weights(file.name, None if base_dir is None else Path(base_dir))
    try:
        move_in_place(file, result, targets, catalog, weights)
    except CannotMigrate as refusal:
        raise OpforgeError(*(_diagnostic(stuck, targets) for stuck in refusal.stuck)) from None
    return result


def _diagnostic(stuck: Stuck, targets: Mapping[str, int]) -> Diagnostic:
    place = stuck.place
    message = (
        f"the {code(place.operator)} node {code(place.label)} at {s.path_text(place.path)} "
        f"cannot move to opset {targets.get(place.domain, '')}. {stuck.reason}"
    )
    hint = f"the nearest opset that would work is {stuck.nearest}" if stuck.nearest else ""
    return Diagnostic(message, hint=hint)


def move_in_place(
    file: ModelFile,
    model: onnx.ModelProto,
    targets: Mapping[str, int],
    catalog: m.Catalog,
    weights: Weights,
) -> list[Rewritten]:
    """Raises CannotMigrate. Of the external data, only small tensors are read."""
    require_known_opsets(file, model, targets, catalog)
    with weights.small_ones_embedded(model, MOST_INTEGERS):
        return migrate_model(model, targets, catalog, load=weights.loaded)
