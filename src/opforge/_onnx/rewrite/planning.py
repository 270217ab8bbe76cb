"""Decides for every node of a model what making it legal takes, and changes nothing."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Values
from opforge._onnx.graph import Editor, Owner, owner_path
from opforge._onnx.interfaces import Findings
from opforge._onnx.rewrite.fragment import Context, Loader, Rewrite, Site, load_inline
from opforge._onnx.rewrite.judging import Judgement, Outcome, as_written, judge
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns import PATTERNS
from opforge._onnx.rewrite.pools import as_corrected, is_misinferred
from opforge._onnx.rewrite.refusals import Refusal
from opforge._onnx.targets.target import Obstacle, Target
from opforge._onnx.value_info import UNKNOWN, ValueInfo, common_shape
from opforge._onnx.walk import Walker

_CALLERS_DIFFER = Refusal(
    "The function's callers need it rewritten in different ways", "callers-differ"
)


class Plan(NamedTuple):
    """`outcomes` are for the nodes that cannot stay as they are.

    `obstacles` are what the target has against those whose opset is not in the way. `calls_at` has
    every node's calls; one in a function may have several. The `inlined` functions give way to
    their nodes, which are rewritten where they are called.
    """

    outcomes: dict[s.Path, Rewrite | Refusal]
    obstacles: dict[s.Path, tuple[Obstacle, ...]]
    calls_at: Mapping[s.Path, list[Call]]
    inlined: Set[s.FunctionKey]

    @property
    def torn(self) -> set[int]:
        """The positions of the functions whose callers need copies of their own."""
        outcomes = self.outcomes.items()
        return {int(path[1]) for path, x in outcomes if x is _CALLERS_DIFFER and owner_path(path)}

    @property
    def rewrites(self) -> dict[s.Path, Rewrite]:
        return {path: x for path, x in self.outcomes.items() if isinstance(x, Rewrite)}

    @property
    def refusals(self) -> dict[s.Path, Refusal]:
        """Why each node that no rewrite makes legal is refused."""
        refused = ((path, x) for path, x in self.outcomes.items() if isinstance(x, Refusal))
        return {path: x for path, x in refused if x.kind != "callers-differ"}


def walk_for_moving(root: Owner, catalog: m.Catalog, uncalled: bool = True) -> Findings:
    """Also the graphs that `check` leaves out. A declared size may be stale, so none is trusted."""
    walker = Walker(catalog, root, trust_declared=False)
    walker.walk(uncalled=uncalled or isinstance(root, onnx.FunctionProto))
    walker.walk_side_graphs()
    return walker.findings


class Planner:
    """`calls` are those of a walk through the model."""

    def __init__(
        self,
        root: Owner,
        catalog: m.Catalog,
        calls: Sequence[Call],
        patterns: PatternSet = PATTERNS,
        load: Loader = load_inline,
    ) -> None:
        self._root, self._calls, self._patterns = root, calls, patterns
        self._context = Context(root, catalog, Target({}), load)
        self._editor = functools.cache(lambda start: Editor(s.follow(root, start)))
        self._judged: dict[Hashable, Judgement] = {}
        self._general: dict[Hashable, Call] = {}
        found: defaultdict[s.Path, dict[Call, None]] = defaultdict(dict)
        for call in calls:
            for path in call.nodes:
                found[path][call] = None
        self.calls_at = {path: list(ways) for path, ways in found.items()}

    def plan(self, target: Target, paths: Iterable[s.Path] | None = None) -> Plan:
        """What would become of all nodes, or of those at `paths`. It changes nothing."""
        context, self._judged = self._context.for_target(target), {}
        callers = (call for call in self._calls if call.function and target.obstacle(call))
        inlined = {s.function_key(call.function) for call in callers if call.function}
        gone = {path for path, f in s.functions_of(self._root) if s.function_key(f) in inlined}
        plan = Plan({}, {}, self.calls_at, inlined)
        chosen = self.calls_at if paths is None else paths
        chosen = [path for path in chosen if not gone or owner_path(path) not in gone]
        for path in chosen:
            self._decide(plan, context, path, self.calls_at[path])
        # Runtimes fold a Shape by what onnx infers, so that must be right before one is added.
        if any(node.op_type == "Shape" for x in plan.rewrites.values() for node in x.nodes):
            for path in chosen if any(map(is_misinferred, self._calls)) else ():
                if path not in plan.outcomes and any(map(is_misinferred, self.calls_at[path])):
                    self._decide(plan, context, path, [*map(as_corrected, self.calls_at[path])])
        return plan

    def _decide(self, plan: Plan, context: Context, path: s.Path, calls: list[Call]) -> None:
        found = [self._judge(context, call, path) for call in calls]
        if not any(judgement.outcome for judgement in found):
            return
        if any(len(call.nodes) > 1 for call in calls):
            node = s.follow(self._root, path)
            found = [self._judge(context, as_written(call, node), path) for call in calls]
        outcome, *others = (judgement.outcome for judgement in found)
        if others or path[0] == "functions":
            outcome = self._for_all_callers(context, path, calls, [outcome, *others])
        if outcome:
            plan.outcomes[path] = outcome
        if obstacles := [x for judgement in found for x in judgement.obstacles]:
            plan.obstacles[path] = tuple(dict.fromkeys(obstacles))

    def _judge(
        self, context: Context, call: Call, path: s.Path, surely_set: Set[str] = frozenset()
    ) -> Judgement:
        """Nodes that share a call share its judgement, unless that looked at a node's constants."""
        start = owner_path(path)
        is_in_function = bool(start) or isinstance(self._root, onnx.FunctionProto)
        unused: frozenset[int] = frozenset()
        if len(call.declared) > 1:
            uses, names = self._editor(start).uses, s.follow(self._root, path).output
            unused = frozenset(position for position, name in enumerate(names) if not uses[name])
        if isinstance(self._root, onnx.FunctionProto):
            surely_set = _surely_set_by(self._root, call)
        key = call, unused, surely_set, is_in_function
        if key in self._judged:
            return self._judged[key]
        looked: list[int | str] = []

        def stored(position: int) -> onnx.TensorProto | None:
            looked.append(position)
            name = s.follow(self._root, path).input[position]
            return self._editor(start).stored(path[len(start) : -2], name)

        def captured(name: str) -> ValueInfo:
            looked.append(name)
            return self._captured(path, name)

        imports = s.imports_of(s.follow(self._root, start))
        site = Site(imports, unused, surely_set, is_in_function, stored, captured)
        judgement = judge(call, site, context, self._patterns)
        if not looked:
            self._judged[key] = judgement
        return judgement

    def _captured(self, path: s.Path, name: str) -> ValueInfo:
        """What the nodes in a node's subgraphs were found to get under a name."""
        found: list[Values] = []
        for steps, _, graph in s.subgraphs_of(s.follow(self._root, path)):
            for index, node in enumerate(graph.node):
                inner = (*path, *steps, "node", index)
                if name in (names := node.input[:]):
                    found += ((x.inputs[names.index(name)],) for x in self.calls_at.get(inner, ()))
                elif (info := self._captured(inner, name)) is not UNKNOWN:
                    found.append((info,))
        return _common(found)[0] if found else UNKNOWN

    def _for_all_callers(
        self, context: Context, path: s.Path, calls: list[Call], found: list[Outcome]
    ) -> Outcome:
        """Best is a rewrite that leaves the function's attributes to its callers."""
        # A pattern may take an input for given, and an unknown dtype for one that needs no care.
        if len({(call.unset, *map(_types, (call.inputs, call.outputs))) for call in calls}) == 1:
            general = self._general_call(calls, s.follow(self._root, path))
            given = {name for name in general.attributes if not any(c.hides(name) for c in calls)}
            given |= _surely_set_by(s.follow(self._root, owner_path(path)), general)
            outcome = self._judge(context, general, path, frozenset(given)).outcome
            # It must not fall back on a longer way than any caller needs.
            needed = {rule for each in found if isinstance(each, Rewrite) for rule in each.rules}
            if isinstance(outcome, Rewrite) and needed.issuperset(outcome.rules):
                return outcome
        refusal = next((outcome for outcome in found if isinstance(outcome, Refusal)), None)
        is_agreed = all(outcome == found[0] for outcome in found)
        return refusal or (found[0] if is_agreed else _CALLERS_DIFFER)

    def _general_call(self, calls: list[Call], node: onnx.NodeProto) -> Call:
        """The node as it is written, with what holds of its values in every call."""
        first = calls[0]
        written = {s.text_of(a.name): a for a in node.attribute if a.name not in first.unset}
        key = (*calls, *(attribute.SerializeToString() for attribute in written.values()))
        if key not in self._general:
            self._general[key] = dataclasses.replace(
                first,
                attributes=written,
                unset=frozenset(),
                inputs=_common([call.inputs for call in calls]),
                outputs=_common([call.outputs for call in calls]),
            )
        return self._general[key]


def _surely_set_by(owner: Owner, call: Call) -> frozenset[str]:
    """The call's attributes that refer to one of the function's with a default."""
    defaults = {attribute.name for attribute in getattr(owner, "attribute_proto", ())}
    return frozenset(name for name, a in call.attributes.items() if a.ref_attr_name in defaults)


def _types(values: Values) -> tuple[m.Type | None, ...]:
    return tuple(info.type for info in values)


def _common(ways: list[Values]) -> Values:
    def common(a: ValueInfo, b: ValueInfo) -> ValueInfo:
        if a == b or a.type != b.type:
            return a if a == b else UNKNOWN
        return ValueInfo(a.type, common_shape(a.shape, b.shape))

    return tuple(functools.reduce(common, values) for values in zip(*ways, strict=True))
