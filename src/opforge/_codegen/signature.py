"""How a revision is called. The bindings follow this, and the pages show it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._codegen.names import python_identifier, typescript_identifier, unique


class Input(NamedTuple):
    """A positional argument.

    An `omissible` one can be left off the end of a call. An optional one that is not omissible has
    a required one after it, and is skipped with None. A `spread` one is Python's `*name`; other
    inputs that stand for several values take a list.
    """

    name: str
    parameter: m.Parameter
    omissible: bool
    spread: bool


class Option(NamedTuple):
    """A keyword argument in Python, or a key of the last argument in TypeScript."""

    name: str
    parameter: m.Parameter
    default: m.Value | None
    required: bool


class Signature(NamedTuple):
    """`results` are those that a call gives unless `_outputs` asks for others.

    `returns` is "variadic" for a lone variadic result, which comes back as a tuple of any length,
    and "tuple" for several results.
    """

    inputs: tuple[Input, ...]
    options: tuple[Option, ...]
    results: tuple[m.Parameter, ...]
    returns: Literal["nothing", "one", "tuple", "variadic"]


def python_signature(revision: m.Revision, *, spread: bool) -> Signature:
    """Under the schema's names. With `spread`, a variadic last input is `*name`."""
    operands, attributes = revision.operands, _given_attributes(revision)
    # Attributes are named first: callers spell them, while inputs are positional.
    own = ["_outputs", "_name"]
    keywords = unique((a.name for a in attributes), python_identifier, taken=own)
    positional = unique((o.name for o in operands), python_identifier, taken=[*keywords, *own])
    options = _options(keywords, attributes, lambda attribute: attribute.default)
    return _signature(revision, _inputs(positional, operands, spread), options)


def typescript_signature(revision: m.Revision) -> Signature:
    """With the names, order and defaults of the framework's own API, where it states them."""
    order = {name: position for position, name in enumerate(revision.surface.argument_order)}
    operands = tuple(sorted(revision.operands, key=lambda o: order.get(o.name, len(order))))
    attributes = _given_attributes(revision)
    # Keys can be quoted, so they need not be identifiers.
    keys = unique((a.api_name or a.name for a in attributes), str, taken=["_outputs", "__proto__"])
    positional = unique(
        (o.api_name or o.name for o in operands), typescript_identifier, taken=["options"]
    )
    options = _options(keys, attributes, _api_default)
    return _signature(revision, _inputs(positional, operands, spread=False), options)


def as_called_from_python(revision: m.Revision) -> m.Revision:
    """Paddle's positional functions keep their intermediate results to themselves."""
    if "positional" not in revision.traits:
        return revision
    given = tuple(result for result in revision.results if "intermediate" not in result.traits)
    return replace(revision, results=given)


def is_spelt_out(attribute: m.Parameter, revision: m.Revision) -> bool:
    """Whether an attribute's type lists its choices.

    Lists for the standard's operators are plain strings, because programs compute them.
    """
    return revision.origin != "onnx" or not isinstance(attribute.type, m.ListType)


def _api_default(attribute: m.Parameter) -> m.Value | None:
    return attribute.default if attribute.api_default is None else attribute.api_default


def _given_attributes(revision: m.Revision) -> tuple[m.Parameter, ...]:
    return tuple(
        a for a in revision.attributes if a.presence != "derived" and "bookkeeping" not in a.traits
    )


def _options(
    names: list[str],
    attributes: tuple[m.Parameter, ...],
    default_of: Callable[[m.Parameter], m.Value | None],
) -> tuple[Option, ...]:
    return tuple(
        Option(name, a, default_of(a), required=a.presence == "required" and default_of(a) is None)
        for name, a in zip(names, attributes, strict=True)
    )


def _inputs(names: list[str], operands: tuple[m.Parameter, ...], spread: bool) -> tuple[Input, ...]:
    inputs: list[Input] = []
    omissible = True
    for name, operand in reversed(list(zip(names, operands, strict=True))):
        is_spread = spread and not inputs and operand.many is not None
        may_be_empty = is_spread and operand.many is not None and operand.many.minimum == 0
        omissible = omissible and (operand.presence == "optional" or may_be_empty)
        inputs.append(Input(name, operand, omissible, is_spread))
    return tuple(reversed(inputs))


def _signature(
    revision: m.Revision, inputs: tuple[Input, ...], options: tuple[Option, ...]
) -> Signature:
    required = [i for i, result in enumerate(revision.results) if result.presence != "optional"]
    results = revision.results[: max(required, default=0) + 1]
    if len(results) != 1:
        return Signature(inputs, options, results, "tuple" if results else "nothing")
    return Signature(inputs, options, results, "variadic" if results[0].many else "one")
