"""Tensors that lie in other files: each file is there and is long enough. None is read."""

from collections.abc import Iterator, Mapping

import onnx

from opforge._onnx import structure as s
from opforge._onnx.io.references import entries_of
from opforge._onnx.io.weights import UnusableData, Weights
from opforge._onnx.problems import Problem


def external_data_problems(
    root: s.Root, tensors: Mapping[s.Path, onnx.TensorProto], weights: Weights | None
) -> Iterator[Problem]:
    """Without `weights` that have a folder, only what the model itself says is checked."""
    weights = weights or Weights("", None)
    faulty_files: set[tuple[str, bool]] = set()
    used: set[str] = set()
    for path, tensor in tensors.items():
        # A location that starts with # names a tensor that onnx's large models keep in memory.
        is_in_file = weights.folder and not entries_of(tensor).get("location", "").startswith("#")
        try:
            (weights.extent if is_in_file else weights.stated_range)(tensor)
        except UnusableData as error:
            used = used or s.used_names(root)
            # Runtimes drop an initializer that nothing uses.
            is_unused = path[-2] == "initializer" and tensor.name not in used
            # One missing or truncated file is one mistake, however many tensors lie in it.
            if not error.location or (error.location, is_unused) not in faulty_files:
                faulty_files.add((error.location, is_unused))
                said = error.diagnostics[0]
                problem = Problem(path, "external-data", said.message, said.hint)
                yield problem._replace(severity="warning") if is_unused else problem
