"""Docs, code and diffs stay plain text in the doctree until the output format is known.

HTML then comes from the renderers that the site uses, and other formats get ordinary nodes.
"""

import functools
import html
import re
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from opforge._pages import prose
from opforge._pages.drawing import body_drawing
from opforge._pages.highlight import highlight
from opforge._pages.passages import word_diff
from opforge.sphinx._reference import reference_of

# Themes style code by these classes.
_CODE_START = '<div class="highlight-default notranslate"><div class="highlight"><pre>'
_CODE_END = "</pre></div></div>"
_BLOCK_END = re.compile(r"(?:<br>|</(?:div|p|li|t[dh]|title|text|figcaption|mtd)>)(?!\n)")


class Deferred(nodes.General, nodes.Element):
    pass


def doc(text: str, base_url: str) -> list[nodes.Node]:
    return [Deferred(kind="doc", text=text, base_url=base_url)] if text.strip() else []


def code(text: str, language: str) -> nodes.Node:
    return Deferred(kind="code", text=text.rstrip(), language=language)


def body(text: str) -> nodes.Node:
    return Deferred(kind="body", text=text.rstrip())


def diff(old: str, new: str) -> nodes.Node:
    return Deferred(kind="diff", old=old, text=new)


class Resolve(SphinxPostTransform):
    default_priority = 5

    def run(self, **kwargs: Any) -> None:
        reference = reference_of(self.env)
        for node in list(self.document.findall(Deferred)):
            if reference.builder.format == "html":
                node.replace_self(nodes.raw("", _spaced(self._html(node)), format="html"))
            else:
                node.replace_self(_plain(node))

    def _html(self, node: Deferred) -> str:
        if node["kind"] == "doc":
            rendered = prose.to_html(node["text"], node["base_url"])
            rendered = rendered.replace('<pre class="code"><code>', _CODE_START)
            rendered = rendered.replace("</code></pre>", _CODE_END)
            return f'<div class="opforge-doc">{rendered}</div>'
        if node["kind"] == "code":
            return _CODE_START + highlight(node["text"], node["language"]) + _CODE_END
        if node["kind"] == "body":
            link = functools.partial(self._link, node["text"])
            listing = _CODE_START + highlight(node["text"], "onnxtxt", link) + _CODE_END
            return f'<div class="opforge-body">{body_drawing(node["text"], link)}{listing}</div>'
        pieces = [(kind, html.escape(text)) for kind, text in word_diff(node["old"], node["text"])]
        marked = (text if kind == "same" else f"<{kind}>{text}</{kind}>" for kind, text in pieces)
        words = re.sub(r"</del><ins>(?!\s)", "</del> <ins>", "".join(marked))
        return f'<div class="opforge-diff">{words}</div>'

    def _link(self, body_text: str, called: str) -> str | None:
        reference = reference_of(self.env)
        callee = reference.callees.find(called, body_text)
        target = callee and reference.docname(callee.domain.name, callee.operator.name)
        if not callee or not target:
            return None
        page = reference.builder.get_relative_uri(self.env.docname, target)
        if callee.since is None or not callee.domain.opsets:
            return page
        label = reference.label(callee.domain, callee.operator, callee.since)
        return f"{page.partition('#')[0]}#{nodes.make_id(label)}"


def _spaced(markup: str) -> str:
    """Sphinx's search drops the tags, so words that only a block's end parts would run together."""
    return _BLOCK_END.sub("\\g<0>\n", markup)


def _plain(node: Deferred) -> nodes.literal_block:
    text = node["text"]
    if node["kind"] == "diff":
        marks = {"same": "{}", "del": "[-{}-]", "ins": "{{+{}+}}"}
        text = "".join(marks[kind].format(part) for kind, part in word_diff(node["old"], text))
    return nodes.literal_block(text, text, language="text")
