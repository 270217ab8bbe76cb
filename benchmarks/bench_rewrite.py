"""How the time of a move grows with a model's nodes and with its local functions."""

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns
from opforge import text

HEADER = '<ir_version: 9, opset_import: ["" : 18, "l" : 1]>'
FUNCTION = '<domain: "l", opset_import: ["" : 18]> F{i} <axis> (x, s) => (y) {{ {nodes} }}'
LAYER = """
    n{i} = LayerNormalization({x}, s)
    a{i} = Constant <value_ints = [-1]> ()
    m{i} = ReduceMean(n{i}, a{i})
    d{i} = Sub(n{i}, m{i})
    {y} = Softmax <{axis}> (d{i})
"""


def model(count, body, functions=""):
    nodes = "\n".join(map(body, range(count)))
    graph = f"g (float[N,4,8] v0, float[8] s) => (float[N,4,8] v{count}) {{ {nodes} }}"
    return text.parse_model(f"{HEADER}\n{graph}\n{functions}")


def inlined(count, axes):
    def layer(i):
        return LAYER.format(i=i, x=f"v{i}", y=f"v{i + 1}", axis=f"axis = {axes[i % len(axes)]}")

    return model(count, layer)


def in_functions(count, axes):
    """Each function has a caller for each of the axes."""
    nodes = LAYER.format(i="", x="x", y="y", axis="axis: int = @axis")
    functions = "\n".join(FUNCTION.format(i=i, nodes=nodes) for i in range(count))

    def call(i):
        return f"v{i + 1} = l.F{i // len(axes)} <axis = {axes[i % len(axes)]}> (v{i}, s)"

    return model(count * len(axes), call, functions)


def figure(name, first, second, at_most):
    times = in_turns(
        *(lambda x=x: cpu_seconds(lambda: opforge.migrate(x, 11), 1) for x in (first, second)),
        rounds=3,
    )
    detail = "{:.2f} s against {:.2f} s".format(*times)
    return Figure(name, times[0] / times[1], "×", at_most=at_most, detail=detail)


def run():
    yield figure(
        "Moving 1,000 local functions, against the same nodes inlined",
        in_functions(1000, [1]),
        inlined(1000, [1]),
        3,
    )
    yield figure(
        "The same, where each function's two callers need different rewrites",
        in_functions(1000, [0, 1]),
        inlined(2000, [0, 1]),
        3,
    )
    yield figure(
        "Moving 4,000 local functions, against 1,000",
        *map(in_functions, (4000, 1000), [[1]] * 2),
        5,
    )
    yield figure("Moving 20,000 nodes, against 5,000", *map(inlined, (4000, 1000), [[1]] * 2), 5)
