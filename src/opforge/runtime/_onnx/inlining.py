"""A whole model as something to call."""

import functools
import itertools
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from opforge import model as m
from opforge._base.diagnostics import OpforgeError, suggest
from opforge._base.phrases import code, listed
from opforge._onnx.calls import Call, Values
from opforge._onnx.check.declarations import disagreement
from opforge._onnx.io.reading import read_whole
from opforge._onnx.io.references import Tensors, is_external
from opforge._onnx.io.weights import Extent, Weights
from opforge._onnx.rules import rule_for
from opforge._onnx.structure import (
    all_blocks,
    all_nodes,
    graph_domain,
    imports_of,
    tensor_type_in,
)
from opforge._onnx.tensors import MOST_INTEGERS, from_tensor
from opforge._onnx.value_info import Size, ValueInfo, from_type_proto, refined, without_sizes
from opforge._readers.onnx.installed import installed_catalog
from opforge.runtime._attributes import shown
from opforge.runtime._onnx import calls, foreign_graphs, inference, literals, nodes
from opforge.runtime._onnx.definitions import has_disputed_node, imported_definitions
from opforge.runtime._onnx.library import Library, callees_first
from opforge.runtime._onnx.protos import InlinedCall
from opforge.runtime._onnx.scope import CURRENT, Root, Scope
from opforge.runtime._onnx.values import Value, eager_value, info_of, is_value
from opforge.runtime._schema import CallError

ModelSource = onnx.ModelProto | str | os.PathLike[str]


class Inlined:
    """Call it with the model's inputs, by name or in order. It gives a dict of the outputs."""

    def __init__(self, root: Root, source: ModelSource) -> None:
        self._root = root
        self._mapped = functools.cache(_mapped)
        try:
            self._take(*_loaded(source))
        except OpforgeError as error:
            raise CallError(str(error)) from None

    def _take(self, model: onnx.ModelProto, weights: Weights) -> None:
        graph = model.graph
        self._name = graph.name or "model"
        if graph.sparse_initializer:
            raise self._error("it has sparse initializers, which cannot be inlined")
        self._declared = {entry.name: from_type_proto(entry.type) for entry in graph.input}
        self._outputs = [(entry.name, from_type_proto(entry.type)) for entry in graph.output]
        _forget_sizes(model)
        self._weights = {tensor.name: self._weight(tensor, weights) for tensor in graph.initializer}
        self._imports = [
            onnx.helper.make_opsetid(graph_domain(d), n) for d, n in imports_of(model).items()
        ]
        self._nodes, self._functions = graph.node, callees_first(model.functions)
        used = set()
        for block in (graph.node, *(function.node for function in model.functions)):
            self._root.has_disputed_size |= has_disputed_node(block)
            for node in all_nodes(block):
                node.domain = graph_domain(node.domain)
                used.add((node.domain, node.op_type))
        local = {(function.domain, function.name) for function in model.functions}
        self._others = sorted(key for key in used - local if key[0])
        # Only the main graph's weights can stay in their file until the model is saved.
        staying = {id(tensor): tensor for tensor in graph.initializer}
        for tensor in Tensors(model).external() if weights.folder else ():
            if id(tensor) not in staying:
                weights.embed(tensor)

    def _error(self, problem: str) -> CallError:
        return CallError(f"model `{self._name}`: {problem}")

    def _weight(self, tensor: onnx.TensorProto, weights: Weights) -> Value:
        """Stored once, however often the model is inlined or called."""
        root = self._root
        if is_external(tensor):
            if weights.folder is None:
                raise self._error("its weights are in another file; give the model's path instead")
            if (from_tensor(tensor)[0].count or 0) <= MOST_INTEGERS:
                weights.embed(tensor)
        earlier = root.made.setdefault(("inlined", weights.folder, tensor.name), [])
        value: Value | None = next((value for other, value in earlier if other == tensor), None)
        if value is None:
            data: ir.TensorProtocol
            if extent := weights.extent(tensor):
                data = _lazy(tensor, extent, self._mapped(extent.path))
            else:
                data = ir.serde.deserialize_tensor(tensor)
            info = from_tensor(tensor)[0]
            with root.lock:
                value = root.add_initializer(
                    root.names.unique(root.prefix() + tensor.name), info, data
                )
            earlier.append((tensor, value))
        return value

    def __call__(self, /, *in_order: Any, **by_name: Any) -> dict[str, Any]:
        scope = CURRENT.get().scope
        if scope is None or scope.root is not self._root:
            raise self._error(f"call it inside `with` of graph `{self._root.graph.name}`")
        given = self._by_name(in_order, by_name)
        values = self._weights | {name: self._input(scope, name, given[name]) for name in given}
        inputs = tuple(
            refined(info_of(value), without_sizes(self._declared.get(name, ValueInfo())))
            for name, value in values.items()
        )
        body = onnx.FunctionProto(
            input=values,
            node=self._nodes,
            output=[name for name, _ in self._outputs],
            opset_import=self._imports,
        )
        found, walked = inference.walked([body, *self._functions], inputs, {})
        misfits = [p for p in inference.errors(walked) if p.rule == "shape-mismatch"]
        if misfits and not scope.never_taken:
            raise self._error(inference.problem_text(misfits[0]))
        declared = self._declared_outputs({name: info_of(values[name]) for name in given}, walked)
        with self._root.lock:
            self._root.opsets.suggest(self._imports)
            self._bring_bodies()
            outputs = tuple(map(refined, found, declared))
            label, results = nodes.named_results(scope, self._name, None, outputs)
            node = InlinedCall("", self._name, values.values(), outputs=results, name=label)
            node.expand = functools.partial(self._expand, body, inputs, f"{label}/")
            scope.graph.append(node)
        return dict(zip(body.output, results, strict=True))

    def _declared_outputs(
        self, given: Mapping[str, ValueInfo], walked: list[Call]
    ) -> list[ValueInfo]:
        """An exporter may declare the sizes of its one sample, so they are the last resort.

        They count only for operators outside the standard, and inputs that are as declared.
        After a disputed size they are what onnx infers, which a run contradicts.
        """
        pairs = [
            pair
            for name, info in given.items()
            for pair in itertools.zip_longest(self._declared[name].shape or (), info.shape or ())
        ]
        is_resized = any(isinstance(own, int) and own != size for own, size in pairs)
        if not self._others or is_resized or any(map(_is_disputed, walked)):
            return [without_sizes(info) for _, info in self._outputs]
        # The model's names for sizes mean nothing here, and could differ from call to call.
        sizes: dict[Size, Size] = {own: size for own, size in pairs if isinstance(own, str)}
        return [_renamed(info, sizes) for _, info in self._outputs]

    def _bring_bodies(self) -> None:
        """A team's operator gets its body, as it does when it is called from its package."""
        versions = {entry.domain: entry.version for entry in self._imports}
        for domain, name in self._others:
            found = imported_definitions(domain, name, versions.get(domain, 1))
            if len(found) == 1:
                self._root.has_disputed_size |= found[0].has_disputed_body
                self._root.opsets.require(found[0], versions.get(domain, 1))
                for body in found[0].functions[:1]:
                    self._root.opsets.note_inputs(body, ())

    def _by_name(self, in_order: tuple[Any, ...], by_name: dict[str, Any]) -> dict[str, Any]:
        required = [name for name in self._declared if name not in self._weights]
        has = f"its inputs are {listed(map(code, required)) if required else 'none'}"
        if len(in_order) > len(required):
            raise self._error(f"got {len(in_order)} inputs; {has}")
        given = dict(zip(required, in_order, strict=False))
        for name in by_name:
            if name in given:
                raise self._error(f"the input {code(name)} is given twice")
            if name not in self._declared:
                raise self._error(
                    f"it has no input {code(name)}; {suggest(name, self._declared) or has}"
                )
        given |= by_name
        if missing := [name for name in required if name not in given]:
            raise self._error(f"{listed(map(code, missing))} must be given; {has}")
        return given

    def _input(self, scope: Scope, name: str, given: Any) -> Any:
        declared = self._declared[name]
        try:
            if declared.dtype:
                given = calls.in_dtype(given, declared.dtype)
            elif not is_value(given):
                given = _as_value(given, declared.type)
            value = nodes.in_scope(scope, given)
        except literals.Unsuitable as problem:
            raise self._error(f"the input {code(name)} {problem}") from None
        if conflict := disagreement(info_of(value), declared):
            raise self._error(f"the input {code(name)} is {conflict[1]}, but must be {conflict[2]}")
        return value

    def _check_kernels(self, versions: Mapping[str, int]) -> None:
        """Nothing is known of what an operator outside the standard means in another opset."""
        local = {(function.domain, function.name) for function in self._functions}
        moved = {e.domain: e.version for e in self._imports if versions[e.domain] != e.version}
        for block in (self._nodes, *(function.node for function in self._functions)):
            for node in all_nodes(block) if moved.keys() - {""} else ():
                is_known = (node.domain, node.op_type) in local or node.domain not in moved
                if not is_known and installed_catalog().domain(node.domain) is None:
                    raise self._error(
                        f"it uses {code(node.op_type)} of opset {moved[node.domain]} of "
                        f"{node.domain}, but this graph has opset {versions[node.domain]}"
                    )

    def _expand(
        self, body: onnx.FunctionProto, inputs: Values, prefix: str, library: Library
    ) -> ir.Graph:
        self._check_kernels(library.versions)
        what = f"model `{self._name}`"
        names: dict[tuple[str, str, str], str] = {}
        functions = []
        for original in self._functions:
            function = library.moved(what, original)
            function.overload = ""
            _rename_calls(function, names)
            names[original.domain, original.name, original.overload] = library.add(function)
            functions.append(function)
        moved = library.moved(what, body, inputs)
        _rename_calls(moved, names)
        graph = foreign_graphs.typed_graph([moved, *functions], inputs)
        for node in graph.all_nodes():
            node.name = prefix + (node.name or node.op_type)
            for value in node.outputs:
                value.name = value.name and prefix + value.name
        return graph


def _is_disputed(call: Call) -> bool:
    has_gap = any(None in (info.shape or ()) for info in call.outputs)
    return has_gap and rule_for(call.domain, call.name).is_disputed


def _loaded(source: ModelSource) -> tuple[onnx.ModelProto, Weights]:
    """A model of our own. Its file may be gone by the time that it is written."""
    if isinstance(source, onnx.ModelProto):
        model = onnx.ModelProto()
        model.CopyFrom(source)
        return model, Weights(model.graph.name, None)
    if not isinstance(source, str | os.PathLike):
        raise CallError(f"`inline` takes a ModelProto or a path, not {shown(source)}")
    path = Path(source).absolute()
    # A missing file raises what it raises everywhere in Python.
    path.stat()
    whole = read_whole(str(path), lazy=False)
    if not whole.model.graph.output:
        raise CallError(f"{source} is not an ONNX model: it has no outputs")
    return whole.model, whole.weights


def _forget_sizes(model: onnx.ModelProto) -> None:
    """Those that subgraphs and functions declare hold only for the model's own inputs."""
    for _, block in all_blocks(model):
        ports = (*block.input, *block.output) if isinstance(block, onnx.GraphProto) else ()
        for shaped in filter(None, (tensor_type_in(e.type) for e in (*ports, *block.value_info))):
            for size in shaped.shape.dim:
                size.Clear()


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _lazy(tensor: onnx.TensorProto, extent: Extent, file: mmap.mmap) -> ir.LazyTensor:
    """The mapping keeps the data as it is now, even if saving then replaces its file."""

    def load() -> ir.TensorProtocol:
        data = file[extent.offset : extent.offset + extent.length]
        return ir.serde.deserialize_tensor(
            onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=data)
        )

    return ir.LazyTensor(load, ir.DataType(tensor.data_type), ir.Shape(tensor.dims))


def _as_value(data: Any, type_: m.Type | None) -> Any:
    match type_:
        case m.TensorType(str(dtype)):
            return eager_value(type_, literals.convert(literals.read(data), dtype))
        case m.SequenceType(element) if isinstance(data, list | tuple):
            return eager_value(type_, [d if is_value(d) else _as_value(d, element) for d in data])
        case m.OptionalType(element):
            return eager_value(type_, None if data is None else _as_value(data, element))
    raise literals.Unsuitable(f"must be a value of the graph, not {shown(data)}")


def _renamed(info: ValueInfo, sizes: Mapping[Size, Size]) -> ValueInfo:
    shape = info.shape and tuple(s if isinstance(s, int) else sizes.get(s) for s in info.shape)
    return ValueInfo(info.type, shape)


def _rename_calls(function: onnx.FunctionProto, names: Mapping[tuple[str, str, str], str]) -> None:
    for node in all_nodes(function.node) if names else ():
        if name := names.get((node.domain, node.op_type, node.overload)):
            node.op_type = name
            node.ClearField("overload")
