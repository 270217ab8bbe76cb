"""How a declaration spells a size: `K`, `H-k+1`, or with an item of a list, `H//stride[0]`."""

import functools
import re

from opforge._onnx import dims

LEADING = "..."
_ITEM = re.compile(r"(\w+)\s*\[\s*(-?[0-9]{1,9})\s*\]")


@functools.lru_cache(1024)
def expression(stated: str) -> dims.Size:
    """None where the text is no size. An item such as `k[0]` is one name in it."""
    if stated.isidentifier():
        return stated
    return dims.parse(_ITEM.sub(r"'\1[\2]'", stated))


def item_of(name: str) -> tuple[str, int | None]:
    """The attribute and the index in `k[0]`. Any other name has no index."""
    item = _ITEM.fullmatch(name)
    return (item[1], int(item[2])) if item else (name, None)
