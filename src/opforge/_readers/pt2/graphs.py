"""The calls that an exported program makes, in all of its graphs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opforge._catalog.back_ends import CHECKS
from opforge._catalog.runtime_names import Key
from opforge._catalog.torch_dtypes import TORCH_DTYPES
from opforge._readers.pt2 import layout
from opforge._readers.pt2.archive import Exported

# The domains of what the dispatcher does not have: arithmetic on sizes, and control flow.
PYTHON, HIGHER_ORDER = "python", "higher_order"
_OPERATOR = re.compile(r"torch\.ops\.([^.]+)\.(.+?)(?:\.default)?", re.DOTALL)
_FRAME = re.compile(r'^ *File "([^"\n]*)", line ([0-9]{1,9})', re.MULTILINE)
_IN_TORCH = re.compile(r"(?:^|-packages[/\\])torch[/\\]|^<")


class Call(NamedTuple):
    """One that `only_checks` gives nothing but the condition of an assertion."""

    key: Key
    path: str
    node: layout.Node
    graph: layout.Graph
    only_checks: bool

    @property
    def label(self) -> str:
        results = (name for output in self.node.outputs for name in names_in(output))
        return self.node.name or next(results, "")

    @property
    def source(self) -> str:
        """The innermost line of the model's own code that led to it."""
        frames = _FRAME.findall(self.node.metadata.stack_trace) if self.node.metadata else []
        own = [f"{file}:{line}" for file, line in frames if not _IN_TORCH.search(file)]
        return own[-1] if own else ""


def dtype_name(tensor: layout.Tensor) -> str:
    return TORCH_DTYPES[tensor.dtype].name if tensor.dtype in TORCH_DTYPES else "unknown"


def key_of(target: str) -> Key:
    parts = _OPERATOR.fullmatch(target)
    return (parts[1], parts[2]) if parts else (PYTHON, target.removeprefix("_"))


def graphs_in(programs: Sequence[Exported]) -> Iterator[tuple[str, layout.Graph]]:
    """Each with its path, and before its subgraphs."""
    several = len(programs) > 1
    pending = [(p.name if several else "graph", p.program.graph_module.graph) for p in programs]
    for path, graph in pending:
        yield path, graph
        for at, node in enumerate(graph.nodes):
            subgraphs = filter(None, (each.arg.as_graph for each in node.inputs))
            pending += ((f"{path}.nodes[{at}].{each.name}", each.graph) for each in subgraphs)


def calls_in(programs: Sequence[Exported]) -> Iterator[Call]:
    for path, graph in graphs_in(programs):
        checking = _checking(graph)
        for at, node in enumerate(graph.nodes):
            # A custom operator that mutates is an argument of the node that makes it functional.
            wrapped = filter(None, (each.arg.as_operator for each in node.inputs))
            for target in (node.target, *wrapped):
                yield Call(key_of(target), f"{path}.nodes[{at}]", node, graph, at in checking)


def names_in(argument: layout.Argument) -> Iterator[str]:
    """Of the values in the graph that it refers to."""
    a = argument
    optional = (each.as_tensor for each in (a.as_optional_tensor, *a.as_optional_tensors) if each)
    nested = (tensor for tensors in a.as_nested_tensors for tensor in tensors)
    for tensor in filter(None, (a.as_tensor, *a.as_tensors, *optional, *nested)):
        yield tensor if isinstance(tensor, str) else tensor.name
    lists = (*a.as_sym_ints, *a.as_sym_floats, *a.as_sym_bools)
    symbols = filter(None, (a.as_sym_int, a.as_sym_float, a.as_sym_bool, *lists))
    yield from filter(None, (symbol.as_name for symbol in symbols))
    for inner in a.as_string_to_argument.values():
        yield from names_in(inner)


def _checking(graph: layout.Graph) -> set[int]:
    """The positions of the assertions, and of the nodes that nothing else uses."""
    needed = {name for output in graph.outputs for name in names_in(output)}
    checked: set[str] = set()
    positions = set()
    for at, node in reversed(list(enumerate(graph.nodes))):
        results = {name for output in node.outputs for name in names_in(output)}
        name = key_of(node.target)[1]
        mutates = name.partition(".")[0].endswith("_") and node.target.startswith("torch.ops")
        is_check = name in CHECKS or name == "_assert_async.msg"
        if is_check or (results & checked and not results & needed and not mutates):
            positions.add(at)
        used = (name for each in node.inputs for name in names_in(each.arg))
        (checked if at in positions else needed).update(used)
    return positions
