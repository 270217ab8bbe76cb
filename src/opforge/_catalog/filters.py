"""Chooses revisions by their tags and their kernels."""

from collections.abc import Callable, Iterable

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code


def revision_filter(
    catalog: m.Catalog, tags: Iterable[str], providers: Iterable[str]
) -> Callable[[m.Domain, m.Operator, m.Revision], bool]:
    """Passes a revision that has all of the tags, and a kernel of each of the providers."""
    known_tags = {tag for _, op in catalog.operators() for r in op.revisions for tag in r.tags}
    wanted_tags = {_known(tag, known_tags, "tag") for tag in tags}
    known_providers = {kernel.provider for kernel in catalog.kernels}
    wanted_providers = {_known(name, known_providers, "kernel") for name in providers}
    kernels: dict[tuple[str, str], list[m.Kernel]] = {}
    for kernel in catalog.kernels if wanted_providers else ():
        kernels.setdefault((kernel.domain, kernel.operator), []).append(kernel)

    def passes(domain: m.Domain, operator: m.Operator, revision: m.Revision) -> bool:
        own = kernels.get((domain.name, operator.name), ())
        having = {kernel.provider for kernel in own if kernel.implements(revision)}
        return wanted_tags.issubset(revision.tags) and wanted_providers <= having

    return passes


def _known(word: str, known: set[str], noun: str) -> str:
    """Case does not matter, and `CPU` is also ONNX Runtime's `CPUExecutionProvider`."""
    for name in sorted(known, key=lambda name: (name != word, len(name))):
        if word.casefold() in (name.casefold(), name.removesuffix("ExecutionProvider").casefold()):
            return name
    others = f"they have {', '.join(sorted(known))}" if known else f"they list no {noun}s"
    message = f"no operator of these sources has the {noun} {code(word)}"
    raise OpforgeError(Diagnostic(message, hint=suggest(word, known) or others))
