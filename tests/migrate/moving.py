"""Moves a small model, and holds the result against onnx's checker and against the source."""

import onnx

from opforge import text
from opforge._catalog.selection import target_opsets
from opforge._onnx.rewrite.migration import migrate_model
from tests.changes import running


def model(opset, graph, functions="", imports=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>'
    return text.parse_model(f"{header}\ng {graph}\n{functions}")


def moved(source, catalog, *opsets):
    result = onnx.ModelProto.FromString(source.SerializeToString())
    migrate_model(result, target_opsets(catalog, map(str, opsets)), catalog)
    return result


def assert_equivalent(source, result, feeds=None):
    assert running.rejection(result) is None
    feeds = running.random_feeds(source) | (feeds or {})
    before, after = running.run(source, feeds), running.run(result, feeds)
    assert before is not None and after is not None, running.on_runtime(result, feeds)
    assert running.same(before, after), (before, after)


def operators(block):
    return [node.op_type for node in block.node]
