"""Reads a team's own operators from YAML. docs/own-operators.md describes the format."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._readers import yaml_file
from opforge._readers.own import layout
from opforge._readers.own.body_texts import WrittenBody as WrittenBody
from opforge._readers.own.body_texts import body_scalars, named_files, read_bodies
from opforge._readers.own.body_texts import named_file as named_file
from opforge._readers.own.domains import Declaration, aliases_of, gather
from opforge._readers.own.revisions import read_revision
from opforge._readers.yaml_file import Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry

_SUFFIXES = (".yaml", ".yml")


def read_file(path: Path, data: bytes, bodies: list[WrittenBody] | None = None) -> m.Catalog:
    """Adds the bodies that it meets to `bodies`, so that they can be checked with other sources."""
    reading = _Reading(bodies)
    reading.add_file(path, data, _portable(path.name))
    return reading.catalog(_portable(path.name))


def read_folder(
    path: Path, bodies: list[WrittenBody] | None = None, unsaved: dict[Path, bytes] | None = None
) -> m.Catalog:
    """Every YAML file in the folder and below it, except hidden ones.

    `unsaved` has the files that an editor holds another text of.
    """
    reading = _Reading(bodies)
    for file in yaml_files(path):
        data = unsaved.get(file) if unsaved else None
        reading.add_file(file, data, _portable(file.relative_to(path).as_posix()))
    return reading.catalog(_portable(path.resolve().name))


def locate(path: Path) -> dict[tuple[str, str, int], Location]:
    """Where a sound file or folder names each version: by domain, operator and `since`."""
    found = map(outline, yaml_files(path) if path.is_dir() else [path])
    return {key: place for each in found for key, place in each.places.items()}


class Outline(NamedTuple):
    """What a file declares, as far as that can be read. `places` are those of its versions."""

    catalog: m.Catalog
    places: dict[tuple[str, str, int], Location]
    bodies: list[tuple[Scalar, m.Revision]]


def outline(file: Path, data: bytes | None = None) -> Outline:
    """For an editor, in which a file has mistakes most of the time. Bodies are not parsed."""
    ignored, declarations, bodies = Problems(), [], []
    for document in _documents(file, data, ignored):
        for entry in document.get("operators", ()):
            revision = read_revision(entry, file.name, ignored)
            if "body" in entry.nodes:
                bodies += [(scalar, revision) for scalar in body_scalars(entry.nodes["body"])]
            if "name" in entry.values and not entry.faulty & {"name", "since"}:
                name = entry.get("name")
                declarations.append(Declaration(_domain_name(document), name, revision, entry))
    places = {
        (d.domain, d.name, d.revision.since): d.entry.at("name").location for d in declarations
    }
    return Outline(m.Catalog(domains=gather(declarations, {}, ignored)), places, bodies)


def body_files(file: Path, data: bytes | None = None) -> dict[Path, Location]:
    """The files that a YAML file names as bodies, each with a place where it does."""
    try:
        data = files.read_bytes(file, limits.YAML_BYTES) if data is None else data
        # Most files name none, and need not be parsed.
        if ".onnxtxt" not in files.decode(data, "", errors="replace").lower():
            return {}
        documents = _documents(file, data, Problems())
        entries = (entry for document in documents for entry in document.get("operators", ()))
        named = (named_files(entry.nodes["body"]) for entry in entries if "body" in entry.nodes)
        return {path: scalar.location for pairs in named for path, scalar in pairs}
    except OpforgeError:
        return {}


class _Reading:
    def __init__(self, bodies: list[WrittenBody] | None) -> None:
        self._bodies = [] if bodies is None else bodies
        self._problems = Problems()
        self._declarations: list[Declaration] = []
        self._docs: dict[str, str] = {}
        self._headers: list[tuple[str, Entry]] = []

    def add_file(self, path: Path, data: bytes | None, origin: str) -> None:
        for document in _documents(path, data, self._problems):
            self._headers.append((_domain_name(document), document))
            if doc := document.get("doc", "").strip():
                self._docs.setdefault(_domain_name(document), doc)
            for entry in document.get("operators", ()):
                self._add_operator(document, entry, origin)

    def _add_operator(self, document: Entry, entry: Entry, origin: str) -> None:
        domain = None if "domain" in document.faulty else _domain_name(document)
        revision = read_revision(entry, origin, self._problems)
        if "body" in entry.values:
            # Only a body needs onnx, which is slow to import.
            from opforge._readers.own.bodies import check_body

            written = read_bodies(entry, revision, self._problems)
            for each in written:
                check_body(each.scalar, entry, domain, revision, self._problems)
            revision = replace(revision, bodies=tuple(each.body for each in written))
            self._bodies += written
        if not entry.faulty & {"name", "since"}:
            self._declarations.append(Declaration(domain or "", entry.get("name"), revision, entry))

    def catalog(self, name: str) -> m.Catalog:
        domains = gather(self._declarations, self._docs, self._problems)
        aliases = aliases_of(self._headers, self._problems)
        domains = tuple(replace(d, aliases=aliases.get(d.name, ())) for d in domains)
        self._problems.raise_any()
        return m.Catalog(sources=(m.Source(name=name),), domains=domains)


def _documents(path: Path, data: bytes | None, problems: Problems) -> Iterable[Entry]:
    try:
        data = files.read_bytes(path, limits.YAML_BYTES) if data is None else data
        roots, duplicates = yaml_file.load_all(path, data)
    except OpforgeError as error:
        problems.extend(*error.diagnostics)
        return []
    problems.extend(*duplicates)
    return filter(None, [layout.FILE.read(root, "an operator file", problems) for root in roots])


def _domain_name(document: Entry) -> str:
    return document.get("domain") or m.DEFAULT_DOMAIN


def yaml_files(folder: Path) -> list[Path]:
    files = sorted(_walk(folder), key=Path.as_posix)
    if not files:
        hint = "a folder is read as a team's own operators; name any other source by its file"
        raise error_at(Location(str(folder)), "this folder holds no .yaml or .yml file", hint)
    return files


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error_at(Location(str(error.filename)), f"cannot read it: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if not name.startswith(".") and name.lower().endswith(_SUFFIXES):
                yield Path(parent, name)


def _portable(file_name: str) -> str:
    """The same text in every locale, and one that JSON can hold."""
    return os.fsencode(file_name).decode("utf-8", "replace")
