"""Makes the nodes of a rewrite. The driver legalises those that lead to a result."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx.calls import Call, Subgraph
from opforge._onnx.rewrite.fragment import Fragment
from opforge._onnx.rewrite.node import Forwarded, Node, by_parameter, mistake_in
from opforge._onnx.rewrite.node_changes import changes_affecting
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.tensors import numpy_dtype, to_tensor
from opforge._onnx.value_info import ValueInfo, to_type_proto
from opforge._onnx.value_types import dtype_code

# Patterns write their nodes for this opset unless they name another.
DIALECT = 13

# Gives the legal nodes of a graph with these results, and the names of its outputs.
Legalise = Callable[["Builder", Sequence[str]], tuple[list[onnx.NodeProto], list[str]]]


class Builder:
    """Values are names, and "" is an input that is left out.

    `nodes` has each node with its verified call. `forwarded` are the attributes passed on.
    """

    def __init__(self, fragment: Fragment, legalise: Legalise) -> None:
        self.fragment, self._legalise = fragment, legalise
        self.nodes: dict[Node, Call] = {}
        self.forwarded: list[onnx.AttributeProto] = []

    # The target

    @property
    def opset(self) -> int:
        """The standard opset that the nodes end up in."""
        return self.fragment.context.opsets.get(m.DEFAULT_DOMAIN, DIALECT)

    def has(self, name: str, domain: str = m.DEFAULT_DOMAIN) -> bool:
        """Whether the target has an operator. One that it lacks is decomposed in its turn."""
        operator = self.fragment.context.operator(domain, name)
        return operator is not None and self.fragment.context.target.has(domain, operator)

    def takes(self, name: str, /, *inputs: str, **attributes: Any) -> bool:
        """Whether a standard node with one result would be legal as it is. It is not added."""
        node = self.new(name, inputs, [self.fragment.value(name)], attributes, self.opset)
        call = node.verified()
        call.outputs = call.inferred
        return not mistake_in(call) and self.fragment.context.target.obstacle(call) is None

    # Nodes

    def op(self, name: str, /, *inputs: str, **attributes: Any) -> str:
        """`opset=` and `domain=` say which operator is meant. None leaves an attribute out."""
        return self.ops(1, name, *inputs, **attributes)[0]

    def ops(
        self,
        count: int,
        name: str,
        /,
        *inputs: str,
        opset: int = DIALECT,
        domain: str = m.DEFAULT_DOMAIN,
        **attributes: Any,
    ) -> list[str]:
        outputs = [self.fragment.value(name) for _ in range(count)]
        self.add(self.new(name, inputs, outputs, attributes, opset, domain))
        return outputs

    def new(
        self,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        attributes: Mapping[str, Any],
        opset: int = DIALECT,
        domain: str = m.DEFAULT_DOMAIN,
    ) -> Node:
        """A node that has yet to be added."""
        operator = self.fragment.context.operator(domain, name)
        if operator is None or (revision := operator.at(opset)) is None:
            raise Refused(f"It takes {code(name)}, which the sources do not have")
        named, protos = by_parameter(revision, inputs), self.protos(attributes)
        return Node(self.fragment, domain, operator, opset, named, [*outputs], protos)

    def protos(self, attributes: Mapping[str, Any]) -> dict[str, onnx.AttributeProto]:
        """A proto is kept as it is, whatever name it has."""
        self.forwarded += (x._proto for x in attributes.values() if isinstance(x, Forwarded))
        return {name: _proto(name, x) for name, x in attributes.items() if x is not None}

    def add(self, node: Node, *, folds_sizes: bool = False) -> None:
        """With `folds_sizes`, the sizes that the model states become constants."""
        call = self._verified(node)
        for name, info in zip(node.outputs, call.inferred, strict=True):
            self.fragment.learn(name, info)
        if same := self._folded(node, folds_sizes):
            for name, value in zip(node.outputs, same, strict=True):
                self.fragment.equate(name, value)
        else:
            self.nodes[node] = call

    def _verified(self, node: Node) -> Call:
        """A node whose dtype came after its opset is taken as one of the newest revision."""
        call, newest = node.verified(), node.operator.latest
        if mistake_in(call) and newest is not node.revision:
            changes = self.fragment.context.changes(node.operator, node.revision, newest)
            if not changes_affecting(call, changes, newest, trust_types=True):
                node.opset = newest.since
                return node.verified()
        return call

    def _folded(self, node: Node, folds_sizes: bool) -> list[str]:
        """The values that stand for a node that copies its input, or that only reads constants."""
        fragment, inputs = self.fragment, node.positional_inputs()
        if node.domain != m.DEFAULT_DOMAIN or not all(node.outputs):
            return []
        results = [fragment.info(name) for name in node.outputs]
        is_cast = node.name in ("Cast", "CastLike") and results[0].type is not None
        if node.name == "Identity" or (is_cast and results[0].type == self.info(inputs[0]).type):
            return inputs[:1]
        held = node.attributes.get("value") if node.name == "Constant" else None
        if held and not held.ref_attr_name:
            return [fragment.constant(held.t)]
        if folds_sizes or all(fragment.resolved(x) in fragment.constants for x in inputs if x):
            tensors = [tensor for info in results if (tensor := to_tensor(info))]
            return [*map(fragment.constant, tensors)] if len(tensors) == len(results) else []
        return []

    def subgraph(
        self,
        owner: Node,
        attribute: str,
        inputs: Sequence[ValueInfo],
        build: Callable[["Builder", list[str]], Sequence[str]],
    ) -> onnx.GraphProto:
        """Gives a new node a subgraph. `build` gets its inputs, and may use any value around it."""
        inner = Builder(self.fragment, self._legalise)
        inner.forwarded = self.forwarded
        names = [self.fragment.value("item", info) for info in inputs]
        nodes, outputs = self._legalise(inner, build(inner, names))
        graph = onnx.GraphProto(name=attribute, node=nodes)
        graph.input.extend(map(self._declared, names))
        graph.output.extend(map(self._declared, outputs))
        owner.attributes[attribute] = onnx.helper.make_attribute(attribute, graph)
        owner.subgraphs[attribute] = Subgraph(tuple(inputs), tuple(map(self.info, outputs)))
        return owner.attributes[attribute].g

    def _declared(self, value: str) -> onnx.ValueInfoProto:
        """ONNX Runtime needs the ranks of a Scan's results, and infers fewer in old opsets."""
        info = self.info(value)
        vague = ValueInfo(info.type, info.shape and (None,) * len(info.shape))
        stated = to_type_proto(vague) if info.type else None
        return onnx.ValueInfoProto(name=self.fragment.resolved(value), type=stated)

    # Values

    def info(self, value: str) -> ValueInfo:
        return self.fragment.info(value)

    def tensor(self, tensor: onnx.TensorProto, hint: str = "constant") -> str:
        """A constant. `hint` becomes part of its name."""
        return self.fragment.constant(tensor, hint)

    def constant(self, values: Any, dtype: str = "int64", hint: str = "constant") -> str:
        """A constant of these values, with their shape."""
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(numpy_dtype(dtype), copy=False)
        return self.tensor(onnx.numpy_helper.from_array(array), hint)

    def constant_like(self, values: Any, like: str, hint: str = "constant") -> str:
        if dtype := self.info(like).dtype:
            return self.constant(values, dtype, hint)
        return self.cast_like(self.constant(values, "float32", hint), like)

    def scalar_like(self, attribute: Forwarded | None, like: str) -> str:
        """A float attribute as a value. It may be left to a function's caller."""
        return self.cast_like(self.op("Constant", value_float=attribute), like)

    def cast(self, value: str, dtype: str) -> str:
        return self.op("Cast", value, to=dtype_code(dtype))

    def cast_like(self, value: str, like: str) -> str:
        if dtype := self.info(like).dtype:
            return self.cast(value, dtype)
        return self.op("CastLike", value, like, opset=15)

    def reshape(self, value: str, *sizes: int) -> str:
        return self.op("Reshape", value, self.constant(sizes, hint="shape"))

    def reshape_like(self, value: str, like: str) -> str:
        """An empty tensor too."""
        shape = self.op("Shape", like)
        if self.info(like).count:
            return self.op("Reshape", value, shape)
        return self.op("Reshape", value, shape, allowzero=1, opset=14)

    def slice(self, value: str, start: int, end: int | None, axis: int = 0) -> str:
        bounds = start, 2**63 - 1 if end is None else end, axis
        return self.op("Slice", value, *(self.constant([bound]) for bound in bounds))

    def size_of(self, value: str, axis: int) -> str:
        """A vector of one element."""
        if (shape := self.info(value).shape) and isinstance(shape[axis], int):
            return self.constant([shape[axis]], hint="size")
        return self.slice(self.op("Shape", value), axis, axis + 1 or None)

    def filled(self, shape: str, number: float, dtype: str) -> str:
        value = self.fragment.constants[self.constant([number], dtype)]
        return self.op("ConstantOfShape", shape, value=value)


def _proto(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, Forwarded | onnx.AttributeProto):
        return value._proto if isinstance(value, Forwarded) else value
    kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
    return onnx.helper.make_attribute(name, value, attr_type=kind)
