"""A node on its way to another opset, with all that a pattern needs to read and to change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import parameter_at
from opforge._onnx.attributes import attribute_items, attribute_proto
from opforge._onnx.calls import Call, Subgraph
from opforge._onnx.rewrite.fragment import Fragment, Unmovable
from opforge._onnx.value_info import ABSENT, UNKNOWN, Shape, ValueInfo
from opforge._onnx.value_types import dtype_code

# Patterns write their nodes for this opset, and the driver moves those too.
DIALECT = 13


@dataclass
class Draft:
    """`inputs` go by the names of parameters, so a pattern may already set the next revision's.

    `add` moves a further node to the destination, and puts it in the fragment. One that
    `is_needed` stays even if it only copies its input.
    """

    fragment: Fragment
    add: Callable[["Draft"], None]
    domain: str
    operator: m.Operator
    opset: int
    inputs: dict[str, list[str]]
    outputs: list[str]
    attributes: dict[str, onnx.AttributeProto]
    subgraphs: dict[str, Subgraph] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    depth: int = 0
    is_from_body: bool = False
    is_needed: bool = False
    is_replaced: bool = False

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def revision(self) -> m.Revision:
        return self.operator.at(self.opset) or self.operator.revisions[0]

    @property
    def target(self) -> int:
        """A domain that the model does not import yet gets the opset of the node that needs it."""
        fragment = self.fragment
        opset = fragment.destination.opsets.get(self.domain)
        return fragment.imports.setdefault(self.domain, self.opset) if opset is None else opset

    @property
    def is_going_up(self) -> bool:
        return self.target > self.opset

    def input_list(self) -> list[str]:
        names = [name for p in self.revision.operands for name in self.inputs.get(p.name, [""])]
        while names and not names[-1]:
            names.pop()
        return names

    def call(self) -> Call:
        outputs = tuple(map(self.fragment.info, self.outputs))
        return Call(
            domain=self.domain,
            name=self.name,
            opset=self.opset,
            operator=self.operator,
            revision=self.revision,
            attributes=self.attributes,
            inputs=tuple(map(self.fragment.info, self.input_list())),
            declared=tuple(UNKNOWN if name else ABSENT for name in self.outputs),
            outputs=outputs,
            subgraphs=self.subgraphs,
        )

    # Reading. What is not known raises Unmovable, so that no pattern guesses.

    def __getitem__(self, name: str) -> str:
        """The input of this name, or "" where it is left out."""
        return self.inputs.get(name, [""])[0]

    def info(self, name: str) -> ValueInfo:
        return self.fragment.info(self[name])

    def has(self, name: str) -> bool:
        attribute = self.attributes.get(name)
        if attribute is None:
            return bool(self[name])
        is_left_open = self.fragment.reference(attribute) not in self.fragment.surely_set
        if attribute.ref_attr_name and is_left_open and not self._is_required(name):
            raise Unmovable(f"Only the function's caller knows whether {code(name)} is set")
        return True

    def _is_required(self, name: str) -> bool:
        return any(p.name == name and p.presence == "required" for p in self.revision.attributes)

    def values(self, name: str) -> list[Any]:
        """The elements of an input, an attribute or its default; none where it is left out."""
        items = self.call().constant(name)
        if items is None:
            cause = "the function's caller sets" if name in self.attributes else "is no constant"
            raise Unmovable(f"It needs the value of {code(name)}, which {cause}")
        return [float(item) if isinstance(item, m.NonFinite) else item for item in items]

    def value(self, name: str, otherwise: Any = None) -> Any:
        return next(iter(self.values(name)), otherwise)

    def shape(self, name: str) -> Shape:
        if (shape := self.info(name).shape) is None:
            raise Unmovable(f"It needs the rank of {code(name)}, which is not known")
        return shape

    def rank(self, name: str) -> int:
        return len(self.shape(name))

    def size(self, name: str, axis: int) -> int:
        if not isinstance(size := self.shape(name)[axis], int):
            raise Unmovable(f"It needs the size of axis {axis} of {code(name)}, which is not known")
        return size

    def axes(self, rank: int) -> list[int]:
        """Its `axes`, counted from the front."""
        axes = self.values("axes")
        if not all(-rank <= axis < rank for axis in axes):
            raise Unmovable(f"It is not valid as it is: `axes` do not fit the rank {rank}")
        return [axis % rank for axis in axes]

    def dtype(self, name: str) -> str:
        if (dtype := self.info(name).dtype) is None:
            raise Unmovable(f"It needs the dtype of {code(name)}, which is not known")
        return dtype

    def attribute(self, name: str) -> onnx.AttributeProto | None:
        """The attribute or its default, to pass on. Its value may be left to a caller."""
        if self.has(name):
            return self.attributes[name]
        parameter = self.call().parameter(name)
        return attribute_proto(parameter, parameter.default) if parameter else None

    def gives(self, position: int) -> bool:
        """Whether the node has this output, and something reads it."""
        name = self.outputs[position] if position < len(self.outputs) else ""
        return bool(name) and name not in self.fragment.unused

    # Changing the node

    def __setitem__(self, name: str, value: str) -> None:
        self.inputs[name] = [value]

    def set(self, **attributes: Any) -> None:
        self.attributes |= _protos(attributes)

    def drop(self, *names: str) -> None:
        for name in names:
            self.attributes.pop(name, None)
            self.inputs.pop(name, None)

    def wrap(
        self, position: int, then: Callable[[str], str], info: ValueInfo | None = None
    ) -> None:
        """Passes an output through further nodes. `info` is what the node itself then gives."""
        if position < len(self.outputs) and (outer := self.outputs[position]):
            info = info or ValueInfo(self.fragment.info(outer).type)
            self.outputs[position] = inner = self.fragment.value(self.name, info)
            self.fragment.equate(outer, then(inner))

    def take_output(self, position: int, value: str) -> None:
        """The node no longer gives this output, and `value` stands for it."""
        self.fragment.equate(self.outputs[position], value)
        self.outputs[position] = ""

    def replace(self, *values: str) -> None:
        for name, value in zip(self.outputs, values, strict=False):
            self.fragment.equate(name, value)
        self.is_replaced = True

    # Further nodes

    def new(
        self,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        attributes: dict[str, Any],
        opset: int = DIALECT,
        domain: str = m.DEFAULT_DOMAIN,
    ) -> "Draft":
        operator = self.fragment.destination.operators.get((domain, name))
        if operator is None or (revision := operator.at(opset)) is None:
            raise Unmovable(f"It takes {code(name)}, which the sources do not have")
        named, protos = by_parameter(revision, inputs), _protos(attributes)
        draft = Draft(self.fragment, self.add, domain, operator, opset, named, [*outputs], protos)
        draft.depth = self.depth + 1
        return draft

    def ops(
        self,
        count: int,
        name: str,
        *inputs: str,
        opset: int = DIALECT,
        domain: str = m.DEFAULT_DOMAIN,
        **attributes: Any,
    ) -> list[str]:
        outputs = [self.fragment.value(name) for _ in range(count)]
        self.add(self.new(name, inputs, outputs, attributes, opset, domain))
        return outputs

    def op(self, name: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(1, name, *inputs, **attributes)[0]

    def constant(self, values: Any, dtype: str = "int64", hint: str = "constant") -> str:
        stored = onnx.helper.tensor_dtype_to_np_dtype(dtype_code(dtype) or 0)
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(stored)
        return self.fragment.constant(onnx.numpy_helper.from_array(array), hint)

    def constant_like(self, values: Any, like: str, hint: str = "constant") -> str:
        if dtype := self.fragment.info(like).dtype:
            return self.constant(values, dtype, hint)
        return self.cast_like(self.constant(values, "float32", hint), like)

    def cast(self, value: str, dtype: str) -> str:
        return self.op("Cast", value, to=dtype_code(dtype))

    def cast_like(self, value: str, like: str) -> str:
        if dtype := self.fragment.info(like).dtype:
            return self.cast(value, dtype)
        return self.op("CastLike", value, like, opset=15)

    def reshape(self, value: str, *sizes: int) -> str:
        return self.op("Reshape", value, self.constant(sizes, hint="shape"))

    def reshape_like(self, value: str, like: str) -> str:
        shape, count = self.op("Shape", like), self.fragment.info(like).count
        # Before opset 14, `allowzero` costs several nodes, so only an empty tensor gets it.
        if count or (count is None and self.target < 14):
            return self.op("Reshape", value, shape)
        return self.op("Reshape", value, shape, allowzero=1, opset=14)

    def slice(self, value: str, start: int, end: int | None, axis: int = 0) -> str:
        bounds = start, 2**63 - 1 if end is None else end, axis
        return self.op("Slice", value, *(self.constant([bound]) for bound in bounds))

    def size_of(self, value: str, axis: int) -> str:
        """A vector of one element."""
        if (shape := self.fragment.info(value).shape) and isinstance(shape[axis], int):
            return self.constant([shape[axis]], hint="size")
        return self.slice(self.op("Shape", value), axis, axis + 1 or None)

    def filled(self, shape: str, number: float, dtype: str) -> str:
        value = self.fragment.constants[self.constant([number], dtype)]
        return self.op("ConstantOfShape", shape, value=value)


def by_parameter(revision: m.Revision, inputs: Sequence[str]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for position, value in enumerate(inputs):
        if parameter := parameter_at(revision.operands, position):
            named.setdefault(parameter.name, []).append(value)
        elif value:
            raise Unmovable("It has more inputs than its operator takes")
    return named


def _protos(attributes: dict[str, Any]) -> dict[str, onnx.AttributeProto]:
    """None leaves an attribute out. A proto is kept as it is, whatever name it has."""
    return {
        name: value if isinstance(value, onnx.AttributeProto) else _proto(name, value)
        for name, value in attributes.items()
        if value is not None
    }


def _proto(name: str, value: Any) -> onnx.AttributeProto:
    kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
    return onnx.helper.make_attribute(name, value, attr_type=kind)


def numbers_in(attribute: onnx.AttributeProto) -> list[Any]:
    return [float(x) if isinstance(x, m.NonFinite) else x for x in attribute_items(attribute)]
