"""The `json` target: the catalog, which is a source in turn, and its JSON Schema."""

from collections.abc import Iterator

from opforge._catalog import json_form
from opforge._targets.output import File, TargetOptions
from opforge.model import Catalog


def render(catalog: Catalog, options: TargetOptions) -> Iterator[File]:
    yield File("catalog.json", json_form.encode(catalog))
    yield File("catalog.schema.json", json_form.schema())
