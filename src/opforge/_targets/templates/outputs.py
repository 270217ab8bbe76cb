"""Which files a template folder gives, and their names.

A `{{ }}` in a path that names `domain`, `opset`, `operator` or `revision` asks for one file for
each. Its value is made safe as a part of a file's name, and names that then clash are told apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code
from opforge._codegen.names import file_stem
from opforge._targets.templates.folder import ENDING, Folder
from opforge._targets.templates.sandbox import Sandbox

_SUBJECTS = ("domain", "opset", "operator", "revision")
_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}")


class Output(NamedTuple):
    """One file. The fields after `path` are None unless its template's path asks for them."""

    path: str = ""
    domain: m.Domain | None = None
    opset: int | None = None
    operator: m.Operator | None = None
    revision: m.Revision | None = None

    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def key(self, subjects: frozenset[str]) -> tuple[object, ...]:
        """Equal for two outputs that agree in these subjects."""
        return tuple(_text(getattr(self, name)) for name in _SUBJECTS if name in subjects)


class _Segment(NamedTuple):
    """A folder's or a file's name for one output. A mark that tells it apart follows the `stem`."""

    source: str
    position: int
    key: tuple[object, ...]
    stem: str
    tail: str
    # Names that are written out choose first, then those that had no need to be made safe.
    rank: int


class Outputs:
    def __init__(self, folder: Folder, sandbox: Sandbox, catalog: m.Catalog) -> None:
        self._folder, self._sandbox = folder, sandbox
        self._subjects: dict[str, list[frozenset[str]]] = {}
        self.by_source: dict[str, list[Output]] = {}
        parts = _parts(folder, sandbox)
        for source in folder.files:
            if source not in parts:
                self._subjects[source] = [self._named_in(source, s) for s in _segments(source)]
                asked = frozenset().union(*self._subjects[source])
                self.by_source[source] = list(_each(catalog, asked))
        for depth in range(max(map(len, self._subjects.values()), default=0)):
            self._name_level(depth)
        self._require_distinct()

    def of(self, source: str) -> tuple[Output, ...]:
        """The files that a template gives, so that another can list them or link to them."""
        if source not in self.by_source:
            hint = suggest(source, self.by_source)
            message = f"no template {code(source)} of this folder gives a file"
            raise OpforgeError(Diagnostic(message, hint=hint))
        return tuple(self.by_source[source])

    def may_be_left_out(self, source: str) -> bool:
        return bool(self._subjects[source][-1])

    def _named_in(self, source: str, segment: str) -> frozenset[str]:
        plain = _PLACEHOLDER.sub("x", segment)
        if plain in ("", ".", "..") or set(plain) & set("\\:"):
            raise self._error(source, f"{code(plain)} cannot name a file on every system")
        if re.search(r"\{\{|\{%", plain):
            raise self._error(source, "a file's name can hold only whole `{{ }}` expressions")
        found = (self._sandbox.expression(e, source)[1] for e in _PLACEHOLDER.findall(segment))
        return frozenset(_SUBJECTS) & frozenset().union(*found)

    def _name_level(self, depth: int) -> None:
        """Adds one more segment to each path that has it."""
        siblings: dict[str, list[_Segment]] = defaultdict(list)
        for source, outputs in self.by_source.items():
            if depth < len(self._subjects[source]):
                for segment in self._wanted(source, depth):
                    siblings[outputs[segment.position].path].append(segment)
        for parent, segments in siblings.items():
            taken: dict[str, int] = {}
            granted: dict[tuple[object, ...], str] = {}
            for segment in sorted(segments, key=lambda segment: segment.rank):
                if segment.key not in granted:
                    granted[segment.key] = _free_name(segment, taken)
                outputs = self.by_source[segment.source]
                path = f"{parent}/{granted[segment.key]}".lstrip("/")
                outputs[segment.position] = outputs[segment.position]._replace(path=path)

    def _wanted(self, source: str, depth: int) -> Iterator[_Segment]:
        subjects = self._subjects[source][depth]
        lacks_domain = bool(subjects) and not any("domain" in s for s in self._subjects[source])
        *pieces, tail = _PLACEHOLDER.split(_segments(source)[depth])
        owners: dict[tuple[str, str], Output] = {}
        for index, output in enumerate(self.by_source[source]):
            stem, rank = "", int(bool(subjects))
            for before, expression in zip(pieces[::2], pieces[1::2], strict=True):
                value = self._value(source, expression, output)
                stem += before + (safe := file_stem(value))
                rank += safe != value
            if lacks_domain:
                first = owners.setdefault((output.path, stem), output)
                self._require_one_domain(source, first, output)
            yield _Segment(source, index, (stem, tail, output.key(subjects)), stem, tail, rank)

    def _require_distinct(self) -> None:
        """Paths that are written out can still clash, as `a.txt` and `A.txt.jinja` do."""
        sources: dict[str, str] = {}
        for source, outputs in self.by_source.items():
            for output in outputs:
                if (first := sources.setdefault(output.path.casefold(), source)) != source:
                    raise self._error(source, f"it and {code(first)} both give {code(output.path)}")

    def _require_one_domain(self, source: str, first: Output, second: Output) -> None:
        if first.domain and second.domain and first.domain is not second.domain:
            both = f"{code(first.domain.name)} and {code(second.domain.name)}"
            hint = "put `{{domain}}` in its path"
            raise self._error(source, f"the domains {both} would share a file of it", hint)

    def _value(self, source: str, expression: str, output: Output) -> str:
        value = self._sandbox.expression(expression, source)[0](output.variables())
        if not isinstance(value, str | int | m.Domain | m.Operator | m.Revision):
            raise self._error(source, f"a {type(value).__name__} cannot be part of a file's name")
        return _text(value)

    def _error(self, source: str, message: str, hint: str = "") -> OpforgeError:
        return error_at(Location(str(self._folder.files[source])), message, hint)


def _segments(source: str) -> list[str]:
    return source.removesuffix(ENDING).split("/")


def _text(value: object) -> str:
    if isinstance(value, m.Domain | m.Operator):
        return value.name
    return str(value.since if isinstance(value, m.Revision) else value)


def _free_name(segment: _Segment, taken: dict[str, int]) -> str:
    """`taken` counts the tries for each name. One that is written out is never changed."""
    name = wanted = segment.stem + segment.tail
    while segment.rank and name.casefold() in taken:
        tries = taken[wanted.casefold()] = taken[wanted.casefold()] + 1
        name = f"{segment.stem}_{tries if tries > 1 else ''}{segment.tail}"
    taken.setdefault(name.casefold(), 0)
    return name


def _parts(folder: Folder, sandbox: Sandbox) -> set[str]:
    """The templates that only serve others. `__init__.py.jinja` is not one."""
    used = {name for template in folder.templates for name in sandbox.references(template)}
    stems = {name: _segments(name)[-1] for name in folder.templates}
    return {
        name
        for name, stem in stems.items()
        if stem.startswith("_") and (name in used or not set(stem) & set(".{"))
    }


def _each(catalog: m.Catalog, asked: frozenset[str]) -> Iterator[Output]:
    if not asked:
        yield Output()
        return
    for domain in catalog.domains:
        if "opset" in asked:
            for opset in domain.opsets:
                if asked & {"operator", "revision"}:
                    yield from (Output("", domain, opset, *pair) for pair in domain.valid_in(opset))
                else:
                    yield Output("", domain, opset)
        elif "revision" in asked:
            for operator in domain.operators:
                yield from (Output("", domain, None, operator, r) for r in operator.revisions)
        elif "operator" in asked:
            yield from (Output("", domain, None, operator) for operator in domain.operators)
        else:
            yield Output("", domain)
