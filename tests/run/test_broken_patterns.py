"""Breaks the rewrite of each pattern on purpose, and counts how many breaks verification catches.

Whether a break changes a result is decided here, with inputs and a comparison of this file's own.
With `SWEEP=1 BREAKS=2`, `pytest -s` prints the figure that docs/migrate.md gives.
"""

import copy
import itertools
import os
import random

import numpy as np
import onnx
import pytest

import opforge
from opforge._models.migrate.verification import Verifier
from opforge._onnx import structure as s
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.patterns import PATTERNS
from opforge._onnx.rewrite.splicing import splice
from opforge._onnx.run.child import Crashed
from opforge._onnx.run.whole import Settings
from tests.changes import running
from tests.guards import sampled
from tests.run.pattern_cases import pattern_cases

BREAKS_OF_A_CASE = int(os.environ.get("BREAKS", "1"))
PAIRS = """Add Sub, Mul Div, Less LessOrEqual, Greater GreaterOrEqual, Less Greater, Floor Ceil,
    Round Floor, Max Min, And Or, ReduceMax ReduceMin, ReduceMean ReduceSum, ArgMax ArgMin, Sin Cos,
    Tanh Erf, Sigmoid HardSigmoid, Softmax LogSoftmax, Neg Abs, Sqrt Abs, Exp Softplus"""
SIBLINGS = [way for pair in PAIRS.split(",") for way in itertools.permutations(pair.split())]


def node_breaks(node):
    """Another operator, none at all, operands the wrong way round, and wrong attributes."""
    for old, new in SIBLINGS:
        if node.op_type == old:
            yield lambda n, new=new: setattr(n, "op_type", new)
    if node.input and len(node.output) == 1:
        yield lambda n: n.CopyFrom(onnx.helper.make_node("Identity", n.input[:1], n.output))
    if len(node.input) > 1:
        yield lambda n: n.input.insert(-1, n.input.pop())
    for index, attribute in enumerate(node.attribute):
        yield lambda n, index=index: n.attribute.pop(index)
        if attribute.type == attribute.INT and not attribute.ref_attr_name:
            yield lambda n, i=index: setattr(n.attribute[i], "i", int(not n.attribute[i].i))


def broken(rewrite):
    """Functions that each give the rewrite with one mistake."""

    def with_node(position, change):
        nodes = copy.deepcopy(rewrite.nodes)
        change(nodes[position])
        return rewrite._replace(nodes=nodes)

    def with_constant(name):
        array = onnx.numpy_helper.to_array(rewrite.constants[name])
        with np.errstate(over="ignore"):
            wrong = array * 1.05 + 0.01 * (array == 0) if array.dtype.kind == "f" else array + 1
        tensor = onnx.numpy_helper.from_array(np.asarray(wrong).astype(array.dtype))
        return rewrite._replace(constants=rewrite.constants | {name: tensor})

    for position, node in enumerate(rewrite.nodes):
        yield from (lambda p=position, c=change: with_node(p, c) for change in node_breaks(node))
    for name, tensor in rewrite.constants.items():
        if tensor.data_type != tensor.STRING:
            yield lambda name=name: with_constant(name)


def many_feeds(valid):
    """The floats of valid inputs, drawn again at several scales, and as whole numbers."""
    numbers = np.random.default_rng(1)

    def again(value, scale, is_whole):
        if value.dtype.kind != "f" or (value.size and (value > 0).all() and value.max() < 0.1):
            return value
        drawn = numbers.standard_normal(value.shape) * scale
        return np.asarray(np.round(drawn) if is_whole else drawn).astype(value.dtype)

    ways = itertools.product((1, 0.01, 3, 50), (False, True))
    return [valid, *({n: again(v, *way) for n, v in valid.items()} for way in ways)]


def changes_a_result(wrong, expected):
    """None for a model that does not run at all, which anyone would notice."""
    results = [running.run(wrong, feeds) for feeds, _ in expected]
    if results[0] is None:
        return None
    pairs = zip(expected, results, strict=True)
    return any(
        after is None or not running.same(before, after, 1e-3) for (_, before), after in pairs
    )


@pytest.mark.slow
@pytest.mark.sweep
def test_verification_catches_the_breaks_that_change_a_result(one_child):
    catalog, dice = opforge.load("onnx", "onnxruntime"), random.Random(0)
    caught, missed, refused, reached = 0, [], [], set()
    cases = list(enumerate(pattern_cases(catalog)))
    to_break = {index for index, _ in sampled(cases, 3)}
    for index, (name, source, target, valid) in cases:

        def verdict(result, done, source=source):
            verifier = Verifier(source, Weights("model", None), catalog, Settings())
            return verifier.verify(result, done, lambda stage: None)

        right = copy.deepcopy(source)
        try:
            *others, done = migrate_model(right, target, catalog)
        except (CannotMigrate, ValueError):
            continue
        if (found := verdict(right, [*others, done])).status != "equal":
            refused.append((name, found.reason))
            continue
        reached.update(rule for one in (*others, done) for rule in one.rules)
        if index not in to_break:
            continue
        runs = ((feeds, running.run(right, feeds)) for feeds in many_feeds(valid))
        expected = [(feeds, results) for feeds, results in runs if results]
        makers, count = list(broken(done.rewrite)), 0
        for make in dice.sample(makers, min(len(makers), 6 + 3 * BREAKS_OF_A_CASE)):
            bad, wrong = done._replace(rewrite=make()), copy.deepcopy(source)
            splice(
                wrong, {one.place.path: one.rewrite for one in (*others, bad)}, s.imports_of(right)
            )
            wrong.ir_version = right.ir_version
            del wrong.opset_import[:]
            wrong.opset_import.extend(right.opset_import)
            try:
                # In the child, since a kernel may crash on a broken node.
                if not expected or not one_child.call(changes_a_result, wrong, expected):
                    continue
            except Crashed:
                continue
            if verdict(wrong, [*others, bad]).status == "equal":
                missed.append(name)
            else:
                caught += 1
            if (count := count + 1) == BREAKS_OF_A_CASE:
                break
    names = {pattern.name for pattern in PATTERNS}
    print(f"caught {caught} of {caught + len(missed)} breaks; missed {missed}")
    print(f"in {len(names & reached)} of {len(names)} patterns; not in {sorted(names - reached)}")
    assert not refused, "\n".join(map(str, refused))
    assert len(names & reached) >= 0.85 * len(names)
    assert caught >= 0.95 * (caught + len(missed))
