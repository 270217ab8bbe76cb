"""What the languages have in common."""

import re
import unicodedata
from collections.abc import Iterable

# A registry's own line breaks are kept where a line is not far too long.
_WIDTH, _TOO_LONG = 92, 120


def ascii_identifier(name: str) -> str:
    """C++ compilers differ on letters of other scripts, and Rust warns of those that look alike."""
    if not name.isascii():
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        name = "".join(c if c.isascii() else f"u{ord(c):x}" for c in letters)
    word = re.sub(r"[\W_]+", "_", name)
    return "unnamed" if not word.strip("_") else f"_{word}" if word[0].isdigit() else word


def comment_lines(text: str) -> list[str]:
    """Wrapped, with nothing in them that ends a line or hides from a reader."""
    lines = []
    for line in text.replace("\r\n", "\n").strip().expandtabs(4).split("\n"):
        if not line.isprintable():
            line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        line, start = line.rstrip(), 0
        wraps = len(line) > _TOO_LONG and not line.startswith(("    ", "|"))
        while wraps and len(line) - start > _WIDTH:
            end = line.rfind(" ", start + 1, start + _WIDTH + 1)
            end = end if end > 0 else line.find(" ", start + 1)
            if end < 0:
                break
            lines.append(line[start:end].rstrip())
            start = end + 1
        lines.append(line[start:])
    return lines


def marked(lines: Iterable[str], mark: str) -> str:
    return "\n".join(f"{mark} {line}" if line else mark for line in lines)


def bracketed(items: Iterable[str | None], brackets: str) -> str | None:
    listed = list(items)
    return None if None in listed else f"{brackets[0]}{', '.join(map(str, listed))}{brackets[1]}"
