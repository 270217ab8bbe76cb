"""What the operators that a function body calls refer to."""

import functools
from typing import TYPE_CHECKING, NamedTuple

from opforge import model as m

if TYPE_CHECKING:
    import onnx


class Callee(NamedTuple):
    """`since` is the revision in force in the opset that the body imports, if there is one."""

    domain: m.Domain
    operator: m.Operator
    since: int | None


@functools.lru_cache(maxsize=8)
def parsed(body_text: str) -> "onnx.FunctionProto | None":
    """None for text that does not parse, which a catalog made by hand may hold."""
    # Imported here, so that pages without bodies do not wait for onnx.
    from opforge import text

    try:
        return text.parse_function(body_text)
    except text.ParseError:
        return None


class Callees:
    def __init__(self, catalog: m.Catalog) -> None:
        self._operators = {(n, op.name): (d, op) for d, op in catalog.operators() for n in d.names}

    def find(self, called: str, body_text: str) -> Callee | None:
        """`called` is spelt as in the body: `Add`, or `com.acme.Square`."""
        domain_name, _, name = called.rpartition(".")
        found = self._operators.get((domain_name or m.DEFAULT_DOMAIN, name))
        if found is None:
            return None
        domain, operator = found
        function = parsed(body_text)
        imports = function.opset_import if function else ()
        opsets = [i.version for i in imports if (i.domain or m.DEFAULT_DOMAIN) in domain.names]
        revision = operator.at(opsets[0]) if opsets else None
        return Callee(domain, operator, revision.since if revision else None)
