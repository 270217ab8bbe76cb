"""Reads what a runtime file says of one operator, and holds its names against the catalog."""

import math
from collections.abc import Iterator
from typing import Any

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code, listed
from opforge._catalog.parameters import is_tolerated
from opforge._catalog.runtime_names import ONNXRUNTIME
from opforge._catalog.wording import ROLE_NOUNS, value_text
from opforge._readers import spellings
from opforge._readers.yaml_file import Mapping, Node, Scalar, is_null
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import FLAGS, Entry, number_in

_TENSORS = ("operand", "result")
_ALL = tuple(ROLE_NOUNS)
_VALUES = ("attribute", "operand")


def as_list(value: Any) -> list[Any]:
    """A file may give one item in the place of a list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def read_dtypes(value: Any, problems: Problems) -> tuple[str, ...]:
    dtypes = []
    for scalar in as_list(value):
        try:
            dtypes.append(spellings.dtype(scalar.text))
        except spellings.Misspelt as error:
            problems.add(scalar, error.message, error.hint.partition(", or a type variable")[0])
    return tuple(dict.fromkeys(dtypes))


def read_opsets(value: Any, place: Node, problems: Problems) -> tuple[int | None, int | None]:
    """The oldest and the newest. One number is the newest, and a list of one is that opset."""
    if not isinstance(value, list):
        return None, value
    ends = [end if isinstance(end, int) else None for end in value] or [None]
    first, last = ends[0], ends[-1]
    is_run = first and last and ends == list(range(first, first + len(ends)))
    if len(ends) > 2 and not is_run:
        problems.add(place, "opsets are two numbers", "write the oldest and the newest: `[11, 13]`")
    elif first and last and first > last:
        problems.add(place, f"the oldest opset, {first}, is newer than the newest, {last}")
    return first, last


class OperatorReader:
    """`operator` is None where the catalog does not have it."""

    def __init__(self, operator: m.Operator | None, problems: Problems) -> None:
        self._problems = problems
        self._name = operator.name if operator else ""
        self._revisions = operator.revisions if operator else ()
        # Other releases of ONNX Runtime give its operators other parameters.
        self._is_strict = any(revision.origin != ONNXRUNTIME for revision in self._revisions)

    def supports(self, value: Any) -> tuple[m.Support, ...]:
        entries = [entry for entry in as_list(value) if isinstance(entry, Entry)]
        return tuple(map(self._support, entries)) or (m.Support(),)

    def _support(self, entry: Entry) -> m.Support:
        first, last = read_opsets(entry.get("opsets"), entry.at("opsets"), self._problems)
        faults = (
            m.Fault(
                when=tuple(self._limits(fault)),
                unless=tuple(self._limits(fault.get("unless"))) if fault.get("unless") else (),
                values=fault.get("values", ""),
                outcome=fault.get("outcome", "refused"),
                note=read_note(fault),
                case=fault.get("case", ""),
            )
            for fault in as_list(entry.get("except"))
        )
        limits = tuple(self._limits(entry))
        return m.Support(
            first=first, last=last, limits=limits, faults=tuple(faults), note=read_note(entry)
        )

    def _limits(self, entry: Entry) -> Iterator[m.Limit]:
        for name, value in self._by_parameter(entry, "dtypes"):
            yield m.Limit(kind="dtypes", parameter=name, values=read_dtypes(value, self._problems))
        if same := self._names(entry, "same_dtype", _TENSORS):
            yield m.Limit(kind="same_dtype", values=tuple(same))
        if same := self._names(entry, "same_shape", _TENSORS):
            yield m.Limit(kind="same_shape", values=tuple(same))
        for name, value in self._by_parameter(entry, "ranks"):
            yield m.Limit(kind="ranks", parameter=name, values=tuple(sorted({*as_list(value)})))
        if "max_rank" in entry.values:
            yield m.Limit(kind="max_rank", values=(entry.get("max_rank"),))
        if "max_inputs" in entry.values:
            yield m.Limit(kind="max_inputs", values=(entry.get("max_inputs"),))
        for key, value in entry.get("choices", ()):
            parameters = self._parameters(key, _VALUES)
            choices = tuple(self._choice(scalar, parameters) for scalar in as_list(value))
            yield m.Limit(kind="choices", parameter=key.text, values=choices)
        for key, value in entry.get("bounds", ()):
            if any(map(_holds_words, self._parameters(key, _VALUES))):
                self._problems.add(key, f"{code(key.text)} is not a number", "use `choices`")
            yield m.Limit(kind="bounds", parameter=key.text, bounds=self._bounds(key, value))
        for name in self._names(entry, "constant", _VALUES):
            yield m.Limit(kind="constant", parameter=name)
        for kind in ("absent", "present"):
            yield from (m.Limit(kind=kind, parameter=n) for n in self._names(entry, kind, _ALL))
        if entry.get("static") is True:
            yield m.Limit(kind="static")
        elif entry.get("static"):
            names = self._names(entry, "static", _TENSORS)
            yield from (m.Limit(kind="static", parameter=name) for name in names)

    def _by_parameter(self, entry: Entry, key: str) -> Iterator[tuple[str, Any]]:
        if key in entry.values and not isinstance(entry.at(key), Mapping):
            yield "", entry.get(key)
            return
        variables = [v.name for revision in self._revisions for v in revision.type_variables]
        for name, value in entry.get(key, ()):
            if name.text not in variables:
                self._parameters(name, _TENSORS)
            yield name.text, value

    def _names(self, entry: Entry, key: str, roles: tuple[str, ...]) -> list[str]:
        scalars = as_list(entry.get(key))
        for scalar in scalars:
            self._parameters(scalar, roles)
        return [scalar.text for scalar in scalars]

    def _parameters(self, name: Scalar, roles: tuple[str, ...]) -> list[m.Parameter]:
        """Those of this name, in every version of the operator."""
        everything = (p for r in self._revisions for p in (*r.parameters, *r.results))
        known = [parameter for parameter in everything if parameter.role in roles]
        found = [parameter for parameter in known if parameter.name == name.text]
        if self._is_strict and not found:
            nouns = listed((ROLE_NOUNS[role] for role in roles), "or")
            names = dict.fromkeys(parameter.name for parameter in known)
            hint = suggest(name.text, names) or f"it has {listed(map(code, names))}"
            self._problems.add(name, f"{code(self._name)} has no {nouns} {code(name.text)}", hint)
        return found

    def _choice(self, scalar: Scalar, parameters: list[m.Parameter]) -> m.Atom:
        is_dtype = any(_item_type(parameter) == m.DTypeType() for parameter in parameters)
        # `undefined` is the default of a dtype that may be left out.
        if is_dtype and scalar.text == "undefined":
            return scalar.text
        if is_dtype:
            return next(iter(read_dtypes(scalar, self._problems)), "")
        number = number_in(scalar)
        value: m.Atom = scalar.text if number is None else number
        if any(map(_holds_words, parameters)):
            value = scalar.text
        elif scalar.plain and scalar.text.lower() in FLAGS:
            value = int(FLAGS[scalar.text.lower()])
        elif number is None and parameters:
            self._problems.add(scalar, f"{code(parameters[0].name)} takes numbers, not words")
            return value
        attributes = [p for p in parameters if p.role == "attribute"]
        known = dict.fromkeys(choice for p in attributes for choice in p.choices)
        is_closed = self._is_strict and known and all(p.choices for p in parameters)
        if is_closed and value not in known and not any(is_tolerated(value, p) for p in attributes):
            texts = [choice if isinstance(choice, str) else value_text(choice) for choice in known]
            hint = suggest(scalar.text, texts) or f"its values are {listed(texts)}"
            message = f"{code(parameters[0].name)} has no value {code(scalar.text)}"
            self._problems.add(scalar, message, hint)
        return value

    def _bounds(self, key: Scalar, value: Entry | list[Scalar] | None) -> m.Bounds:
        if isinstance(value, Entry):
            least, most, above, below = (
                self._end(value.get(name)) for name in ("min", "max", "above", "below")
            )
            step = value.get("step")
        elif value is not None and len(value) == 2:
            least, most, above, below, step = *map(self._end, value), None, None, None
        else:
            if value is not None:
                hint = "write the least and the greatest, with `null` for no bound: `[1, null]`"
                self._problems.add(key, f"the bounds of {code(key.text)} are two numbers", hint)
            return m.Bounds()
        if isinstance(least, int | float) and isinstance(most, int | float) and least > most:
            self._problems.add(key, f"the least value, {least}, is above the greatest, {most}")
        return m.Bounds(minimum=least, maximum=most, above=above, below=below, step=step)

    def _end(self, scalar: Scalar | None) -> int | float | str | None:
        if scalar is None or is_null(scalar):
            return None
        if (number := number_in(scalar)) is None:
            self._parameters(scalar, _VALUES)
            return scalar.text
        return None if isinstance(number, float) and not math.isfinite(number) else number


def read_note(entry: Entry) -> str:
    return " ".join(entry.get("note", "").split()).removesuffix(".")


def _item_type(parameter: m.Parameter) -> m.Type:
    return parameter.type.element if isinstance(parameter.type, m.ListType) else parameter.type


def _holds_words(parameter: m.Parameter) -> bool:
    return _item_type(parameter) == m.ScalarType("string")
