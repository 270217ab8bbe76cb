"""The small pieces that findings are worded from."""

import re
from collections.abc import Iterable

_LONGEST = 120
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """A registry's text, with nothing in it that a terminal would obey."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def code(text: str | bytes, *, whole: bool = False) -> str:
    """A name or value in backticks: on one line, with none of its own, and short unless `whole`."""
    # protobuf gives bytes for a string field that is not UTF-8.
    text = text.decode(errors="backslashreplace") if isinstance(text, bytes) else text
    short = text if whole or len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
    if not short.isprintable():
        short = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short)
    return "`{}`".format(short.replace("`", "'") or '""')


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: int, singular: str) -> str:
    return f"{count:,} {singular}" if count == 1 else f"{count:,} {singular}s"


def span(least: int, most: int | None, singular: str) -> str:
    """`1 input`, `2 to 3 inputs`, `at least 1 input`."""
    if most is None:
        return f"at least {counted(least, singular)}" if least else f"any number of {singular}s"
    return counted(most, singular) if least == most else f"{least} to {most} {singular}s"


def capitalised(text: str) -> str:
    """For the start of a sentence. Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    """For the middle of a sentence. A word in capitals, such as ONNX, stays so."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
