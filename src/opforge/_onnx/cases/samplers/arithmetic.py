"""Operators on elements, reductions, casts and products."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opforge._onnx.cases.sample import Sample, Shape
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import Array, is_float
from opforge._onnx.tensors import numpy_dtype


def _positive(x: Array) -> Any:
    return np.where(x == 0, 1, np.abs(x))


def _inside_one(x: Array) -> Any:
    return 0.99 * np.tanh(x.astype("float64"))


_DOMAINS: dict[str, Callable[[Array], Any]] = {
    "Acos": _inside_one,
    "Asin": _inside_one,
    "Atanh": _inside_one,
    "Acosh": lambda x: 1 + np.abs(x),
    "Log": _positive,
    "Log1p": lambda x: np.abs(x) - 0.5,
    "Sqrt": np.abs,
    "Reciprocal": lambda x: np.where(x == 0, 3, x),
}


@samples(" ".join(_DOMAINS))
def partial(s: Sample) -> None:
    s.within[s.revision.operands[0].name] = _DOMAINS[s.operator]


@samples("Sin Cos Tan")
def periodic(s: Sample) -> None:
    s.kinds = ["plain", "ties", "negative", "wide", "small"]


@samples("IsNaN IsInf")
def special_values(s: Sample) -> None:
    def mixed(x: Array) -> Any:
        special = np.resize([np.inf, 0, -np.inf, np.nan, 0], x.shape)
        return np.where(special == 0, x.astype("float64"), special)

    s.within["X"] = mixed


@samples("Add Mul Sum Mean Neg Abs")
def growing(s: Sample) -> None:
    s.may_overflow = True


@samples("Shrink")
def shrink(s: Sample) -> None:
    """Its attributes are floats, so it computes in floats."""
    s.may_overflow = True
    s.kinds.remove("large")


@samples("Sub")
def subtraction(s: Sample) -> None:
    s.may_overflow = True
    if s.dtype_of("A").startswith("u"):
        s.within["A"] = lambda x: x + 10


@samples("Div Mod")
def division(s: Sample) -> None:
    s.may_overflow = True
    s.within["B"] = lambda x: np.where(np.abs(x) < 0.1, 3, x)
    if s.operator == "Mod" and is_float(s.dtype_of("A")):
        s.kinds = ["plain", "ties", "negative", "wide"]
        s.vary("fmod", 1, 0, None)


@samples("Pow")
def power(s: Sample) -> None:
    s.may_overflow, s.kinds = True, ["plain", "ties", "negative", "wide"]
    if is_float(s.dtype_of("X")) and s.choose("exponents", "whole", "any") == "any":
        s.within |= {
            "X": _positive,
            "Y": lambda y: np.clip(y, -3, 3) if y.dtype.kind == "f" else 2 + 0 * y,
        }
    else:
        s.within["Y"] = lambda y: np.abs(np.round(y.astype("float64") * 2)) % 4


@samples("Equal Greater GreaterOrEqual Less LessOrEqual")
def comparison(s: Sample) -> None:
    s.kinds = ["ties", "plain", "large", "negative", "small"]


@samples("Clip")
def clip(s: Sample) -> None:
    s.data()
    low, high = (-0.5, 0.75) if is_float(s.dtype_of("input")) else (1, 3)
    s.vary("min", low, None)
    s.vary("max", high, None, *[0] * (s.opset >= 13))


@samples("Cast CastLike")
def cast(s: Sample) -> None:
    """A value that the target cannot hold is undefined, unless that is a float."""
    shape, source = s.data(), s.dtype_of("input")
    dtypes = s.result_dtypes()
    usual = "int32" if source == "float32" else "float32"
    # Each of these counts only for some floats of 8 bits. No engine rounds as CastLike says.
    if s.vary("round_mode", None, "up", *["down", "nearest"] * (s.operator == "Cast")):
        dtypes = ["float8_e8m0fnu"]
    if s.vary("saturate", None, 0, 1) is not None:
        dtypes, usual = [dtype for dtype in dtypes if "float8" in dtype], "float8_e5m2"
    target = s.choose("to", *sorted(dtypes, key=lambda dtype: dtype != usual))
    s.set(to=target, target_type=(1,))
    if s.has("target_type"):
        s.set_dtype("target_type", target)
    # How a number is spelt is left open.
    s.require(target != "string" or not is_float(source))
    if source == "string":
        s.set(input=np.resize(["1", "0", "3", "2" if "int" in target else "-2.5"], shape))
        s.fed.add("input")
    elif "int" in target and source != "bool":
        most = 2 ** (int(target.lstrip("uint")) - 1) - 1
        least = 0 if target.startswith("u") else -most
        # Engines differ on whether an integer of fewer than 8 bits is rounded or truncated.
        s.within["input"] = lambda x: _clipped(
            x if most > 7 else np.trunc(x.astype("f8")), least, most
        )
    elif target == "float8_e8m0fnu":
        s.within["input"] = lambda x: _positive(x.astype("float64"))
    elif s.given.get("saturate") is not None and source in ("float32", "float64"):
        s.within["input"] = far_apart


def far_apart(x: Array) -> Any:
    """Well within the range of any float of 8 bits, or well past it."""
    return np.where(np.abs(x) > 1, 1e6 * x, x)


def _clipped(x: Array, least: int, most: int) -> Any:
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        return np.clip(x, max(least, limits.min), min(most, limits.max))
    return np.clip(x.astype("float64"), max(least, -1e9), min(most, 1e9))


@samples("BitCast")
def bit_cast(s: Sample) -> None:
    width = numpy_dtype(s.dtype_of("input")).itemsize
    fitting = [d for d in s.result_dtypes() if numpy_dtype(d).itemsize == width and d != "bool"]
    s.vary("to", *sorted(fitting, key=lambda dtype: not dtype.startswith("int")))


@samples(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd"
    " ReduceSum ReduceSumSquare"
)
def reduction(s: Sample) -> None:
    rank = len(s.data())
    several = [[0, rank - 1], [*range(1, rank)]] * (rank > 2)
    axes = s.vary("axes", *([axis] for axis in s.axes(rank)), *several, None)
    if axes is None and s.has("noop_with_empty_axes"):
        s.set(noop_with_empty_axes=s.choose("without axes", None, 1))
    s.may_overflow = s.operator not in ("ReduceMax", "ReduceMin")
    is_integer = not is_float(s.dtype_of("data"))
    if s.operator == "ReduceLogSum":
        s.within["data"] = _positive
    elif s.operator == "ReduceProd":
        s.kinds = ["plain", "ties", "negative"]
        s.within["data"] = _small_factors if is_integer else np.asarray
    elif is_integer and s.may_overflow and (s.operator != "ReduceSum" or axes is None):
        s.kinds.remove("large")


def _small_factors(x: Array) -> Any:
    is_kept = np.arange(x.size).reshape(x.shape) % 17 == 0
    return np.where(x == 0, 1, np.where(is_kept, x, np.sign(x)))


@samples("CumSum CumProd")
def cumulative(s: Sample) -> None:
    s.vary("axis", *s.axes(len(s.data(1))))
    s.may_overflow = True
    if s.operator == "CumProd":
        s.kinds = ["plain", "ties", "negative"]


@samples("ArgMax ArgMin")
def position(s: Sample) -> None:
    s.axis(len(s.data(1)))
    s.kinds = ["ties", "plain", "large", "negative"]


@samples("Softmax LogSoftmax Hardmax LpNormalization LogCumSumExp")
def along_an_axis(s: Sample) -> None:
    s.axis(len(s.data(1)))


_PRODUCTS: tuple[tuple[Shape, Shape], ...] = (
    ((3, 4), (4, 5)),
    ((2, 3, 4), (4, 5)),
    ((2, 3, 4), (2, 4, 5)),
    ((2, 3, 2, 4), (2, 3, 4, 5)),
    ((2, 1, 3, 4), (3, 4, 2)),
    ((3, 4), (2, 4, 5)),
    ((2, 1, 2, 3, 4), (2, 3, 1, 4, 2)),
    ((4,), (4, 5)),
    ((3, 4), (4,)),
    ((4,), (4,)),
)


def product_shapes(s: Sample) -> tuple[Shape, Shape]:
    return s.choices.pick("shapes", _PRODUCTS)


@samples("MatMul")
def matrix_product(s: Sample) -> None:
    a, b = product_shapes(s)
    s.set(A=a, B=b)
    s.may_overflow = True


@samples("Gemm")
def general_product(s: Sample) -> None:
    s.set(A=(4, 3) if s.vary("transA", None, 0, 1) else (3, 4))
    s.set(B=(5, 4) if s.vary("transB", None, 0, 1) else (4, 5))
    s.vary("C", (5,), None, (3, 5), (3, 1), (1, 5), (1,), ())
    s.may_overflow = True
    if not is_float(s.dtype_of("A")):
        s.vary("alpha", None, 2.0)
        s.vary("beta", None, 3.0)


@samples("GroupedMatMul")
def grouped_product(s: Sample) -> None:
    s.set(input=(3, 4), weights=(2, 5, 4) if s.vary("transB", None, 0, 1) else (2, 4, 5))
    s.vary("group_indices", [[0], [1], [1]], [[0, 1], [1, 0], [1, 1]])
    s.vary("bias", None, (2, 5))


_EQUATIONS = (
    "ij,jk->ik bij,bjk->bik ij->ji ij->i ii->i ii ij,ij->ij i,i i,j->ij ij,jk ...ij,...jk->...ik"
    " bhid,bhjd->bhij ij,jk,kd->id ...i->... bij,jk->kib ij->"
)
_LETTERS = {"b": (2,), "h": (3,), "i": (3,), "j": (4,), "k": (5,), "d": (2,), ".": (2, 3)}


@samples("Einsum")
def einsum(s: Sample) -> None:
    terms = s.vary("equation", *_EQUATIONS.split()).partition("->")[0].replace("...", ".")
    s.set(
        Inputs=[tuple(n for letter in term for n in _LETTERS[letter]) for term in terms.split(",")]
    )
    s.fed.add("Inputs")
    s.may_overflow = True
    if "8" in s.dtype_of("Inputs"):
        s.kinds, s.within["Inputs"] = ["plain"], lambda x: x % 3


@samples("Det")
def determinant(s: Sample) -> None:
    s.vary("X", (3, 3), (2, 3, 3), (2, 3, 2, 2), (1, 1))
    s.kinds = ["plain", "ties", "negative"]
