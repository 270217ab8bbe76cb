"""Operators and their parameters, in Markdown."""

import re
from urllib.parse import urljoin

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.wording import bounds_text, noun, type_text, types_text, value_text
from opforge._lsp.analysis.callees import Callee
from opforge._pages.commonmark import normalise
from opforge._pages.page import signature_text

# Code comes first, so that it is passed over.
_MARKUP = re.compile(
    r"(?<![\\`])(?P<ticks>`++)(?s:.{1,5000}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<break><br\s*/?>)|(?P<tag>\\?<)|\]\((?P<link>[^()\s]*)\)"
)


def fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}onnxtxt\n{text}\n{fence}"


def prose(doc: str, base_url: str = "") -> str:
    """A doc with no HTML and no images, and with links to the web alone."""

    def harmless(found: re.Match[str]) -> str:
        if found["link"] is not None:
            url = found["link"] if ":" in found["link"] else urljoin(base_url, found["link"])
            return f"]({url})" if url.startswith(("https://", "http://")) else "]"
        return "  \n" if found["break"] else "\\<" if found["tag"] else found[0]

    return _MARKUP.sub(harmless, normalise(doc.strip())).replace("![", "! [")


def signature(callee: Callee) -> str:
    return signature_text(callee.spelling, callee.revision)


def operator_description(callee: Callee) -> str:
    revision = callee.revision
    attributes = (f"- {code(declaration(a), whole=True)}" for a in revision.attributes)
    types = (
        f"- {code(variable.name)}: {prose(types_text(variable.allowed)) or 'any tensor'}"
        for variable in revision.type_variables
    )
    return _paragraphs(
        fenced(signature(callee)),
        _provenance(callee),
        prose(revision.doc, callee.doc_url),
        _section("Attributes", "\n".join(attributes)),
        _section("Types", "\n".join(types)),
    )


def _provenance(callee: Callee) -> str:
    revision = callee.revision
    if callee.opset is None:
        return "A function of this file."
    text = f"Version {revision.since}, as in opset {callee.opset} of {code(callee.domain)}."
    if revision.lifecycle == "active":
        return text
    return f"{text} **It is {revision.lifecycle}.** {prose(revision.lifecycle_note)}".rstrip()


def declaration(parameter: m.Parameter) -> str:
    """`alpha: float = 0.01`"""
    text = f"{parameter.name}: {type_text(parameter.type)}"
    if parameter.default is not None:
        return f"{text} = {value_text(parameter.default, parameter.type)}"
    return text + " (required)" * (parameter.role == "attribute" and _is_required(parameter))


def _is_required(parameter: m.Parameter) -> bool:
    return parameter.presence == "required"


def parameter_description(callee: Callee, parameter: m.Parameter) -> str:
    optional = "An optional" if not _is_required(parameter) else "A required"
    return _paragraphs(
        fenced(declaration(parameter)),
        f"{optional} {noun(parameter)} of {code(callee.name)}.",
        parameter_doc(callee, parameter),
    )


def parameter_doc(callee: Callee, parameter: m.Parameter) -> str:
    choices = [code(value_text(choice, parameter.type)) for choice in parameter.choices]
    case = ", in any letter case" if parameter.any_case else ""
    is_variable = isinstance(parameter.type, m.VariableType)
    allowed = types_text(callee.revision.allowed_types(parameter)) if is_variable else ""
    return _paragraphs(
        prose(parameter.doc, callee.doc_url),
        f"One of {listed(choices, 'or')}{case}." if choices else "",
        " ".join(bounds_text(parameter)),
        allowed and f"{code(type_text(parameter.type))}: {prose(allowed)}",
    )


def _section(title: str, body: str) -> str:
    return body and f"**{title}**\n\n{body}"


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
