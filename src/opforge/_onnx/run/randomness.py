"""Which values of a model are random, and whether two models draw them alike."""

import math
from collections.abc import Sequence

import numpy as np
import onnx

from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.run.differences import RELATIVE
from opforge._onnx.run.values import Array


def may_draw(call: Call) -> bool:
    return s.may_draw(call.domain, call.name) and (
        call.name != "Dropout" or call.constant("training_mode") not in ((), (0,))
    )


def _is_random(node: onnx.NodeProto) -> bool:
    may_train = node.op_type != "Dropout" or any(node.input[2:])
    return may_train and s.may_draw(s.domain_name(node.domain), node.op_type)


def random_nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return list(filter(_is_random, s.nodes_of(model)))


def seed(nodes: Sequence[onnx.NodeProto], base: int) -> None:
    """By their order, so that two models with the same random nodes draw the same numbers."""
    for index, node in enumerate(nodes):
        # ONNX Runtime's first draws from neighbouring seeds are nearly equal.
        number = int(np.random.default_rng([base, index]).integers(1, 2**24))
        kept = [attribute for attribute in node.attribute if attribute.name != "seed"]
        value = number if node.op_type == "Dropout" else float(number)
        fresh = onnx.NodeProto(attribute=[*kept, onnx.helper.make_attribute("seed", value)])
        node.ClearField("attribute")
        node.MergeFrom(fresh)


def random_values(model: onnx.ModelProto) -> set[str]:
    """The values of the main graph that follow from a random node."""
    in_functions = any(_is_random(n) for f in model.functions for n in s.all_nodes(f.node))
    functions = {function.name for function in model.functions} if in_functions else set()
    found: set[str] = set()
    for node in model.graph.node:
        inner = s.all_nodes([node])
        if any(
            _is_random(n) or n.op_type in functions or found.intersection(n.input) for n in inner
        ):
            found.update(filter(None, node.output))
    return found


def are_distributed_alike(first: Sequence[Array], second: Sequence[Array]) -> bool:
    """Whether equally many draws of each have, element by element, the same mean and spread."""
    if len({(np.shape(draw), np.asarray(draw).dtype) for draw in (*first, *second)}) > 1:
        return False
    rounding = RELATIVE.get(first[0].dtype.name, 0)
    for power in (1, 2):
        with np.errstate(all="ignore"):
            a, b = (np.asarray(draws).astype("float64") ** power for draws in (first, second))
            variance = (a.var(0) + b.var(0)) / len(a) + (rounding * a.mean(0)) ** 2
            scores = np.nan_to_num((a.mean(0) - b.mean(0)) ** 2 / variance, posinf=1e100)
        # The mean of n squared z-scores is 1, give or take √(2/n). Chance does not pass this bound.
        if scores.size and scores.mean() > 1.2 + 8 * math.sqrt(2 / scores.size) + 30 / scores.size:
            return False
    return True
