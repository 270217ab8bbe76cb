"""Whatever the shapes, constants and attributes of a node are, its rule ends with an answer."""

import random

import numpy as np
import onnx

from opforge import model as m
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import element_dtype
from opforge._onnx.rules import RULES
from opforge._onnx.structure import graph_domain
from opforge._onnx.value_types import dtype_code
from opforge._onnx.walk import Walker

NUMBERS = [-2, -1, 0, 0, 1, 1, 1, 2, 2, 3, 4, 2**31 - 1, 2**63 - 1, -(2**63)]
FLOATS = [-1.0, 0.0, 0.5, 1.0, 1.0, 2.0, 1e30, float("inf"), float("nan")]
SIZES = [0, 1, 1, 2, 2, 2, 3, 4, 4, 2**62, None, "N", "N", "M", "N - 2", "it's"]


def attribute(parameter, dice, numbers):
    kind = attribute_kind(parameter.type)
    if isinstance(parameter.type, m.DTypeType):
        return onnx.helper.make_attribute(parameter.name, onnx.TensorProto.FLOAT)
    pools = {"INT": numbers, "FLOAT": FLOATS, "STRING": ["", "ij,j", "...i->"]}
    if not (pool := pools.get(str(kind).rstrip("S"))):
        return None
    pool = [c if isinstance(c, str | float) else int(c) for c in parameter.choices] or pool
    value = dice.choices(pool, k=dice.randrange(5)) if kind.endswith("S") else dice.choice(pool)
    code = getattr(onnx.AttributeProto, kind)
    return onnx.helper.make_attribute(parameter.name, value, attr_type=code)


def add_input(graph, name, code, dice, rank, sizes, numbers):
    if code in (onnx.TensorProto.INT64, onnx.TensorProto.FLOAT) and dice.random() < 0.4:
        shape = dice.choice([[], [0], [1], [1], [2], [rank], [2 * rank]])
        pool = numbers if code == onnx.TensorProto.INT64 else FLOATS
        values = dice.choices(pool, k=int(np.prod(shape)))
        graph.initializer.append(onnx.helper.make_tensor(name, code, shape, values))
    else:
        rank = dice.choice([rank, rank, rank, 1, dice.randrange(6)])
        shape = dice.choices(sizes, k=rank) if None not in sizes or dice.random() < 0.9 else None
        graph.input.append(onnx.helper.make_tensor_value_info(name, code, shape))


def random_model(domain, name, revision, dice, sizes=SIZES, numbers=NUMBERS):
    opset = onnx.helper.make_opsetid(graph_domain(domain), revision.since)
    model, rank = onnx.ModelProto(ir_version=10, opset_import=[opset]), dice.randrange(6)
    model.graph.name = name
    node = model.graph.node.add(op_type=name, domain=opset.domain)
    for parameter in (*revision.operands, *(p for p in revision.operands if p.many)):
        if parameter.presence == "optional" and dice.random() < 0.5:
            node.input.append("")
            continue
        dtypes = [*map(element_dtype, revision.allowed_types(parameter))]
        dtype = next((d for d in ("float32", "int64", *dtypes) if d in dtypes), "float32")
        node.input.append(f"x{len(node.input)}")
        add_input(model.graph, node.input[-1], dtype_code(dtype) or 1, dice, rank, sizes, numbers)
    for parameter in revision.attributes:
        is_set = parameter.presence == "required" or dice.random() < 0.3
        if is_set and (proto := attribute(parameter, dice, numbers)):
            node.attribute.append(proto)
    results = (*revision.results, *(p for p in revision.results if p.many))
    node.output.extend(f"y{index}" for index in range(len(results)))
    return model


def test_no_rule_trips_over_a_node(family_catalog):
    dice, shaped = random.Random(0), set()
    for domain, name in RULES:
        revisions = family_catalog.operator(name, domain).revisions
        for _ in range(10):
            model = random_model(domain, name, dice.choice(revisions), dice)
            (call,) = Walker(family_catalog, model).walk()
            sizes = [size for info in call.outputs for size in info.shape or ()]
            assert all(0 <= size < 2**63 for size in sizes if isinstance(size, int)), model
            shaped.update([name] if sizes else [])
    assert len(shaped) > len(RULES) / 2
