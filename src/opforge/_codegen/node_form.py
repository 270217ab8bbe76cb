"""A declared schema as a node would have it, for targets that know only inputs and attributes."""

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog import schemas
from opforge._catalog.conventions import convention_of
from opforge._codegen.names import unique


def in_node_form(catalog: m.Catalog) -> m.Catalog:
    return replace(catalog, domains=tuple(map(_domain, catalog.domains)))


def _domain(domain: m.Domain) -> m.Domain:
    if not convention_of(domain).declared:
        return domain
    operators = (
        replace(o, revisions=tuple(map(revision_in_node_form, o.revisions)))
        for o in domain.operators
    )
    return replace(domain, operators=tuple(operators))


def revision_in_node_form(revision: m.Revision) -> m.Revision:
    several = len(revision.results) > 1
    wanted = (
        r.name or (f"result{at}" if several else "result") for at, r in enumerate(revision.results)
    )
    named = zip(revision.results, unique(wanted, str), strict=True)
    return replace(
        revision,
        parameters=tuple(map(_parameter, revision.parameters)),
        results=tuple(replace(_parameter(r), name=name, presence="required") for r, name in named),
    )


def _parameter(parameter: m.Parameter) -> m.Parameter:
    type_ = schemas.without_optional(parameter.type)
    optional = parameter.presence == "optional" or type_ is not parameter.type
    holds_tensors = isinstance(type_, m.ListType) and schemas.innermost(type_) == m.TensorType()
    return replace(
        parameter,
        type=m.TensorType() if holds_tensors else type_,
        many=m.Many(homogeneous=False) if holds_tensors else parameter.many,
        presence="optional" if optional else parameter.presence,
        default=None if parameter.default == m.NoneValue() else parameter.default,
    )
