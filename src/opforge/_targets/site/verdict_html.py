"""A verdict as HTML. A site has many thousands, which a template's macros would make slowly."""

from html import escape

from markupsafe import Markup

from opforge._pages.columns import Span
from opforge._pages.limit_words import Code
from opforge._pages.verdicts import PRESENT, WORDS, Remark, Verdict


def details(verdict: Verdict) -> Markup:
    """Its dtypes, and then its limits, faults and notes."""
    dtypes = f'<p class="taken">{escape(" ".join(verdict.ways))}</p>' if verdict.ways else ""
    remarks = "".join(map(_remark, verdict.remarks))
    return Markup(dtypes + (remarks and f'<ul class="remarks">{remarks}</ul>'))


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


def _remark(remark: Remark) -> str:
    said = "".join(
        f"<code>{escape(piece)}</code>" if isinstance(piece, Code) else escape(piece)
        for piece in remark.phrase
    )
    text = f"<b>{remark.label}</b> {said}".rstrip() if remark.label else ""
    if remark.note:
        text += f"{': ' * bool(text)}<q>{escape(remark.note)}</q>"
    dtypes = f' data-dtypes="{escape(" ".join(remark.dtypes))}"' if remark.dtypes else ""
    return f'<li class="{remark.kind}"{dtypes}>{text}</li>'
