"""The operators that a runtime file lists, as a template gets them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from opforge import model as m
from opforge._base.atomic import resolved
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.phrases import code
from opforge._catalog.conventions import convention_of
from opforge._catalog.runtime_names import spelt
from opforge._catalog.selection import with_whole_standard


class Listed(NamedTuple):
    """`revisions` are in force in some opset in which the runtime takes the operator."""

    domain: m.Domain
    operator: m.Operator
    revisions: tuple[m.Revision, ...]
    supports: tuple[m.Support, ...]


def listed_by(
    name: str, folder: Path, catalog: m.Catalog, skip: Callable[[str, str], object]
) -> tuple[Listed, ...]:
    """Only what is in the catalog comes back, so a template cannot use this to read any file."""
    from opforge._readers.runtimes import read_runtime

    runtime = read_runtime(_located(name, folder), _with_standard(catalog))
    if runtime.operators is None:
        raise OpforgeError(f"{runtime.title} does not show its operators")
    known = {(n, op.name): (domain, op) for domain, op in catalog.operators() for n in domain.names}
    found = []
    for entry in runtime.operators:
        if (entry.domain, entry.name) not in known:
            skip(spelt(entry.domain, entry.name), f"{runtime.name} lists it, but no source has it")
            continue
        domain, operator = known[entry.domain, entry.name]
        if revisions := _revisions(runtime, entry, domain, operator):
            found.append(Listed(domain, operator, revisions, entry.supports))
    return tuple(found)


def _located(name: str, folder: Path) -> str | Path:
    """A file leads from the template folder, or else from where opforge runs."""
    for path in (folder / name, Path(name)):
        if path.is_file():
            if not any(resolved(path).is_relative_to(resolved(top)) for top in (folder, Path())):
                message = f"{code(name)} is outside the template folder and the working directory"
                raise OpforgeError(Diagnostic(message, hint="put a copy beside the template"))
            return path
    if Path(name).exists():
        raise OpforgeError(f"{code(name)} is not a file")
    return name


def _revisions(
    runtime: m.Runtime, entry: m.RuntimeOperator, domain: m.Domain, operator: m.Operator
) -> tuple[m.Revision, ...]:
    loaded = runtime.opset_range(entry.domain)
    in_force = (
        operator.at(opset)
        for opset in domain.opsets or (operator.latest.since,)
        if loaded is None or loaded.first <= opset <= loaded.last
        if any(support.covers(opset) for support in entry.supports)
    )
    return tuple({r.since: r for r in in_force if r and r.lifecycle != "removed"}.values())


def _with_standard(catalog: m.Catalog) -> m.Catalog:
    """A file may name standard operators that this build leaves out."""
    from opforge._readers.onnx.installed import installed_catalog

    is_onnx = any(convention_of(domain).builds_onnx_nodes for domain in catalog.domains)
    return with_whole_standard(catalog, installed_catalog()) if is_onnx else catalog
