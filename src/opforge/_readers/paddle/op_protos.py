"""Turns Paddle's OpProtos into revisions. They come from the live registry or from its dump."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from opforge import model as m
from opforge._catalog.values import float32_value, float64_value

_SINGLE_KINDS: dict[str, m.Type] = {
    "INT": m.ScalarType("int32"),
    "LONG": m.ScalarType("int64"),
    "FLOAT": m.ScalarType("float32"),
    "FLOAT64": m.ScalarType("float64"),
    "STRING": m.ScalarType("string"),
    "BOOLEAN": m.ScalarType("bool"),
    "SCALAR": m.ScalarType(),
    "BLOCK": m.OpaqueType("Block"),
    "VAR": m.OpaqueType("Variable"),
}
_KINDS = _SINGLE_KINDS | {f"{kind}S": m.ListType(type_) for kind, type_ in _SINGLE_KINDS.items()}
# How Paddle's dumper spells the ten kinds that it knows.
_DUMPED_KINDS = {
    "int": "INT",
    "long": "LONG",
    "float": "FLOAT",
    "string": "STRING",
    "bool": "BOOLEAN",
    "int array": "INTS",
    "float array": "FLOATS",
    "string array": "STRINGS",
    "bool array": "BOOLEANS",
    "block id": "BLOCK",
}
_BOOKKEEPING = frozenset(
    ("op_role", "op_role_var", "op_namescope", "op_callstack", "op_device", "with_quant_attr")
)
_TRAITS = "intermediate", "extra", "quant", "generated", "support_tensor"
# What Paddle's code generator writes where nobody wrote a doc.
_PLACEHOLDER = re.compile(
    r"TODO: Documentation of \w+ op\."
    r"|\([^()]*\), (?:input|output|attribute) \d+ (?:of|for) \w+ op\."
    r"|attribute \d+ for \w+ op from [\w -]+ Tensors?\."
)

# The dumper writes flags as 0 and 1.
_Flag = bool | Literal[0, 1]


class _Part(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    name: str
    comment: str = ""
    extra: _Flag = False
    quant: _Flag = False


class Var(_Part, kw_only=True):
    duplicable: _Flag = False
    dispensable: _Flag = False
    intermediate: _Flag = False


class Attr(_Part, kw_only=True):
    type: str
    generated: _Flag = False
    support_tensor: _Flag = False


class OpProto(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    type: str
    comment: str = ""
    inputs: list[Var]
    outputs: list[Var]
    attrs: list[Attr]


def revision(
    proto: OpProto, origin: str, defaults: Mapping[str, Any], notes: tuple[str, ...]
) -> m.Revision:
    doc, extras = _doc(proto.comment)
    return m.Revision(
        since=1,
        parameters=(
            *(_variable(var, "operand") for var in proto.inputs),
            *(_attribute(attr, defaults) for attr in proto.attrs),
        ),
        results=tuple(_variable(var, "result") for var in proto.outputs),
        doc=doc,
        notes=notes,
        origin=origin,
        extras=extras,
    )


def _doc(comment: str) -> tuple[str, dict[str, str]]:
    """The comment as a doc, and extras that keep its exact text where that differs."""
    doc = inspect.cleandoc(comment).strip()
    if _PLACEHOLDER.fullmatch(doc):
        doc = ""
    return doc, {} if doc == comment else {"_comment": comment}


def _traits(part: Var | Attr) -> tuple[str, ...]:
    return tuple(flag for flag in _TRAITS if getattr(part, flag, False))


def _variable(var: Var, role: Literal["operand", "result"]) -> m.Parameter:
    doc, extras = _doc(var.comment)
    return m.Parameter(
        name=var.name,
        role=role,
        type=m.TensorType(),
        many=m.Many() if var.duplicable else None,
        presence="optional" if var.dispensable else "required",
        doc=doc,
        traits=_traits(var),
        extras=extras,
    )


def _attribute(attr: Attr, defaults: Mapping[str, Any]) -> m.Parameter:
    doc, extras = _doc(attr.comment)
    kind = _DUMPED_KINDS.get(attr.type, attr.type)
    return m.Parameter(
        name=attr.name,
        role="attribute",
        type=_KINDS.get(kind) or m.UnknownType(attr.type),
        presence="optional" if attr.name in defaults else "required",
        default=value(defaults.get(attr.name), single_precision=kind in ("FLOAT", "FLOATS")),
        doc=doc,
        traits=_traits(attr) + (("bookkeeping",) if attr.name in _BOOKKEEPING else ()),
        extras=extras,
    )


def value(dumped: Any, *, single_precision: bool) -> m.Value | None:
    """A default as the probe dumped it."""

    def atom(item: Any) -> m.Atom:
        if isinstance(item, float):
            return float32_value(item) if single_precision else float64_value(item)
        return item if isinstance(item, int | str) else m.Expression(item["expression"])

    if dumped is None:
        return None
    return tuple(map(atom, dumped)) if isinstance(dumped, list) else atom(dumped)
