"""In-place and out variants: those that `autogen` asks for, and which operator each belongs to."""

import re
import string
from collections.abc import Iterable

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.schemas import aliases_of, innermost, is_out, is_written
from opforge._readers.torch.parser import Schema

# A variant that writes to a given tensor has no use for these four, which say how to make one.
_TENSOR_OPTIONS = ["dtype", "layout", "device", "pin_memory"]
_IN_PLACE_DUNDER = re.compile(r"__i([a-z]+)__")


def generated(base: Schema, name: str) -> Schema:
    """The schema that PyTorch's build derives for a name in the `autogen` of `base`."""
    base_name, _, overload = name.partition(".")
    if not (overload == "out" or overload.endswith("_out")):
        parameters, results = _functional(base)
    elif _stem(base.base_name) != base.base_name:
        parameters, results = _out_from_in_place(base)
    else:
        parameters, results = _out_from_results(base)
    return Schema(base.namespace, base_name, overload, tuple(parameters), tuple(results))


_Parts = tuple[Iterable[m.Parameter], Iterable[m.Parameter]]


def _functional(base: Schema) -> _Parts:
    """It returns new values in place of those that the base changes."""
    returned = [aliases_of(result) for result in base.results]
    changed = [p for p in base.parameters if is_written(p) and aliases_of(p) not in returned]
    further = (m.Parameter(name=f"{p.name}_out", role="result", type=p.type) for p in changed)
    return map(_plain, _inputs(base)), [*map(_plain, base.results), *further]


def _out_from_in_place(base: Schema) -> _Parts:
    outs = [replace(p, name="out", keyword_only=True) for p in base.parameters if p.name == "self"]
    return [*(_plain(p) if p.name == "self" else p for p in base.parameters), *outs], base.results


def _out_from_results(base: Schema) -> _Parts:
    used = {name for p in base.parameters for alias in aliases_of(p) for name in alias.sets}
    letters = [letter for letter in string.ascii_lowercase if letter not in used]
    only_tensors = all(result.type == m.TensorType() for result in base.results)
    outs, results = [], []
    for at, result in enumerate(base.results):
        if innermost(result.type) != m.TensorType():
            results.append(result)
            continue
        alias = m.Alias(sets=(letters[at] if at < len(letters) else f"a{at}",), writes=True)
        place = {"element_alias" if isinstance(result.type, m.ListType) else "alias": alias}
        name = "out" if len(base.results) == 1 else f"out{at}"
        outs.append(replace(result, name=name, role="operand", keyword_only=True, **place))
        results += [replace(result, name="", alias=alias)] if only_tensors else []
    mutable = any(map(is_written, base.parameters))
    return [*(base.parameters if mutable else _inputs(base)), *outs], results


def _plain(parameter: m.Parameter) -> m.Parameter:
    return replace(parameter, alias=None, element_alias=None)


def _inputs(schema: Schema) -> list[m.Parameter]:
    """The parameters that all variants of an operator share."""
    parameters = [parameter for parameter in schema.parameters if not is_out(parameter)]
    names = [parameter.name if parameter.keyword_only else "" for parameter in parameters]
    size = len(_TENSOR_OPTIONS)
    for at in range(len(names)):
        if names[at : at + size] == _TENSOR_OPTIONS:
            return parameters[:at] + parameters[at + size :]
    return parameters


def _stem(name: str) -> str:
    """Without what marks it as in-place: `add` for `add_`, and `__and__` for `__iand__`."""
    if dunder := _IN_PLACE_DUNDER.fullmatch(name):
        return f"__{dunder[1]}__"
    return name if name.endswith("__") else name.removesuffix("_")


def functional_forms(schemas: Iterable[Schema]) -> dict[tuple[str, str], str]:
    """For each operator that changes an argument, by namespace and name: the one that does not."""
    functional: dict[object, str] = {}
    changing = {}
    for schema in schemas:
        stem = _stem(schema.base_name).removesuffix("_functional")
        # What `dropout` calls `input` is `self` in `dropout_`.
        inputs = (("self" if p.name == "input" else p.name, p.type) for p in _inputs(schema))
        key = schema.namespace, stem, tuple(inputs)
        if any(map(is_written, schema.parameters)):
            changing[schema.namespace, schema.name] = key
        else:
            functional.setdefault(key, schema.name)
    return {name: functional[key] for name, key in changing.items() if key in functional}
