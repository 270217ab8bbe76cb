"""The revisions that no function could call, each with the reason."""

from opforge import model as m
from opforge._catalog.conventions import convention_of


def why_uncallable(domain: m.Domain, name: str, revision: m.Revision) -> str:
    """Empty for a revision that can be called."""
    convention = convention_of(domain)
    if any("ref" in slot.traits for slot in (*revision.operands, *revision.results)):
        return "it works on reference tensors, which only TensorFlow 1 graphs have"
    runs_block = any(a.type in convention.static_only_types for a in revision.attributes)
    # A positional operator has a function of its own, which is not the static one of its name.
    if (runs_block or name in convention.static_only) and "positional" not in revision.traits:
        return "it works only in a static program"
    early = (*revision.operands[:-1], *revision.results[:-1])
    if convention.flat and any(slot.many for slot in early):
        return f"only the last input or output of an {convention.title} node can be variadic"
    return ""
