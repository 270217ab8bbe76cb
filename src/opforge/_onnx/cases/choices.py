"""The choices that make a case, and the order in which they are explored.

Code that makes a case only asks for one of some options, of which the first is the usual one. So it
is written once, and can be run for the base, for one change at a time, and for combinations.
"""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

_T = TypeVar("_T")

# A `setting` decides what is computed. The others decide on what, and how that is handed over.
Topic = Literal["setting", "dtype", "values", "form"]
# For each choice that is not the usual one, the index of its option.
Plan = Mapping[str, int]

_MOST_PAIRS = 120
_MOST_COMBINATIONS = 60
_SEARCHES_FOR_A_BASE = 200
# Runtimes lack most dtypes, and a case that is refused for its dtype shows nothing else.
_CHANCE_OF_CHANGE: dict[Topic, float] = {"setting": 0.7, "dtype": 0.3, "values": 0.4, "form": 0.3}


class Made(NamedTuple):
    options: Sequence[Any]
    taken: int
    topic: Topic


class Choices:
    """Follows a plan. Where that says nothing it takes the first option, or one by `chance`."""

    def __init__(self, plan: Plan, chance: random.Random | None = None) -> None:
        self._plan, self._chance = plan, chance
        self._asked: Counter[str] = Counter()
        self.made: dict[str, Made] = {}

    def pick(self, name: str, options: Sequence[_T], topic: Topic = "setting") -> _T:
        self._asked[name] += 1
        key = name if self._asked[name] == 1 else f"{name} #{self._asked[name]}"
        taken = self._plan.get(key, 0) % len(options)
        chance = self._chance if key not in self._plan else None
        if chance and chance.random() < _CHANCE_OF_CHANGE[topic]:
            taken = chance.randrange(len(options))
        self.made[key] = Made(options, taken, topic)
        return options[taken]

    @property
    def plan(self) -> dict[str, int]:
        return {key: made.taken for key, made in self.made.items() if made.taken}

    def changes(self) -> list[tuple[str, int]]:
        """Each other option of each choice."""
        return [
            (key, index)
            for key, made in self.made.items()
            for index in range(len(made.options))
            if index != made.taken
        ]


# Gives None where the choices do not fit together. It is told the plan of the base.
Make = Callable[[Choices, Plan], _T | None]


def explore(make: Make[_T], seed: str) -> Iterator[_T]:
    """The base, each change to it, pairs of changes, and random combinations. Some may repeat."""
    chance = random.Random(seed)
    base = _valid_base(make, chance)
    if base is None:
        return
    for choices in _around(base, chance):
        if (made := make(choices, base.plan)) is not None:
            yield made


def near(make: Make[_T], plan: Plan, base: Plan) -> Iterator[_T]:
    """Each change to another plan than the base's."""
    make(centre := Choices(plan), base)
    made = (make(choices, base) for choices in _one_change(centre))
    return (each for each in made if each is not None)


def at_random(make: Make[_T], seed: str) -> Iterator[_T]:
    """Random combinations alone, until very many have not fitted."""
    chance, misses = random.Random(seed), 0
    while misses < _SEARCHES_FOR_A_BASE:
        made = make(Choices({}, chance), {})
        misses = misses + 1 if made is None else 0
        if made is not None:
            yield made


def _valid_base(make: Make[_T], chance: random.Random) -> Choices | None:
    """The usual options, or as near to them as is valid."""
    usual = Choices({})
    if make(usual, {}) is not None:
        return usual
    close = (Choices({key: index}) for key, index in usual.changes())
    far = (Choices({}, chance) for _ in range(_SEARCHES_FOR_A_BASE))
    return next((c for c in itertools.chain(close, far) if make(c, {}) is not None), None)


def _one_change(centre: Choices) -> Iterator[Choices]:
    """Each of these has been made by the time that the next is asked for."""
    seen = {key: set(centre.made) for key in centre.made}
    pending = [(key, centre.plan | {key: index}) for key, index in centre.changes()]
    for first, changed in pending:
        yield (choices := Choices(changed))
        # A change may open further choices, such as whether the input that it adds is constant.
        opened = (change for change in choices.changes() if change[0] not in seen[first])
        pending += [(first, changed | {key: index}) for key, index in opened]
        seen[first].update(choices.made)


def _around(base: Choices, chance: random.Random) -> Iterator[Choices]:
    plan = base.plan
    yield Choices(plan)
    yield from _one_change(base)

    # A flag may count only in one mode, and large values only in a wide dtype.
    settings = [change for change in base.changes() if base.made[change[0]].topic == "setting"]
    pairs = [(a, b) for a, b in itertools.combinations(settings, 2) if a[0] != b[0]]
    pairs = chance.sample(pairs, min(len(pairs), _MOST_PAIRS))
    for pair in [*pairs, *_large_integers(base)]:
        yield Choices(plan | dict(pair))

    for _ in range(min(4 + 2 * len(settings), _MOST_COMBINATIONS)):
        yield Choices({}, chance)


def _large_integers(base: Choices) -> Iterator[tuple[tuple[str, int], tuple[str, int]]]:
    def changes(topic: Topic, *options: str) -> list[tuple[str, int]]:
        made = base.made
        return [
            (key, index)
            for key, index in base.changes()
            if made[key].topic == topic and made[key].options[index] in options
        ]

    wide = changes("dtype", "int32", "int64", "uint32", "uint64")
    of_the_data = [change for change in wide if change[0] == wide[0][0]]
    return itertools.product(of_the_data, changes("values", "large"))
