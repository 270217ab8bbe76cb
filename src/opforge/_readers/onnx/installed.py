"""The standard as the installed onnx has it, for code that builds or moves nodes."""

import functools

import onnx

from opforge import model as m
from opforge._onnx.structure import graph_domain
from opforge._readers import registered
from opforge._readers.onnx import overlay, probe, read_onnx, schemas
from opforge._readers.options import ReadOptions


@functools.cache
def installed_catalog() -> m.Catalog:
    return read_onnx(ReadOptions(), brief=True)


@functools.lru_cache(4096)
def installed_revision(domain: str, name: str, opset: int) -> m.Revision | None:
    """The revision in force in an opset. This takes a hundredth of the whole catalog's time."""
    if (schema := _schema(domain, name, opset)) is None:
        return None
    return overlay.apply(domain, name, schemas.revision(probe.describe(schema), "onnx"))


def last_opset(domain: str, name: str, since: int) -> int | None:
    """The last that has a revision; None if no later revision is installed."""
    last = None
    while (later := _schema(domain, name, last or 2**31 - 1)) and later.since_version > since:
        last = later.since_version - 1
    return last


def _schema(domain: str, name: str, opset: int) -> onnx.defs.OpSchema | None:
    try:
        schema = onnx.defs.get_schema(name, opset, graph_domain(domain))
    except (onnx.defs.SchemaError, TypeError):  # The second for text that is not Unicode.
        return None
    return None if registered.holds(schema) else schema
