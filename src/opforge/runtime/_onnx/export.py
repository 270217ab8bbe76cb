"""Makes a model from a graph and the values that it should give."""

import contextlib
import warnings
from collections.abc import Mapping

import onnx
import onnx_ir as ir
from google.protobuf.message import EncodeError

from opforge import __version__
from opforge.runtime._onnx import nodes, types
from opforge.runtime._onnx.protos import Writer, describe
from opforge.runtime._onnx.scope import Scope
from opforge.runtime._onnx.values import new_value
from opforge.runtime._schema import CallError


def write_model(scope: Scope, outputs: Mapping[str, ir.Value]) -> onnx.ModelProto:
    """The outputs have whatever is known of their types, which is enough to run the model."""
    inputs = {value.name or "": value for value in scope.graph.inputs}
    writer = Writer([*inputs, *outputs])
    writer.names = {id(value): name for name, value in inputs.items()}
    for name, value in outputs.items():
        if not name or inputs.get(name, value) is not value:
            raise CallError(f"an output cannot be named `{name}`, which is empty or names an input")
        # A shape that is made up for the checker must not reach the value's other users.
        if value.producer() is not None and (value.shape is not None or not value.uses()):
            writer.names.setdefault(id(value), name)
    model = onnx.ModelProto(producer_name="opforge", producer_version=__version__)
    writer.mark(scope.graph, outputs.values())
    writer.write_contents(model.graph, scope.graph)
    implicit = list(scope.implicit)
    for name, value in outputs.items():
        describe(model.graph.output.add(), name, types.type_of(value))
        if writer.name(value) != name:
            model.graph.node.add(op_type="Identity", input=[writer.name(value)], output=[name])
            writer.operators.add(("", "Identity"))
            implicit.append(("Identity", (types.name_from_ir(value.type),)))
    scope.opsets.complete(model, writer.operators)
    # The opset may have been settled after these nodes were added.
    opset = next((entry.version for entry in model.opset_import if not entry.domain), 0)
    for name, given in implicit:
        if ("", name) in writer.operators:
            nodes.implicit_request(opset, name, [new_value(types.Typed(t)) for t in given])
    return model


def complete_outputs(model: onnx.ModelProto) -> None:
    """Gives each output the type and the rank that onnx's checker demands."""
    outputs = model.graph.output
    if not all(_is_complete(types.from_proto(output.type)) for output in outputs):
        # Only a pass over the whole model follows shapes that are computed, as by Shape and Concat.
        # It fails on a model of over 2 GB.
        with contextlib.suppress(onnx.shape_inference.InferenceError, EncodeError, ValueError):
            inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph.output
            for output, better in zip(outputs, inferred, strict=True):
                describe(output, output.name, types.from_proto(better.type))
    for output in outputs:
        name, shape = types.from_proto(output.type)
        if not name:
            raise CallError(
                f"the type of output `{output.name}` is unknown; set the value's `dtype`"
            )
        if shape is None and "(" not in name:
            output.type.tensor_type.shape.SetInParent()
            warnings.warn(
                f"the rank of output `{output.name}` is unknown, so the model declares an empty "
                "shape for it; set the value's `shape` to an `onnx_ir.Shape` to say more",
                stacklevel=3,
            )


def _is_complete(typed: types.Typed) -> bool:
    shape = typed.shape
    return shape is not None and all(isinstance(size, int) or size.value for size in shape)
