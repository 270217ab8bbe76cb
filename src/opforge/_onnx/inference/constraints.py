"""Sizes that must agree, but that onnx's inference leaves to the runtime."""

import math
from collections.abc import Callable

from opforge import model as m
from opforge._base.phrases import code, counted
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.value_info import Shape, shape_text, shapes_differ

_Rule = Callable[[Call], None]


def check_sizes(call: Call) -> None:
    """Raises Mismatch."""
    for parameter in call.revision.parameters if call.revision else ():
        if parameter.axis_of:
            _check_axes(call, parameter)
    if call.domain == m.DEFAULT_DOMAIN and call.name in _AGREEMENTS:
        _AGREEMENTS[call.name](call)


def _check_axes(call: Call, parameter: m.Parameter) -> None:
    rank = call.info(parameter.axis_of).rank
    # ONNX Runtime passes over those of this operator's default axes that the input lacks.
    if call.name == "MeanVarianceNormalization" and call.value(parameter.name) is None:
        return
    for axis in call.integers(parameter.name) or ():
        if rank and not -rank <= axis < rank:
            raise Mismatch(
                f"{code(parameter.name)} is {axis}, but {code(parameter.axis_of)} has the rank "
                f"{rank}, so an axis is from {-rank} to {rank - 1}"
            )


def _size(call: Call, name: str, axis: int) -> int | None:
    shape = call.info(name).shape or ()
    size = shape[axis] if -len(shape) <= axis < len(shape) else None
    return size if isinstance(size, int) else None


def _require_equal(found: int | None, wanted: int | None, message: str) -> None:
    if found is not None and wanted is not None and found != wanted:
        raise Mismatch(message.format(found, wanted))


def _require_broadcast(call: Call, name: str, target: Shape | None) -> None:
    """The input is stretched to `target`, which itself cannot grow."""
    shape = call.info(name).shape
    if shape is None or target is None:
        return
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(
        isinstance(a, int) and isinstance(b, int) and a not in (1, b) for a, b in pairs
    ):
        raise Mismatch(f"{code(name)} does not broadcast to {shape_text(target)}")


def _convolution(call: Call) -> None:
    names = [parameter.name for parameter in call.revision.operands] if call.revision else []
    data, weight = names[0], next(name for name in names if name.upper() == "W")
    groups, outer, inner = call.integers("group"), _size(call, weight, 0), _size(call, weight, 1)
    _kernel_shape(call, data, weight)
    if not groups or outer is None or inner is None:
        return
    if outer % groups[0]:
        raise Mismatch(
            f"`group` is {groups[0]}, which does not divide the {outer} kernels of {code(weight)}"
        )
    takes, gives = inner * groups[0], outer
    if call.name == "ConvTranspose":
        takes, gives = gives, takes
    message = f"{code(data)} has {{}} channels, but {code(weight)} and `group` are for {{}}"
    _require_equal(_size(call, data, 1), takes, message)
    _require_equal(_size(call, "B", 0), gives, "`B` has {} values, for {} output channels")


def _kernel_shape(call: Call, data: str, weight: str) -> None:
    stated, kernel = call.integers("kernel_shape"), call.info(weight).shape
    if stated and kernel and shapes_differ(tuple(stated), kernel[2:]):
        raise Mismatch(
            f"`kernel_shape` is {stated}, but {code(weight)} has {shape_text(kernel[2:])}"
        )
    pads, dilations = call.integers("pads"), call.integers("dilations")
    is_padded = call.constant("auto_pad") not in (("NOTSET",), ("VALID",))
    if call.name == "ConvTranspose" or is_padded or pads is None or dilations is None:
        return
    axes = len(kernel or ()) - 2
    for axis in range(axes):
        size, taps = _size(call, data, axis + 2), _size(call, weight, axis + 2)
        if size and taps:
            span = (taps - 1) * (dilations[axis : axis + 1] or [1])[0] + 1
            if span > size + sum(pads[axis::axes]):
                raise Mismatch(f"a kernel that spans {span} does not fit an axis of size {size}")


def _stretched(*names: str) -> _Rule:
    def rule(call: Call) -> None:
        # PRelu did not broadcast as numpy does before opset 7.
        for name in names if (call.opset or 7) >= 7 else ():
            _require_broadcast(call, name, call.inputs[0].shape)

    return rule


def _instance_normalization(call: Call) -> None:
    for name in ("scale", "B"):
        message = f"{code(name)} has {{}} values, for {{}} channels"
        _require_equal(_size(call, name, 0), _size(call, "input", 1), message)


def _gather(call: Call) -> None:
    axes = call.integers("axis")
    size = _size(call, "data", axes[0]) if axes else None
    if size is None:
        return
    for index in call.integers("indices") or ():
        if not -size <= index < size:
            raise Mismatch(f"the index {index} is outside an axis of size {size}")


def _elements(call: Call) -> None:
    """GatherElements and ScatterElements have one index for each element that they move."""
    message = "`indices` has the rank {}, but `data` {}"
    _require_equal(call.info("indices").rank, call.info("data").rank, message)
    _require_shape(call, "updates", call.info("indices").shape)
    _gather(call)


def _scatter_nd(call: Call) -> None:
    data, indices = call.info("data").shape, call.info("indices").shape
    depth = _size(call, "indices", -1)
    if data is not None and indices and depth is not None:
        _require_shape(call, "updates", (*indices[:-1], *data[depth:]))


def _require_shape(call: Call, name: str, wanted: Shape | None) -> None:
    if wanted is not None and shapes_differ(call.info(name).shape, wanted):
        raise Mismatch(f"{code(name)} must have the shape {shape_text(wanted)}")


def _single(*names: str) -> _Rule:
    def rule(call: Call) -> None:
        for name in names:
            _require_equal(call.info(name).count, 1, f"{code(name)} has {{}} elements, not one")

    return rule


def _einsum(call: Call) -> None:
    (equation,) = call.constant("equation") or ("",)
    sizes: dict[str, int] = {}
    terms = str(equation).replace(" ", "").partition("->")[0].split(",")
    for term, info in zip(terms, call.inputs, strict=False):
        head, _, tail = term.partition("...")
        shape = info.shape or ()
        for letter, size in (
            *zip(head, shape, strict=False),
            *zip(tail[::-1], shape[::-1], strict=False),
        ):
            # A size of 1 broadcasts.
            if isinstance(size, int) and size != 1 and letter.isalpha():
                message = f"`{letter}` is {{}} in one place and {{}} in another"
                _require_equal(sizes.setdefault(letter, size), size, message)


def _recurrent(gates: int, activations: int) -> _Rule:
    def rule(call: Call) -> None:
        hidden, direction = call.integers("hidden_size"), call.constant("direction")
        if not hidden or direction is None:
            return
        directions, rows = 1 + (direction == ("bidirectional",)), gates * hidden[0]
        _require_shape(call, "W", (directions, rows, _size(call, "X", 2)))
        _require_shape(call, "R", (directions, rows, hidden[0]))
        _require_shape(call, "B", (directions, 2 * rows))
        if (layout := call.integers("layout")) is not None:
            batch = _size(call, "X", 0 if any(layout) else 1)
            outer = (batch, directions) if any(layout) else (directions, batch)
            for state in ("initial_h", "initial_c"):
                _require_shape(call, state, (*outer, hidden[0]))
        given = call.value("activations")
        # The default of RNN lists two, and runtimes take that for either direction.
        if given and given.strings and len(given.strings) < directions * activations:
            wanted = counted(directions * activations, "function")
            raise Mismatch(f"`activations` must list {wanted}, not {len(given.strings)}")

    return rule


def _quantization(scale: str, zero_point: str) -> _Rule:
    def rule(call: Call) -> None:
        axes, info = call.integers("axis"), call.info(scale)
        message = f"{code(zero_point)} and {code(scale)} differ in size: {{}} and {{}}"
        _require_equal(call.info(zero_point).count, info.count, message)
        if (
            axes
            and info.rank == 1
            and info.count != 1
            and not any(call.integers("block_size") or ())
        ):
            message = f"{code(scale)} has {{}} values, for an axis of size {{}}"
            _require_equal(info.count, _size(call, "x", axes[0]), message)

    return rule


def _blocks(name: str, power: int, *axes: int) -> _Rule:
    def rule(call: Call) -> None:
        for block in call.integers("blocksize") or ():
            for size in filter(None, (_size(call, name, axis) for axis in axes)):
                if size % block**power:
                    raise Mismatch(f"blocks of {block**power} do not fill an axis of size {size}")

    return rule


def _split(call: Call) -> None:
    for count in call.integers("num_outputs") or ():
        _require_equal(count, len(call.declared), "`num_outputs` is {}, but the node has {}")


def _attention(call: Call) -> None:
    if call.info("Q").rank == call.info("K").rank == 4:
        message = "the heads of `Q` have the size {}, but those of `K` {}"
        _require_equal(_size(call, "Q", 3), _size(call, "K", 3), message)
        queries, keys = _size(call, "Q", 1), _size(call, "K", 1)
        if queries and keys and queries % keys:
            raise Mismatch(f"the {queries} heads of `Q` cannot share the {keys} heads of `K`")
    _require_equal(_size(call, "K", -2), _size(call, "V", -2), "`K` has {} positions, but `V` {}")


def _rotary_embedding(call: Call) -> None:
    _require_shape(call, "sin_cache", call.info("cos_cache").shape)


def _resize(call: Call) -> None:
    """onnx counts the scales only where they are constant. An empty tensor stands for none."""
    if (axes := call.integers("axes")) is not None:
        wanted = len(axes) or call.info("X").rank
        message = "`scales` has {} values, for {} axes"
        _require_equal(call.info("scales").count or None, wanted, message)


def _transpose(call: Call) -> None:
    if order := call.integers("perm"):
        message = "`perm` lists {} axes, but `data` has the rank {}"
        _require_equal(len(order), call.info("data").rank, message)


def _fill_value(call: Call) -> None:
    if value := call.value("value"):
        _require_equal(math.prod(value.t.dims), 1, "`value` has {} elements, not one")


_AGREEMENTS: dict[str, _Rule] = {
    **dict.fromkeys(("Conv", "ConvInteger", "ConvTranspose", "QLinearConv"), _convolution),
    **dict.fromkeys(("CumProd", "CumSum"), _single("axis")),
    **dict.fromkeys(("GatherElements", "Scatter", "ScatterElements"), _elements),
    "Attention": _attention,
    "Clip": _single("min", "max"),
    "ConstantOfShape": _fill_value,
    "DepthToSpace": _blocks("input", 2, 1),
    "DequantizeLinear": _quantization("x_scale", "x_zero_point"),
    "Einsum": _einsum,
    "GRU": _recurrent(gates=3, activations=2),
    "Gather": _gather,
    "If": _single("cond"),
    "InstanceNormalization": _instance_normalization,
    "LSTM": _recurrent(gates=4, activations=3),
    "LayerNormalization": _stretched("Scale", "B"),
    "Loop": _single("M", "cond"),
    "PRelu": _stretched("slope"),
    "QuantizeLinear": _quantization("y_scale", "y_zero_point"),
    "RMSNormalization": _stretched("scale"),
    "RNN": _recurrent(gates=1, activations=1),
    "Resize": _resize,
    "RotaryEmbedding": _rotary_embedding,
    "ScatterND": _scatter_nd,
    "SpaceToDepth": _blocks("input", 1, 2, 3),
    "Split": _split,
    "Transpose": _transpose,
    "Upsample": _resize,
}
