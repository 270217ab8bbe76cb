"""A call on its way to becoming a node, and how many results it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opforge import model as m
from opforge._catalog.parameters import parameter_at
from opforge._onnx.calls import Call, Subgraph, Values
from opforge._onnx.value_info import ABSENT, UNKNOWN
from opforge.runtime._onnx import attributes
from opforge.runtime._onnx.attributes import Setting, Settings
from opforge.runtime._onnx.definitions import Definition
from opforge.runtime._onnx.values import info_of
from opforge.runtime._schema import CallError, Many


@dataclass(slots=True)
class Request:
    """`outputs` and `name` are the caller's `_outputs` and `_name`.

    `operands` start as the caller gave them, and become values, or None where one is left out.

    An `implicit` one is made on the user's behalf, and adapts to the graph's opset.
    """

    definition: Definition
    opset: int
    operands: list[Any]
    settings: Settings
    outputs: Any = None
    name: str | None = None
    implicit: bool = False

    def inputs(self) -> Values:
        return tuple([ABSENT if value is None else info_of(value) for value in self.operands])

    def as_call(
        self, inputs: Values, count: int, subgraphs: Mapping[str, Subgraph] | None = None
    ) -> Call:
        """What the core examines, for a node with `count` outputs."""
        definition = self.definition
        return Call(
            domain=definition.domain,
            name=definition.name,
            opset=self.opset,
            operator=None,
            revision=definition.revision,
            attributes={name: attributes.to_proto(s) for name, s in self.settings.items()},
            inputs=inputs,
            declared=(UNKNOWN,) * count,
            subgraphs=dict(subgraphs or {}),
        )

    def parameter(self, position: int) -> m.Parameter:
        operands = self.definition.operands
        return parameter_at(operands, position) or operands[-1]

    def error(self, problem: str) -> CallError:
        return self.definition.operator.error(problem)

    def input_error(self, position: int, problem: object) -> CallError:
        return self.error(f"the input `{self.parameter(position).name}` {problem}")


def count_results(request: Request) -> int:
    """Where `_outputs` stands in for an attribute, this sets that too."""
    operator, asked = request.definition.operator, request.outputs
    if asked is None and len(operator.results) == 1 and not operator.results[0].many:
        return 1
    if asked is not None and not hasattr(asked, "__index__"):
        raise operator.error(f"`_outputs` must be an int, not {asked!r}")
    if not operator.results or not (many := operator.results[-1].many):
        return operator.result_count(asked)
    fixed, last = len(operator.results) - 1, operator.results[-1]
    source, count = _derived_count(request, many)
    if count is None and asked is None:
        if last.optional:
            return fixed or 1
        ways = " or ".join(f"`{name}`" for name in (*many.count_from, "_outputs"))
        raise operator.error(f"the number of results in `{last.name}` is unknown; give {ways}")
    if count is None:
        count = int(asked) - fixed
        counter = operator.attributes.get(many.count_from[0]) if many.count_from else None
        if counter and not source and (counter.kind, counter.many) == ("int", False):
            request.settings[counter.name] = Setting(counter, count)
    elif asked not in (None, fixed + count):
        raise operator.error(f"`_outputs` is {asked}, but `{source}` gives {fixed + count}")
    operator.check_count(f"result `{last.name}`", count, many)
    return fixed + count


def _derived_count(request: Request, many: Many) -> tuple[str, int | None]:
    """The parameter that sets the number of variadic results, and that number if it shows."""
    for name in many.count_from:
        if name in request.settings:
            attribute, value, _ = request.settings[name]
            if attribute.many:
                return name, len(value)
            if attribute.kind == "graph":
                return name, max(len(value.outputs) - attribute.private_results, 0)
            return name, value
        given = [
            (parameter, info_of(value))
            for position, value in enumerate(request.operands)
            if value is not None and (parameter := request.parameter(position)).name == name
        ]
        if given:
            parameter, info = given[0]
            return name, len(given) if parameter.many else info.count if info.rank == 1 else None
    return "", None
