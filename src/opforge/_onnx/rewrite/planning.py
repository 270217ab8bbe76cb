"""Decides for every node of a model what moving it takes."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import onnx

from opforge import model as m
from opforge._base.phrases import listed
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Values
from opforge._onnx.rewrite.fragment import Destination, Rewrite
from opforge._onnx.rewrite.moves import Refusal, as_written, move, surely_set_by
from opforge._onnx.rewrite.node_changes import doubtful_steps
from opforge._onnx.rewrite.splicing import Usage
from opforge._onnx.value_info import UNKNOWN, ValueInfo, common_shape

Outcome = Rewrite | Refusal | None

# For a node of a local function. A copy of the function for each caller mends it.
DISCORD = Refusal("The function's callers need it rewritten in different ways")


class Planner:
    """`calls` are those of a walk through the model. A node in a function may have several."""

    def __init__(
        self, root: onnx.ModelProto | onnx.FunctionProto, catalog: m.Catalog, calls: Sequence[Call]
    ) -> None:
        self._root, self._usage = root, Usage(root)
        self._destination = Destination(catalog, s.imports_of(root))
        self.calls_at: defaultdict[s.Path, list[Call]] = defaultdict(list)
        for call in calls:
            for path in call.nodes:
                if call not in self.calls_at[path]:
                    self.calls_at[path].append(call)

    def plan(
        self, targets: Mapping[str, int], paths: Sequence[s.Path] | None = None
    ) -> dict[s.Path, Rewrite | Refusal]:
        """For the nodes, or those of `paths`, that cannot stay as they are."""
        destination = self._destination
        for domain, opset in targets.items():
            destination = destination.with_opset(domain, opset)
        judge = functools.cache(functools.partial(_judge, destination))
        outcomes = {}
        for path in self.calls_at if paths is None else paths:
            calls = self.calls_at[path]
            if calls[0].domain not in targets:
                continue
            has_several = len(calls[0].declared) > 1
            unused = self._usage.unused_outputs(path) if has_several else frozenset()
            found = [judge(call, unused) for call in calls]
            if any(found) and len(calls[0].nodes) > 1:
                found = [judge(as_written(c, s.follow(self._root, path)), unused) for c in calls]
            if any(found) and path[0] == "functions":
                found = [self._for_all_callers(path, calls, destination, unused, found)]
            if found[0]:
                outcomes[path] = found[0]
        return outcomes

    def _for_all_callers(
        self,
        path: s.Path,
        calls: list[Call],
        destination: Destination,
        unused: frozenset[int],
        found: list[Outcome],
    ) -> Outcome:
        """Best is a rewrite that leaves the function's attributes to its callers."""
        first, node = calls[0], s.follow(self._root, path)
        if all(call.unset == first.unset for call in calls):
            written = {s.text_of(a.name): a for a in node.attribute if a.name not in first.unset}
            general = dataclasses.replace(
                first,
                attributes=written,
                unset=frozenset(),
                inputs=_common([call.inputs for call in calls]),
                outputs=_common([call.outputs for call in calls]),
            )
            given = {name for name in written if not any(call.hides(name) for call in calls)}
            given |= surely_set_by(s.follow(self._root, path[:2]), general)
            outcome = _judge(destination, general, unused, frozenset(given))
            # Without a type, a dtype that only some callers have would go unnoticed.
            is_typed = all(info.type for info in (*general.inputs, *general.outputs))
            if isinstance(outcome, Rewrite) and (is_typed or _need_no_casts(found)):
                return outcome
        refusal = next((outcome for outcome in found if isinstance(outcome, Refusal)), None)
        return refusal or (found[0] if all(outcome == found[0] for outcome in found) else DISCORD)


def refusals_in(plan: Mapping[s.Path, Rewrite | Refusal]) -> dict[s.Path, str]:
    """The reason for each node that nothing mends."""
    refused = ((path, found) for path, found in plan.items() if isinstance(found, Refusal))
    return {path: found.reason for path, found in refused if found is not DISCORD}


def _need_no_casts(found: list[Outcome]) -> bool:
    rules = {outcome.rules if isinstance(outcome, Rewrite) else outcome for outcome in found}
    return len(rules) == 1 and isinstance(found[0], Rewrite) and "cast-around" not in found[0].rules


def _judge(
    destination: Destination,
    call: Call,
    unused: frozenset[int],
    surely_set: frozenset[str] = frozenset(),
) -> Outcome:
    opset, operator = destination.opsets[call.domain], call.operator
    if call.function is not None or call.opset == opset:
        return None
    if call.opset is None:
        return Refusal("Its domain is not imported, so it has no opset to move from")
    if operator is None:
        return Refusal("No source has this operator, so it is not known what changed")
    # ONNX Runtime has some operators in opsets before the standard does, with the same meaning.
    if call.revision is None:
        early = dataclasses.replace(
            call, revision=operator.revisions[0], opset=operator.revisions[0].since
        )
        return _judge(destination, early, unused, surely_set) if operator.at(opset) else None
    steps = doubtful_steps(operator, call.revision, operator.at(opset))
    if steps and call.revision.origin == "onnx":
        versions = listed(map(str, steps))
        return Refusal(f"Its docs changed at version {versions}, and nobody has reviewed that step")
    return move(call, opset, destination, trust_types=True, unused=unused, surely_set=surely_set)


def _common(ways: list[Values]) -> Values:
    def common(a: ValueInfo, b: ValueInfo) -> ValueInfo:
        if a == b or a.type != b.type:
            return a if a == b else UNKNOWN
        return ValueInfo(a.type, common_shape(a.shape, b.shape))

    return tuple(functools.reduce(common, values) for values in zip(*ways, strict=True))
