"""The few nodes that take the place of one: what they are made from, and the finished form."""

import copy
import itertools
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import onnx
from msgspec.structs import replace
from numpy.typing import NDArray

from opforge import model as m
from opforge._catalog.selection import operators_by_name
from opforge._diff.changes import Change
from opforge._onnx import structure as s
from opforge._onnx.rewrite.node_changes import changes_between
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.targets.target import Target
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import ABSENT, UNKNOWN, ValueInfo, as_stored, refined

# Starts the names that a rewrite makes up, so that none is taken for a name of the model.
LOCAL = "\0"

# Gives a tensor with its data in it, wherever that lies.
Loader = Callable[[onnx.TensorProto], onnx.TensorProto]


def load_inline(tensor: onnx.TensorProto) -> onnx.TensorProto:
    """The loader for a caller that cannot reach external data."""
    if tensor.external_data:
        raise Refused("It needs the data of a tensor, which is external and not at hand", "unknown")
    return tensor


class Rewrite(NamedTuple):
    """Legal nodes, which read and give the node's own `inputs` and `outputs`.

    An attribute that is a reference stands for the node's attribute of that name. `heir` is the
    position of the one that keeps the node's name and notes. An output that is "" is left out. A
    Constant that becomes an initializer leaves no nodes: its output is one of the `constants`.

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


class Site(NamedTuple):
    """What a rewrite may depend on, besides the node's call.

    `imports` are the opsets of the node's graph or function before the move. `unused` are the
    positions of outputs that nothing reads. `surely_set` are attributes that are left to a
    function's caller, and have a value in every call. `stored` gives the tensor of the input at a
    position, if that is an initializer or a Constant. `captured` tells what is known of a value
    that the node's subgraphs take from around them.
    """

    imports: Mapping[str, int]
    unused: Set[int] = frozenset()
    surely_set: Set[str] = frozenset()
    is_in_function: bool = False
    stored: Callable[[int], onnx.TensorProto | None] = lambda position: None
    captured: Callable[[str], ValueInfo] = lambda name: UNKNOWN


class Context:
    """What the rewrites of one model share. `opsets` has every domain's opset after the move."""

    def __init__(
        self, root: s.Root, catalog: m.Catalog, target: Target, load: Loader = load_inline
    ) -> None:
        self.target, self.load = target, load
        self.functions = {s.function_key(f): f for path, f in s.functions_of(root) if path}
        imports = {} if isinstance(root, onnx.GraphProto) else s.imports_of(root)
        self.opsets = imports | dict(target.opsets)
        self._operators = operators_by_name(catalog)
        self._standard: dict[tuple[str, str], m.Operator] = {}
        self._changes: dict[tuple[int, int, int], list[Change]] = {}

    def for_target(self, target: Target) -> "Context":
        other = copy.copy(self)
        other.target, other.opsets = target, self.opsets | dict(target.opsets)
        return other

    def operator(self, domain: str, name: str) -> m.Operator | None:
        """No rewrite aims at a revision that ONNX Runtime adds to a standard operator."""
        if (key := (domain, name)) not in self._standard and key in self._operators:
            operator = self._operators[key]
            standard = tuple(r for r in operator.revisions if r.origin == "onnx")
            is_mixed = standard and any(r.origin == "onnxruntime" for r in operator.revisions)
            self._standard[key] = replace(operator, revisions=standard) if is_mixed else operator
        return self._standard.get(key)

    def changes(
        self, operator: m.Operator, old: m.Revision | None, new: m.Revision | None
    ) -> list[Change]:
        if (key := (id(operator), id(old), id(new))) not in self._changes:
            self._changes[key] = changes_between(operator, old, new)
        return self._changes[key]


class Fragment:
    """The values of one rewrite. They are names, and one name may come to stand for another.

    `originals` are the attributes of the node that is being rewritten, and `inputs` its inputs.
    `unused` are outputs that nothing reads.
    """

    def __init__(
        self, context: Context, site: Site, originals: Mapping[str, onnx.AttributeProto]
    ) -> None:
        self.context, self.site, self.originals = context, site, originals
        self.inputs: list[str] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self.weights: dict[int, onnx.TensorProto] = {}
        self.unused: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._infos = {"": ABSENT}
        self._numbers = itertools.count()

    def value(self, hint: str, info: ValueInfo = UNKNOWN) -> str:
        name = f"{LOCAL}{next(self._numbers)} {hint_of(hint) if hint.startswith(LOCAL) else hint}"
        self._infos[name] = info
        return name

    def constant(self, tensor: onnx.TensorProto, hint: str = "constant") -> str:
        name = self.value(hint, as_stored(from_tensor(tensor)[0]))
        self.constants[name] = tensor
        return name

    def stored(self, name: str) -> onnx.TensorProto | None:
        """The tensor of a value that is an initializer or a Constant."""
        if (name := self.resolved(name)) in self.inputs and self.info(name).stored:
            return self.site.stored(self.inputs.index(name))
        return self.constants.get(name)

    def load(self, name: str, tensor: onnx.TensorProto) -> NDArray[Any]:
        if name and (name := self.resolved(name)) in self.inputs:
            self.weights[self.inputs.index(name)] = tensor
        return onnx.numpy_helper.to_array(self.context.load(tensor))

    def resolved(self, name: str) -> str:
        while name in self._aliases:
            name = self._aliases[name]
        return name

    def info(self, name: str) -> ValueInfo:
        return self._infos.get(self.resolved(name), UNKNOWN)

    def learn(self, name: str, info: ValueInfo) -> None:
        if name and (had := self.info(name)) != info:
            both = refined(had, info)
            items = info.items if had.items is None else had.items
            self._infos[self.resolved(name)] = ValueInfo(both.type, both.shape, items, both.stored)

    def equate(self, name: str, value: str) -> None:
        """From now on, `name` stands for `value`."""
        if name and value and self.resolved(value) != name:
            self._aliases[name] = value

    def reference(self, attribute: onnx.AttributeProto) -> str:
        """The name under which the node that is being rewritten has this attribute, if it does."""
        return next((name for name, own in self.originals.items() if own is attribute), "")


def hint_of(name: str) -> str:
    """What a made-up name says of its value."""
    return name.partition(" ")[2]
