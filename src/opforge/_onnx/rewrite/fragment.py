"""The few nodes that take the place of one: how they are put together, and the finished form."""

import copy
import itertools
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._diff.changes import Change
from opforge._onnx import structure as s
from opforge._onnx.rewrite.node_changes import changes_between
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import ABSENT, UNKNOWN, ValueInfo, refined

# Starts the names that a rewrite makes up, so that none is taken for a name of the model.
LOCAL = "\0"


class Unmovable(Exception):
    """There is no equivalent for a node. Its text is a sentence that says why."""


class Destination:
    """The opsets to move to, by domain, and the operators that rewrites are made of."""

    def __init__(self, catalog: m.Catalog, opsets: Mapping[str, int]) -> None:
        self.catalog, self.opsets = catalog, opsets
        self.operators = {(d.name, op.name): op for d, op in catalog.operators()}
        self._changes: dict[tuple[int, int, int], list[Change]] = {}

    def with_opset(self, domain: str, opset: int) -> "Destination":
        other = copy.copy(self)
        other.opsets = {**self.opsets, domain: opset}
        return other

    def changes(
        self, operator: m.Operator, old: m.Revision | None, new: m.Revision | None
    ) -> list[Change]:
        if (key := (id(operator), id(old), id(new))) not in self._changes:
            self._changes[key] = changes_between(operator, old, new)
        return self._changes[key]


class Rewrite(NamedTuple):
    """Nodes in the target opsets, which read and give the node's own `inputs` and `outputs`.

    An attribute that is a reference stands for the node's attribute of that name. `heir` is the
    position of the one that keeps the node's name and notes. An output that is "" is left out.

    It holds only for the inputs' elements that its call knows, and for the `weights` that it has
    read: the constant inputs at these positions, whose data may be external.
    """

    nodes: list[onnx.NodeProto]
    constants: dict[str, onnx.TensorProto]
    inputs: list[str]
    outputs: list[str]
    heir: int
    imports: dict[str, int]
    rules: tuple[str, ...]
    weights: Mapping[int, onnx.TensorProto] = {}


@dataclass
class Fragment:
    """Values are names. Nodes may come in any order, and those that lead nowhere are dropped.

    `originals` are the attributes of the node that is being rewritten. A subgraph is a fragment
    that shares everything except `nodes`.
    """

    destination: Destination
    originals: Mapping[str, onnx.AttributeProto]
    surely_set: Set[str]
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[str, onnx.TensorProto] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    unused: set[str] = field(default_factory=set)
    imports: dict[str, int] = field(default_factory=dict)
    _infos: dict[str, ValueInfo] = field(default_factory=lambda: {"": ABSENT})
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def subgraph(self) -> "Fragment":
        inner = copy.copy(self)
        inner.nodes = []
        return inner

    def value(self, hint: str, info: ValueInfo = UNKNOWN) -> str:
        name = f"{LOCAL}{next(self._numbers)} {hint}"
        self._infos[name] = info
        return name

    def constant(self, tensor: onnx.TensorProto, hint: str = "constant") -> str:
        name = self.value(hint, from_tensor(tensor)[0])
        self.constants[name] = tensor
        return name

    def resolved(self, name: str) -> str:
        while name in self.aliases:
            name = self.aliases[name]
        return name

    def info(self, name: str) -> ValueInfo:
        return self._infos.get(self.resolved(name), UNKNOWN)

    def learn(self, name: str, info: ValueInfo) -> None:
        if name:
            had = self.info(name)
            both = refined(had, info)
            self._infos[self.resolved(name)] = ValueInfo(
                both.type, both.shape, had.items or info.items
            )

    def equate(self, name: str, value: str) -> None:
        """From now on, `name` stands for `value`."""
        if name and value:
            self.learn(value, self.info(name))
            self.aliases[name] = value

    def reference(self, attribute: onnx.AttributeProto) -> str:
        """The name under which the node that is being rewritten has this attribute, if it does."""
        return next((name for name, own in self.originals.items() if own is attribute), "")

    def leading_to(self, outputs: Sequence[str]) -> list[onnx.NodeProto]:
        """The nodes that these values need, each after those that it reads."""
        producers = {name: node for node in self.nodes for name in node.output if name}
        ordered: dict[int, onnx.NodeProto] = {}
        pending = [(producers[name], False) for name in reversed(outputs) if name in producers]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                ordered.setdefault(id(node), node)
            elif id(node) not in ordered:
                read = []
                for inner in s.all_nodes([node]):
                    inner.input[:] = names = [self.resolved(name) for name in inner.input]
                    read += names
                pending.append((node, True))
                pending += [(producers[name], False) for name in read[::-1] if name in producers]
        return list(ordered.values())


def hint_of(name: str) -> str:
    """What a made-up name says of its value."""
    return name.partition(" ")[2]
