"""The catalog: domains of operators, where they came from, and what runs them."""

from collections.abc import Iterator

from opforge._base.record import Record
from opforge.model._domains import Domain
from opforge.model._operators import Operator, Revision, TypeVariable
from opforge.model._runtimes import Runtime

FORMAT_VERSION = 3
DEFAULT_DOMAIN = "ai.onnx"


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
    """An operator that a source has and the catalog leaves out.

    One that saved graphs hold keeps its `definition`, so that it can still be compared.
    """

    domain: str
    operator: str
    reason: str
    definition: Operator | None = None


class Catalog(Record, frozen=True, kw_only=True):
    """Operators from any number of registries. The first domain is the main one."""

    sources: tuple[Source, ...] = ()
    domains: tuple[Domain, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    omitted: tuple[Omission, ...] = ()
    runtimes: tuple[Runtime, ...] = ()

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
