"""Replaces size arithmetic with constants, and an If with the branch that it takes."""

from collections import Counter
from typing import Any

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.graph import Editor, Owner, remove_named
from opforge._onnx.rewrite.local_functions import remove_uncalled
from opforge._onnx.sizing.inferred import Inferred
from opforge._onnx.subgraphs import branch_taken
from opforge._onnx.tensors import to_tensor


def fold(model: onnx.ModelProto, inferred: Inferred) -> None:
    """Then drops the nodes, initializers and functions that have lost their last use."""
    called = {s.function_key(call.function) for call in inferred.findings.calls if call.function}
    never_called = {s.function_key(function) for function in model.functions} - called
    owners: list[tuple[s.Path, Owner]] = [((), model), *s.functions_of(model)]
    for start, owner in owners:
        folder = _Folder(owner, inferred)
        # Inner blocks go first, since a branch is copied with all that it holds.
        for path, block in reversed(list(s.blocks_in(owner))):
            folder.fold((*start, *path), block)
        folder.sweep()
    remove_uncalled(model, never_called)


class _Folder:
    def __init__(self, owner: Owner, inferred: Inferred) -> None:
        self._editor, self._inferred, self._model = Editor(owner), inferred, inferred.model
        self._used = set(self._editor.uses)
        self._fresh = self._editor.value_names.unique
        blocks = [block for _, block in s.blocks_in(owner)]
        self._definitions = Counter(name for block in blocks for name in _defined(block))
        self._labels = Counter(node.name for block in blocks for node in block.node)

    def fold(self, path: s.Path, block: s.Block) -> None:
        graph = block if isinstance(block, onnx.GraphProto) else None
        results = {entry.name for entry in graph.output} if graph else set()
        nodes, order = block.node[:], list[onnx.NodeProto]()
        for index, node in enumerate(nodes):
            here = (*path, "node", index)
            if (branch := self._branch(node, here)) is not None:
                made = self._inlined(node, branch, block)
            elif (tensors := self._constants(node, here)) is not None:
                made = [
                    new
                    for tensor in tensors
                    for new in self._hold(None if tensor.name in results else graph, tensor)
                ]
            else:
                order.append(node)
                continue
            for new in made:
                block.node.append(new)
                order.append(block.node[-1])
        # Sorting moves no node to other memory, so the comments of a text still find theirs.
        ranks = {id(node): rank for rank, node in enumerate(order)}
        if len(order) != len(nodes) or len(block.node) != len(nodes):
            block.node.sort(key=lambda node: ranks.get(id(node), len(order)))
            del block.node[len(order) :]

    def sweep(self) -> None:
        """A node that goes takes its subgraphs along, which may leave more unused."""
        editor, count = self._editor, -1
        while count != (count := editor.uses.total()):
            editor.remove_unused(self._used, lambda node: True)
            editor.changed()

    def _constants(self, node: onnx.NodeProto, path: s.Path) -> list[onnx.TensorProto] | None:
        calls, outputs = self._inferred.calls.get(path), self._inferred.outputs(path)
        if not calls or node.op_type == "Constant" or not all(call.is_sound for call in calls):
            return None
        tensors = []
        for name, info in zip(node.output, outputs, strict=True):
            if name:
                if not isinstance(name, str) or (tensor := to_tensor(info)) is None:
                    return None
                tensors.append(
                    onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), name)
                )
        return tensors or None

    def _hold(
        self, graph: onnx.GraphProto | None, tensor: onnx.TensorProto
    ) -> list[onnx.NodeProto]:
        self._used.add(tensor.name)
        # Before IR version 4, an initializer would have to be an input too.
        if graph is not None and self._model.ir_version >= 4:
            graph.initializer.append(tensor)
            return []
        opset = s.imports_of(self._model).get(m.DEFAULT_DOMAIN, s.USUAL_OPSET)
        self._editor.add_imports({m.DEFAULT_DOMAIN: opset})
        return self._editor.constant_nodes(tensor, tensor.name)

    def _branch(self, node: onnx.NodeProto, path: s.Path) -> onnx.GraphProto | None:
        calls = self._inferred.calls.get(path, ())
        taken = {branch_taken(call) if call.is_sound else None for call in calls}
        graphs = (graph for _, name, graph in s.subgraphs_of(node) if taken == {name})
        branch = next((graph for graph in graphs if not graph.sparse_initializer), None)
        if branch is None:
            return None
        # protobuf gives bytes for a name that is not UTF-8, and cannot write one.
        names = [*node.output, *s.names_used_by([node]), *_defined_within(branch)]
        names += (inner.name for inner in branch.node)
        return branch if all(isinstance(name, str) for name in names) else None

    def _inlined(
        self, node: onnx.NodeProto, branch: onnx.GraphProto, block: s.Block
    ) -> list[onnx.NodeProto]:
        """The branch's nodes, under names that the rest of the model does not have."""
        own = sorted(_defined_within(branch) - s.free_names(branch))
        names = {name: self._fresh(name) for name in own if self._definitions[name] > 1}
        computed = {name for inner in branch.node for name in inner.output}
        passed_on = []
        for entry, output in zip(branch.output, node.output, strict=True):
            if output and entry.name in computed:
                names[entry.name] = output
                computed.remove(entry.name)
            elif output:
                passed_on.append((entry.name, output))
        self._used.update(name for inner in branch.node for name in inner.input)
        self._used.update(_defined(branch), names.values())
        remove_named(branch.value_info, {entry.name for entry in branch.output})
        _rename(branch, names)
        graph = block if isinstance(block, onnx.GraphProto) else None
        if graph is not None:
            graph.value_info.extend(branch.value_info)
            graph.quantization_annotation.extend(branch.quantization_annotation)
        made = [new for tensor in branch.initializer for new in self._hold(graph, tensor)]
        for inner in branch.node:
            if inner.name and self._labels[inner.name] > 1:
                inner.name = self._editor.node_names.unique(inner.name)
        copies = (onnx.helper.make_node("Identity", [names.get(a, a)], [b]) for a, b in passed_on)
        return [*made, *branch.node, *copies]


def _defined(block: s.Block) -> list[str]:
    names = [name for node in block.node for name in node.output[:] if name]
    if isinstance(block, onnx.FunctionProto):
        return [*names, *block.input]
    parts: list[Any] = [*block.input, *block.initializer]
    return [*names, *{part.name for part in parts}]


def _defined_within(branch: onnx.GraphProto) -> set[str]:
    nested = (graph for node in s.all_nodes(branch.node) for *_, graph in s.subgraphs_of(node))
    return {name for graph in (branch, *nested) for name in _defined(graph)}


def _rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    parts: list[Any] = [*graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        if part.name in names:
            part.name = names[part.name]
    for node in graph.node:
        for listed in (node.input, node.output):
            for position, name in enumerate(listed):
                if name in names:
                    listed[position] = names[name]
        for *_, inner in s.subgraphs_of(node):
            _rename(inner, names)
