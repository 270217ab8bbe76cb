"""Arithmetic and casts."""

import functools

import numpy as np

from opforge._catalog.dtypes import HALVES
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.casts import WIDER
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.value_types import dtype_code

patterns = PatternSet()


@patterns.downgrade_for("batched-gemm")
def batched_gemm(node: Node, rw: Rewriter) -> None:
    rw.replace(gemm_as_matmul(node, rw))


@patterns.decomposition("Gemm", since=7)
def gemm_as_matmul(node: Node, b: Builder) -> str:
    """Halves are scaled in float32, since a factor or the bare product may be out of range."""
    is_scaled = node.value("alpha") != 1 or (node["C"] and node.value("beta") not in (0, 1))
    is_widened = is_scaled and node.dtype("A") in HALVES
    left, right, c = (
        node[x] and (b.cast(node[x], "float32") if is_widened else node[x]) for x in "ABC"
    )
    if node.value("transA") and (rank := node.rank("A") if node.opset >= 29 else 2) > 1:
        left = b.op("Transpose", left, perm=[*range(rank - 2), rank - 1, rank - 2])
    if node.value("transB"):
        right = b.op("Transpose", right, perm=[1, 0])
    y = _scaled(node, b, b.op("MatMul", left, right), "alpha")
    if node.value("beta") and c:
        y = b.op("Add", y, _scaled(node, b, c, "beta"))
    return b.cast_like(y, node["A"]) if is_widened else y


def _scaled(node: Node, b: Builder, value: str, name: str) -> str:
    factor = node.value(name)
    if factor == 1:
        return value
    if "float" not in node.dtype("A") and not float(factor).is_integer():
        raise Refused(f"Its `{name}` is a fraction, and its inputs are integers")
    return b.op("Mul", value, b.constant_like(factor, value, name))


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
    is_half = node.info("data_0").dtype in HALVES
    wide = [rw.cast(x, "float32") if is_half else x for x in values]
    y = functools.reduce(lambda a, b: rw.op("Add", a, b), wide)
    y = y if node.name == "Sum" else rw.op("Div", y, rw.constant_like(len(values), y))
    rw.replace(rw.cast_like(y, values[0]) if is_half else y)


def _limit(node: Node, name: str) -> float:
    """The bound that a Clip of floats has where it is left out, from version 11 on."""
    dtype = node.dtype("input")
    greatest = float(np.finfo("float32" if dtype == "bfloat16" else dtype).max)
    # bfloat16 has 8 of the 24 binary digits of float32.
    greatest *= (1 - 2**-8) / (1 - 2**-24) if dtype == "bfloat16" else 1
    return greatest if name == "max" else -greatest


@patterns.decomposition("Clip", since=11)
def clip_by_extremes(node: Node, b: Builder) -> str:
    y = node["input"]
    for name, pick in (("min", "Max"), ("max", "Min")):
        if node[name]:
            y = b.op(pick, y, b.reshape(node[name]) if node.info(name).shape else node[name])
        elif "float" in (node.info("input").dtype or ""):
            y = b.op(pick, y, b.constant_like(_limit(node, name), y, name))
    return y


@patterns.downgrade("Clip", "input", below=12)
def clip_integers(node: Node, rw: Rewriter) -> None:
    """A float64 would hold an int32, but runtimes clip only float32."""
    if node.dtype("input") in ("int32", "int64"):
        rw.replace(clip_by_extremes(node, rw))


@patterns.upgrade_for("clip-limits")
def state_clip_limits(node: Node, rw: Rewriter) -> None:
    rw.set(min=node.attribute("min"), max=node.attribute("max"))


@patterns.downgrade_for("clip-limits")
def clip_to_own_limits(node: Node, rw: Rewriter) -> None:
    for name in ("min", "max"):
        if not node[name] and node.info("input").dtype:
            rw.set_input(name, rw.constant_like(_limit(node, name), node["input"], name))


@patterns.downgrade("Clip", "min max", below=11)
def clip_bounds(node: Node, rw: Rewriter) -> None:
    """Where the bounds cross, `max` wins. ONNX Runtime refuses such bounds as attributes."""
    if node["min"] and node["max"] and node.value("min") > node.value("max"):
        rw.set_input("min", node["max"])


@patterns.decomposition("CastLike")
def cast_to_known_dtype(node: Node, b: Builder) -> str:
    to, settings = dtype_code(node.dtype("target_type")), node.given("saturate", "round_mode")
    return b.op("Cast", node["input"], to=to, opset=node.opset, **settings)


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
