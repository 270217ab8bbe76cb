"""The catalog: domains of operators, where they came from, and what runs them."""

from collections.abc import Iterator
from typing import Literal

from opforge._base.record import Record
from opforge.model._operators import Operator, Revision, TypeVariable

FORMAT_VERSION = 3
DEFAULT_DOMAIN = "ai.onnx"


class Domain(Record, frozen=True, kw_only=True):
    """A namespace of operators, sorted by name.

    `opsets` lists the versions that it has, ascending; it is empty for a registry without opsets.
    `backend` says what executes its operators. `doc_url` is the address against which relative
    links in its docs resolve. A model may also call it by one of its `aliases`.
    """

    name: str
    backend: Literal["onnx", "tensorflow", "paddle", "torch"]
    opsets: tuple[int, ...] = ()
    operators: tuple[Operator, ...] = ()
    doc: str = ""
    doc_url: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, and then its aliases."""
        return self.name, *self.aliases

    def operator(self, name: str) -> Operator | None:
        """Searches the whole domain; index `operators` yourself for many look-ups."""
        return next((op for op in self.operators if op.name == name), None)

    def valid_in(self, opset: int | None = None) -> Iterator[tuple[Operator, Revision]]:
        """Each operator that a graph may use in an opset, or in the newest, with its revision."""
        for operator in self.operators:
            revision = operator.latest if opset is None else operator.at(opset)
            if revision is not None and revision.lifecycle != "removed":
                yield operator, revision


class Kernel(Record, frozen=True, kw_only=True):
    """A runtime's implementation of the revisions `first` to `last`, for these types.

    Without a `last` it implements the revision `first`, the newest that the runtime knows.
    One that is `live_only` is in the installed framework, but not in its file of definitions.
    """

    domain: str
    operator: str
    provider: str
    first: int
    last: int | None = None
    types: tuple[TypeVariable, ...] = ()
    live_only: bool = False

    def implements(self, revision: Revision) -> bool:
        return self.first <= revision.since <= (self.last or self.first)


class Source(Record, frozen=True, kw_only=True):
    """A registry that went into the catalog: a framework, or a file by its bare name."""

    name: str
    version: str = ""


class Omission(Record, frozen=True, kw_only=True):
    """An operator that a source has and the catalog leaves out."""

    domain: str
    operator: str
    reason: str


class Catalog(Record, frozen=True, kw_only=True):
    """Operators from any number of registries. The first domain is the main one."""

    sources: tuple[Source, ...] = ()
    domains: tuple[Domain, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    omitted: tuple[Omission, ...] = ()

    def domain(self, name: str) -> Domain | None:
        """The domain of this name or alias; "" is ONNX's default domain."""
        return next((d for d in self.domains if (name or DEFAULT_DOMAIN) in d.names), None)

    def operator(self, name: str, domain: str | None = None) -> Operator | None:
        """The operator of this name in a domain, or in the first domain that has one."""
        domains = self.domains if domain is None else filter(None, [self.domain(domain)])
        return next(filter(None, (d.operator(name) for d in domains)), None)

    def operators(self) -> Iterator[tuple[Domain, Operator]]:
        for domain in self.domains:
            for operator in domain.operators:
                yield domain, operator
