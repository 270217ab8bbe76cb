"""What a model does with its inputs, which tells what values they may hold."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import onnx

from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.run.subjects import Subject

# These hand the elements of their first input on. Concat hands on those of all.
_PASSING_ON = frozenset(
    {"Cast", "Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Tile"}
    | {"Transpose", "Unsqueeze"}
)
# The parameters, or whole operators, whose values set a size or a number of rounds.
_SETTING_SIZES = frozenset(
    {"K", "M", "axes", "axis", "depth", "dft_length", "ends", "frame_length", "frame_step"}
    | {"block_shape", "image_shape", "output_shape", "pads", "repeats", "scales", "shape", "size"}
    | {"sizes", "split", "starts", "steps", "ConstantOfShape", "MelWeightMatrix", "Range"}
)

_Origins = Mapping[str, frozenset[str]]
_NONE: frozenset[str] = frozenset()


class Use(NamedTuple):
    """A node that takes an input's elements as this parameter."""

    call: Call
    parameter: str


def uses_of(subject: Subject) -> dict[str, list[Use]]:
    """By the name of an input. Subgraphs and local functions count too."""
    model, found = subject.model, defaultdict[str, dict[Use, None]](dict)
    functions = {s.function_key(f): (path, f) for path, f in s.functions_of(model)}
    entered = set()

    def follow(block: s.Block, path: s.Path, outer: _Origins) -> None:
        origins = dict(outer)
        for index, node in enumerate(block.node):
            here = (*path, "node", index)
            call = subject.calls_at.get(here)
            if call is None:
                continue
            for steps, _, graph in s.subgraphs_of(node) if call.subgraphs else ():
                follow(graph, (*here, *steps), origins)
            given = [origins.get(name, _NONE) for name in node.input[:]]
            if not any(given):
                continue
            if (
                call.function
                and (key := (s.function_key(call.function), tuple(given))) not in entered
            ):
                entered.add(key)
                start, function = functions[key[0]]
                follow(function, start, dict(zip(function.input, given, strict=False)))
            for slot in call.input_slots():
                for name in given[slot.position]:
                    found[name][Use(call, slot.parameter.name)] = None
            if call.name in _PASSING_ON and node.output:
                origins[node.output[0]] = _NONE.union(
                    *given[: None if call.name == "Concat" else 1]
                )

    follow(model.graph, ("graph",), {v.name: frozenset([v.name]) for v in model.graph.input})
    return {name: list(uses) for name, uses in found.items()}


def steering_values(subject: Subject) -> set[str]:
    """The values of the main graph on whose elements a size or a number of rounds depends.

    A wild value in one of these could take all memory, or run for ever.
    """
    functions = {s.function_key(f): (path, f) for path, f in s.functions_of(subject.model)}
    in_functions: dict[s.FunctionKey, set[str]] = {}

    def within(block: s.Block, path: s.Path, found: set[str]) -> set[str]:
        for index in reversed(range(len(block.node))):
            node, here = block.node[index], (*path, "node", index)
            call = subject.calls_at.get(here)
            if call is None or call.name in ("Shape", "Size"):
                continue
            inputs, steers = node.input[:], not found.isdisjoint(node.output[:])
            for steps, _, graph in s.subgraphs_of(node) if call.subgraphs else ():
                results = graph.output[: None if steers else int(call.name == "Loop")]
                inner = within(graph, (*here, *steps), {entry.name for entry in results})
                found |= inner
                # A Loop's first two inputs are its counter and its condition.
                taken = graph.input[2 * (call.name == "Loop") :]
                steers = steers or any(entry.name in inner for entry in taken)
            if steers or call.name in _SETTING_SIZES:
                found.update(inputs)
            elif call.function:
                inner = of_function(call.function)
                pairs = zip(inputs, call.function.input, strict=False)
                found.update(name for name, own in pairs if own in inner)
            elif len(inputs) > 1 or call.name.endswith("Window"):
                slots = call.input_slots()
                found.update(
                    inputs[x.position] for x in slots if x.parameter.name in _SETTING_SIZES
                )
        return found

    def of_function(function: onnx.FunctionProto) -> set[str]:
        if (key := s.function_key(function)) not in in_functions:
            in_functions[key] = set()
            within(function, functions[key][0], in_functions[key])
        return in_functions[key]

    return within(subject.model.graph, ("graph",), set())
