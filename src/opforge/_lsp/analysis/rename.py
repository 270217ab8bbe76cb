"""Renames a value, a local function or an attribute of one, unless that changes the model."""

import re

from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import code
from opforge._lsp.analysis.names import Symbol
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import Edit, quoted, spelled, unquoted
from opforge._onnx import structure as s
from opforge._text.scanner import Span
from opforge._text.syntax import NOTE


def renamable(snapshot: Snapshot, offset: int) -> tuple[Span, Symbol]:
    """Raises OpforgeError with the reason why the name here cannot be changed."""
    found = snapshot.names.at(offset)
    if found is None:
        raise OpforgeError("only a value, a local function or its attribute can be renamed")
    name = found[1].name
    if snapshot.gaps.mention(name):
        raise OpforgeError(f"{code(name)} is also on a line with a syntax error; mend that first")
    if re.search(rf"{NOTE}[ \t].*\b(?:tensor_)?name: {re.escape(quoted(name))}", snapshot.text):
        raise OpforgeError(f"{code(name)} is also in a `{NOTE}` comment, which is not rewritten")
    return found


def rename(snapshot: Snapshot, offset: int, new_name: str) -> list[Edit]:
    """`new_name` may be in quotes, and gets them where it needs them."""
    _, symbol = renamable(snapshot, offset)
    name = unquoted(new_name.strip())
    if not name:
        raise OpforgeError("a name cannot be empty")
    if name != symbol.name and _is_taken(snapshot, symbol, name):
        raise OpforgeError(f"{code(name)} is already in use here")
    return [Edit(span, spelled(name)) for span in sorted(symbol.spans)]


def _is_taken(snapshot: Snapshot, symbol: Symbol, name: str) -> bool:
    names, owner = snapshot.names, symbol.owner
    if symbol.kind == "attribute":
        return name in names.attributes[owner]
    if symbol.kind == "function":
        domain, _, overload = s.function_key(s.follow(snapshot.root, owner))
        is_operator = snapshot.catalog.operator(name, domain) is not None
        return is_operator or (domain, name, overload) in names.functions
    inner = [table for path, table in names.values.items() if path[: len(owner)] == owner]
    return any(name in table for table in (*names.scopes_around(owner), *inner))
