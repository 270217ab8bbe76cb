"""Mends the links of Markdown that was written for a repository's web view, and then copied."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

_CODE_OR_LINK = re.compile(
    r"""^[ \t>]* (?P<fence>`{3,}|~{3,}) [^`\n]* $ (?s:.*?) (?: ^[ \t>]* (?P=fence) | \Z )
      | (?P<ticks>`+) [^`\n]+ (?P=ticks)
      | (?P<before> (?P<image>!\[[^\]\n]*)? \]\(\s*<? | ^[ ]{0,3} \[[^\]^\n]+\]: [ \t]+ <? )
        (?! [A-Za-z][\w+.-]*: | // ) (?P<path>[^\s()<>#]+) (?P<fragment>\#[^\s()<>]*)?
    """,
    re.MULTILINE | re.VERBOSE,
)


class Repository(NamedTuple):
    """`url` shows its root. The `copied` files lie in `folder`, which is relative to the root."""

    url: str
    folder: str
    copied: Collection[str]

    def with_working_links(self, markdown: str) -> str:
        return _CODE_OR_LINK.sub(self._mended, markdown)

    def _mended(self, link: re.Match[str]) -> str:
        # The labels of operators' pages are no files.
        if not link["path"] or link["path"].startswith("l-onnx-"):
            return link[0]
        path = posixpath.normpath(posixpath.join("/", self.folder, link["path"])).lstrip("/")
        folder, name = posixpath.split(path)
        if folder == self.folder and name in self.copied:
            address = name
        else:
            address = f"{self.url.rstrip('/')}/{path}{'?raw=true' if link['image'] else ''}"
        return f"{link['before']}{address}{link['fragment'] or ''}"


def folder_in_repository(folder: Path) -> str:
    """Outside a checkout, the root is taken to be the folder above."""
    checkouts = (root for root in (folder, *folder.parents) if (root / ".git").exists())
    return "/".join(folder.relative_to(next(checkouts, folder.parent)).parts)
