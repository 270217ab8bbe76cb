"""GraphProtos that were made elsewhere: subgraphs, and models that are inlined."""

from collections.abc import Mapping, Sequence

import onnx
import onnx_ir as ir

from opforge._onnx.calls import Values
from opforge._onnx.tensors import from_tensor
from opforge.runtime._onnx import inference, types
from opforge.runtime._schema import CallError


def to_ir(graph: onnx.GraphProto) -> ir.Graph:
    """The result shares the proto's tensors."""
    try:
        return ir.serde.deserialize_graph(graph)
    except ir.serde.SerdeError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise CallError(f"onnx-ir cannot read graph `{graph.name}`: {cause}") from None


def results_of(graph: onnx.GraphProto, inputs: Values, opsets: Mapping[str, int]) -> Values:
    """What a graph gives for these inputs, whatever it declares."""
    names = [entry.name for entry in graph.input]
    constants = [tensor for tensor in graph.initializer if tensor.name not in names]
    body = onnx.FunctionProto(
        input=[*names, *(tensor.name for tensor in constants)],
        node=graph.node,
        output=[entry.name for entry in graph.output],
        opset_import=[onnx.helper.make_opsetid(*pair) for pair in opsets.items()],
    )
    given = (*inputs, *(from_tensor(tensor)[0] for tensor in constants))
    return inference.walked([body], given, {})[0]


def typed_graph(functions: Sequence[onnx.FunctionProto], inputs: Values) -> ir.Graph:
    """The first function as a graph, with the types and shapes that follow from these inputs."""
    body = functions[0]
    graph = to_ir(
        onnx.GraphProto(
            name=body.name,
            input=[onnx.ValueInfoProto(name=name) for name in body.input],
            node=body.node,
            output=[onnx.ValueInfoProto(name=name) for name in body.output],
        )
    )
    in_order = list(graph)
    for call in inference.walked(functions, inputs, {})[1]:
        # The paths of nodes in subgraphs and in other functions are longer.
        for index in (int(path[1]) for path in call.nodes if len(path) == 2):
            for value, info in zip(in_order[index].outputs, call.outputs, strict=False):
                value.type, value.shape = types.to_ir(info.type), types.shape_to_ir(info.shape)
    return graph
