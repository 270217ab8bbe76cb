"""Fills the two configured folders: a stub for each page, and a repository's Markdown."""

import contextlib
import hashlib
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from sphinx.application import Sphinx
from sphinx.util import logging

from opforge import __version__
from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import OpforgeError
from opforge._build.writer import Writer
from opforge._catalog.selection import keep_opsets
from opforge._readers.sources import load
from opforge.sphinx import _links as links
from opforge.sphinx._reference import Reference, register

# The files of ONNX's docs folder that are generated, or are not for readers.
NOT_COPIED = [
    *(
        f"{name}{part}.md"
        for name in ("Changelog", "Operators", "TestCoverage")
        for part in ("", "-ml")
    ),
    *("CIPipelines.md", "CONTRIBUTING.md", "Relicensing.md"),
]


@contextlib.contextmanager
def _stopping_on_mistakes() -> Iterator[None]:
    """Sphinx answers any exception with a traceback and a request to report a bug."""
    try:
        yield
    except OpforgeError as error:
        logging.getLogger(__name__).error("opforge: %s", error)
        raise SystemExit(2) from None


@_stopping_on_mistakes()
def pages_folder(app: Sphinx) -> str:
    """As a prefix of document names."""
    sources = Path(app.srcdir).resolve()
    folder = Path(sources, app.config.onnx_doc_folder).resolve()
    if sources not in folder.parents:
        raise OpforgeError(f"onnx_doc_folder must be a folder inside {sources}, not {folder}")
    return folder.relative_to(sources).as_posix()


@_stopping_on_mistakes()
def write_pages(app: Sphinx) -> None:
    reference = Reference(_catalog(app), pages_folder(app), app.builder)
    register(app.env, reference)
    _write(Path(app.srcdir, reference.folder), "sphinx", _stubs(reference))


def _catalog(app: Sphinx) -> m.Catalog:
    sources, options = app.config.opforge_sources, app.config.opforge_options
    known = [name for name in inspect.signature(load).parameters if name != "sources"]
    if unknown := sorted(set(options) - set(known)):
        raise OpforgeError(f"opforge_options has no `{unknown[0]}`; it takes {', '.join(known)}")
    with contextlib.chdir(app.confdir):
        catalog = load(*([sources] if isinstance(sources, str) else sources), **options)
    limits = {name or m.DEFAULT_DOMAIN: n for name, n in (app.config.max_opsets or {}).items()}
    return keep_opsets(catalog, lambda domain, opset: opset <= (limits.get(domain.name) or opset))


def _stubs(reference: Reference) -> Iterator[tuple[str, str]]:
    """A stub holds a digest of its page's content, so Sphinx rereads just the pages that change."""
    catalog = reference.catalog
    # The page of a name with overloads also shows the variants that have other names.
    overloaded = [domain for domain in catalog.domains if reference.overloads.families(domain)]
    everywhere = _digest(
        __version__, catalog.kernels, catalog.runtimes, reference.stems, overloaded
    )
    digests = []
    for stem, (domain, operator) in zip(reference.stems, reference.operators, strict=True):
        digests.append(_digest(everywhere, operator, domain.opsets, domain.doc_url, domain.aliases))
        yield f"{stem}.rst", f".. opforge-page:: {digests[-1]}\n"
    domains = [(domain.name, domain.doc) for domain in catalog.domains]
    yield "index.rst", f".. opforge-index:: {_digest(digests, domains)}\n"


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]


@_stopping_on_mistakes()
def copy_markdown(app: Sphinx) -> None:
    here, source = Path(app.confdir).resolve(), app.config.onnx_md_source
    if source is None and links.in_onnx_layout(app):
        source = "../.."
    if source is None:
        return
    if not (here / source).is_dir():
        raise OpforgeError(f"onnx_md_source is not a folder: {here / source}")
    pages = sorted((here / source).glob("*.md"))
    wanted = (f for f in pages if not any(map(f.match, app.config.onnx_md_exclude)))
    copies = {file.name: files.decode(files.read_bytes(file), str(file)) for file in wanted}
    if url := links.repository_url(app):
        folder = links.folder_in_repository((here / source).resolve())
        mended = links.Repository(url, folder, set(copies)).with_working_links
        copies = {name: mended(text, links.is_file_link) for name, text in copies.items()}
    _write(Path(app.srcdir, app.config.onnx_md_folder), "markdown", copies.items())


def _write(folder: Path, name: str, files: Iterable[tuple[str, str | bytes]]) -> None:
    with Writer(folder) as writer:
        writer.begin(name)
        for path, content in files:
            writer.add(name, path, content)
        writer.finish()
