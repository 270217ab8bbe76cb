"""Sphinx's roles, such as :attr:`x`, which the docs of several frameworks use."""

import re

TITLED = re.compile(r"(.*?)\s*<([^<>]+)>", re.DOTALL)
_ROLE = re.compile(
    r"""(?<![\w`]):(?:py:|cpp:|c:)?
        (attr|class|code|const|data|doc|exc|file|func|literal|meth|mod|obj|ref|samp|term)
        :\ ?`([^`]+)`""",
    re.VERBOSE,
)


def role_markdown(role: str, content: str) -> str:
    """What Sphinx would show, without the link."""
    titled = None if role in ("code", "literal", "samp") else TITLED.fullmatch(content)
    title = (titled[1] or titled[2]) if titled else content
    if role in ("ref", "doc", "term"):
        return title if titled else re.sub(r"[-_]", " ", title.rpartition("/")[2])
    if title.startswith("~") and role != "code":
        title = title.rpartition(".")[2].lstrip("~")
    return f"`{title}`" if title else ""


def without_roles(text: str) -> str:
    """Leaves `:math:` for whatever draws formulas."""
    return _ROLE.sub(lambda found: role_markdown(found[1], found[2]), text) if "`" in text else text
