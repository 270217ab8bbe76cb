"""When a size is 0. Most exceptions to the rules for shapes are about empty tensors."""

import functools

from opforge._onnx import dims
from opforge._onnx.dims import Size


def vanishes(size: Size, cause: Size) -> bool:
    """Whether a size is 0 whenever `cause` is."""
    if not isinstance(size, str):
        return size == 0
    return (
        dims.exact_quotient(size, cause) is not None
        or dims.substitute(size, {str(cause): 0}) == 0
        or any(dims.lowest(f) >= 0 and dims.is_at_most(f, cause) for f in dims.factors(size))
    )


@functools.lru_cache(1024)
def needed_names(size: Size) -> frozenset[str]:
    """The names that cannot be 0 if this size is to be positive."""
    names = dims.names(size)
    return frozenset(n for n in names if dims.is_at_most(dims.substitute(size, {n: 0}), 0))


def given_positive(size: Size, names: frozenset[str]) -> Size:
    """Its plainest form where none of these names is 0: `N - 1` for `max(0, N - 1)`."""
    if not isinstance(size, str) or not ("min(" in size or "max(" in size):
        return size
    # A name starts at 0, so with `N + 1` in its place the bounds are those of a positive N.
    plainer: Size = size
    for step in (1, -1):
        plainer = dims.substitute(plainer, {n: dims.add(n, step) for n in names & dims.names(size)})
    return size if plainer is None or len(str(plainer)) >= len(size) else plainer


def at_most_one(size: Size) -> Size:
    """`min(1, size)`, as `min(1, N)` where it is 0 just when N is. Chains of them stay short."""
    for name in needed_names(size):
        is_positive = dims.lowest(dims.substitute(size, {name: dims.add(name, 1)})) >= 1
        if is_positive and dims.substitute(size, {name: 0}) == 0:
            return dims.minimum(1, name)
    return dims.minimum(1, size)


def only_exception(first: Size, second: Size) -> tuple[Size, Size] | None:
    """What two sizes are with some names all 0, if they are equal in every other case."""
    gap = dims.subtract(first, second) if "min(1, " in f"{first}{second}" else None
    names = [n for n in dims.names(gap) if given_positive(gap, frozenset({n})) == 0]
    empty = dict.fromkeys(names, 0)
    return (dims.substitute(first, empty), dims.substitute(second, empty)) if names else None
