"""Whether a runtime can run a model's nodes once they are in other opsets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.parameters import shared_variable
from opforge._catalog.wording import type_text
from opforge._diff.matching import match_parameters
from opforge._models.impact.operators import target_revision
from opforge._onnx import structure
from opforge._onnx.calls import Call
from opforge._onnx.inference.shapes import installed_schema
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.settings import given_by
from opforge._onnx.value_types import admits
from opforge._onnx.walk import Walker

CPU = "CPUExecutionProvider"
# The runtime turns these nodes into initializers as it loads a model.
_NEEDS_NO_KERNEL = {(m.DEFAULT_DOMAIN, "Constant")}
_HALF, _SINGLE = m.TensorType("float16"), m.TensorType("float32")

_Bindings = list[tuple[tuple[str, ...], m.Type]]


class Gap(NamedTuple):
    """Nodes that the runtime cannot run, and why."""

    domain: str
    name: str
    message: str
    nodes: tuple[structure.Path, ...]


class Kernels:
    """What some `providers` can run between them.

    `registered` names the operators that the runtime has a schema for.
    """

    def __init__(
        self, catalog: m.Catalog, registered: Set[tuple[str, str]], providers: Set[str]
    ) -> None:
        self._catalog, self._registered, self._providers = catalog, registered, providers
        self._kernels: defaultdict[tuple[str, str], list[m.Kernel]] = defaultdict(list)
        for kernel in catalog.kernels:
            self._kernels[kernel.domain, kernel.operator].append(kernel)

    def gaps(self, calls: Iterable[Call], opsets: Mapping[str, int]) -> list[Gap]:
        """`opsets` are all the model's imports, as they are after the move."""
        nodes: defaultdict[tuple[str, str, str], dict[structure.Path, None]] = defaultdict(dict)
        for call in calls:
            if message := self.gap(call, opsets):
                nodes[call.domain, call.name, message].update(dict.fromkeys(call.nodes))
        return [Gap(*key, tuple(nodes[key])) for key in sorted(nodes)]

    def gap(self, call: Call, opsets: Mapping[str, int]) -> str:
        key = call.domain, call.name
        if call.function is not None or key in _NEEDS_NO_KERNEL:
            return ""
        if key not in self._registered:
            return "The runtime does not know this operator"
        revision = target_revision(call, opsets)
        if revision is None or revision.lifecycle == "removed":
            return "The operator is not in this opset"
        everyone = [kernel for kernel in self._kernels[key] if kernel.implements(revision)]
        kernels = [kernel for kernel in everyone if kernel.provider in self._providers]
        bindings = _bindings(call, revision)
        if any(_takes(kernel, bindings) for kernel in kernels):
            return ""
        # A body is expanded only where the CPU's provider does not take the node either.
        on_cpu = any(kernel.provider == CPU and _takes(kernel, bindings) for kernel in everyone)
        inner = None if on_cpu else self._gap_in_body(call, revision, opsets)
        if inner == "":
            return ""
        if kernels:
            types = min((_refused(kernel, bindings) for kernel in kernels), key=len)
            return f"There is no kernel for {listed(types)}"
        return inner or f"There is no kernel for version {revision.since}"

    def _gap_in_body(
        self, call: Call, revision: m.Revision, opsets: Mapping[str, int]
    ) -> str | None:
        """None where there is no body to expand."""
        if not revision.bodies and "context_dependent" not in revision.traits:
            return None
        schema = installed_schema(call.domain, call.name, revision.since)
        if schema is None:
            return None
        opset = opsets.get(call.domain, revision.since)
        versions = body_opsets(schema)
        if all(version > opset for version in versions):
            return None
        written_for = max(version for version in versions if version <= opset)
        body = standard_body(call, schema, written_for)
        if body is None:
            return ""
        imports = structure.imports_of(body) | dict(opsets)
        is_fixed = "context_dependent" not in revision.traits
        walker = Walker(self._catalog, body)
        walker.walk_body(body, call.inputs, given_by(call), imports)
        for inner in walker.findings.calls:
            # The runtime does not use a fixed body whose operators have changed since.
            changed = inner.operator and inner.operator.at(written_for) is not inner.revision
            if is_fixed and changed and inner.domain == call.domain:
                return f"There is no kernel, and its body is for an older {code(inner.name)}"
            if message := self.gap(inner, imports):
                return f"It expands to {code(inner.name)}. {message}"
        return ""


def _bindings(call: Call, target: m.Revision) -> _Bindings:
    """The known types, each under the names that a kernel may constrain it by."""
    if call.revision is None:
        return []
    matching = match_parameters(call.revision, target, positional=True)
    heirs = {(before.role, before.name): after for before, after in matching.kept}
    return [
        ((shared_variable(heir), heir.name), slot.type)
        for slot in (*call.input_slots(), *call.output_slots())
        if slot.type and (heir := heirs.get((slot.parameter.role, slot.parameter.name)))
    ]


def _takes(kernel: m.Kernel, bindings: _Bindings) -> bool:
    # Where the CPU has no kernel for float16, the runtime casts to float32 and back.
    widened = [(names, _SINGLE if type_ == _HALF else type_) for names, type_ in bindings]
    is_widened = kernel.provider == CPU and not _refused(kernel, widened)
    return is_widened or not _refused(kernel, bindings)


def _refused(kernel: m.Kernel, bindings: _Bindings) -> list[str]:
    refused = (
        f"{code(variable.name)} = {type_text(type_)}"
        for variable in kernel.types
        for names, type_ in bindings
        if variable.name in names and not admits(variable.allowed, type_)
    )
    return list(dict.fromkeys(refused))
