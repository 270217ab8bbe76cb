"""The function bodies that a package carries, for operators that ONNX Runtime does not know."""

import base64

import onnx

from opforge import model as m
from opforge._codegen.body_moves import BodyMover
from opforge._codegen.typescript_layout import Code, Group, string
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._onnx.rewrite.moves import CannotMove
from opforge._onnx.structure import imports_of

# ONNX Runtime runs older opsets of the default domain only in part.
OLDEST_SOUND_OPSET = 7


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        self._carried = CarriedBodies(catalog)
        self._mover = BodyMover(catalog)

    def literal(self, domain: m.Domain, name: str, revision: m.Revision) -> Code:
        """A `Body` of runtime/operator.ts; empty where the package need not carry one."""
        functions = self._carried.of(domain, name, revision)
        if not functions:
            return ""
        opsets, functions = self._in_shared_opsets(functions)
        pairs = [f"[{string(name)}, {opset}]" for name, opset in sorted(opsets.items())]
        encoded = (base64.b64encode(f.SerializeToString(deterministic=True)) for f in functions)
        fields: list[Code] = [
            Group("opsets: [", pairs, "]"),
            f"irVersion: {max(map(self._mover.ir_version, functions))}",
            Group("functions: [", [string(each.decode()) for each in encoded], "]"),
        ]
        return Group("{", fields, "}")

    def _in_shared_opsets(
        self, functions: list[onnx.FunctionProto]
    ) -> tuple[dict[str, int], list[onnx.FunctionProto]]:
        """A model has one opset of each domain. The older it is, the more runtimes load it."""
        opsets: dict[str, int] = {}
        for function in functions:
            for domain, opset in imports_of(function).items():
                oldest = opset
                if domain.startswith(m.DEFAULT_DOMAIN):
                    sinces = (s or opset for s in self._mover.revisions(function, domain, opset))
                    oldest = max([min(opset, OLDEST_SOUND_OPSET), *sinces])
                opsets[domain] = max(opsets.get(domain, 1), oldest)
        try:
            return opsets, [self._mover.moved(function, opsets) for function in functions]
        except CannotMove:
            raise UnusableBody("its body and those that it calls have no opset in common") from None
