"""Runs operators that no runtime knows, through the functions that define them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnxscript import evaluator, ir, tensor
from onnxscript.values import Opset

from . import _schemas

# The first with both local functions and 4-bit dtypes; onnxscript's own least.
_IR_VERSION = 10


def with_bodies(model: onnx.ModelProto, *opsets: Opset) -> onnx.ModelProto:
    """A copy of the model that holds a function for each operator that has a body.

    Any ONNX runtime can then run it, with no kernels for those operators. Name the
    `opsets` that only branches and loops use, since onnxscript does not import those.
    """
    whole = onnx.ModelProto()
    whole.CopyFrom(model)
    imports = {opset.domain: opset.version for opset in opsets} | _imports(model)
    present = {(function.domain, function.name) for function in whole.functions}
    pending = [whole.graph.node, *(function.node for function in whole.functions)]
    while pending:
        for node in _all_nodes(pending.pop()):
            opset = imports.get(node.domain, 0)
            found = _schemas.find(node.domain, opset, node.op_type)
            if found is None or found.body is None:
                continue
            # onnx's inliner, for one, overlooks the defaults of a function.
            given = {attribute.name for attribute in node.attribute}
            defaults = found.body.attribute_proto
            node.attribute.extend(a for a in defaults if a.name not in given)
            if (node.domain, node.op_type) not in present:
                present.add((node.domain, node.op_type))
                whole.functions.append(found.body)
                pending.append(whole.functions[-1].node)
                imports = _imports(found.body) | imports
    del whole.opset_import[:]
    whole.opset_import.extend(helper.make_opsetid(*o) for o in sorted(imports.items()))
    return whole


def _imports(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {opset.domain: opset.version for opset in owner.opset_import}


def _all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _all_nodes(graph.node)


class _BodyEvaluator(evaluator.ORTEvaluator):
    """Keeps onnxscript's handling of arguments, and runs a model with the body."""

    def __init__(self, *, reference: bool) -> None:
        super().__init__()
        self._reference = reference

    def _eval(self, schema: Any, inputs: Any, attributes: Any, closure: Any) -> Any:
        names = ["" if x is None else f"input{i}" for i, x in enumerate(inputs)]
        given = [*zip(names, inputs, strict=True), *closure.items()]
        feeds = {name: _unwrapped(value) for name, value in given if name}
        model = with_bodies(_one_call(schema, names, attributes, feeds))
        return [_wrapped(result) for result in self._session(model).run(None, feeds)]

    def _session(self, model: onnx.ModelProto) -> Any:
        if self._reference:
            from onnx.inliner import inline_local_functions
            from onnx.reference import ReferenceEvaluator

            return ReferenceEvaluator(inline_local_functions(model))
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        serialized = model.SerializeToString()
        providers = ["CPUExecutionProvider"]
        return onnxruntime.InferenceSession(serialized, providers=providers)


def in_place_of(current: object) -> object:
    """Leaves a user's own evaluator in charge, since it may know the operator."""
    reference = type(current) is evaluator.OnnxReferenceRuntimeEvaluator
    stock = reference or type(current) is evaluator.ORTEvaluator
    return _BodyEvaluator(reference=reference) if stock else current


def _one_call(
    schema: Any,
    inputs: list[str],
    attributes: dict[str, Any],
    feeds: dict[str, Any],
) -> onnx.ModelProto:
    definition = _schemas.find(schema.domain, schema.since_version, schema.name)
    assert definition is not None and definition.body is not None
    outputs = [f"output{i}" for i in range(len(definition.body.output))]
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain)
    for name, value in attributes.items():
        kind = ir.AttributeType[schema.attributes[name].type.name]
        held = ir.tensor(value) if kind == ir.AttributeType.TENSOR else value
        attribute = ir.convenience.convert_attribute(name, held, kind)
        node.attribute.append(ir.serde.serialize_attribute(attribute))
    graph = helper.make_graph(
        [node],
        "call",
        [helper.make_value_info(name, _type(value)) for name, value in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
    )
    opsets = _imports(definition.body)
    opsets[schema.domain] = max(schema.since_version, opsets.get(schema.domain, 0))
    imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)


def _type(value: Any) -> onnx.TypeProto:
    if isinstance(value, list):
        element = _type(value[0] if value else np.zeros(0, np.float32))
        element.tensor_type.ClearField("shape")
        return helper.make_sequence_type_proto(element)
    dtype = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_type_proto(dtype, value.shape)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unwrapped(item) for item in value]
    return value.value if isinstance(value, tensor.Tensor) else np.asarray(value)


def _wrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_wrapped(item) for item in value]
    return tensor.Tensor(np.array(value))
