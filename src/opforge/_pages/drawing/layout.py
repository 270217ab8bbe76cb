"""Puts boxes in rows, so that every value flows down.

General layout libraries route each edge by itself. Here all users of a value share one trunk, and
operands arrive from left to right in their order, which is what keeps a large body readable.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple

from opforge._pages.drawing.parts import Box

_BOX_GAP, _WIRE_GAP, _ROW_GAP, _PORT_GAP, _MARGIN = 14, 10, 26, 20, 4
_SWEEPS = 4


@dataclass(eq=False)
class Place:
    """A box, or the point where a value's trunk passes a row. `x` and `y` are its centre."""

    box: Box | None
    width: float = 0
    height: float = 0
    row: int = 0
    x: float = 0
    y: float = 0
    above: list["Wire"] = field(default_factory=list)
    below: list["Wire"] = field(default_factory=list)


class Wire(NamedTuple):
    """From one row to the next. The ports are offsets from the centres of its ends."""

    value: str
    start: Place
    start_port: float
    end: Place
    end_port: float
    captured: bool


class Layout(NamedTuple):
    rows: list[list[Place]]
    row_heights: list[float]
    width: float
    height: float


def lay_out(boxes: Sequence[Box], sizes: Sequence[tuple[float, float]]) -> Layout:
    places = [Place(box, *size) for box, size in zip(boxes, sizes, strict=True)]
    uses = _uses(places)
    _choose_rows(places, uses)
    rows: list[list[Place]] = [[] for _ in range(max(place.row for place in places) + 1)]
    for place in (*places, *_connect(uses)):
        rows[place.row].append(place)
    rows = _untangled(rows)
    _straighten(rows)
    everything = [place for row in rows for place in row]
    left = min(place.x - place.width / 2 for place in everything) - _MARGIN
    heights = [max((place.height for place in row), default=0) for row in rows]
    top: float = _MARGIN
    for row, height in zip(rows, heights, strict=True):
        # Wires that travel far sideways need more room to be told apart.
        reach = max((abs(w.start.x + left - w.end.x) for p in row for w in p.above), default=None)
        top += 0 if reach is None else _ROW_GAP + min(reach / 12, _ROW_GAP)
        for place in row:
            place.x, place.y = place.x - left, top + height / 2
        top += height
    width = max(place.x + place.width / 2 for place in everything) + _MARGIN
    return Layout(rows, heights, width, top + _MARGIN)


def _uses(places: list[Place]) -> list[Wire]:
    """Straight from the box that gives a value to each that takes it, across any rows."""
    givers: dict[str, tuple[Place, float]] = {}
    uses = []
    for place in places:
        assert place.box is not None
        taken = (*place.box.takes, *place.box.captures)
        for at, value in enumerate(taken):
            if value in givers:
                port = _port(place, at, len(taken))
                uses.append(Wire(value, *givers[value], place, port, at >= len(place.box.takes)))
        for at, value in enumerate(place.box.gives):
            givers[value] = place, _port(place, at, len(place.box.gives))
    return uses


def _port(place: Place, at: int, ports: int) -> float:
    return (at - (ports - 1) / 2) * min(_PORT_GAP, (place.width - 12) / ports)


def _choose_rows(places: list[Place], uses: list[Wire]) -> None:
    """An end stands as high as it can, and any other box just above its first user."""
    users: dict[Place, list[Place]] = {}
    for use in uses:
        use.end.row = max(use.end.row, use.start.row + 1)
        users.setdefault(use.start, []).append(use.end)
    for place in reversed(places):
        if place in users:
            place.row = min(user.row for user in users[place]) - 1


def _connect(uses: list[Wire]) -> list[Place]:
    """Cuts each use into wires between neighbouring rows. Gives the trunks' points."""
    trunks: dict[tuple[str, Place, int], Place] = {}
    for use in uses:
        start, port = use.start, use.start_port
        for row in range(use.start.row + 1, use.end.row):
            key = use.value, use.start, row
            if key not in trunks:
                trunks[key] = Place(None, row=row)
                _attach(Wire(use.value, start, port, trunks[key], 0, captured=False))
            start, port = trunks[key], 0
        _attach(use._replace(start=start, start_port=port))
    return list(trunks.values())


def _attach(wire: Wire) -> None:
    wire.start.below.append(wire)
    wire.end.above.append(wire)


def _pulls(place: Place, *, up: bool) -> list[tuple[float, Place]]:
    """For each wire on one side, the `x` at which it would be vertical, and its other end."""
    if up:
        return [(w.start.x + w.start_port - w.end_port, w.start) for w in place.above]
    return [(w.end.x + w.end_port - w.start_port, w.end) for w in place.below]


def _untangled(rows: list[list[Place]]) -> list[list[Place]]:
    """Sorts each row by where its wires lead, back and forth, and keeps the fewest crossings."""

    def number(row: list[Place]) -> None:
        # So far apart that ports only break ties.
        for at, place in enumerate(row):
            place.x = (at - len(row) / 2) * 1000

    def crossings(row: list[Place]) -> int:
        ends = [(w.start.x + w.start_port, w.end.x + w.end_port) for p in row for w in p.above]
        return sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in combinations(ends, 2))

    for row in rows:
        number(row)
    tries = []
    for up in (False, True) * _SWEEPS:
        for row in rows if up else reversed(rows):
            pulls = {place: [x for x, _ in _pulls(place, up=up)] or [place.x] for place in row}
            row.sort(key=lambda place: sum(pulls[place]) / len(pulls[place]))
            number(row)
        tries.append((sum(map(crossings, rows)), [list(row) for row in rows]))
        if not tries[-1][0]:
            break
    return min(tries, key=lambda each: each[0])[1]


def _straighten(rows: list[list[Place]]) -> None:
    for row in rows:
        _settle(row, [(0, 1)] * len(row))
    for sides in [(True,), (False,), *[(True, False)] * 2 * _SWEEPS, (True,)]:
        for row in rows if sides[0] else reversed(rows):
            _settle(row, [_wish(place, sides) for place in row])
        if len(sides) == 2:
            rows = rows[::-1]


def _wish(place: Place, sides: tuple[bool, ...]) -> tuple[float, float]:
    """Where a place would like to be, and how much. A trunk most wants to run straight."""
    moment = total = 0.0
    for up in sides if place.above else (False,):
        for x, other in _pulls(place, up=up):
            weight = 1 if place.box or other.box else 8
            moment += x * weight
            total += weight
    return (moment / total, total) if total else (place.x, 0.1)


def _settle(row: list[Place], wishes: list[tuple[float, float]]) -> None:
    """As near to the wishes as order and gaps allow: places that would collide move as one."""
    offsets = [0.0]
    for left, right in pairwise(row):
        gap = _BOX_GAP if left.box and right.box else _WIRE_GAP
        offsets.append(offsets[-1] + (left.width + right.width) / 2 + gap)
    blocks: list[tuple[float, float, int]] = []
    for (wish, weight), offset in zip(wishes, offsets, strict=False):
        x, size = wish - offset, 1
        while blocks and blocks[-1][0] > x:
            other_x, other_weight, other_size = blocks.pop()
            x = (x * weight + other_x * other_weight) / (weight + other_weight)
            weight, size = weight + other_weight, size + other_size
        blocks.append((x, weight, size))
    starts = (x for x, _, size in blocks for _ in range(size))
    for place, start, offset in zip(row, starts, offsets, strict=False):
        place.x = start + offset
