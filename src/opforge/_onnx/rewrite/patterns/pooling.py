"""Pooling and convolution."""

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import adapts, mends
from opforge._onnx.windows import Axis, pooled_axes


def _axes(node: Draft) -> list[Axis]:
    if (axes := pooled_axes(node.call())) is None:
        raise Unmovable("It needs the pool's attributes, which the function's caller sets")
    return axes


@mends("pool-last-window")
def pool_last_window(node: Draft) -> None:
    """Runtimes leave that window out in every version, so only going down takes a change."""
    if node.is_going_up:
        return
    axes = _axes(node)
    if all(axis.size is not None for axis in axes) and _pad_for_floor(node, axes):
        return
    # As many windows as start inside the input or the padding before it.
    sizes = node.slice(node.op("Shape", node["X"]), 2, None)
    reach = node.op("Add", sizes, node.constant([a.before + a.stride - 1 for a in axes]))
    ends = node.op("Div", reach, node.constant([axis.stride for axis in axes]))
    starts, spatial = node.constant([0] * len(axes)), node.constant(range(2, 2 + len(axes)))
    for position in (0, 1):
        node.wrap(position, lambda y: node.op("Slice", y, starts, ends, spatial))


@adapts("AveragePool MaxPool", "ceil_mode", below=10)
@adapts("LpPool", "ceil_mode", below=18)
def ceil_by_padding(node: Draft) -> None:
    node.value("ceil_mode")
    axes = _axes(node)
    if any(axis.size is None and axis.stride > 1 for axis in axes) or not _pad_for_floor(
        node, axes
    ):
        raise Unmovable(f"Before version {node.revision.since}, it has no `ceil_mode`")


def _pad_for_floor(node: Draft, axes: list[Axis]) -> bool:
    """Pads the end so that rounding down gives the same windows, if that changes no value."""
    afters = [max(axis.after, axis.padding_reached) for axis in axes]
    if afters != [axis.after for axis in axes]:
        is_counted = node.name == "AveragePool" and node.value("count_include_pad")
        # Runtimes want less padding than the kernel is wide.
        widths = node.values("kernel_shape")
        if is_counted or any(after >= width for after, width in zip(afters, widths, strict=True)):
            return False
        node.drop("auto_pad")
        node.set(pads=[*(axis.before for axis in axes), *afters])
    node.drop("ceil_mode")
    return True


@adapts("MaxPool", "dilations", below=10)
@adapts("LpPool", "dilations", below=18)
@adapts("AveragePool", "dilations", below=19)
def unit_dilations(node: Draft) -> None:
    """The schema states no default, and its text says 1."""
    if set(node.values("dilations")) <= {1}:
        node.drop("dilations")


@mends("empty-auto-pad")
def empty_auto_pad(node: Draft) -> None:
    if node.value("auto_pad") == "":
        node.drop("auto_pad")
