"""A verdict as HTML. A site has many thousands, which a template's macros would make slowly."""

from html import escape

from markupsafe import Markup

from opforge._pages.addresses import case_stem
from opforge._pages.columns import Span
from opforge._pages.limit_words import Code
from opforge._pages.verdicts import PRESENT, WORDS, Remark, Verdict


def details(verdict: Verdict, root: str = "") -> Markup:
    """Its dtypes, and then its limits, faults and notes."""
    ways = verdict.ways or {}
    spares_some = any(way != "wrong" for way in ways.values())
    named = " ".join(
        f"<b>{escape(dtype)}</b>" if spares_some and way == "wrong" else escape(dtype)
        for dtype, way in ways.items()
    )
    remarks = "".join(_remark(remark, root) for remark in verdict.remarks)
    dtypes = named and f'<p class="taken">{named}</p>'
    return Markup(dtypes + (remarks and f'<ul class="remarks">{remarks}</ul>'))


def fault(remark: Remark) -> Markup:
    """For the page of its case."""
    return details(Verdict("none", remarks=(remark._replace(case="", case_text=""),)))


def cell(spans: list[Span], shown: Span) -> Markup:
    """A cell of the support page, with what support.js needs to pick an opset and a dtype."""
    way = shown.verdict.way
    if len(spans) == 1 and shown.verdict == Verdict(way):
        return Markup(f'<td class="by-{way}"><b class="way">{WORDS[way]}</b></td>')
    content = "".join(_span(span, hidden=span is not shown) for span in spans)
    return Markup(f'<td class="by-{way}">{content}</td>')


def _span(span: Span, *, hidden: bool) -> str:
    verdict = span.verdict
    data = f'data-last="{span.last}" data-way="{verdict.way}"'
    if verdict.ways:
        data += f' data-otherwise="{verdict.otherwise}"'
        for way in (other for other in PRESENT if other != verdict.way):
            if dtypes := [dtype for dtype, its in verdict.ways.items() if its == way]:
                data += f' data-{way}="{escape(" ".join(dtypes))}"'
    word = f'<b class="way">{WORDS[verdict.way]}</b>'
    return f"<div {data}{' hidden' * hidden}>{word}{details(verdict)}</div>"


def _remark(remark: Remark, root: str) -> str:
    said = "".join(
        f"<code>{escape(piece)}</code>" if isinstance(piece, Code) else escape(piece)
        for piece in remark.phrase
    )
    text = f"<b>{remark.label}</b> {said}".rstrip() if remark.label else ""
    if remark.note:
        text += f"{': ' * bool(text)}<q>{escape(remark.note)}</q>"
    if remark.case_text:
        text += f' <a class="case" href="{root}{escape(case_stem(remark))}.html">Failing case</a>'
    elif remark.case:
        text += f' <span class="quiet">Failing case: <code>{escape(remark.case)}</code></span>'
    dtypes = f' data-dtypes="{escape(" ".join(remark.dtypes))}"' if remark.dtypes else ""
    return f'<li class="{remark.kind}"{dtypes}>{text}</li>'
