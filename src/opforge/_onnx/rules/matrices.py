"""Products of matrices."""

import re

from opforge._base.phrases import code, counted
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.[a-zA-Z]*)?")


def matrix_product(call: Call, a: Shape, b: Shape) -> Shape:
    """As numpy's `matmul`, of shapes that have at least one axis."""
    message = "incompatible dimensions for matrix multiplication, {} and {}"
    h.same(call, a[-1], b[-2:][0], message)
    columns = b[-1:] if len(b) > 1 else ()
    return (*h.broadcast(a[:-2], b[:-2]), *a[-2:-1], *columns)


@rules.shapes("MatMul", "MatMulInteger")
def _matmul(call: Call) -> Shapes:
    return matrix_product(call, h.shape_of(call, 0, least=1), h.shape_of(call, 1, least=1))


@rules.shapes("Gemm")
def gemm(call: Call) -> Shapes:
    a = h.shape_of(call, "A", least=1) if h.since(call) >= 29 else h.ranked(call, "A", 2)
    if h.integer(call, "transA"):
        a = (*a[:-2], *a[-2:][::-1])
    inner, columns = h.ranked(call, "B", 2)[:: -1 if h.integer(call, "transB") else 1]
    h.same(call, a[-1], inner, "the inner sizes of `A` and `B` are {} and {}")
    h.require_broadcast(call, "C", (*a[:-1], columns))
    return (*a[:-1], columns)


@rules.shapes("QLinearMatMul")
def _quantized_matmul(call: Call) -> Shapes:
    return matrix_product(call, h.shape_of(call, "a", least=1), h.shape_of(call, "b", least=1))


@rules.shapes("Det")
def _determinant(call: Call) -> Shapes:
    shape = h.shape_of(call, least=2)
    h.same(call, shape[-2], shape[-1], "its matrices have {} rows and {} columns")
    return shape[:-2]


@rules.shapes("EyeLike")
def _eye(call: Call) -> Shapes:
    return h.ranked(call, 0, 2)


@rules.shapes("Trilu")
def _triangle(call: Call) -> Shapes:
    h.require_single(call, "k")
    return h.shape_of(call, least=2)


@rules.shapes("Einsum")
def _einsum(call: Call) -> Shapes:
    left, arrow, output = h.word(call, "equation").replace(" ", "").partition("->")
    terms = left.split(",")
    if wrong := [term for term in (*terms, output) if not _TERM.fullmatch(term)]:
        raise Mismatch(f"{code(wrong[0])} is no term: that has only letters, and one `...`")
    if len(terms) != len(call.inputs):
        has = counted(len(terms), "term")
        raise Mismatch(f"`equation` has {has}, for {counted(len(call.inputs), 'input')}")
    if not arrow:
        output = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    for letter in filter(str.isalpha, output):
        if letter not in left or output.count(letter) > 1:
            raise Mismatch(f"`{letter}` must be in an input's term, and only once in the output's")
    sizes, leading = _einsum_sizes(call, terms)
    head, dots, tail = output.partition("...")
    return (*map(sizes.get, head), *(h.known(leading) if dots else ()), *map(sizes.get, tail))


def _einsum_sizes(call: Call, terms: list[str]) -> tuple[dict[str, Size], Shape | None]:
    """What each letter stands for, and what `...` does. Both broadcast."""
    sizes: dict[str, Size] = {}
    leading: Shape | None = ()
    for position, term in enumerate(terms):
        head, dots, tail = term.partition("...")
        letters = head + tail
        if dots and call.inputs[position].shape is None:
            shape, leading = h.unknown(len(letters)), None
        elif dots:
            shape = h.shape_of(call, position, least=len(letters))
            end = len(shape) - len(tail)
            leading = None if leading is None else h.broadcast(leading, shape[len(head) : end])
            shape = (*shape[: len(head)], *shape[end:])
        else:
            shape = h.ranked(call, position, len(letters))
        for letter, size in zip(letters, shape, strict=True):
            earlier = sizes.get(letter, 1)
            if not h.may_stretch(size, earlier) and not h.may_stretch(earlier, size):
                raise Mismatch(f"`{letter}` is {earlier} in one place and {size} in another")
            sizes[letter] = dims.broadcast(earlier, size)
    return sizes, leading
