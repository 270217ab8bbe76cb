"""The `Refinements` of runtime/refine.ts: what a team's own operator asks of its attributes."""

import json
from collections.abc import Mapping, Sequence

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.parameters import bounds
from opforge._codegen.typescript_layout import Code, Group, enclose, string
from opforge._onnx.bodies import is_own
from opforge._targets.typescript.generics import string_choices

# A `Body` of runtime/operator.ts, with the values of the attributes that choose it.
BodyCase = tuple[Mapping[str, int | str], Code]


def refinements(domain: m.Domain, revision: m.Revision, cases: Sequence[BodyCase]) -> Code:
    """Empty where there are none. A framework checks the attributes of its own operators."""
    if domain.backend != "onnx" or not is_own(revision):
        return ""
    choosers = {name for values, _ in cases for name in values}
    rules = [rule for a in revision.attributes if (rule := _rule(a, a.name in choosers))]
    chosen = [Group("[", [_when(revision, when), body], "]") for when, body in cases if when]
    parts: dict[str, Sequence[Code]] = {"rules: [": rules, "cases: [": chosen}
    fields: list[Code] = [Group(start, [*items], "]") for start, items in parts.items() if items]
    return Group("{", fields, "}") if fields else ""


def _rule(attribute: m.Parameter, is_chooser: bool) -> Code:
    fields: list[Code] = []
    choices = [c for c in attribute.choices if isinstance(c, int | float | str)]
    # The descriptor has plain strings already, and a dtype may be given by its code.
    is_checked = string_choices(attribute) and not attribute.any_case
    is_dtype = attribute.type in (m.DTypeType(), m.ListType(m.DTypeType()))
    is_wanted = is_chooser or not (is_checked or is_dtype)
    if is_wanted and choices and len(choices) == len(attribute.choices):
        fields.append(Group("choices: [", list(map(_literal, choices)), "]", fill=True))
    if attribute.any_case:
        fields.append("anyCase: true")
    spans: dict[str, list[float | None]] = {}
    for bound in bounds(attribute):
        span = spans.setdefault("length" if bound.of == "length" else "values", [None, None])
        span[bound.is_upper] = bound.limit
    fields += (f"{name}: {json.dumps(span)}" for name, span in spans.items())
    return Group("{", [enclose("name: ", string(attribute.name)), *fields], "}") if fields else ""


def _when(revision: m.Revision, values: Mapping[str, int | str]) -> Code:
    dtypes = {a.name for a in revision.attributes if a.type == m.DTypeType()}
    spelt = {k: DTYPE_BY_CODE[int(v)] if k in dtypes else v for k, v in values.items()}
    return Group("[", [f"[{string(k)}, {_literal(v)}]" for k, v in spelt.items()], "]")


def _literal(value: float | str) -> str:
    return string(value) if isinstance(value, str) else json.dumps(value)
