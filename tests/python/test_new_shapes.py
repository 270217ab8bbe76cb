"""The short way to the shapes of a call that was seen before gives what the long way does."""

import random

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.inference.wire_types import from_wire, to_wire
from opforge._onnx.value_info import ValueInfo, to_type_proto
from opforge.runtime import CallError, Graph
from opforge.runtime import dtypes as dt
from opforge.runtime._onnx import inference

ATTRIBUTES = {
    "BitShift": {"direction": "LEFT"},
    "Cast": {"to": dt.int32},
    "Concat": {"axis": 1},
    "LayerNormalization": {"_outputs": 3},
    "MaxPool": {"kernel_shape": [2]},
    "Mod": {"fmod": 1},
    "Split": {"num_outputs": 2},
}


@pytest.mark.parametrize("name", [*ATTRIBUTES, "Add", "Conv", "Gemm", "MatMul", "PRelu", "Where"])
def test_new_sizes_give_what_a_first_call_gives(family, onnx_catalog, name):
    revision = onnx_catalog.operator(name).at(24)
    operands = [o for o in revision.operands if o.presence == "required"]
    operands *= 2 if operands[0].many else 1
    allowed = [list(map(element_dtype, revision.allowed_types(o))) for o in operands]
    dtypes = [getattr(dt, "float32" if "float32" in names else names[0]) for names in allowed]

    def outcome(shapes):
        with Graph() as g:
            inputs = [
                g.input(f"x{i}", *pair) for i, pair in enumerate(zip(dtypes, shapes, strict=True))
            ]
            try:
                found = getattr(family.opset24, name)(*inputs, **ATTRIBUTES.get(name, {}))
            except CallError as error:
                return str(error)
        return [y.shape for y in (found if isinstance(found, tuple) else [found])]

    draw = random.Random(name)
    cases = []
    for _ in range(12):
        letters = [draw.choices("aaaab10N?", k=draw.choice([0, 1, 1, 2, 3, 3])) for _ in operands]
        for a, b in (2, 3), (6, 4):
            sizes = {"a": a, "b": b, "1": 1, "0": 0, "N": "N", "?": None}
            cases.append([[sizes[letter] for letter in shape] for shape in letters])
    remembered = list(map(outcome, cases))
    assert remembered == [inference.forget() or outcome(case) for case in cases]


SIZES = st.none() | st.integers(0, 2**62) | st.text("aé", min_size=1, max_size=80)
TYPES = [m.TensorType("float32"), m.TensorType("int2"), m.SequenceType(m.TensorType("bool"))]


@given(st.sampled_from(TYPES), st.none() | st.lists(SIZES, max_size=6).map(tuple))
def test_the_wire_form_of_a_type_is_protobufs(type_, shape):
    known = ValueInfo(type_, shape)
    assert onnx.TypeProto.FromString(to_wire(known)) == to_type_proto(known)
    assert from_wire(to_type_proto(known).SerializeToString()) == known
