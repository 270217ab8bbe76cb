"""The function bodies that a package carries, for operators that ONNX Runtime does not know."""

import base64
import graphlib
from typing import Any

import onnx

from opforge import model as m
from opforge._codegen.body_moves import BodyMover
from opforge._codegen.typescript_layout import Code, Group, string
from opforge._onnx.bodies import CarriedBodies, Case, UnusableBody, callees_first, renamed
from opforge._onnx.rewrite.moves import CannotMove
from opforge._onnx.structure import all_nodes, domain_name, imports_of, may_draw
from opforge._targets.typescript.refinements import BodyCase

# ONNX Runtime runs older opsets of the default domain only in part.
OLDEST_SOUND_OPSET = 7


def _encoded(function: onnx.FunctionProto) -> str:
    return base64.b64encode(function.SerializeToString(deterministic=True)).decode()


def _without_imports(function: onnx.FunctionProto) -> str:
    bare = onnx.FunctionProto()
    bare.CopyFrom(function)
    del bare.opset_import[:]
    return _encoded(bare)


def _key(function: onnx.FunctionProto) -> str:
    return f"{function.domain}.{function.name}"


def _ordered(functions: list[onnx.FunctionProto]) -> list[onnx.FunctionProto]:
    """With the operator's own last, as onnx's reference evaluator needs."""
    try:
        return callees_first(functions)
    except graphlib.CycleError:
        return functions[::-1]


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        self._carried = CarriedBodies(catalog)
        self._mover = BodyMover(catalog)

    def literals(self, domain: m.Domain, name: str, revision: m.Revision) -> list[BodyCase]:
        """There are none where the package need not carry a body."""
        cases = self._cases(domain, name, revision)
        return [(case.values, self._literal(case.functions)) for case in cases]

    def _cases(self, domain: m.Domain, name: str, revision: m.Revision) -> list[Case]:
        """Several are overloads of one function, so that their nodes keep the operator's name."""
        cases = self._carried.cases(domain, name, revision)
        for case in (case for case in cases if case.values):
            case.functions[0].overload = case.name
        return cases

    def _literal(self, functions: list[onnx.FunctionProto]) -> Code:
        overload = functions[0].overload
        opsets, functions = self._in_shared_opsets(functions)
        pairs = [f"[{string(name)}, {opset}]" for name, opset in sorted(opsets.items())]
        fields: list[Code] = [
            Group("opsets: [", pairs, "]"),
            f"irVersion: {max(map(self._mover.ir_version, functions))}",
            Group("functions: [", [string(_encoded(f)) for f in functions], "]"),
            *([f"overload: {string(overload)}"] if overload else []),
        ]
        return Group("{", fields, "}")

    def for_traces(self, domain: m.Domain, name: str, revision: m.Revision) -> dict[str, object]:
        """The `More` of trace/records.ts. Only a trace knows the opset that a body must suit."""
        cases = self._carried.cases(domain, name, revision)
        if cases and cases[0].values:
            named = {c.name: [renamed(c.functions[0], c.name), *c.functions[1:]] for c in cases}
            return {"cases": {case: self._for_trace(each) for case, each in named.items()}}
        return self._for_trace(cases[0].functions) if cases else {}

    def _for_trace(self, functions: list[onnx.FunctionProto]) -> dict[str, object]:
        opsets, _ = self._in_shared_opsets(functions)
        opsets.pop(m.DEFAULT_DOMAIN, None)
        runs: list[list[Any]] = []
        for first, last in self._mover.alike_opsets(functions, m.DEFAULT_DOMAIN):
            try:
                moved = [self._mover.moved(f, opsets | {m.DEFAULT_DOMAIN: last}) for f in functions]
            except CannotMove:
                continue
            written = [[_key(f), _without_imports(f)] for f in _ordered(moved)]
            if runs and runs[-1][1:] == [first - 1, written]:
                runs[-1][1] = last
            else:
                runs.append([first, last, written])
        nodes = [node for function in functions for node in all_nodes(function.node)]
        needs = [[other, n, self._last_alike(functions, other, n)] for other, n in opsets.items()]
        is_random = any(may_draw(domain_name(node.domain), node.op_type) for node in nodes)
        return {"bodies": runs, "needs": sorted(needs)} | ({"random": True} if is_random else {})

    def _last_alike(self, functions: list[onnx.FunctionProto], domain: str, opset: int) -> int:
        runs = self._mover.alike_opsets(functions, domain)
        return next((last for first, last in runs if first <= opset <= last), opset)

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
