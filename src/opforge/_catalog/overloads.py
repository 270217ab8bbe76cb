"""The operators that share a name, and what their schemas say about memory."""

from collections.abc import Iterator

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.schemas import aliases_of, is_written


def by_base_name(domain: m.Domain) -> dict[str, list[m.Operator]]:
    """The default overload comes first, and those that write to an `out` come last."""
    families: dict[str, list[m.Operator]] = {}
    for operator in domain.operators:
        families.setdefault(operator.base_name, []).append(operator)
    for family in families.values():
        if len(family) > 1:
            family.sort(key=_precedence)
    return families


def _precedence(operator: m.Operator) -> tuple[bool, bool, bool, int]:
    parameters = operator.latest.parameters
    takes_tensors = sum(parameter.role == "operand" for parameter in parameters)
    writes = any(p.keyword_only and is_written(p) for p in parameters)
    return writes, bool(operator.overload), "core" not in operator.latest.tags, -takes_tensors


def memory_sentences(revision: m.Revision) -> Iterator[str]:
    """What an operator changes, and which of its values may share memory."""
    if written := [code(p.name) for p in revision.parameters if is_written(p)]:
        yield f"Mutates {listed(written)}."
    for position, result in enumerate(revision.results, 1):
        sets = {name for alias in aliases_of(result) for name in alias.sets}
        shared = [p for p in revision.parameters if any(sets & {*a.sets} for a in aliases_of(p))]
        names = [code(parameter.name) for parameter in shared]
        subject = f"Result {position}" if len(revision.results) > 1 else "The result"
        if names and is_written(result):
            yield f"{subject} is {listed(names, 'or')} itself."
        elif names:
            yield f"{subject} may share memory with {listed(names, 'or')}."
    for parameter in revision.parameters:
        escapes = any("*" in (*alias.sets, *alias.after) for alias in aliases_of(parameter))
        if escapes and not any(map(aliases_of, revision.results)):
            yield f"Afterwards {code(parameter.name)} may share memory with any tensor."
