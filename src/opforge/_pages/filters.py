"""Chooses revisions by their tags, and by the runtimes or devices that have or lack them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code
from opforge._pages.columns import Column, Columns
from opforge._pages.kernels import Kernels
from opforge._pages.verdicts import PRESENT, Verdict


class Chosen(NamedTuple):
    """`verdicts` are by the key of each runtime or device that was asked about."""

    domain: m.Domain
    operator: m.Operator
    revision: m.Revision
    verdicts: dict[str, Verdict]


class Filter:
    """Passes a revision with all of `tags`, that all of `having` have and all of `lacking` lack.

    The runtimes or devices in `shown` only give their verdicts.
    """

    def __init__(
        self,
        catalog: m.Catalog,
        tags: Iterable[str],
        having: Iterable[str | m.Runtime],
        lacking: Iterable[str | m.Runtime],
        shown: Iterable[str | m.Runtime],
    ) -> None:
        self._catalog, self._columns = catalog, Columns(catalog, Kernels(catalog))
        known = {tag for _, op in catalog.operators() for r in op.revisions for tag in r.tags}
        self._tags = {_known(tag, {name: [name] for name in known}, "tag") for tag in tags}
        self._having, self._lacking = self._named(having), self._named(lacking)
        self.shown = list({c.key: c for c in (*self._lacking, *self._named(shown))}.values())
        self._asked = [*self._having, *self.shown]

    def _named(self, words: Iterable[str | m.Runtime]) -> list[Column]:
        providers = map(self._columns.provider, {k.provider for k in self._catalog.kernels})
        columns = {column.key: column for column in (*providers, *self._columns.runtimes)}
        names = {key: list(_spellings(column)) for key, column in columns.items()}
        return [
            columns[_known(word, names, "kernel")]
            if isinstance(word, str)
            else self._columns.runtimes[self._catalog.runtimes.index(word)]
            for word in words
        ]

    def revisions(self, *, all_versions: bool) -> Iterator[Chosen]:
        for domain in self._catalog.domains:
            # A runtime would lack every operator that has changed since its newest opset.
            lasts = (self._columns.newest_opset(c, domain) for c in self._asked if c.runtime)
            newest = min(filter(None, lasts), default=None)
            providers = self._columns.kernels.providers(domain)
            keys = {*providers, *(column.key for column in self._columns.of(domain))}
            if any(column.key not in keys for column in self._asked):
                continue
            for operator in domain.operators:
                current = (newest and operator.at(newest)) or operator.latest
                for revision in operator.revisions if all_versions else [current]:
                    if self._tags.issubset(revision.tags):
                        chosen = self._judged(domain, operator, revision, newest)
                        if self._passes(chosen):
                            yield chosen

    def _judged(
        self, domain: m.Domain, operator: m.Operator, revision: m.Revision, opset: int | None
    ) -> Chosen:
        verdicts = {}
        cells = self._columns.spans(self._asked, domain, operator, revision)
        for column, spans in zip(self._asked, cells, strict=True):
            begun = [span for span in spans if opset is None or span.first <= opset]
            verdicts[column.key] = (begun or spans[:1])[-1].verdict
        return Chosen(domain, operator, revision, verdicts)

    def _passes(self, chosen: Chosen) -> bool:
        present = {key for key, verdict in chosen.verdicts.items() if verdict.way in PRESENT}
        is_gone = chosen.revision.lifecycle == "removed"
        return all(column.key in present for column in self._having) and not any(
            is_gone or column.key in present for column in self._lacking
        )


def _spellings(column: Column) -> Iterator[str]:
    """`CPU` is also `CPUExecutionProvider`, and `onnxruntime-1.15` is release 1.15.1."""
    yield from (column.key, column.key.removesuffix("ExecutionProvider"))
    numbers = column.version.split(".") if column.runtime and column.version else []
    yield from (f"{column.name}-{'.'.join(numbers[: n + 1])}" for n in range(len(numbers)))


def _known(word: str, known: dict[str, list[str]], noun: str) -> str:
    """The key that a word spells. Case does not matter."""
    for name in sorted(known, key=lambda name: (name != word, len(name), name)):
        if word.casefold() in map(str.casefold, known[name]):
            return name
    others = f"they have {', '.join(sorted(known))}" if known else f"they list no {noun}s"
    message = f"no operator of these sources has the {noun} {code(word)}"
    raise OpforgeError(Diagnostic(message, hint=suggest(word, known) or others))
