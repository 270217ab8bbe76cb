"""Fixes a model's named sizes, and simplifies it for them."""

from collections.abc import Iterator, Mapping

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.rewrite.local_functions import specialise
from opforge._onnx.sizing.declaring import declare, set_type
from opforge._onnx.sizing.folding import fold
from opforge._onnx.sizing.inferred import Inferred, infer
from opforge._onnx.sizing.solving import CannotFix, Solution
from opforge._onnx.subgraphs import branch_taken
from opforge._onnx.value_info import Size, ValueInfo, from_type_proto

# The data decides their sizes. Exporters give those any name, often that of the batch.
_DATA_DEPENDENT = frozenset({"NonZero", "NonMaxSuppression", "Unique", "Compress"})
# Functions that call each other in several ways could double at each level.
_MOST_FUNCTION_COPIES = 1000


def fix_sizes(model: onnx.ModelProto, catalog: m.Catalog, sizes: Mapping[str, int]) -> None:
    """Changes the model in place. Of external data it needs the small tensors embedded.

    Raises CannotFix, with a path into the model as it was given.
    """
    before = infer(model, catalog, proven=True)
    solution = Solution(model, before, sizes)
    _substitute(model, solution)
    after = infer(model, catalog, proven=True)
    _require_fit(before, after, solution)
    # Training changes initializers, which the walk takes for constants.
    if not model.training_info:
        most = len(model.functions) + _MOST_FUNCTION_COPIES
        while len(model.functions) < most and specialise(model, set(_divided(after)), after.calls):
            after = infer(model, catalog, proven=True)
        fold(model, after)
    declare(model, infer(model, catalog), every_value=False)


def _substitute(model: onnx.ModelProto, solution: Solution) -> None:
    """In declarations too, since they are all that is known after an unknown operator."""
    unsure = _data_dependent(model.graph)
    for _, graph in s.blocks_in(model):
        assert isinstance(graph, onnx.GraphProto)
        for entry in (*graph.input, *graph.output, *graph.value_info):
            type_, shape = (info := from_type_proto(entry.type)).type, info.shape
            if type_ and shape:
                fixed = [solution.substitute(size) for size in shape]
                if entry.name in unsure:
                    fixed = [a if a == b else None for a, b in zip(shape, fixed, strict=True)]
                for axis in range(len(fixed)) if solution.axes and graph is model.graph else ():
                    fixed[axis] = solution.axes.get((s.text_of(entry.name), axis), fixed[axis])
                set_type(entry, ValueInfo(type_, tuple(fixed)))


def _data_dependent(graph: onnx.GraphProto) -> set[str]:
    names: set[str] = set()
    for node in graph.node:
        inner = list(s.all_nodes([node]))
        is_source = any(one.op_type in _DATA_DEPENDENT for one in inner)
        if is_source or (names and not names.isdisjoint(s.names_used_by([node]))):
            names.update(name for one in inner for name in one.output if name)
    return names


def _require_fit(before: Inferred, after: Inferred, solution: Solution) -> None:
    """What was wrong before is not the fault of the sizes."""
    excused = {problem.path for problem in before.errors()}
    for problem in after.errors():
        if problem.path not in excused:
            start = solution.blame(_sizes_at(before, problem.path))
            raise CannotFix(f"{start}: {problem.message}", problem.hint, problem.path)


def _sizes_at(inferred: Inferred, path: s.Path) -> Iterator[Size]:
    for info in (info for call in inferred.calls.get(path, ()) for info in call.inputs):
        yield from (
            size for size in (*(info.shape or ()), *(info.items or ())) if isinstance(size, str)
        )


def _divided(inferred: Inferred) -> Iterator[int]:
    """The functions that have a node which could be folded for each caller, but not for all."""
    kept = {id(call.function) for call in inferred.findings.calls if call.operator}
    by_index = dict(enumerate(inferred.model.functions))
    for path, calls in inferred.calls.items():
        # The body of an operator keeps its name, by which a runtime finds its own kernel.
        if path[0] == "functions" and calls[1:] and id(by_index[int(path[1])]) not in kept:
            ways = {
                (branch_taken(call), *(info.numbers for info in call.outputs)) for call in calls
            }
            if len(ways) > 1 and calls[0].name != "Constant":
                yield int(path[1])
