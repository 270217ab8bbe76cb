"""A registry's docs as safe HTML. What is not clearly markup stays text."""

import functools
import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urljoin

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from opforge._pages.commonmark import normalise
from opforge._pages.highlight import highlight
from opforge._pages.maths import FORMULA, LOOSE_MATHS, formula_html, loose_maths_html, mathml

# One line with nothing that Markdown, maths or a URL could start with.
_PLAIN = re.compile(r"(?!\d+[.)] )[A-Za-z0-9(\"'](?:[^\n`*_<>&$\\\[{~:\0]|:(?!//)|(?<=\w)_(?=\w))*")
_WEB_LINK = re.compile(r"(?:https?://[^\s/]|mailto:\S)", re.IGNORECASE)
_SPEC_LINK = re.compile(r"[\w./-]+\.md(?:#[\w-]*)?")
_BARE_URL = re.compile(r"(https?://[\w.-]+(?:[^\s<>\"'()\[\]]|\([\w.,%-]*\))*(?<![.,;:!?]))")
# Stars that multiply, or stand for the rest of a name, and the underscores at the ends of a name.
_NOT_EMPHASIS = re.compile(
    r"""(?<=[\w)\]}])\*{1,2}(?=[\w(\[{-]) | (?<=_)\*(?!\*) | (?<=['"])\*(?=\w+['"])
      | (?<!\w)_(?![A-Za-z][A-Za-z ,'\n-]*[A-Za-z.]_(?![\w(]))_*""",
    re.VERBOSE,
)
# A backtick that was never closed, so the next one opens code of its own.
_UNCLOSED = re.compile(r"(?<!`)`(?![\s`])[^`]*\s`[\w\[][^`]*(?<!\s)`(?![\w`])")
_EQUATION = re.compile(r"[\w.'*]+(?:[\[({][^=]*[\])}])?(?:, \w+)* *(?:<-|:=|[-+*/]?=) |\$\$")
_PAIRED_TAG = re.compile(r"<(b|i|em|strong|sub|sup|code|tt)>")
# A line shorter than this, next word included, was ended on purpose and not by wrapping.
_SHORT_LINE = 56

_MATHML = """math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder
    munderover mtable mtr mtd mstyle mpadded mphantom menclose"""
_HTML = """p br hr a b i em strong s sub sup code tt pre span ul ol li blockquote h4 h5 h6 table
    thead tbody tr th td"""
_MATHML_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy fence form accent
    lspace rspace width linethickness minsize maxsize movablelimits columnalign"""
_SANITISER = nh3.Cleaner(
    tags={*_MATHML.split(), *_HTML.split()},
    attributes={
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
        "a": {"href"},
        "span": {"class"},
        "ol": {"start"},
        "pre": {"class"},
    },
    url_schemes={"http", "https", "mailto"},
)


@functools.lru_cache(maxsize=4096)
def to_html(doc: str, base_url: str = "") -> str:
    """Relative links to Markdown files resolve against `base_url`, or else stay text."""
    if not doc.strip():
        return ""
    if _PLAIN.fullmatch(doc):
        return f"<p>{html.escape(doc, quote=False)}</p>"
    return _SANITISER.clean(_markdown(base_url).render(normalise(doc))).strip()


class _Markdown(MarkdownIt):
    base_url = ""

    def normalizeLink(self, url: str) -> str:
        if self.base_url and _SPEC_LINK.fullmatch(url):
            url = urljoin(self.base_url, url)
        return super().normalizeLink(url)

    def validateLink(self, url: str) -> bool:
        # `x[i](y)` is far more often an expression than a link.
        return bool(_WEB_LINK.match(url))


@functools.cache
def _markdown(base_url: str) -> MarkdownIt:
    parser = _Markdown("commonmark")
    parser.enable("table").disable(["html_block", "reference", "entity"])
    parser.base_url = base_url if _WEB_LINK.match(base_url) else ""
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.inline.ruler.before("escape", "loose_maths", _loose_maths)
    parser.inline.ruler.before("escape", "literal", _literal)
    parser.inline.ruler.before("backticks", "stray_backtick", _stray_backtick)
    parser.core.ruler.before("inline", "layout", _layout)
    parser.core.ruler.push("tags_and_urls", _tags_and_urls)
    parser.add_render_rule("fence", _render_code)
    parser.add_render_rule("code_block", _render_code)
    parser.add_render_rule("code_inline", _render_inline_code)
    parser.add_render_rule("image", _render_image)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    found = state.src[state.pos] in "$\\:" and FORMULA.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("html_block", "", 0).content = formula_html(found)
    state.pos = found.end()
    return True


def _loose_maths(state: StateInline, silent: bool) -> bool:
    found = state.src[state.pos] in "_^\\" and LOOSE_MATHS.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("html_block", "", 0).content = loose_maths_html(found)
    state.pos = found.end()
    return True


def _literal(state: StateInline, silent: bool) -> bool:
    """Keeps the marks in `a*b + c*d`, `keys_*` and `_name`, and a doubled backslash."""
    product = _NOT_EMPHASIS.match(state.src, state.pos) if state.src[state.pos] in "*_" else None
    text = product[0] if product else "\\\\" if state.src.startswith("\\\\", state.pos) else ""
    if not silent:
        state.pending += text
    state.pos += len(text)
    return bool(text)


def _stray_backtick(state: StateInline, silent: bool) -> bool:
    """Paired with the next, it would turn the rest of the paragraph inside out."""
    if not _UNCLOSED.match(state.src, state.pos, state.posMax):
        return False
    state.pending += "" if silent else "`"
    state.pos += 1
    return True


def _layout(state: StateCore) -> None:
    """Puts a doc's headings below the page's own, and keeps line breaks made on purpose."""
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(max(int(token.tag[1]) + 2, 4), 6)}"
        elif token.type == "inline" and "\n" in token.content:
            lines = [line.strip() for line in token.content.split("\n")]
            for at, following in enumerate(lines[1:]):
                if _breaks_on_purpose(lines[at], following):
                    lines[at] = lines[at].removesuffix(" \\") + "  "
            token.content = "\n".join(lines)


def _breaks_on_purpose(line: str, following: str) -> bool:
    short = len(line) + len(following.partition(" ")[0]) < _SHORT_LINE
    mid_sentence = line[-1:].islower() and not following[:1].isupper() and "=" not in line
    # Prose that wraps just before `axis = 1` has not come to an end.
    ends = _EQUATION.match(line) or line.endswith((":", "."))
    equations = bool(ends and _EQUATION.match(following))
    return line.endswith("\\") or equations or (short and not mid_sentence)


def _tags_and_urls(state: StateCore) -> None:
    for token in state.tokens:
        if token.children:
            token.children = list(_inline(token.children))


def _inline(tokens: list[Token]) -> Iterator[Token]:
    tags = {token.content for token in tokens if token.type == "html_inline"}
    paired = {tag for tag in tags if _PAIRED_TAG.fullmatch(tag) and f"</{tag[1:]}" in tags}
    in_link = False
    for token in tokens:
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type == "html_inline":
            yield _raw(_tag(token.content, paired))
        elif token.type == "text" and not in_link and "://" in token.content:
            parts = _BARE_URL.split(token.content)
            yield _raw(
                "".join(_link(p, p) if i % 2 else html.escape(p) for i, p in enumerate(parts))
            )
        else:
            yield token


def _raw(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)


def _link(url: str, text: str) -> str:
    return f'<a href="{html.escape(url)}">{html.escape(text)}</a>'


def _tag(tag: str, paired: set[str]) -> str:
    """Lets the few harmless tags through. The `<T>` of `Tensor<T>` is text."""
    if re.fullmatch(r"<br\s*/?>", tag) or tag.replace("/", "") in paired:
        return tag
    if image := re.match(r"""<img\b[^>]*\bsrc=["'](https?://[^"']+)""", tag):
        return _link(image[1], "Figure")
    return html.escape(tag)


def _render_image(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    # A link, because pages load nothing from elsewhere.
    return _link(str(tokens[at].attrs["src"]), tokens[at].content or "Figure")


def _render_code(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    language, code = tokens[at].info.strip().lower(), textwrap.dedent(tokens[at].content).rstrip()
    if language == "math":
        return mathml(code, display=True)
    if not language and "\\\\(" in code:
        return f'<pre class="code"><code>{_with_formulas(code)}</code></pre>\n'
    return f'<pre class="code"><code>{highlight(code, language)}</code></pre>\n'


def _render_inline_code(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return f"<code>{_with_formulas(tokens[at].content)}</code>"


def _with_formulas(code: str) -> str:
    """TensorFlow's manual draws a formula in doubled brackets even inside code."""
    parts = re.split(r"\\\\\((.+?)\\\\\)", code)
    return "".join(
        mathml(p, display=False) if i % 2 else html.escape(p) for i, p in enumerate(parts)
    )


def sentence_html(sentence: str) -> str:
    """A plain sentence in which only `backticks` are markup."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(sentence, quote=False))
