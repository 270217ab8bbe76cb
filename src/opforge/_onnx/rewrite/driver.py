"""Makes one node legal for a target, and every node that its rewrite brings.

The node stays its operator where versions and casts suffice. Otherwise each decomposition is tried,
and the one with the fewest nodes wins. None is applied within its own result, and the outcome for
each kind of node is remembered, so the search ends and takes polynomial time.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.graph import live_nodes, topological_order
from opforge._onnx.rewrite import versions
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import first_opset_with_body, function_body
from opforge._onnx.rewrite.fragment import Fragment
from opforge._onnx.rewrite.node import Node, mistake_in
from opforge._onnx.rewrite.pattern_set import Decomposition, PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refusal, Refused
from opforge._onnx.rewrite.repairs import repair
from opforge._onnx.rewrite.rewriter import Rewriter

# Upgrades and downgrades that undo each other end here.
_DEEPEST = 32
_BY_BODY = Decomposition("function-body", function_body, "", (), fallback=2**31)


class Legal(NamedTuple):
    """Legal nodes for one node. `heir` is that node itself, if it is among them."""

    nodes: list[onnx.NodeProto]
    outputs: list[str]
    heir: onnx.NodeProto | None = None
    rules: tuple[str, ...] = ()


class _Option(NamedTuple):
    """A way to do without a node. `key` is the same for all nodes of its operator."""

    key: Hashable
    fallback: int
    apply: Callable[[Rewriter], None]


class Driver:
    """Serves one node of the model."""

    def __init__(self, fragment: Fragment, patterns: PatternSet) -> None:
        self._fragment, self._patterns = fragment, patterns
        # The options that are being tried, outermost first.
        self._open: list[Hashable] = []
        # The kinds of node that are being legalised, and those that have been.
        self._pending: set[Hashable] = set()
        self._winners: dict[Hashable, Hashable] = {}
        self._failures: dict[Hashable, Refusal] = {}
        # Failures that may be due to an option that was open, and how often one was.
        self._doubtful: list[Hashable] = []
        self._circles = 0

    def legalise(self, node: Node, call: Call) -> Legal:
        """`call` is the node's, verified. Raises Refused."""
        if self._is_legal(node, call):
            proto = self._written(node)
            return Legal([proto], node.outputs, proto)
        kind = _kind_of(node)
        if kind in self._pending:
            self._circles += 1
            raise Declined
        if kind in self._failures:
            self._circles += kind in self._doubtful
            raise Refused(self._failures[kind])
        circles, doubtful = self._circles, len(self._doubtful)
        self._pending.add(kind)
        try:
            legal = self._search(node, kind)
        except Refused as refused:
            self._failures[kind] = refused.refusal
            if self._circles > circles:
                self._doubtful.append(kind)
            raise
        finally:
            self._pending.remove(kind)
        for other in self._doubtful[doubtful:]:
            self._failures.pop(other, None)
        del self._doubtful[doubtful:]
        return legal

    def _goal(self, node: Node) -> int:
        """A domain that the model does not import yet gets the opset of the node that needs it."""
        return self._fragment.context.opsets.setdefault(node.domain, node.opset)

    def _is_legal(self, node: Node, call: Call) -> bool:
        opset = self._goal(node)
        goal = node.operator.at(opset)
        if mistake_in(call) or not versions.exists(goal) or versions.changes_toward(node, goal):
            return False
        moved = dataclasses.replace(node.call(), opset=opset, revision=goal)
        return self._fragment.context.target.obstacle(moved) is None

    def _search(self, node: Node, kind: Hashable) -> Legal:
        try:
            return self._attempt(node, None, self._keep)
        except Refused as refused:
            first = refused.refusal
        options = list(self._options(node, first))
        known = [option for option in options if option.key == self._winners.get(kind)]
        tiers = itertools.groupby(sorted(options, key=lambda x: x.fallback), lambda x: x.fallback)
        refusals = []
        for tier in [known, *(list(group) for _, group in tiers)]:
            found = {}
            for option in tier:
                try:
                    found[option.key] = self._attempt(node, option.key, option.apply)
                except Refused as refused:
                    refusals.append(refused.refusal)
            if found:
                self._winners[kind] = best = min(found, key=lambda key: _cost(found[key]))
                return found[best]
        raise Refused(self._most_telling(node, first, refusals))

    def _options(self, node: Node, why: Refusal) -> Iterator[_Option]:
        where, patterns = (node.domain, node.name), self._patterns
        for step in patterns.steps("downgrade", *where) if why.obstacle else ():
            if why.obstacle and why.obstacle.parameter in step.about and step.version <= node.opset:
                older = functools.partial(self._as_in_opset, step.version - 1)
                yield _Option((*where, step.version), 0, older)
        found = patterns.decompositions(*where)
        # A team's operator is there for its kernel, so it gives way only where the target lacks it.
        # And what a later version refuses was withdrawn as ill-defined, body and all.
        is_lacking = why.obstacle or not versions.exists(node.operator.at(self._goal(node)))
        if is_lacking or (node.revision.origin == "onnx" and self._goal(node) < node.opset):
            found.append(_BY_BODY._replace(since=first_opset_with_body(node)))
        for pattern in found:
            apply = functools.partial(versions.decompose, pattern=pattern, patterns=patterns)
            yield _Option((*where, pattern.name), pattern.fallback, apply)

    def _most_telling(self, node: Node, first: Refusal, others: list[Refusal]) -> Refusal:
        """Where the target has the operator, what counts is why the node cannot stay one."""
        if not first.obstacle and versions.exists(node.operator.at(self._goal(node))):
            return first
        telling = [refusal for refusal in others if refusal.kind != "declined"]
        if not telling:
            return first
        nearest = min(telling, key=lambda refusal: len(refusal.needs) or _DEEPEST)
        return nearest._replace(obstacle=first.obstacle)

    def _as_in_opset(self, opset: int, rw: Rewriter) -> None:
        """An older version lacks the feature too, so its downgrade knows how to do without."""
        versions.convert(rw, opset, self._patterns)
        if not rw.is_replaced:
            rw.add(rw.node)
            rw.is_replaced = True

    def _keep(self, rw: Rewriter) -> None:
        """Takes the node to the target's opset, and holds it against `check` and the target."""
        node = rw.node
        versions.convert(rw, self._goal(node), self._patterns)
        while not rw.is_replaced:
            while len(node.outputs) > 1 and not node.outputs[-1] and not node.counts_its_outputs:
                node.outputs.pop()
            call = node.verified()
            if mistake := mistake_in(call):
                raise Refused(f"In opset {node.opset}, {mistake}")
            for name, info in zip(node.outputs, call.inferred, strict=True):
                self._fragment.learn(name, info)
            if not (obstacles := self._fragment.context.target.obstacles(node.call())):
                rw.nodes[node] = call
                return
            if not any(repair(rw, obstacle) for obstacle in obstacles):
                raise Refused(Refusal(obstacles[0].message, obstacle=obstacles[0]))

    def _attempt(self, node: Node, key: Hashable, apply: Callable[[Rewriter], None]) -> Legal:
        if len(self._open) > _DEEPEST or (key is not None and key in self._open):
            self._circles += 1
            raise Declined
        rw = Rewriter(node.copy(), self.legalise_graph)
        wanted = list(rw.node.outputs)
        self._open.append(key)
        try:
            apply(rw)
            kept = rw.node.outputs if rw.node in rw.nodes else ()
            wanted = ["" if n in self._fragment.unused and n not in kept else n for n in wanted]
            nodes = self._legalise_all(rw, wanted, None if rw.is_replaced else rw.node)
        finally:
            self._open.pop()
        own = {self._fragment.resolved(name) for name in kept if name}
        return Legal(
            nodes,
            [*map(self._fragment.resolved, wanted)],
            next((proto for proto in nodes if own.intersection(proto.output)), None),
            tuple(dict.fromkeys(rw.rules)),
        )

    def legalise_graph(
        self, b: Builder, outputs: Sequence[str]
    ) -> tuple[list[onnx.NodeProto], list[str]]:
        return self.with_own_outputs(self._legalise_all(b, outputs), outputs)

    def with_own_outputs(
        self, nodes: list[onnx.NodeProto], outputs: Sequence[str]
    ) -> tuple[list[onnx.NodeProto], list[str]]:
        """Copies each value that these nodes do not give, or that is an output twice."""
        fragment, b = self._fragment, Builder(self._fragment, self.legalise_graph)
        spare, names = {name for proto in nodes for name in proto.output}, []
        for value in map(fragment.resolved, outputs):
            name = value
            if value and value not in spare:
                name = fragment.value("Identity", fragment.info(value))
                copy = b.new("Identity", [value], [name], {}, s.USUAL_OPSET)
                b.nodes[copy] = copy.verified()
            spare.discard(value)
            names.append(name)
        copies = self._legalise_all(b, names) if b.nodes else []
        names = [*map(fragment.resolved, names)]
        if b.nodes and not copies:
            raise Refused("It takes an `Identity`, which the target lacks")
        return [*nodes, *copies], names

    def _legalise_all(
        self, b: Builder, outputs: Sequence[str], done: Node | None = None
    ) -> list[onnx.NodeProto]:
        """The legal nodes that these values need, in order. `done` is legal already."""
        fragment, nodes = self._fragment, list(b.nodes)
        order = topological_order(nodes, Node.values_read, lambda node: node.outputs)
        needed = {fragment.resolved(name) for name in outputs if name}
        found: list[list[onnx.NodeProto]] = []
        refusals: dict[str, Refusal] = {}
        # Readers go first, so a node whose value has become an attribute need not be legal.
        for node in live_nodes((nodes[i] for i in reversed(order)), lambda x: x.outputs, needed):
            fragment.unused.update(name for name in node.outputs if name not in needed)
            try:
                found.append([self._written(node)] if node is done else self._part(node, b))
            except Refused as refused:
                inner = refused.refusal
                names = inner.needs if inner.needs and not inner.obstacle else (node.name,)
                is_telling = inner.kind == "unknown" and not inner.needs
                cause = inner.obstacle.message if inner.obstacle and not is_telling else inner.cause
                refusals |= dict.fromkeys(names, Refusal(cause, inner.kind))
                needed.update(node.values_read())
                continue
            read = (name for proto in s.all_nodes(found[-1]) for name in proto.input[:])
            needed.update(filter(None, map(fragment.resolved, (*read, *node.outputs))))
        if refusals:
            names = tuple(reversed(refusals))
            raise Refused(refusals[names[0]]._replace(needs=names))
        protos = [proto for part in reversed(found) for proto in part]
        for proto in s.all_nodes(protos):
            proto.input[:] = [*map(fragment.resolved, proto.input[:])]
        return protos

    def _part(self, node: Node, b: Builder) -> list[onnx.NodeProto]:
        legal = self.legalise(node, b.nodes[node])
        for name, value in zip(node.outputs, legal.outputs, strict=True):
            self._fragment.equate(name, value)
        return legal.nodes

    def _written(self, node: Node) -> onnx.NodeProto:
        inputs = node.positional_inputs()
        proto = onnx.NodeProto(op_type=node.name, input=inputs, output=node.outputs)
        if node.domain != m.DEFAULT_DOMAIN:
            proto.domain = node.domain
        for name, attribute in node.attributes.items():
            if own := self._fragment.reference(attribute):
                proto.attribute.add(name=name, ref_attr_name=own, type=attribute.type)
            else:
                proto.attribute.append(attribute)
                proto.attribute[-1].name = name
        return proto


def _cost(legal: Legal) -> int:
    return sum(1 for _ in s.all_nodes(legal.nodes))


def _kind_of(node: Node) -> Hashable:
    """Equal for nodes that the same options make legal."""
    fragment = node.fragment
    names = [*map(fragment.resolved, node.positional_inputs())]
    # What a large constant holds may matter, so such a one is like no other.
    infos = zip(names, map(fragment.info, names), strict=True)
    inputs = tuple(name if info.stored and info.items is None else info for name, info in infos)
    attributes = tuple(
        (name, fragment.reference(proto) or proto.SerializeToString())
        for name, proto in node.attributes.items()
    )
    outputs = tuple(map(node.gives, range(len(node.outputs))))
    return node.domain, node.name, node.opset, inputs, attributes, outputs
