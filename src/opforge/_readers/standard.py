"""The catalog that models are held against: the standard operators and any further sources."""

from collections.abc import Sequence
from typing import Any

from opforge import model as m
from opforge._catalog import selection
from opforge._readers.options import ReadOptions
from opforge._readers.sources import read_framework, read_sources


def load_standard(
    sources: Sequence[str] = (),
    *,
    python: str | None = None,
    import_module: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    **options: Any,
) -> m.Catalog:
    """Takes the options of `load`.

    A source that holds the standard itself, such as a saved catalog, takes the installed one's
    place.
    """
    catalogs = []
    if sources:
        # A model may use an operator that pages and bindings hide.
        options["hidden"] = True
        catalogs.append(
            read_sources(sources, python=python, update_overlay=True, **options).catalog
        )
    if not any(source.name == "onnx" for catalog in catalogs for source in catalog.sources):
        reading = ReadOptions(python=python, modules=tuple(import_module))
        catalogs.insert(0, read_framework("onnx", reading, brief=True))
    return selection.select_opsets(selection.merge(catalogs), include, exclude)
