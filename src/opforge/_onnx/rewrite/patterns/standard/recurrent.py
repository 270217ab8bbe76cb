"""RNN, GRU and LSTM, step by step: unrolled where the length has a number, or else in a Scan."""

from collections.abc import Callable, Iterator
from typing import Any

from opforge._base.phrases import code
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.unrolling import require_few
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    concat,
    operand,
    optional,
    positions,
)
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.value_info import ValueInfo

patterns = PatternSet()

_Activation = Callable[[Value], Value]
# From the states and this step's inputs to the new states, and then this step's result.
_Step = Callable[[list[Value], list[Value]], list[Value]]
_Repeat = Callable[[_Step, list[Value], list[Value], bool], list[Value]]

_USUAL = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
# Each activation with the defaults of its alpha and beta.
_DEFAULTS: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(("Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"), ()),
    **dict.fromkeys(("Elu", "ThresholdedRelu"), (1.0,)),
    "Affine": (1.0, 0.0),
    "HardSigmoid": (0.2, 0.5),
    "LeakyRelu": (0.01,),
    "ScaledTanh": (1.0, 1.0),
}


# Before opset 14 there is no `layout`, so the way there puts time first.
@patterns.decomposition("GRU LSTM RNN", since=7, until=13)
def steps_in_scan(node: Node, b: Builder) -> list[str]:
    if not b.has("Scan"):
        raise Declined
    return _layer(node, b, _scanned)


@patterns.decomposition("GRU LSTM RNN", since=7, until=13, fallback=1)
def unrolled_steps(node: Node, b: Builder) -> list[str]:
    require_few(node.size("X", 0))
    return _layer(node, b, _unrolled)


def _unrolled(step: _Step, states: list[Value], inputs: list[Value], back: bool) -> list[Value]:
    results, length = {}, next(n for x in inputs if isinstance(n := x.size(0), int))
    for time in range(length)[:: -1 if back else 1]:
        *states, results[time] = step(states, [x.take(time) for x in inputs])
    return [*states, concat([results[time].unsqueeze(0) for time in range(length)], 0)]


def _scanned(step: _Step, states: list[Value], inputs: list[Value], back: bool) -> list[Value]:
    b = states[0].b
    outputs = [b.fragment.value("Scan") for _ in range(len(states) + 1)]
    settings: dict[str, Any] = {"num_scan_inputs": len(inputs)}
    if back:
        settings |= {"scan_input_directions": [1] * len(inputs), "scan_output_directions": [1]}
    scan = b.new("Scan", [x.name for x in (*states, *inputs)], outputs, settings)
    infos = [ValueInfo(x.info.type, x.info.shape) for x in states]
    infos += [ValueInfo(x.info.type, (x.info.shape or ())[1:]) for x in inputs]

    def body(inner: Builder, names: list[str]) -> list[str]:
        values = [Value(inner, name) for name in names]
        return [y.name for y in step(values[: len(states)], values[len(states) :])]

    b.subgraph(scan, "body", infos, body)
    b.add(scan)
    return [Value(b, name) for name in outputs]


def _activations(node: Node, directions: int) -> Iterator[_Activation]:
    """Those that take an alpha or a beta use them up in turn."""
    alphas, betas = (iter(node.values(f"activation_{name}")) for name in ("alpha", "beta"))
    spellings = {name.lower(): name for name in _DEFAULTS}
    for given in node.values("activations") or _USUAL[node.name] * directions:
        if (name := spellings.get(given.lower())) is None:
            raise Refused(f"It has the unknown activation {code(given)}")
        numbers = list(map(next, (alphas, betas), _DEFAULTS[name]))
        yield _activation(name, dict(zip(("alpha", "beta"), numbers, strict=False)))


def _activation(name: str, numbers: dict[str, float]) -> _Activation:
    if name == "Affine":
        return lambda x: x * numbers["alpha"] + numbers["beta"]
    if name == "ScaledTanh":
        return lambda x: (x * numbers["beta"]).op("Tanh") * numbers["alpha"]
    return lambda x: x.op(name, **numbers)


def _layer(node: Node, b: Builder, repeat: _Repeat) -> list[str]:
    given, direction = operand(node, b, "X"), node.value("direction")
    node.ignore("hidden_size")
    x, hidden, ways = given.wide(), node.size("R", 2), 2 if direction == "bidirectional" else 1
    activations, count = list(_activations(node, ways)), len(_USUAL[node.name])
    lengths, found = optional(node, b, "sequence_lens"), []
    length = x.size(0)
    if isinstance(length, Value):
        # Scan fails without a step, so it gets one more, which lies past the end of each sequence.
        x, lengths = x.with_spare(0), lengths or length.unsqueeze(0)
    zeros = x.of(0).op("Expand", [x.size(1), hidden])
    for way in range(ways):
        names = ("W", "R", "B", "P", "initial_h", "initial_c")
        own = {name: operand(node, b, name).wide().take(way) for name in names if node[name]}
        inputs = [x @ own["W"].transpose([1, 0])]
        if "B" in own:
            width = hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[node.name]
            inputs[0] += own["B"].cut(0, width)
            own["B"] = own["B"].cut(width, None)
        if lengths:
            inputs.append(positions(b, x.size(0)).along(0, 3) < lengths.cast("int64").unsqueeze(1))
        states = [own.get(f"initial_{name}", zeros) for name in "hc"[: 1 + (node.name == "LSTM")]]
        step = _step(node, own, activations[way * count : way * count + count], hidden)
        *states, steps = repeat(step, states, inputs, way == 1 or direction == "reverse")
        if lengths:
            # ONNX Runtime gives zeros for a sequence without steps, and not the initial state.
            states = [(lengths > 0).unsqueeze(1).where(state, 0) for state in states]
        steps = steps.cut(0, -1) if isinstance(length, Value) else steps
        found.append([steps.unsqueeze(1), *(state.unsqueeze(0) for state in states)])
    outputs = enumerate(zip(*found, strict=True))
    return [concat(parts, int(i == 0)).like(given).name for i, parts in outputs]


def _step(node: Node, own: dict[str, Value], activations: list[_Activation], size: int) -> _Step:
    """A node joins the graph of its first input, so the values of the step always come first."""
    clip, is_coupled = node.value("clip"), node.value("input_forget")
    resets_last, f = node.value("linear_before_reset"), activations[0]
    weights, bias = own["R"].transpose([1, 0]), own.get("B")
    peepholes = [own["P"].cut(i * size, i * size + size) if "P" in own else None for i in range(3)]
    last_weights, last_bias = weights.cut(2 * size, None, 1), bias and bias.cut(2 * size, None)

    def clipped(x: Value) -> Value:
        return x.op("Clip", -clip, clip) if clip else x

    def part(x: Value, index: int) -> Value:
        return x.cut(index * size, index * size + size, 1)

    def gate(total: Value, index: int, cell: Value) -> Value:
        peephole = peepholes[index]
        return f(clipped(part(total, index) + (cell * peephole if peephole else 0)))

    def advanced(states: list[Value], x: Value) -> list[Value]:
        h = states[0]
        recurrent = h @ weights + (bias or 0)
        total = x + recurrent
        if node.name == "RNN":
            return [f(clipped(total))]
        if node.name == "GRU":
            update, reset = gate(total, 0, h), gate(total, 1, h)
            if resets_last:
                memory = reset * part(recurrent, 2)
            else:
                memory = (reset * h) @ last_weights + (last_bias or 0)
            return [(1 - update) * activations[1](clipped(part(x, 2) + memory)) + update * h]
        admitted = gate(total, 0, states[1])
        kept = 1 - admitted if is_coupled else gate(total, 2, states[1])
        cell = kept * states[1] + admitted * activations[1](clipped(part(total, 3)))
        return [gate(total, 1, cell) * activations[2](cell), cell]

    def step(states: list[Value], inputs: list[Value]) -> list[Value]:
        news = advanced(states, inputs[0])
        if len(inputs) == 1:
            return [*news, news[0]]
        return [*map(inputs[1].where, news, states), inputs[1].where(news[0], 0)]

    return step
