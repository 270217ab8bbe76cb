"""Numbers for a model's named sizes. Only a run tells whether they fit together."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from opforge._onnx import dims
from opforge._onnx.value_info import ValueInfo

Sizes = dict[str, int]
_Group = tuple[str, ...]

# Different from each other, so that no mix-up of two axes goes unnoticed.
_SMALL = (2, 3, 5, 4, 7, 6)
_MEDIUM = (2, 13, 10, 15, 9, 12)
# Pictures, sound, and the heads of attention.
_SIDES = (32, 64, 224, 4096)
_WIDTHS = (16, 8, 32, 64, 128, 80, 96, 256)
_MOST_GROUPS = 6
_DRAWS = 60


class Search:
    """`fitting` has what the graph suggests for some names, and `pool` its fixed sizes."""

    def __init__(
        self,
        inputs: Sequence[ValueInfo],
        fixed: Mapping[str, int],
        fitting: Mapping[str, dims.Size],
        pool: Sequence[int],
    ) -> None:
        self._fixed = dict(fixed)
        self._fitting = {name: size for name, size in fitting.items() if name not in fixed}
        places: dict[str, object] = {}
        for info in inputs:
            shape = info.shape or ()
            pattern = tuple(size if isinstance(size, int) else None for size in shape)
            items = [(-1, item) for item in info.items or () if not isinstance(item, float)]
            for axis, size in (*enumerate(shape), *items):
                for name in sorted(dims.names(size) - fixed.keys()):
                    place = "first" if axis == 0 and len(shape) > 1 else name
                    places.setdefault(
                        name, (pattern, axis) if axis > 0 and len(shape) > 2 else place
                    )
        # Each layer's cache may have names of its own, so names in like places go together.
        merged: dict[object, _Group] = {}
        for name, key in places.items():
            merged[key] = (*merged.get(key, ()), name)
        self._singles: list[_Group] = [(name,) for name in places]
        self._groups = list(merged.values())
        self._batch = merged.get("first", ())
        lasts = [info.shape[-1] for info in inputs if info.shape and len(info.shape) > 2]
        self._widths = [group for group in self._groups if any(name in lasts for name in group)]
        self._pool = list(dict.fromkeys(size for size in pool if size > 1))[:12]

    def starts(self) -> Iterator[Sizes]:
        """The most telling first, and then those that more models take."""
        ways = (way for sizes in self._guesses() for way in self._completions(sizes))
        return iter({str(sorted(way.items())): way for way in ways}.values())

    def _guesses(self) -> Iterator[Sizes]:
        groups, one = self._groups, dict.fromkeys(self._batch, 1)
        others = [group for group in groups if group != self._batch][:_MOST_GROUPS]
        for row, parts in itertools.product((_SMALL, _MEDIUM), (self._singles, groups)):
            yield _spread(parts, row)
        # A mask is as long as a cache and the new tokens together.
        sums = [
            _spread(others, [3]) | _spread([a, total], [2, 5])
            for total, a in itertools.permutations(others, 2)
        ]
        for sizes in sums:
            yield sizes | dict.fromkeys(self._batch, 2)
        yield _spread(groups, [4])
        least = [_spread(groups, [1]) | _spread([group], [2]) for group in ((), *others)]
        for size in (*self._pool, *_SIDES):
            yield _spread(groups, [size]) | one
        for size, group in itertools.product(self._pool, groups[:_MOST_GROUPS]):
            yield _spread(groups, _SMALL) | _spread([group], [size])
        yield from (sizes | one for sizes in sums)
        yield from least
        for width, group, sizes in itertools.product(_WIDTHS, self._widths[:2], least):
            yield sizes | _spread([group], [width])
        random, choices = np.random.default_rng(0), [*self._pool, 1, 2, 4, 6, 8, 12]
        for _ in range(_DRAWS):
            yield _spread(self._singles, random.choice(choices, len(self._singles) + 1).tolist())

    def variations(self, start: Sizes, size: int | None) -> Iterator[list[Sizes]]:
        """Ways to give each group this size, or with None another one. Take the first that runs.

        A size may have to stay equal to others, or keep its distance from one.
        """
        free = {name: start[name] for (name,) in self._singles}
        groups = self._singles if len(self._singles) <= _MOST_GROUPS else self._groups
        for group in groups[:_MOST_GROUPS]:
            old = free[group[0]]
            news = [old + 1 + 2 * (old < 8), 2 * old] if size is None else [size] * (size != old)
            ways = []
            for new in news:
                changed = free | dict.fromkeys(group, new)
                ways += [changed, {n: new if value == old else value for n, value in free.items()}]
                ways += [
                    changed | {name: free[name] + new - old for name in other}
                    for other in groups[:_MOST_GROUPS]
                    if other != group and free[other[0]] + new > old
                ]
            whole = (full for way in ways for full in self._completions(way))
            changing = (way for way in whole if way[group[0]] != old)
            yield list({str(sorted(way.items())): way for way in changing}.values())

    def _completions(self, sizes: Sizes) -> Iterator[Sizes]:
        """With what the graph suggests, and then without."""
        sizes = sizes | self._fixed
        suggested = {
            n: dims.evaluate(size, sizes) for n, size in self._fitting.items() if n in sizes
        }
        yield sizes | {name: size for name, size in suggested.items() if size is not None}
        yield sizes


def _spread(groups: Sequence[_Group], row: Sequence[int]) -> Sizes:
    return {name: size for group, size in zip(groups, itertools.cycle(row)) for name in group}
