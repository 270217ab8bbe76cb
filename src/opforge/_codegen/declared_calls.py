"""How Python calls an overload of a declared schema. Bindings follow this, and pages show it."""

import keyword
from typing import NamedTuple

from opforge import model as m
from opforge._catalog import schemas
from opforge._codegen import python_layout as layout
from opforge._codegen.names import unique


class Argument(NamedTuple):
    """`default` is Python's text for it, `...` where there is none, and "" if it is required."""

    name: str
    parameter: m.Parameter
    default: str

    @property
    def nameable(self) -> bool:
        return self.name == self.parameter.name


def attribute_name(name: str) -> str:
    """The framework's own spelling, dunders included, with an underscore after a keyword."""
    word = "".join(c if c.isascii() and f"_{c}".isidentifier() else "_" for c in name)
    return f"{word}_" if keyword.iskeyword(word) else word if word.isidentifier() else f"_{word}"


def overload_attribute(operator: m.Operator) -> str:
    return attribute_name(operator.overload or "default")


def arguments(revision: m.Revision) -> list[Argument]:
    names = unique((parameter.name for parameter in revision.parameters), attribute_name)
    found: list[Argument] = []
    may_default = True
    for name, parameter in reversed(list(zip(names, revision.parameters, strict=True))):
        # Python has no default before a positional argument without one.
        may_default &= parameter.keyword_only or parameter.default is not None
        default = parameter.default if may_default or parameter.keyword_only else None
        found.append(
            Argument(name, parameter, "" if default is None else _literal(default, parameter))
        )
    return found[::-1]


def _literal(value: m.Value, parameter: m.Parameter) -> str:
    if value == m.NoneValue():
        return "None"
    if schemas.innermost(parameter.type) in schemas.ENUMERATIONS:
        return "..."
    match value:
        case tuple():
            items = [_literal(item, parameter) for item in value]
            return "..." if "..." in items else layout.flat(layout.tuple_of(items))
        case str():
            return layout.string(value)
        case bool() | int() | float():
            return repr(value).replace("e+", "e")
    return "..."
