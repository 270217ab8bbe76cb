"""Changes to the shapes that inputs and outputs state, whatever their sizes are called."""

import re
from collections.abc import Iterator

from opforge import model as m
from opforge._base.phrases import code
from opforge._diff.changes import Change, change
from opforge._diff.matching import Matching


def shape_changes(matching: Matching) -> Iterator[Change]:
    # An attribute is one particular size. Any other name is matched where it first stands.
    heirs: dict[str, str] = {}
    heirs.update((old.name, new.name) for old, new in matching.kept if old.role == "attribute")
    for before, after in matching.kept:
        name = code(after.name)
        if before.shape is not None and after.shape is not None:
            if not _same(before.shape, after.shape, heirs):
                message = f"The shape of {name} changed from {_text(before)} to {_text(after)}"
                yield change("shape-changed", message, [before], [after])
        elif before.shape != after.shape:
            said = (
                "no longer states a shape"
                if after.shape is None
                else f"has the shape {_text(after)}"
            )
            yield change("shape-stated", f"{name} {said}", [before], [after])


def _same(was: tuple[int | str, ...], now: tuple[int | str, ...], heirs: dict[str, str]) -> bool:
    olds, news = _tokens(was), _tokens(now)
    for old, new in zip(olds, news, strict=False):
        if old.isidentifier() and new.isidentifier() and new not in heirs.values():
            heirs.setdefault(old, new)
    return [heirs.get(token) if token.isidentifier() else token for token in olds] == news


def _tokens(shape: tuple[int | str, ...]) -> list[str]:
    return re.findall(r"\w+\(|\w+|\S", ",".join(map(str, shape)))


def _text(parameter: m.Parameter) -> str:
    return code(f"[{', '.join(map(str, parameter.shape or ()))}]")
