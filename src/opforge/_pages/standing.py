"""How a revision stands in its domain: part of the standard or added to it, in use or not."""

from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of


class Part(NamedTuple):
    """A domain's own operators, or those that the source `added_by` puts into a standard one.

    An operator that the standard took over is in both, each time with the revisions of that part.
    """

    added_by: str
    operators: list[tuple[m.Operator, list[m.Revision]]]


def added_by(domain: m.Domain, revision: m.Revision) -> str:
    """The source of a revision that lies in a standard domain but is not the standard's."""
    convention = convention_of(domain)
    is_standard = convention.manual_origin and f"{domain.name}.".startswith(
        f"{convention.main_domain}."
    )
    return revision.origin if is_standard and revision.origin != convention.manual_origin else ""


def parts(domain: m.Domain) -> list[Part]:
    """The domain's own part comes first, even when it is empty."""
    by_source: dict[str, dict[str, tuple[m.Operator, list[m.Revision]]]] = {"": {}}
    for operator in domain.operators:
        for revision in operator.revisions:
            members = by_source.setdefault(added_by(domain, revision), {})
            members.setdefault(operator.name, (operator, []))[1].append(revision)
    return [Part(source, list(by_source[source].values())) for source in sorted(by_source)]


def status(domain: m.Domain, operator: m.Operator, revision: m.Revision) -> str:
    """One word, or "" for a revision in good standing."""
    if revision.lifecycle == "active":
        return ""
    if not domain.opsets:
        return "deprecated"
    # A removal with nothing before it is a first version that was declared invalid later.
    if revision.lifecycle == "removed" and revision is operator.revisions[0]:
        return "withdrawn"
    return revision.lifecycle


def last_opset(domain: m.Domain, operator: m.Operator, at: int) -> int:
    """The last opset in which the revision at this position is in force."""
    following = operator.revisions[at + 1 : at + 2]
    return following[0].since - 1 if following else max(domain.opsets, default=1)


def notices(
    domain: m.Domain, operator: m.Operator, revision: m.Revision, span: str
) -> Iterator[tuple[str, str]]:
    """A heading and a sentence for each reason to be wary of a revision."""
    if source := added_by(domain, revision):
        own = next((r for r in operator.revisions if not added_by(domain, r)), None)
        later = f" The standard has it from opset {own.since}." if own else ""
        yield "Not standard", f"`{source}` adds this version to {domain.name}.{later}"
    word = status(domain, operator, revision)
    explanation = {
        "removed": f"A model that uses this operator is invalid in {span}.",
        "withdrawn": f"Opset {revision.since} introduced this version, and it was declared "
        f"invalid afterwards. A model that uses the operator in {span} is now refused.",
    }.get(word, "")
    if word:
        note = revision.lifecycle_note
        if explanation and note:
            note = f"{note[0].upper()}{note[1:].removesuffix('.')}."
        yield word.capitalize(), f"{explanation} {note}".strip()
