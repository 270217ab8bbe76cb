"""The steps that take a model to its aim. `impact` takes the same on a copy, so the two agree."""

from collections.abc import Mapping, Sequence

import onnx

from opforge import model as m
from opforge._base.diagnostics import OpforgeError, error_at
from opforge._base.phrases import capitalised, code
from opforge._models.convert_shapes import unfixable
from opforge._models.fitting.goal import Aim
from opforge._models.fitting.opsets import OpsetChoice
from opforge._models.opsets import require_known_opsets
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, has_own_body
from opforge._onnx.check.ir_version import ir_version_problems
from opforge._onnx.graph import owner_path
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.fragment import Loader
from opforge._onnx.rewrite.migration import CannotMigrate, Place, Rewritten, Stuck, migrate_model
from opforge._onnx.rewrite.planning import Plan, Planner, walk_for_moving
from opforge._onnx.rewrite.refusals import Refusal
from opforge._onnx.sizing.fixing import fix_sizes
from opforge._onnx.sizing.solving import CannotFix, open_sizes
from opforge._onnx.targets.cautions import Caution, cautions_for
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.targets.target import Target
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import shapes_differ


def _whole_model_refused(cause: str) -> CannotMigrate:
    """Its one place has an empty path."""
    return CannotMigrate([Stuck(Place((), "", "", "", ""), Refusal(cause), None)], {})


def _wants_sizes(plan: Plan) -> bool:
    """A rewrite that is refused may also need a size, or an input that follows from one."""
    obstacles = (each for found in plan.obstacles.values() for each in found)
    return bool(plan.refusals) or any(obstacle.kind == "static" for obstacle in obstacles)


def _paths_by_label(model: onnx.ModelProto) -> dict[tuple[str, str], s.Path]:
    """By the name of a node's function, and by its label."""
    found = {}
    for start, block in s.all_blocks(model):
        function = s.text_of(getattr(s.follow(model, owner_path(start)), "name", ""))
        for path in ((*start, "node", index) for index in range(len(block.node))):
            found[function, s.node_label(model, path)] = path
    return found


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
        """Fixes sizes, picks the opset and adds bodies. Raises CannotMigrate."""
        if self.aim.target and self._model.graph.value_info:
            self._drop_wrong_declarations()
        if self.aim.goal.runtime is not None:
            self._fit_sizes_and_opset()
        if self.aim.goal.bodies:
            self._add_bodies()

    def _drop_wrong_declarations(self) -> None:
        """ONNX Runtime overlooks these, so its tools write them. Other runtimes refuse them."""
        model, wrong = self._model, set[str]()
        with self._weights.small_ones_embedded(model, MOST_INTEGERS):
            calls = walk_for_moving(model, self.aim.catalog).calls
        for call in calls:
            for position, pair in enumerate(zip(call.inferred, call.declared, strict=True)):
                if shapes_differ(pair[0].shape, pair[1].shape):
                    paths = (path for path in call.nodes if path[:-1] == ("graph", "node"))
                    wrong.update(s.follow(model, path).output[position] for path in paths)
        for entry in model.graph.value_info if wrong else ():
            if entry.name in wrong and entry.type.HasField("tensor_type"):
                entry.type.tensor_type.ClearField("shape")

    def _fit_sizes_and_opset(self) -> None:
        aim = self.aim
        assert aim.target is not None
        if refusals := aim.target.opset_refusals(aim.wanted):
            raise OpforgeError(f"{aim.target.runtime.title} {refusals[0].removeprefix('It ')}")
        moved = {d: n for d, n in aim.target.opsets.items() if aim.imports.get(d, n) != n}
        try:
            require_known_opsets(aim.file, self._model, moved, aim.catalog)
        except OpforgeError as error:
            # `impact` still has a verdict on a model that is newer than the catalog.
            cause = error.diagnostics[0].message
            raise _whole_model_refused(capitalised(cause)) from None
        sizes, is_static = aim.goal.dims, aim.target.runtime.static
        with self._weights.small_ones_embedded(self._model, MOST_INTEGERS):
            if sizes and (is_static or _wants_sizes(self._pick(aim.target))):
                self._paths = _paths_by_label(self._model)
                try:
                    fix_sizes(self._model, aim.catalog, sizes)
                except CannotFix as refusal:
                    raise unfixable(aim.file, refusal) from None
                self.fixed = sizes
            if m.DEFAULT_DOMAIN not in aim.wanted and (self.fixed or not sizes):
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

    def sizes_to_fix(self, stuck: Sequence[Stuck]) -> list[str]:
        """The names of the inputs' sizes, if fixing them may get these nodes to fit."""
        kinds = {each.refusal.obstacle.kind for each in stuck if each.refusal.obstacle}
        is_static = self.aim.target and self.aim.target.runtime.static
        return open_sizes(self._model.graph) if is_static or kinds & {"static", "constant"} else []

    def rewrite(self) -> list[Rewritten]:
        """Raises CannotMigrate, and the model is then of no further use."""
        model, catalog = self._model, self.aim.catalog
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

    def cautions(self) -> list[Caution]:
        """For the model as it is now."""
        if self.aim.goal.runtime is None or not isinstance(self.target, RuntimeTarget):
            return []
        with self._weights.small_ones_embedded(self._model, MOST_INTEGERS):
            calls = walk_for_moving(self._model, self.aim.catalog, self._uncalled).calls
        return cautions_for(((call, call, call.nodes) for call in calls), self.target)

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
