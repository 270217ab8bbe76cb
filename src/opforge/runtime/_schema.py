"""How generated code describes an operator to the runtime.

Released packages construct these, so a field may be added, with a default, but never changed.
A type is a string: `float32`, `seq(float32)`, `optional(seq(float32))`, `map(int64,float32)`,
`sparse(float32)`.
"""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

_Result = TypeVar("_Result")

# An inlined model may use one of these without carrying its body.
IMPORTED_WITH_BODIES: "weakref.WeakSet[Operator]" = weakref.WeakSet()


class CallError(TypeError, ValueError):
    """A call that an operator's schema forbids or that cannot run, or a graph that is unsound."""

    __module__ = "opforge.runtime"


class Many(NamedTuple):
    """The arity of a variadic slot. The first parameter in `count_from` that is given sets it."""

    minimum: int = 0
    maximum: int | None = None
    homogeneous: bool = True
    count_from: tuple[str, ...] = ()


class Slot(NamedTuple):
    """An input or a result. `type` is a variable's name, a type, or "" for any type."""

    name: str
    type: str = ""
    optional: bool = False
    many: Many | None = None
    shape: tuple[int | str, ...] | None = None


class Variable(NamedTuple):
    """A type that slots share. Unless a call binds it, it has the dtype of `like`, or `default`."""

    name: str
    allowed: tuple[str, ...] = ()
    like: str = ""
    default: str = ""


class GraphInput(NamedTuple):
    """Inputs of a subgraph, as `opforge.model.GraphInput` explains them."""

    dtype: str | None = None
    rank: int | None = None
    operand: str = ""
    takes: str = "value"
    sliced_count: str = ""
    sliced_axes: str = ""
    dtype_attribute: str = ""


class Attribute(NamedTuple):
    """An attribute, or with `many` a list of them. Callers give all but the `derived` ones.

    `kind` is int, float, number, bool, string, dtype, tensor, sparse, type, shape, graph, function,
    place, layout or any. `keyword` is its name in Python, where that is not `name`. Only a derived
    one has its `default` here; the others have it in the function's signature.
    """

    name: str
    kind: str
    many: bool = False
    required: bool = False
    derived: bool = False
    keyword: str = ""
    choices: tuple[object, ...] = ()
    minimum: float | None = None
    binds: str = ""
    default: object = None
    takes_tensor: bool = False
    graph_inputs: tuple[GraphInput, ...] | None = None
    private_results: int = 0
    item_minimum: float | None = None
    tolerated: tuple[str | int, ...] = ()
    tolerates_case: bool = False
    any_case: bool = False
    maximum: float | None = None
    item_maximum: float | None = None


class Case(NamedTuple):
    """An operator's `functions` for the nodes whose attributes have these `values`.

    Where a model has several cases of one operator, all but one go by their `name`.
    """

    values: tuple[tuple[str, int | str], ...]
    name: str
    functions: Sequence[Sequence[str]]


class Invocation(NamedTuple):
    """The arguments of one call. `attributes` is keyed by keyword, and includes the defaults."""

    operator: "Operator"
    inputs: tuple[Any, ...]
    attributes: Mapping[str, Any]
    outputs: Any


class Operator:
    """One revision of an operator, which holds from opset `since` to `until`, or on.

    `functions` are ONNX FunctionProtos in base 64: its body, then the bodies that this one calls.
    It has `cases` in their place where an attribute chooses the body.
    `kernels` are the team's own operators that those call, and that have no body.
    `argument_order` names inputs and attributes, for a framework that takes them all by position.
    """

    def __init__(
        self,
        name: str,
        *,
        domain: str = "",
        since: int = 1,
        until: int | None = None,
        inputs: Sequence[Slot] = (),
        attributes: Sequence[Attribute] = (),
        results: Sequence[Slot] = (),
        variables: Sequence[Variable] = (),
        functions: Sequence[Sequence[str]] = (),
        argument_order: Sequence[str] | None = None,
        kernels: Sequence["Operator"] = (),
        cases: Sequence[Case] = (),
    ) -> None:
        self.name = name
        self.domain = domain
        self.since = since
        self.until = until
        self.inputs = inputs
        self.attributes = {a.keyword or a.name: a for a in attributes}
        self.results = results
        self.variables = {variable.name: variable for variable in variables}
        self.functions = functions
        self.argument_order = argument_order
        self.kernels = kernels
        self.cases = cases
        if functions or cases:
            IMPORTED_WITH_BODIES.add(self)

    def __call__(self, /, *inputs: object, _outputs: object, **attributes: object) -> _Result:  # type: ignore[type-var]
        """Records a call, which the opset module's function then makes in its own opset.

        So the result is whatever the calling definition promises.
        """
        return cast("_Result", Invocation(self, inputs, attributes, _outputs))

    def error(self, problem: str) -> CallError:
        return CallError(f"{self.name}: {problem}")

    def allowed(self, slot: Slot) -> tuple[str, ...]:
        """The types that a slot may have; empty where it takes any."""
        if slot.type in self.variables:
            return self.variables[slot.type].allowed
        return (slot.type,) if slot.type else ()

    def not_allowed(self, what: str, found: str, allowed: Sequence[str]) -> CallError:
        return self.error(f"{what} cannot be {found}; allowed: {', '.join(allowed)}")

    def check_count(self, what: str, count: int, many: Many) -> None:
        if count < many.minimum:
            raise self.error(f"{what} needs at least {many.minimum}, but got {count}")
        if many.maximum is not None and count > many.maximum:
            raise self.error(f"{what} takes at most {many.maximum}, but got {count}")

    def result_count(self, requested: object) -> int:
        """How many of the `results` a call gives, when `_outputs` is `requested`."""
        most = len(self.results)
        least = most
        while least > 1 and self.results[least - 1].optional:
            least -= 1
        if requested is None:
            return least
        if requested not in range(least, most + 1):
            counts = [str(count) for count in range(least, most + 1)]
            raise self.not_allowed("`_outputs`", repr(requested), counts)
        return int(cast("int", requested))
