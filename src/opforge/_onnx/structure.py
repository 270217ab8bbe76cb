"""The parts of a model, and the paths that lead to them."""

from collections.abc import Iterable, Iterator
from typing import Any

import onnx

from opforge import model as m

# Field names and indices from the top of a file: ("graph", "node", 3, "input", 0).
Path = tuple[str | int, ...]
Root = onnx.ModelProto | onnx.GraphProto | onnx.FunctionProto
Block = onnx.GraphProto | onnx.FunctionProto
FunctionKey = tuple[str, str, str]

# The standard opset to take where nothing says which. Runtimes have long had it.
USUAL_OPSET = 21
_RANDOM = frozenset(
    {"Bernoulli", "Dropout", "Multinomial"}
    | {f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")}
)


def may_draw(domain: str, operator: str) -> bool:
    """Whether an operator can give random results. Dropout does only in training."""
    return domain == m.DEFAULT_DOMAIN and operator in _RANDOM


def text_of(field: str | bytes) -> str:
    """protobuf gives bytes for a string field that is not UTF-8."""
    return field if isinstance(field, str) else field.decode(errors="backslashreplace")


def domain_name(spelling: str) -> str:
    return text_of(spelling) or m.DEFAULT_DOMAIN


def graph_domain(name: str) -> str:
    """A domain as nodes spell it."""
    return "" if name == m.DEFAULT_DOMAIN else name


def imports_of(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    # Opset imports came with IR version 3.
    if isinstance(owner, onnx.ModelProto) and 0 < owner.ir_version < 3 and not owner.opset_import:
        return {m.DEFAULT_DOMAIN: 1}
    return {domain_name(entry.domain): entry.version for entry in owner.opset_import}


def function_key(function: onnx.FunctionProto) -> FunctionKey:
    return domain_name(function.domain), text_of(function.name), function.overload


def functions_of(root: Root) -> Iterator[tuple[Path, onnx.FunctionProto]]:
    if isinstance(root, onnx.FunctionProto):
        yield (), root
    elif isinstance(root, onnx.ModelProto):
        yield from ((("functions", index), f) for index, f in enumerate(root.functions))


def graphs_of(root: Root) -> Iterator[tuple[Path, onnx.GraphProto]]:
    """The main graph, where the file has one."""
    if isinstance(root, onnx.GraphProto):
        yield (), root
    elif isinstance(root, onnx.ModelProto):
        yield ("graph",), root.graph


def side_graphs_of(
    owner: onnx.ModelProto | onnx.FunctionProto,
) -> Iterator[tuple[Path, onnx.GraphProto]]:
    """The graphs that no node holds: a model's for training, and a function's defaults."""
    if isinstance(owner, onnx.FunctionProto):
        defaults = enumerate(owner.attribute_proto)
        yield from ((("attribute_proto", i, "g"), a.g) for i, a in defaults if a.type == a.GRAPH)
        return
    for index, info in enumerate(owner.training_info):
        for field in filter(info.HasField, ("initialization", "algorithm")):
            yield ("training_info", index, field), getattr(info, field)


def blocks_of(root: Root) -> list[tuple[Path, Block]]:
    """The main graph and the functions."""
    return [*graphs_of(root), *functions_of(root)]


def subgraphs_of(node: onnx.NodeProto) -> Iterator[tuple[Path, str, onnx.GraphProto]]:
    """Each subgraph with its path from the node, and the name of its attribute."""
    for index, attribute in enumerate(node.attribute):
        if attribute.type == attribute.GRAPH and not attribute.ref_attr_name:
            yield ("attribute", index, "g"), text_of(attribute.name), attribute.g
        elif attribute.type == attribute.GRAPHS:
            for position, graph in enumerate(attribute.graphs):
                yield ("attribute", index, "graphs", position), text_of(attribute.name), graph


def all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """These nodes, and those of their subgraphs."""
    for node in nodes:
        yield node
        if node.attribute:
            for *_, graph in subgraphs_of(node):
                yield from all_nodes(graph.node)


def tensor_type_in(type_: onnx.TypeProto) -> onnx.TypeProto.Tensor | None:
    """The type of a tensor, or of those in a sequence or an optional."""
    while (kind := type_.WhichOneof("value")) in ("sequence_type", "optional_type"):
        type_ = getattr(type_, kind).elem_type
    return type_.tensor_type if kind == "tensor_type" else None


def names_used_by(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    """The values that these nodes take, and that their subgraphs take or give."""
    for node in all_nodes(nodes):
        yield from node.input[:]
        yield from (entry.name for *_, graph in subgraphs_of(node) for entry in graph.output)


def used_names(root: Root) -> set[str]:
    """The values that a node takes or a graph gives, in any scope."""
    blocks = blocks_of(root)
    outputs = {entry.name for _, graph in graphs_of(root) for entry in graph.output}
    return outputs.union(*(names_used_by(block.node) for _, block in blocks))


def free_names(graph: onnx.GraphProto) -> set[str]:
    """The values that a subgraph takes from the graphs around it."""
    used: set[str] = set()
    defined = {"", *(v.name for v in graph.input), *(t.name for t in graph.initializer)}
    for node in graph.node:
        used.update(node.input[:], *(free_names(inner) for *_, inner in subgraphs_of(node)))
        defined.update(node.output[:])
    return used - defined


def follow(root: Root, path: Path) -> Any:
    part: Any = root
    for step in path:
        part = part[step] if isinstance(step, int) else getattr(part, step)
    return part


def path_text(path: Path) -> str:
    """`graph.node[3].input[0]`, as Python reaches it from the loaded model."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).lstrip(".")


def node_label(root: Root, path: Path) -> str:
    """What a viewer shows for the innermost node on a path: its name, or else its first output."""
    ends = [index + 2 for index, step in enumerate(path[:-1]) if step == "node"]
    if not ends:
        return ""
    node = follow(root, path[: ends[-1]])
    return text_of(node.name or next(filter(None, node.output), ""))


def attribute_names(function: onnx.FunctionProto) -> set[str]:
    """A function's own attributes, with and without a default."""
    names = (*function.attribute, *(attribute.name for attribute in function.attribute_proto))
    return set(map(text_of, names))


def blocks_in(owner: onnx.ModelProto | onnx.FunctionProto) -> Iterator[tuple[Path, Block]]:
    """The graphs that share their names with the main graph or a function, outer ones first."""
    top = ((), owner) if isinstance(owner, onnx.FunctionProto) else (("graph",), owner.graph)
    pending: list[tuple[Path, Block]] = [top, *side_graphs_of(owner)]
    for path, block in pending:
        yield path, block
        for index, node in enumerate(block.node):
            if node.attribute:
                inner = subgraphs_of(node)
                pending += (((*path, "node", index, *steps), graph) for steps, _, graph in inner)


def all_blocks(model: onnx.ModelProto) -> Iterator[tuple[Path, Block]]:
    """Every graph and function, outer ones first, with its path from the model."""
    yield from blocks_in(model)
    for start, function in functions_of(model):
        yield from (((*start, *path), block) for path, block in blocks_in(function))


def nodes_of(root: Root) -> Iterator[onnx.NodeProto]:
    """The nodes of the main graph and the functions, and of their subgraphs."""
    return (node for _, block in blocks_of(root) for node in all_nodes(block.node))
