"""A revision as labelled pieces of text, for comparing word by word."""

import difflib
import re
from collections.abc import Iterator
from typing import Literal

from opforge._pages.page import RevisionView, Row

OUTLINE = "Schema"
_WORD = re.compile(r"\s*(?:\w+|\S)")
_ROLES = {"Inputs": "Input", "Outputs": "Output"}


def passages(view: RevisionView) -> dict[str, str]:
    """The outline of the schema, the doc, and the doc of each parameter."""
    rows = [(_ROLES.get(t.title, "Attribute"), row) for t in view.tables for row in t.rows]
    outline = [_outline(role, row) for role, row in rows]
    for constraint in view.constraints:
        groups = (f"{head} {' '.join(dtypes)}".strip() for head, dtypes in constraint.groups)
        outline.append(f"type {constraint.name}: {' ; '.join(groups)}")
    docs = {f"{role} {row.name}": row.doc for role, row in rows}
    return {OUTLINE: "\n".join(outline), "Description": view.revision.doc, **docs}


def _outline(role: str, row: Row) -> str:
    default = "" if row.default is None else f" = {row.default}"
    flags = f" ({', '.join(row.flags)})" if row.flags else ""
    choices = f" in {' '.join(row.choices)}" if row.choices else ""
    return f"{role.lower()} {row.name}: {row.type}{default}{flags}{choices}"


def word_diff(old: str, new: str) -> Iterator[tuple[Literal["same", "del", "ins"], str]]:
    """For pages without scripts. The site does this in the browser, for any pair on demand."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    matcher = difflib.SequenceMatcher(None, [w.strip() for w in before], [w.strip() for w in after])
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        if action in ("delete", "replace"):
            yield "del", "".join(before[start:end])
        if action != "delete":
            yield "same" if action == "equal" else "ins", "".join(after[new_start:new_end])
