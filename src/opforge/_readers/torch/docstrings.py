"""A docstring in reST, with Google's sections, as the Markdown that a catalog holds.

docutils knows neither those sections nor Sphinx's roles, and many of PyTorch's docstrings are not
valid reST. So this goes by indentation, and leaves what it does not know as text.
"""

import re
import textwrap
from collections.abc import Iterator

from opforge._base.roles import TITLED, role_markdown

_Lines = list[str]

_SIGNATURE = re.compile(r"[\w.]+\(.*\)(?:\s*-+>.*)?")
# Left behind where PyTorch forgot to fill a docstring in.
_PLACEHOLDER = re.compile(r" +\{\w+\}")
_DIRECTIVE = re.compile(r"\.\. +([\w-]+) ?::\s*(.*)")
_TARGET = re.compile(r"^ *\.\. _`?([^`:\n]+)`?:\s+(https?://\S+)", re.MULTILINE)
_LIST_SECTION = re.compile(r"(?:Args|Arguments|Parameters|Keyword [Aa]rg\w*|Raises) ?:")
_SECTION = re.compile(r"(?:Examples?|Returns?|Notes?|Shape|Warnings?|See [Aa]lso|Yields) ?::?")
_ENTRY = re.compile(r"([\w*\\, ]+?) ?(\(.*?\))? ?:(?:\s+|$)(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)]|#\.) +")
_RULER = re.compile(r"=+(?: +=+)+")
_UNDERLINE = re.compile(r"([-=~^])\1{3,}")
_INLINE = re.compile(
    r"""``(?P<literal>.+?)``(?!`)
      # A role may have a backtick too many on either side, or escaped ones.
      | (?:(?<!\S)`)?:(?P<role>[\w:]+):\\?`(?P<content>[^`]+?)\\?`(?:`(?=[\s,.]))?
      | `(?P<text>[^`]+)`(?P<link>__?(?!\w))?
      | \b(?P<reference>[A-Za-z][\w-]*)_(?![\w(])
      | (?P<gap>\\\ | (?<=`)\\(?=\w))""",
    re.VERBOSE,
)
_ADMONITIONS = {
    "seealso": "See also",
    "versionadded": "Added in",
    "versionchanged": "Changed in",
    "deprecated": "Deprecated since",
}
_MOST_LEVELS = 12


def to_markdown(docstring: str) -> str:
    """It opens with what the function does. The signature, and any note before that, move down."""
    lines = [line.rstrip() for line in docstring.expandtabs().strip().split("\n")]
    signatures, lines = _split_signatures([x for x in lines if not _PLACEHOLDER.fullmatch(x)])
    targets = {" ".join(name.lower().split()): url for name, url in _TARGET.findall(docstring)}
    blocks = list(_Converter(targets).blocks(lines, 0))
    if not blocks:
        return ""
    first = next((at for at, block in enumerate(blocks) if not block.startswith("> ")), 0)
    start = 0 if blocks[first].startswith(("#", "```")) else first
    ends = (at for at in range(start + 1, len(blocks)) if not _continues(*blocks[at - 1 : at + 1]))
    end = next(ends, len(blocks))
    ordered = [*blocks[start:end], _fenced(signatures, "python"), *blocks[:start], *blocks[end:]]
    return "\n\n".join(filter(None, ordered))


def _continues(before: str, block: str) -> bool:
    """Whether a block belongs to the sentence before it, as a formula and its "where" do."""
    if block.startswith(("#", "> ")):
        return False
    is_part = block[0].islower() or block.startswith(("$$", "|")) or _BULLET.match(block)
    return bool(is_part) or before.endswith((":", ","))


def _split_signatures(lines: _Lines) -> tuple[_Lines, _Lines]:
    """The signatures at the start, each on one line, and the lines after them."""
    signatures, start = [], 0
    for end, line in enumerate(lines, 1):
        text = " ".join(" ".join(lines[start:end]).split())
        if line and text.count("(") > text.count(")"):
            continue
        if not _SIGNATURE.fullmatch(text):
            break
        signatures.append(text.replace("\\*", "*"))
        start = end
    return signatures, lines[start:]


class _Converter:
    def __init__(self, targets: dict[str, str]) -> None:
        self._targets = targets

    def blocks(self, lines: _Lines, level: int) -> Iterator[str]:
        lines = _dedented(lines)
        if level > _MOST_LEVELS:
            yield _fenced(lines, "")
            return
        while lines:
            block, rest = self._block(lines, level + 1)
            if block:
                yield block
            # What is indented for no reason that is known here is read as if it were not.
            quoted, lines = _indented(rest)
            yield from self.blocks(quoted, level + 1) if any(quoted) else ()

    def _text(self, lines: _Lines, level: int) -> str:
        return "\n\n".join(self.blocks(lines, level))

    def _block(self, lines: _Lines, level: int) -> tuple[str, _Lines]:
        """The first block, and the lines after it."""
        first = lines[0]
        body, rest = _indented(lines[1:])
        if directive := _DIRECTIVE.fullmatch(first):
            return self._directive(directive[1].lower(), directive[2], body, level), rest
        if first.startswith(".. ") or first == "..":
            return "", rest
        if _LIST_SECTION.fullmatch(first):
            entries = self._entries(_dedented(body), level)
            return "\n\n".join([f"## {first.rstrip(' :')}", *entries]), rest
        if _SECTION.fullmatch(first):
            title = first.rstrip(" :")
            text = _fenced(body, "python") if first.endswith("::") else self._text(body, level)
            if title.startswith(("Note", "Warning")) and text:
                return _quoted(title, text), rest
            return f"## {title}\n\n{text}".strip(), rest
        if bullet := _BULLET.match(first):
            marker = "- " if first[0] in "-*+" else bullet[0].replace("#", "1").rstrip() + " "
            return _item(
                marker, self._text([first[bullet.end() :], *_dedented(body, keep=True)], level)
            ), rest
        if _RULER.fullmatch(first):
            return self._table(lines)
        if first.startswith((">>>", "+--", "+==")):
            end = next((at for at, line in enumerate(lines) if not line), len(lines))
            return _fenced(lines[:end], "python" if first[0] == ">" else ""), lines[end:]
        if lines[1:] and _UNDERLINE.fullmatch(lines[1]):
            return f"## {self._inline(first)}", lines[2:]
        return self._paragraph(lines)

    def _paragraph(self, lines: _Lines) -> tuple[str, _Lines]:
        def starts_block(at: int) -> bool:
            line = lines[at].lstrip()
            listed = lines[at - 1].endswith(":") and _BULLET.match(line)
            section = _LIST_SECTION.fullmatch(line) or _SECTION.fullmatch(line)
            return bool(listed or section or line.startswith((".. ", ">>>")) or not line)

        ends = (
            at for at in range(1, len(lines)) if starts_block(at) or lines[at - 1].endswith("::")
        )
        end = next(ends, len(lines))
        text = " ".join(line.strip() for line in lines[:end])
        if not text.endswith("::"):
            return self._inline(text), lines[end:]
        literal, rest = _indented(lines[end:])
        return (
            f"{self._inline(text[:-1].removesuffix(' :'))}\n\n{_fenced(literal, '')}".strip(),
            rest,
        )

    def _directive(self, name: str, argument: str, body: _Lines, level: int) -> str:
        body = _dedented(body, keep=True)
        while body and argument.endswith("\\"):
            argument = argument[:-1] + body.pop(0).strip()
        while body and re.match(r" *:[\w-]+:(?: |$)", body[0]):
            body = body[1:]
        if name == "math":
            formulas = re.split(r"\n\s*\n", "\n".join([argument, *body]).strip())
            return "\n\n".join(f"$${_latex(formula)}$$" for formula in formulas if formula)
        if name in ("code", "code-block", "sourcecode"):
            return _fenced(body, argument if argument.isalnum() else "")
        if name in ("function", "method"):
            return f"{_fenced([argument], 'python')}\n\n{self._text(body, level)}".strip()
        if name == "list-table":
            rows = re.split(r"(?m)^\* ", "\n".join(_dedented(body)))[1:]
            return self._rows([re.split(r"(?m)^ *- ", row)[1:] for row in rows])
        if name in ("image", "figure"):
            return ""
        return _quoted(_ADMONITIONS.get(name, name.title()), self._text([argument, *body], level))

    def _entries(self, lines: _Lines, level: int) -> Iterator[str]:
        while lines:
            if entry := _ENTRY.fullmatch(lines[0]):
                body, lines = _indented(lines[1:])
                name = entry[1].replace("\\", "")
                kind = f" {self._inline(entry[2])}" if entry[2] else ""
                text = self._text([entry[3], *_dedented(body, keep=True)], level)
                yield _item("- ", f"`{name}`{kind}: {text}".rstrip())
            else:
                block, lines = self._block(lines, level + 1)
                yield from filter(None, [block])
            lines = _dedented(lines)

    def _table(self, lines: _Lines) -> tuple[str, _Lines]:
        starts = [column.start() for column in re.finditer("=+", lines[0])]
        rows: list[list[str]] = []
        for at, line in enumerate(lines[1:], 2):
            if _RULER.fullmatch(line) and not any(lines[at : at + 1]):
                return self._rows(rows), lines[at:]
            if line and not _RULER.fullmatch(line):
                cells = [line[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]
                if rows and not cells[0].strip():
                    cells = list(map(" ".join, zip(rows.pop(), cells, strict=True)))
                rows.append(cells)
        return self._rows(rows), []

    def _rows(self, rows: list[list[str]]) -> str:
        texts = [[self._inline(" ".join(cell.split())) for cell in row] for row in rows]
        texts[1:1] = [["---"] * len(row) for row in texts[:1]]
        return "\n".join(f"| {' | '.join(c.replace('|', '∣') for c in row)} |" for row in texts)

    def _inline(self, text: str) -> str:
        # Two code spans that touch would read as one with a backtick in it.
        return _INLINE.sub(self._span, text).replace("``", "")

    def _span(self, found: re.Match[str]) -> str:
        if found["gap"]:
            return ""
        if name := found["reference"]:
            # Without a target it is the name of an in-place function.
            return self._link(name) if name.lower() in self._targets else found[0]
        content = (found["literal"] or found["content"] or found["text"]).replace("`", "'")
        if found["role"] == "math" or (found["text"] and re.search(r" \\[a-z]{2,} ", content)):
            # Dollars would read as a shell's `$(`, or as a price, in these places.
            risky = content.startswith(("(", "{")) or found.string[found.end() :][:1].isalnum()
            return f"\\({_latex(content)}\\)" if risky else f"${_latex(content)}$"
        if found["role"]:
            return role_markdown(found["role"], content.strip().removeprefix("\\"))
        if found["link"]:
            return self._link(content)
        content = content if found["literal"] else content.replace("\\ ", "")
        return f"`{content}`" if content.strip() else content

    def _link(self, content: str) -> str:
        titled = TITLED.fullmatch(content)
        title = (titled[1] or titled[2]) if titled else content
        url = titled[2] if titled else self._targets.get(content.lower(), "")
        safe = url.replace("(", "%28").replace(")", "%29").replace(" ", "")
        return f"[{title}]({safe})" if url.startswith("http") else title


def _indented(lines: _Lines) -> tuple[_Lines, _Lines]:
    """Those up to the next line that starts at the margin, and the rest."""
    end = next((at for at, line in enumerate(lines) if line[:1].strip()), len(lines))
    return lines[:end], lines[end:]


def _dedented(lines: _Lines, keep: bool = False) -> _Lines:
    """Without empty lines at the start, unless it is to `keep` them."""
    text = textwrap.dedent("\n".join(lines)).rstrip()
    return (text if keep else text.lstrip("\n")).split("\n") if text else []


def _fenced(lines: _Lines, language: str) -> str:
    text = "\n".join(_dedented(lines)).replace("```", "'''")
    return f"```{language}\n{text}\n```" if text else ""


def _item(marker: str, text: str) -> str:
    return marker + textwrap.indent(text, " " * len(marker)).lstrip()


def _quoted(title: str, text: str) -> str:
    gap = "\n\n" if text.startswith(("```", "- ", "$$", "|")) else " "
    return textwrap.indent(f"**{title}:**{gap}{text}", "> ", lambda line: True)


def _latex(formula: str) -> str:
    """On one line, so without the `%` that ends a line."""
    formula = re.sub(r"(?m)(?<!\\)%$", "", formula)
    # Some docstrings double their braces for a `format` that is never called.
    return re.sub(r"\{\{([^{}]*)\}\}", r"{\1}", " ".join(formula.split()))
