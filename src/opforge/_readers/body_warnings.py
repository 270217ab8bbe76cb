"""What the checker finds in the bodies of a team's own operators, as located warnings."""

from collections.abc import Sequence

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location
from opforge._catalog.selection import with_whole_standard
from opforge._onnx.bodies import function_of
from opforge._onnx.check.bodies import body_problems
from opforge._readers.frameworks import read_framework
from opforge._readers.options import ReadOptions
from opforge._readers.own import WrittenBody
from opforge._readers.own.bodies import Places

# A body may call a kernel of the team's own, or be written for a later onnx.
_BEYOND_THE_SOURCES = ("unknown-domain", "unknown-opset")


def body_warnings(bodies: Sequence[WrittenBody], catalog: m.Catalog) -> list[Diagnostic]:
    """`catalog` has all the sources, with every opset. In the order of the files."""
    catalog = with_whole_standard(catalog, read_framework("onnx", ReadOptions(), brief=True))
    warnings = []
    for revision, body, scalar in bodies:
        function, places = function_of(revision, body), Places(scalar)
        for path, rule, message, hint, *_ in body_problems(
            function, _served(revision, body), catalog
        ):
            if rule not in _BEYOND_THE_SOURCES:
                place = places.locate(path)
                warnings.append(Diagnostic(message, place, "warning", hint, rule=rule))
    return sorted(warnings, key=lambda warning: warning.location or Location(""))


def _served(revision: m.Revision, body: m.Body) -> m.Revision:
    """As if the attribute that chooses the body had only the values that choose this one."""
    parameters = (
        replace(p, choices=body.values, default=body.values[0])
        if p.role == "attribute" and p.name == body.attribute
        else p
        for p in revision.parameters
    )
    return replace(revision, parameters=tuple(parameters))
