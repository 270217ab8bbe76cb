"""The first sentence of a doc, for lists and search results."""

import functools
import re

from opforge._base.roles import without_roles
from opforge._pages.maths import formulas_as_text

_LONGEST = 160
_SENTENCE_END = re.compile(
    r"(?<!\b[a-z]\.[a-z])(?<!\bal)(?<!\bvs)(?<!\.\.)\.(?=\s|$)(?![^()]{1,60}\))|<br|```"
)
_LINK = re.compile(r"\[([^\]]+)\]\(\s*(?:https?://|\w+\.md)(?:[^()]|\([^()]*\))*\)")
_TITLE = re.compile(r"(?:\S+ ){1,4}(?:operator|op)\W*", re.IGNORECASE)
_MARKS = re.compile(r"""(?<!\w)\*\*(?=\w)|(?<=\w)\*\*(?!\w)|^#+ |\\(?=["'_*])""")


@functools.lru_cache(maxsize=4096)
def summary(doc: str) -> str:
    """Plain text, except for `backticks`, which come in pairs."""
    paragraphs = [" ".join(p.split()) for p in re.split(r"\n\s*\n", doc.strip()[:1500])]
    # "Scale Operator." above the description says nothing that the name does not.
    first = paragraphs[1] if paragraphs[1:] and _TITLE.fullmatch(paragraphs[0]) else paragraphs[0]
    if first.startswith(("$$", "..")):
        first = paragraphs[0]
    elif first is paragraphs[0] and first.count("(") > first.count(")") and first[-1].isalpha():
        # TensorFlow splits a doc after its first line, even within a sentence.
        first = " ".join(paragraphs[:2])
    text = _without_markup(first)
    if end := _SENTENCE_END.search(text):
        text = text[: end.start()].rstrip() + ("." if end[0] == "." else "")
    text = text.replace("``", "`")
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rsplit(" ", 1)[0] + "…"
    if text.count("`") % 2:
        # Code that was cut short is closed, and a stray backtick dropped.
        text = f"{text}`" if text.endswith("…") else "".join(text.rsplit("`", 1))
    return text


def _without_markup(text: str) -> str:
    text = formulas_as_text(without_roles(_LINK.sub(r"\1", text)))
    return _MARKS.sub("", text) if "**" in text or "\\" in text or text[:1] == "#" else text


def without_backticks(text: str) -> str:
    return text.replace("`", "")


def plain_text(doc: str) -> str:
    """A whole doc as words to search, and to quote from."""
    unfenced = re.sub(r"```\w*|<br ?/?>|\.\. +[\w-]+::", " ", doc)
    return without_backticks(_without_markup(unfenced))
