"""Gathers what `impact` reports: reads the model, the catalog and the runtime, and judges."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import onnx

from opforge import model as m
from opforge._base.diagnostics import Location, error_at
from opforge._catalog import selection
from opforge._models.impact.kernels import CPU, Gap, Kernels
from opforge._models.impact.operators import OperatorImpact, assess
from opforge._models.opsets import require_known_opsets
from opforge._onnx import structure
from opforge._onnx.calls import Call
from opforge._onnx.io.reading import ModelFile, read_model
from opforge._onnx.rewrite.planning import Planner
from opforge._onnx.targets.target import Target
from opforge._onnx.walk import Walker, find_calls
from opforge._readers.onnx.runtime import RuntimeLimits, read_limits
from opforge._readers.options import ReadOptions
from opforge._readers.sources import read_framework
from opforge._readers.standard import catalog_for


class ProviderVerdict(NamedTuple):
    """For a session with this provider, and the CPU's behind it.

    `fallbacks` run on the CPU instead, and `gaps` on neither. A provider that registers no kernels
    chooses its nodes as it loads a model, so it cannot be `judged`.
    """

    name: str
    judged: bool
    fallbacks: list[Gap]
    gaps: list[Gap]


class Verdict(NamedTuple):
    """`refusals` are why the runtime does not load the model at all. No provider runs `gaps`."""

    name: str
    version: str
    opset_supported: bool
    refusals: list[str]
    gaps: list[Gap]
    providers: list[ProviderVerdict]

    @property
    def supported(self) -> bool:
        return not self.refusals and not self.gaps


class Assessment(NamedTuple):
    """`imports` are the model's opsets, and `targets` those that it moves to, by domain.

    `unmendable` has the nodes that `migrate` would refuse, each with its reason.
    """

    file: ModelFile
    imports: Mapping[str, int]
    targets: Mapping[str, int]
    operators: list[OperatorImpact]
    unmendable: Mapping[structure.Path, str]
    runtime: Verdict | None

    @property
    def action_needed(self) -> bool:
        refused = self.runtime is not None and not self.runtime.supported
        return refused or any(operator.action_needed for operator in self.operators)


class Runtime:
    """An ONNX Runtime, asked once and good for any number of models.

    `catalog` has the standard's operators, the runtime's own, and its kernels.
    """

    def __init__(self, source: m.Source, limits: RuntimeLimits, catalog: m.Catalog) -> None:
        self._source, self._limits, self._catalog = source, limits, catalog
        self._with_kernels = {kernel.provider for kernel in catalog.kernels}

    @classmethod
    def installed(cls, python: str | None = None) -> "Runtime":
        own = read_framework("onnxruntime", ReadOptions(python=python))
        catalog = selection.merge([read_framework("onnx", ReadOptions(), brief=True), own])
        return cls(own.sources[0], read_limits(python), catalog)

    def judge(self, root: structure.Root, opsets: Mapping[str, int]) -> Verdict:
        limits, source = self._limits, self._source
        refusals = [
            f"It takes {domain} up to opset {newest}, not {opsets[domain]}"
            for domain, newest in limits.opsets.items()
            if opsets.get(domain, 0) > newest
        ]
        opset_supported = not refusals
        # It has no kernels for an opset that it refuses; listing them would say nothing more.
        # And it never looks into a function that nothing calls.
        calls = Walker(self._catalog, root).walk(uncalled=False) if opset_supported else []
        if isinstance(root, onnx.ModelProto) and root.ir_version > limits.ir_version:
            refusals.append(
                f"It takes IR versions up to {limits.ir_version}, not {root.ir_version}"
            )
        gaps = self._kernels(self._with_kernels).gaps(calls, opsets)
        names = dict.fromkeys([*limits.providers, *sorted(self._with_kernels)])
        providers = [self._provider(name, calls, opsets) for name in names]
        return Verdict(source.name, source.version, opset_supported, refusals, gaps, providers)

    def _kernels(self, providers: set[str]) -> Kernels:
        return Kernels(self._catalog, self._limits.operators, providers)

    def _provider(self, name: str, calls: list[Call], opsets: Mapping[str, int]) -> ProviderVerdict:
        if name not in self._with_kernels:
            return ProviderVerdict(name, False, [], [])
        together = self._kernels({name, CPU})
        running = [call for call in calls if not together.gap(call, opsets)]
        fallbacks = self._kernels({name}).gaps(running, opsets)
        return ProviderVerdict(name, True, fallbacks, together.gaps(calls, opsets))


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
    catalog = catalog_for(root, sources, **load_options)
    targets = selection.target_opsets(catalog, opsets)
    calls = find_calls(root, catalog)
    require_known_opsets(file, root, targets, catalog)
    imports = structure.imports_of(root)
    used = {call.domain for call in calls} | imports.keys()
    moved = imports | {domain: opset for domain, opset in targets.items() if domain in used}
    verdict = runtime.judge(root, moved) if runtime else None
    operators = assess(calls, targets)
    touched = {path for op in operators for found in op.consequences for path in found.nodes}
    plan = Planner(root, catalog, calls).plan(Target(targets), touched)
    unmendable = {path: refusal.reason for path, refusal in plan.refusals.items()}
    return Assessment(file, imports, targets, operators, unmendable, verdict)
