"""The results of a sound call for inputs of other shapes, at a fraction of the first one's cost.

What the schema says of attributes and types need not be checked again.
"""

from collections.abc import Hashable
from typing import Any

from opforge import model as m
from opforge._onnx.calls import Call, Values
from opforge._onnx.conditions import all_hold
from opforge._onnx.inference import nodes
from opforge._onnx.inference.folding import folded
from opforge._onnx.inference.shapes import node_of, shapeless
from opforge._onnx.problems import Mismatch
from opforge._onnx.value_info import ABSENT, Shape, ValueInfo

# These only compare sizes and copy them. So what matters is which sizes are equal, 0 or 1.
_COPYING = """
    Abs Acos Acosh Add And Asin Asinh Atan Atanh BatchNormalization BitShift BitwiseAnd BitwiseNot
    BitwiseOr BitwiseXor Cast CastLike Ceil Celu Clip Cos Cosh Div Dropout Elu Equal Erf Exp Floor
    Gelu Gemm Greater GreaterOrEqual HardSigmoid HardSwish Hardmax Identity InstanceNormalization
    IsInf IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax MatMul Max Mean Min
    Mish Mod Mul Neg Not Or PRelu Pow RMSNormalization Reciprocal Relu Round Selu Sigmoid Sign Sin
    Sinh Softmax Softplus Softsign Sqrt Sub Sum Swish Tan Tanh Transpose Where Xor
"""
SIZE_COPIERS = frozenset(_COPYING.split())
_MOST_PATTERNS = 256


class _Resized(Call):
    """It shares with the calls of its form the answers that no shape changes."""

    __slots__ = ("_answers",)
    _answers: dict[Hashable, Any]

    def parameter(self, name: str) -> m.Parameter | None:
        if name not in self._answers:
            self._answers[name] = super().parameter(name)
        found: m.Parameter | None = self._answers[name]
        return found

    def info(self, name: str) -> ValueInfo:
        key = "position", name
        if key not in self._answers:
            given = (slot.position for slot in self.input_slots() if slot.parameter.name == name)
            self._answers[key] = next(given, None)
        if (position := self._answers[key]) is not None:
            return self.inputs[int(position)]
        parameter = self.parameter(name)
        return super().info(name) if parameter and parameter.role == "result" else ABSENT

    def items(self, parameter: m.Parameter) -> tuple[m.Atom, ...]:
        key = "items", parameter.name
        if key not in self._answers:
            self._answers[key] = super().items(parameter)
        found: tuple[m.Atom, ...] = self._answers[key]
        return found


class Form:
    """The calls that differ from an examined one only in their inputs' shapes and elements.

    That one has no problem and no subgraph.
    """

    def __init__(self, call: Call, revision: m.Revision) -> None:
        self.call = call
        self._types = tuple(shapeless(info.type) for info in call.inferred)
        self._node = node_of(call)
        self._answers: dict[Hashable, Any] = {}
        attributes = {attribute.name for attribute in revision.attributes}
        # One that tests only attributes has been ruled out.
        self._conflicts = [
            conflict
            for conflict in revision.conflicts
            if not all(test.parameter in attributes for test in conflict.when)
        ]
        self._copies_sizes = (
            call.domain == m.DEFAULT_DOMAIN and call.name in SIZE_COPIERS and not self._conflicts
        )
        self._patterns: dict[Hashable, list[Shape | None]] = {}
        # For each pattern whose one result has the type and shape of an input, that input's place.
        self._repeated: dict[Hashable, int] = {}

    def results(self, inputs: Values, follow_body: nodes.FollowBody) -> Values | None:
        """None where something is wrong, which `nodes.examine` puts into words."""
        if (
            not self._copies_sizes
            or inputs[0].items is not None
            or any(isinstance(s, str) for i in inputs for s in i.shape or ())
        ):
            return self._inferred(inputs, follow_body)
        # Sizes become 2, 3 and so on, in the order in which they first appear.
        codes: dict[Any, int] = {0: 0, 1: 1}
        pattern = tuple([_encoded(info.shape, codes) for info in inputs])
        if (place := self._repeated.get(pattern)) is not None and inputs[place].items is None:
            return (inputs[place],)
        if shapes := self._patterns.get(pattern):
            sizes = list(codes)
            return tuple(
                ValueInfo(
                    info.type, shape and tuple([sizes[s] if type(s) is int else s for s in shape])
                )
                for info, shape in zip(self._types, shapes, strict=True)
            )
        results, count = self._inferred(inputs, follow_body), len(codes)
        if results and len(self._patterns) < _MOST_PATTERNS:
            shapes = [_encoded(info.shape, codes) for info in results]
            if len(codes) == count:
                self._patterns[pattern] = shapes
                if len(results) == 1 and results[0] in inputs:
                    self._repeated[pattern] = inputs.index(results[0])
        return results

    def _inferred(self, inputs: Values, follow_body: nodes.FollowBody) -> Values | None:
        first = self.call
        call = _Resized(
            domain=first.domain,
            name=first.name,
            opset=first.opset,
            operator=first.operator,
            revision=first.revision,
            attributes=first.attributes,
            inputs=inputs,
            declared=first.declared,
            inferred=self._types,
        )
        call._answers = self._answers
        if any(all_hold(conflict.when, call) for conflict in self._conflicts):
            return None
        try:
            return folded(call, nodes.shaped(call, follow_body, self._node))
        except Mismatch:
            return None


def _encoded(shape: Shape | None, codes: dict[Any, int]) -> Shape | None:
    if shape is None:
        return None
    return tuple([codes.setdefault(s, len(codes)) if type(s) is int else s for s in shape])
