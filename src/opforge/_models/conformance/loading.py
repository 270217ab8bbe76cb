"""Finds what a back end loads at all: opsets, IR versions, local functions and computed shapes."""

import itertools

import numpy as np

from opforge import model as m
from opforge._onnx.cases.generate import FIRST_OPSET
from opforge._onnx.run.backends import Backend
from opforge._onnx.run.child import Died, Failed
from opforge.text import parse_model

_ML = "ai.onnx.ml"
# Any one will do, since a back end may lack or break the others.
_NODES = ("Relu(x)", "Add(x, x)", "Identity(x)", "Sigmoid(x)")
_USUAL_OPSET, _FIRST_IR, _FUNCTIONS_IR = 13, 4, 8
_FUNCTION = '<domain: "local", opset_import: ["" : {}]> f (x) => (y) {{ y = {} }}'
_TAKING_A_SHAPE = ("Reshape", "Expand", "Tile")
_FEEDS = {"x": np.ones((2, 3), "float32"), "shape": np.array([2, 3], "int64")}


def what_it_loads(
    backend: Backend, catalog: m.Catalog, newest_ir: int, seconds: float
) -> m.Runtime:
    """It has no operators yet, and no limits at all if it runs none of the usual ones."""
    runtime = m.Runtime(name="", version=backend.version(), evidence="measured")
    trials = _Trials(backend, seconds)
    known = {domain.name: domain.opsets for domain in catalog.domains}
    opsets = [n for n in known.get(m.DEFAULT_DOMAIN, ()) if n >= FIRST_OPSET]
    starts = ((node, n) for node in _NODES for n in (_USUAL_OPSET, FIRST_OPSET, *opsets[-1:]))
    start = next((each for each in starts if trials.runs(each[0], f'"" : {each[1]}')), None)
    if start is None:
        return runtime
    node, usual = start
    imports = f'"" : {usual}'

    def takes(opset: int) -> bool:
        # An operator may be lacking in an opset that is loaded.
        return any(trials.runs(each, f'"" : {opset}') for each in _NODES)

    first, last = (next(filter(takes, order), usual) for order in (opsets, opsets[::-1]))
    ranges = [m.OpsetRange(domain=m.DEFAULT_DOMAIN, first=first, last=last)]
    ml = (n for n in known.get(_ML, ())[::-1] if trials.runs(node, f'{imports}, "{_ML}" : {n}'))
    ranges += (m.OpsetRange(domain=_ML, last=n) for n in itertools.islice(ml, 1))
    function = _FUNCTION.format(usual, node)
    versions = range(newest_ir, _FIRST_IR - 1, -1)
    return m.Runtime(
        name="",
        version=runtime.version,
        evidence="measured",
        opsets=tuple(ranges),
        ir_version=next((n for n in versions if trials.runs(node, imports, n)), None),
        local_functions=trials.runs(
            "local.f(x)", f'{imports}, "local" : 1', _FUNCTIONS_IR, function
        ),
        folds_sizes=all(trials.takes_only_sizes(name, imports) for name in _TAKING_A_SHAPE),
    )


class _Trials:
    def __init__(self, backend: Backend, seconds: float) -> None:
        self._backend, self._seconds = backend, seconds
        self._dying: set[str] = set()

    def runs(self, node: str, imports: str, ir_version: int = _FIRST_IR, rest: str = "") -> bool:
        if node in self._dying:
            return False
        graph = f"(float[2, 3] x) => (float[2, 3] y) {{ y = {node} }} {rest}"
        try:
            return self._answers(graph, imports, ir_version)
        except Died:
            self._dying.add(node)
            return False

    def takes_only_sizes(self, operator: str, imports: str) -> bool:
        """Whether it refuses a shape that is fed, and takes one that is computed from sizes."""
        result, node = "(float[?, ?] y)", f"y = {operator}(x, shape)"
        fed = f"(float[2, 3] x, int64[2] shape) => {result} {{ {node} }}"
        computed = f"(float[2, 3] x) => {result} {{ shape = Shape(x)\n {node} }}"
        try:
            return not self._answers(fed, imports) and self._answers(computed, imports)
        except Died:
            return False

    def _answers(self, graph: str, imports: str, ir_version: int = _FIRST_IR) -> bool:
        model = parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]> g {graph}")
        feeds = {entry.name: _FEEDS[entry.name] for entry in model.graph.input}
        try:
            self._backend.run(model, feeds, self._seconds)
        except Failed:
            return False
        return True
