"""Each standard operator that has a body, done without: it is refused, or right on every dtype.

The judge is the operator itself on wider floats, with the same inputs.
"""

import math
from collections import defaultdict

import ml_dtypes
import numpy as np
import onnx
import pytest

from opforge import model as m
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.trusted_bodies import TRUSTED
from opforge._onnx.structure import domain_name, imports_of
from opforge._onnx.targets.runtime import RuntimeTarget
from tests.changes import running
from tests.migrate import node_sweep
from tests.migrate.moving import model

FLOATS = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": "f4", "float64": "f8"}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
# In units of the dtype's epsilon, times the size of the element plus that of a usual one.
ERROR = 16
# These have patterns with tests of their own, or draw at random.
ELSEWHERE = {"AffineGrid", "Attention", "Bernoulli", "CastLike", "RotaryEmbedding", "SequenceMap"}
SCHEMAS = onnx.defs.get_all_schemas()
WITH_BODY = {x.name for x in SCHEMAS if x.has_function or x.has_context_dependent_function}


def without(source, catalog):
    (node,) = source.graph.node
    name = f"{domain_name(node.domain)}/{node.op_type}"
    opsets = imports_of(source) | {"ai.onnx": 23}
    result = onnx.ModelProto.FromString(source.SerializeToString())
    migrate_model(result, RuntimeTarget(m.Runtime(name=""), catalog, opsets, [name]), catalog)
    assert (domain_name(node.domain), node.op_type) not in {
        (domain_name(x.domain), x.op_type) for x in result.graph.node
    }
    return result


def retyped(source, feeds, dtype):
    """With this dtype for float32, or None where the operator does not take it."""
    other = onnx.ModelProto.FromString(source.SerializeToString())
    stored = np.dtype(FLOATS.get(dtype, dtype))
    for entry in (*other.graph.input, *other.graph.output):
        if entry.type.tensor_type.elem_type == onnx.TensorProto.FLOAT:
            entry.type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(stored)
    feeds = {name: x.astype(stored) if x.dtype == "f4" else x for name, x in feeds.items()}
    has_subgraph = any(a.HasField("g") for a in other.graph.node[0].attribute)
    return None if running.rejection(other) or (has_subgraph and stored != "f4") else (other, feeds)


def assert_close(found, wanted, epsilon, label):
    if wanted.dtype.kind in "biu":
        assert np.array_equal(found, wanted), label
        return
    found, wanted = found.astype("f8"), wanted.astype(found.dtype).astype("f8")
    finite = np.abs(wanted[np.isfinite(wanted)])
    tolerance = ERROR * epsilon
    floor = tolerance * (finite.mean() if finite.size else 0)
    np.testing.assert_allclose(found, wanted, tolerance, floor, err_msg=label)


@pytest.fixture(scope="module")
def cases(node_cases):
    found = defaultdict(list)
    for case in node_cases:
        if len(case.model.graph.node) == 1 and "_expanded" not in case.name:
            found[case.model.graph.node[0].op_type].append(case)
    return found


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("operator", sorted(WITH_BODY - ELSEWHERE))
def test_an_operator_with_a_body_is_right_without_itself(standard, cases, operator):
    shown = set()
    for case in cases[operator][:: 1 + len(cases[operator]) // 8]:
        source, given = node_sweep.with_constants(case)
        expected = node_sweep.arrays(case.data_sets[0][1])
        for found, wanted in zip(
            running.run(without(source, standard), given), expected, strict=True
        ):
            assert running.same(found, wanted, max(case.rtol, 1e-3)), case.name
        for dtype in FLOATS if any(x.dtype == "f4" for x in given.values()) else ():
            for scale in (1, 300):
                shown |= compared(standard, source, given, dtype, scale, case.name)
        for dtype in INTEGERS if TRUSTED.get(operator, ()) is None else ():
            shown |= compared_exactly(standard, source, given, dtype)
        shown.add(next(iter(given.values()), np.empty(0)).dtype.name)
    trusted = TRUSTED.get(operator, ())
    assert shown >= {*([*FLOATS, *INTEGERS] if trusted is None else trusted)} & taken_by(
        standard, operator
    )


def compared_exactly(catalog, source, given, dtype):
    whole = {name: np.asarray(x * 9) if x.dtype == "f4" else x for name, x in given.items()}
    if (integral := retyped(source, whole, dtype)) is None:
        return set()
    found = running.run(without(integral[0], catalog), integral[1])
    assert running.same(found, running.on_reference(*integral)), dtype
    return {dtype}


def taken_by(catalog, operator):
    (domain,) = {domain_name(schema.domain) for schema in SCHEMAS if schema.name == operator}
    revision = catalog.operator(operator, domain).latest
    return {type_.dtype for type_ in revision.allowed_types(revision.operands[0])}


def compared(catalog, source, given, dtype, scale, name):
    """The dtype, if the operator takes it."""
    first, stored = next(iter(given)), FLOATS[dtype]
    given = given | {first: given[first] * given[first].dtype.type(scale)} if scale > 1 else given
    given = {k: x.astype(stored).astype("f4") if x.dtype == "f4" else x for k, x in given.items()}
    given = {k: np.asarray(x) for k, x in given.items()}
    if (narrow := retyped(source, given, dtype)) is None:
        return set()
    wide = retyped(source, given, "float64") or (source, given)
    wanted = running.attempt(running.on_reference, *wide) or running.run(*wide)
    found = running.run(without(narrow[0], catalog), narrow[1])
    # The judge has float32 for its attributes, and ONNX Runtime's Tanh and Erf are no closer.
    epsilon = max(float(ml_dtypes.finfo(stored).eps), 1e-6 * (scale if scale > 1 else 1))
    for pair in zip(found, wanted, strict=True):
        assert_close(*pair, epsilon, f"{name} on {dtype}, times {scale}")
    return {dtype}


def softplus(x):
    return np.logaddexp(0, x)


FORMULAS = {
    "Celu <alpha = -2.0>": lambda x: np.where(x < 0, -2 * np.expm1(x / -2), x),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Expm1": np.expm1,
    "Log1p": np.log1p,
    "LogSoftmax": lambda x: x - np.logaddexp.reduce(x),
    "Mish": lambda x: x * np.tanh(softplus(x)),
    "ReduceL2": lambda x: np.sqrt((x * x).sum(keepdims=True)),
    "ReduceLogSumExp": lambda x: np.logaddexp.reduce(x, keepdims=True),
    "Selu <alpha = 2.0, gamma = 3.0>": lambda x: 3 * np.where(x < 0, 2 * np.expm1(x), x),
    "Softplus": softplus,
    "Gelu": lambda x: x * np.array([math.erfc(-v / math.sqrt(2)) / 2 for v in x]),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("call", FORMULAS)
def test_a_formula_keeps_the_digits_of_small_and_large_values(standard, call, dtype):
    name = {"float32": "float", "float64": "double"}.get(dtype, dtype)
    result = without(model(29, f"({name}[N] x) => ({name}[?] y) {{ y = {call} (x) }}"), standard)
    x = np.array([-0.999, -1e-4, 0, 1e-4, 0.5, 3, 20, 800, -20][: -1 if call == "Gelu" else None])
    x = x.astype(FLOATS[dtype])
    (found,) = running.run(result, {"x": x})
    wanted = FORMULAS[call](x.astype("f8")).astype(x.dtype).astype("f8")
    # The reference evaluator has Erf only in float32.
    least = 1e-7 if call == "Gelu" else 0
    tolerance = ERROR * max(float(ml_dtypes.finfo(x.dtype).eps), least)
    np.testing.assert_allclose(found.astype("f8"), wanted, tolerance, 1e-7 * (dtype == "float16"))


def test_a_body_is_refused_on_a_dtype_for_which_it_is_not_shown(standard):
    source = model(13, "(int8[3] x) => (int8[3] y) { y = Shrink <lambd = 1.5> (x) }")
    with pytest.raises(CannotMigrate, match="same values on int8"):
        without(source, standard)
