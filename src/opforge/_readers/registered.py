"""What `opforge.register` has put into onnx's registry in this process.

The readers of that registry pass those schemas over, since this catalog says more of them.
"""

from typing import Any

from opforge import model as m

catalog = m.Catalog()
# Each schema's domain as a node spells it, its name, and its first opset.
keys: set[tuple[str, str, int]] = set()


def holds(schema: Any) -> bool:
    return bool(keys) and (schema.domain, schema.name, schema.since_version) in keys
