"""The node that a pattern has matched. What is not known of it raises Refused."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import parameter_at
from opforge._onnx import structure as s
from opforge._onnx.attributes import attribute_items, attribute_proto
from opforge._onnx.calls import Call, Subgraph
from opforge._onnx.inference import nodes
from opforge._onnx.rewrite.fragment import Fragment
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.tensors import to_tensor
from opforge._onnx.value_info import ABSENT, UNKNOWN, Shape, ValueInfo


@dataclasses.dataclass(frozen=True)
class Forwarded:
    """An attribute to give to another node. Only a function's caller may know its value."""

    _proto: onnx.AttributeProto


@dataclasses.dataclass(eq=False)
class Node:
    """`inputs` go by the names of parameters, so a pattern may already set the next revision's.

    Patterns read it through its methods, which note in `seen` the parameters that were read.
    """

    fragment: Fragment
    domain: str
    operator: m.Operator
    opset: int
    inputs: dict[str, list[str]]
    outputs: list[str]
    attributes: dict[str, onnx.AttributeProto]
    subgraphs: dict[str, Subgraph] = dataclasses.field(default_factory=dict)
    seen: set[str] = dataclasses.field(default_factory=set)
    ignored: set[str] = dataclasses.field(default_factory=set)

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def revision(self) -> m.Revision:
        return self.operator.at(self.opset) or self.operator.revisions[0]

    def __getitem__(self, name: str) -> str:
        """The input of this name, or "" where it is left out."""
        self.seen.add(name)
        return self.inputs.get(name, [""])[0]

    def variadic(self, name: str) -> list[str]:
        self.seen.add(name)
        return list(self.inputs.get(name, ()))

    def input_list(self) -> list[str]:
        self.seen.update(self.inputs)
        return self.positional_inputs()

    def info(self, name: str) -> ValueInfo:
        return self.fragment.info(self[name])

    def has(self, name: str) -> bool:
        """Whether the attribute or the input is given."""
        if (attribute := self.attributes.get(name)) is None:
            return bool(self[name])
        self.seen.add(name)
        is_left_open = self.fragment.reference(attribute) not in self.fragment.site.surely_set
        if attribute.ref_attr_name and is_left_open and not self._is_required(name):
            raise Refused(
                f"Only the function's caller knows whether {code(name)} is set", "unknown"
            )
        return True

    def _is_required(self, name: str) -> bool:
        return any(p.name == name and p.presence == "required" for p in self.revision.attributes)

    def values(self, name: str) -> list[Any]:
        """The elements of a small input, an attribute or its default; none where it is left out."""
        self.seen.add(name)
        if (items := self.call().constant(name)) is None:
            raise self.not_known(name)
        values = [float(item) if isinstance(item, m.NonFinite) else item for item in items]
        if any(attribute.name == name for attribute in self.revision.attributes):
            # A node stores a float in 32 bits, and a kernel on float64 computes with just those.
            return [float(np.float32(x)) if isinstance(x, float) else x for x in values]
        return values

    def value(self, name: str, otherwise: Any = None) -> Any:
        return next(iter(self.values(name)), otherwise)

    def not_known(self, name: str) -> Refused:
        cause = "the function's caller sets" if name in self.attributes else "is no constant"
        return Refused(f"It needs the value of {code(name)}, which {cause}", "unknown")

    def is_constant(self, name: str) -> bool:
        """Whether `array` has the elements of this input."""
        return self.info(name).numbers is not None or self.fragment.stored(self[name]) is not None

    def array(self, name: str) -> NDArray[Any]:
        """The elements of a constant input or a tensor attribute, of any size. This loads them."""
        if name in self.attributes:
            return self.fragment.load("", self.proto(name).t)
        if small := to_tensor(self.info(name)):
            return np.asarray(onnx.numpy_helper.to_array(small))
        if (tensor := self.fragment.stored(self[name])) is None:
            raise self.not_known(name)
        return self.fragment.load(self[name], tensor)

    def proto(self, name: str) -> onnx.AttributeProto:
        """An attribute that the node has, for what `values` cannot give."""
        self.seen.add(name)
        if self.attributes[name].ref_attr_name:
            raise self.not_known(name)
        return self.attributes[name]

    def attribute(self, name: str) -> Forwarded | None:
        """The attribute or its default, to pass on. That works where a caller sets it, too."""
        if self.has(name):
            return Forwarded(self.attributes[name])
        parameter = self.call().parameter(name)
        default = attribute_proto(parameter, parameter.default) if parameter else None
        return None if default is None else Forwarded(default)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these attributes that it has, or all, for an operator with the same defaults."""
        self.seen.update(names or self.attributes)
        chosen = (name for name in names or self.attributes if name in self.attributes)
        return {name: Forwarded(self.attributes[name]) for name in chosen}

    def ignore(self, *names: str) -> None:
        """States that the result is the same whatever these attributes or inputs hold."""
        self.ignored.update(names)

    def shape(self, name: str) -> Shape:
        if (shape := self.info(name).shape) is None:
            raise Refused(f"It needs the rank of {code(name)}, which is not known", "unknown")
        return shape

    def rank(self, name: str) -> int:
        return len(self.shape(name))

    def size(self, name: str, axis: int) -> int:
        if not isinstance(size := self.shape(name)[axis], int):
            cause = f"It needs the size of axis {axis} of {code(name)}, which is not known"
            raise Refused(cause, "unknown")
        return size

    def axis(self, rank: int, otherwise: int = 0) -> int:
        """Its `axis`, counted from the front."""
        if not -rank <= (axis := int(self.value("axis", otherwise))) < rank:
            raise invalid(f"`axis` does not fit the rank {rank}")
        return axis % rank

    def axes(self, rank: int) -> list[int]:
        """Its `axes`, counted from the front."""
        axes = self.values("axes")
        if not all(-rank <= axis < rank for axis in axes):
            raise invalid(f"`axes` do not fit the rank {rank}")
        return [axis % rank for axis in axes]

    def dtype(self, name: str) -> str:
        if (dtype := self.info(name).dtype) is None:
            raise Refused(f"It needs the dtype of {code(name)}, which is not known", "unknown")
        return dtype

    def gives(self, position: int) -> bool:
        """Whether the node has this output, and something reads it."""
        name = self.outputs[position] if position < len(self.outputs) else ""
        return bool(name) and name not in self.fragment.unused

    # For the driver

    @property
    def counts_its_outputs(self) -> bool:
        """BatchNormalization trains only with all of its outputs, even if they have no name."""
        is_variadic = any(result.many for result in self.revision.results[-1:])
        return is_variadic or (self.name == "BatchNormalization" and any(self.outputs[1:]))

    def holds_default(self, name: str) -> bool:
        """Whether this is an attribute that could as well be left out."""
        attribute, parameter = self.attributes.get(name), self.call().parameter(name)
        if attribute is None or parameter is None or attribute.ref_attr_name:
            return False
        items = attribute_items(attribute, parameter.type)
        return parameter.default is not None and items in (parameter.default, (parameter.default,))

    def values_read(self) -> list[str]:
        """Its inputs, and those of the nodes in its subgraphs."""
        graphs = (proto.g for proto in self.attributes.values() if proto.HasField("g"))
        inner = (name for graph in graphs for name in s.names_used_by(graph.node))
        return [self.fragment.resolved(x) for x in (*self.positional_inputs(), *inner) if x]

    def positional_inputs(self) -> list[str]:
        names = [name for p in self.revision.operands for name in self.inputs.get(p.name, [""])]
        while names and not names[-1]:
            names.pop()
        return names

    def call(self) -> Call:
        return Call(
            domain=self.domain,
            name=self.name,
            opset=self.opset,
            operator=self.operator,
            revision=self.revision,
            attributes=self.attributes,
            inputs=tuple(map(self.fragment.info, self.positional_inputs())),
            declared=tuple(UNKNOWN if name else ABSENT for name in self.outputs),
            outputs=tuple(map(self.fragment.info, self.outputs)),
            subgraphs=self.subgraphs,
        )

    def verified(self) -> Call:
        """Its call, with `problems` and `inferred`."""
        call = self.call()
        call.outputs = ()
        nodes.verify_and_infer(call, lambda body, call: ())
        return call

    def copy(self) -> "Node":
        """With outputs of its own, so that an attempt that fails leaves no trace."""
        fragment = self.fragment
        outputs = [name and fragment.value(self.name, fragment.info(name)) for name in self.outputs]
        fragment.unused.update(name for i, name in enumerate(outputs) if not self.gives(i))
        inputs, attributes = dict(self.inputs), dict(self.attributes)
        parts = self.domain, self.operator, self.opset, inputs, outputs, attributes, self.subgraphs
        return Node(fragment, *parts)


def by_parameter(revision: m.Revision, inputs: Sequence[str]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for position, value in enumerate(inputs):
        if parameter := parameter_at(revision.operands, position):
            named.setdefault(parameter.name, []).append(value)
        elif value:
            raise Refused("It has more inputs than its operator takes", "invalid")
    return named


def invalid(mistake: str) -> Refused:
    return Refused(f"It is not valid as it is: {mistake}", "invalid")


def mistake_in(call: Call, with_shapes: bool = False) -> str:
    """Sizes that do not fit count only on request: the node's branch may never be taken."""
    errors = (p for p in call.problems if p.severity == "error")
    return next((p.message for p in errors if with_shapes or p.rule != "shape-mismatch"), "")
