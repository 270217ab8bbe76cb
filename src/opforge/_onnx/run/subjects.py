"""A model made ready to run beside another."""

import contextlib
import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies
from opforge._onnx.calls import Call
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.run import randomness
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.walk import find_calls

# The reference evaluator has a kernel for each side of these changes, or runtimes never differed.
_READ_RIGHTLY = frozenset({"dft-axis", "fnuz-infinity", "pool-last-window", "split-count"})
# It lets ONNX Runtime round the activations to 8 or 16 bits, and asks for nothing.
_LEAVE_TO_ROUND = "accuracy_level"


@dataclass(frozen=True)
class Subject:
    """`calls` are those of a walk through the model.

    The reference evaluator gives some old revisions their newest meaning. `misread` names one.
    """

    model: onnx.ModelProto
    weights: Weights
    calls: Sequence[Call]
    misread: str

    def copy(self) -> Self:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        return dataclasses.replace(self, model=model)

    def reseeded(self, base: int) -> Self:
        other = self.copy()
        randomness.seed(randomness.random_nodes(other.model), base)
        return other

    def giving(self, names: Sequence[str]) -> Self:
        """A copy whose outputs are these values of the main graph."""
        other = self.copy()
        declared = {entry.name: entry for entry in self.model.graph.output}
        del other.model.graph.output[:]
        other.model.graph.output.extend(
            declared.get(name) or onnx.ValueInfoProto(name=name) for name in names
        )
        return other

    def at_full_accuracy(self) -> onnx.ModelProto:
        if not any(_LEAVE_TO_ROUND in call.attributes for call in self.calls):
            return self.model
        model = self.copy().model
        for node in (n for _, block in s.blocks_of(model) for n in s.all_nodes(block.node)):
            for attribute in [a for a in node.attribute if a.name == _LEAVE_TO_ROUND]:
                if node.op_type.startswith("MatMulNBits"):
                    node.attribute.remove(attribute)
        return model

    @functools.cached_property
    def is_random(self) -> bool:
        return any(map(randomness.may_draw, self.calls))

    @functools.cached_property
    def calls_at(self) -> dict[s.Path, Call]:
        """A node in a function may be reached in several ways. This has the first."""
        return {path: call for call in reversed(self.calls) for path in call.nodes}

    @functools.cached_property
    def infos(self) -> dict[str, ValueInfo]:
        """What is known of each value that a node of the main graph takes or gives."""
        found: dict[str, ValueInfo] = {}
        for index, node in enumerate(self.model.graph.node):
            call = self.calls_at["graph", "node", index]
            found.update(zip(node.input[:], call.inputs, strict=False))
            found.update(zip(node.output[:], call.outputs, strict=False))
        return found


def subject_of(
    model: onnx.ModelProto, weights: Weights, calls: Sequence[Call], catalog: m.Catalog
) -> Subject:
    """It has a copy of the model, in which random nodes have seeds and own operators bodies."""
    misread = next((call.name for call in calls if _is_misread(call)), "")
    subject = Subject(model, weights, calls, misread).reseeded(0)
    if bodies := _bodies(subject.model, calls, catalog):
        subject.model.functions.extend(bodies)
        subject.model.ir_version = max(model.ir_version, 9)
        imported = s.imports_of(model)
        wanted = {s.domain_name(e.domain): e for body in bodies for e in body.opset_import}
        subject.model.opset_import.extend(e for name, e in wanted.items() if name not in imported)
    return subject


def walked(model: onnx.ModelProto, weights: Weights, catalog: m.Catalog) -> Subject:
    return subject_of(model, weights, find_calls(model, catalog), catalog)


def _bodies(
    model: onnx.ModelProto, calls: Sequence[Call], catalog: m.Catalog
) -> list[onnx.FunctionProto]:
    """A stock runtime runs a team's own operators by their bodies. This may rename nodes."""
    found = []
    for body in CarriedBodies(catalog).attach(model, calls):
        with contextlib.suppress(CannotMove):
            found.append(moved_function(body, s.imports_of(model), catalog))
    return found


def _is_misread(call: Call) -> bool:
    """Whether the node would mean something else in its operator's newest version."""
    if call.operator is None or call.revision is None or call.revision.origin != "onnx":
        return False
    if not any(r.meaning_changes for r in call.operator.revisions if r.since > call.revision.since):
        return False
    latest = call.operator.latest
    found = changes_affecting(call, changes_between(call.operator, call.revision, latest), latest)
    return any(c.meaning and c.meaning.name not in _READ_RIGHTLY for c, _ in found)
