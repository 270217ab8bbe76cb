"""A model's IR version against the dtypes and features that it uses."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.parameters import element_dtype
from opforge._onnx.interfaces import Findings
from opforge._onnx.problems import Problem
from opforge._onnx.structure import Path

NEWEST_IR_VERSION = max(onnx.IR_VERSION, *(dtype.ir_version for dtype in DTYPES))

_DTYPE_VERSIONS = {dtype.name: dtype.ir_version for dtype in DTYPES}
# Old releases of onnxscript wrote these under IR version 8, and runtimes take them.
_FUNCTION_DEFAULT = "a function's default"


class _Need(NamedTuple):
    """Something that a model uses, and the first IR version that has it."""

    version: int
    what: str
    path: Path


def needed_ir_version(model: onnx.ModelProto, findings: Findings) -> int:
    """The oldest that has everything that a walked model uses."""
    return max((need.version for need in _needs(model, findings)), default=1)


def ir_version_problems(model: onnx.ModelProto, findings: Findings) -> Iterator[Problem]:
    stated, needed = model.ir_version, needed_ir_version(model, findings)
    if not 0 < stated <= NEWEST_IR_VERSION:
        usual = onnx.helper.find_min_ir_version_for(model.opset_import[:], ignore_unknown=True)
        message = f"there is no IR version {stated}" if stated else "the model has no `ir_version`"
        hint = f"set `ir_version: {max(needed, usual)}`; the newest is {NEWEST_IR_VERSION}"
        yield Problem(("ir_version",), "ir-version", message, hint)
    elif stated < needed:
        unmet = (need for need in _needs(model, findings) if need.version > stated)
        version, what, path = max(unmet, key=lambda n: (n.what != _FUNCTION_DEFAULT, n.version))
        message = f"{what} needs IR version {version}, but the model has {stated}"
        problem = Problem(path, "ir-version", message, f"set `ir_version: {needed}`")
        yield problem._replace(severity="warning") if what == _FUNCTION_DEFAULT else problem


def _needs(model: onnx.ModelProto, findings: Findings) -> Iterator[_Need]:
    return itertools.starmap(_Need, itertools.chain(_features(model), _types(findings)))


def _features(model: onnx.ModelProto) -> Iterator[tuple[int, str, Path]]:
    graph = model.graph
    if model.opset_import:
        yield 3, "`opset_import`", ("opset_import", 0)
    if model.ir_version < 4:
        inputs = {entry.name for entry in graph.input}
        for index, tensor in enumerate(graph.initializer):
            if tensor.name not in inputs:
                yield 4, "an initializer that is not an input", ("graph", "initializer", index)
                break
    if graph.quantization_annotation:
        yield 5, "a quantization annotation", ("graph", "quantization_annotation", 0)
    if graph.sparse_initializer:
        yield 6, "a sparse initializer", ("graph", "sparse_initializer", 0)
    if model.training_info:
        yield 7, "`training_info`", ("training_info", 0)
    for index, function in enumerate(model.functions):
        yield 8, "a local function", ("functions", index)
        if function.attribute_proto:
            yield 9, _FUNCTION_DEFAULT, ("functions", index, "attribute_proto", 0)
        if function.overload:
            yield 10, "an overload", ("functions", index, "overload")
    if model.configuration:
        yield 11, "a device configuration", ("configuration", 0)


def _types(findings: Findings) -> Iterator[tuple[int, str, Path]]:
    uses = dict(findings.first_uses)
    for call in findings.calls:
        for position, known in enumerate(call.outputs):
            uses.setdefault(known.type, (*call.nodes[0], "output", position))
    for type_, path in uses.items():
        if isinstance(type_, m.OptionalType | m.SparseType):
            kind = "an optional" if isinstance(type_, m.OptionalType) else "a sparse"
            yield 8, f"{kind} type", path
        if type_ and (dtype := element_dtype(type_)) in _DTYPE_VERSIONS:
            yield _DTYPE_VERSIONS[dtype], dtype, path
