"""Chooses the opset of each domain for a model, and its IR version."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._onnx.calls import Call, Values, fitted
from opforge._onnx.check.ir_version import set_ir_version
from opforge._onnx.interfaces import Findings
from opforge._onnx.rewrite.moves import stays_as_it_is
from opforge._onnx.structure import USUAL_OPSET
from opforge._onnx.value_info import ValueInfo, common_shape
from opforge._onnx.value_types import OMITTED
from opforge._readers.onnx.installed import installed_catalog
from opforge.runtime._onnx.definitions import Definition, definition_of, standard
from opforge.runtime._schema import CallError, Operator

_OPEN = 2**31

# A function's domain and name, as a node spells them.
Key = tuple[str, str]


class _Span(NamedTuple):
    """The opsets that suit every call so far, the calls that bound them, and the one asked for."""

    first: int
    last: int
    wanted: int
    first_set_by: str
    last_set_by: str


class Opsets:
    """What the calls in one graph need. `imports` has the opset that they give each domain."""

    def __init__(self, ceiling: int = _OPEN) -> None:
        self.imports: dict[str, int] = {}
        # Own operators' bodies, and what is known of their inputs in every call.
        self.bodies: dict[Key, onnx.FunctionProto] = {}
        self.body_inputs: dict[Key, Values] = {}
        self.with_cases: dict[Key, Operator] = {}
        # Calls that were made on the user's behalf, in whatever opset the graph then had.
        self.implicit: dict[Call, None] = {}
        self._ceiling = ceiling
        self._spans: dict[str, _Span] = {}
        self._seen: set[tuple[Definition, int]] = set()
        self._suggested: dict[str, int] = {}

    @property
    def standard(self) -> int:
        return self.imports.get("", USUAL_OPSET)

    def require(self, definition: Definition, opset: int) -> None:
        """Calls from several opsets mix as long as one opset has all of their revisions."""
        if (definition, opset) in self._seen:
            return
        operator = definition.operator
        bodies = {(f.domain, f.name): f for f in definition.functions}
        label = f"{operator.name} of opset {opset}"
        spans = self._narrowed(self._spans, definition, opset, label)
        for kernel in operator.kernels:
            label = f"{kernel.name} of opset {kernel.since}, which {operator.name} calls"
            spans = self._narrowed(spans, definition_of(kernel), kernel.since, label)
        for key, body in bodies.items():
            if self.bodies.get(key, body) != body:
                raise operator.error(f"this graph already has another body for {body.name}")
        self._spans = spans
        for domain, span in spans.items():
            self.imports[domain] = max(span.first, min(span.wanted, span.last, self._ceiling))
        self.bodies |= bodies
        if operator.cases:
            self.with_cases[operator.domain, operator.name] = operator
        for body in definition.functions:
            self.suggest(body.opset_import)
        for callee in definition.functions[1:]:
            self.body_inputs[callee.domain, callee.name] = fitted((), len(callee.input))
        self._seen.add((definition, opset))

    def _narrowed(
        self, spans: dict[str, _Span], definition: Definition, opset: int, label: str
    ) -> dict[str, _Span]:
        operator = definition.operator
        own = _Span(operator.since, definition.last or _OPEN, opset, label, label)
        span = spans.get(operator.domain, own)
        if own.first > span.last or own.last < span.first:
            other = span.last_set_by if own.first > span.last else span.first_set_by
            raise operator.error(
                f"this graph has {other}, and no opset of {definition.domain} has both "
                f"that and {label}; take them from one opset module"
            )
        if own.first > span.first:
            span = span._replace(first=own.first, first_set_by=label)
        if own.last < span.last:
            span = span._replace(last=own.last, last_set_by=label)
        return spans | {operator.domain: span._replace(wanted=max(span.wanted, opset))}

    def suggest(self, imports: Iterable[onnx.OperatorSetIdProto]) -> None:
        """The opsets of a body or an inlined model, which count where no call names one."""
        for entry in imports:
            domain = "" if entry.domain == m.DEFAULT_DOMAIN else entry.domain
            self._suggested[domain] = max(entry.version, self._suggested.get(domain, 1))

    def note_inputs(self, body: onnx.FunctionProto, inputs: Values) -> None:
        """The more is known of a body's inputs, the more opsets it can move to."""
        given = fitted([ValueInfo() if k.type is OMITTED else k for k in inputs], len(body.input))
        earlier = self.body_inputs.get((body.domain, body.name), given)
        self.body_inputs[body.domain, body.name] = tuple(
            ValueInfo(a.type if a.type == b.type else None, common_shape(a.shape, b.shape))
            for a, b in zip(earlier, given, strict=True)
        )

    def versions(self) -> dict[str, int]:
        """The opset that each domain gets, if the model uses it."""
        versions = {"": USUAL_OPSET} | self._suggested | self.imports
        if "" not in self.imports and any(_why_not(call, versions[""]) for call in self.implicit):
            versions[""] = max(versions[""], USUAL_OPSET)
        return versions

    def check_implicit(self, opset: int, used: Iterable[Key]) -> None:
        """The opset may have been settled after those nodes were added."""
        names = {name for domain, name in used if not domain}
        for call in self.implicit:
            if call.name in names and (reason := _why_not(call, opset)):
                raise CallError(reason)

    def declare(
        self,
        model: onnx.ModelProto,
        versions: Mapping[str, int],
        domains: Iterable[str],
        types: Iterable[m.Type | None],
    ) -> None:
        """Gives a model its imports, and the oldest IR version that suits them and these types."""
        needed = {*domains, *(entry.domain for f in model.functions for entry in f.opset_import)}
        for domain in sorted(needed or {""}):
            model.opset_import.add(domain=domain, version=versions.get(domain, 1))
        # Version 4 lets an initializer be no input, and 9 gives functions default attributes.
        findings = Findings(first_uses=dict.fromkeys(types, ()))
        set_ir_version(model, findings, least=9 if model.functions else 4)


def _why_not(call: Call, opset: int) -> str:
    """Why an implicit call cannot stay as it is in an opset, if so."""
    if call.opset == opset:
        return ""
    try:
        revision = standard(call.name, opset).revision
    except CallError as error:
        return str(error)
    if call.revision and call.revision.since == revision.since:
        return ""
    operator = installed_catalog().operator(call.name, call.domain)
    if operator is None or call.opset is None:
        return ""
    whole = dataclasses.replace(call, operator=operator, revision=operator.at(call.opset))
    if stays_as_it_is(whole, opset, trust_types=True):
        return ""
    return (
        f"{call.name}: this graph needs it, but added it for opset {call.opset}, and it differs "
        f"in opset {opset}; call an operator of opset {opset} before Python's operators"
    )
