"""Mends the links of Markdown that was written for a repository's web view."""

import posixpath
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from sphinx.application import Sphinx

_ONNX_REPOSITORY = "https://github.com/onnx/onnx/blob/main/"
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
    folder: str = ""
    copied: Collection[str] = ()

    def with_working_links(self, markdown: str, wanted: Callable[[str], bool]) -> str:
        """Mends the links whose paths are `wanted`."""

        def replacement(link: re.Match[str]) -> str:
            return self._mended(link) if link["path"] and wanted(link["path"]) else link[0]

        return _CODE_OR_LINK.sub(replacement, markdown)

    def _mended(self, link: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join("/", self.folder, link["path"])).lstrip("/")
        folder, name = posixpath.split(path)
        if folder == self.folder and name in self.copied:
            address = name
        else:
            address = f"{self.url.rstrip('/')}/{path}{'?raw=true' if link['image'] else ''}"
        return f"{link['before']}{address}{link['fragment'] or ''}"


def in_onnx_layout(app: Sphinx) -> bool:
    return Path(app.confdir).resolve().parts[-2:] == ("docsgen", "source")


def repository_url(app: Sphinx) -> str:
    url: str | None = app.config.onnx_repo_url
    return _ONNX_REPOSITORY if url is None and in_onnx_layout(app) else url or ""


def is_file_link(path: str) -> bool:
    """The labels of operators' pages are written like paths."""
    return not path.startswith("l-onnx-")


def mend_own_page(app: Sphinx, docname: str, source: list[str]) -> None:
    """In the project's own Markdown, a path from the root that is not the project's."""

    def is_foreign(path: str) -> bool:
        known = path[1:] in app.env.found_docs or Path(app.srcdir, path.lstrip("/")).exists()
        return path.startswith("/") and not known

    if (url := repository_url(app)) and Path(app.env.doc2path(docname)).suffix == ".md":
        source[0] = Repository(url).with_working_links(source[0], is_foreign)


def folder_in_repository(folder: Path) -> str:
    """Outside a checkout, the root is taken to be the folder above."""
    checkouts = (root for root in (folder, *folder.parents) if (root / ".git").exists())
    return "/".join(folder.relative_to(next(checkouts, folder.parent)).parts)
