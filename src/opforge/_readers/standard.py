"""The catalog that a model is held against: the standard, further sources, and ONNX Runtime's."""

import importlib.util
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import onnx
from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._catalog import selection
from opforge._catalog.onnx_names import RUNTIME_ADDITIONS, RUNTIME_DOMAINS
from opforge._onnx import structure as s
from opforge._readers import registered, remembered
from opforge._readers.frameworks import read_framework
from opforge._readers.options import ReadOptions
from opforge._readers.sources import read_sources

# The standard operators that hold subgraphs.
_CONTROL_FLOW = frozenset({"If", "Loop", "Scan", "SequenceMap"})


def catalog_for(root: s.Root, sources: Sequence[str] = (), **options: Any) -> m.Catalog:
    """The standard and `sources`, with ONNX Runtime's operators if the model uses one.

    Takes the options of `load`.
    """
    return with_runtime(load_standard(sources, **options), root, python=options.get("python"))


def load_standard(
    sources: Sequence[str] = (),
    *,
    python: str | None = None,
    import_module: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    **options: Any,
) -> m.Catalog:
    """Takes the options of `load`. While nothing has changed, it gives the same object again.

    A source that holds the standard itself, such as a saved catalog, takes the installed one's
    place.
    """
    # A model may use an operator that pages and bindings hide.
    options.pop("hidden", None)

    def read() -> m.Catalog:
        catalogs = []
        if sources:
            reading = read_sources(
                sources, python=python, hidden=True, update_overlay=True, **options
            )
            catalogs.append(reading.catalog)
        if not any(_has_source(catalog, "onnx") for catalog in catalogs):
            installed = ReadOptions(python=python, modules=tuple(import_module))
            catalogs.insert(0, read_framework("onnx", installed, brief=True))
        if registered.catalog.domains:
            *earlier, last = catalogs
            merged = selection.merge_over(registered.catalog, last)
            # The first domain is the main one, and that is the standard's.
            order = sorted(merged.domains, key=lambda domain: not last.domain(domain.name))
            catalogs = [*earlier, replace(merged, domains=tuple(order))]
        return selection.select_opsets(selection.merge(catalogs), include, exclude)

    # What another interpreter or a user's code gives can change unseen.
    if python or import_module or any(options.values()):
        return read()
    return remembered.read_once(read, sources, (*include, "-x", *exclude))


def with_runtime(
    catalog: m.Catalog, root: s.Root, *, python: str | None = None, checking: bool = False
) -> m.Catalog:
    """Adds the installed ONNX Runtime's operators, if the model uses one that `catalog` lacks.

    The runtime also has a few standard operators in opsets before their first. When `checking`,
    those alone do not count: the model may be meant for any runtime, and then has a mistake.
    """
    if _has_source(catalog, "onnxruntime") or not _uses_runtime(root, catalog, checking):
        return catalog
    return with_installed_runtime(catalog, python)


def with_installed_runtime(catalog: m.Catalog, python: str | None = None) -> m.Catalog:
    """The catalog stays as it is where the interpreter has no ONNX Runtime."""
    is_missing = not python and importlib.util.find_spec("onnxruntime") is None
    if is_missing or _has_source(catalog, "onnxruntime"):
        return catalog

    def extend() -> m.Catalog:
        try:
            return _extended(catalog, read_framework("onnxruntime", ReadOptions(python=python)))
        except OpforgeError:
            # The operators are then unknown, with a hint at `--source`, which gives the reason.
            return catalog

    return remembered.derive_once(extend, catalog, python)


def source_names(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> list[str]:
    """The `sources` of a public function, which takes one or several."""
    several = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [os.fspath(source) for source in several]


def _has_source(catalog: m.Catalog, name: str) -> bool:
    return any(source.name == name for source in catalog.sources)


def _uses_runtime(root: s.Root, catalog: m.Catalog, checking: bool) -> bool:
    local = {s.function_key(function)[:2] for _, function in s.functions_of(root)}
    standard = catalog.domain(m.DEFAULT_DOMAIN)
    plain = {op.name for op in standard.operators} if standard else set()
    plain -= _CONTROL_FLOW | RUNTIME_ADDITIONS
    for _, block in s.blocks_of(root):
        owner = block if isinstance(block, onnx.FunctionProto) else root
        imports = {} if isinstance(owner, onnx.GraphProto) else s.imports_of(owner)
        # The runtime's domains have standard names too, such as Gelu.
        passed_over = plain if imports and RUNTIME_DOMAINS.isdisjoint(imports) else set()
        for domain, name in set(_operators_in(block.node, passed_over)) - local:
            operator = catalog.operator(name, domain)
            is_added = domain == m.DEFAULT_DOMAIN and name in RUNTIME_ADDITIONS
            if operator is None and (is_added or domain in RUNTIME_DOMAINS):
                return True
            is_early = operator and domain in imports and not operator.at(imports[domain])
            if is_added and is_early and not checking:
                return True
    return False


def _operators_in(
    nodes: Iterable[onnx.NodeProto], passed_over: set[str]
) -> Iterator[tuple[str, str]]:
    for node in nodes:
        if node.op_type not in passed_over:
            yield s.domain_name(node.domain), s.text_of(node.op_type)
            for *_, graph in s.subgraphs_of(node):
                yield from _operators_in(graph.node, passed_over)


def _extended(catalog: m.Catalog, runtime: m.Catalog) -> m.Catalog:
    """The user's own description of an operator wins, and so does their choice of opsets."""
    described = {(d.name, op.name) for d, op in catalog.operators() if op.latest.origin != "onnx"}
    chosen = {domain.name: domain.opsets for domain in catalog.domains}
    domains = (
        replace(
            domain,
            opsets=chosen.get(domain.name, domain.opsets),
            operators=tuple(o for o in domain.operators if (domain.name, o.name) not in described),
        )
        for domain in runtime.domains
    )
    return selection.merge([catalog, replace(runtime, domains=tuple(domains))])
