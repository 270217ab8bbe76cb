"""The function bodies by which the installed onnx defines some of its operators."""

import onnx

from opforge._onnx.calls import Call
from opforge._onnx.inference.shapes import node_of
from opforge._onnx.value_info import to_type_proto


def body_opsets(schema: onnx.defs.OpSchema) -> list[int]:
    """The opsets that the operator has a body for, ascending."""
    fixed = schema.function_opset_versions  # type: ignore[attr-defined]
    return sorted({*fixed, *schema.context_dependent_function_opset_versions})  # type: ignore[attr-defined]


def standard_body(call: Call, schema: onnx.defs.OpSchema, opset: int) -> onnx.FunctionProto | None:
    """The body for one of `body_opsets`. None where it depends on something that is not known."""
    if opset in schema.function_opset_versions:  # type: ignore[attr-defined]
        data = schema.get_function_with_opset_version(opset)  # type: ignore[attr-defined]
        body = onnx.FunctionProto.FromString(data)
    elif data := _built(call, schema, opset):
        body = onnx.FunctionProto.FromString(data)
    else:
        return None
    # onnx lists these attributes without the defaults that the schema gives them.
    for name, attribute in schema.attributes.items():
        if name in body.attribute and attribute.default_value.type:
            body.attribute.remove(name)
            body.attribute_proto.append(attribute.default_value)
    return body


def _built(call: Call, schema: onnx.defs.OpSchema, opset: int) -> bytes | None:
    # The builders are native code that trusts its node, so they get only a sound one.
    node = node_of(call)
    if node is None or not call.is_sound or not all(info.type for info in call.inputs):
        return None
    context = onnx.checker.C.CheckerContext()
    context.ir_version = onnx.IR_VERSION
    # A body may be written for an earlier opset than its operator.
    context.opset_imports = {schema.domain: max(opset, schema.since_version)}
    types = [to_type_proto(info).SerializeToString() for info in call.inputs]
    try:
        if not call.subgraphs:
            onnx.checker.check_node(node, context)
        build = schema.get_context_dependent_function_with_opset_version  # type: ignore[attr-defined]
        return bytes(build(opset, node.SerializeToString(), types))
    except (
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        RuntimeError,
        ValueError,
    ):
        return None
