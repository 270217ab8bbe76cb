"""Makes a whole model legal for a target: other opsets, or a runtime."""

import copy
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.check.ir_version import set_ir_version, usual_ir_version
from opforge._onnx.graph import Editor
from opforge._onnx.interfaces import Findings
from opforge._onnx.rewrite.fragment import Loader, Rewrite, load_inline
from opforge._onnx.rewrite.judging import as_written
from opforge._onnx.rewrite.local_functions import outdated_bodies, remove_uncalled, specialise
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns import PATTERNS
from opforge._onnx.rewrite.planning import Plan, Planner, walk_for_moving
from opforge._onnx.rewrite.pools import correct_declarations, is_misinferred
from opforge._onnx.rewrite.refusals import Refusal
from opforge._onnx.rewrite.slices import MISINFERRED_IN, declare_cut_sizes
from opforge._onnx.rewrite.splicing import splice
from opforge._onnx.targets.target import Target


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
    refusal: Refusal
    nearest: int | None

    @property
    def reason(self) -> str:
        return self.refusal.reason


class CannotMigrate(Exception):
    """`nearest` has, by domain, the closest opset that all nodes can move to."""

    def __init__(self, stuck: list[Stuck], nearest: dict[str, int]) -> None:
        super().__init__(stuck, nearest)
        self.stuck, self.nearest = stuck, nearest

    def __str__(self) -> str:
        place, reason = self.stuck[0].place, self.stuck[0].reason
        return f"its node {code(place.label)} ({place.operator}) cannot move: {reason}"


def migrate_model(
    model: onnx.ModelProto,
    target: Target | Mapping[str, int],
    catalog: m.Catalog,
    *,
    patterns: PatternSet = PATTERNS,
    load: Loader = load_inline,
    uncalled: bool = True,
) -> list[Rewritten]:
    """Changes the model in place. Opsets by domain stand for the target that takes all they have.

    Without `uncalled`, the functions that nothing calls are removed. Raises CannotMigrate, and the
    model is then of no further use.
    """
    target = target if isinstance(target, Target) else Target(target)
    if not model.opset_import:
        imports = s.imports_of(model).items()
        model.opset_import.extend(onnx.helper.make_opsetid("", opset) for _, opset in imports)
    migration = _Migration(model, catalog, patterns, load, uncalled)
    successors = outdated_bodies(model, catalog, target.opsets)
    for index in reversed(successors):
        del model.functions[index], migration.origins[index]
    done = migration.legalise(target)
    if successors:
        have = set(map(s.function_key, model.functions))
        bodies = {s.function_key(f): f for functions in successors.values() for f in functions}
        model.functions.extend(function for key, function in bodies.items() if key not in have)
        _import_for_functions(model)
        migration.legalise(target.with_opsets(s.imports_of(model)))
    migration.finish(target, has_changed=bool(done or successors))
    return done


class _Migration:
    """`origins` has, for each function, its position in the model as it was read."""

    def __init__(
        self,
        model: onnx.ModelProto,
        catalog: m.Catalog,
        patterns: PatternSet,
        load: Loader,
        uncalled: bool,
    ) -> None:
        self._model, self._catalog, self._patterns = model, catalog, patterns
        self._load, self._uncalled = load, uncalled
        self.origins = list(range(len(model.functions)))
        self._findings = Findings()
        # For each block whose nodes were sorted, the positions that they had.
        self._orders: dict[s.Path, list[int]] = {}

    def legalise(self, target: Target) -> list[Rewritten]:
        model = self._model
        planner, plan = self._plan(target)
        if refusals := {p: x for p, x in plan.outcomes.items() if isinstance(x, Refusal)}:
            paths = sorted(refusals, key=_main_graph_first)
            each, overall = _nearest(planner, self._catalog, target, paths)
            stuck = [Stuck(self._place(plan, p), refusals[p], each.get(p)) for p in paths]
            raise CannotMigrate(stuck, overall)
        rewrites, done = plan.rewrites, []
        for path in sorted(rewrites, key=_main_graph_first):
            node = copy.deepcopy(s.follow(model, path))
            calls = tuple(as_written(call, node) for call in plan.calls_at[path])
            done.append(Rewritten(self._place(plan, path), node, calls, rewrites[path]))
        splice(model, rewrites, target.opsets)
        if model.functions and (plan.inlined or not self._uncalled):
            kept = {s.function_key(f) for f in model.functions if self._uncalled} - plan.inlined
            remove_uncalled(model, kept)
        return done

    def _plan(self, target: Target) -> tuple[Planner, Plan]:
        """First gives callers that need different rewrites their own copies of a function."""
        model, origins = self._model, self.origins
        while True:
            self._findings = walk_for_moving(model, self._catalog, self._uncalled)
            if self._sort():
                continue
            planner = Planner(
                model, self._catalog, self._findings.calls, self._patterns, self._load
            )
            plan = planner.plan(target)
            if not (copied := specialise(model, plan.torn, plan.calls_at) if plan.torn else []):
                return planner, plan
            origins += [origins[index] if index < len(origins) else index for index in copied]

    def _sort(self) -> bool:
        """Runtimes take nodes in any order, though the specification does not."""
        if self._orders or all(p.rule != "undefined-name" for p in self._findings.problems):
            return False
        self._orders = Editor(self._model).sort()
        for origin, function in zip(self.origins, self._model.functions, strict=False):
            orders = Editor(function).sort().items()
            self._orders |= {("functions", origin, *path): order for path, order in orders}
        return bool(self._orders)

    def _place(self, plan: Plan, path: s.Path) -> Place:
        call, label, function = plan.calls_at[path][0], s.node_label(self._model, path), ""
        if path[0] == "functions":
            index = int(path[1])
            function = s.text_of(self._model.functions[index].name)
            origin = self.origins[index] if index < len(self.origins) else index
            path = ("functions", origin, *path[2:])
        steps = list(path)
        for end in range(len(path)) if self._orders else ():
            if path[end] == "node" and path[:end] in self._orders:
                steps[end + 1] = self._orders[path[:end]][int(path[end + 1])]
        return Place(tuple(steps), call.domain, call.name, label, function)

    def finish(self, target: Target, has_changed: bool) -> None:
        """Settles the imports, the declared sizes and the IR version."""
        model, needed = self._model, set[str]()
        for function in model.functions:
            Editor(function).remove_unused_imports()
            needed.update((s.domain_name(function.domain), *s.imports_of(function)))
        _import_for_functions(model)
        Editor(model).remove_unused_imports(needed)
        if any(map(is_misinferred, self._findings.calls)):
            correct_declarations(model, walk_for_moving(model, self._catalog).calls)
        if s.imports_of(model).get(m.DEFAULT_DOMAIN) == MISINFERRED_IN:
            declare_cut_sizes(model, walk_for_moving(model, self._catalog).calls)
        # From version 4, an initializer that is also an input is a default and no constant.
        least = 4 if model.ir_version >= 4 and model.graph.initializer else 3
        set_ir_version(model, self._findings, least, target.ir_version)
        usual = max(least, usual_ir_version(model, target.ir_version), 8 if model.functions else 0)
        if has_changed and model.ir_version > usual:
            # The dtype that asks for it may be gone.
            set_ir_version(model, walk_for_moving(model, self._catalog), least, target.ir_version)


def _import_for_functions(model: onnx.ModelProto) -> None:
    """A runtime expands a function in the model's own opsets."""
    for function in model.functions:
        Editor(model).add_imports(s.imports_of(function))


def _main_graph_first(path: s.Path) -> tuple[bool, s.Path]:
    return path[0] != "graph", path


def _nearest(
    planner: Planner, catalog: m.Catalog, target: Target, refused: list[s.Path]
) -> tuple[dict[s.Path, int], dict[str, int]]:
    """The closest opset for each node, and for each domain's nodes together."""
    each: dict[s.Path, int] = {}
    overall: dict[str, int] = {}
    domains = dict.fromkeys(planner.calls_at[path][0].domain for path in refused)
    for domain in (domain for domain in domains if domain in target.opsets):
        paths = [path for path in refused if planner.calls_at[path][0].domain == domain]
        others = [path for path, calls in planner.calls_at.items() if calls[0].domain == domain]
        start = planner.calls_at[paths[0]][0].opset or target.opsets[domain]
        for opset in _by_distance(catalog, domain, target.opsets[domain], start):
            if target.opset_refusals({domain: opset}):
                continue
            trial = target.with_opsets({domain: opset})
            stuck = planner.plan(trial, paths).refusals
            each |= {path: opset for path in paths if path not in stuck and path not in each}
            if not stuck and not planner.plan(trial, others).refusals:
                overall[domain] = opset
                break
    return each, overall


def _by_distance(catalog: m.Catalog, name: str, target: int, start: int) -> Iterator[int]:
    domain = catalog.domain(name)
    opsets = (opset for opset in (domain.opsets if domain else ()) if opset != target)
    return iter(sorted(opsets, key=lambda opset: (abs(opset - target), abs(opset - start))))
