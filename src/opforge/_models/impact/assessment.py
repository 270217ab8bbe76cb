"""Gathers what `impact` reports: reads the model, the catalog and the runtime, and judges."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import onnx

from opforge import model as m
from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.phrases import code
from opforge._catalog import selection
from opforge._catalog.selection import left_out_opsets
from opforge._models.impact.kernels import Gap, Kernels
from opforge._models.impact.operators import OperatorImpact, assess
from opforge._onnx import structure
from opforge._onnx.calls import Call
from opforge._onnx.reading import ModelFile, read_model
from opforge._onnx.walk import find_calls
from opforge._readers.onnx import read_onnx, read_onnxruntime
from opforge._readers.onnx.runtime import read_reach
from opforge._readers.options import ReadOptions
from opforge._readers.standard import load_standard


class Verdict(NamedTuple):
    """`refusals` are reasons why the runtime does not load the model at all."""

    name: str
    version: str
    opset_supported: bool
    refusals: list[str]
    gaps: list[Gap]

    @property
    def supported(self) -> bool:
        return not self.refusals and not self.gaps


class Assessment(NamedTuple):
    """`imports` are the model's opsets, and `targets` those that it moves to, by domain."""

    file: ModelFile
    imports: Mapping[str, int]
    targets: Mapping[str, int]
    operators: list[OperatorImpact]
    runtime: Verdict | None

    @property
    def action_needed(self) -> bool:
        refused = self.runtime is not None and not self.runtime.supported
        return refused or any(operator.action_needed for operator in self.operators)


class Runtime:
    """The ONNX Runtime of an interpreter, asked once and good for any number of models."""

    def __init__(self, python: str | None) -> None:
        own = read_onnxruntime(ReadOptions(python=python))
        self._source = own.sources[0]
        self._reach = read_reach(python)
        catalog = selection.merge([read_onnx(ReadOptions(), brief=True), own])
        self._kernels = Kernels(catalog, self._reach.operators)

    def judge(self, root: structure.Root, opsets: Mapping[str, int]) -> Verdict:
        reach = self._reach
        refusals = [
            f"It takes {domain} up to opset {newest}, not {opsets[domain]}"
            for domain, newest in reach.opsets.items()
            if opsets.get(domain, 0) > newest
        ]
        opset_supported = not refusals
        # It has no kernels for an opset that it refuses; listing them would say nothing more.
        gaps = self._kernels.gaps(root, opsets) if opset_supported else []
        if isinstance(root, onnx.ModelProto) and root.ir_version > reach.ir_version:
            refusals.append(f"It takes IR versions up to {reach.ir_version}, not {root.ir_version}")
        return Verdict(self._source.name, self._source.version, opset_supported, refusals, gaps)


def assess_file(
    name: str,
    opsets: Sequence[str],
    sources: Sequence[str],
    runtime: Runtime | None,
    load_options: Mapping[str, Any],
) -> Assessment:
    """`opsets` are spelt as for `-i`: `21`, `ai.onnx.ml/3`."""
    file = read_model(name)
    root = file.root
    if isinstance(root, onnx.GraphProto):
        hint = 'start it with a header such as <ir_version: 10, opset_import: ["" : 21]>'
        raise error_at(Location(file.name), "a graph by itself has no opset to move from", hint)
    catalog = load_standard(sources, only=structure.operator_names(root), **load_options)
    targets = _targets(catalog, opsets)
    calls = find_calls(root, catalog)
    _require_known_opsets(file, calls, catalog, targets)
    imports = structure.imports_of(root)
    used = {call.domain for call in calls} | imports.keys()
    moved = imports | {domain: opset for domain, opset in targets.items() if domain in used}
    verdict = runtime.judge(root, moved) if runtime else None
    return Assessment(file, imports, targets, assess(calls, targets), verdict)


def _targets(catalog: m.Catalog, spellings: Sequence[str]) -> dict[str, int]:
    targets: dict[str, int] = {}
    for spelling in spellings:
        (domain,) = (
            d for d in selection.select_opsets(catalog, [spelling], []).domains if d.opsets
        )
        if targets.setdefault(domain.name, domain.opsets[0]) != domain.opsets[0]:
            raise OpforgeError(f"--to names two opsets of {domain.name}")
    return targets


def _require_known_opsets(
    file: ModelFile, calls: list[Call], catalog: m.Catalog, targets: Mapping[str, int]
) -> None:
    newest = {domain.name: domain.opsets[-1] for domain in catalog.domains if domain.opsets}
    left_out = left_out_opsets(catalog)
    for call in calls:
        if call.domain not in targets:
            continue
        if call.opset is None:
            message = f"no opset of {code(call.domain)} is imported, so there is none to move from"
            raise error_at(file.locate(call.nodes[0]), message)
        if (call.domain, call.opset) in left_out:
            message = f"it imports opset {call.opset} of {call.domain}, which the sources leave out"
            raise error_at(file.locate(("opset_import", 0)), message, "drop `-i` and `-x`")
        if call.opset > newest[call.domain]:
            message = (
                f"it imports opset {call.opset} of {call.domain}, "
                f"and the newest that is known is {newest[call.domain]}"
            )
            raise error_at(file.locate(("opset_import", 0)), message, "upgrade what defines it")
