"""How a runtime takes one revision, for each dtype. `_onnx.targets` judges a single node."""

import functools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._catalog.data_parameters import allowed_dtypes, data_parameters, deciding_parameters
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.wording import dtype_order
from opforge._pages.limit_words import Phrase, fault_phrase, limit_phrase

# "parts" stands for a function body or a composite kernel: it runs where its parts do.
Way = Literal["kernel", "limited", "wrong", "parts", "untested", "none"]
WORDS: dict[Way, str] = {
    "kernel": "runs",
    "limited": "with limits",
    "wrong": "can be wrong",
    "parts": "in parts",
    "untested": "not tested",
    "none": "none",
}
# The ways in which a runtime has the operator itself, from the best to the worst.
PRESENT: tuple[Way, ...] = ("kernel", "limited", "wrong")
_OUTCOMES = {"refused": "Refused", "wrong": "Wrong result", "crash": "Crashes", "hang": "Hangs"}


class Remark(NamedTuple):
    """A limit, a fault or a note. It bears on `dtypes`, or on all where that is empty.

    `case` and `case_text` are a fault's.
    """

    kind: str
    label: str = ""
    phrase: Phrase = ()
    note: str = ""
    dtypes: tuple[str, ...] = ()
    case: str = ""
    case_text: str = ""

    def __str__(self) -> str:
        said = f"{self.label} {''.join(self.phrase)}".strip()
        case = f" (failing case: {self.case})" if self.case else ""
        return ": ".join(filter(None, [said, self.note])) + case


class Verdict(NamedTuple):
    """`ways` has the dtypes for which the runtime has the operator. The others go `otherwise`."""

    way: Way
    ways: dict[str, Way] | None = None
    otherwise: Way = "none"
    remarks: tuple[Remark, ...] = ()

    def lines(self) -> list[str]:
        dtypes = f": {', '.join(self.ways)}" if self.ways else ""
        return [WORDS[self.way].capitalize() + dtypes, *map(str, self.remarks)]


class Signature:
    """A revision's inputs and outputs, with the dtypes that its schema allows them."""

    def __init__(self, revision: m.Revision) -> None:
        self.revision = revision
        self.slots = [*revision.operands, *revision.results]
        self.allowed = {slot.name: set(allowed_dtypes(revision, slot)) for slot in self.slots}
        self.data = data_parameters(revision)
        deciding = deciding_parameters(revision)
        self.deciding = {dtype: deciding[dtype] for dtype in sorted(deciding, key=dtype_order)}
        self._attributes = {attribute.name: attribute for attribute in revision.attributes}
        self._tensors = {"", *self.allowed, *map(variable_of, self.slots)}

    def has(self, limit: m.Limit) -> bool:
        """Whether this revision has what a limit is about. `axes` may be an attribute in it."""
        is_of_values = limit.kind in ("choices", "bounds", "absent", "present")
        name = limit.parameter
        return name in self._tensors or (is_of_values and name in self._attributes)

    def choices(self, limit: m.Limit) -> set[m.Atom]:
        """What the schema allows the attribute that a limit lists values of. Empty for any."""
        attribute = self._attributes.get(limit.parameter) if limit.kind == "choices" else None
        return set(attribute.choices) if attribute and not attribute.any_case else set()

    def under(self, limit: m.Limit) -> set[str]:
        """The inputs and outputs that a limit on dtypes is about, with all of their type."""
        if limit.parameter:
            about = [s for s in self.slots if limit.parameter in (s.name, variable_of(s))]
        else:
            later = (s for s in self.data[1:] if not self.allowed[s.name].isdisjoint(limit.values))
            about = [*self.data[:1], *later]
        variables = {variable_of(slot) for slot in about} - {""}
        return {s.name for s in self.slots if s in about or variable_of(s) in variables}

    def decided_by(self, limit: m.Limit) -> set[str] | None:
        """The operator's dtypes on which a limit has a say. None if it is about something else."""
        names = self.under(limit) if limit.kind == "dtypes" else set()
        return {dtype for dtype, slot in self.deciding.items() if slot.name in names} or None


def variable_of(slot: m.Parameter) -> str:
    return slot.type.name if isinstance(slot.type, m.VariableType) else ""


@functools.cache
def storable(ir_version: int | None) -> frozenset[str]:
    """The dtypes that an IR version has, or the newest."""
    return frozenset(d.name for d in DTYPES if d.ir_version <= (ir_version or d.ir_version))


def judge(
    runtime: m.Runtime, supports: Sequence[m.Support], signature: Signature, otherwise: Way
) -> Verdict:
    """A node needs to fit one of `supports`, so each dtype goes the best way that any gives it."""
    options = [_option(runtime, support, signature) for support in supports]
    usable = [(ways, remarks) for ways, remarks in options if ways]
    ways = {
        dtype: min(found, key=PRESENT.index)
        for dtype in signature.deciding
        if (found := [each[dtype] for each, _ in usable if dtype in each])
    }
    if not ways:
        why = (r for _, remarks in options for r in remarks if r.kind != "limit")
        return Verdict(otherwise, remarks=tuple(dict.fromkeys(why)))
    return Verdict(max(ways.values(), key=PRESENT.index), ways, otherwise, _merged(usable, ways))


_Option = tuple[dict[str, Way], list[Remark]]


def _merged(options: list[_Option], ways: dict[str, Way]) -> tuple[Remark, ...]:
    """Alternatives that say the same are one. Those that differ are told apart by their dtypes."""
    groups: dict[tuple[Remark, ...], dict[str, None]] = {}
    for own, said in options:
        if best := [dtype for dtype, way in own.items() if way == ways[dtype]]:
            groups.setdefault(tuple(said), {}).update(dict.fromkeys(best))
    if len(groups) == 1:
        return next(iter(groups))
    remarks: list[Remark] = []
    for alike, dtypes in groups.items():
        if alike:
            is_alone = sum(not dtypes.keys().isdisjoint(other) for other in groups.values()) == 1
            label = "For" if is_alone else "One choice, for"
            named = "all of these" if len(dtypes) == len(ways) else ", ".join(dtypes)
            remarks.append(Remark("option", label, (named,), dtypes=tuple(dtypes)))
            remarks += (each._replace(dtypes=each.dtypes or (*dtypes,)) for each in alike)
    return tuple(remarks)


def _option(runtime: m.Runtime, support: m.Support, signature: Signature) -> _Option:
    taken = _taken(runtime, support, signature)
    limits = (each for each in support.limits if signature.has(each))
    remarks = [
        Remark("limit", "and" if at else "Only where", limit_phrase(limit))
        for at, limit in enumerate(each for each in limits if _needs_words(each, signature))
    ]
    ways: dict[str, Way] = {
        dtype: "limited" if remarks else "kernel"
        for dtype, slot in signature.deciding.items()
        if dtype in taken[slot.name]
    }
    if any(not taken[slot.name] for slot in signature.slots if slot.presence == "required"):
        ways = {}
    for fault in sorted(support.faults, key=lambda fault: fault.outcome != "wrong"):
        remarks += _strike(fault, signature, ways)
    return ways, [*remarks, *[Remark("note", note=support.note)] * bool(support.note)]


def _taken(runtime: m.Runtime, support: m.Support, signature: Signature) -> dict[str, set[str]]:
    """The dtypes of each input and output. An operator's own limit replaces the runtime's."""
    too_new = storable(None) - storable(runtime.ir_version)
    taken = {name: allowed - too_new for name, allowed in signature.allowed.items()}
    free = set(taken)
    for limit in support.limits:
        for name in signature.under(limit) if limit.kind == "dtypes" else ():
            taken[name].intersection_update(limit.values)
            free.discard(name)
    for name in free if runtime.dtypes else ():
        taken[name].intersection_update(runtime.dtypes)
    if support.provider.startswith("CPU") and "float16" in (runtime.dtypes or ["float16"]):
        # ONNX Runtime casts around a node that has a float16 input, and computes it in float32.
        halves = {n for n in taken if "float32" in taken[n] and "float16" in signature.allowed[n]}
        if any(operand.name in halves for operand in signature.revision.operands):
            taken |= {name: taken[name] | {"float16"} for name in halves}
    return taken


def _needs_words(limit: m.Limit, signature: Signature) -> bool:
    """A limit on the operator's own dtype shows in the list of dtypes."""
    if choices := signature.choices(limit):
        return not choices.issubset(limit.values)
    if limit.kind != "dtypes":
        return True
    lost = {d for name in signature.under(limit) for d in signature.allowed[name]} - {*limit.values}
    decided = signature.decided_by(limit)
    return bool(lost) and (decided is None or bool(limit.parameter and lost - decided))


def _strike(fault: m.Fault, signature: Signature, ways: dict[str, Way]) -> Iterator[Remark]:
    """Worsens the way of each dtype that a fault can strike, and says why."""
    if any(not signature.has(limit) and limit.kind != "absent" for limit in fault.when):
        return
    unless = [limit for limit in fault.unless if signature.has(limit)]
    if fault.unless and not unless:
        return
    struck, is_certain = set(ways), not (unless or fault.values)
    for limit in fault.when:
        if (choices := signature.choices(limit)) and choices.isdisjoint(limit.values):
            return
        if limit.kind == "dtypes":
            decided = signature.decided_by(limit)
            possible = {d for name in signature.under(limit) for d in signature.allowed[name]}
            named = possible.intersection(limit.values)
            if not named:
                return
            # QuantizeLinear may fail for an int8 `y`: that is all of int8, and a part of float32.
            if decided and named <= decided:
                struck &= named
                continue
        is_certain = False
    if len(unless) == 1 and (decided := signature.decided_by(unless[0])):
        struck -= decided.intersection(unless[0].values)
    if not struck:
        return
    dtypes = () if len(struck) == len(ways) else tuple(d for d in ways if d in struck)
    for dtype in struck:
        if fault.outcome == "wrong":
            ways[dtype] = "wrong"
        elif is_certain:
            del ways[dtype]
        elif ways[dtype] == "kernel":
            ways[dtype] = "limited"
    phrase = fault_phrase(fault.when, unless, fault.values)
    label = _OUTCOMES[fault.outcome]
    yield Remark(fault.outcome, label, phrase, fault.note, dtypes, fault.case, fault.case_text)
