"""A model made ready to run beside another."""

import copy
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.graph import Editor
from opforge._onnx.interfaces import Findings
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.run import caches, randomness, stand_ins
from opforge._onnx.value_info import ValueInfo
from opforge._onnx.walk import Walker

_FEW_NODES = 64
# It lets ONNX Runtime round the activations to 8 or 16 bits, and asks for nothing.
_LEAVE_TO_ROUND = "accuracy_level"


@dataclass(frozen=True)
class Subject:
    """A model and its walk. `fitting` has values for named sizes that make the inputs fit.

    `bodies` are the functions that were added for a team's operators. `bodiless` says why one
    could not be.
    """

    model: onnx.ModelProto
    weights: Weights
    findings: Findings
    fitting: Mapping[str, Size]
    is_for_reference: bool = False
    mixed_products: frozenset[stand_ins.Product] = frozenset()
    bodies: frozenset[s.FunctionKey] = frozenset()
    bodiless: str = ""

    @property
    def calls(self) -> list[Call]:
        return self.findings.calls

    @property
    def is_large(self) -> bool:
        """Too large for the reference evaluator to be worth a try where ONNX Runtime works."""
        return len(self.model.graph.node) > _FEW_NODES

    def copy(self) -> Self:
        return dataclasses.replace(self, model=copy.deepcopy(self.model))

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
        may_round = any(_LEAVE_TO_ROUND in call.attributes for call in self.calls)
        if not may_round and not self.mixed_products:
            return self.model
        model = self.copy().model
        stand_ins.make_unsigned(model, self.mixed_products)
        for node in s.nodes_of(model):
            for attribute in [a for a in node.attribute if a.name == _LEAVE_TO_ROUND]:
                if node.op_type.startswith("MatMulNBits"):
                    node.attribute.remove(attribute)
        return model

    def for_reference(self) -> Self:
        """Its nodes stay at their paths. Raises Misread."""
        if self.is_for_reference:
            return self
        model = stand_ins.in_own_meaning(self.model, self.calls)
        return dataclasses.replace(self, model=model, is_for_reference=True)

    @functools.cached_property
    def misread(self) -> str:
        """An operator that the reference evaluator cannot run in this model's meaning of it."""
        try:
            self.for_reference()
        except stand_ins.Misread as error:
            return str(error)
        return ""

    def in_float32(self) -> Self:
        return dataclasses.replace(self, model=stand_ins.in_float32(self.model, self.weights))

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


def subject_of(model: onnx.ModelProto, weights: Weights, catalog: m.Catalog) -> Subject:
    """It has a copy of the model, in which random nodes have seeds and own operators bodies."""
    model = copy.deepcopy(model)
    randomness.seed(randomness.random_nodes(model), 0)
    walker = Walker(catalog, model)
    calls = walker.walk()
    fitting = {**walker.facts.fitting(), **caches.lengths(calls)}
    mixed = stand_ins.mixed_products(model, calls)
    subject = Subject(model, weights, walker.findings, fitting, mixed_products=mixed)
    bodies = CarriedBodies(catalog).attach(model, calls)
    return _with_bodies(subject, bodies, catalog) if bodies else subject


def _with_bodies(
    subject: Subject, bodies: Sequence[onnx.FunctionProto], catalog: m.Catalog
) -> Subject:
    """A stock runtime runs a team's own operators by their bodies, in the model's opsets."""
    model, opsets = copy.deepcopy(subject.model), s.imports_of(subject.model)
    own = set(map(s.function_key, model.functions))
    for body in bodies:
        Editor(model).add_imports(s.imports_of(body))
    try:
        model.functions.extend([moved_function(body, opsets, catalog) for body in bodies])
    except CannotMove:
        # Some move only for the attributes and dtypes that this model calls them with.
        model.functions.extend(bodies)
        try:
            migrate_model(model, s.imports_of(model), catalog, load=subject.weights.loaded)
        except CannotMigrate as refusal:
            cause = f"the body of {code(refusal.stuck[0].place.function)} has no form in its opset"
            return dataclasses.replace(subject, bodiless=f"{cause}, as {refusal}")
    model.ir_version = max(model.ir_version, 9)
    added = frozenset(map(s.function_key, model.functions)) - own
    return dataclasses.replace(subject, model=model, bodies=added)
