"""Arithmetic, casts and windows."""

import functools

import numpy as np

from opforge._onnx.rewrite.casts import WIDER
from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends, replaces

_FIRST_HAMMING = {"alpha": 25 / 46, "beta": 21 / 46}


@mends("batched-gemm")
def batched_gemm(node: Draft) -> None:
    a, b, c = node["A"], node["B"], node["C"]
    if node.value("transA") and (rank := node.rank("A")) > 1:
        a = node.op("Transpose", a, perm=[*range(rank - 2), rank - 1, rank - 2])
    if node.value("transB"):
        b = node.op("Transpose", b, perm=[1, 0])
    y = _scaled(node, node.op("MatMul", a, b), "alpha")
    node.replace(node.op("Add", y, _scaled(node, c, "beta")) if c and node.value("beta") else y)


def _scaled(node: Draft, value: str, name: str) -> str:
    factor = node.value(name)
    if factor == 1:
        return value
    if "float" not in node.dtype("A") and not float(factor).is_integer():
        raise Unmovable(f"Its `{name}` is a fraction, and its inputs are integers")
    return node.op("Mul", value, node.constant_like(factor, node["A"], name))


@adapts("Gemm", "C", below=11)
def gemm_bias(node: Draft) -> None:
    node["C"] = node["C"] or node.constant_like([0], node["A"], "zero")


@mends("float-mod")
def float_mod(node: Draft) -> None:
    """The remainder of truncation has the sign of A. Where B has the other, it is B too far."""
    b, zero = node["B"], node.constant_like(0, node["A"], "zero")
    if "float" not in node.dtype("A"):
        return
    rest = node.op("Mod", node["A"], b, fmod=1)
    signs = node.op("Mul", node.op("Sign", rest), sign := node.op("Sign", b))
    floored = node.op("Where", node.op("Less", signs, zero), node.op("Add", rest, b), rest)
    # A zero has the sign of B too.
    node.replace(node.op("Mul", node.op("Abs", floored), sign))


@adapts("Pow", "Y", below=12)
def pow_exponent(node: Draft) -> None:
    dtype, exponent = node.dtype("X"), node.info("Y")
    numbers = exponent.numbers
    with np.errstate(all="ignore"):
        is_held = (
            numbers
            and "bfloat" not in dtype
            and np.array(numbers).astype(dtype).tolist() == [*numbers]
        )
    if is_held or dtype in WIDER.get(exponent.dtype, ()):
        node["Y"] = node.cast(node["Y"], dtype)


@adapts("Max Min", "data_0", below=12)
def extreme_by_comparison(node: Draft) -> None:
    """No float holds every int64."""

    def pick(a: str, b: str) -> str:
        return node.op("Where", node.op("Greater" if node.name == "Max" else "Less", a, b), a, b)

    if node.info("data_0").dtype in ("int32", "int64"):
        node.replace(functools.reduce(pick, node.inputs["data_0"]))


@mends("variadic-broadcast")
def variadic_broadcast(node: Draft) -> None:
    values = node.inputs["data_0"]
    if node.name not in ("Sum", "Mean"):
        raise Unmovable("Before version 8, its inputs must be known to have one shape")
    total = functools.reduce(lambda a, b: node.op("Add", a, b), values)
    count = node.constant_like(len(values), values[0])
    node.replace(total if node.name == "Sum" else node.op("Div", total, count))


@replaces("Log1p")
def log_of_one_plus(node: Draft) -> None:
    """Dividing by what was really added makes up for the rounding of 1 + x."""
    (x,) = node.input_list()
    one = node.constant_like(1, x, "one")
    added = node.op("Sub", total := node.op("Add", x, one), one)
    plain = node.op("Log", total)
    corrected = node.op("Mul", plain, node.op("Div", x, added))
    y = node.op("Where", node.op("Equal", total, one), x, corrected)
    node.replace(node.op("Where", node.op("Equal", added, x), plain, y))


@replaces("Expm1")
def exp_minus_one(node: Draft) -> None:
    """tanh(x / 2) * (exp(x) + 1) keeps the digits that exp(x) - 1 loses near 0."""
    (x,) = node.input_list()
    tangent = node.op("Tanh", node.op("Mul", x, node.constant_like(0.5, x, "half")))
    node.replace(
        node.op("Mul", tangent, node.op("Add", node.op("Exp", x), node.constant_like(1, x, "one")))
    )


@replaces("Celu")
def celu_by_halves(node: Draft) -> None:
    """ONNX's function body is shorter, but right only for a positive `alpha`."""
    if node.value("alpha") > 0:
        raise Unmovable("Its function body serves")
    (x,) = node.input_list()
    alpha, above = node.constant_like(node.value("alpha"), x, "alpha"), node.op("Relu", x)
    below = node.op("Div", node.op("Neg", node.op("Relu", node.op("Neg", x))), alpha)
    curve = node.op("Sub", node.op("Exp", below), node.constant_like(1, x, "one"))
    node.replace(node.op("Add", above, node.op("Mul", alpha, curve)))


@adapts("Clip", "min max", below=11)
def clip_bounds(node: Draft) -> None:
    """Where the bounds cross, `max` wins. ONNX Runtime refuses such bounds as attributes."""
    if node["min"] and node["max"] and node.value("min") > node.value("max"):
        node["min"] = node["max"]


@adapts("Range", "start stash_type", below=27)
def range_in_stash_type(node: Draft) -> None:
    dtype, stash = node.dtype("start"), node.value("stash_type")
    node.drop("stash_type")
    if dtype in ("float16", "bfloat16"):
        node.replace(
            node.cast(node.op("Range", *(node.cast(x, stash) for x in node.input_list())), dtype)
        )


@replaces("CastLike")
def cast_to_known_dtype(node: Draft) -> None:
    node.replace(node.cast(node["input"], node.dtype("target_type")))


@adapts("Cast CastLike", "saturate", below=19)
@adapts("Cast CastLike", "round_mode", below=24)
def cast_settings(node: Draft) -> None:
    """They matter only for dtypes that the earlier version lacks anyway."""
    node.drop("round_mode" if node.revision.since >= 24 else "saturate")


@mends("fnuz-infinity")
def fnuz_infinity(node: Draft) -> None:
    """Only the specification changed. Runtimes saturate an infinity in both versions."""


@mends("hamming-coefficients")
def hamming_coefficients(node: Draft) -> None:
    if node.is_going_up:
        node.set(**_FIRST_HAMMING)
    elif all(np.float32(node.value(k)) == np.float32(v) for k, v in _FIRST_HAMMING.items()):
        node.drop(*_FIRST_HAMMING)
    else:
        raise Unmovable("Before version 29, its coefficients are 25/46 and 21/46")


@adapts("Dropout", "mask", up_to=10)
@adapts("Dropout", "mask", below=10)
@mends("dropout-mask")
def dropout_mask(node: Draft) -> None:
    """Outside training the mask is constant. Before version 12, ONNX Runtime makes it zeros."""
    if node.gives(1):
        dtype = "bool" if node.revision.since >= 10 else node.dtype("data")
        mask = node.filled(node.op("Shape", node["data"]), node.revision.since >= 12, dtype)
        node.take_output(1, mask)
    del node.outputs[1:]


@adapts("Dropout", "training_mode ratio seed", below=12)
def dropout_inference(node: Draft) -> None:
    if node.value("training_mode") and node.value("ratio", 0.5):
        raise Unmovable("Before version 12, it cannot be told to train")
    node.drop("training_mode", "seed")
    # Outside training the ratio has no effect, so one that no attribute can hold may go.
    if node.info("ratio").numbers is None or node.info("ratio").dtype == "float64":
        node.drop("ratio")
