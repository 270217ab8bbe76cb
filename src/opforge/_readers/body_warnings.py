"""What the checker finds in the bodies of a team's own operators, as located warnings."""

from collections.abc import Sequence

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location
from opforge._onnx.bodies import own_function
from opforge._onnx.check.bodies import body_problems
from opforge._readers.options import ReadOptions
from opforge._readers.own import WrittenBody
from opforge._readers.own.bodies import Places
from opforge._readers.sources import read_framework

# A body may call a kernel of the team's own, or be written for a later onnx.
_BEYOND_THE_SOURCES = ("unknown-domain", "unknown-opset")


def body_warnings(bodies: Sequence[WrittenBody], catalog: m.Catalog) -> list[Diagnostic]:
    """`catalog` has all the sources, with every opset. In the order of the files."""
    catalog = _with_standard(catalog)
    warnings = []
    for revision, scalar in bodies:
        function, places = own_function(revision), Places(scalar)
        assert function is not None
        for path, rule, message, hint, _ in body_problems(function, revision, catalog):
            if rule not in _BEYOND_THE_SOURCES:
                place = places.locate(path)
                warnings.append(Diagnostic(message, place, "warning", hint, rule=rule))
    return sorted(warnings, key=lambda warning: warning.location or Location(""))


def _with_standard(catalog: m.Catalog) -> m.Catalog:
    """Bodies are written for the whole standard, whatever part of it the sources have."""
    standard = read_framework("onnx", ReadOptions(), brief=True)
    domains = {domain.name: domain for domain in catalog.domains}
    for domain in standard.domains:
        ours = domains.get(domain.name)
        operators = {op.name: op for op in (*(ours.operators if ours else ()), *domain.operators)}
        domains[domain.name] = replace(domain, operators=tuple(operators.values()))
    return m.Catalog(domains=tuple(domains.values()))
