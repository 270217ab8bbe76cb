"""Pooling and convolution."""

from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter
from opforge._onnx.windows import Axis, pooled_axes

patterns = PatternSet()


def _axes(node: Node) -> list[Axis]:
    if (axes := pooled_axes(node.call())) is None:
        raise Refused("It needs the pool's attributes, which the function's caller sets")
    return axes


@patterns.upgrade_for("pool-last-window")
def same_last_window(node: Node, rw: Rewriter) -> None:
    """Runtimes leave that window out in every version, so only going down takes a change."""


@patterns.downgrade_for("pool-last-window")
def pool_last_window(node: Node, rw: Rewriter) -> None:
    axes = _axes(node)
    if all(axis.size is not None for axis in axes) and _pad_for_floor(node, rw, axes):
        return
    # As many windows as start inside the input or the padding before it.
    sizes = rw.slice(rw.op("Shape", node["X"]), 2, None)
    reach = rw.op("Add", sizes, rw.constant([a.before + a.stride - 1 for a in axes]))
    ends = rw.op("Div", reach, rw.constant([axis.stride for axis in axes]))
    starts, spatial = rw.constant([0] * len(axes)), rw.constant(range(2, 2 + len(axes)))
    for position in (0, 1):
        rw.wrap(position, lambda y: rw.op("Slice", y, starts, ends, spatial))


@patterns.downgrade("AveragePool MaxPool", "ceil_mode", below=10)
@patterns.downgrade("LpPool", "ceil_mode", below=18)
def ceil_by_padding(node: Node, rw: Rewriter) -> None:
    if not node.value("ceil_mode"):
        return
    axes = _axes(node)
    if any(axis.size is None and axis.stride > 1 for axis in axes) or not _pad_for_floor(
        node, rw, axes
    ):
        raise Refused(f"Before version {node.revision.since}, it has no `ceil_mode`")


def _pad_for_floor(node: Node, rw: Rewriter, axes: list[Axis]) -> bool:
    """Pads the end so that rounding down gives the same windows, if that changes no value."""
    afters = [max(axis.after, axis.padding_reached) for axis in axes]
    if afters != [axis.after for axis in axes]:
        is_counted = node.name == "AveragePool" and node.value("count_include_pad")
        # Runtimes want less padding than the kernel is wide.
        widths = node.values("kernel_shape")
        if is_counted or any(after >= width for after, width in zip(afters, widths, strict=True)):
            return False
        rw.drop("auto_pad")
        rw.set(pads=[*(axis.before for axis in axes), *afters])
    rw.drop("ceil_mode")
    return True


@patterns.downgrade("MaxPool", "dilations", below=10)
@patterns.downgrade("LpPool", "dilations", below=18)
@patterns.downgrade("AveragePool", "dilations", below=19)
def unit_dilations(node: Node, rw: Rewriter) -> None:
    """The schema states no default, and its text says 1."""
    if set(node.values("dilations")) <= {1}:
        rw.drop("dilations")


@patterns.upgrade_for("empty-auto-pad")
def empty_auto_pad(node: Node, rw: Rewriter) -> None:
    if node.value("auto_pad") == "":
        rw.drop("auto_pad")
