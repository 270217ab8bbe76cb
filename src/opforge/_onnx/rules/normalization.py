"""Normalizations, whose weights must fit the channels or the last axes."""

from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet()

rules.shapes("LRN", "LpNormalization", "MeanVarianceNormalization")(h.like_input)


def _require_per_channel(call: Call, channels: Size, *inputs: h.Input) -> Size:
    for input_ in inputs:
        message = f"{h.name_of(call, input_)} has {{}} values, for {{}} channels"
        channels = h.same(call, h.ranked(call, input_, 1)[0], channels, message)
    return channels


@rules.shapes("BatchNormalization")
def _batch_normalization(call: Call) -> Shapes:
    shape = call.inputs[0].shape
    if h.since(call) >= 14 and (len(call.declared) == 3) != bool(h.integer(call, "training_mode")):
        raise Mismatch("it has three results with `training_mode`, and one without")
    # With `spatial = 0`, the weights have a value for each element of a sample.
    if not h.integer(call, "spatial", 1):
        return shape
    channels = _require_per_channel(call, h.size_at(call, 0, 1), 1, 2, 3, 4)
    return [shape, *[(channels,)] * 4]


@rules.shapes("InstanceNormalization")
def _instance_normalization(call: Call) -> Shapes:
    _require_per_channel(call, h.size_at(call, 0, 1), "scale", "B")
    return call.inputs[0].shape


@rules.shapes("GroupNormalization")
def _group_normalization(call: Call) -> Shapes:
    shape, groups = h.shape_of(call, least=2), h.integer(call, "num_groups")
    h.divided(shape[1], groups, "{} channels do not fall into {} groups")
    for name in ("scale", "bias"):
        h.require_shape(call, name, (shape[1] if h.since(call) >= 21 else groups,))
    return shape


@rules.shapes("LayerNormalization", "RMSNormalization")
def layer_normalization(call: Call) -> Shapes:
    shape = h.shape_of(call, least=1)
    for position in range(1, len(call.inputs)):
        h.require_broadcast(call, position, shape)
    if len(call.declared) == 1:
        return shape
    axis = h.axis_in(h.integer(call, "axis", -1), len(shape))
    return [shape, *[(*shape[:axis], *[1] * len(shape[axis:]))] * 2]
