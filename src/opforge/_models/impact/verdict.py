"""Puts a runtime's judgement of each node together into its verdict on a model."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.rewrite.fragment import Rewrite
from opforge._onnx.rewrite.planning import Plan
from opforge._onnx.settings import given_by
from opforge._onnx.targets.cautions import Caution, cautions_for
from opforge._onnx.targets.onnxruntime import CPU
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.targets.target import Obstacle
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import as_stored
from opforge._onnx.walk import Walker


class Gap(NamedTuple):
    """Nodes that the runtime cannot run, and why."""

    domain: str
    name: str
    obstacle: Obstacle
    nodes: tuple[s.Path, ...]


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

    runtime: m.Runtime
    judges_nodes: bool
    opset_supported: bool
    refusals: list[str]
    gaps: list[Gap]
    providers: list[ProviderVerdict]
    cautions: list[Caution]

    @property
    def supported(self) -> bool:
        return not self.refusals and not self.gaps


class Subject(NamedTuple):
    """`call` is what the runtime will meet in the place of `nodes`, whose call is `origin`."""

    origin: Call
    call: Call
    nodes: list[s.Path]


def subjects_after(
    plan: Plan, target: RuntimeTarget, catalog: m.Catalog, model: onnx.ModelProto
) -> Iterator[Subject]:
    """What the nodes become by the `plan` of a move to the target's opsets."""
    groups: dict[tuple[Call, int], tuple[Rewrite | None, list[s.Path]]] = {}
    for path, calls in plan.calls_at.items():
        outcome = plan.outcomes.get(path)
        rewrite = outcome if isinstance(outcome, Rewrite) else None
        for call in calls:
            groups.setdefault((call, id(rewrite)), (rewrite, []))[1].append(path)
    for (call, _), (rewrite, paths) in groups.items():
        if rewrite is None:
            opset = target.opsets.get(call.domain, call.opset)
            revision = call.operator.at(opset) if call.operator and opset else None
            moved = dataclasses.replace(call, opset=opset, revision=revision or call.revision)
            yield Subject(call, moved, paths)
            continue
        body = onnx.FunctionProto(input=[*rewrite.inputs, *rewrite.constants], node=rewrite.nodes)
        constants = (as_stored(from_tensor(tensor)[0]) for tensor in rewrite.constants.values())
        walker = Walker(catalog, model)
        opsets = {**rewrite.imports, **target.opsets}
        walker.walk_body(body, (*call.inputs, *constants), given_by(call), opsets)
        yield from (Subject(call, inner, paths) for inner in walker.findings.calls)


def verdict_on(
    subjects: list[Subject], target: RuntimeTarget, opsets: dict[str, int], ir_version: int
) -> Verdict:
    """`opsets` and `ir_version` are those that the model has when the runtime gets it."""
    runtime = target.runtime
    refusals = target.opset_refusals(opsets)
    opset_supported = not refusals
    if runtime.ir_version and ir_version > runtime.ir_version:
        refusals.append(f"It takes IR versions up to {runtime.ir_version}, not {ir_version}")
    with_kernels = {x.provider for operator in runtime.operators or () for x in operator.supports}
    providers = [
        _provider(name, subjects, target)
        if name in with_kernels
        else ProviderVerdict(name, False, [], [])
        for name in runtime.providers
    ]
    # An ONNX Runtime that is too old to show its operators still names its providers.
    judges_nodes = runtime.operators is not None or not runtime.providers
    gaps, cautions = _gaps(subjects, target), cautions_for(subjects, target)
    return Verdict(runtime, judges_nodes, opset_supported, refusals, gaps, providers, cautions)


def _provider(name: str, subjects: list[Subject], target: RuntimeTarget) -> ProviderVerdict:
    together = target.with_providers({name, CPU})
    running = [each for each in subjects if name != CPU and not together.obstacle(each.call)]
    fallbacks = _gaps(running, target.with_providers({name}))
    return ProviderVerdict(name, True, fallbacks, _gaps(subjects, together))


def _gaps(subjects: Iterable[Subject], target: RuntimeTarget) -> list[Gap]:
    nodes: defaultdict[tuple[str, str, str], dict[s.Path, None]] = defaultdict(dict)
    obstacles = {}
    for origin, call, paths in subjects:
        found = target.obstacles(call)
        if not found:
            continue
        message = ". ".join(obstacle.message for obstacle in found)
        if call.name != origin.name:
            message = f"After the move it takes {code(call.name)}. {message}"
        key = origin.domain, origin.name, message
        obstacles[key] = found[0]._replace(message=message)
        nodes[key].update(dict.fromkeys(paths))
    return [Gap(*key[:2], obstacles[key], tuple(nodes[key])) for key in sorted(nodes)]
