"""Quantization: one scale for the tensor, for each index of an axis, or for each block."""

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import shape_text, shapes_differ

rules = RuleSet()


@rules.constraints("DequantizeLinear", "QuantizeLinear")
def scales(call: Call) -> None:
    scale, name = call.inputs[1], h.name_of(call, 1)
    message = f"{h.name_of(call, 2)} and {name} differ in size: {{}} and {{}}"
    h.same(call, h.info_of(call, 2).count, scale.count, message)
    block, axes = h.integer(call, "block_size"), h.integers(call, "axis")
    if not axes or scale.count == 1:
        return
    shape = h.shape_of(call)
    if block > 0:
        axis = h.axis_in(axes[0], len(shape))
        wanted = h.with_size(shape, axis, dims.ceil_divide(shape[axis], block))
        if shapes_differ(scale.shape, wanted):
            raise Mismatch(
                f"blocks of {block} along axis {axis} need a scale of {shape_text(wanted)}"
            )
    elif scale.rank == 1 and scale.count:
        message = f"{name} has {{}} values, for an axis of size {{}}"
        h.same(call, scale.count, h.size_at(call, 0, axes[0]), message)


rules.shapes("DequantizeLinear", "QuantizeLinear")(h.like_input)


@rules.shapes("DynamicQuantizeLinear")
def _dynamic(call: Call) -> Shapes:
    return [call.inputs[0].shape, (), ()]
