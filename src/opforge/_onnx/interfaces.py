"""What a graph or function starts with and ends with: inputs, initializers and outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Values
from opforge._onnx.check.declarations import disagreement
from opforge._onnx.problems import Problem
from opforge._onnx.scopes import Scope
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import (
    ABSENT,
    UNKNOWN,
    ValueInfo,
    as_stored,
    from_type_proto,
    refined,
    shape_text,
    without_sizes,
)
from opforge._onnx.value_types import OMITTED, tensor_type

_PLACES = {
    "input": "as an input",
    "initializer": "as an initializer",
    "output": "as an output",
    "value_info": "where it was first declared",
    "argument": "where the function is called",
}


@dataclass
class Findings:
    """What a walk has found. `problems` are those of no one call, with paths from the root.

    `first_uses` has the first place at which each type is stated.
    """

    calls: list[Call] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    first_uses: dict[m.Type | None, s.Path] = field(default_factory=dict)
    external_tensors: dict[s.Path, onnx.TensorProto] = field(default_factory=dict)

    def tensor(self, tensor: onnx.TensorProto, path: s.Path) -> ValueInfo:
        info, misfit = from_tensor(tensor)
        self.first_uses.setdefault(info.type, path)
        if misfit:
            subject = code(tensor.name) if tensor.name else "this tensor"
            self.problems.append(Problem(path, "tensor-data", f"{subject} {misfit}"))
        elif tensor.data_location == tensor.EXTERNAL:
            self.external_tensors[path] = tensor
        return info

    def sparse(self, sparse: onnx.SparseTensorProto, path: s.Path) -> None:
        self.first_uses.setdefault(tensor_type(sparse.values.data_type), path)
        values = self.tensor(sparse.values, (*path, "values")).shape
        if values is None or not sparse.HasField("indices"):
            return
        places = self.tensor(sparse.indices, (*path, "indices")).shape
        if places is not None and places not in (values, (*values, len(sparse.dims))):
            shapes = f"values of shape {shape_text(values)}, but indices of {shape_text(places)}"
            message = f"{code(sparse.values.name)} has {shapes}"
            self.problems.append(Problem(path, "tensor-data", message))


class Interface:
    """Opens a block's scope, and closes it. `declared` is what the block states of its values.

    Without `trust_declared` that has no sizes, except those of the main graph's inputs.
    """

    def __init__(
        self,
        block: s.Block,
        path: s.Path,
        scope: Scope,
        findings: Findings,
        *,
        trust_declared: bool = True,
    ) -> None:
        self._trust_declared = trust_declared
        self.declared: dict[str, ValueInfo] = {}
        self._path, self._scope, self._findings = path, scope, findings
        # The field in which each name was first given a type.
        self._stated_in: dict[str, str] = {}
        self._unstated = "initializer" if isinstance(block, onnx.GraphProto) else "argument"

    def open_graph(self, graph: onnx.GraphProto, passed: Values, ir_version: int) -> Values:
        """Gives what is known of the graph's inputs."""
        for index, entry in enumerate(graph.input):
            given = passed[index] if index < len(passed) else UNKNOWN
            self._define(entry.name, given, "input", index)
        self._state(graph.input, "input")
        self._initializers(graph, ir_version)
        self._state(graph.output, "output")
        self._state(graph.value_info, "value_info")
        self._settle()
        return tuple(self._scope.values[entry.name] for entry in graph.input)

    def open_function(self, function: onnx.FunctionProto, passed: Values) -> None:
        for index, name in enumerate(function.input):
            self._define(name, passed[index] if index < len(passed) else ABSENT, "input", index)
        self._state(function.value_info, "value_info")
        self._settle()

    def close(self, outputs: Sequence[str], *, is_function: bool = False) -> Values:
        results = []
        seen = set()
        for index, name in enumerate(outputs):
            here, info = (*self._path, "output", index), self._scope.values.get(name)
            if info is None or not name:
                self._findings.problems.append(self._scope.undefined_output(name, here))
                info = self.declared.get(name, UNKNOWN)
            elif is_function and name in seen:
                message = f"{code(name)} is already an output of this function"
                hint = "pass it through an `Identity` node to return it twice"
                self._findings.problems.append(Problem(here, "duplicate-name", message, hint))
            seen.add(name)
            results.append(UNKNOWN if info.type is OMITTED else info)
        return tuple(results)

    def _define(self, name: str, info: ValueInfo, field: str, index: int) -> None:
        scope = self._scope
        if name and name in scope.values:
            self._findings.problems.append(scope.defined_again(name, (*self._path, field, index)))
        elif name and scope.outer and scope.find(name):
            self._findings.problems.append(scope.shadowed(name, (*self._path, field, index)))
        if name:
            scope.values[name] = info

    def _initializers(self, graph: onnx.GraphProto, ir_version: int) -> None:
        inputs = set(self._scope.values) - {""}
        for index, tensor in enumerate(graph.initializer):
            name = tensor.name
            info = as_stored(self._findings.tensor(tensor, (*self._path, "initializer", index)))
            if name not in inputs:
                self._define(name, info, "initializer", index)
                continue
            inputs.remove(name)
            self._compare(name, info, "initializer", index)
            # From IR version 4 on it is only a default, which a caller may replace.
            constant = 0 < ir_version < 4 and not self._scope.outer
            self._scope.values[name] = info if constant else ValueInfo(info.type)
        for index, sparse in enumerate(graph.sparse_initializer):
            if sparse.values.name not in inputs:
                # Runtimes make it dense, and onnx's inference keeps it sparse.
                self._define(sparse.values.name, UNKNOWN, "sparse_initializer", index)
            self._findings.sparse(sparse, (*self._path, "sparse_initializer", index))

    def _state(self, entries: Iterable[onnx.ValueInfoProto], field: str) -> None:
        declared, first_uses = self.declared, self._findings.first_uses
        values = self._scope.values
        has_sizes = self._trust_declared or (field == "input" and not self._scope.outer)
        for index, entry in enumerate(entries):
            name, info = entry.name, from_type_proto(entry.type)
            if not has_sizes:
                info = without_sizes(info)
            if info.type not in first_uses:
                first_uses[info.type] = (*self._path, field, index)
            if name in declared or (name in values and field != "input"):
                info = self._compare(name, info, field, index)
            else:
                self._stated_in[name] = field
            declared[name] = info

    def _compare(self, name: str, info: ValueInfo, field: str, index: int) -> ValueInfo:
        """One name may be an input, an initializer and an output, and have a `value_info` too."""
        earlier = self.declared.get(name) or self._scope.values[name]
        if earlier.type is not OMITTED and (conflict := disagreement(info, earlier)):
            rule, now, was = conflict
            place = _PLACES[self._stated_in.get(name, self._unstated)]
            message = f"{code(name)} is {now} here, but {was} {place}"
            here, is_stale = (*self._path, field, index), field != "initializer"
            self._findings.problems.append(Problem(here, rule, message, is_stale=is_stale))
        return refined(earlier, info)

    def _settle(self) -> None:
        values = self._scope.values
        for name in values.keys() & self.declared.keys():
            if values[name].type is not OMITTED:
                values[name] = refined(values[name], self.declared[name])
        self.declared[""] = ABSENT
