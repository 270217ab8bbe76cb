"""The first sentence of a doc, for lists and search results."""

import re

_LONGEST = 160
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)\.(?=\s|$)|<br|```")
_LINK = re.compile(r"\[([^\]]+)\]\((?:https?://|\w+\.md)[^)]*\)")
_TITLE = re.compile(r"(?:\S+ ){1,4}(?:operator|op)\W*", re.IGNORECASE)


def summary(doc: str) -> str:
    """Plain text, but for `backticks`."""
    paragraphs = [" ".join(p.split()) for p in re.split(r"\n\s*\n", doc.strip()[:1500])]
    # "Scale Operator." above the description says nothing that the name does not.
    first = paragraphs[1] if paragraphs[1:] and _TITLE.fullmatch(paragraphs[0]) else paragraphs[0]
    if first.startswith(("$$", "..")):
        first = paragraphs[0]
    text = re.sub(r"\\\\[()]|(?<!\w)\*\*(?=\w)|(?<=\w)\*\*(?!\w)|^#+ ", "", _LINK.sub(r"\1", first))
    if end := _SENTENCE_END.search(text):
        text = text[: end.start()].rstrip() + ("." if end[0] == "." else "")
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rsplit(" ", 1)[0] + "…"
    return text


def without_backticks(text: str) -> str:
    return text.replace("`", "")


def plain_text(doc: str) -> str:
    return without_backticks(doc)
