"""How far rounding alone moves a model's results.

That depends on the model and not only on its dtypes: a value that lies between two quantised steps
may go either way. So it is measured, on a copy that rounds a little differently.
"""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
import onnx

from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.run.differences import RELATIVE
from opforge._onnx.run.inputs import Probe
from opforge._onnx.run.operands import is_quantisation_scale
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.values import Feeds
from opforge._onnx.value_types import dtype_code, dtype_name

# A few units in the last place, as a long sum in another order gives.
_JITTER = {"float64": 2.0**-46, "float32": 2.0**-19, "float16": 2.0**-9, "bfloat16": 2.0**-7}
_MOVING = frozenset(
    {"Concat", "Constant", "ConstantOfShape", "DepthToSpace", "Dropout", "Expand", "Flatten"}
    | {"Gather", "GatherElements", "GatherND", "Identity", "OneHot", "Pad", "Reshape", "Slice"}
    | {"SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Trilu", "Unsqueeze", "Where"}
)
# Every engine gives the same bits for these, and models count on that to compute sizes and masks.
_EXACT = _MOVING | frozenset(
    {"Abs", "Add", "Cast", "CastLike", "Ceil", "Clip", "CumSum", "Div", "Floor", "Max", "MaxPool"}
    | {"Min", "Mod", "Mul", "Neg", "Pow", "Range", "Reciprocal", "ReduceMax", "ReduceMin", "Relu"}
    | {"Round", "ScatterElements", "ScatterND", "Sign", "Sqrt", "Sub", "TopK", "EyeLike"}
)
_FINEST = "float64"
_ASKING_FOR_PRECISION = ("stash_type", "softmax_precision", "precision")
# ONNX Runtime computes these in float64 for such an input, whatever the attribute says.
_IGNORING_STASH_TYPE = ("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")


def precisions(subject: Subject) -> dict[str, str]:
    """For each value of the main graph, the narrowest float that is computed on the way to it."""
    inside: defaultdict[object, str] = defaultdict(lambda: _FINEST)
    for call in subject.calls:
        if (own := _precision(call)) != _FINEST:
            for place in {path[2] if path[0] == "graph" else "functions" for path in call.nodes}:
                inside[place] = _narrowest(inside[place], own)
    found: dict[str, str] = {}
    for index, node in enumerate(subject.model.graph.node):
        call = subject.calls_at["graph", "node", index]
        taken = () if call.name in ("Shape", "Size") else s.names_used_by([node])
        before = [found.get(name, _FINEST) for name in taken]
        called = inside["functions"] if call.function else _FINEST
        found.update(dict.fromkeys(node.output, _narrowest(inside[index], called, *before)))
    return found


def _narrowest(*dtypes: str) -> str:
    return max(dtypes, key=RELATIVE.__getitem__)


def _precision(call: Call) -> str:
    if call.name in _MOVING:
        return _FINEST
    # A cast to a wider float loses nothing.
    values = call.outputs if call.name.startswith("Cast") else (*call.inputs, *call.outputs)
    dtypes = [info.dtype for info in values if info.dtype in RELATIVE]
    # A window is computed from constants in float32, whatever dtype it is then given.
    is_from_constants = not any(info.dtype in RELATIVE for info in call.inputs)
    if dtypes and is_from_constants and call.name not in _EXACT and not call.function:
        dtypes.append("float32")
    for name in _ASKING_FOR_PRECISION if call.name not in _IGNORING_STASH_TYPE else ():
        asked = (
            [dtype_name(code) for code in call.integers(name) or ()] if call.parameter(name) else []
        )
        dtypes += [dtype for dtype in asked if dtype in RELATIVE]
    return _narrowest(_FINEST, *map(str, dtypes))


def jittered(subject: Subject, steering: set[str], seed: int) -> Subject:
    """A copy in which each inexact result, and each quantisation scale, is a little off."""
    other, numbers = subject.copy(), itertools.count()
    random = np.random.default_rng(seed)

    def noise(value: str, dtype: str, result: str) -> list[onnx.NodeProto]:
        drawn, factor = (f"{value} jitter {next(numbers)}" for _ in range(2))
        # The bounds are float32, which cannot be as near to 1 as those of float64 would be.
        width, start = max(_JITTER[dtype], 2.0**-23), float(random.integers(1, 2**24))
        make = onnx.helper.make_node
        bounds: dict[str, Any] = {"low": 1 - width, "high": 1 + width}
        return [
            make("RandomUniformLike", [value], [drawn], dtype=1, seed=start, **bounds),
            make("Cast", [drawn], [factor], to=dtype_code(dtype)),
            make("Mul", [value, factor], [result]),
        ]

    # From the end and from the inside, so that the paths of the others stay true.
    for path in sorted(subject.calls_at, key=lambda path: (len(path), path), reverse=True):
        call, block, index = subject.calls_at[path], s.follow(other.model, path[:-2]), int(path[-1])
        if call.name in _EXACT or call.subgraphs or call.function:
            continue
        node, before, after = block.node[index], [], []
        for slot in call.input_slots() if call.name != "QuantizeLinear" else ():
            if is_quantisation_scale(call, slot.parameter.name) and slot.info.dtype in _JITTER:
                scale, node.input[slot.position] = node.input[slot.position], f" {next(numbers)}"
                before += noise(scale, slot.info.dtype, node.input[slot.position])
        for position, (name, info) in enumerate(zip(node.output[:], call.outputs, strict=True)):
            is_a_size = name in steering and info.rank in (0, 1)
            if name and info.dtype in _JITTER and info.dtype != _FINEST and not is_a_size:
                node.output[position] = f" {next(numbers)}"
                after += noise(node.output[position], info.dtype, name)
        for offset, new in (*enumerate(after, 1), *enumerate(before)):
            block.node.insert(index + offset, new)
    return other


def jittered_feeds(probe: Probe, steering: set[str], seed: int) -> Feeds:
    random = np.random.default_rng(seed)

    def jitter(name: str, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype.name not in _JITTER:
            return value
        wide = value.astype("float64")
        # A tie or a half is exact, and how a model breaks it is no matter of rounding.
        is_exact = probe.kind not in ("large", "offset", "wide") and (wide * 2 % 1 == 0).all()
        if is_exact or (name in steering and value.ndim < 2):
            return value
        factor = 1 + _JITTER[value.dtype.name] * random.uniform(-1, 1, value.shape)
        return np.asarray(wide * factor).astype(value.dtype)

    with np.errstate(all="ignore"):
        return {name: jitter(name, value) for name, value in probe.feeds.items()}
