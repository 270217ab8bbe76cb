"""What an operator's page says. The site, the Sphinx extension and `show` only lay it out."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._base.phrases import listed
from opforge._catalog.conventions import CONVENTIONS, convention_of
from opforge._catalog.parameters import bounds
from opforge._catalog.wording import type_text, value_text
from opforge._codegen import endpoints, names
from opforge._diff.changes import Change
from opforge._pages.columns import Columns, RuntimeRow
from opforge._pages.history import structural_changes
from opforge._pages.kernels import Constraint, Kernels, Support, constraint
from opforge._pages.samples import Sample, Samples
from opforge._pages.standing import added_by, last_opset, notices, status
from opforge._pages.summary import summary

NO_DOC = "The registry has no doc for this operator."
_NO_DEFAULTS = (
    "This source does not record defaults, nor which attributes are required. "
    "Bindings made from it ask for all of them."
)
_SIGNATURE_WIDTH = 88
_PROPER_NAMES = {convention.main_domain: convention.title for convention in CONVENTIONS.values()}
_BOUND_WORDS = {
    "value": ("minimum", "maximum"),
    "length": ("minimum length", "maximum length"),
    "items": ("each at least", "each at most"),
}
_TRAIT_WORDS = {
    "nondeterministic": "non-deterministic",
    "nondifferentiable": "not differentiable",
    "context_dependent": "context-dependent body",
    "support_tensor": "also takes a tensor",
    "ref": "reference",
}


class Row(NamedTuple):
    """An input, an attribute or an output. `variable` names the type variable that it uses."""

    name: str
    type: str
    variable: str
    flags: list[str]
    traits: list[str]
    default: str | None
    choices: list[str]
    facts: list[tuple[str, str]]
    doc: str


class Table(NamedTuple):
    """Rows under a title. A `folded` table is there for completeness, and starts closed."""

    title: str
    rows: list[Row]
    folded: bool = False
    note: str = ""


class Listing(NamedTuple):
    title: str
    body: m.Body


class RevisionView(NamedTuple):
    """`support` is None where no source lists kernels; `changes` are those since `previous`.

    `opsets` are those in which it is in force. `added_by` names a source that puts it into a
    standard domain. `notices` are sentences, under a heading each, to be read before the rest.
    """

    revision: m.Revision
    previous: int | None
    opsets: list[int]
    span: str
    signature: str
    status: str
    added_by: str
    notices: list[tuple[str, str]]
    traits: list[str]
    changes_title: str
    changes: list[Change]
    tables: list[Table]
    constraints: list[Constraint]
    calls: list[Sample]
    support: list[Support] | None
    support_note: str
    runtimes: list[RuntimeRow]
    bodies: list[Listing]
    facts: list[tuple[str, str]]

    @property
    def since(self) -> int:
        return self.revision.since


class Page(NamedTuple):
    """`revisions` has the newest first."""

    domain: m.Domain
    operator: m.Operator
    summary: str
    aliases: list[str]
    revisions: list[RevisionView]


class Pages:
    def __init__(self, catalog: m.Catalog, package: str = "ops") -> None:
        modules = names.module_names(catalog)
        self._samples = {d.name: Samples(d, modules, package) for d in catalog.domains}
        self._aliases = {d.name: endpoints.aliases(d) for d in catalog.domains}
        self.kernels = Kernels(catalog)
        self.columns = Columns(catalog, self.kernels)
        self._dumps = {d.name: _sources_without_defaults(d) for d in catalog.domains}

    def page(self, domain: m.Domain, operator: m.Operator) -> Page:
        views = [self._view(domain, operator, at) for at in range(len(operator.revisions))]
        aliases = self._aliases[domain.name][operator.name]
        return Page(domain, operator, operator_summary(operator), aliases, views[::-1])

    def _view(self, domain: m.Domain, operator: m.Operator, at: int) -> RevisionView:
        revision = operator.revisions[at]
        previous = operator.revisions[at - 1] if at else None
        opsets = [
            n for n in domain.opsets if revision.since <= n <= last_opset(domain, operator, at)
        ]
        span = _span(revision.since, opsets)
        visibility = revision.surface.visibility
        support = self.kernels.support(domain, operator, revision)
        knows_defaults = revision.origin not in self._dumps[domain.name]
        newest_first = sorted(revision.bodies, key=lambda body: -body.opset)
        return RevisionView(
            revision=revision,
            previous=previous.since if previous else None,
            opsets=opsets,
            span=span,
            signature=signature_text(operator.name, revision),
            status=status(domain, operator, revision),
            added_by=added_by(domain, revision),
            notices=list(notices(domain, operator, revision, span)),
            traits=([] if visibility == "visible" else [str(visibility)])
            + _traits(revision.traits),
            changes_title=_changes_title(domain, previous, revision) if previous else "",
            changes=structural_changes(previous, revision) if previous else [],
            tables=[table for table in _tables(revision, knows_defaults) if table.rows],
            constraints=[constraint(v.name, v.allowed, v.doc) for v in revision.type_variables],
            calls=list(self._samples[domain.name].of(operator, revision)),
            support=support,
            support_note=self.kernels.note(domain, operator, revision, support),
            runtimes=self.columns.runtime_rows(domain, operator, revision),
            bodies=[Listing(_body_title(body, revision), body) for body in newest_first],
            facts=_extras(revision),
        )


def catalog_title(catalog: m.Catalog) -> str:
    if not catalog.domains:
        return "Operators"
    main = catalog.domains[0].name
    return f"{_PROPER_NAMES.get(main, main)} operators"


def operator_summary(operator: m.Operator, as_of: m.Revision | None = None) -> str:
    """From the newest revision that has a doc: a removal may have none."""
    known = [r for r in operator.revisions if as_of is None or r.since <= as_of.since]
    usable = [r for r in known if r.doc and r.lifecycle != "removed"]
    return summary((usable or known)[-1].doc)


def _span(since: int, opsets: list[int]) -> str:
    if not opsets:
        return ""
    return f"opset {since}" if opsets[-1] == since else f"opsets {since} to {opsets[-1]}"


def _changes_title(domain: m.Domain, previous: m.Revision, revision: m.Revision) -> str:
    if (source := added_by(domain, previous)) and not added_by(domain, revision):
        return f"New to the standard. Compared with version {previous.since} of {source}"
    return f"Changed since version {previous.since}"


def _sources_without_defaults(domain: m.Domain) -> set[str]:
    if not convention_of(domain).dumps_lack_defaults:
        return set()
    revisions = [operator.latest for operator in domain.operators]
    return {r.origin for r in revisions} - {
        r.origin
        for r in revisions
        if "positional" in r.traits or any(a.presence != "required" for a in r.attributes)
    }


def signature_text(name: str, revision: m.Revision) -> str:
    """`Conv(X: T, W: T, B?: T) → Y: T`"""
    results = ", ".join(map(_slot_text, revision.results))
    if len(revision.results) != 1:
        results = f"({results})"
    call = f"{name}({', '.join(map(_slot_text, revision.operands))})"
    gap = "\n  " if len(call) + len(results) > _SIGNATURE_WIDTH else " "
    return f"{call}{gap}→ {results}"


def _slot_text(slot: m.Parameter) -> str:
    optional = "?" if slot.presence == "optional" else ""
    type_ = "" if slot.type == m.TensorType() else f": {type_text(slot.type)}"
    return f"{'…' if slot.many else ''}{slot.name}{optional}{type_}"


def _traits(traits: tuple[str, ...]) -> list[str]:
    return [_TRAIT_WORDS.get(trait, trait.replace("_", " ")) for trait in traits]


def _tables(revision: m.Revision, knows_defaults: bool) -> Iterator[Table]:
    attributes = [a for a in revision.attributes if "bookkeeping" not in a.traits]
    yield Table("Inputs", [_row(operand) for operand in revision.operands])
    given = [_row(a) for a in attributes if a.presence != "derived"]
    if knows_defaults:
        yield Table("Attributes", given)
    else:
        yield Table("Attributes", [row._replace(flags=[]) for row in given], note=_NO_DEFAULTS)
    yield Table("Outputs", [_row(result) for result in revision.results])
    derived = [_row(a) for a in attributes if a.presence == "derived"]
    yield Table("Attributes derived from the inputs", derived, folded=True)
    bookkeeping = [_row(a) for a in revision.attributes if "bookkeeping" in a.traits]
    yield Table("Bookkeeping attributes", bookkeeping, folded=True)


def _row(parameter: m.Parameter) -> Row:
    type_ = parameter.type
    default = None if parameter.default is None else value_text(parameter.default, type_)
    return Row(
        name=parameter.name,
        type=type_text(type_),
        variable=type_.name if isinstance(type_, m.VariableType) else "",
        flags=list(_flags(parameter)),
        traits=_traits(tuple(trait for trait in parameter.traits if trait != "bookkeeping")),
        default=default,
        choices=[value_text(choice, type_) for choice in parameter.choices],
        facts=list(_parameter_facts(parameter)),
        doc=parameter.doc,
    )


def _flags(parameter: m.Parameter) -> Iterator[str]:
    # Each is said where it is the exception: attributes are mostly optional, inputs mostly not.
    if parameter.role == "attribute":
        if parameter.presence == "required" and parameter.default is None:
            yield "required"
    elif parameter.presence == "optional":
        yield "optional"
    if many := parameter.many:
        most = "or more" if many.maximum is None else f"to {many.maximum}"
        yield f"variadic, {many.minimum} {most}"
        if not many.homogeneous:
            yield "heterogeneous"


def _parameter_facts(parameter: m.Parameter) -> Iterator[tuple[str, str]]:
    if parameter.shape is not None:
        yield "shape", f"[{', '.join(map(str, parameter.shape))}]"
    if parameter.any_case:
        yield "letter case", "any"
    for bound in bounds(parameter):
        yield _BOUND_WORDS[bound.of][bound.is_upper], str(bound.limit)
    if parameter.tolerated:
        taken = (value_text(value, parameter.type) for value in parameter.tolerated)
        yield "not allowed, but taken by ONNX Runtime", ", ".join(taken)
    if parameter.axis_of:
        yield "axes of" if isinstance(parameter.type, m.ListType) else "axis of", parameter.axis_of
    if parameter.binds and parameter.binds != parameter.name:
        yield "sets", parameter.binds
    if parameter.many and parameter.many.count_from:
        yield "count from", ", ".join(parameter.many.count_from)
    if parameter.api_name:
        yield "name in APIs", parameter.api_name
    if parameter.api_default is not None:
        yield "default in APIs", value_text(parameter.api_default, parameter.type)


def _extras(revision: m.Revision) -> list[tuple[str, str]]:
    owners = [("", revision.extras)]
    owners += [(f"{p.name}: ", p.extras) for p in (*revision.parameters, *revision.results)]
    # Sorted, as a saved catalog has them.
    return [
        (owner + key.replace("_", " "), _fact_text(value))
        for owner, extras in owners
        for key, value in sorted(extras.items())
        if not key.startswith("_")
    ]


def _fact_text(value: object) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )


def _body_title(body: m.Body, revision: m.Revision) -> str:
    if body.attribute:
        type_ = next((a.type for a in revision.attributes if a.name == body.attribute), None)
        values = (value_text(value, type_) for value in body.values)
        return f"Where {body.attribute} is {listed(values, 'or')}"
    several = len({other.opset for other in revision.bodies}) > 1
    return f"From opset {body.opset}" if several else ""
