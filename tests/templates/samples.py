"""Random nodes for every revision of a catalog."""

import math

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._codegen.node_form import in_node_form
from tests.templates.programs import KINDS, Given, Node, kind_of


def sampled_nodes(catalog, random, each):
    """For every revision, some nodes that are right and some with mistakes of every kind."""
    for domain, operator in in_node_form(catalog).operators():
        for revision in operator.revisions:
            for count in range(each if revision.attributes else 1):
                needed = [p for p in revision.attributes if p.presence != "optional"]
                chosen = [
                    p
                    for p in revision.attributes
                    if p in needed or (count and random.random() < 0.5)
                ]
                given = [_sample(p, domain, random, is_wild=count > 1) for p in chosen]
                if count > 1 and random.random() < 0.3:
                    strays = [Given(name, "int", 1) for name in ("nope", "_tool", "__tool")]
                    given = [*given[random.randrange(2) :], random.choice(strays + given)]
                opset = revision.since + (count > 1) * random.choice([0, 0, 0, 1, -1, 99])
                yield Node(random.choice(domain.names), operator.name, opset, tuple(given))


def _sample(parameter, domain, random, is_wild):
    name = parameter.name
    kind, is_list = kind_of(parameter.type), isinstance(parameter.type, m.ListType)
    if is_wild and random.random() < 0.05:
        parameter, kind, is_list = None, random.choice(KINDS[:8]), random.random() < 0.5
    limits = ("minimum", "maximum", "item_minimum", "item_maximum")
    edges = [n for field in limits if (n := getattr(parameter, field, None)) is not None]
    beside = [n + step for n in edges for step in (-1, 1) if n + step >= -(2**63)]
    listed = [*parameter.choices, *parameter.tolerated] if parameter else []
    listed = [getattr(item, "data", item) for item in listed]
    usual, wild = {
        "bool": ([False, True], []),
        "int": (
            edges or [1],
            [0, -1, 2**63 - 1, *beside],
        ),
        "float": (edges or [0.1], [-0.0, math.inf, math.nan, *(n * 1.001 for n in edges)]),
        "string": (
            ["a"],
            [
                b"",
                b"\xff\0",
                *(item.swapcase() for item in listed if kind == "string" and item.isascii()),
            ],
        ),
        "dtype": (["float32"], ["undefined", "complex64", "int64"]),
    }.get(kind, ([None], []))
    pool = (listed or usual) + wild * (is_wild and random.random() < 0.4)
    items = [random.choice(pool) for _ in range(random.randrange(4) if is_list else 1)]
    if kind == "dtype" and domain.backend == "onnx":
        kind, items = "int", [DTYPE_CODES.get(item, 999) for item in items]
    convert = {"float": float, "int": int}.get(kind, lambda item: item)
    items = [
        convert(item.encode() if kind == "string" and isinstance(item, str) else item)
        for item in items
    ]
    return Given(name, kind, items if is_list else items[0])
