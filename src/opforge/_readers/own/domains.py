"""Gathers the versions that any number of files declare into operators and domains."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._base import limits
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry


class Declaration(NamedTuple):
    """One version of an operator, with the entry that it was read from."""

    domain: str
    name: str
    revision: m.Revision
    entry: Entry

    @property
    def has_signature(self) -> bool:
        return "inputs" in self.entry.nodes or "outputs" in self.entry.nodes


def gather(
    declarations: list[Declaration], docs: dict[str, str], problems: Problems
) -> tuple[m.Domain, ...]:
    domains: dict[str, dict[str, list[Declaration]]] = {}
    for declaration in declarations:
        operators = domains.setdefault(declaration.domain, {})
        operators.setdefault(declaration.name, []).append(declaration)
    return tuple(
        m.Domain(
            name=name,
            backend="onnx",
            opsets=_opsets(operators, problems),
            operators=tuple(
                m.Operator(name=op, revisions=tuple(_history(op, operators, problems)))
                for op in sorted(operators)
            ),
            doc=docs.get(name, ""),
        )
        for name, operators in sorted(domains.items())
    )


def aliases_of(headers: list[tuple[str, Entry]], problems: Problems) -> dict[str, tuple[str, ...]]:
    """By domain. `headers` are the documents of all files, each with its domain."""
    owners = {domain: domain for domain, _ in headers}
    for domain, header in headers:
        written = header.get("aliases", [])
        for node in written if isinstance(written, list) else [written]:
            alias = node.text
            if alias == domain:
                problems.add(node, f"{code(alias)} is the domain's own name")
            elif f"{alias}.".startswith(f"{m.DEFAULT_DOMAIN}.") or domain == m.DEFAULT_DOMAIN:
                problems.add(node, "the standard's domains cannot have or be an alias")
            elif owners.setdefault(alias, domain) != domain:
                problems.add(node, f"{code(alias)} already names the domain {code(owners[alias])}")
    return {
        domain: tuple(sorted(name for name in owners if owners[name] == domain != name))
        for domain, _ in headers
    }


def _since(declaration: Declaration) -> int:
    return declaration.revision.since


def _opsets(operators: dict[str, list[Declaration]], problems: Problems) -> tuple[int, ...]:
    declarations = [version for versions in operators.values() for version in versions]
    first, last = min(declarations, key=_since), max(declarations, key=_since)
    opsets = range(_since(first), _since(last) + 1)
    if len(opsets) <= limits.OPSETS_IN_DOMAIN:
        return tuple(opsets)
    problems.add(
        last.entry.at("since"),
        f"opsets {opsets[0]} to {opsets[-1]} are more than the limit of "
        f"{limits.OPSETS_IN_DOMAIN} in one domain",
    )
    return ()


def _history(
    name: str, operators: dict[str, list[Declaration]], problems: Problems
) -> Iterator[m.Revision]:
    previous: Declaration | None = None
    for version in sorted(operators[name], key=_since):
        place = version.entry.at("name")
        removed = version.revision.lifecycle == "removed"
        if previous and _since(previous) == _since(version):
            message = f"duplicate operator {code(name)}: version {_since(version)} is listed twice"
            hint = f"it is also at {previous.entry.at('name').location}; set another `since`"
            problems.add(place, message, hint)
        elif removed and previous and previous.revision.lifecycle == "removed":
            problems.add(place, f"{code(name)} is already removed in opset {_since(previous)}")
        elif removed and not previous and not version.has_signature:
            hint = suggest(name, (other for other in operators if other != name))
            problems.add(place, f"{code(name)} is removed, but has no earlier version", hint)
        elif previous and not version.has_signature:
            version = version._replace(revision=_continued(previous, version, problems))
        yield version.revision
        previous = version


def _continued(previous: Declaration, version: Declaration, problems: Problems) -> m.Revision:
    """An entry that only removes or deprecates an operator describes it as it was."""
    before, now = previous.revision, version.revision
    restated = any(key in version.entry.nodes for key in ("types", "attributes", "body"))
    if now.lifecycle == "active" or (now.lifecycle == "deprecated" and restated):
        if before.parameters or before.results:
            problems.add(
                version.entry.at("name"),
                f"version {now.since} of {code(version.name)} has no `inputs` or `outputs`",
                "each version is listed in full; `<<: *anchor` takes over an earlier one's keys",
            )
        return now
    works = now.lifecycle != "removed"
    return replace(
        now,
        parameters=before.parameters,
        results=before.results,
        type_variables=before.type_variables,
        doc=now.doc or before.doc,
        bodies=tuple(replace(body, opset=now.since) for body in before.bodies if works),
        examples=now.examples or (before.examples if works else ()),
        traits=now.traits or before.traits,
    )
