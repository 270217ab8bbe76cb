"""A call: all that nodes have in common when they use one operator in the same way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._onnx.attributes import attribute_items
from opforge._onnx.dims import Size
from opforge._onnx.problems import Problem
from opforge._onnx.structure import Path
from opforge._onnx.value_info import ABSENT, UNKNOWN, ValueInfo
from opforge._onnx.value_types import OMITTED

Values = tuple[ValueInfo, ...]


class Slot(NamedTuple):
    """An input or output that a node gives, with the parameter that it stands for."""

    position: int
    parameter: m.Parameter
    info: ValueInfo

    @property
    def type(self) -> m.Type | None:
        return self.info.type

    @property
    def variable(self) -> str:
        return shared_variable(self.parameter)


class Subgraph(NamedTuple):
    """What a subgraph was found to take and to give."""

    inputs: Values
    outputs: Values


@dataclass(eq=False, slots=True, kw_only=True)
class Call:
    """`opset` is None where the domain is not imported, and `revision` where the catalog has none.

    An attribute that refers to one of a function's has the caller's value, where that is known.
    It is in `unset` where the caller gave none. Nodes whose tensor attributes differ only in
    weights share a call, so read those from the node.

    `declared` is what the graph states of the outputs, `inferred` what follows from the operator,
    and `outputs` both together. The paths of `problems` lead from the node, and name an attribute
    where a path from the root has its index. No run gets past the node unless the sizes in each
    pair of `equalities` are equal, and no name in `positive` is 0.
    """

    domain: str
    name: str
    opset: int | None
    operator: m.Operator | None
    revision: m.Revision | None
    function: onnx.FunctionProto | None = None
    attributes: Mapping[str, onnx.AttributeProto]
    unset: frozenset[str] = frozenset()
    inputs: Values
    declared: Values
    inferred: Values = ()
    outputs: Values = ()
    subgraphs: dict[str, Subgraph] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    equalities: list[tuple[Size, Size]] = field(default_factory=list)
    positive: frozenset[str] = frozenset()
    nodes: list[Path] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        return all(problem.severity != "error" or problem.is_stale for problem in self.problems)

    def value(self, name: str) -> onnx.AttributeProto | None:
        """The attribute, if the node is known to give it a value."""
        attribute = self.attributes.get(name)
        return None if attribute is None or attribute.ref_attr_name else attribute

    def hides(self, name: str) -> bool:
        """Whether an attribute's value is left to a caller that is not known."""
        return name in self.attributes and name not in self.unset and self.value(name) is None

    def items(self, parameter: m.Parameter) -> tuple[m.Atom, ...]:
        """The numbers or strings that the node gives an attribute, in the catalog's form."""
        attribute = self.value(parameter.name)
        return () if attribute is None else attribute_items(attribute, parameter.type)

    def parameter(self, name: str) -> m.Parameter | None:
        return _index(self.revision).places.get(name, _NOWHERE)[0]

    def info(self, name: str) -> ValueInfo:
        """The input or output of this name; the first, where it stands for several."""
        parameter, position = _index(self.revision).places.get(name, _NOWHERE)
        if parameter is None or parameter.role == "attribute":
            return ABSENT
        values = self.inputs if parameter.role == "operand" else self.outputs or self.declared
        for info in values[position : None if parameter.many else position + 1]:
            if info.type is not OMITTED:
                return info
        return ABSENT

    def constant(self, name: str) -> tuple[m.Atom, ...] | None:
        """The elements of an attribute, of its default, or of an input, whichever has this name.

        There are none where it is left out. None means that they are not known.
        """
        parameter = self.parameter(name)
        if parameter is None or parameter.role != "attribute":
            info = self.info(name)
            return () if info.type is OMITTED else info.numbers
        if self.hides(name):
            return None
        if self.value(name) is not None or parameter.default is None:
            return self.items(parameter)
        return parameter.default if isinstance(parameter.default, tuple) else (parameter.default,)

    def integers(self, name: str) -> list[int] | None:
        items = self.constant(name)
        integers = [item for item in items or () if isinstance(item, int)]
        return integers if items is not None and len(integers) == len(items) else None

    def input_slots(self) -> list[Slot]:
        return list(slots(self.revision.operands, self.inputs)) if self.revision else []

    def output_slots(self) -> list[Slot]:
        outputs = self.outputs or self.declared
        return list(slots(self.revision.results, outputs)) if self.revision else []


class _Index(NamedTuple):
    """`places` has each parameter and result with its position among those of its role."""

    revision: m.Revision | None
    places: dict[str, tuple[m.Parameter | None, int]]
    axes: tuple[m.Parameter, ...]


_NOWHERE = None, 0
_MOST_INDEXED = 4096
# By the id of a revision, which cannot be hashed. Holding the revision keeps that id its own.
_indexed: dict[int, _Index] = {}


def _index(revision: m.Revision | None) -> _Index:
    if (index := _indexed.get(id(revision))) is None:
        groups = (revision.results, revision.attributes, revision.operands) if revision else ()
        if len(_indexed) >= _MOST_INDEXED:
            _indexed.clear()
        index = _indexed[id(revision)] = _Index(
            revision,
            {p.name: (p, position) for group in groups for position, p in enumerate(group)},
            tuple(p for group in groups for p in group if p.axis_of),
        )
    return index


def axis_parameters(revision: m.Revision | None) -> tuple[m.Parameter, ...]:
    """Those that hold axes of an input."""
    return _index(revision).axes


def slots(parameters: Sequence[m.Parameter], values: Values) -> Iterator[Slot]:
    for position, info in enumerate(values):
        parameter = parameter_at(parameters, position)
        if parameter and info.type is not OMITTED:
            yield Slot(position, parameter, info)


def fitted(values: Sequence[ValueInfo], count: int) -> Values:
    """Exactly `count` values: the first of these, and then unknown ones."""
    return (*values[:count], *[UNKNOWN] * (count - len(values)))
