"""What can be done about an obstacle while the node stays what it is."""

from opforge._onnx.rewrite.casts import cast_around
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.targets.target import Obstacle
from opforge._onnx.tensors import to_tensor


def repair(rw: Rewriter, obstacle: Obstacle) -> bool:
    """Whether it changed the node."""
    node, name = rw.node, obstacle.parameter
    parameter = node.call().parameter(name)
    if parameter is None:
        return False
    if obstacle.kind == "dtype":
        return cast_around(rw, parameter, lambda dtype: dtype in obstacle.allowed)
    if obstacle.kind == "constant" and (tensor := to_tensor(node.info(name))):
        rw.set_input(name, rw.tensor(tensor, name))
        rw.rules.append("store-constant")
    elif obstacle.kind == "present" and parameter.default is not None and not node.has(name):
        rw.set(**{name: node.attribute(name)})
        rw.rules.append("write-default")
    elif obstacle.kind == "absent" and node.holds_default(name):
        rw.drop(name)
        rw.rules.append("drop-default")
    elif obstacle.kind == "absent" and parameter.role == "result" and not parameter.many:
        position = node.revision.results.index(parameter)
        if node.gives(position) or node.counts_its_outputs or not any(node.outputs[position:]):
            return False
        node.outputs[position] = ""
        rw.rules.append("drop-unused-output")
    else:
        return False
    return True
