"""Puts rewrites in the place of their nodes, and takes out what only those nodes read."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.inference.folding import is_foldable
from opforge._onnx.rewrite.fragment import LOCAL, Rewrite, hint_of

_Owner = onnx.ModelProto | onnx.FunctionProto
# Before this opset, a Constant holds only floats.
_CONSTANTS_OF_ANY_DTYPE = 9


def _blocks(owner: _Owner) -> Iterator[s.Block]:
    """Every graph that shares its names with the main graph, or with a function."""
    tops: list[s.Block] = [owner] if isinstance(owner, onnx.FunctionProto) else [owner.graph]
    tops += [graph for _, graph in s.side_graphs_of(owner)]
    for top in tops:
        yield top
        for node in s.all_nodes(top.node):
            if node.attribute:
                yield from (graph for *_, graph in s.subgraphs_of(node))


def _readings(owner: _Owner) -> Counter[str]:
    names: list[str] = []
    for block in _blocks(owner):
        for node in block.node:
            names += node.input[:]
        if isinstance(block, onnx.FunctionProto):
            names += block.output
            continue
        names += (entry.name for entry in block.output)
        for note in block.quantization_annotation:
            names += (note.tensor_name, *(x.value for x in note.quant_parameter_tensor_names))
    for info in owner.training_info if isinstance(owner, onnx.ModelProto) else ():
        names += (entry.key for entry in (*info.initialization_binding, *info.update_binding))
    return Counter(names)


def _owner_path(path: s.Path) -> s.Path:
    return path[:2] if path[0] == "functions" else ()


class Usage:
    """Tells which outputs nothing reads. It looks only when a node has several."""

    def __init__(self, root: _Owner) -> None:
        self._root = root
        self._readings: dict[s.Path, Counter[str]] = {}

    def unused_outputs(self, path: s.Path) -> frozenset[int]:
        outputs, owner = s.follow(self._root, path).output, _owner_path(path)
        if len(outputs) < 2:
            return frozenset()
        if owner not in self._readings:
            self._readings[owner] = _readings(s.follow(self._root, owner))
        return frozenset(i for i, name in enumerate(outputs) if not self._readings[owner][name])


def splice(root: _Owner, rewrites: Mapping[s.Path, Rewrite], opsets: Mapping[str, int]) -> None:
    """Also sets the imports of the root and of its functions to `opsets`."""
    by_owner: defaultdict[s.Path, list[s.Path]] = defaultdict(list)
    for path in rewrites:
        by_owner[_owner_path(path)].append(path)
    for owner in (root, *(root.functions if isinstance(root, onnx.ModelProto) else ())):
        for entry in owner.opset_import:
            entry.version = opsets.get(s.domain_name(entry.domain), entry.version)
    for owner_path, paths in by_owner.items():
        splicer = _Splicer(s.follow(root, owner_path))
        # Inner nodes go first, since the node that holds them may be copied.
        paths.sort(key=lambda path: (-len(path), path))
        places = [(s.follow(root, path[:-2]), path) for path in paths]
        for _, group in itertools.groupby(places, key=lambda place: place[1][:-2]):
            entries = list(group)
            splicer.edit(entries[0][0], {int(path[-1]): rewrites[path] for _, path in entries})
        splicer.sweep()


class _Splicer:
    def __init__(self, owner: _Owner) -> None:
        self._owner = owner
        self._values, self._labels = set(_readings(owner)), set[str]()
        for block in _blocks(owner):
            for node in block.node:
                self._values.update(node.output[:])
                self._labels.add(node.name)
            if isinstance(block, onnx.GraphProto):
                parts: list[Any] = [*block.input, *block.initializer, *block.value_info]
                self._values.update(part.name for part in parts)
                self._values.update(sparse.values.name for sparse in block.sparse_initializer)
            else:
                self._values.update(block.input)
        self._released: set[str] = set()
        self._counts: Counter[str] = Counter()

    def edit(self, block: s.Block, rewrites: Mapping[int, Rewrite]) -> None:
        """`rewrites` are by the position of their node, ascending."""
        shared: dict[bytes, str] = {}
        added = 0
        for position, rewrite in rewrites.items():
            node = block.node[position + added]
            left_out = (
                name for name, new in zip(node.output, rewrite.outputs, strict=True) if not new
            )
            self._released.update(node.input[:], left_out)
            names = dict(zip(rewrite.inputs, node.input, strict=True))
            names |= zip(rewrite.outputs, node.output, strict=True)
            names[""] = ""
            before: list[onnx.NodeProto] = []
            for local, tensor in rewrite.constants.items():
                if (key := tensor.SerializeToString()) not in shared:
                    shared[key] = self._fresh(self._values, _constant_name(local, tensor))
                    before += self._hold(block, tensor, shared[key])
                names[local] = shared[key]
            made = [self._instance(template, node, names) for template in rewrite.nodes]
            heir = made[rewrite.heir]
            for other in made if node.name else ():
                if other is not heir:
                    other.name = self._fresh(
                        self._labels, f"{s.text_of(node.name)}_{other.op_type}"
                    )
            _inherit(node, heir)
            start = position + added
            for offset, other in enumerate((*before, *made)):
                if other is not heir:
                    block.node.insert(start + offset, other)
                    added += 1
            self._import(rewrite.imports)

    def _fresh(self, taken: set[str], wish: str) -> str:
        name = wish
        while name in taken:
            self._counts[wish] += 1
            name = f"{wish}_{self._counts[wish]}"
        taken.add(name)
        return name

    def _hold(self, block: s.Block, tensor: onnx.TensorProto, name: str) -> list[onnx.NodeProto]:
        """A graph keeps a constant as an initializer. A function needs nodes for it."""
        if isinstance(block, onnx.GraphProto) and isinstance(self._owner, onnx.ModelProto):
            block.initializer.append(tensor)
            block.initializer[-1].name = name
            return []
        self._import({m.DEFAULT_DOMAIN: s.USUAL_OPSET})
        if s.imports_of(self._owner)[m.DEFAULT_DOMAIN] >= _CONSTANTS_OF_ANY_DTYPE:
            return [onnx.helper.make_node("Constant", [], [name], value=tensor)]
        wide = onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("float64"))
        between = self._fresh(self._values, f"{name}_double")
        return [
            onnx.helper.make_node("Constant", [], [between], value=wide),
            onnx.helper.make_node("Cast", [between], [name], to=tensor.data_type),
        ]

    def _instance(
        self, template: onnx.NodeProto, node: onnx.NodeProto, names: dict[str, str]
    ) -> onnx.NodeProto:
        stem = s.text_of(next(filter(None, node.output), node.op_type))

        def named(name: str) -> str:
            if name not in names and name.startswith(LOCAL):
                names[name] = self._fresh(self._values, f"{stem}_{hint_of(name)}")
            return names.get(name, name)

        made = onnx.NodeProto()
        made.CopyFrom(template)
        originals = {s.text_of(attribute.name): attribute for attribute in node.attribute}
        # Listed first, so that a subgraph that comes from the node is left as it is.
        for inner in list(s.all_nodes([made])):
            inner.input[:] = [*map(named, inner.input)]
            inner.output[:] = [*map(named, inner.output)]
            for *_, graph in s.subgraphs_of(inner):
                for entry in (*graph.input, *graph.output):
                    entry.name = named(entry.name)
            for attribute in inner.attribute:
                if attribute.ref_attr_name:
                    name = attribute.name
                    attribute.CopyFrom(originals[attribute.ref_attr_name])
                    attribute.name = name
        return made

    def _import(self, needed: Mapping[str, int]) -> None:
        for domain in sorted(needed.keys() - s.imports_of(self._owner).keys()):
            self._owner.opset_import.add(domain=s.graph_domain(domain), version=needed[domain])

    def sweep(self) -> None:
        """Removes the constants, and the arithmetic on them, that no node reads any more."""
        readings, owner = _readings(self._owner), self._owner
        dead = {name for name in self._released if name and not readings[name]}
        blocks = list(_blocks(owner)) if dead else []
        # Before IR version 4, a constant had to be listed as an input too.
        is_listed = isinstance(owner, onnx.ModelProto) and owner.ir_version < 4
        for block in reversed(blocks):
            for position in reversed(range(len(block.node))):
                node = block.node[position]
                outputs = node.output[:]
                if not dead.isdisjoint(outputs) and self._is_spent(node, readings):
                    readings.subtract(node.input)
                    dead.update(outputs, (name for name in node.input if not readings[name]))
                    del block.node[position]
        for block in blocks:
            if isinstance(block, onnx.GraphProto):
                if is_listed and block is blocks[0]:
                    _remove(block.input, dead & {tensor.name for tensor in block.initializer})
                _remove(block.initializer, dead - {entry.name for entry in block.input})
            defined = {name for node in block.node for name in node.output[:]}
            _remove(block.value_info, dead - defined)

    def _is_spent(self, node: onnx.NodeProto, readings: Counter[str]) -> bool:
        is_read = any(readings[name] for name in node.output)
        return not is_read and is_foldable(s.domain_name(node.domain), node.op_type)


def _inherit(node: onnx.NodeProto, heir: onnx.NodeProto) -> None:
    """The node becomes its heir, and keeps its name and notes."""
    if s.domain_name(node.domain) != s.domain_name(heir.domain):
        node.domain = heir.domain
    node.op_type, node.input[:], node.output[:] = heir.op_type, heir.input, heir.output
    # Attributes that stay keep their place, and so their comments.
    wanted = {attribute.name: attribute for attribute in heir.attribute}
    _remove(node.attribute, {attribute.name for attribute in node.attribute} - wanted.keys())
    for attribute in node.attribute:
        attribute.CopyFrom(wanted.pop(attribute.name, attribute))
    node.attribute.extend(wanted.values())


def _remove(entries: Any, names: set[str]) -> None:
    for position in reversed(range(len(entries)) if names else ()):
        if entries[position].name in names:
            del entries[position]


def _constant_name(local: str, tensor: onnx.TensorProto) -> str:
    """Nodes share a constant, so a short one is named after its value: `axes_m1` holds [-1]."""
    is_short = tensor.data_type == tensor.INT64 and 0 < len(tensor.raw_data) <= 32
    items = onnx.numpy_helper.to_array(tensor).ravel().tolist() if is_short else []
    words = "_".join([hint_of(local), *(str(item) for item in items if abs(item) < 10**6)])
    return re.sub(r"\W", "m", words)
