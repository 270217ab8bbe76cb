"""Runs the branches that differ in two models, whether or not an input takes them."""

import itertools
from collections.abc import Iterator

import numpy as np
import onnx

from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.run.subjects import Subject
from opforge._onnx.subgraphs import branch_taken

_MOST_BRANCHES = 8


def forced_pairs(first: Subject, second: Subject) -> Iterator[tuple[str, Subject, Subject]]:
    """For each such branch: its description, and copies of both models that always take it."""
    return itertools.islice(_forced_pairs(first, second), _MOST_BRANCHES)


def _forced_pairs(first: Subject, second: Subject) -> Iterator[tuple[str, Subject, Subject]]:
    others = _choices(second)
    for key, path in _choices(first).items():
        if key not in others:
            continue
        own, other = (
            {name: graph for _, name, graph in s.subgraphs_of(s.follow(subject.model, place))}
            for subject, place in ((first, path), (second, others[key]))
        )
        for name in (name for name in own if own[name] != other.get(name)):
            is_then = name == "then_branch"
            yield (
                f"the {code(name)} of {code(key[1])}",
                _taking(first, path, is_then),
                _taking(second, others[key], is_then),
            )


def _choices(subject: Subject) -> dict[tuple[str, str], s.Path]:
    """Each If whose condition is open, by its function and its first output."""
    found = {}
    for path, call in subject.calls_at.items():
        if call.name == "If" and call.inputs and call.outputs and branch_taken(call) is None:
            owner = s.follow(subject.model, path[:2]).name if path[0] == "functions" else ""
            found[owner, s.follow(subject.model, path).output[0]] = path
    return found


def _taking(subject: Subject, path: s.Path, condition: bool) -> Subject:
    other = subject.copy()
    block, index = s.follow(other.model, path[:-2]), int(path[-1])
    block.node[index].input[0] = name = f"{block.node[index].output[0]} forced"
    value = onnx.numpy_helper.from_array(np.array(condition))
    block.node.insert(index, onnx.helper.make_node("Constant", [], [name], value=value))
    return other
