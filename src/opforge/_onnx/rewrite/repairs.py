"""What can be done about an obstacle while the node stays what it is."""

from opforge._onnx.rewrite.casts import cast_around
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.rewrite.unsigned_weights import store_unsigned
from opforge._onnx.rules import rule_for
from opforge._onnx.rules.elementwise import broadcasting
from opforge._onnx.targets.target import Obstacle
from opforge._onnx.tensors import to_tensor


def repair(rw: Rewriter, obstacle: Obstacle) -> bool:
    """Whether it changed the node."""
    node, name = rw.node, obstacle.parameter
    parameter = node.call().parameter(name)
    if parameter is None:
        return False
    if obstacle.kind == "dtype":
        return store_unsigned(rw) or cast_around(rw, parameter, obstacle.allowed.__contains__)
    if obstacle.kind == "shape":
        return _expand_inputs(rw)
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


def _expand_inputs(rw: Rewriter) -> bool:
    """Broadcasts the inputs of an elementwise node before it gets them."""
    node, rule = rw.node, "expand-inputs"
    if rule in rw.rules or rule_for(node.domain, node.name).shapes is not broadcasting:
        return False
    result, values = node.call().outputs[0].shape, node.positional_inputs()

    def expanded(value: str) -> str:
        for other in values:
            shape = rw.info(value).shape
            if other != value and (shape is None or None in shape or shape != result):
                value = rw.op("Expand", value, rw.op("Shape", other))
        return value

    for operand in node.revision.operands:
        rw.set_input(operand.name, *map(expanded, node.variadic(operand.name)))
    rw.rules.append(rule)
    return True
