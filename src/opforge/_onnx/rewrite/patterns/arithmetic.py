"""Arithmetic, casts and windows."""

import functools

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.casts import WIDER
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()

_FIRST_HAMMING = {"alpha": 25 / 46, "beta": 21 / 46}


@patterns.downgrade_for("batched-gemm")
def batched_gemm(node: Node, rw: Rewriter) -> None:
    a, b, c = node["A"], node["B"], node["C"]
    if node.value("transA") and (rank := node.rank("A")) > 1:
        a = rw.op("Transpose", a, perm=[*range(rank - 2), rank - 1, rank - 2])
    if node.value("transB"):
        b = rw.op("Transpose", b, perm=[1, 0])
    y = _scaled(node, rw, rw.op("MatMul", a, b), "alpha")
    rw.replace(rw.op("Add", y, _scaled(node, rw, c, "beta")) if c and node.value("beta") else y)


def _scaled(node: Node, rw: Rewriter, value: str, name: str) -> str:
    factor = node.value(name)
    if factor == 1:
        return value
    if "float" not in node.dtype("A") and not float(factor).is_integer():
        raise Refused(f"Its `{name}` is a fraction, and its inputs are integers")
    return rw.op("Mul", value, rw.constant_like(factor, node["A"], name))


@patterns.downgrade("Gemm", "C", below=11)
def gemm_bias(node: Node, rw: Rewriter) -> None:
    rw.set_input("C", node["C"] or rw.constant_like([0], node["A"], "zero"))


@patterns.downgrade_for("float-mod")
def float_mod(node: Node, rw: Rewriter) -> None:
    """The remainder of truncation has the sign of A. Where B has the other, it is B too far."""
    b, zero = node["B"], rw.constant_like(0, node["A"], "zero")
    if "float" not in node.dtype("A"):
        return
    rest = rw.op("Mod", node["A"], b, fmod=1)
    signs = rw.op("Mul", rw.op("Sign", rest), sign := rw.op("Sign", b))
    floored = rw.op("Where", rw.op("Less", signs, zero), rw.op("Add", rest, b), rest)
    # A zero has the sign of B too.
    rw.replace(rw.op("Mul", rw.op("Abs", floored), sign))


@patterns.downgrade("Pow", "Y", below=12)
def pow_exponent(node: Node, rw: Rewriter) -> None:
    dtype, exponent = node.dtype("X"), node.info("Y")
    numbers = exponent.numbers
    with np.errstate(all="ignore"):
        is_held = (
            numbers
            and "bfloat" not in dtype
            and np.array(numbers).astype(dtype).tolist() == [*numbers]
        )
    if is_held or dtype in WIDER.get(exponent.dtype, ()):
        rw.set_input("Y", rw.cast(node["Y"], dtype))


@patterns.downgrade("Max Min", "data_0", below=12)
def extreme_by_comparison(node: Node, rw: Rewriter) -> None:
    """No float holds every int64."""

    def pick(a: str, b: str) -> str:
        return rw.op("Where", rw.op("Greater" if node.name == "Max" else "Less", a, b), a, b)

    if node.info("data_0").dtype in ("int32", "int64"):
        rw.replace(functools.reduce(pick, node.variadic("data_0")))


@patterns.downgrade_for("variadic-broadcast")
def variadic_broadcast(node: Node, rw: Rewriter) -> None:
    values = node.variadic("data_0")
    if node.name not in ("Sum", "Mean"):
        raise Refused("Before version 8, its inputs must be known to have one shape")
    total = functools.reduce(lambda a, b: rw.op("Add", a, b), values)
    count = rw.constant_like(len(values), values[0])
    rw.replace(total if node.name == "Sum" else rw.op("Div", total, count))


@patterns.decomposition("Log1p")
def log_of_one_plus(node: Node, b: Builder) -> str:
    """Dividing by what was really added makes up for the rounding of 1 + x."""
    (x,) = node.input_list()
    one = b.constant_like(1, x, "one")
    added = b.op("Sub", total := b.op("Add", x, one), one)
    plain = b.op("Log", total)
    corrected = b.op("Mul", plain, b.op("Div", x, added))
    y = b.op("Where", b.op("Equal", total, one), x, corrected)
    return b.op("Where", b.op("Equal", added, x), plain, y)


@patterns.decomposition("Expm1")
def exp_minus_one(node: Node, b: Builder) -> str:
    """tanh(x / 2) * (exp(x) + 1) keeps the digits that exp(x) - 1 loses near 0."""
    (x,) = node.input_list()
    tangent = b.op("Tanh", b.op("Mul", x, b.constant_like(0.5, x, "half")))
    return b.op("Mul", tangent, b.op("Add", b.op("Exp", x), b.constant_like(1, x, "one")))


@patterns.decomposition("Celu")
def celu_by_halves(node: Node, b: Builder) -> str:
    """ONNX's function body is shorter, but right only for a positive `alpha`."""
    if node.value("alpha") > 0:
        raise Declined
    (x,) = node.input_list()
    alpha, above = b.constant_like(node.value("alpha"), x, "alpha"), b.op("Relu", x)
    below = b.op("Div", b.op("Neg", b.op("Relu", b.op("Neg", x))), alpha)
    curve = b.op("Sub", b.op("Exp", below), b.constant_like(1, x, "one"))
    return b.op("Add", above, b.op("Mul", alpha, curve))


@patterns.downgrade("Clip", "min max", below=11)
def clip_bounds(node: Node, rw: Rewriter) -> None:
    """Where the bounds cross, `max` wins. ONNX Runtime refuses such bounds as attributes."""
    if node["min"] and node["max"] and node.value("min") > node.value("max"):
        rw.set_input("min", node["max"])


@patterns.downgrade("Range", "start stash_type", below=27)
def range_in_stash_type(node: Node, rw: Rewriter) -> None:
    dtype, stash = node.dtype("start"), node.value("stash_type")
    rw.drop("stash_type")
    if dtype in ("float16", "bfloat16"):
        rw.replace(rw.cast(rw.op("Range", *(rw.cast(x, stash) for x in node.input_list())), dtype))


@patterns.decomposition("CastLike", until=18)
def cast_to_known_dtype(node: Node, b: Builder) -> str:
    return b.cast(node["input"], node.dtype("target_type"))


@patterns.downgrade("Cast CastLike", "saturate", below=19)
@patterns.downgrade("Cast CastLike", "round_mode", below=24)
def cast_settings(node: Node, rw: Rewriter) -> None:
    """They matter only for dtypes that the earlier version lacks anyway."""
    node.ignore(name := "round_mode" if node.revision.since >= 24 else "saturate")
    rw.drop(name)


@patterns.upgrade_for("fnuz-infinity")
@patterns.downgrade_for("fnuz-infinity")
def fnuz_infinity(node: Node, rw: Rewriter) -> None:
    """Only the specification changed. Runtimes saturate an infinity in both versions."""


@patterns.upgrade_for("hamming-coefficients")
def state_hamming(node: Node, rw: Rewriter) -> None:
    rw.set(**_FIRST_HAMMING)


@patterns.downgrade_for("hamming-coefficients")
def imply_hamming(node: Node, rw: Rewriter) -> None:
    if all(np.float32(node.value(k)) == np.float32(v) for k, v in _FIRST_HAMMING.items()):
        rw.drop(*_FIRST_HAMMING)
    else:
        raise Refused("Before version 29, its coefficients are 25/46 and 21/46")


@patterns.upgrade("Dropout", "mask", to=10)
@patterns.downgrade("Dropout", "mask", below=10)
@patterns.upgrade_for("dropout-mask")
@patterns.downgrade_for("dropout-mask")
def dropout_mask(node: Node, rw: Rewriter) -> None:
    """Outside training the mask is constant. Before version 12, ONNX Runtime makes it zeros."""
    if node.gives(1):
        dtype = "bool" if node.revision.since >= 10 else node.dtype("data")
        mask = rw.filled(rw.op("Shape", node["data"]), node.revision.since >= 12, dtype)
        rw.take_output(1, mask)
    rw.set_output_count(1)


@patterns.downgrade("Dropout", "training_mode ratio seed", below=12)
def dropout_inference(node: Node, rw: Rewriter) -> None:
    if node.value("training_mode") and node.value("ratio", 0.5):
        raise Refused("Before version 12, it cannot be told to train")
    node.ignore("seed")
    rw.drop("training_mode", "seed")
    # Outside training the ratio has no effect, so one that no attribute can hold may go.
    if node.info("ratio").numbers is None or node.info("ratio").dtype == "float64":
        rw.drop("ratio")
