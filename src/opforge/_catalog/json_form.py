"""A catalog's JSON form, and the schema of that form."""

import re
from collections.abc import Iterator
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from opforge._base.diagnostics import Location, error_at
from opforge._base.phrases import code
from opforge._base.positions import Lines
from opforge._base.record import Record
from opforge.model import FORMAT_VERSION, Catalog, Domain, Kernel, Omission, Runtime, Source


class _Header(msgspec.Struct):
    format_version: int


class SavedCatalog(Record, frozen=True, kw_only=True):
    """Operator schemas from any number of registries, as opforge saves them."""

    format_version: int
    sources: tuple[Source, ...] = ()
    domains: tuple[Domain, ...]
    kernels: tuple[Kernel, ...] = ()
    omitted: tuple[Omission, ...] = ()
    runtimes: tuple[Runtime, ...] = ()


def encode(catalog: Catalog) -> bytes:
    saved = SavedCatalog(format_version=FORMAT_VERSION, **msgspec.structs.asdict(catalog))
    return _pretty(saved)


def schema() -> bytes:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return _pretty(dialect | msgspec.json.schema(SavedCatalog))


def _pretty(document: object) -> bytes:
    compact = msgspec.json.encode(document, order="deterministic")
    return msgspec.json.format(compact, indent=1) + b"\n"


def format_of(text: str) -> int:
    return msgspec.json.decode(text, type=_Header).format_version


def decode(text: str, file: str) -> Catalog:
    data = text.encode()
    try:
        version = format_of(text)
        # Each format only adds fields with defaults, so an older one is read as it is.
        if not 1 <= version <= FORMAT_VERSION:
            raise error_at(
                _place(data, max(data.find(b'"format_version"'), 0), file),
                f"this catalog has format {version}; "
                f"this opforge reads the formats 1 to {FORMAT_VERSION}",
                "a newer opforge wrote it: upgrade" if version > FORMAT_VERSION else "",
            )
        saved = msgspec.json.decode(data, type=SavedCatalog)
    except msgspec.ValidationError as error:
        place = _place(data, _offset_of_path(data, str(error)), file)
        raise error_at(place, f"not a valid catalog: {error}") from None
    except msgspec.DecodeError as error:
        byte = re.search(r" \(byte (\d+)\)", str(error))
        place = _place(data, int(byte[1]) if byte else len(data), file)
        raise error_at(place, str(error).removesuffix(byte[0] if byte else "")) from None
    except RecursionError:
        raise error_at(Location(file), "it is nested too deeply to be a catalog") from None
    catalog = Catalog(**{field: getattr(saved, field) for field in Catalog.__struct_fields__})
    if version == 1:
        catalog = replace(catalog, domains=tuple(map(_with_every_opset, catalog.domains)))
    for path, problem in _inconsistencies(catalog):
        place = _place(data, _offset_of_path(data, f"{code(path)}"), file)
        raise error_at(place, f"not a valid catalog: {problem}")
    return catalog


def _with_every_opset(domain: Domain) -> Domain:
    """Format 1 let a revision start after the last opset. Now such a start is an opset too."""
    sinces = {revision.since for operator in domain.operators for revision in operator.revisions}
    later = sorted(since for since in sinces if domain.opsets and since > domain.opsets[-1])
    return replace(domain, opsets=(*domain.opsets, *later))


def _inconsistencies(catalog: Catalog) -> Iterator[tuple[str, str]]:
    """What the types cannot say and the rest of opforge relies on, with where it is broken."""
    for o, omission in enumerate(catalog.omitted):
        if omission.definition and not omission.definition.revisions:
            yield f"$.omitted[{o}]", f"{code(omission.operator)} needs revisions"
    for d, domain in enumerate(catalog.domains):
        path = f"$.domains[{d}]"
        if not domain.name or catalog.domain(domain.name) is not domain:
            yield path, f"the domain name {code(domain.name)} is empty or used twice"
        for alias in domain.aliases:
            if not alias or sum(other.names.count(alias) for other in catalog.domains) > 1:
                yield f"{path}.aliases", f"the alias {code(alias)} is empty or used twice"
        if any(a >= b for a, b in pairwise((0, *domain.opsets))):
            yield path, f"the opsets of {code(domain.name)} do not ascend from 1 or more"
        seen = {""}
        for o, operator in enumerate(domain.operators):
            sinces = [revision.since for revision in operator.revisions]
            if operator.name in seen:
                yield (
                    f"{path}.operators[{o}]",
                    f"the name {code(operator.name)} is empty or used twice",
                )
            if not sinces or any(a >= b for a, b in pairwise((0, *sinces))):
                yield (
                    f"{path}.operators[{o}]",
                    f"{code(operator.name)} needs revisions, oldest first",
                )
            elif domain.opsets and sinces[-1] > domain.opsets[-1]:
                yield (
                    f"{path}.operators[{o}].revisions[{len(sinces) - 1}].since",
                    f"{code(operator.name)} has a revision since {sinces[-1]}, "
                    f"but the last opset of {code(domain.name)} is {domain.opsets[-1]}",
                )
            seen.add(operator.name)
            for r, revision in enumerate(operator.revisions):
                for chooser in filter(None, (body.attribute for body in revision.bodies)):
                    if all(attribute.name != chooser for attribute in revision.attributes):
                        yield (
                            f"{path}.operators[{o}].revisions[{r}].bodies",
                            f"{code(operator.name)} has no attribute {code(chooser)}",
                        )


def _offset_of_path(data: bytes, message: str) -> int:
    """Where the value starts that a message names with a path such as `$.domains[0].name`."""
    path = re.search(r"`\$([^`]*)`$", message)
    offset = 0
    value = msgspec.Raw(data)
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path[1] if path else ""):
        try:
            if key:
                fields = msgspec.json.decode(value, type=dict[str, msgspec.Raw])
                siblings = list(fields.values())[: list(fields).index(key) + 1]
            else:
                siblings = msgspec.json.decode(value, type=list[msgspec.Raw])[: int(index) + 1]
        except (msgspec.DecodeError, ValueError):
            break
        *before, value = siblings
        for sibling in before:
            offset = data.index(bytes(sibling), offset) + len(sibling)
        offset = data.index(bytes(value), offset)
    return offset


def _place(data: bytes, offset: int, file: str) -> Location:
    before = data[:offset].decode(errors="replace")
    return Lines(file, before).location(len(before))
