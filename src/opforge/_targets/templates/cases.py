"""Names in another letter case."""

import functools
import re


@functools.lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """`QLinearConv2D` is `Q`, `Linear` and `Conv2D`."""
    words = []
    for run in re.findall(r"[^\W_]+", name.replace("NaN", "Nan")):
        start = 0
        for at in range(1, len(run)):
            if run[at].isupper() and (run[at - 1].islower() or run[at + 1 : at + 2].islower()):
                words.append(run[start:at])
                start = at
        words.append(run[start:])
    return tuple(words)


def snake_case(name: str) -> str:
    """It keeps an underscore at either end, since PyTorch's `add_` is not its `add`."""
    inside = "_".join(_words(name)).lower()
    return "_" * name.startswith("_") + inside + "_" * (name.endswith("_") and bool(inside))


def upper_case(name: str) -> str:
    return snake_case(name).upper()


def kebab_case(name: str) -> str:
    return "-".join(_words(name)).lower()


def pascal_case(name: str) -> str:
    return "".join(word.capitalize() for word in _words(name))


def camel_case(name: str) -> str:
    words = _words(name)
    return "".join([*map(str.lower, words[:1]), *map(str.capitalize, words[1:])])


CASES = {
    "snake": snake_case,
    "upper": upper_case,
    "kebab": kebab_case,
    "pascal": pascal_case,
    "camel": camel_case,
}
