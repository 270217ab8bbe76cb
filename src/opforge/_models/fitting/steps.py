"""The steps that take a model to its aim. `impact` takes the same on a copy, so the two agree."""

from collections.abc import Mapping, Sequence

import onnx

from opforge import model as m
from opforge._base.diagnostics import OpforgeError, error_at
from opforge._base.phrases import code
from opforge._models.fitting.goal import Aim
from opforge._models.fitting.opsets import OpsetChoice
from opforge._models.opsets import require_known_opsets
from opforge._onnx import dims
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, has_own_body
from opforge._onnx.check.ir_version import ir_version_problems
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.fragment import Loader
from opforge._onnx.rewrite.migration import CannotMigrate, Place, Rewritten, Stuck, migrate_model
from opforge._onnx.rewrite.planning import Plan, Planner, walk_for_moving
from opforge._onnx.rewrite.refusals import Refusal
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.targets.target import Target
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import from_type_proto


def _whole_model_refused(cause: str) -> CannotMigrate:
    """Its one place has an empty path."""
    return CannotMigrate([Stuck(Place((), "", "", "", ""), Refusal(cause), None)], {})


class Fitting:
    """Changes `model` in place: call `prepare`, and then `rewrite`.

    `target` then has the opsets that were picked, `fixed` the sizes that became numbers, and
    `bodies` the operators whose bodies were added.
    """

    def __init__(
        self, aim: Aim, model: onnx.ModelProto, weights: Weights, load: Loader | None = None
    ) -> None:
        self.aim, self._model, self._weights = aim, model, weights
        self._load = load or weights.loaded
        # A runtime never looks into a function that nothing calls.
        self._uncalled = aim.goal.runtime is None
        self.target: Target = aim.target or Target(aim.wanted)
        self.fixed: Mapping[str, int] = {}
        self.bodies: list[tuple[str, str]] = []
        self._paths: dict[tuple[str, str], s.Path] | None = None
        self._function_count = len(model.functions)

    def prepare(self) -> None:
        """Fixes sizes where the runtime demands it, and picks the opset. Raises CannotMigrate."""
        aim = self.aim
        if aim.target is None or aim.goal.runtime is None:
            return
        if refusals := aim.target.opset_refusals(aim.wanted):
            raise OpforgeError(f"{aim.target.runtime.title} {refusals[0].removeprefix('It ')}")
        moved = {d: n for d, n in aim.target.opsets.items() if aim.imports.get(d, n) != n}
        try:
            require_known_opsets(aim.file, self._model, moved, aim.catalog)
        except OpforgeError as error:
            # `impact` still has a verdict on a model that is newer than the catalog.
            cause = error.diagnostics[0].message
            raise _whole_model_refused(cause[0].upper() + cause[1:]) from None
        if m.DEFAULT_DOMAIN not in aim.wanted:
            with self._weights.small_ones_embedded(self._model, MOST_INTEGERS):
                self._pick(aim.target)

    def _pick(self, target: RuntimeTarget) -> Plan:
        """Gives the plan for one node of each kind."""
        model, aim = self._model, self.aim
        calls = walk_for_moving(model, aim.catalog, self._uncalled).calls
        planner = Planner(model, aim.catalog, calls, load=self._load)
        choice = OpsetChoice(planner, target, aim.catalog)
        opset = aim.wanted.get(m.DEFAULT_DOMAIN) or choice.best()
        self.target = target.with_opsets({m.DEFAULT_DOMAIN: opset})
        return choice.plan(opset)

    def as_read(self, place: Place) -> Place:
        """Fixing sizes moves nodes, by removing others. An added node has the graph's path."""
        if self._paths is not None and place.path:
            found = self._paths.get((place.function, place.label))
            return place._replace(path=found or self._paths.get(("", place.label), ("graph",)))
        is_added = place.path[:1] == ("functions",) and int(place.path[1]) >= self._function_count
        return place._replace(path=("graph",)) if is_added else place

    def open_sizes(self, stuck: Sequence[Stuck]) -> list[str]:
        """The names of the inputs' sizes, if fixing them may get these nodes to fit."""
        obstacles = (each.refusal.obstacle for each in stuck)
        if not any(obstacle and obstacle.kind in ("static", "constant") for obstacle in obstacles):
            return []
        shapes = (from_type_proto(entry.type).shape or () for entry in self._model.graph.input)
        return sorted({name for shape in shapes for size in shape for name in dims.names(size)})

    def rewrite(self) -> list[Rewritten]:
        """Raises CannotMigrate, and the model is then of no further use."""
        model, catalog = self._model, self.aim.catalog
        if self.aim.goal.bodies:
            self._add_bodies()
        try:
            with self._weights.small_ones_embedded(model, MOST_INTEGERS):
                done = migrate_model(
                    model, self.target, catalog, load=self._load, uncalled=self._uncalled
                )
        except CannotMigrate as refusal:
            stuck = [each._replace(place=self.as_read(each.place)) for each in refusal.stuck]
            raise CannotMigrate(stuck, refusal.nearest) from None
        newest = self.target.ir_version
        if newest and model.ir_version > newest:
            model.ir_version = newest
            problems = ir_version_problems(model, walk_for_moving(model, catalog))
            if problem := next((p for p in problems if p.severity == "error"), None):
                need = problem.message.partition(", but")[0]
                cause = f"The runtime takes IR versions up to {newest}, and {need}"
                raise _whole_model_refused(cause)
        return done

    def _add_bodies(self) -> None:
        """For each of a team's operators that the runtime lacks, or for all if there is none."""
        model, aim = self._model, self.aim
        calls = [
            call
            for call in walk_for_moving(model, aim.catalog).calls
            if call.function is None and call.revision and has_own_body(call.revision)
            if aim.target is None or aim.target.obstacle(call)
        ]
        model.functions.extend(CarriedBodies(aim.catalog).attach(model, calls))
        have = {key[:2] for key in map(s.function_key, model.functions)}
        for path, call in {path: each for each in calls for path in each.nodes}.items():
            if (call.domain, s.follow(model, path).op_type) not in have:
                message = f"no one body of {code(call.name)} serves this node"
                raise error_at(aim.file.locate(path), message, "`opforge check` may say why")
        self.bodies = sorted({(call.domain, call.name) for call in calls})
        # The bodies must come to have the model's opsets.
        self.target = self.target.with_opsets({**s.imports_of(model), **self.target.opsets})
