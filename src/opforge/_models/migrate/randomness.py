"""Which values of a model are random."""

import zlib

import onnx

from opforge._onnx import structure as s

_RANDOM = frozenset(
    {"Bernoulli", "Multinomial"}
    | {f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")}
)


def _is_random(node: onnx.NodeProto) -> bool:
    may_train = node.op_type == "Dropout" and any(node.input[2:])
    return s.domain_name(node.domain) == s.domain_name("") and (
        node.op_type in _RANDOM or may_train
    )


def random_nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    blocks = (model.graph.node, *(function.node for function in model.functions))
    return [node for block in blocks for node in s.all_nodes(block) if _is_random(node)]


def seed(model: onnx.ModelProto, base: int) -> None:
    """A node's seed follows from its first output, whose name a move keeps."""
    for node in random_nodes(model):
        number = base + zlib.crc32(s.text_of(node.output[0]).encode()) % 100_000
        kept = [attribute for attribute in node.attribute if attribute.name != "seed"]
        value = number if node.op_type == "Dropout" else float(number)
        fresh = onnx.NodeProto(attribute=[*kept, onnx.helper.make_attribute("seed", value)])
        node.ClearField("attribute")
        node.MergeFrom(fresh)


def random_values(model: onnx.ModelProto) -> set[str]:
    """The values of the main graph that follow from a random node."""
    in_functions = any(_is_random(n) for f in model.functions for n in s.all_nodes(f.node))
    functions = {function.name for function in model.functions} if in_functions else set()
    found: set[str] = set()
    for node in model.graph.node:
        inner = s.all_nodes([node])
        if any(
            _is_random(n) or n.op_type in functions or found.intersection(n.input) for n in inner
        ):
            found.update(filter(None, node.output))
    return found
