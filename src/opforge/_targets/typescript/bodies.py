"""The function bodies that a package carries, for operators that ONNX Runtime does not know."""

import base64

import onnx

from opforge import model as m
from opforge._codegen.typescript_layout import Code, Group, string
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._onnx.structure import all_nodes, domain_name, imports_of

# ONNX Runtime runs older opsets of the default domain only in part.
OLDEST_SOUND_OPSET = 7


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        self._carried = CarriedBodies(catalog)

    def literal(self, domain: m.Domain, name: str, revision: m.Revision) -> Code:
        """A `Body` of runtime/operator.ts; empty where the package need not carry one."""
        functions = self._carried.of(domain, name, revision)
        if not functions:
            return ""
        opsets = _shared_opsets(functions)
        for function in functions:
            for entry in function.opset_import:
                entry.version = opsets[domain_name(entry.domain)]
        pairs = [f"[{string(name)}, {opset}]" for name, opset in sorted(opsets.items())]
        encoded = (base64.b64encode(f.SerializeToString(deterministic=True)) for f in functions)
        fields = [
            Group("opsets: [", pairs, "]"),
            Group("functions: [", [string(each.decode()) for each in encoded], "]"),
        ]
        return Group("{", fields, "}")


def _shared_opsets(functions: list[onnx.FunctionProto]) -> dict[str, int]:
    """One opset of each domain for all the functions, as old as their nodes allow."""
    # It brings the whole Python runtime with it, which most builds can do without.
    from opforge.runtime._onnx.opsets import means_the_same, registered

    uses = [
        (node, imports.get(domain_name(node.domain), 1))
        for function, imports in zip(functions, map(imports_of, functions), strict=True)
        for node in all_nodes(function.node)
    ]
    opsets = {name: 1 for function in functions for name in imports_of(function)}
    for node, opset in uses:
        schema = registered(node.op_type, opset, node.domain)
        oldest = max(schema.since_version, min(opset, OLDEST_SOUND_OPSET)) if schema else opset
        domain = domain_name(node.domain)
        opsets[domain] = max(opsets.get(domain, 1), oldest)
    for node, opset in uses:
        shared = opsets[domain_name(node.domain)]
        if shared > opset and not means_the_same(node, opset, shared):
            raise UnusableBody("its body and those that it calls have no opset in common")
    return opsets
