"""Control flow whose course is known before the model runs, and elimination of a fixed size."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import inline_subgraph
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import (
    Value,
    concat,
    operand,
    operands,
    positions,
)
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

MOST_ROUNDS = 1024


def require_few(rounds: int) -> None:
    if not 0 < rounds <= MOST_ROUNDS:
        raise Refused(f"It takes {rounds} rounds, and 1 to {MOST_ROUNDS} are unrolled")


@patterns.decomposition("If")
def branch_that_is_taken(node: Node, b: Builder) -> list[str]:
    """Computing both branches is no way out: the one that is not taken may fail."""
    node.ignore("then_branch", "else_branch")
    return inline_subgraph(b, node, "then_branch" if node.value("cond") else "else_branch")


@patterns.decomposition("Loop")
def unrolled_loop(node: Node, b: Builder) -> list[str]:
    if not node["M"] or not node.value("cond", True):
        raise Refused("It needs a trip count, and a condition that holds at the start")
    require_few(node.value("M"))
    carried, going, rounds = node.variadic("v_initial"), b.constant(True, "bool"), []
    for index in range(node.value("M")):
        stays, *results = inline_subgraph(b, node, "body", b.constant(index), going, *carried)
        if not all(b.info(stays).numbers or [False]):
            raise Refused("Its body decides when it ends", "unknown")
        carried = results[: len(carried)]
        rounds.append(results[len(carried) :])
    stacks = ([Value(b, x).unsqueeze(0) for x in column] for column in zip(*rounds, strict=True))
    return [*carried, *(concat(stack, 0).name for stack in stacks)]


@patterns.decomposition("Scan", since=9)
def unrolled_scan(node: Node, b: Builder) -> list[str]:
    given, count = operands(node, b), node.value("num_scan_inputs")
    states, scanned = [x.name for x in given[:-count]], given[-count:]

    def settings(side: str, number: int) -> list[tuple[int, int]]:
        lists = (node.values(f"scan_{side}_{x}") or [0] * number for x in ("axes", "directions"))
        return list(zip(*lists, strict=True))

    inputs, rounds = list(zip(scanned, settings("input", count), strict=True)), []
    lengths = (x.size(axis) for x, (axis, _) in inputs)
    if (length := next((size for size in lengths if isinstance(size, int)), None)) is None:
        raise Refused("It needs the length of what it scans, which is not known", "unknown")
    require_few(length)
    for index in range(length):
        items = (x.take(length - 1 - index if back else index, axis) for x, (axis, back) in inputs)
        results = inline_subgraph(b, node, "body", *states, *(item.name for item in items))
        states = results[: len(states)]
        rounds.append(results[len(states) :])
    outputs = zip(zip(*rounds, strict=True), settings("output", len(rounds[0])), strict=True)
    return states + [
        concat([Value(b, x).unsqueeze(axis) for x in column[:: -1 if back else 1]], axis).name
        for column, (axis, back) in outputs
    ]


@patterns.decomposition("Det")
def gaussian_elimination(node: Node, b: Builder) -> str:
    """Each round swaps the row with the largest first element to the top, and clears its column."""
    given, size = operand(node, b, "X"), node.size("X", -1)
    require_few(size)
    x, rows, columns = given.wide(), given.rank - 2, given.rank - 1
    factors = x.of(1)
    for left in range(size, 1, -1):
        best = abs(x.cut(0, 1, columns)).op("ArgMax", axis=rows)
        places = positions(b, left).unsqueeze(1)
        order = places.equals(0).where(best, places.equals(best).where(0, places))
        x = x.op("GatherElements", order.op("Expand", x.shape), axis=rows).stated(x.sizes)
        top, rest = x.cut(0, 1, rows), x.cut(1, None, rows)
        pivot = top.cut(0, 1, columns)
        factors *= best.equals(0).where(pivot, -pivot)
        shares = rest.cut(0, 1, columns) / pivot.equals(0).where(1, pivot)
        x = rest.cut(1, None, columns) - shares * top.cut(1, None, columns)
    return (factors * x).op("Squeeze", [rows, columns]).like(given).name
