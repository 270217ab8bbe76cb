"""Writes laid-out panels as SVG."""

from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

from opforge._pages.bodies import parsed
from opforge._pages.drawing.layout import Layout, Place, Wire, lay_out
from opforge._pages.drawing.parts import WIRE, Box, Panel

STYLE_SHEET = Path(__file__).with_name("drawing.css")
# Past this, a picture tells less than the text.
_MOST_BOXES = 400
# All text is monospaced, so that its width is known without the font.
_TITLE_LETTER, _LINE_LETTER, _LINE_HEIGHT = 7.6, 6.5, 13
# A drawing shrinks to fit, but only so far; then it scrolls.
_SMALLEST = 0.75
_NARROW = 260

_Link = Callable[[str], str | None]


def body_drawing(body_text: str, link: _Link) -> str:
    """HTML, or "" for a body that cannot be drawn. `link` gives a called operator's address."""
    # Imported here, so that a site without bodies does not wait for onnx.
    from opforge._pages.drawing.boxes import panels

    function = parsed(body_text)
    drawn = [panel for panel in panels(function) if panel.boxes] if function else []
    if not function or not 0 < sum(len(panel.boxes) for panel in drawn) <= _MOST_BOXES:
        return ""
    figures = "".join(_figure(panel, function.name, link) for panel in drawn)
    return f'<div class="opforge-drawing" tabindex="0">{figures}{_key(drawn)}</div>'


def _key(drawn: list[Panel]) -> str:
    boxes = [box for panel in drawn for box in panel.boxes]
    marks = {
        f"Constants stand in brackets, with {WIRE} for a wire.": any(
            WIRE in line for box in boxes for line in box.lines
        ),
        "A dashed wire is read by a subgraph.": any(box.captures for box in boxes),
        "No output depends on a faint box.": any(box.unused for box in boxes),
    }
    text = " ".join(sentence for sentence, is_there in marks.items() if is_there)
    return text and f'<p class="key">{text}</p>'


def _figure(panel: Panel, function: str, link: _Link) -> str:
    layout = lay_out(panel.boxes, [_size(box) for box in panel.boxes])
    width, height = round(layout.width), round(layout.height)
    boxes = (_box(place, place.box, link) for row in layout.rows for place in row if place.box)
    caption = f"<figcaption>{escape(panel.title)}</figcaption>" if panel.title else ""
    return (
        f'<figure class="{"wide" if width > _NARROW else "narrow"}">{caption}'
        f'<svg viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        f'style="min-width:{width * _SMALLEST:.0f}px" role="group" '
        f'aria-label="Graph of {escape(panel.title or function)}">'
        f"{''.join(_wires(layout))}{''.join(boxes)}</svg></figure>"
    )


def _size(box: Box) -> tuple[float, float]:
    text = max([len(box.title) * _TITLE_LETTER, *(len(line) * _LINE_LETTER for line in box.lines)])
    ports = 9 * max(len(box.takes) + len(box.captures), len(box.gives))
    return max(text + 18, ports + 12, 44), 24 + _LINE_HEIGHT * len(box.lines)


def _box(place: Place, box: Box, link: _Link) -> str:
    top = place.y - place.height / 2
    shape = (
        f'<title>{escape(box.tooltip)}</title><rect x="{place.x - place.width / 2:.0f}" '
        f'y="{top:.0f}" width="{place.width:.0f}" height="{place.height:.0f}" '
        f'rx="{5 if box.kind == "node" else 12}"/>'
        f'<text x="{place.x:.0f}" y="{top + 16:.0f}">{escape(box.title)}</text>'
    )
    for at, line in enumerate(box.lines, 1):
        y = top + 16 + at * _LINE_HEIGHT
        shape += f'<text class="detail" x="{place.x:.0f}" y="{y:.0f}">{escape(line)}</text>'
    kind = f"{box.kind} unused" if box.unused else box.kind
    if box.called and (address := link(box.called)):
        return f'<a class="{kind}" href="{escape(address)}">{shape}</a>'
    return f'<g class="{kind}">{shape}</g>'


def _wires(layout: Layout) -> Iterator[str]:
    """A group for each value, so that pointing at a wire lights up all of it."""
    by_value: dict[str, list[Wire]] = {}
    for row in layout.rows:
        for place in row:
            for wire in place.above:
                by_value.setdefault(wire.value, []).append(wire)
    for value, wires in by_value.items():
        solid = "".join(_path(wire, layout) for wire in wires if not wire.captured)
        dashed = "".join(_path(wire, layout) for wire in wires if wire.captured)
        tips = "".join(
            f"M{end.x + port:.0f} {end.y - end.height / 2:.0f}l-3-6h6z"
            for _, _, _, end, port, _ in wires
            if end.box
        )
        kinds = {"line": solid, "line captured": dashed, "tip": tips}
        paths = "".join(f'<path class="{kind}" d="{d}"/>' for kind, d in kinds.items() if d)
        yield f'<g class="wire"><title>{escape(value)}</title>{paths}</g>'


def _path(wire: Wire, layout: Layout) -> str:
    """It bends only between the rows, so it never runs through a box."""
    start, end = wire.start, wire.end
    x1, x2 = start.x + wire.start_port, end.x + wire.end_port
    leaves = start.y + layout.row_heights[start.row] / 2
    arrives = end.y - layout.row_heights[end.row] / 2 - (5 if end.box else 0)
    middle = (leaves + arrives) / 2
    return (
        f"M{x1:.0f} {start.y + start.height / 2:.0f}V{leaves:.0f}"
        f"C{x1:.0f} {middle:.0f} {x2:.0f} {middle:.0f} {x2:.0f} {arrives:.0f}"
        f"V{end.y - end.height / 2 - (5 if end.box else 0):.0f}"
    )
