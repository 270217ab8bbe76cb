"""The module of type constraints that a package's operators share."""

import hashlib
from collections.abc import Iterable, Sequence

from opforge._catalog.dtypes import DTYPES
from opforge._catalog.type_names import split
from opforge._catalog.wording import dtype_order
from opforge._codegen import python_layout as layout

KNOWN_DTYPES = frozenset(dtype.name for dtype in DTYPES)


class TypeSets:
    """A set's name comes from its members, so that it stays the same from build to build."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}
        self._known: dict[tuple[str, tuple[str, ...]], str] = {}

    def names(self, allowed: Sequence[str]) -> layout.Code:
        """The tuple of type names that the runtime checks against."""
        if len(allowed) <= 1:
            return layout.tuple_of(map(layout.string, allowed))
        key = "names", tuple(allowed)
        if key not in self._known:
            members = sorted(set(allowed), key=lambda t: (split(t)[0], dtype_order(split(t)[1])))
            name = self._known[key] = _name(members).upper()
            listed = layout.tuple_of(map(layout.string, members))
            self._definitions[name] = layout.lines(layout.enclose(f"{name} = ", listed))
        return f"sets.{self._known[key]}"

    def bound(self, allowed: Sequence[str]) -> str:
        """The union of the dtypes in these types, which type checkers check against."""
        key = "bound", tuple(allowed)
        if key not in self._known:
            members = sorted({split(t)[1] for t in allowed} & KNOWN_DTYPES, key=dtype_order)
            self._known[key] = f"dt.{members[0] if members else 'DType'}"
            if len(members) > 1:
                name = _name(members)
                spelt = [f"dt.{member}" for member in members]
                self._definitions[name] = layout.union(f"{name}: TypeAlias = ", spelt)
                self._known[key] = f"sets.{name}"
        return self._known[key]

    def source(self) -> str:
        text = "\n".join(self._definitions[name] for name in sorted(self._definitions))
        parts = ['"""The sets of types that operators allow."""']
        if any(not name.isupper() for name in self._definitions):
            parts += ["from typing import TypeAlias", "from opforge.runtime import dtypes as dt"]
        return "\n\n".join(filter(None, [*parts, text])) + "\n"


def _name(members: Iterable[str]) -> str:
    text = " ".join(members)
    families = [f for f in ("Bool", "Int", "Float", "Complex", "String") if f.lower() in text]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    stem = "".join(families) if 0 < len(families) <= 2 and "(" not in text else "Types"
    return f"{stem}_{digest[:8]}"
