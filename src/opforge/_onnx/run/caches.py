"""What it takes to run GroupQueryAttention, whose cache may hold only a window of the text."""

import copy
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import onnx

from opforge import text
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.run.values import Feeds

# After dropping `stride` tokens as often as it was full, the cache holds the rest from row 0 on.
_CLEARING = """
<domain: "opforge", opset_import: ["" : 11]>
clear (stale, last) => (cache) {{
  zero = Constant <value = int64 {{0}}> ()
  one = Constant <value = int64 {{1}}> ()
  two = Constant <value = int64 {{2}}> ()
  spare = Constant <value = int64 {{{spare}}}> ()
  column = Constant <value = int64[4] {{-1, 1, 1, 1}}> ()
  rows = Constant <value = int64[2] {{-1, 1}}> ()
  nothing = Constant <value = {dtype} {{0}}> ()
  shape = Shape (stale)
  room = Gather (shape, two)
  stride = Sub (room, spare)
  wide = Cast <to = 7> (last)
  newest = Reshape (wide, column)
  over = Sub (newest, spare)
  is_short = Less (over, zero)
  beyond = Where (is_short, zero, over)
  rounds = Div (beyond, stride)
  dropped = Mul (rounds, stride)
  highest = Sub (newest, dropped)
  counted = Range (zero, room, one)
  places = Reshape (counted, rows)
  is_unused = Greater (places, highest)
  cache = Where (is_unused, nothing, stale)
}}"""
_SPELT = {"float32": "float", "float16": "float16"}


def _window(call: Call) -> int:
    """0 for any other call."""
    is_windowed = call.name == "GroupQueryAttention" and call.integers("sliding_window_cache") == [
        1
    ]
    return (call.integers("local_window_size") or [0])[0] if is_windowed else 0


def lengths(calls: Iterable[Call]) -> dict[str, dims.Size]:
    """Values for the named lengths of such caches, which cannot be shorter than their window."""
    named = ((call.info("past_key").shape or (), _window(call)) for call in calls if _window(call))
    return {name: window + 1 for shape, window in named for name in dims.names(*shape[2:3] or [0])}


def fit_last_tokens(feeds: Feeds, uses: Mapping[str, Sequence[tuple[Call, str]]]) -> None:
    """No text is longer than `total_sequence_length`, which may follow from a named size."""
    names = {use: name for name in feeds for use in uses.get(name, ())}
    for (call, parameter), name in names.items():
        if parameter == "seqlens_k" and (total := names.get((call, "total_sequence_length"))):
            np.minimum(feeds[name], feeds[total].max(initial=0) - 1, out=feeds[name])


def cleared(model: onnx.ModelProto, calls: Iterable[Call]) -> onnx.ModelProto:
    """With zeros in the rows that are not in use. The kernel leaves stale memory there."""
    dtypes = {call.info("past_key").dtype or "" for call in calls if _window(call)}
    if len(dtypes) != 1 or not (dtype := _SPELT.get(dtypes.pop())):
        return model
    model = copy.deepcopy(model)
    nodes = []
    for node in model.graph.node:
        nodes.append(node)
        settings = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type == "GroupQueryAttention" and settings.get("sliding_window_cache"):
            spare = settings["local_window_size"] - 1
            body = text.parse_function(_CLEARING.format(spare=spare, dtype=dtype))
            for position in (p for p in (1, 2) if any(node.output[p : p + 1])):
                nodes += _clearing(node, position, body)
    graph = onnx.GraphProto(node=nodes)
    del model.graph.node[:]
    model.graph.node.extend(graph.node)
    return model


def _clearing(
    node: onnx.NodeProto, position: int, body: onnx.FunctionProto
) -> list[onnx.NodeProto]:
    cache = s.text_of(node.output[position])
    outer = {"cache": cache, "last": s.text_of(node.input[5])}
    node.output[position] = f"{cache} (stale)"
    added = copy.deepcopy(list(body.node))
    for inner in added:
        for names in (inner.input, inner.output):
            names[:] = [outer.get(name, f"{cache} ({name})") for name in names]
    return added
