"""Located messages, and the one exception that carries them to the user."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from opforge._base.hints import Fixable, Respell
from opforge._base.phrases import inert


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column or 1}" if self.line else self.file


class Diagnostic(NamedTuple):
    message: str
    location: Location | None = None
    severity: Literal["error", "warning"] = "error"
    hint: str = ""
    excerpt: str = ""
    rule: str = ""
    # Just after the last character that it is about, where that is known.
    end: Location | None = None

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        lines = [f"{place}{self.severity}: {self.message}"]
        if self.excerpt:
            lines.append(self.excerpt)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return inert("\n".join(lines))


class OpforgeError(Exception):
    """Input that opforge cannot use. Its text is fit to show to a person as it is."""

    def __init__(self, *problems: str | Diagnostic) -> None:
        super().__init__(*problems)
        self.diagnostics = tuple(Diagnostic(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def error_at(location: Location, message: str, hint: str = "") -> OpforgeError:
    return OpforgeError(Diagnostic(message, location, hint=hint))


def suggest(word: str, known: Iterable[str]) -> str:
    """A "did you mean" for a misspelt word, or "" when nothing is close."""
    import difflib

    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0.7)
    if not close:
        return ""
    meant = by_folded[close[0]]
    return Fixable(f"did you mean `{meant}`?").by(Respell(word, meant))
