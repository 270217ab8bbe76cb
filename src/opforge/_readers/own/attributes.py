"""Reads an attribute, and holds its default to its own rules."""

import math
from collections.abc import Mapping
from typing import Any

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._catalog.parameters import as_listed, broken_bound, element_dtype
from opforge._catalog.wording import type_text, value_text
from opforge._readers import spellings
from opforge._readers.own.values import read_atom, read_value
from opforge._readers.yaml_file import Sequence
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry, number_in

_BOOL, _INT = m.ScalarType("bool"), m.ScalarType("int64")
_FLOAT = m.ScalarType("float32")
_MOST_CHOICES_SHOWN = 12


def read_attribute(
    entry: Entry, variables: Mapping[str, m.TypeVariable], problems: Problems
) -> m.Parameter:
    type_ = _type(entry, variables, problems)
    default: m.Value | None = None
    choices: tuple[m.Atom, ...] = ()
    element = type_.element if isinstance(type_, m.ListType) else type_
    if not isinstance(type_, m.UnknownType):
        choices = _choices(entry, element, problems)
        if "default" in entry.values:
            default = read_value(entry.at("default"), type_, problems)
    if element == _BOOL:
        type_, choices = _INT if type_ == _BOOL else m.ListType(_INT), choices or (0, 1)
    if "default" in entry.values and entry.get("optional") is False:
        problems.add(entry.at("optional"), "an attribute with a default is always optional")
    # `default: null` is how Python programmers say optional.
    optional = entry.get("optional", "default" in entry.nodes)
    attribute = m.Parameter(
        name=entry.get("name", ""),
        role="attribute",
        type=type_,
        presence="optional" if optional else "required",
        default=default,
        choices=choices,
        any_case=entry.get("any_case", False),
        binds=entry.get("binds", ""),
        doc=entry.get("doc", "").strip(),
        **_limits(entry, type_, problems),
    )
    _check_choices(attribute, entry, problems)
    _check_case(attribute, entry, problems)
    _check_bounds(attribute, entry, problems)
    _check_binding(attribute, entry, variables, problems)
    return attribute


def _type(entry: Entry, variables: Mapping[str, m.TypeVariable], problems: Problems) -> m.Type:
    written = entry.get("type")
    try:
        return spellings.attribute_type(written.text) if written else m.UnknownType()
    except spellings.Misspelt as error:
        binding = f"to set this type variable, write `type: dtype, binds: {written.text}`"
        problems.add(written, error.message, binding if written.text in variables else error.hint)
        return m.UnknownType()


def _choices(entry: Entry, element: m.Type, problems: Problems) -> tuple[m.Atom, ...]:
    choices: dict[m.Atom, None] = {}
    before = problems.count
    for node in entry.get("choices", ()):
        choice = read_atom(node, element, problems)
        if choice in choices:
            problems.add(node, f"duplicate choice {code(value_text(choice, element))}")
        elif choice is not None:
            choices[choice] = None
    # Part of a list would make a good default look wrong.
    return tuple(choices) if problems.count == before else ()


def _check_choices(attribute: m.Parameter, entry: Entry, problems: Problems) -> None:
    if attribute.default is None or not attribute.choices:
        return
    node = entry.at("default")
    nodes = node.items if isinstance(node, Sequence) else [node]
    items = attribute.default if isinstance(attribute.default, tuple) else (attribute.default,)
    allowed = set(attribute.choices)
    for item, place in zip(items, nodes, strict=True):
        if as_listed(item, attribute) not in allowed:
            words = [_word(choice) for choice in attribute.choices]
            message = f"the default {code(_word(item))} is not one of the choices"
            listed = f"the choices are {', '.join(map(code, words[:_MOST_CHOICES_SHOWN]))}"
            problems.add(place, message, suggest(_word(item), words) or listed)


def _word(value: m.Atom) -> str:
    return value if isinstance(value, str) else value_text(value)


def _limits(entry: Entry, type_: m.Type, problems: Problems) -> dict[str, Any]:
    """The bounds, by their keys. Each is read as the numbers that it bounds are."""
    is_list = isinstance(type_, m.ListType)
    element = type_.element if isinstance(type_, m.ListType) else type_
    limits: dict[str, int | float] = {}
    for key in ("minimum", "maximum", "item_minimum", "item_maximum"):
        node, of_items = entry.get(key), key.startswith("item_")
        if node is None or isinstance(type_, m.UnknownType):
            continue
        kind = _INT if is_list and not of_items else element
        if of_items and not (is_list and kind in (_INT, _FLOAT)):
            problems.add(node, f"only a list of ints or floats can have an `{key}`")
        elif kind not in (_INT, _FLOAT):
            problems.add(node, f"only an int, a float or a list can have a `{key}`")
        elif is_list and not of_items and not isinstance(number_in(node), int):
            message = f"the `{key}` of a list bounds its length, so it is a whole number"
            problems.add(node, message, f"`item_{key}` bounds its items")
        elif isinstance(limit := read_atom(node, kind, problems), int | float):
            limits[key] = limit
        elif limit is not None:
            problems.add(node, f"the `{key}` must be finite", "leave it out for no bound")
    for least, most in (("minimum", "maximum"), ("item_minimum", "item_maximum")):
        if limits.get(least, -math.inf) > limits.get(most, math.inf):
            problems.add(entry.at(most), f"the `{most}` is below the `{least}` of {limits[least]}")
            del limits[least], limits[most]
    return limits


def _check_bounds(attribute: m.Parameter, entry: Entry, problems: Problems) -> None:
    default = attribute.default
    if default is None:
        return
    bound = broken_bound(default if isinstance(default, tuple) else (default,), attribute)
    if bound is None:
        return
    limit = f"the {'maximum' if bound.is_upper else 'minimum'} of {bound.limit}"
    if bound.of == "length":
        message = f"the default has {'more' if bound.is_upper else 'fewer'} than {limit} items"
    else:
        subject = "an item of the default" if bound.of == "items" else "the default"
        side = "above" if bound.is_upper else "below"
        message = f"{subject} {value_text(default)} is {side} {limit}"
    problems.add(entry.at("default"), message)


def _check_case(attribute: m.Parameter, entry: Entry, problems: Problems) -> None:
    if not attribute.any_case or isinstance(attribute.type, m.UnknownType):
        return
    if element_dtype(attribute.type) != "string" or "choices" not in entry.nodes:
        problems.add(entry.at("any_case"), "`any_case` is for strings that have `choices`")
    for choice, node in zip(attribute.choices, entry.get("choices", ()), strict=False):
        if (first := as_listed(choice, attribute)) != choice:
            problems.add(node, f"in any letter case, this is the choice {code(_word(first))} again")


def _check_binding(
    attribute: m.Parameter,
    entry: Entry,
    variables: Mapping[str, m.TypeVariable],
    problems: Problems,
) -> None:
    if not attribute.binds or isinstance(attribute.type, m.UnknownType):
        return
    name = code(attribute.binds)
    if attribute.binds not in variables:
        hint = suggest(attribute.binds, variables)
        problems.add(entry.at("binds"), f"`types` has no type variable {name}", hint)
    elif not isinstance(attribute.type, m.DTypeType | m.TensorType | m.SparseType | m.TypeType):
        message = f"an attribute of type {type_text(attribute.type)} cannot set a type variable"
        problems.add(entry.at("binds"), message, "give it `type: dtype`")
    elif allowed := set(map(element_dtype, variables[attribute.binds].allowed)):
        default = attribute.default
        set_by_default = default.dtype if isinstance(default, m.TensorValue) else default
        for key, dtypes in (("default", [set_by_default]), ("choices", attribute.choices)):
            for dtype in dtypes:
                if isinstance(dtype, str) and dtype not in allowed:
                    problems.add(entry.at(key), f"the type variable {name} does not allow {dtype}")
