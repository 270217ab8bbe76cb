"""The attributes that a node sets: through a function's references, and as a key for likeness."""

from collections.abc import Hashable, Mapping, Sequence

import onnx

from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.interfaces import Findings
from opforge._onnx.problems import Problem
from opforge._onnx.scopes import suggest_name

Attributes = Mapping[str, onnx.AttributeProto]

_Kind = onnx.AttributeProto
_MOST_REMEMBERED_BYTES = 1024


def resolved(
    node: onnx.NodeProto, arguments: Attributes | None
) -> tuple[Attributes, frozenset[str]]:
    """A node's attributes with the caller's values, and the names of those that it left unset."""
    attributes = {s.text_of(attribute.name): attribute for attribute in node.attribute}
    if arguments is None:
        return attributes, frozenset()
    references = {name: a.ref_attr_name for name, a in attributes.items() if a.ref_attr_name}
    attributes.update({name: arguments[to] for name, to in references.items() if to in arguments})
    return attributes, frozenset(name for name, to in references.items() if to not in arguments)


def given_by(call: Call) -> Attributes:
    return {name: value for name, value in call.attributes.items() if name not in call.unset}


def with_defaults(function: onnx.FunctionProto, given: Attributes) -> Attributes:
    return {attribute.name: attribute for attribute in function.attribute_proto} | dict(given)


class Fingerprints:
    """Tells which nodes have the same attributes, and reports what is wrong in how they are set."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._plain: set[tuple[bytes, ...]] = set()

    def of(
        self,
        attributes: Sequence[onnx.AttributeProto],
        node: s.Path,
        function: onnx.FunctionProto | None,
        arguments: Attributes | None,
    ) -> Hashable | None:
        """Equal for nodes with the same attributes; None for a node that is like no other."""
        # Serialising a subgraph would cost its size again at each level of nesting.
        if attributes[0].type != _Kind.GRAPH:
            wire = tuple([attribute.SerializeToString() for attribute in attributes])
            if wire in self._plain:
                return wire
        problems, externals = self._findings.problems, self._findings.external_tensors
        reported = len(problems) + len(externals)
        self._check_names(attributes, node, function)
        parts = [
            self._part(attribute, (*node, "attribute", index), arguments)
            for index, attribute in enumerate(attributes)
        ]
        if None in parts:
            return None
        is_plain = all(isinstance(part, bytes) for part in parts)
        if is_plain and reported == len(problems) + len(externals):
            self._plain.add(wire)
        return tuple(parts)

    def _part(
        self, attribute: onnx.AttributeProto, path: s.Path, arguments: Attributes | None
    ) -> Hashable | None:
        if target := attribute.ref_attr_name:
            argument = None if arguments is None else arguments.get(target)
            value = arguments is None if argument is None else argument.SerializeToString()
            return attribute.SerializeToString(), value
        if attribute.type in (_Kind.GRAPH, _Kind.GRAPHS):
            return None
        for index, tensor in enumerate(attribute.tensors):
            self._findings.tensor(tensor, (*path, "tensors", index))
        if attribute.type == _Kind.TENSOR:
            info = self._findings.tensor(attribute.t, (*path, "t"))
            # Weights and a tensor's own name would make every Constant a call of its own.
            if attribute.t.name or attribute.ByteSize() > _MOST_REMEMBERED_BYTES:
                return attribute.name, info
        return attribute.SerializeToString()

    def _check_names(
        self,
        attributes: Sequence[onnx.AttributeProto],
        node: s.Path,
        function: onnx.FunctionProto | None,
    ) -> None:
        report, seen = self._findings.problems.append, set()
        for index, attribute in enumerate(attributes):
            here, target = (*node, "attribute", index), attribute.ref_attr_name
            if attribute.name in seen:
                report(Problem(here, "duplicate-name", f"{code(attribute.name)} is set twice"))
            seen.add(attribute.name)
            if target and function is None:
                message = (
                    f"{code(target)} refers to a function's attribute, but this is no function"
                )
                report(Problem(here, "undefined-name", message))
            elif target and function and target not in (info := s.attribute_names(function)):
                message = f"the function has no attribute {code(target)}"
                report(Problem(here, "undefined-name", message, suggest_name(target, info)))
