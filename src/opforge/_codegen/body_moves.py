"""Moves own operators' bodies at build time, for packages that run without opforge."""

import functools
import itertools
from collections.abc import Iterator, Mapping

import onnx
from msgspec.structs import replace

from opforge import model as m
from opforge._onnx.bodies import has_own_body
from opforge._onnx.calls import Values
from opforge._onnx.check.ir_version import needed_ir_version
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.structure import all_nodes, domain_name, imports_of
from opforge._onnx.value_info import UNKNOWN, ValueInfo
from opforge._onnx.walk import Walker
from opforge._readers.onnx.installed import installed_catalog

# A rewritten body, the reason for a refusal, or None where the body serves as it is.
Outcome = onnx.FunctionProto | str | None


class BodyMover:
    def __init__(self, catalog: m.Catalog) -> None:
        self._own = catalog

    @functools.cached_property
    def _catalog(self) -> m.Catalog:
        """The whole standard, and the other operators that a runtime must know by itself.

        One with a body travels with its caller, so it means the same in every opset.
        """
        standard = installed_catalog()
        others = (
            replace(d, operators=tuple(filter(_needs_kernel, d.operators)))
            for d in self._own.domains
            if standard.domain(d.name) is None
        )
        return replace(standard, domains=(*standard.domains, *others))

    @functools.cached_property
    def _operators(self) -> dict[tuple[str, str], m.Operator]:
        return {(domain.name, op.name): op for domain, op in self._catalog.operators()}

    def moved(
        self, body: onnx.FunctionProto, opsets: Mapping[str, int], inputs: Values | None = None
    ) -> onnx.FunctionProto:
        """Raises CannotMove."""
        domain = self._own.domain(domain_name(body.domain))
        operator = domain.operator(body.name) if domain else None
        operands = (enumerate(r.operands) for r in (operator.revisions if operator else ()))
        optional = {i for each in operands for i, operand in each if operand.presence == "optional"}
        return moved_function(body, opsets, self._catalog, inputs, sorted(optional))

    def ir_version(self, body: onnx.FunctionProto) -> int:
        """The first that has the dtypes which a body makes by itself."""
        walker = Walker(self._catalog, body)
        walker.walk()
        return needed_ir_version(onnx.ModelProto(), walker.findings)

    def revisions(self, body: onnx.FunctionProto, domain: str, opset: int) -> list[int | None]:
        """The revision that each of the body's nodes in a domain would have in an opset."""
        keys = ((domain_name(node.domain), node.op_type) for node in all_nodes(body.node))
        used = (self._operators[key] for key in keys if key[0] == domain and key in self._operators)
        return [revision.since if (revision := op.at(opset)) else None for op in used]

    def alike_opsets(
        self, bodies: list[onnx.FunctionProto], domain: str
    ) -> Iterator[tuple[int, int]]:
        """The first and last of each run of opsets in which the bodies' nodes mean the same."""
        known = self._catalog.domain(domain)
        for _, run in itertools.groupby(
            known.opsets if known else (),
            key=lambda opset: [self.revisions(body, domain, opset) for body in bodies],
        ):
            opsets = list(run)
            yield opsets[0], opsets[-1]

    def outcomes(
        self, body: onnx.FunctionProto, revision: m.Revision, domain: str
    ) -> Iterator[tuple[int, Outcome]]:
        """What becomes of a body in each opset of a domain. Nothing, if no opset can matter."""
        own = self.revisions(body, domain, imports_of(body)[domain])
        known = self._catalog.domain(domain)
        harmless = [own]
        for opset in known.opsets if known and own else ():
            outcome: Outcome = None
            if (revisions := self.revisions(body, domain, opset)) not in harmless:
                try:
                    outcome = self.moved(body, {domain: opset}, _declared_inputs(revision))
                except CannotMove as reason:
                    outcome = str(reason)
                if not isinstance(outcome, str) and outcome.node == body.node:
                    outcome = None
                    harmless.append(revisions)
            yield opset, outcome


def _needs_kernel(operator: m.Operator) -> bool:
    return not all(has_own_body(r) for r in operator.revisions if r.lifecycle != "removed")


def _declared_inputs(revision: m.Revision) -> Values:
    allowed = map(revision.allowed_types, revision.operands)
    return tuple(
        ValueInfo(types[0]) if len(types) == 1 and types[0] != m.TensorType() else UNKNOWN
        for types in allowed
    )
