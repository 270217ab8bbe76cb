"""LaTeX as MathML, which browsers draw with no script and no download."""

import html
import re

_LONGEST = 4000


def mathml(latex: str, *, display: bool) -> str:
    """Unsanitised: `\\text` and `\\href` let anything through. What fails stays text."""
    from latex2mathml.converter import convert

    source = latex.strip().replace("||", "\\Vert ")
    if display and re.search(r"\\\\|&", source) and "\\begin" not in source:
        # Browsers break lines only inside a table.
        rows = source.removesuffix("\\\\")
        source = f"\\begin{{array}}{{{'rl' if '&' in rows else 'l'}}}{rows}\\end{{array}}"
    try:
        if 0 < len(source) <= _LONGEST:
            return convert(source, display="block" if display else "inline")
    except Exception:  # The converter has a dozen exception types, and leaks built-in ones.
        pass
    code = f"<code>{html.escape(latex.strip())}</code>"
    return f'<pre class="code">{code}</pre>' if display else code
