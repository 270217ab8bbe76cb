"""What fixes a type variable. Checks, diffs and generated signatures all follow this one rule."""

from typing import NamedTuple

from opforge import model as m
from opforge._catalog.parameters import element_dtype, shared_variable


class Origins(NamedTuple):
    """Where a variable gets its type. The first of these that a call has decides.

    They are: an input among `operands`, the `only` type that is allowed, an attribute among
    `setters`, an input among `followed`, whose dtype it takes, and the `default` dtype.
    """

    operands: tuple[m.Parameter, ...] = ()
    only: m.Type | None = None
    setters: tuple[m.Parameter, ...] = ()
    followed: tuple[m.Parameter, ...] = ()
    default: str = ""


def origins(revision: m.Revision, name: str, *, api_defaults: bool = False) -> Origins:
    """With `api_defaults`, as in a framework's own bindings, which may have other defaults."""
    variable = revision.type_variable(name)
    if variable is None:
        return Origins(_operands(revision, name))
    allowed = variable.allowed
    only = allowed[0] if len(allowed) == 1 and allowed[0] != m.TensorType() else None
    setters = tuple(a for a in revision.attributes if a.binds == name)
    defaults = (_dtype_of(a, (api_defaults and a.api_default) or a.default) for a in setters)
    # A setter with a default is always set, so nothing after it has a say.
    if preset := next(filter(None, defaults), ""):
        return Origins(_operands(revision, name), only, setters, (), preset)
    followed = _operands(revision, variable.like)
    return Origins(_operands(revision, name), only, setters, followed, variable.default_dtype)


def implied_dtype(setter: m.Parameter) -> str | None:
    """The dtype that an attribute sets just by being given, as `value_ints` does."""
    return element_dtype(setter.type)


def _operands(revision: m.Revision, name: str) -> tuple[m.Parameter, ...]:
    return tuple(p for p in revision.operands if name and shared_variable(p) == name)


def _dtype_of(setter: m.Parameter, value: m.Value | None) -> str | None:
    if isinstance(value, m.TensorValue):
        return value.dtype
    if isinstance(setter.type, m.DTypeType):
        return value if isinstance(value, str) and value != "undefined" else None
    return None if value in (None, ()) else implied_dtype(setter)
