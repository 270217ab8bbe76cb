"""A model as the public functions take it: a ModelProto, or the path of a file."""

import os
from pathlib import Path

import onnx

from opforge._base.diagnostics import OpforgeError
from opforge._onnx import structure as s
from opforge._onnx.io.reading import ModelFile, WholeModel, read_whole
from opforge._onnx.io.weights import Weights
from opforge._text.layout import Comments

PathLike = str | os.PathLike[str]


def opened(
    model: onnx.ModelProto | PathLike, base_dir: PathLike | None, *, with_lines: bool = False
) -> WholeModel:
    """`base_dir` has the external data of a ModelProto, which is not copied."""
    if isinstance(model, str | os.PathLike):
        return read_whole(os.fspath(model), keep_comments=with_lines)
    if not isinstance(model, onnx.ModelProto):
        raise OpforgeError(f"a model is a path or a ModelProto, not {type(model).__name__}")
    file = ModelFile(s.text_of(model.graph.name) or "the model", model)
    weights = Weights(file.name, None if base_dir is None else Path(base_dir))
    return WholeModel(model, model, Comments(), file, weights)
