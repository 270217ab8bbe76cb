"""A back end that ignores CumSum's `reverse`, and has no Abs of int16."""

import onnxruntime

__version__ = "1.2"


def run_model(model, inputs, device="CPU"):
    node = model.graph.node[0]
    if node.op_type == "Abs" and model.graph.output[0].type.tensor_type.elem_type == 5:
        raise NotImplementedError("int16")
    for attribute in node.attribute:
        if attribute.name == "reverse":
            attribute.i = 0
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, dict(zip((entry.name for entry in model.graph.input), inputs)))
