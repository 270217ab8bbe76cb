"""What an editor has declared that it understands. It gets nothing else."""

import re
from typing import Any

from lsprotocol import types
from markdown_it import MarkdownIt

_PARSER = MarkdownIt()
_BREAKS = {"softbreak": " ", "hardbreak": "\n"}


class Client:
    def __init__(self, capabilities: types.ClientCapabilities) -> None:
        self._capabilities = capabilities

    def declares(self, path: str) -> Any:
        """A capability under `textDocument`, or an empty tuple."""
        found: Any = self._capabilities.text_document
        for name in path.split("."):
            found = found and getattr(found, name)
        return found or ()

    def prose(self, markdown: str, formats: str) -> types.MarkupContent | None:
        """`formats` is the capability that lists what the editor shows in this place."""
        if not markdown:
            return None
        if types.MarkupKind.Markdown in self.declares(formats):
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        return types.MarkupContent(types.MarkupKind.PlainText, _plain(markdown))

    def doc(self, markdown: str, formats: str) -> types.MarkupContent | str | None:
        """An editor that lists no formats may know only strings."""
        content = self.prose(markdown, formats)
        return content if content is None or self.declares(formats) else content.value


def _plain(markdown: str) -> str:
    parts = []
    for block in _PARSER.parse(markdown):
        if block.type == "list_item_open":
            parts.append("- ")
        elif block.children is not None:
            parts += (_BREAKS.get(token.type, token.content) for token in block.children)
        elif block.nesting <= 0:
            is_item = block.type == "list_item_close" or block.hidden
            parts.append(block.content + ("" if block.hidden else "\n" if is_item else "\n\n"))
    return re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip()
