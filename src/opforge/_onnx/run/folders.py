"""A model with its inputs and outputs as files, in the layout of ONNX's own test data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

DATA = "test_data_set_0"


def write_case(
    folder: Path, model: onnx.ModelProto, feeds: dict[str, Any], outputs: Iterable[Any] = ()
) -> None:
    (folder / DATA).mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    fed = [entry for entry in model.graph.input if entry.name in feeds]
    sides = ("input", fed, (feeds[e.name] for e in fed)), ("output", model.graph.output, outputs)
    for side, entries, values in sides:
        for index, (entry, value) in enumerate(zip(entries, values, strict=False)):
            data = _proto(value, entry).SerializeToString()
            (folder / DATA / f"{side}_{index}.pb").write_bytes(data)


def read_outputs(folder: Path, entries: Sequence[onnx.ValueInfoProto]) -> list[Any]:
    return [
        _value((folder / DATA / f"output_{index}.pb").read_bytes(), entry)
        for index, entry in enumerate(entries)
    ]


def _proto(value: Any, entry: onnx.ValueInfoProto) -> Any:
    if entry.type.HasField("sequence_type"):
        return numpy_helper.from_list(value, entry.name)
    if entry.type.HasField("optional_type"):
        return numpy_helper.from_optional(value, entry.name)
    if entry.type.HasField("map_type"):
        return numpy_helper.from_dict(value, entry.name)
    return numpy_helper.from_array(np.asarray(value), entry.name)


def _value(data: bytes, entry: onnx.ValueInfoProto) -> Any:
    if entry.type.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
    if entry.type.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    if entry.type.HasField("map_type"):
        return numpy_helper.to_dict(onnx.MapProto.FromString(data))
    tensor = onnx.TensorProto.FromString(data)
    if tensor.external_data:
        raise ValueError("an output refers to another file")
    return numpy_helper.to_array(tensor)
