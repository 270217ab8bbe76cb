"""Makes a model from a graph and the values that it should give."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import onnx
import onnx_ir as ir

from opforge import __version__
from opforge._onnx.value_info import ValueInfo, from_type_proto
from opforge.runtime._onnx import inference, nodes
from opforge.runtime._onnx.library import Library
from opforge.runtime._onnx.protos import Writer
from opforge.runtime._onnx.scope import Root
from opforge.runtime._onnx.values import info_of
from opforge.runtime._schema import CallError


class Draft(NamedTuple):
    """A model without its large initializers. Each has a proto that lacks only its data."""

    model: onnx.ModelProto
    weights: list[tuple[onnx.TensorProto, Any]]

    def whole(self) -> onnx.ModelProto:
        for header, data in self.weights:
            self.model.graph.initializer.append(header)
            self.model.graph.initializer[-1].raw_data = data.tobytes()
        return self.model


def draft_model(root: Root, outputs: Mapping[str, ir.Value]) -> Draft:
    """The outputs have whatever is known of their types, which is enough to run the model."""
    inputs = {value.name or "": value for value in root.graph.inputs}
    versions = root.opsets.versions()
    library = Library(root.opsets, versions)
    writer = Writer(library, [*inputs, *outputs])
    writer.names = {id(value): name for name, value in inputs.items()}
    for name, value in outputs.items():
        if not name or inputs.get(name, value) is not value:
            raise CallError(f"an output cannot be named `{name}`, which is empty or names an input")
        # A shape that is made up for the checker must not reach the value's other users.
        if value.producer() is not None and (value.shape is not None or not value.uses()):
            writer.names.setdefault(id(value), name)
    model = onnx.ModelProto(producer_name="opforge", producer_version=__version__)
    writer.mark(root.graph, [*outputs.values(), *inputs.values()])
    writer.write_contents(model.graph, root.graph, outputs)
    for name, value in outputs.items():
        writer.describe(model.graph.output.add(), name, value)
        if writer.name(value) != name:
            identity = nodes.implicit_request(versions[""], "Identity", [value])
            inference.judge(identity, (ValueInfo(info_of(value).type),), 1)
            writer.pass_on(model.graph, value, name)
    root.opsets.check_implicit(versions[""], writer.operators)
    model.functions.extend(library.needed(model.graph, writer.operators))
    root.opsets.declare(model, versions, {domain for domain, _ in writer.operators}, writer.types)
    return Draft(model, writer.weights)


def complete_outputs(model: onnx.ModelProto) -> None:
    """Gives each output the rank that onnx's checker demands."""
    for output in model.graph.output:
        info = from_type_proto(output.type)
        if not info.type:
            raise CallError(
                f"the type of output `{output.name}` is unknown; set the value's `dtype`"
            )
        if info.shape is None and info.dtype:
            output.type.tensor_type.shape.SetInParent()
            inference.warn_user(
                f"the rank of output `{output.name}` is unknown, so the model declares an empty "
                "shape for it; set the value's `shape` to an `onnx_ir.Shape` to say more"
            )
