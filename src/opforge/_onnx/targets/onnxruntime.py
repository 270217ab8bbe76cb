"""The two ways in which ONNX Runtime runs a node that it has no kernel for."""

import dataclasses

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure
from opforge._onnx.calls import Call, Values
from opforge._onnx.inference.shapes import installed_schema
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.settings import given_by
from opforge._onnx.targets.target import Obstacle, Target
from opforge._onnx.walk import Walker

CPU = "CPUExecutionProvider"
_HALF, _SINGLE = m.TensorType("float16"), m.TensorType("float32")


def widened(call: Call) -> Call | None:
    """The node in float32. The CPU casts around it, but only if it has a float16 input."""

    def wide(values: Values) -> Values:
        return tuple(replace(v, type=_SINGLE) if v.type == _HALF else v for v in values)

    if all(info.type != _HALF for info in call.inputs):
        return None
    outputs = wide(call.outputs or call.inferred)
    return dataclasses.replace(call, inputs=wide(call.inputs), outputs=outputs)


def obstacles_in_body(
    call: Call, opset: int, target: Target, catalog: m.Catalog
) -> list[Obstacle] | None:
    """Why the runtime cannot run the operator's function body. None where there is no body."""
    revision = call.revision
    if revision is None or not (revision.bodies or "context_dependent" in revision.traits):
        return None
    schema = installed_schema(call.domain, call.name, revision.since)
    versions = [version for version in body_opsets(schema) if version <= opset] if schema else []
    if schema is None or not versions:
        return None
    body = standard_body(call, schema, versions[-1])
    if body is None:
        return []
    imports = structure.imports_of(body) | dict(target.opsets) | {call.domain: opset}
    is_fixed = "context_dependent" not in revision.traits
    walker = Walker(catalog, body)
    walker.walk_body(body, call.inputs, given_by(call), imports)
    for inner in walker.findings.calls:
        # The runtime does not use a fixed body whose operators have changed since.
        changed = inner.operator and inner.operator.at(versions[-1]) is not inner.revision
        if is_fixed and changed and inner.domain == call.domain:
            message = f"There is no kernel, and its body is for an older {code(inner.name)}"
            return [Obstacle("operator", message)]
        if any(problem.rule == "type-mismatch" for problem in inner.problems):
            return [Obstacle("operator", "There is no kernel, and its body mixes dtypes")]
        if found := target.obstacle(inner):
            return [Obstacle("operator", f"It expands to {code(inner.name)}. {found.message}")]
    return []
