"""Makes Markdown of TensorFlow's docs, which are Markdown but for their doctests."""

import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile

_FENCE = re.compile(r"\s*+(?:`{3,}+(?!.*`)|~{3,})")


def markdown(text: str) -> str:
    if text[:1].isspace():
        text = textwrap.dedent(text)
    if ">>>" in text:
        text = "\n".join(_fence_doctests(iter(text.split("\n"))))
    return text.strip("\n").rstrip()


def _fence_doctests(lines: Iterator[str]) -> Iterator[str]:
    """Markdown would take `>>>` for three levels of quotation."""
    in_fence = False
    for line in lines:
        if _FENCE.match(line):
            in_fence = not in_fence
        if in_fence or not line.lstrip().startswith(">>> "):
            yield line
            continue
        doctest = textwrap.dedent("\n".join([line, *takewhile(str.strip, lines)]))
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", doctest)), default=0))
        yield from (f"{fence}pycon", doctest, fence, "")
