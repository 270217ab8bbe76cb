"""What a node can call: the operators of the imported opsets, and the file's own functions."""

from collections.abc import Iterator
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._catalog.onnx_names import ATTRIBUTE_TYPES
from opforge._lsp.analysis.cursor import Cursor
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import operator_spelling, spelled
from opforge._onnx import structure as s
from opforge._onnx.attributes import KIND_NAMES, attribute_value
from opforge._onnx.graph import owner_path


class Callee(NamedTuple):
    """A local function has no `opset`. Relative links in docs lead from `doc_url`."""

    domain: str
    name: str
    revision: m.Revision
    opset: int | None = None
    overload: str = ""
    doc_url: str = ""

    @property
    def spelling(self) -> str:
        overload = self.overload and f":{spelled(self.overload)}"
        return operator_spelling(self.domain, self.name) + overload

    def attribute(self, name: str) -> m.Parameter | None:
        return next((a for a in self.revision.attributes if a.name == name), None)


def callees(snapshot: Snapshot, block: s.Path) -> Iterator[Callee]:
    for path, function in s.functions_of(snapshot.root):
        if path != owner_path(block) and function.name:
            yield local_callee(function)
    for name, opset in snapshot.opsets(block).items():
        if domain := snapshot.catalog.domain(name):
            for operator, revision in domain.valid_in(opset):
                yield Callee(name, operator.name, revision, opset, doc_url=domain.doc_url)


def callee_at(snapshot: Snapshot, cursor: Cursor) -> Callee | None:
    return find_callee(snapshot, cursor.block, *cursor.node.callee) if cursor.node else None


def find_callee(
    snapshot: Snapshot, block: s.Path, spelling: str, name: str, overload: str
) -> Callee | None:
    """Of a domain that is not imported yet, the newest opset's."""
    key = s.domain_name(spelling), name, overload
    for _, function in s.functions_of(snapshot.root):
        if s.function_key(function) == key:
            return local_callee(function)
    domain = snapshot.catalog.domain(spelling)
    if domain is None or (operator := domain.operator(name)) is None:
        return None
    opset = snapshot.opsets(block).get(domain.name, max(domain.opsets, default=1))
    revision = operator.at(opset)
    return Callee(domain.name, name, revision, opset, doc_url=domain.doc_url) if revision else None


def local_callee(function: onnx.FunctionProto) -> Callee:
    """A function, described as the catalog describes an operator."""
    # An attribute without a default has the type that the body uses it with.
    kinds = {
        attribute.ref_attr_name: attribute.type
        for node in s.all_nodes(function.node)
        for attribute in node.attribute
    }
    attributes = [_attribute(name, kinds.get(name, 0)) for name in function.attribute]
    attributes += [_attribute(a.name, a.type, attribute_value(a)) for a in function.attribute_proto]
    tensor = m.TensorType()
    operands = [m.Parameter(name=name, role="operand", type=tensor) for name in function.input]
    revision = m.Revision(
        since=1,
        parameters=(*operands, *attributes),
        results=tuple(m.Parameter(name=n, role="result", type=tensor) for n in function.output),
        doc=function.doc_string,
    )
    domain, name, overload = s.function_key(function)
    return Callee(domain, name, revision, overload=overload)


def _attribute(name: str, kind: int, default: m.Value | None = None) -> m.Parameter:
    type_ = ATTRIBUTE_TYPES.get(KIND_NAMES.get(kind, ""), m.UnknownType())
    return m.Parameter(
        name=name, role="attribute", type=type_, presence="optional", default=default
    )
