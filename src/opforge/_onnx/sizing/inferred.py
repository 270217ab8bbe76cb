"""What is known of each value of a model, where its own declarations may be stale."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.check.declarations import disagreement
from opforge._onnx.problems import Problem
from opforge._onnx.subgraphs import passed_to
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import (
    UNKNOWN,
    Size,
    ValueInfo,
    common_shape,
    from_type_proto,
    refined,
)
from opforge._onnx.value_types import OMITTED
from opforge._onnx.walk import Walker

_MISMATCHES = ("type-mismatch", "shape-mismatch")


class Inferred:
    """One walk, by node and by value. A node in a function has a call for each kind of caller."""

    def __init__(self, model: onnx.ModelProto, catalog: m.Catalog, *, trust_declared: bool) -> None:
        walker = Walker(catalog, model, trust_declared=trust_declared)
        self.calls: defaultdict[s.Path, list[Call]] = defaultdict(list)
        for call in walker.walk():
            for path in call.nodes:
                self.calls[path].append(call)
        self.findings, self.model = walker.findings, model
        # Outputs of the model, where their declarations add to what the walk found.
        self.results: dict[str, ValueInfo] = {}

    def outputs(self, node: s.Path) -> list[ValueInfo]:
        """What holds for every call."""
        return [
            _common(*infos) for infos in zip(*map(_results, self.calls.get(node, ())), strict=True)
        ]

    def values(self, path: s.Path, block: s.Block) -> dict[str, ValueInfo]:
        """All that a block defines. A function's inputs are left out."""
        found = {}
        if isinstance(block, onnx.GraphProto):
            found = {tensor.name: _header(tensor) for tensor in block.initializer}
            found |= self._inputs(path, block)
        for index, node in enumerate(block.node):
            found.update(zip(node.output[:], self.outputs((*path, "node", index)), strict=False))
        found |= self.results if path == ("graph",) else {}
        return {name: info for name, info in found.items() if name and info.type is not OMITTED}

    def errors(self) -> Iterator[Problem]:
        """Apart from wrong declarations. The path of a node's error leads to the node itself."""
        for problem in self.findings.problems:
            is_declaration = problem.rule in _MISMATCHES and problem.path[-2] != "initializer"
            if problem.severity == "error" and not is_declaration:
                yield problem
        for call in self.findings.calls:
            for problem in call.problems:
                is_declaration = problem.rule in _MISMATCHES and problem.path[:1] == ("output",)
                if problem.severity == "error" and not is_declaration:
                    yield from (problem._replace(path=path) for path in call.nodes)

    def _inputs(self, path: s.Path, graph: onnx.GraphProto) -> dict[str, ValueInfo]:
        found = {entry.name: from_type_proto(entry.type) for entry in graph.input}
        given = zip(
            *(call.subgraphs[name].inputs for call, name in self._holders(path)), strict=True
        )
        is_loop = any(call.name == "Loop" for call, _ in self._holders(path))
        # Only their declarations say whether a Loop's counter and condition are scalars or lists.
        counters = [entry.name for entry in graph.input[:2]] if is_loop else []
        for entry, infos in zip(graph.input, given, strict=False):
            if entry.name not in counters:
                found[entry.name] = _common(*infos)
        return found

    def _holders(self, path: s.Path) -> list[tuple[Call, str]]:
        """The calls of the node that holds a subgraph, with the name of its attribute."""
        if path[-3:-2] != ("attribute",):
            return []
        name = s.text_of(s.follow(self.model, path[:-1]).name)
        return [(call, name) for call in self.calls.get(path[:-3], ()) if name in call.subgraphs]


class Declaration(NamedTuple):
    """A `value_info` or an output, with the type that it had."""

    block: s.Path
    entry: onnx.ValueInfoProto
    type: onnx.TypeProto


def infer(model: onnx.ModelProto, catalog: m.Catalog, *, proven: bool = False) -> Inferred:
    """Declarations fill the gaps in inference. The model is left as it was.

    One that inference contradicts is ignored. It shows that the model was edited after they were
    made, so the others then give only dtypes and ranks. With `proven` they never give more.
    """
    declarations = list(_declarations(model))
    try:
        for declaration in declarations:
            declaration.entry.ClearField("type")
        alone = Inferred(model, catalog, trust_declared=False)
        pairs, adds_something = _compared(declarations, alone), False
        for (_, entry, type_), (declared, found) in zip(declarations, pairs, strict=True):
            if not disagreement(found, declared):
                entry.type.CopyFrom(type_)
                adds_something = adds_something or refined(found, declared) != found
        is_stale, inferred = any(starmap(is_outdated, pairs)), None
        if adds_something and not (proven or is_stale or _declares_first_round(alone)):
            trusting = Inferred(model, catalog, trust_declared=True)
            is_stale = any(starmap(is_outdated, _compared(declarations, trusting)))
            inferred = None if is_stale else trusting
        if inferred is None:
            inferred = Inferred(model, catalog, trust_declared=False) if adds_something else alone
    finally:
        for _, entry, type_ in declarations:
            entry.type.CopyFrom(type_)
    if not proven:
        inferred.results = dict(_with_own_sizes(inferred, is_stale))
    return inferred


def _with_own_sizes(inferred: Inferred, is_stale: bool) -> Iterator[tuple[str, ValueInfo]]:
    """Where the inputs do not decide a size of an output, its author's word for it is the best."""
    graph = inferred.model.graph
    shapes = (from_type_proto(entry.type).shape or () for entry in graph.input)
    names = frozenset[str]().union(*(dims.names(size) for shape in shapes for size in shape))
    values = inferred.values(("graph",), graph)

    def better(found: Size, declared: Size) -> Size:
        if found is not None and dims.names(found) <= names:
            return found
        is_own_name = isinstance(declared, str) and names.isdisjoint(dims.names(declared))
        return declared if is_own_name or (found is None and not is_stale) else found

    for entry in graph.output:
        found, declared = values.get(entry.name, UNKNOWN), from_type_proto(entry.type)
        if found.shape and declared.shape and not disagreement(found, declared):
            yield entry.name, ValueInfo(found.type, tuple(map(better, found.shape, declared.shape)))


def _compared(
    declarations: list[Declaration], inferred: Inferred
) -> list[tuple[ValueInfo, ValueInfo]]:
    """What was declared, and what was found."""
    values = functools.cache(lambda path: inferred.values(path, s.follow(inferred.model, path)))
    return [
        (from_type_proto(type_), values(path).get(entry.name, UNKNOWN))
        for path, entry, type_ in declarations
    ]


def _declares_first_round(inferred: Inferred) -> bool:
    """Whether a loop's body is declared with a size that may hold only in its first round."""
    for call in (call for call in inferred.findings.calls if call.subgraphs):
        for _, name, body in s.subgraphs_of(s.follow(inferred.model, call.nodes[0])):
            inputs = passed_to(call, name), call.subgraphs[name].inputs, body.input
            for first, lasting, entry in zip(*inputs, strict=False):
                shapes = first.info.shape, lasting.shape, from_type_proto(entry.type).shape
                axes = zip(*(shape or () for shape in shapes), strict=False)
                if any(kept is None and None not in (was, stated) for was, kept, stated in axes):
                    return True
    return False


def is_outdated(declared: ValueInfo, found: ValueInfo) -> bool:
    """Whether it is wrong, or has a number for a size that varies with the inputs."""
    pairs = zip(declared.shape or (), found.shape or (), strict=False)
    varies = any(isinstance(a, int) and isinstance(b, str) for a, b in pairs)
    return varies or bool(disagreement(found, declared))


def _declarations(model: onnx.ModelProto) -> Iterator[Declaration]:
    for path, block in s.all_blocks(model):
        outputs = block.output if isinstance(block, onnx.GraphProto) else ()
        for entry in (*block.value_info, *outputs):
            if entry.HasField("type"):
                type_ = onnx.TypeProto()
                type_.CopyFrom(entry.type)
                yield Declaration(path, entry, type_)


def _results(call: Call) -> Iterator[ValueInfo]:
    """A declaration of the wrong type makes an output unknown, though inference knows it."""
    pairs = zip(call.outputs, call.inferred, strict=True)
    return (inferred if output is UNKNOWN else output for output, inferred in pairs)


def _header(tensor: onnx.TensorProto) -> ValueInfo:
    return from_tensor(onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims))[0]


def _common(*infos: ValueInfo) -> ValueInfo:
    def both(a: ValueInfo, b: ValueInfo) -> ValueInfo:
        if a.type != b.type:
            return UNKNOWN
        is_same = a.shape == b.shape and repr(a.items) == repr(b.items)
        return a if is_same else ValueInfo(a.type, common_shape(a.shape, b.shape))

    return functools.reduce(both, infos)
