"""Copies of a model on which an engine gives what the model means."""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.inference.shapes import schema_of
from opforge._onnx.inference.standard_bodies import body_opsets, standard_body
from opforge._onnx.io.references import Tensors
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.rewrite.unsigned_weights import WEIGHTS_AT

# The evaluator has a kernel for each side of these changes, or runtimes never differed.
_READ_RIGHTLY = frozenset(
    {"dft-axis", "fnuz-infinity", "pool-last-window", "roi-half-pixel", "split-count"}
)
_BODIES = "opforge.bodies"
_Tensor = onnx.TensorProto
_HALVES = (_Tensor.FLOAT16, _Tensor.BFLOAT16)

# A node's graph or function, its operator, and its first input and weights. Unlike its path, these
# stay the same when nodes are put around it.
Product = tuple[s.Path, str, str, str]


class Misread(Exception):
    """The evaluator gives this operator its newest meaning, and it has no body to run instead."""


def in_own_meaning(model: onnx.ModelProto, calls: Sequence[Call]) -> onnx.ModelProto:
    """With each node that the evaluator would misread as a call of its body. Raises Misread."""
    misread = [call for call in calls if _is_misread(call)]
    if not misread:
        return model
    ways, model = Counter(path for call in calls for path in call.nodes), copy.deepcopy(model)
    for index, call in enumerate(misread):
        schema = schema_of(call)
        opsets = [n for n in body_opsets(schema) if n <= (call.opset or 0)] if schema else []
        body = standard_body(call, schema, opsets[-1]) if schema and opsets else None
        if body is None or any(ways[path] > 1 for path in call.nodes):
            raise Misread(call.name)
        body.domain, body.name = _BODIES, f"{call.name}{index}"
        for entry in body.opset_import:
            entry.version = s.imports_of(model).get(s.domain_name(entry.domain), entry.version)
        for path in call.nodes:
            node = s.follow(model, path)
            node.domain, node.op_type = body.domain, body.name
        model.functions.append(body)
    for imports in (model.opset_import, *(function.opset_import for function in model.functions)):
        imports.add(domain=_BODIES, version=1)
    return model


def _is_misread(call: Call) -> bool:
    """Whether the node would mean something else in its operator's newest version."""
    if call.operator is None or call.revision is None or call.revision.origin != "onnx":
        return False
    if call.opset and call.opset < 7 and call.domain == m.DEFAULT_DOMAIN:
        # legacy.py has every operator of these opsets whose meaning changed.
        return False
    if not any(r.meaning_changes for r in call.operator.revisions if r.since > call.revision.since):
        return False
    latest = call.operator.latest
    found = changes_affecting(call, changes_between(call.operator, call.revision, latest), latest)
    return any(c.meaning and c.meaning.name not in _READ_RIGHTLY for c, _ in found)


def in_float32(model: onnx.ModelProto, weights: Weights) -> onnx.ModelProto:
    """A kernel for float16 computes in float32. The evaluator overflows and underflows."""
    model = copy.deepcopy(model)
    del model.graph.value_info[:]
    for tensor in (x.tensor for x in Tensors(model).all if x.tensor.data_type in _HALVES):
        array = onnx.numpy_helper.to_array(weights.loaded(tensor)).astype("float32")
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
    for node in s.nodes_of(model):
        for attribute in node.attribute if node.op_type == "Cast" else ():
            if attribute.name == "to" and attribute.i in _HALVES:
                attribute.i = _Tensor.FLOAT
    return model


def _product(block: s.Path, node: onnx.NodeProto) -> Product:
    return block, node.op_type, node.input[0], node.input[WEIGHTS_AT[node.op_type][0]]


def mixed_products(model: onnx.ModelProto, calls: Sequence[Call]) -> frozenset[Product]:
    """The nodes that multiply uint8 by int8, which may saturate in ONNX Runtime."""
    found: dict[bool, set[Product]] = {True: set(), False: set()}
    for call in calls:
        if call.name in WEIGHTS_AT and call.revision and call.is_sound and not call.function:
            data, weights = call.inputs[0], call.inputs[WEIGHTS_AT[call.name][0]]
            is_mixed = weights.dtype == "int8" and data.dtype not in ("int8", None)
            for path in call.nodes:
                block = path[:1] if path[0] == "graph" else path[:2]
                found[is_mixed].add(_product(block, s.follow(model, path)))
    return frozenset(found[True] - found[False])


def make_unsigned(model: onnx.ModelProto, products: frozenset[Product]) -> None:
    """Adds 128 to the weights of these nodes and to their zero point, so that nothing saturates."""
    names = (f" unsigned {number}" for number in itertools.count())

    def visit(root: s.Path, block: onnx.GraphProto | onnx.FunctionProto) -> None:
        for index, node in reversed(list(enumerate(block.node))):
            for attribute in (a for a in node.attribute if a.HasField("g")):
                visit(root, attribute.g)
            places = WEIGHTS_AT.get(node.op_type)
            if places and len(node.input) > places[0] and _product(root, node) in products:
                node.input.extend([""] * (places[1] + 1 - len(node.input)))
                for place in places:
                    new = _shifted(node.input[place], names)
                    node.input[place] = new[-1].output[0]
                    for each in reversed(new):
                        block.node.insert(index, each)

    for root, block in s.blocks_of(model):
        visit(root, block)


def _shifted(value: str, names: Iterator[str]) -> list[onnx.NodeProto]:
    """A value that is left out is 0."""
    make, (offset, wide, total, result) = onnx.helper.make_node, itertools.islice(names, 4)
    nodes = [
        make("Constant", [], [offset], value=onnx.numpy_helper.from_array(np.array(128, "i4")))
    ]
    if value:
        nodes += (
            make("Cast", [value], [wide], to=_Tensor.INT32),
            make("Add", [wide, offset], [total]),
        )
    return [*nodes, make("Cast", nodes[-1].output, [result], to=_Tensor.UINT8)]
