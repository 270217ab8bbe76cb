"""The one walk through a model: subgraphs and local functions too, with scopes, types and shapes.

Nodes that are alike share one Call, so that work is done once for all of them. A local function is
walked once for each way in which it is called.
"""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.limits import NESTING
from opforge._base.phrases import code
from opforge._catalog.selection import operators_by_name
from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Subgraph, Values, fitted
from opforge._onnx.facts import Facts
from opforge._onnx.inference import nodes
from opforge._onnx.interfaces import Findings, Interface
from opforge._onnx.problems import Mismatch, Problem
from opforge._onnx.scopes import Scope
from opforge._onnx.settings import Attributes
from opforge._onnx.subgraphs import branch_taken, passed_to
from opforge._onnx.value_info import UNKNOWN, ValueInfo, common_shape

# Past this, and past NESTING calls deep, a function is walked once more with nothing known.
_WAYS_TO_CALL = 256
# Side walks nest, as loops and bodies do. One node of the model gets at most this many.
_SIDE_WALKS = 64


class _Frame(NamedTuple):
    """`arguments` are the attributes of the `function` being walked; None where they are unknown.

    In a branch that is `never_taken`, sizes need not fit: exporters guard nodes in that way.
    """

    opsets: Mapping[str, int]
    function: onnx.FunctionProto | None = None
    arguments: Attributes | None = None
    outer: Scope | None = None
    depth: int = 0
    never_taken: bool = False


class Walker:
    """Walk what you need, then read `findings`. One walker serves one model.

    A declared size counts only where none is inferred. Without `trust_declared` it never does,
    except for an input of the main graph, so nothing that is found rests on a stale `value_info`.
    """

    def __init__(self, catalog: m.Catalog, root: s.Root, *, trust_declared: bool = True) -> None:
        self._root = root
        self._trust_declared = trust_declared
        self._ir_version = root.ir_version if isinstance(root, onnx.ModelProto) else 0
        self._newest = {n: d.opsets[-1] for d in catalog.domains if d.opsets for n in d.names}
        self._operators = operators_by_name(catalog)
        self._functions = {s.function_key(f): (path, f) for path, f in s.functions_of(root)}
        self._open: set[s.Path] = set()
        self.facts = Facts()
        self._side_walks: list[None] | None = None
        self._start()

    def _start(self) -> None:
        self.findings = Findings()
        self._alike: dict[object, Call] = {}
        self._fingerprints = settings.Fingerprints(self.findings)
        self._ways: Counter[s.Path] = Counter()
        self._unsure: list[tuple[onnx.FunctionProto, s.Path]] = []
        self._walked_blindly: set[s.Path] = set()

    def walk(self, *, uncalled: bool = True) -> list[Call]:
        """With `uncalled`, also the functions that nothing calls."""
        root = self._root
        # A graph by itself imports nothing, and is taken to mean the newest opsets.
        opsets = self._newest if isinstance(root, onnx.GraphProto) else s.imports_of(root)
        for path, graph in s.graphs_of(root):
            self._graph(graph, path, _Frame(opsets), ())
        # Callers usually follow what they call, and walking them first tells more about it.
        for path, function in reversed(list(s.functions_of(root))):
            if uncalled and not self._ways[path]:
                self._blindly(function, path)
        while self._unsure:
            self._blindly(*self._unsure.pop())
        self.facts.apply(self.findings.calls)
        return self.findings.calls

    def walk_side_graphs(self) -> None:
        """Those of `structure.side_graphs_of`. Nothing is known of the names from around them."""
        root = self._root
        owners = [] if isinstance(root, onnx.GraphProto) else [((), root), *s.functions_of(root)]
        for start, owner in owners:
            for path, graph in s.side_graphs_of(owner):
                self._graph(graph, (*start, *path), _Frame(s.imports_of(owner)), ())

    def walk_body(
        self,
        body: onnx.FunctionProto,
        inputs: Values,
        attributes: Attributes | None,
        opsets: Mapping[str, int] | None = None,
    ) -> Values:
        """The results of a function for one call. `attributes` is None where they are unknown."""
        arguments = None if attributes is None else settings.with_defaults(body, attributes)
        frame = _Frame(s.imports_of(body) if opsets is None else opsets, body, arguments)
        return self._function(body, (), frame, inputs)

    def _blindly(self, function: onnx.FunctionProto, path: s.Path) -> None:
        if path not in self._walked_blindly:
            self._walked_blindly.add(path)
            unknown = (UNKNOWN,) * len(function.input)
            self._function(function, path, _Frame(s.imports_of(function), function), unknown)

    def _graph(
        self, graph: onnx.GraphProto, path: s.Path, frame: _Frame, given: Values
    ) -> Subgraph:
        scope = Scope(graph, frame.outer)
        interface = Interface(
            graph, path, scope, self.findings, trust_declared=self._trust_declared
        )
        inputs = interface.open_graph(graph, given, self._ir_version)
        self._nodes(graph, path, frame, scope, interface.declared)
        return Subgraph(inputs, interface.close([entry.name for entry in graph.output]))

    def _function(
        self, function: onnx.FunctionProto, path: s.Path, frame: _Frame, given: Values
    ) -> Values:
        self._ways[path] += 1
        self._open.add(path)
        scope = Scope(function, None)
        interface = Interface(
            function, path, scope, self.findings, trust_declared=self._trust_declared
        )
        interface.open_function(function, given)
        self._nodes(function, path, frame, scope, interface.declared)
        self._open.discard(path)
        return interface.close(function.output, is_function=True)

    def _nodes(
        self,
        block: s.Block,
        path: s.Path,
        frame: _Frame,
        scope: Scope,
        declared: dict[str, ValueInfo],
    ) -> None:
        """The loop that every node goes through, so it avoids calls where it can."""
        values, alike, problems = scope.values, self._alike, self.findings.problems
        fingerprint, is_nested = self._fingerprints.of, bool(scope.outer)
        setting = repr((frame.opsets, frame.never_taken))
        labels = set()
        for index, node in enumerate(block.node):
            here = (*path, "node", index)
            try:
                # Slices read a repeated field several times faster than its iterator does.
                inputs = tuple([values[name] for name in node.input[:]])
            except KeyError:
                inputs = self._look_up(node, here, scope)
            names = node.output[:]
            stated = tuple([declared.get(name, UNKNOWN) for name in names])
            given = node.attribute[:]
            marks = fingerprint(given, here, frame.function, frame.arguments) if given else ()
            key = (node.op_type, node.domain, node.overload, setting, inputs, stated, marks)
            if (call := alike.get(key)) is None:
                call = self._call(node, here, frame, scope, inputs, stated)
                if marks is not None:
                    alike[key] = call
            call.nodes.append(here)
            for name, info in zip(names, call.outputs, strict=True):
                if (name in values or (is_nested and scope.find(name))) and name:
                    position = len(names) - 1 - names[::-1].index(name)
                    problems.append(scope.defined_again(name, (*here, "output", position)))
                    info = UNKNOWN
                values[name] = info
            if label := node.name:
                if label in labels:
                    message = f"another node is already named {code(label)}"
                    problems.append(Problem((*here, "name"), "duplicate-name", message))
                labels.add(label)

    def _look_up(self, node: onnx.NodeProto, path: s.Path, scope: Scope) -> Values:
        inputs = []
        for position, name in enumerate(node.input[:]):
            if (info := scope.find(name)) is None:
                problem = scope.undefined_input(name, (*path, "input", position))
                self.findings.problems.append(problem)
            inputs.append(info or UNKNOWN)
        return tuple(inputs)

    def _call(
        self,
        node: onnx.NodeProto,
        path: s.Path,
        frame: _Frame,
        scope: Scope,
        inputs: Values,
        declared: Values,
    ) -> Call:
        domain, name = s.domain_name(node.domain), s.text_of(node.op_type)
        opset, operator = frame.opsets.get(domain), self._operators.get((domain, name))
        function_path, function = self._functions.get((domain, name, node.overload), ((), None))
        attributes, unset = settings.resolved(node, frame.arguments)
        call = Call(
            domain=domain,
            name=name,
            opset=opset,
            operator=operator,
            revision=operator.at(opset) if operator and opset is not None else None,
            function=function,
            attributes=attributes,
            unset=unset,
            inputs=self.facts.simplified(inputs),
            declared=declared,
        )
        self.findings.calls.append(call)
        for steps, attribute, graph in s.subgraphs_of(node):
            never_taken = frame.never_taken or branch_taken(call) not in (None, attribute)
            inner = frame._replace(outer=scope, depth=frame.depth + 1, never_taken=never_taken)
            given = self._lasting_inputs(call, attribute, graph, inner)
            call.subgraphs[attribute] = self._graph(graph, (*path, *steps), inner, given)
        nodes.verify_and_infer(call, self.follow_body)
        if function is not None:
            returned = self._enter(function, function_path, call, frame)
            call.inferred = fitted((*returned, *call.inferred[len(returned) :]), len(declared))
        # Branches and loop bodies need not run, and a training graph runs apart from the model.
        if len(path) == 3 and path[0] == "graph" and call.is_sound:
            self.facts.learn(call)
        call.inferred = self.facts.simplified(call.inferred)
        nodes.conclude(call)
        if frame.never_taken:
            call.problems = [p for p in call.problems if p.rule != "shape-mismatch"]
        return call

    def _enter(
        self, function: onnx.FunctionProto, path: s.Path, call: Call, frame: _Frame
    ) -> Values:
        if path in self._open:
            return ()
        if frame.depth >= NESTING or self._ways[path] >= _WAYS_TO_CALL:
            self._unsure.append((function, path))
            return ()
        arguments = settings.with_defaults(function, settings.given_by(call))
        opsets, depth = s.imports_of(function), frame.depth + 1
        inner = _Frame(opsets, function, arguments, None, depth, frame.never_taken)
        return self._function(function, path, inner, call.inputs)

    def _aside(self) -> "Walker | None":
        """A walker whose findings do not count. None once the node has had its share of them."""
        so_far = [] if self._side_walks is None else self._side_walks
        if len(so_far) >= _SIDE_WALKS:
            return None
        so_far.append(None)
        walker = copy.copy(self)
        walker._side_walks, walker._open = so_far, set(self._open)
        walker._start()
        return walker

    def _lasting_inputs(
        self, call: Call, name: str, graph: onnx.GraphProto, frame: _Frame
    ) -> Values:
        """What holds of a subgraph's inputs in every round. A carried value may change shape."""
        passed = passed_to(call, name)
        inputs = tuple(entry.info for entry in passed)
        carriers = {i: p.carried_by for i, p in enumerate(passed) if p.carried_by is not None}
        while any(inputs[index].shape is not None for index in carriers):
            walker = self._aside()
            outputs = walker._graph(graph, (), frame, inputs).outputs if walker else ()
            outputs = fitted(outputs, max(carriers.values()) + 1)
            widened = tuple(
                ValueInfo(info.type, common_shape(info.shape, outputs[carriers[index]].shape))
                if index in carriers
                else info
                for index, info in enumerate(inputs)
            )
            if widened == inputs:
                break
            inputs = widened
        return inputs

    def follow_body(self, body: onnx.FunctionProto, call: Call) -> Values:
        """The results of an operator's body for a call. Raises Mismatch."""
        walker = self._aside()
        if walker is None:
            return ()
        walker._functions = {}
        results = walker.walk_body(body, call.inputs, settings.given_by(call))
        for inner in walker.findings.calls:
            for problem in inner.problems:
                if problem.rule == "shape-mismatch":
                    raise Mismatch(f"in its body, {problem.message}")
        return results


def find_calls(root: s.Root, catalog: m.Catalog) -> list[Call]:
    return Walker(catalog, root).walk()
