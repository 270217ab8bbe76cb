"""Valid values for the operands that cannot hold just anything: axes, indices, sizes and scales."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.run.values import Kind, Random, draw, is_float


class Operand(NamedTuple):
    """One input of a node that needs a value. `sizes` has the number for each named size."""

    call: Call
    parameter: str
    dtype: str
    shape: tuple[int, ...]
    kind: Kind
    sizes: Mapping[str, int]
    random: Random

    @property
    def count(self) -> int:  # type: ignore[override]
        return math.prod(self.shape)

    def shape_of(self, name: str | int) -> list[int]:
        """The shape of the node's value with this name or position. Unknown sizes count as 1."""
        info = self.call.inputs[name] if isinstance(name, int) else self.call.info(name)
        found = [dims.evaluate(size, self.sizes) for size in info.shape or ()]
        return [1 if size is None else size for size in found]

    def number(self, name: str, otherwise: int = 0) -> int:
        return next(iter(self.call.integers(name) or ()), otherwise)

    def along_axis(self) -> int:
        return self.shape_of(0)[self.number("axis")]

    def between(self, least: Any, most: Any) -> Any:
        return self.random.integers(least, np.maximum(least, most), self.shape, endpoint=True)

    def drawn(self) -> Any:
        return draw(self.kind, self.dtype, self.shape, self.random)


# It may raise LookupError or ValueError where the node's shapes are unknown, or do not fit.
Sampler = Callable[[Operand], Any]


def _rows(name: str, axis: int = 0) -> Callable[[Operand], int]:
    return lambda o: o.shape_of(name)[axis]


# How many elements there are to pick from.
_TABLES: dict[str, Callable[[Operand], int]] = {
    "Gather.indices": Operand.along_axis,
    "GatherElements.indices": Operand.along_axis,
    "GatherBlockQuantized.indices": lambda o: o.shape_of(0)[o.number("gather_axis")],
    "OneHot.indices": lambda o: int(next(iter(o.call.constant("depth") or ()), 2)),  # type: ignore[arg-type]
    "NegativeLogLikelihoodLoss.target": _rows("input", 1),
    "SoftmaxCrossEntropyLoss.labels": _rows("scores", 1),
    "ArrayFeatureExtractor.Y": _rows("X", -1),
    "batch_indices": _rows("X"),
    "position_ids": _rows("cos_cache"),
    "EmbedLayerNormalization.input_ids": _rows("word_embedding"),
    "EmbedLayerNormalization.segment_ids": _rows("segment_embedding"),
    "QEmbedLayerNormalization.input_ids": _rows("word_embedding_quant"),
    "QEmbedLayerNormalization.segment_ids": _rows("segment_embedding"),
    "EmbedLayerNormalization.position_ids": _rows("position_embedding"),
}


def table_size(operand: Operand) -> int | None:
    """For an operand that picks from a table."""
    find = _TABLES.get(f"{operand.call.name}.{operand.parameter}") or _TABLES.get(operand.parameter)
    try:
        return find(operand) if find else None
    except LookupError:
        return 1


def counts_back(call: Call) -> bool:
    """Whether a negative index counts from the end."""
    return call.name.startswith(("Gather", "Scatter", "OneHot")) and (call.opset or 0) >= 11


def is_quantisation_scale(call: Call, parameter: str) -> bool:
    siblings = call.revision.operands if call.revision and "scale" in parameter.lower() else ()
    return any("zero_point" in other.name or "_zp" in other.name for other in siblings)


def _axes(o: Operand) -> Any:
    rank = len(o.shape_of(0)) + (o.count if o.call.name == "Unsqueeze" else 0)
    choices = [a for a in range(rank) if o.call.name != "Squeeze" or o.shape_of(0)[a] == 1]
    axes = o.random.permutation(choices)[: o.count]
    return axes - rank * (o.kind == "negative")


def _reshaped(o: Operand) -> Any:
    sizes, items = o.shape_of(0)[::-1], o.call.info("shape").items or ()
    if any(item is not None for item in items):
        first = -1 if -1 in items else [*items, None].index(None)
        return [-1 if index == first else 1 for index in range(o.count)]
    sizes += [1] * o.count
    return [*sizes[: o.count - 1], math.prod(sizes[o.count - 1 :])]


def _expanded(o: Operand) -> Any:
    sizes = [2] * o.count + [3 if size == 1 else size for size in o.shape_of(0)]
    return sizes[len(sizes) - o.count :]


def _parts(o: Operand) -> Any:
    count = len(o.call.outputs) if o.call.name == "Split" else o.count
    return o.random.multinomial(o.along_axis(), [1 / count] * count)


def _resized(o: Operand) -> Any:
    """Runtimes resize only the last two axes."""
    shape = o.shape_of(0)
    axes = o.call.integers("axes") or range(len(shape))
    factors = [
        o.random.choice([0.5, 1.5, 2, 3]) if a % len(shape) > len(shape) - 3 else 1 for a in axes
    ]
    if o.parameter == "scales":
        return np.maximum(factors, o.call.name == "Upsample")
    return np.ceil([shape[axis] * factor for axis, factor in zip(axes, factors, strict=True)])


def _scattered(o: Operand) -> Any:
    """Only a scatter that reduces may write to one place twice."""
    size, axis = o.along_axis(), o.number("axis")
    if o.call.constant("reduction") not in ((), ("none",)):
        indices = o.between(0, size - 1)
    else:
        indices = (o.random.random(o.shape).argsort(axis) + o.random.integers(size)) % size
    return indices - size * (o.kind == "negative" and counts_back(o.call))


def _coordinates(o: Operand) -> Any:
    sizes = o.shape_of(0)[o.number("batch_dims") :][: o.shape[-1]]
    count, places = math.prod(o.shape[:-1]), math.prod(sizes)
    may_repeat = count > places or o.call.constant("reduction") not in ((), ("none",))
    picked = np.unravel_index(o.random.choice(places, count, replace=may_repeat), sizes)
    return (np.stack(picked, -1) - np.multiply(sizes, o.kind == "negative")).reshape(o.shape)


def _boxes(o: Operand) -> Any:
    corners = o.random.uniform(0, min(o.shape_of(0)[2:]), (o.shape[0], 2, 2))
    boxes = np.sort(corners.round() if o.kind == "ties" else corners, 1).reshape(-1, 4)
    return np.pad(boxes, [(0, 0), (o.shape[1] - 4, 0)])


def _step(o: Operand) -> Any:
    """With a step of 1, halves lie between two quantised values."""
    return np.ones(o.shape) if o.kind == "ties" else o.random.uniform(0.01, 0.1, o.shape)


def _mask(o: Operand) -> Any:
    if not is_float(o.dtype) or o.kind not in ("large", "wide"):
        return draw("plain" if is_float(o.dtype) else o.kind, o.dtype, o.shape, o.random)
    # As exporters write it. Each row keeps its first key.
    hidden = (o.random.random(o.shape) < 0.5) & (np.arange(o.shape[-1]) > 0)
    return np.where(hidden, -np.inf if o.kind == "large" else -1e4, 0)


def _text_length(o: Operand) -> int:
    """How many tokens the longest text in a batch has, the new ones included."""
    stated = o.call.info("total_sequence_length").items or (None,)
    if not isinstance(stated[0], float) and (length := dims.evaluate(stated[0], o.sizes)):
        return length
    past, new = (o.shape_of("past_key") or [0] * 4)[2], o.shape_of("query")[1]
    if new > 1 and o.shape_of("query")[0] > 1:
        return new  # A batch takes several tokens at once only as its prompts.
    # A cache may also be a buffer that already has room for them.
    length = past if o.kind == "ties" and past >= new else past + new
    return min([length, *o.shape_of("cos_cache")[:1]])


def _last_tokens(o: Operand) -> Any:
    """The texts of a batch may differ in length."""
    longest = _text_length(o)
    return o.between((longest if o.kind == "plain" else o.shape_of("query")[1]) - 1, longest - 1)


def _key_mask(o: Operand) -> Any:
    """Each row keeps a key, since a mask on all of them leaves the scores few digits."""
    if len(o.shape) > 1:
        return o.between(np.arange(o.shape[-1]) == 0, 1)
    batch, keys = o.shape_of(0)[0], (o.shape_of("key") or o.shape_of(0))[1]
    # After the end of each row's keys may come their starts.
    return o.between(1, keys) * (np.arange(o.count) < batch)


def _probability(o: Operand) -> Any:
    return o.between(0, 1) if o.kind == "ties" else o.random.random(o.shape)


def _integers(sampler: Sampler) -> Sampler:
    return lambda o: o.drawn() if is_float(o.dtype) else sampler(o)


def _divisor(o: Operand) -> Any:
    return np.where((values := o.drawn()) == 0, 3, values)


# By `Operator.parameter`, or by a parameter's name in any operator.
_SAMPLERS: dict[str, Sampler] = {
    "axes": _axes,
    "axis": _axes,
    "DFT.axis": lambda o: o.between(1, len(o.shape_of(0)) - 2),
    "Reshape.shape": _reshaped,
    "Expand.shape": _expanded,
    "AffineGrid.size": lambda o: [o.shape_of(0)[0], *o.between(1, 4)[1:]],
    "split": _parts,
    "TopK.K": lambda o: o.between(1, o.along_axis()),
    "Pad.pads": lambda o: o.between(0, 1 if o.kind == "plain" else 2),
    "Slice.starts": lambda o: o.between(-3, -2) if o.kind == "negative" else o.between(0, 1),
    "Slice.ends": lambda o: o.between(-1, -1) if o.kind == "negative" else o.between(2, 5),
    "Slice.steps": lambda o: o.between(1, 2),
    "OneHot.depth": lambda o: o.between(2, 5),
    "Trilu.k": lambda o: o.between(-2, 2),
    "Range.start": lambda o: o.between(-2, 1),
    "Range.limit": lambda o: o.between(4, 18) / 2,
    "Range.delta": lambda o: o.between(1, 2),
    "Resize.scales": _resized,
    "Resize.sizes": _resized,
    "Resize.roi": lambda o: np.repeat([0.0, 1.0], o.count // 2),
    "Upsample.scales": _resized,
    "Scatter.indices": _scattered,
    "ScatterElements.indices": _scattered,
    "GatherND.indices": _coordinates,
    "ScatterND.indices": _coordinates,
    "rois": _boxes,
    "sequence_lens": lambda o: o.between(1, o.shape_of(0)[o.number("layout")]),
    "ReverseSequence.sequence_lens": lambda o: o.between(1, o.shape_of(0)[o.number("time_axis")]),
    "Scan.sequence_lens": lambda o: o.between(1, o.shape_of(-1)[1]),
    "var": lambda o: o.random.uniform(0.1, 2, o.shape),
    "input_var": lambda o: o.random.uniform(0.1, 2, o.shape),
    "ratio": lambda o: o.random.uniform(0.1, 0.6, o.shape),
    "Bernoulli.input": _probability,
    "Div.B": _integers(_divisor),
    "Mod.B": _integers(_divisor),
    "Pow.Y": lambda o: o.between(0, 3) / (2 if is_float(o.dtype) and o.kind == "ties" else 1),
    "BitShift.Y": lambda o: o.between(0, 7),
    "attn_mask": _mask,
    "attention_bias": _mask,
    "nonpad_kv_seqlen": lambda o: o.between(1, o.shape_of("K")[-2]),
    "seqlens_k": _last_tokens,
    "total_sequence_length": lambda o: np.full(o.shape, _text_length(o)),
    "mask_index": _key_mask,
    "key_padding_mask": _key_mask,
    "EmbedLayerNormalization.mask": lambda o: -np.sort(-o.between(0, 1)),
    "QEmbedLayerNormalization.mask": lambda o: -np.sort(-o.between(0, 1)),
    "g_idx": lambda o: o.random.permutation(o.count) // o.number("block_size"),
}  # fmt: skip


def _sampler(call: Call, name: str) -> Sampler | None:
    if is_quantisation_scale(call, name):
        return _step
    return _SAMPLERS.get(f"{call.name}.{name}") or _SAMPLERS.get(name)


def is_restricted(call: Call, name: str) -> bool:
    """Whether only some values are valid for this parameter."""
    return _sampler(call, name) is not None


def sampled(operand: Operand) -> Any:
    """None where any value will do, or where no valid one is known."""
    sampler = _sampler(operand.call, operand.parameter)
    try:
        return sampler(operand) if sampler else None
    except (LookupError, ValueError, ZeroDivisionError):
        return None
