"""Weights of a few bits, packed into bytes, with a scale for each block of them.

They stay packed in the file wherever the target can unpack them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opforge import model as m
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.attending import unsqueeze
from opforge._onnx.rewrite.patterns.onnxruntime.common import MICROSOFT, plus
from opforge._onnx.rewrite.refusals import Declined, Refused
from opforge._onnx.value_info import ValueInfo

patterns = PatternSet()

_INT8_ACTIVATIONS = 4
_BYTES = np.arange(256, dtype=np.uint8)


def _codes_of(packed: NDArray[Any], bits: int) -> NDArray[Any]:
    """The numbers in the bytes of the last axis. Each byte has its first in the lowest bits."""
    parts = packed[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)
    return np.reshape(parts & np.uint8(2**bits - 1), (*packed.shape[:-1], -1))


def _looked_up(b: Builder, packed: str, table: NDArray[Any], dtype: str) -> str:
    """`table` has the numbers of each of the 256 bytes. The result gains an axis for them."""
    return b.op("Gather", b.constant(table, dtype, "unpacking"), b.cast(packed, "int32"))


def _unpacked(b: Builder, packed: str, bits: int, dtype: str, zero: int = 0) -> str:
    """As `_codes_of`, in the graph, and less `zero`. Few targets shift bits, and all can gather."""
    return _looked_up(b, packed, _codes_of(_BYTES[:, None], bits).astype(int) - zero, dtype)


class _Matrix:
    """The weights of a MatMulNBits: for each of the columns, `depth` numbers in whole blocks."""

    def __init__(self, node: Node) -> None:
        if node.value("weight_prepacked"):
            raise Refused("Its weights are in the private layout of one provider")
        self.depth, self.columns = node.value("K"), node.value("N")
        self.bits, self.block = node.value("bits"), node.value("block_size")
        if self.bits not in (2, 4, 8):
            raise Refused(f"Nothing says how numbers of {self.bits} bits are packed")
        if node.info("B").count == 0 or not all(isinstance(size, int) for size in node.shape("B")):
            raise Refused("Its weights may be left empty, which stands for zeros")
        self.blocks, self.middle = -(-self.depth // self.block), 2 ** (self.bits - 1)
        self.has_packed_zeros = bool(node["zero_points"]) and node.dtype("zero_points") == "uint8"
        # It allows a kernel to round the activations, and asks for nothing.
        node.ignore("accuracy_level")

    def array(self, node: Node, name: str, count: int) -> NDArray[Any]:
        """The first `count` numbers of each column, from a constant input."""
        array = node.array(name).reshape(self.columns, -1)
        return (_codes_of(array, self.bits) if array.dtype == np.uint8 else array)[:, :count]


def _times(node: Node, b: Builder, weights: str) -> str:
    return plus(b, b.op("MatMul", node["A"], weights), node["bias"])


@patterns.decomposition("MatMulNBits", MICROSOFT)
def blocked_weights(node: Node, b: Builder) -> str:
    """The standard's own form, which runtimes know to keep packed in memory too."""
    w, zeros = _Matrix(node), node["zero_points"]
    dtype = f"{'u' if zeros else ''}int{w.bits}"
    is_plain = not node["g_idx"] and (w.has_packed_zeros or not zeros)
    is_stored = all(map(node.is_constant, filter(node.has, ("B", "scales", "zero_points"))))
    # ONNX Runtime fuses a DequantizeLinear that feeds a MatMul into a MatMulNBits that rounds its
    # activations to 8 bits. A Transpose prevents that, where the node did not allow it.
    axis = 0 if node.value("accuracy_level") == _INT8_ACTIVATIONS else 1
    if not (is_plain and is_stored and _dequantizes_blocks(node, b, w, dtype, axis)):
        raise Declined
    codes = w.array(node, "B", w.depth)
    arrays = [(codes if zeros else (codes - np.uint8(w.middle)).view(np.int8), dtype, "weights")]
    arrays.append((w.array(node, "scales", w.blocks), node.dtype("scales"), "scales"))
    if zeros:
        arrays.append((w.array(node, "zero_points", w.blocks), dtype, "zero_points"))
    inputs = (b.constant(array if axis else array.T, *rest) for array, *rest in arrays)
    weights = b.op("DequantizeLinear", *inputs, axis=axis, block_size=w.block, opset=b.opset)
    return _times(node, b, b.op("Transpose", weights) if axis else weights)


def _dequantizes_blocks(node: Node, b: Builder, w: _Matrix, dtype: str, axis: int) -> bool:
    def stand_in(dtype: str, count: int) -> str:
        shape = (w.columns, count) if axis else (count, w.columns)
        return b.fragment.value("weights", ValueInfo(m.TensorType(dtype), shape, stored=True))

    inputs = [stand_in(dtype, w.depth), stand_in(node.dtype("scales"), w.blocks)]
    inputs += [stand_in(dtype, w.blocks)] if node["zero_points"] else []
    return b.opset >= 21 and b.takes("DequantizeLinear", *inputs, axis=axis, block_size=w.block)


@patterns.decomposition("MatMulNBits", MICROSOFT, fallback=1)
def weights_unpacked_in_graph(node: Node, b: Builder) -> str:
    """A runtime that folds constants unpacks them once, as it loads the model."""
    w, dtype, zeros = _Matrix(node), node.dtype("A"), node["zero_points"]
    if w.has_packed_zeros:
        zeros = _unpacked(b, zeros, w.bits, dtype)
        if w.blocks * w.bits % 8:
            zeros = b.slice(b.reshape(zeros, w.columns, -1), 0, w.blocks, axis=1)

    def spread(per_block: str) -> str:
        if node["g_idx"]:
            return b.op("Gather", b.reshape(per_block, w.columns, -1), node["g_idx"], axis=1)
        return b.reshape(per_block, w.columns, -1, 1)

    shape = (w.columns, -1) if node["g_idx"] else (w.columns, -1, w.block)
    codes = b.reshape(_unpacked(b, node["B"], w.bits, dtype, 0 if zeros else w.middle), *shape)
    if node["g_idx"]:
        codes = b.op("Slice", codes, b.constant([0]), b.size_of(node["g_idx"], 0), b.constant([1]))
    centred = b.op("Sub", codes, spread(zeros)) if zeros else codes
    weights = b.reshape(b.op("Mul", centred, spread(node["scales"])), w.columns, -1)
    if w.depth % w.block:
        weights = b.slice(weights, 0, w.depth, axis=1)
    return _times(node, b, b.op("Transpose", weights))


@patterns.decomposition("MatMulNBits", MICROSOFT, fallback=2)
def dequantized_weights(node: Node, b: Builder) -> str:
    """For a target that cannot unpack bytes. The file grows."""
    w = _Matrix(node)
    owners = node.array("g_idx")[: w.depth] if node["g_idx"] else np.arange(w.depth) // w.block
    zeros = w.array(node, "zero_points", w.blocks)[:, owners] if node["zero_points"] else w.middle
    weights = w.array(node, "B", w.depth).astype(np.float32) - zeros
    weights *= w.array(node, "scales", w.blocks)[:, owners]
    return _times(node, b, b.constant(weights.T, node.dtype("A"), "weights"))


# The 16 numbers of each of bitsandbytes' two formats, by `quant_type`.
_FP4 = [0, 1 / 192, 2 / 3, 1, 1 / 3, 1 / 2, 1 / 6, 1 / 4]
_NF4 = """-1 -0.6961928009986877 -0.5250730514526367 -0.39491748809814453 -0.28444138169288635
    -0.18477343022823334 -0.09105003625154495 0 0.07958029955625534 0.16093020141124725
    0.24611230194568634 0.33791524171829224 0.44070982933044434 0.5626170039176941
    0.7229568362236023 1"""
_BNB4 = np.array([_FP4 + [-x for x in _FP4], _NF4.split()], float)


@patterns.decomposition("MatMulBnb4", MICROSOFT)
def bitsandbytes_weights(node: Node, b: Builder) -> str:
    node.ignore("training_mode")
    depth, columns, block = (node.value(name) for name in ("K", "N", "block_size"))
    if node.value("quant_type") not in (0, 1):
        raise Refused("Its `quant_type` is not known")
    # Here each byte has its first number in the highest bits.
    table = _BNB4[node.value("quant_type"), _codes_of(_BYTES[:, None], 4)[:, ::-1]]
    numbers = b.reshape(_looked_up(b, node["B"], table, node.dtype("A")), -1)
    if missing := -(depth * columns + depth * columns % 2) % block:
        numbers = b.op("Pad", numbers, b.constant([0, missing]))
    scaled = b.op("Mul", b.reshape(numbers, -1, block), b.reshape(node["absmax"], -1, 1))
    weights = b.reshape(b.slice(b.reshape(scaled, -1), 0, depth * columns), columns, depth)
    return b.op(
        "MatMul", node["A"], b.op("Transpose", weights) if node.value("transB") else weights
    )


class _Table:
    """The `data` of a GatherBlockQuantized, with the sizes that it has once it is unpacked."""

    def __init__(self, node: Node) -> None:
        self.rank, self.dtype = node.rank("data"), node.dtype("data")
        self.axis, self.blocked = (
            node.value(f"{x}_axis") % self.rank for x in ("gather", "quantize")
        )
        self.bits = node.value("bits") if self.dtype == "uint8" else 4
        node.ignore("bits")
        self.shape = [node.size("data", axis) for axis in range(self.rank)]
        if self.dtype == "uint8":
            self.shape[-1] *= 8 // self.bits
        self.block = node.value("block_size") or self.shape[self.blocked]
        self.owners = np.arange(self.shape[self.blocked]) // self.block
        self.middle = 2 ** (self.bits - 1) if self.dtype == "uint8" else 0

    def array(self, node: Node, name: str) -> NDArray[Any]:
        """A constant input, unpacked, and with an element for each of the table's."""
        array = node.array(name)
        array = _codes_of(array, self.bits) if array.dtype == np.uint8 else array
        array = array if name == "data" else array.take(self.owners, self.blocked)
        return array[..., : self.shape[-1]].astype(np.float32)


def _or_zeros(node: Node, b: Builder, t: _Table, rows: Callable[[str], str]) -> str:
    """`rows` gives the result for indices that are in range. Any other index gives zeros."""
    indices, size = node["indices"], t.shape[t.axis]
    above, below, zero = (b.constant_like(x, indices) for x in (-size - 1, size, 0))
    is_inside = b.op("And", b.op("Greater", indices, above), b.op("Less", indices, below))
    found = rows(b.op("Where", is_inside, indices, zero))
    if later := t.rank - 1 - t.axis:
        is_inside = unsqueeze(b, is_inside, *range(-later, 0))
    return b.op("Where", is_inside, found, b.constant_like(0, found, "zero"))


@patterns.decomposition("GatherBlockQuantized", MICROSOFT)
def packed_rows(node: Node, b: Builder) -> str:
    """Gathers bytes, and unpacks only those."""
    t, dtype = _Table(node), node.dtype("scales")
    if "int" not in t.dtype or t.axis in (t.blocked, t.rank - 1):
        raise Declined
    offset = 8 if t.dtype == "int4" else 0

    def in_bytes(name: str) -> str:
        if t.dtype == "uint8":
            return node[name]
        # Gather takes no numbers of 4 bits.
        codes = (node.array(name).astype(np.int8) + offset).view(np.uint8)
        codes = np.pad(codes, [(0, 0)] * (t.rank - 1) + [(0, codes.shape[-1] % 2)])
        return b.constant(codes[..., ::2] | codes[..., 1::2] << 4, "uint8", name)

    def rows(indices: str) -> str:
        def numbers(name: str, zero: int = 0) -> str:
            gathered = b.op("Gather", in_bytes(name), indices, axis=t.axis)
            x = _unpacked(b, gathered, t.bits, dtype, zero)
            width = t.shape[-1] if name == "data" else node.size("scales", -1)
            stored = width + -width % (8 // t.bits)
            x = b.reshape(x, *[0] * (node.rank("indices") + t.rank - 2), stored)
            return x if stored == width else b.slice(x, 0, width, axis=-1)

        def spread(per_block: str) -> str:
            owners = b.constant(t.owners, "int32", "blocks")
            axis = t.blocked - t.rank if t.blocked > t.axis else t.blocked
            return b.op("Gather", per_block, owners, axis=axis)

        scales = spread(b.op("Gather", node["scales"], indices, axis=t.axis))
        if not node["zero_points"]:
            return b.op("Mul", numbers("data", t.middle + offset), scales)
        return b.op("Mul", b.op("Sub", numbers("data"), spread(numbers("zero_points"))), scales)

    return _or_zeros(node, b, t, rows)


@patterns.decomposition("GatherBlockQuantized", MICROSOFT, fallback=1)
def dequantized_table(node: Node, b: Builder) -> str:
    """For other layouts and formats, and for a target that cannot unpack bytes. The file grows."""
    t = _Table(node)
    zeros = t.array(node, "zero_points") if node["zero_points"] else t.middle
    table = (t.array(node, "data") - zeros) * t.array(node, "scales")
    stored = b.constant(table, node.dtype("scales"), "table")
    return _or_zeros(node, b, t, lambda indices: b.op("Gather", stored, indices, axis=t.axis))
