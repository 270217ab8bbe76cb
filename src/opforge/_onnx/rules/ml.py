"""The operators of ai.onnx.ml for which onnx infers no shape."""

from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet("ai.onnx.ml")

rules.shapes("Imputer", "Normalizer", "Scaler")(h.like_input)


@rules.shapes("LinearRegressor", "SVMRegressor")
def _regressor(call: Call) -> Shapes:
    shape = h.shape_of(call, least=1)
    return shape[0] if len(shape) > 1 else 1, h.integer(call, "targets", 1)
