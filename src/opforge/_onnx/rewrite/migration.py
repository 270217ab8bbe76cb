"""Moves a whole model to other opsets."""

import copy
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.check.ir_version import needed_ir_version
from opforge._onnx.interfaces import Findings
from opforge._onnx.rewrite import pooled_shapes
from opforge._onnx.rewrite.fragment import Rewrite
from opforge._onnx.rewrite.local_functions import outdated_bodies, specialise
from opforge._onnx.rewrite.moves import Refusal, as_written
from opforge._onnx.rewrite.planning import DISCORD, Planner, refusals_in
from opforge._onnx.rewrite.splicing import splice
from opforge._onnx.walk import Walker


class Place(NamedTuple):
    """A node as it was before the move. `function` is "" outside one."""

    path: s.Path
    domain: str
    operator: str
    label: str
    function: str


class Rewritten(NamedTuple):
    """`node` is a copy of the node as it was, and `calls` are the ways in which it is reached.

    A node in a function has a call for each way in which the function is called.
    """

    place: Place
    node: onnx.NodeProto
    calls: tuple[Call, ...]
    rewrite: Rewrite

    @property
    def rules(self) -> tuple[str, ...]:
        return self.rewrite.rules

    @property
    def nodes(self) -> int:
        """How many took its place."""
        return len(self.rewrite.nodes)


class Stuck(NamedTuple):
    """`nearest` is the opset closest to the target that this node can move to."""

    place: Place
    reason: str
    nearest: int | None


class CannotMigrate(Exception):
    """`nearest` has, by domain, the closest opset that all nodes can move to."""

    def __init__(self, stuck: list[Stuck], nearest: dict[str, int]) -> None:
        super().__init__(stuck, nearest)
        self.stuck, self.nearest = stuck, nearest

    def __str__(self) -> str:
        place, reason, _ = self.stuck[0]
        return f"its node {code(place.label)} ({place.operator}) cannot move: {reason}"


def migrate_model(
    model: onnx.ModelProto, targets: Mapping[str, int], catalog: m.Catalog
) -> list[Rewritten]:
    """Moves the model in place. `targets` are opsets by domain.

    Raises CannotMigrate, and the model is then of no further use.
    """
    if not model.opset_import:
        imports = s.imports_of(model).items()
        model.opset_import.extend(onnx.helper.make_opsetid("", opset) for _, opset in imports)
    origins = list(range(len(model.functions)))
    successors = outdated_bodies(model, catalog, targets)
    for index in reversed(successors):
        del model.functions[index], origins[index]
    done, findings = _migrate(model, targets, catalog, origins)
    if successors:
        have = set(map(s.function_key, model.functions))
        bodies = {s.function_key(f): f for functions in successors.values() for f in functions}
        model.functions.extend(function for key, function in bodies.items() if key not in have)
        _import_for_functions(model)
        _, findings = _migrate(model, s.imports_of(model), catalog, origins)
    _settle_ir_version(model, findings)
    return done


def walk_for_moving(model: onnx.ModelProto, catalog: m.Catalog) -> Findings:
    """Also the graphs that `check` leaves out, and with the shapes that a runtime gives."""
    for kind in (Walker, pooled_shapes.RuntimeWalker):
        walker = kind(catalog, model)
        walker.walk()
        walker.walk_side_graphs()
        if not any(map(pooled_shapes.is_misinferred, walker.findings.calls)):
            break
    return walker.findings


def _migrate(
    model: onnx.ModelProto, targets: Mapping[str, int], catalog: m.Catalog, origins: list[int]
) -> tuple[list[Rewritten], Findings]:
    """`origins` has, for each function, its position in the model as it was read."""
    while True:
        findings = walk_for_moving(model, catalog)
        planner = Planner(model, catalog, findings.calls)
        outcomes = planner.plan(targets)
        torn = {int(path[1]) for path, outcome in outcomes.items() if outcome is DISCORD}
        copied = specialise(model, torn, planner.calls_at) if torn else []
        if not copied:
            break
        origins += [origins[index] if index < len(origins) else index for index in copied]

    def place(path: s.Path) -> Place:
        call, label = planner.calls_at[path][0], s.node_label(model, path)
        if path[0] != "functions":
            return Place(path, call.domain, call.name, label, "")
        index = int(path[1])
        first = ("functions", origins[index] if index < len(origins) else index, *path[2:])
        return Place(first, call.domain, call.name, label, s.text_of(model.functions[index].name))

    ordered = sorted(outcomes, key=lambda path: (path[0] != "graph", path))
    refused = {path: found for path in ordered if isinstance(found := outcomes[path], Refusal)}
    if refused:
        each, overall = _nearest(planner, catalog, targets, list(refused))
        stuck = [Stuck(place(p), found.reason, each.get(p)) for p, found in refused.items()]
        raise CannotMigrate(stuck, overall)
    rewrites = {path: found for path in ordered if isinstance(found := outcomes[path], Rewrite)}
    done = []
    for path, rewrite in rewrites.items():
        node = copy.deepcopy(s.follow(model, path))
        calls = tuple(as_written(call, node) for call in planner.calls_at[path])
        done.append(Rewritten(place(path), node, calls, rewrite))
    if pooled_shapes.become_right(findings.calls, targets, rewrites):
        pooled_shapes.correct_declarations(model, findings.calls)
    splice(model, rewrites, targets)
    return done, findings


def _nearest(
    planner: Planner, catalog: m.Catalog, targets: Mapping[str, int], refused: list[s.Path]
) -> tuple[dict[s.Path, int], dict[str, int]]:
    """The closest opset for each node, and for each domain's nodes together."""
    each: dict[s.Path, int] = {}
    overall: dict[str, int] = {}
    for domain in dict.fromkeys(planner.calls_at[path][0].domain for path in refused):
        paths = [path for path in refused if planner.calls_at[path][0].domain == domain]
        start = planner.calls_at[paths[0]][0].opset or targets[domain]
        for opset in _by_distance(catalog, domain, targets[domain], start):
            trial = {**targets, domain: opset}
            stuck = refusals_in(planner.plan(trial, paths))
            each |= {path: opset for path in paths if path not in stuck and path not in each}
            others = [p for p, calls in planner.calls_at.items() if calls[0].domain == domain]
            if not stuck and not refusals_in(planner.plan(trial, others)):
                overall[domain] = opset
                break
    return each, overall


def _by_distance(catalog: m.Catalog, name: str, target: int, start: int) -> Iterator[int]:
    domain = catalog.domain(name)
    opsets = (opset for opset in (domain.opsets if domain else ()) if opset != target)
    return iter(sorted(opsets, key=lambda opset: (abs(opset - target), abs(opset - start))))


def _import_for_functions(model: onnx.ModelProto) -> None:
    """A runtime expands a function in the model's own opsets."""
    for function in model.functions:
        for entry in function.opset_import:
            if s.domain_name(entry.domain) not in s.imports_of(model):
                model.opset_import.append(entry)


def _settle_ir_version(model: onnx.ModelProto, findings: Findings) -> None:
    """The version that came with the opsets, or a later one if the model uses what that lacks."""
    had = model.ir_version
    usual = onnx.helper.find_min_ir_version_for(model.opset_import[:], ignore_unknown=True)
    model.ir_version = usual
    # From version 4, an initializer that is also an input is a default and no constant.
    least = 4 if had >= 4 and model.graph.initializer else 3
    model.ir_version = max(usual, least, needed_ir_version(model, findings))
