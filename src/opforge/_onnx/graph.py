"""The one editor of graphs: who gives and who reads a value, fresh names, dead code and order."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import onnx

from opforge import model as m
from opforge._onnx import structure as s

Owner = onnx.ModelProto | onnx.FunctionProto
_Node = TypeVar("_Node")
_Value = TypeVar("_Value", bound=Hashable)


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = dict.fromkeys(taken)
        self._counts: dict[str, int] = {}

    def numbered(self, stem: str, first: int = 0) -> str:
        number = self._counts.get(stem, first)
        while (name := f"{stem}_{number}") in self.taken:
            number += 1
        self._counts[stem] = number + 1
        self.taken[name] = None
        return name

    def unique(self, wanted: str) -> str:
        if wanted in self.taken:
            return self.numbered(wanted, 1)
        self.taken[wanted] = None
        return wanted


def topological_order(
    nodes: Sequence[_Node],
    reads: Callable[[_Node], Iterable[_Value]],
    gives: Callable[[_Node], Iterable[_Value]],
) -> list[int]:
    """The nodes' positions, each after those that it reads. Sorted nodes keep their order."""
    producers = {value: i for i, node in enumerate(nodes) for value in gives(node) if value}
    order, seen = [], set()
    pending = [(position, False) for position in reversed(range(len(nodes)))]
    while pending:
        position, is_ready = pending.pop()
        if is_ready:
            order.append(position)
        elif position not in seen:
            seen.add(position)
            pending.append((position, True))
            earlier = {producers[value] for value in reads(nodes[position]) if value in producers}
            pending += ((other, False) for other in sorted(earlier, reverse=True))
    return order


def live_nodes(
    last_first: Iterable[_Node], gives: Callable[[_Node], Iterable[_Value]], needed: set[_Value]
) -> Iterator[_Node]:
    """The nodes that give a needed value. The caller adds what each one reads to `needed`."""
    return (node for node in last_first if not needed.isdisjoint(gives(node)))


def owner_path(path: s.Path) -> s.Path:
    """The function that a path leads into, or else the root."""
    return path[:2] if path[:1] == ("functions",) else ()


def remove_named(entries: Any, names: set[str]) -> None:
    """`entries` is a repeated field of messages that have a name."""
    for position in reversed(range(len(entries)) if names else ()):
        if entries[position].name in names:
            del entries[position]


def fits_constant(tensor: onnx.TensorProto, opset: int) -> bool:
    """Before opset 9, a Constant holds only floats."""
    return opset >= 9 or tensor.data_type in (tensor.FLOAT16, tensor.FLOAT, tensor.DOUBLE)


class Editor:
    """Edits a model's graphs, or one function. Each index is made when it is first needed."""

    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self._producers: dict[s.Path, dict[str, Any]] = {}

    @functools.cached_property
    def uses(self) -> Counter[str]:
        """How often each value is read, by a node or as an output."""
        names: list[str] = []
        for _, block in s.blocks_in(self.owner):
            for node in block.node:
                names += node.input[:]
            if isinstance(block, onnx.FunctionProto):
                names += block.output
                continue
            names += (entry.name for entry in block.output)
            for note in block.quantization_annotation:
                names += (note.tensor_name, *(x.value for x in note.quant_parameter_tensor_names))
        for info in getattr(self.owner, "training_info", ()):
            names += (entry.key for entry in (*info.initialization_binding, *info.update_binding))
        return Counter(names)

    @functools.cached_property
    def value_names(self) -> Names:
        taken = list(self.uses)
        for _, block in s.blocks_in(self.owner):
            taken += _definitions(block)
            taken += (entry.name for entry in block.value_info)
        return Names(taken)

    @functools.cached_property
    def node_names(self) -> Names:
        return Names(node.name for _, block in s.blocks_in(self.owner) for node in block.node)

    def producer(self, block: s.Path, name: str) -> Any:
        """The node, initializer or input that a name stands for in a block. None if undefined."""
        while True:
            if block not in self._producers:
                self._producers[block] = _definitions(s.follow(self.owner, block))
            if name in self._producers[block] or "node" not in block:
                return self._producers[block].get(name)
            block = block[: len(block) - 1 - block[::-1].index("node")]

    def stored(self, block: s.Path, name: str) -> onnx.TensorProto | None:
        """The tensor of an initializer or a Constant. Its data may be external."""
        found = self.producer(block, name)
        if isinstance(found, onnx.ValueInfoProto) and 0 < getattr(self.owner, "ir_version", 0) < 4:
            # Before IR version 4, a constant had to be listed as an input too.
            found = self._listed_initializers.get(name) if len(block) == 1 else None
        if isinstance(found, onnx.NodeProto) and found.op_type == "Constant" and not found.domain:
            return next((held.t for held in found.attribute if held.HasField("t")), None)
        is_trained = name in self._trained
        return found if isinstance(found, onnx.TensorProto) and not is_trained else None

    @functools.cached_property
    def _listed_initializers(self) -> dict[str, onnx.TensorProto]:
        return {tensor.name: tensor for tensor in s.follow(self.owner, ("graph",)).initializer}

    @functools.cached_property
    def _trained(self) -> set[str]:
        infos = getattr(self.owner, "training_info", ())
        return {entry.key for info in infos for entry in info.update_binding}

    def changed(self) -> None:
        """Call this after changing nodes. Names that were handed out stay taken."""
        self._producers.clear()
        self.__dict__.pop("uses", None)

    def sort(self) -> dict[s.Path, list[int]]:
        """Puts nodes after those that they read.

        Gives, for the new path of each block that changed, the position that each node had.
        """
        sorted_blocks = {}
        for path, block in s.blocks_in(self.owner):
            nodes = block.node[:]
            order = topological_order(nodes, _names_read, lambda node: node.output[:])
            if order != sorted(order):
                ranks = {id(nodes[position]): rank for rank, position in enumerate(order)}
                block.node.sort(key=lambda node: ranks[id(node)])
                sorted_blocks[path] = order
        self.changed()
        return sorted_blocks

    def remove_unused(
        self, candidates: Iterable[str], may_go: Callable[[onnx.NodeProto], bool]
    ) -> None:
        """Removes those of these values that nothing reads, and then what only they read."""
        self.changed()
        uses, owner = self.uses, self.owner
        dead = {name for name in candidates if name and not uses[name]}
        blocks = [block for _, block in s.blocks_in(owner)] if dead else []
        for block in reversed(blocks):
            for position in reversed(range(len(block.node))):
                node = block.node[position]
                outputs = node.output[:]
                if dead.isdisjoint(outputs) or any(uses[name] for name in outputs if name):
                    continue
                if may_go(node):
                    uses.subtract(node.input)
                    dead.update(outputs, (name for name in node.input if not uses[name]))
                    del block.node[position]
        is_listed = isinstance(owner, onnx.ModelProto) and owner.ir_version < 4
        for block in blocks:
            if isinstance(block, onnx.GraphProto):
                if is_listed and block is blocks[0]:
                    remove_named(block.input, dead & {tensor.name for tensor in block.initializer})
                remove_named(block.initializer, dead - {entry.name for entry in block.input})
            defined = {name for node in block.node for name in node.output[:]}
            remove_named(block.value_info, dead - defined)

    def constant_nodes(self, tensor: onnx.TensorProto, name: str) -> list[onnx.NodeProto]:
        """Nodes that give the tensor as the value `name`. They are not yet in any graph."""
        if fits_constant(tensor, s.imports_of(self.owner)[m.DEFAULT_DOMAIN]):
            return [onnx.helper.make_node("Constant", [], [name], value=tensor)]
        wide = onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("float64"))
        between = self.value_names.unique(f"{name}_double")
        return [
            onnx.helper.make_node("Constant", [], [between], value=wide),
            onnx.helper.make_node("Cast", [between], [name], to=tensor.data_type),
        ]

    def add_imports(self, needed: Mapping[str, int]) -> None:
        """A domain that is imported already keeps its opset."""
        for domain in sorted(needed.keys() - s.imports_of(self.owner).keys()):
            self.owner.opset_import.add(domain=s.graph_domain(domain), version=needed[domain])

    def remove_unused_imports(self, kept: Iterable[str] = ()) -> None:
        """The standard's own domain stays, since runtimes expect it."""
        spellings = {node.domain for _, block in s.blocks_in(self.owner) for node in block.node}
        used = {m.DEFAULT_DOMAIN, *kept, *map(s.domain_name, spellings)}
        imports = self.owner.opset_import
        for position in reversed(range(len(imports))):
            if s.domain_name(imports[position].domain) not in used:
                del imports[position]


def _definitions(block: s.Block) -> dict[str, Any]:
    """An input comes last, since an initializer of its name is only a default."""
    found: dict[str, Any] = {name: node for node in block.node for name in node.output[:]}
    if isinstance(block, onnx.FunctionProto):
        return found | dict.fromkeys(block.input, block)
    found |= {sparse.values.name: sparse for sparse in block.sparse_initializer}
    parts: list[Any] = [*block.initializer, *block.input]
    return found | {part.name: part for part in parts}


def _names_read(node: onnx.NodeProto) -> list[str]:
    graphs = s.subgraphs_of(node) if node.attribute else ()
    return [*node.input[:], *(name for *_, graph in graphs for name in s.free_names(graph))]
