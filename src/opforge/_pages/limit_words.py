"""A runtime's limits in words. They hold users' text, so they are pieces and never markup."""

from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.wording import FAULT_VALUES, dtype_order, value_text


class Code(str):
    """A piece that is a name or a value."""


Phrase = tuple[str, ...]

_DTYPES = tuple(dtype.name for dtype in DTYPES)
_STATES = {"constant": "a constant", "absent": "left out", "present": "given"}
_BOUNDS = {"minimum": "at least", "above": "above", "maximum": "at most", "below": "below"}


def limit_phrase(limit: m.Limit) -> Phrase:
    """What holds of a node that keeps the limit: `mode` is `"nearest"` or `"linear"`."""
    name, values = Code(limit.parameter), limit.values
    match limit.kind:
        case "dtypes":
            dtypes = sorted(map(str, values), key=dtype_order)
            return name or "the dtype", " is ", *_codes(dtypes, "or")
        case "same_dtype" | "same_shape":
            return *_codes(map(str, values), "and"), f" have one {limit.kind.partition('_')[2]}"
        case "ranks":
            subject = (name, " has rank ") if name else ("the rank is ",)
            return *subject, *joined([(str(rank),) for rank in values], "or")
        case "max_rank":
            return (f"no rank is above {_number(limit)}",)
        case "max_inputs":
            return (f"the number of inputs is at most {_number(limit)}",)
        case "choices":
            texts = (str(value) if value in _DTYPES else value_text(value) for value in values)
            return name, " is ", *_codes(texts, "or")
        case "bounds":
            return name, " is ", *joined(list(_bounds(limit.bounds or m.Bounds())), "and")
        case "static":
            return ("the sizes of ", name, " are fixed") if name else ("all sizes are fixed",)
    return name, f" is {_STATES[limit.kind]}"


def fault_phrase(when: Iterable[m.Limit], unless: Iterable[m.Limit], values: str) -> Phrase:
    """Which nodes a fault strikes."""
    clauses: list[Phrase] = [(f"for {FAULT_VALUES[values]}",)] if values else []
    for word, limits in (("where ", when), ("unless ", unless)):
        if phrases := [limit_phrase(limit) for limit in limits]:
            clauses.append((word, *joined(phrases, "and")))
    pieces = [piece for clause in clauses for piece in (", ", *clause)]
    return tuple(pieces[1:]) or ("for every node",)


def joined(phrases: list[Phrase], word: str) -> Phrase:
    pieces: list[str] = []
    for at, phrase in enumerate(phrases):
        if at:
            pieces.append(f" {word} " if at == len(phrases) - 1 else ", ")
        pieces += phrase
    return tuple(pieces)


def _codes(texts: Iterable[str], word: str) -> Phrase:
    return joined([(Code(text),) for text in texts], word) or ("nothing",)


def _number(limit: m.Limit) -> str:
    return " ".join(map(value_text, limit.values))


def _bounds(bounds: m.Bounds) -> Iterator[Phrase]:
    for field, words in _BOUNDS.items():
        if (bound := getattr(bounds, field)) is not None:
            yield f"{words} ", Code(bound if isinstance(bound, str) else value_text(bound))
    if bounds.step:
        yield (f"in steps of {bounds.step}",)
