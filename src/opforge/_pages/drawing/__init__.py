"""A function body as a picture: inline SVG, which takes its colours from the page."""

from opforge._pages.drawing.svg import STYLE_SHEET, body_drawing

__all__ = ["STYLE_SHEET", "body_drawing"]
