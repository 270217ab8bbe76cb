"""Finds the operator that a person means."""

import re
from typing import NamedTuple

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code
from opforge._codegen.endpoints import aliases


class Found(NamedTuple):
    """`others` are the further operators that answer to the name, each spelt in full."""

    domain: m.Domain
    operator: m.Operator
    revision: m.Revision
    others: list[str]


def find(catalog: m.Catalog, spelling: str) -> Found:
    """Takes `Conv`, `ai.onnx.ml.ZipMap` or an endpoint, each with an optional `@opset`."""
    parts = re.fullmatch(r"(.+)@([0-9]{1,9})", spelling)
    name, opset = (parts[1], int(parts[2])) if parts else (spelling, None)
    everything = list(catalog.operators())
    matches = [(d, op) for d, op in everything if name in _graph_names(d, op)]
    claims = [
        (d, op) for d, op in everything if name in op.latest.surface.endpoints and op.name != name
    ]
    matches += sorted(claims, key=lambda claim: name not in aliases(claim[0])[claim[1].name])
    # ONNX Runtime's own optimiser has a `Conv` too, and nobody means that one.
    matches.sort(key=lambda match: _is_internal(match[1]))
    if not matches:
        known = (n for _, op in everything for n in (*op.latest.surface.endpoints, op.name))
        hint = suggest(name, known) or "`opforge list` names them all"
        raise OpforgeError(Diagnostic(f"there is no operator {code(name)}", hint=hint))
    (domain, operator), *others = matches
    revision = operator.latest if opset is None else operator.at(opset)
    if revision is None:
        first = operator.revisions[0].since
        raise OpforgeError(
            f"{code(operator.name)} is not in opset {opset}; it was added in {first}"
        )
    return Found(domain, operator, revision, [f"{d.name}.{op.name}" for d, op in others])


def wants_the_standard(catalog: m.Catalog, spelling: str) -> bool:
    """Whether the name means a standard operator, of which a runtime's catalog has only kernels."""
    if any(source.name == "onnx" for source in catalog.sources):
        return False
    name = re.sub(r"@[0-9]+$", "", spelling)
    public = (pair for pair in catalog.operators() if not _is_internal(pair[1]))
    has_kernels = any(kernel.domain == m.DEFAULT_DOMAIN for kernel in catalog.kernels)
    return has_kernels and not any(name in _graph_names(*pair) for pair in public)


def _is_internal(operator: m.Operator) -> bool:
    return operator.latest.surface.visibility == "internal"


def _graph_names(domain: m.Domain, operator: m.Operator) -> tuple[str, ...]:
    return operator.name, *(f"{domain.name}{mark}{operator.name}" for mark in (".", "/", "::"))
