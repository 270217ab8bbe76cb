"""What several decompositions of ONNX Runtime's operators need."""

from collections.abc import Callable

from opforge._catalog.dtypes import HALVES
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node

MICROSOFT = "com.microsoft"


def widened(b: Builder, x: str) -> str:
    """The kernels compute half floats in float32, and round only their results."""
    return b.cast(x, "float32") if b.info(x).dtype in HALVES else x


def plus(b: Builder, x: str, *others: str) -> str:
    """The sum with those of the others that are not left out."""
    for other in filter(None, others):
        x = b.op("Add", x, other)
    return x


def scalar(b: Builder, x: str) -> str:
    """The kernels also take a vector of one element where the standard wants a scalar."""
    return b.reshape(x) if x and b.info(x).rank != 0 else x


def scalar_if_single(b: Builder, x: str) -> str:
    return scalar(b, x) if b.info(x).count == 1 else x


def channels_first(b: Builder, x: str, rank: int) -> str:
    return b.op("Transpose", x, perm=[0, rank - 1, *range(1, rank - 1)])


def in_layout(node: Node, b: Builder, x: str, apply: Callable[[str], str]) -> str:
    """Applies what wants the channels first to `x`, which is laid out as the first input is."""
    if not node.name.startswith("Nhwc") and not node.value("channels_last"):
        return apply(x)
    rank = node.rank(node.revision.operands[0].name)
    return b.op("Transpose", apply(channels_first(b, x, rank)), perm=[0, *range(2, rank), 1])
