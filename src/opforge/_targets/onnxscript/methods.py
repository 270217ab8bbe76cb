"""The method for one revision: a typed signature, a docstring and one call."""

import math
import textwrap
from collections.abc import Iterator

from opforge import model as m
from opforge._catalog.wording import bounds_text, value_text
from opforge._codegen import python_layout as py
from opforge._codegen.names import Namespace
from opforge._codegen.signature import Input, Option, Signature
from opforge._onnx.attributes import plain_value
from opforge._pages.addresses import official_page, with_absolute_links
from opforge._targets.onnxscript.annotations import SlotTypes, of_attribute

_BODY = py.INDENT * 2


def method(name: str, operator: str, signature: Signature, types: SlotTypes, doc: str) -> str:
    """Indented for its place in a class."""
    names = [each.name for each in signature.inputs] + [each.name for each in signature.options]
    self_ = Namespace(names).fresh("_self" if "self" in names else "self")
    parameters: list[py.Code] = [self_, *(_input(given, types) for given in signature.inputs)]
    if signature.options and not any(given.spread for given in signature.inputs):
        parameters.append("*")
    parameters += map(_option, signature.options)
    returns = types.of_results()
    arguments = [
        py.string(operator),
        *(f"*{given.name}" if given.spread else given.name for given in signature.inputs),
        *(f"{option.name}={option.name}" for option in signature.options),
    ]
    call = py.call(f"{'' if returns == 'None' else 'return '}{self_}._call", *arguments)
    head = py.function_head(name, parameters, returns, indent=py.INDENT)
    return "\n".join([head, py.docstring(doc, _BODY), py.lines(call, _BODY)])


def _input(given: Input, types: SlotTypes) -> str:
    annotated = f"{given.name}: {types.of_input(given.parameter)}"
    if given.spread:
        return f"*{annotated}"
    return f"{annotated} = None" if given.omissible else annotated


def _option(option: Option) -> py.Code:
    annotated = f"{option.name}: {of_attribute(option.parameter)}"
    if option.required:
        return annotated
    default = plain_value(option.parameter.default, option.parameter.type)
    items = default if isinstance(default, tuple) else (default,)
    # Any other default is left to the runtime, and the docstring states it.
    if not all(isinstance(item, int | float | str) for item in items):
        return f"{annotated} | None = None"
    literal = py.tuple_of(map(_literal, items)) if isinstance(default, tuple) else _literal(default)
    return py.enclose(f"{annotated} = ", literal)


def _literal(value: float | str) -> str:
    if isinstance(value, str):
        return py.string(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return value_text(value).replace("e+", "e") if isinstance(value, float) else str(int(value))


def method_doc(domain: m.Domain, operator: str, revision: m.Revision, signature: Signature) -> str:
    title = f"{operator}, version {revision.since} of {domain.name}."
    if page := official_page(domain, operator, revision):
        title += f"\n\n{page}#{operator.lower()}-{revision.since}"
    deprecation = f"Deprecated. {revision.lifecycle_note}" if revision.lifecycle != "active" else ""
    given = [(each.name, each.parameter) for each in signature.inputs]
    given += [(each.name, each.parameter) for each in signature.options]
    results = [(result.name, result) for result in revision.results]
    parts = [
        title,
        deprecation,
        revision.doc,
        _section("Args", given),
        _section("Returns", results),
    ]
    return with_absolute_links("\n\n".join(filter(None, parts)), domain)


def _section(title: str, parameters: list[tuple[str, m.Parameter]]) -> str:
    entries = []
    for name, parameter in parameters:
        remarks = ", ".join(_remarks(parameter))
        entry = f"{name}: ({remarks}) {parameter.doc}" if remarks else f"{name}: {parameter.doc}"
        entries.append(entry.replace("\n", "\n    "))
    return f"{title}:\n" + textwrap.indent("\n".join(entries), py.INDENT) if entries else ""


def _remarks(parameter: m.Parameter) -> Iterator[str]:
    if parameter.many:
        yield "variadic" if parameter.many.homogeneous else "variadic, heterogeneous"
    if parameter.default is not None:
        yield f"default {value_text(parameter.default, parameter.type)}"
    elif parameter.presence == "optional":
        yield "optional"
    if parameter.choices:
        yield f"one of {value_text(parameter.choices, parameter.type)}"
    if parameter.any_case:
        yield "in any letter case"
    yield from (sentence.lower().removesuffix(".") for sentence in bounds_text(parameter))
    yield from (trait for trait in parameter.traits if trait.endswith("differentiable"))
