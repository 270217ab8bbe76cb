"""Puts a team's operators into onnx's own registry, and takes them out again."""

import atexit
import os
import threading
from typing import Self

import onnx
from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import code
from opforge._catalog import selection
from opforge._models.register import hooks
from opforge._models.register.schemas import schemas_of
from opforge._readers import registered
from opforge._readers.frameworks import read_framework
from opforge._readers.options import ReadOptions
from opforge._readers.sources import load

_lock = threading.RLock()
_registrations: list["Registration"] = []


class Registration:
    """What one call of `register` added. As a context manager, it ends by undoing that."""

    def __init__(self, catalog: m.Catalog) -> None:
        self.catalog = catalog

    def undo(self) -> None:
        """What other calls have registered stays. Undoing it again does nothing."""
        with _lock:
            if self in _registrations:
                _install([other for other in _registrations if other is not self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def register(*sources: str | os.PathLike[str]) -> Registration:
    """Makes onnx's checker, inference, inliner and reference evaluator know the sources' operators.

    An operator that was registered in this way before gives way to the new one. Raises
    OpforgeError for an unusable source, and then changes nothing.
    """
    if not sources:
        raise OpforgeError("register needs a source, such as a file of operator YAML")
    if not hasattr(onnx.defs.OpSchema, "set_type_and_shape_inference_function"):
        raise OpforgeError(f"register needs onnx 1.19 or later, and this is {onnx.__version__}")
    registration = Registration(_beyond_the_standard(load(*sources)))
    with _lock:
        _install([*_registrations, registration])
    return registration


# onnx 1.19 hangs if the interpreter ends while its registry holds a Python function.
@atexit.register
def unregister() -> None:
    """Undoes every call of `register`."""
    with _lock:
        _install([])


def _beyond_the_standard(catalog: m.Catalog) -> m.Catalog:
    domains = []
    for domain in catalog.domains:
        if domain.backend != "onnx":
            message = f"{code(domain.name)} has operators of {domain.backend}, and not of ONNX"
            raise OpforgeError(message)
        added = (
            replace(op, revisions=tuple(r for r in op.revisions if r.origin != "onnx"))
            for op in domain.operators
        )
        if operators := tuple(operator for operator in added if operator.revisions):
            domains.append(replace(domain, operators=operators))
    sources = tuple(source for source in catalog.sources if source.name != "onnx")
    return replace(catalog, sources=sources, domains=tuple(domains))


def _install(registrations: list[Registration]) -> None:
    """Leaves the registry with exactly these, or else as it was."""
    catalog = m.Catalog()
    for registration in registrations:
        catalog = selection.merge_over(catalog, registration.catalog)
    if catalog != registered.catalog:
        before = registered.catalog
        try:
            _replace_with(catalog)
        except OpforgeError:
            _replace_with(before)
            raise
    _registrations[:] = registrations


def _replace_with(catalog: m.Catalog) -> None:
    hooks.remove()
    for domain, name, since in registered.keys:
        if onnx.defs.has(name, since, domain):
            onnx.defs.deregister_schema(name, since, domain)
    registered.keys.clear()
    registered.catalog = m.Catalog()
    if not catalog.domains:
        return
    whole = selection.merge_over(read_framework("onnx", ReadOptions(), brief=True), catalog)
    hooks.install(catalog, whole)
    for schema in schemas_of(catalog, whole):
        try:
            onnx.defs.register_schema(schema)
        except onnx.defs.SchemaError as error:
            raise OpforgeError(f"onnx refuses {code(schema.name)}: {error}") from None
        registered.keys.add((schema.domain, schema.name, schema.since_version))
    registered.catalog = catalog
