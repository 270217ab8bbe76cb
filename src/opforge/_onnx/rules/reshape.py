"""Reshape. Among its sizes, -1 stands for the rest, and 0 for the size that the axis had.

A size that the model computes may turn out to be either, so it is not simply believed.
"""

from collections.abc import Sequence

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.dims.zeros import vanishes
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape, shape_text

rules = RuleSet()


@rules.shapes("Reshape")
def _reshape(call: Call) -> Shapes:
    h.ranked(call, "shape", 1)
    source, wanted = call.inputs[0].shape, h.elements(call, "shape")
    if wanted.count(-1) > 1 or any(dims.is_at_most(size, -2) for size in wanted):
        raise Mismatch(
            f"the shape {shape_text(wanted)} may have one -1, and no other negative size"
        )
    copies = not h.integer(call, "allowzero")
    if source is None:
        return tuple(size if dims.lowest(size) >= copies else None for size in wanted)
    if copies and 0 in wanted[len(source) :]:
        raise Mismatch(f"the 0 in {shape_text(wanted)} copies an axis that the data lacks")
    copied = {axis for axis, size in enumerate(wanted) if size == 0 and copies}
    sizes = [source[axis] if axis in copied else size for axis, size in enumerate(wanted)]
    # An axis that is copied counts the same on both sides, even if its size is unknown.
    unknown = {axis for axis in copied if source[axis] is None}
    had = dims.multiply(*(size for axis, size in enumerate(source) if axis not in unknown))
    has = dims.multiply(*(s for axis, s in enumerate(sizes) if s != -1 and axis not in unknown))
    negative = _may_be_rest(source, wanted) if had != has or had is None else set()
    zeros, risky = _may_be_copied(source, wanted, bool(negative)) if copies else ({}, set())
    if not negative and not (0 in source and 0 in wanted) and _cannot_fill(had, has, sizes):
        raise Mismatch(
            f"the elements of {shape_text(source)} do not fill the shape {shape_text(wanted)}"
        )
    rest = dims.floor_divide(had, has) if -1 in wanted else None
    rescues = {axis: _other_sizes(source, sizes, axis) for axis in risky}
    for axis in sorted({*zeros, *(axis for axis in risky if rescues[axis] != 1)}):
        size, causes = wanted[axis], zeros.get(axis, [])
        if rescues.get(axis, 1) == 1:
            factors = (f for f in dims.factors(size) if any(vanishes(f, c) for c in causes))
            trigger = dims.multiply(*factors)
        else:
            trigger = size if causes else dims.add(size, rescues[axis] or 0)
        # This is 1 where the size stands as it is written, and 0 where the axis is copied.
        stands = dims.minimum(1, trigger) if dims.lowest(size) >= 0 else None
        sizes[axis] = dims.add(size, dims.multiply(source[axis], dims.subtract(1, stands)))
        is_empty = all(any(vanishes(size, cause) for size in source) for cause in causes)
        divides_by_zero = any(dims.substitute(rest, {str(cause): 0}) is None for cause in causes)
        rest = dims.multiply(rest, stands) if is_empty and not divides_by_zero else None
    sizes = [None if axis in negative else size for axis, size in enumerate(sizes)]
    if -1 in wanted:
        # Beside a size of 0 the rest could be anything. ONNX Runtime picks one with `allowzero`.
        h.require_positive(call, *(size for size in sizes if size != -1 and copies))
        sizes[wanted.index(-1)] = rest
    elif sizes.count(None) == 1:
        others = dims.multiply(*(size for size in sizes if size is not None))
        if dims.lowest(others) >= 1:
            sizes[sizes.index(None)] = dims.floor_divide(dims.multiply(*source), others)
    return tuple(sizes)


def _cannot_fill(had: Size, has: Size, sizes: Sequence[Size]) -> bool:
    """Names on both sides cancel out: a model that fits only empty tensors is a mistake."""
    named = dims.multiply(*(size for size in sizes if isinstance(size, str)))
    left, right = dims.exact_quotient(had, named), dims.exact_quotient(has, named)
    if not isinstance(left, int) or not isinstance(right, int):
        gap = dims.subtract(had, has)
        return -1 not in sizes and isinstance(gap, int) and gap != 0
    return bool(right and left % right) if -1 in sizes else left != right


def _may_be_rest(source: Shape, wanted: Shape) -> set[int]:
    """The axes whose computed size may be -1."""
    return {
        axis
        for axis, size in enumerate(wanted)
        if isinstance(size, str) and -1 not in wanted and size not in source
        if not dims.differ(size, -1)
    }


def _may_be_copied(
    source: Shape, wanted: Shape, may_have_rest: bool
) -> tuple[dict[int, list[Size]], set[int]]:
    """The axes whose computed size may be 0 in a run that succeeds, and then become another.

    Most such runs fail, because the elements no longer fit. Each name and factor is tried as the
    only one that is 0, and an axis comes with those that cause this. The second result has the
    axes for which such a run fails only because the data is empty and the result is not.
    """
    computed = {axis: size for axis, size in enumerate(wanted) if isinstance(size, str)}
    moved = [s for axis, s in computed.items() if axis < len(source) and s != source[axis]]
    causes = {cause for size in moved for cause in (*dims.factors(size), *dims.names(size))}
    doubtful: dict[int, list[Size]] = {}
    risky: set[int] = set()
    for cause in (cause for cause in causes if not dims.differ(cause, 0)):
        zeros = [axis for axis, size in enumerate(wanted) if vanishes(size, cause)]
        if not zeros or zeros[-1] >= len(source):
            continue
        is_empty = [vanishes(size, cause) for size in source]
        stays_empty = any(is_empty[axis] for axis in zeros)
        changed = {axis for axis in zeros if axis in computed and not is_empty[axis]}
        if -1 in wanted:
            fails = stays_empty
        else:
            is_known = None not in wanted and all(source[axis] is not None for axis in zeros)
            fails = any(is_empty) and not stays_empty and is_known and not may_have_rest
            risky |= changed if fails else set()
        for axis in () if fails else changed:
            doubtful.setdefault(axis, []).append(cause)
    return doubtful, risky


def _other_sizes(source: Shape, sizes: Sequence[Size], axis: int) -> Size:
    """A product that is 0 where another axis makes the result empty, while this one is copied."""
    others = (
        size
        for other, (size, had) in enumerate(zip(sizes, source, strict=False))
        if other != axis and not dims.differ(size, 0) and not dims.differ(had, 0)
        if not any(vanishes(source[axis], cause) for cause in (size, had) if cause)
    )
    product = dims.multiply(*others)
    return product if dims.lowest(product) >= 0 else 0
