"""The `json` target: the catalog, which is a source in turn, and its JSON Schema."""

from collections.abc import Iterator

from opforge._targets.output import File, TargetOptions
from opforge.model import Catalog, _json


def render(catalog: Catalog, options: TargetOptions) -> Iterator[File]:
    yield File("catalog.json", _json.encode(catalog))
    yield File("catalog.schema.json", _json.schema())
