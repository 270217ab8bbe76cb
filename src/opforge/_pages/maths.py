"""LaTeX as MathML, which browsers draw with no script and no download."""

import functools
import html
import re
from xml.etree.ElementTree import tostring

from opforge._pages.latex import mended

_LONGEST = 4000
FORMULA = re.compile(
    r"""\$\$(?P<display>[^$]{1,2000})\$\$
      | \\\\\[(?P<display_doubled>.{1,2000}?)\\\\\]
      | (?<!\\)\\\[\ (?P<display_square>.{1,2000}?)\ \\\]
      | \$(?![\s{]|\(\w+\)[^$\n]*\$\()(?P<dollar>[^$`]{1,400})(?<![\s\\])\$(?![\w{])
      | (?<![\w$])\$\ (?P<spaced>(?![^$]*\b[a-z]{3,}\ [a-z]{2})[^$`\n]{1,200})\ \$(?![\w{])
      | \\\\\((?P<doubled>.{1,400}?)\\\\\)
      | (?<=\s)\\\\(?P<letter>[A-Za-z])\\\\(?![\w\\])
      | \\\((?P<round>.{1,400}?)\\\)
      | :math:`(?P<role>[^`]{1,2000})`""",
    re.DOTALL | re.VERBOSE,
)
# LaTeX that stands in a sentence with nothing to mark it: `S_{t-1}`, `x \in [0, 1]`.
LOOSE_MATHS = re.compile(
    r"""(?<=\w)(?P<mark>[_^])\{(?P<script>[^{}\n`]{1,40})\}(?![A-Za-z])
      | (?<=\s)(?P<symbol>\\(?:in|circ|times|cdot|[lg]eq?|neq|infty|alpha|beta|epsilon))
        (?![\w\\])""",
    re.VERBOSE,
)
_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
_ARGUMENT = re.compile(r"(\\(?![dt]?frac)[A-Za-z]+|[_^])?(?<!frac)(?<!frac )(?<!\\)\{([^{}]*)\}")
_ESCAPE = re.compile(r"\\(?=[A-Za-z_%&#$ ])")
_STYLE = re.compile(r"\\(?:text|math|operatorname|bold|mbox)\w*")


def formula_html(found: re.Match[str]) -> str:
    """For a match of `FORMULA`."""
    kind = str(found.lastgroup)
    return mathml(found[kind], display=kind.startswith("display"))


def loose_maths_html(found: re.Match[str]) -> str:
    if found["symbol"]:
        return _linear(found["symbol"])
    tag = "sub" if found["mark"] == "_" else "sup"
    return f"<{tag}>{html.escape(found['script'])}</{tag}>"


def mathml(latex: str, *, display: bool) -> str:
    """Unsanitised: `\\href` and `\\style` let anything through. What fails stays text."""
    if converted := _converted(latex, display):
        # A wide formula scrolls in this. By itself it would be centred, and lose its left end.
        return f'<span class="formula">{converted}</span>' if display else converted
    code = f"<code>{html.escape(latex.strip())}</code>"
    return f'<pre class="code">{code}</pre>' if display else code


@functools.lru_cache(maxsize=1024)
def _converted(latex: str, display: bool) -> str:
    from latex2mathml.converter import convert_to_element

    if not 0 < len(latex.strip()) <= _LONGEST:
        return ""
    source = mended(latex)
    if display and re.search(r"\\\\|(?<!\\)&(?!#)", source) and "\\begin" not in source:
        # Browsers break lines only inside a table.
        rows = source.removesuffix("\\\\")
        source = f"\\begin{{array}}{{{'rl' if '&' in rows else 'l'}}}{rows}\\end{{array}}"
    try:
        formula = convert_to_element(source, display="block" if display else "inline")
    except Exception:  # The converter has a dozen exception types, and leaks built-in ones.
        return ""
    for element in formula.iter():
        # It writes symbols as entities, and leaves the backslash in `\text{a\_b}` and `\unknown`.
        element.text = element.text and _ESCAPE.sub("", html.unescape(element.text))
    return tostring(formula, encoding="unicode")


def formulas_as_text(text: str) -> str:
    """For where markup cannot go: `$\\sqrt{x^2}$` becomes `√(x^2)`."""
    if not any(mark in text for mark in ("$", "\\", ":math:")):
        return text
    return FORMULA.sub(lambda found: _linear(mended(found[str(found.lastgroup)])), text)


def _linear(latex: str) -> str:
    latex = latex.replace("&#123;", r"\lbrace ").replace("&#125;", r"\rbrace ")
    latex = re.sub(r"\\(?:begin\{array\}\{\w*\}|(?:begin|end)\{[\w*]*\})|(?<!&)&(?!&)", "", latex)
    before = None
    while before != latex:  # From the innermost braces outwards.
        before = latex
        latex = _FRACTION.sub(lambda part: f"{_grouped(part[1])}/{_grouped(part[2])}", latex)
        if before == latex:
            latex = _ARGUMENT.sub(_argument, latex)
    words = re.sub(r"\\([A-Za-z]+|.)", _symbol, latex, flags=re.DOTALL).split()
    return " ".join(words).replace("{ ", "{")


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"\\?\w+|\([^()]*\)", text) else f"({text})"


def _argument(found: re.Match[str]) -> str:
    command, inside = found[1] or "", found[2]
    if command == "\\sqrt":
        return f"√({inside})"
    if command in ("_", "^"):
        return command + _grouped(inside)
    return inside if _STYLE.fullmatch(command) else f"{command} {inside}" if command else inside


def _symbol(found: re.Match[str]) -> str:
    name = found[1]
    if not name.isalpha():
        return "; " if name == "\\" else " " if name in ",;:! " else name
    if name in ("left", "right", "limits", "big", "Big", "quad", "qquad", "displaystyle"):
        return " " if name.endswith("quad") else ""
    from latex2mathml.symbols_parser import convert_symbol

    code = convert_symbol(found[0])
    return chr(int(code, 16)) if code else name
