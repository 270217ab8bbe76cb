"""Whether a runtime can run a model's nodes once they are in other opsets."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.parameters import shared_variable, slot_range
from opforge._catalog.wording import type_text
from opforge._diff.matching import match_parameters
from opforge._models.impact.operators import target_revision
from opforge._onnx import structure
from opforge._onnx.calls import Call
from opforge._onnx.value_types import OMITTED, admits, type_proto
from opforge._onnx.walk import Walker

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
    """`catalog` has the standard's operators, the runtime's own, and its kernels.

    `registered` names the operators that the runtime has a schema for.
    """

    def __init__(self, catalog: m.Catalog, registered: Iterable[tuple[str, str]]) -> None:
        self._catalog = catalog
        self._registered = set(registered)
        self._kernels: defaultdict[tuple[str, str], list[m.Kernel]] = defaultdict(list)
        for kernel in catalog.kernels:
            self._kernels[kernel.domain, kernel.operator].append(kernel)

    def gaps(self, root: structure.Root, opsets: Mapping[str, int]) -> list[Gap]:
        """`opsets` are all the model's imports, as they are after the move."""
        nodes: defaultdict[tuple[str, str, str], dict[structure.Path, None]] = defaultdict(dict)
        # The runtime never looks into a function that nothing calls.
        for call in Walker(self._catalog, root).walk(uncalled=False):
            if message := self._gap(call, opsets):
                nodes[call.domain, call.name, message].update(dict.fromkeys(call.nodes))
        return [Gap(*key, tuple(nodes[key])) for key in sorted(nodes)]

    def _gap(self, call: Call, opsets: Mapping[str, int]) -> str:
        key = call.domain, call.name
        if call.function is not None or key in _NEEDS_NO_KERNEL:
            return ""
        if key not in self._registered:
            return "The runtime does not know this operator"
        revision = target_revision(call, opsets)
        if revision is None or revision.lifecycle == "removed":
            return "The operator is not in this opset"
        kernels = [kernel for kernel in self._kernels[key] if kernel.implements(revision)]
        bindings = _bindings(call, revision)
        # Where float16 has no kernel, the runtime casts to float32 and back.
        widened = [(names, _SINGLE if type_ == _HALF else type_) for names, type_ in bindings]
        if any(not _refused(kernel, b) for kernel in kernels for b in (bindings, widened)):
            return ""
        inner = self._gap_in_body(call, revision, opsets)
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
        schema = _standard_schema(call, revision)
        if schema is None:
            return None
        opset = opsets.get(call.domain, revision.since)
        versions = [*schema.function_opset_versions]  # type: ignore[attr-defined]
        versions += schema.context_dependent_function_opset_versions  # type: ignore[attr-defined]
        if all(version > opset for version in versions):
            return None
        written_for = max(version for version in versions if version <= opset)
        body = _body(schema, call, revision, written_for)
        if body is None:
            return ""
        imports = structure.imports_of(body) | dict(opsets)
        is_fixed = "context_dependent" not in revision.traits
        for inner in Walker(self._catalog, body).walk_body(body, call, imports):
            # The runtime does not use a fixed body whose operators have changed since.
            changed = inner.operator and inner.operator.at(written_for) is not inner.revision
            if is_fixed and changed and inner.domain == call.domain:
                return f"There is no kernel, and its body is for an older {code(inner.name)}"
            if message := self._gap(inner, imports):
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


def _refused(kernel: m.Kernel, bindings: _Bindings) -> list[str]:
    refused = (
        f"{code(variable.name)} = {type_text(type_)}"
        for variable in kernel.types
        for names, type_ in bindings
        if variable.name in names and not admits(variable.allowed, type_)
    )
    return list(dict.fromkeys(refused))


def _standard_schema(call: Call, revision: m.Revision) -> onnx.defs.OpSchema | None:
    domain = "" if call.domain == m.DEFAULT_DOMAIN else call.domain
    with contextlib.suppress(onnx.defs.SchemaError):
        return onnx.defs.get_schema(call.name, revision.since, domain)
    return None


def _body(
    schema: onnx.defs.OpSchema, call: Call, revision: m.Revision, opset: int
) -> onnx.FunctionProto | None:
    """None where it depends on something that is not known."""
    if opset in schema.function_opset_versions:  # type: ignore[attr-defined]
        data = schema.get_function_with_opset_version(opset)  # type: ignore[attr-defined]
        return onnx.FunctionProto.FromString(data)
    # The builders are native code that trusts its node, so they get only a sound one.
    if None in call.inputs or len(call.inputs) < slot_range(revision.operands)[0]:
        return None
    node = onnx.NodeProto(op_type=call.name, domain=schema.domain)
    node.input.extend("" if t is OMITTED else f"x{i}" for i, t in enumerate(call.inputs))
    node.output.extend("" if t is OMITTED else f"y{i}" for i, t in enumerate(call.declared))
    for parameter in revision.attributes:
        if (value := call.value(parameter.name)) is not None:
            node.attribute.append(value)
            node.attribute[-1].name = parameter.name
    types = [type_proto(type_).SerializeToString() for type_ in call.inputs]
    try:
        onnx.checker.check_node(node, _checker_context(schema.domain, opset))
        build = schema.get_context_dependent_function_with_opset_version  # type: ignore[attr-defined]
        data = build(opset, node.SerializeToString(), types)
    except (
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        RuntimeError,
        ValueError,
    ):
        return None
    return onnx.FunctionProto.FromString(data) if data else None


def _checker_context(domain: str, opset: int) -> onnx.checker.C.CheckerContext:
    context = onnx.checker.C.CheckerContext()
    context.ir_version = onnx.IR_VERSION
    context.opset_imports = {domain: opset}
    return context
