"""The docstring of a generated function."""

import textwrap
from collections.abc import Iterator

from opforge import model as m
from opforge._catalog.wording import bounds_text, type_text, types_text, value_text
from opforge._codegen.signature import Option, Signature
from opforge._pages.addresses import with_absolute_links

_WIDTH = 72


def docstring_text(
    domain: m.Domain, name: str, revision: m.Revision, signature: Signature, link: str
) -> str:
    arguments = [_entry(given.name, given.parameter) for given in signature.inputs]
    arguments += [_option(option) for option in signature.options]
    later = revision.results[len(signature.results) :]
    results = [_entry(result.name, result) for result in revision.results]
    if later:
        first = len(signature.results) + 1
        asks = (f"{count} adds `{result.name}`" for count, result in enumerate(later, first))
        arguments.append(_item("_outputs", "", f"How many results to give: {', '.join(asks)}."))
    elif signature.returns == "variadic":
        arguments.append("_outputs: How many results there are, where no argument shows it.")
    variables = [
        _item(variable.name, "", _wrapped(types_text(variable.allowed) or "any"))
        for variable in revision.type_variables
    ]
    version = f"Since opset {revision.since} of {domain.name}.\n" if domain.opsets else ""
    deprecation = f"Deprecated. {revision.lifecycle_note}" * (revision.lifecycle == "deprecated")
    parts = [
        revision.doc.strip() or f"The `{name}` operator.",
        deprecation,
        *_section("Args", arguments),
        *_section("Returns", results),
        *_section("Types", variables),
        f"{version}See {link}",
    ]
    return with_absolute_links("\n\n".join(filter(None, parts)), domain)


def _section(title: str, entries: list[str]) -> Iterator[str]:
    if entries:
        yield "\n".join([f"{title}:", *entries]).replace("\n", "\n    ")


def _item(name: str, facts: str, doc: str) -> str:
    head = f"{name} ({facts})" if facts else name
    return f"{head}: {doc.strip()}".replace("\n", "\n    ") if doc.strip() else head


def _entry(name: str, slot: m.Parameter) -> str:
    facts = [type_text(slot.type)]
    facts += ["variadic"] * bool(slot.many) + ["optional"] * (slot.presence == "optional")
    return _item(name, ", ".join(facts), slot.doc)


def _option(option: Option) -> str:
    attribute = option.parameter
    remarks = [attribute.doc.strip()]
    if attribute.choices:
        choices = ", ".join(value_text(choice, attribute.type) for choice in attribute.choices)
        remarks.append(_wrapped(f"One of {choices}{', in any letter case' * attribute.any_case}."))
    remarks += bounds_text(attribute)
    facts = type_text(attribute.type)
    if option.default is not None:
        facts += f", default {value_text(option.default, attribute.type)}"
    return _item(option.name, facts, "\n".join(filter(None, remarks)))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
