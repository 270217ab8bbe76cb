"""Dumps the schemas of onnx or of ONNX Runtime. See _readers/child.py for the rules of a probe."""

from __future__ import annotations

import base64
import contextlib
import importlib
import importlib.util
import json
import runpy
import sys
from pathlib import Path
from typing import Any


def _word(member: Any) -> str:
    return str(member).rpartition(".")[2]


def _packed(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _first(thing: Any, *names: str, default: Any = None) -> Any:
    """The two bindings, and their versions, spell some fields differently."""
    return next((getattr(thing, name) for name in names if hasattr(thing, name)), default)


def _slot(slot: Any) -> dict[str, Any]:
    return {
        "name": slot.name,
        "doc": slot.description or "",
        "type": _first(slot, "type_str", "typeStr"),
        "option": _word(slot.option),
        "homogeneous": _first(slot, "is_homogeneous", "isHomogeneous"),
        "differentiation": _word(_first(slot, "differentiation_category", default="Unknown")),
    }


def _attribute(attribute: Any) -> dict[str, Any]:
    return {
        "name": attribute.name,
        "doc": attribute.description or "",
        "kind": _word(attribute.type),
        "kind_code": int(attribute.type),
        "required": attribute.required,
        "default": _packed(attribute._default_value),
    }


def describe(schema: Any) -> dict[str, Any]:
    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "doc": schema.doc or "",
        "deprecated": schema.deprecated,
        "support": _word(schema.support_level),
        "determinism": _word(_first(schema, "node_determinism", default="Unknown")),
        "shape_inference": schema.has_type_and_shape_inference_function,
        "data_propagation": _first(schema, "has_data_propagation_function", default=False),
        "context_dependent": _first(schema, "has_context_dependent_function", default=False),
        "inputs": [_slot(slot) for slot in schema.inputs],
        "outputs": [_slot(slot) for slot in schema.outputs],
        "min_inputs": schema.min_input,
        "min_outputs": schema.min_output,
        "attributes": [_attribute(a) for _, a in sorted(schema.attributes.items())],
        "constraints": [
            {"name": c.type_param_str, "doc": c.description, "allowed": list(c.allowed_type_strs)}
            for c in schema.type_constraints
        ],
        "bodies": [],
    }


def _bodies_in_brief(schema: Any) -> list[dict[str, Any]]:
    return [{"opset": opset} for opset in schema.function_opset_versions]


def _bodies(schema: Any, context: dict[str, Any]) -> list[dict[str, Any]]:
    bodies = [
        {"opset": opset, "function": _packed(schema.get_function_with_opset_version(opset))}
        for opset in schema.function_opset_versions
    ]
    for opset in schema.context_dependent_function_opset_versions:
        # A builder may reject the sample node; the schema then just has no body to show.
        with contextlib.suppress(Exception):
            node, types, stated = _sample_node(schema, context)
            function = schema.get_context_dependent_function_with_opset_version(opset, node, types)
            if function:
                bodies.append({"opset": opset, "function": _packed(function), "context": stated})
    return bodies


def _sample_node(schema: Any, context: dict[str, Any]) -> tuple[bytes, list[bytes], str]:
    """A node with the required inputs and those that the context names, and words for it."""
    from onnx import parser

    inputs = {}
    for slot in schema.inputs:
        allowed = sorted(slot.types)
        usual = [t for t in ("tensor(float)", "tensor(int64)") if t in allowed] or allowed
        required = _word(slot.option) == "Single"
        fallback = usual[0][len("tensor(") : -1] + "[]" if required else ""
        inputs[slot.name] = context.get("inputs", {}).get(slot.name, fallback)
    names = [name if type_ else "" for name, type_ in inputs.items()]
    while names and not names[-1]:
        names.pop()
    typed = ", ".join(f"{inputs[name]} {name}" for name in names if name)
    outputs = ", ".join(slot.name for slot in schema.outputs[: max(schema.min_output, 1)])
    attributes = ", ".join(
        f"{name} = {value}"
        for name, value in context.get("attributes", {}).items()
        if name in schema.attributes
    )
    call = f"{schema.name} <{attributes}>" if attributes else schema.name
    graph = parser.parse_graph(f"g ({typed}) => () {{ {outputs} = {call} ({', '.join(names)}) }}")
    node = graph.node[0]
    node.domain = schema.domain
    given = {value.name: value.type.SerializeToString() for value in graph.input}
    stated = f"{outputs} = {call} ({typed})"
    return node.SerializeToString(), [given.get(name, b"") for name in names], stated


def _register(modules: list[str]) -> str | None:
    """Runs the user's modules for the schemas that they register; returns what went wrong."""
    sys.path.insert(0, str(Path.cwd()))
    for module in modules:
        try:
            if module.endswith(".py"):
                sys.path.insert(0, str(Path(module).resolve().parent))
                runpy.run_path(module)
            else:
                importlib.import_module(module)
        except (Exception, SystemExit) as error:
            return f"importing {module} failed: {type(error).__name__}: {error}"
    return None


def dump_onnx(request: dict[str, Any]) -> dict[str, Any]:
    import onnx

    standard = {_key(schema) for schema in onnx.defs.get_all_schemas_with_history()}
    if request["modules"] and (problem := _register(request["modules"])):
        return {"error": problem}
    if request["modules"] and len(onnx.defs.get_all_schemas_with_history()) == len(standard):
        return {"error": f"importing {', '.join(request['modules'])} registered no ONNX schema"}
    schemas = []
    for schema in onnx.defs.get_all_schemas_with_history():
        context = request["contexts"].get(schema.name, {})
        bodies = _bodies_in_brief(schema) if request["brief"] else _bodies(schema, context)
        schemas.append(
            {**describe(schema), "bodies": bodies, "custom": _key(schema) not in standard}
        )
    return {
        "version": onnx.__version__,
        "schemas": schemas,
        "opsets": dict(onnx.defs.C.schema_version_map()),
        "examples": str(Path(onnx.__file__).parent / "backend" / "test" / "case" / "node"),
    }


def _key(schema: Any) -> tuple[str, str, int]:
    return schema.domain, schema.name, schema.since_version


def _is_standard(schema: Any) -> bool:
    """The runtime carries a copy of the standard, compiled from onnx's own sources."""
    standard_domain = not schema.domain or schema.domain.startswith("ai.onnx")
    return standard_domain and "onnx/defs/" in schema.file.replace("\\", "/")


def dump_onnxruntime() -> dict[str, Any]:
    import onnxruntime
    from onnxruntime.capi import _pybind_state as native

    if not hasattr(native, "get_all_operator_schema"):
        return {"error": "this build of onnxruntime does not expose its operator schemas"}
    schemas = native.get_all_operator_schema()
    return {
        "version": onnxruntime.__version__,
        "schemas": [describe(schema) for schema in schemas if not _is_standard(schema)],
        # Which opsets the standard domains have is for onnx to say.
        "opsets": {},
        "kernels": [
            {
                "domain": kernel.domain,
                "name": kernel.op_name,
                "provider": kernel.provider,
                "versions": kernel.version_range,
                "types": kernel.type_constraints,
            }
            for kernel in native.get_all_opkernel_def()
        ],
    }


if __name__ == "__main__":
    asked = json.loads(sys.argv[2])
    if importlib.util.find_spec(asked["framework"]) is None:
        answer: dict[str, Any] = {"missing": True}
    else:
        answer = dump_onnx(asked) if asked["framework"] == "onnx" else dump_onnxruntime()
    Path(sys.argv[1]).write_text(json.dumps(answer), "ascii")
