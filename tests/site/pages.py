"""Reads generated HTML the way a link checker does."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import opforge
from opforge._build import pipeline
from opforge._targets.output import TargetOptions


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.ids, self.addresses, self.tags, self._text = [], [], [], []
        self.feed(html)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        self.ids += [attributes["id"]] if "id" in attributes else []
        self.addresses += [attributes[key] for key in ("href", "src") if key in attributes]

    def handle_data(self, data):
        if self.lasttag != "script":
            self._text.append(data)


def write_site(folder, *sources):
    pipeline.build(opforge.load(*sources), folder / "out", ["site"], TargetOptions())
    return folder / "out/site"


def read(file):
    return Document(file.read_text("utf-8"))


def broken_links(site):
    documents = {file.resolve(): read(file) for file in site.rglob("*.html")}
    assert documents
    broken = []
    for file, document in documents.items():
        assert len(document.ids) == len(set(document.ids)), file
        for address in document.addresses:
            parts = urlsplit(address)
            if parts.scheme in ("http", "https", "mailto"):
                continue
            target = (file.parent / unquote(parts.path)).resolve() if parts.path else file
            inside = target.is_relative_to(site.resolve()) and target.is_file()
            if not inside or (parts.fragment and parts.fragment not in documents[target].ids):
                broken.append((file.name, address))
    return broken
