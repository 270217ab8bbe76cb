"""RNN, GRU and LSTM."""

from opforge._base.phrases import counted
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet()

# How many gates and activation functions each has in one direction.
_PARTS = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}


@rules.shapes(*_PARTS)
def _recurrent(call: Call) -> Shapes:
    gates, functions = _PARTS[call.name]
    is_batch_first = h.integer(call, "layout")
    *outer, width = h.ranked(call, "X", 3)
    steps, batch = outer[::-1] if is_batch_first else outer
    directions = 1 + (h.word(call, "direction") == "bidirectional")
    hidden = h.integer(call, "hidden_size") or h.size_at(call, "R", 2)
    rows = dims.multiply(gates, hidden)
    h.require_shape(call, "W", (directions, rows, width))
    h.require_shape(call, "R", (directions, rows, hidden))
    h.require_shape(call, "B", (directions, dims.multiply(2, rows)))
    state = (batch, directions, hidden) if is_batch_first else (directions, batch, hidden)
    for name in ("initial_h", "initial_c"):
        h.require_shape(call, name, state)
    given = call.value("activations")
    # The default of RNN lists two, and runtimes take that for either direction.
    if given and given.strings and len(given.strings) < directions * functions:
        wanted = counted(directions * functions, "function")
        raise Mismatch(f"`activations` must list {wanted}, not {len(given.strings)}")
    every_step = (batch, steps, directions, hidden) if is_batch_first else (steps, *state)
    return [every_step, state, state]
