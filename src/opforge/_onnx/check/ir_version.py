"""A model's IR version against the dtypes and features that it uses."""

from collections.abc import Iterator
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.hints import Fixable, SetIrVersion
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.parameters import element_dtype
from opforge._onnx.interfaces import Findings
from opforge._onnx.problems import Problem, Severity
from opforge._onnx.structure import Path, domain_name

NEWEST_IR_VERSION = max(onnx.IR_VERSION, *(dtype.ir_version for dtype in DTYPES))

_DTYPE_VERSIONS = {dtype.name: dtype.ir_version for dtype in DTYPES}


class _Need(NamedTuple):
    """Something that a model uses, and the first IR version that has it."""

    version: int
    what: str
    path: Path
    severity: Severity = "error"


def needed_ir_version(model: onnx.ModelProto, findings: Findings) -> int:
    """The oldest that has everything that a walked model uses."""
    return max((need.version for need in _needs(model, findings)), default=1)


def usual_ir_version(model: onnx.ModelProto, most: int | None = None) -> int:
    """The one that came with the model's opsets, or else the `most` that a runtime loads."""
    return min(max([3, *map(_came_with, model.opset_import)]), most or NEWEST_IR_VERSION)


def set_ir_version(
    model: onnx.ModelProto, findings: Findings, least: int, most: int | None = None
) -> None:
    """Gives a walked model the usual version, or a later one if it uses what that lacks."""
    model.ir_version = max(least, usual_ir_version(model, most))
    model.ir_version = max(model.ir_version, needed_ir_version(model, findings))


def _came_with(entry: onnx.OperatorSetIdProto) -> int:
    table, domain = onnx.helper.OP_SET_ID_VERSION_MAP.items(), domain_name(entry.domain)
    versions = {opset: version for (name, opset), version in table if name == domain}
    # The table lacks the opsets that no release ended on.
    later = [version for opset, version in versions.items() if opset >= entry.version]
    return min(later, default=onnx.IR_VERSION) if versions else 0


def ir_version_problems(model: onnx.ModelProto, findings: Findings) -> Iterator[Problem]:
    stated, needed = model.ir_version, needed_ir_version(model, findings)
    if not 0 < stated <= NEWEST_IR_VERSION:
        message = f"there is no IR version {stated}" if stated else "the model has no `ir_version`"
        version = max(needed, usual_ir_version(model))
        hint = Fixable(f"set `ir_version: {version}`; the newest is {NEWEST_IR_VERSION}")
        yield Problem(("ir_version",), "ir-version", message, hint.by(SetIrVersion(version)))
    elif stated < needed:
        unmet = (need for need in _needs(model, findings) if need.version > stated)
        worst = max(unmet, key=lambda need: (need.severity == "error", need.version))
        message = f"{worst.what} needs IR version {worst.version}, but the model has {stated}"
        hint = Fixable(f"set `ir_version: {needed}`").by(SetIrVersion(needed))
        yield Problem(worst.path, "ir-version", message, hint, worst.severity)


def _needs(model: onnx.ModelProto, findings: Findings) -> list[_Need]:
    return [*_features(model), *_types(findings)]


def _features(model: onnx.ModelProto) -> Iterator[_Need]:
    graph = model.graph
    if model.opset_import:
        yield _Need(3, "`opset_import`", ("opset_import", 0))
    if model.ir_version < 4:
        inputs = {entry.name for entry in graph.input}
        for index, tensor in enumerate(graph.initializer):
            if tensor.name not in inputs:
                yield _Need(
                    4, "an initializer that is not an input", ("graph", "initializer", index)
                )
                break
    if graph.quantization_annotation:
        yield _Need(5, "a quantization annotation", ("graph", "quantization_annotation", 0))
    if graph.sparse_initializer:
        yield _Need(6, "a sparse initializer", ("graph", "sparse_initializer", 0))
    if model.training_info:
        yield _Need(7, "`training_info`", ("training_info", 0))
    for index, function in enumerate(model.functions):
        yield _Need(8, "a local function", ("functions", index))
        if function.attribute_proto:
            # Old releases of onnxscript wrote these under version 8, and runtimes take them.
            path = ("functions", index, "attribute_proto", 0)
            yield _Need(9, "a function's default", path, "warning")
        if function.overload:
            yield _Need(10, "an overload", ("functions", index, "overload"))
    if model.configuration:
        yield _Need(11, "a device configuration", ("configuration", 0))


def _types(findings: Findings) -> Iterator[_Need]:
    uses = dict(findings.first_uses)
    in_nodes: set[m.Type | None] = set()
    for call in findings.calls:
        in_nodes.update(info.type for info in (*call.inputs, *call.outputs))
        for position, info in enumerate(call.outputs):
            uses.setdefault(info.type, (*call.nodes[0], "output", position))
    for type_, path in uses.items():
        if isinstance(type_, m.OptionalType | m.SparseType):
            kind = "an optional" if isinstance(type_, m.OptionalType) else "a sparse"
            yield _Need(8, f"{kind} type", path)
        if type_ and (dtype := element_dtype(type_)) in _DTYPE_VERSIONS:
            is_unused = path[-2:-1] == ("initializer",) and type_ not in in_nodes
            yield _Need(_DTYPE_VERSIONS[dtype], dtype, path, "warning" if is_unused else "error")
