"""Keeps the comments of a text with their items, while nodes come and go around them."""

from typing import Any

import onnx
from google.protobuf.message import Message

from opforge._onnx.structure import Path
from opforge._text.layout import Comments

_Trail = list[tuple[Any, Message] | None]


class Anchors:
    """Made before the model changes. It holds each item, since its position may not last."""

    def __init__(self, model: onnx.ModelProto, comments: Comments) -> None:
        self._comments = comments
        self._trails = {path: _trail(model, path) for path in (*comments.before, *comments.after)}
        self._positions: dict[int, tuple[list[Message], dict[int, int]]] = {}

    def moved(self) -> Comments:
        """The comments of an item that is gone come at the end of the file."""
        before, after = (
            {self._path_now(path): lines for path, lines in side.items()}
            for side in (self._comments.before, self._comments.after)
        )
        return Comments(before, after)

    def _path_now(self, path: Path) -> Path:
        steps = list(path)
        for index, held in enumerate(self._trails[path]):
            if held is None:
                continue
            container, item = held
            if id(container) not in self._positions:
                # protobuf gives the same object for an item as long as someone holds it.
                items = list(container)
                self._positions[id(container)] = items, {id(x): i for i, x in enumerate(items)}
            if (position := self._positions[id(container)][1].get(id(item))) is None:
                return ("gone", *path)
            steps[index] = position
        return tuple(steps)


def _trail(part: Any, path: Path) -> _Trail:
    """For each step that picks a message from a list: the list, and the message."""
    trail: _Trail = []
    for step in path:
        try:
            child = part[step] if isinstance(step, int) else getattr(part, step)
        except (AttributeError, IndexError, TypeError):
            break
        trail.append(
            (part, child) if isinstance(step, int) and isinstance(child, Message) else None
        )
        part = child
    return trail
