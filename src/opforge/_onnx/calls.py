"""A call: all that nodes have in common when they use one operator in the same way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._catalog.values import float32_value
from opforge._onnx.structure import Path
from opforge._onnx.value_types import OMITTED, attribute_items, dtype_name

Types = tuple[m.Type | None, ...]


class Slot(NamedTuple):
    """An input or output that a node gives, with the parameter that it stands for."""

    position: int
    parameter: m.Parameter
    type: m.Type | None

    @property
    def variable(self) -> str:
        return shared_variable(self.parameter)


@dataclass(eq=False, slots=True, kw_only=True)
class Call:
    """`opset` is None where the domain is not imported, and `revision` where the catalog has none.

    An attribute that refers to one of a function's has the caller's value, where that is known.
    It is in `unset` where the caller gave none. `declared` are the types that the graph states for
    the outputs, and `inferred` those that follow from the operator.
    """

    domain: str
    name: str
    opset: int | None
    operator: m.Operator | None
    revision: m.Revision | None
    function: onnx.FunctionProto | None
    attributes: Mapping[str, onnx.AttributeProto]
    unset: frozenset[str]
    inputs: Types
    declared: Types
    inferred: Types = ()
    subgraph_results: dict[str, Types] = field(default_factory=dict)
    nodes: list[Path] = field(default_factory=list)

    @property
    def outputs(self) -> Types:
        return tuple(a or b for a, b in zip(self.declared, self.inferred, strict=True))

    def value(self, name: str) -> onnx.AttributeProto | None:
        """The attribute, if the node is known to give it a value."""
        attribute = self.attributes.get(name)
        return None if attribute is None or attribute.ref_attr_name else attribute

    def items(self, parameter: m.Parameter) -> list[m.Atom]:
        """An attribute's numbers or strings, in the form that the catalog has its choices in."""
        attribute = self.value(parameter.name)
        items = [] if attribute is None else attribute_items(attribute)
        if isinstance(parameter.type, m.DTypeType):
            return [dtype_name(i) or i if isinstance(i, int) else i for i in items]
        return [float32_value(item) if isinstance(item, float) else item for item in items]

    def input_slots(self) -> list[Slot]:
        return list(slots(self.revision.operands, self.inputs)) if self.revision else []

    def output_slots(self) -> list[Slot]:
        return list(slots(self.revision.results, self.outputs)) if self.revision else []


def slots(parameters: Sequence[m.Parameter], types: Types) -> Iterator[Slot]:
    for position, type_ in enumerate(types):
        parameter = parameter_at(parameters, position)
        if parameter and type_ is not OMITTED:
            yield Slot(position, parameter, type_)
