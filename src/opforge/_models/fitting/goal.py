"""What a user asks of a model, and the target that this comes to."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import onnx

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.phrases import listed, uncapitalised
from opforge._catalog.runtime_names import Key, Names, UnknownName
from opforge._catalog.selection import target_opsets
from opforge._models.fitting.opsets import nearest_opsets
from opforge._models.opsets import require_known_opsets
from opforge._onnx import structure as s
from opforge._onnx.io.reading import ModelFile
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._readers.runtimes import read_runtime
from opforge._readers.standard import with_runtime

RuntimeName = str | os.PathLike[str] | m.Runtime
Opsets = int | str | Iterable[int | str]


@dataclass(frozen=True, kw_only=True)
class Goal:
    """The options that `migrate` and `impact` share. `opsets` are spelt as for `--to`."""

    opsets: Sequence[str] = ()
    runtime: RuntimeName | None = None
    runtime_python: str | None = None
    without: Sequence[str] = ()
    bodies: bool = False
    dims: Mapping[str, int] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.opsets or self.runtime is not None or self.without or self.bodies)


def goal_of(
    to: Opsets | None,
    runtime: RuntimeName | None,
    without: str | Iterable[str],
    bodies: bool = False,
    dims: Mapping[str, int] | None = None,
) -> Goal:
    """From the arguments of a public function, which takes one opset or name, or several."""
    several = to if isinstance(to, Iterable) and not isinstance(to, str) else [to]
    if not isinstance(runtime, str | os.PathLike | m.Runtime | None):
        raise OpforgeError(f"`runtime` is a name or a path, not {type(runtime).__name__}")
    goal = Goal(
        opsets=[] if to is None else [*map(str, several)],
        runtime=runtime,
        without=[without] if isinstance(without, str) else [*map(str, without or ())],
        bodies=bodies,
        dims=dict(dims or {}),
    )
    if goal.is_empty:
        raise OpforgeError("`to` names no opset, and there is no `runtime` or `without`")
    return goal


class Aim:
    """A goal for one model, with its names looked up.

    `wanted` are the opsets of `--to`. `target` is None where there is no runtime and nothing is
    taken away. It has those opsets, and for other domains the nearest that the runtime takes.
    """

    def __init__(
        self, file: ModelFile, model: onnx.ModelProto, goal: Goal, catalog: m.Catalog
    ) -> None:
        if goal.runtime_python:
            catalog = with_runtime(catalog, model, python=goal.runtime_python)
        self.file, self.goal, self.catalog = file, goal, catalog
        self.imports = s.imports_of(model)
        self.wanted = target_opsets(catalog, goal.opsets, self.imports)
        self.target: RuntimeTarget | None = None
        if goal.runtime is not None or goal.without:
            used = list(_operators_in(model))
            runtime = self._runtime(used)
            opsets = nearest_opsets(self.imports, runtime, catalog) | self.wanted
            self.target = RuntimeTarget(runtime, catalog, opsets, self._without(runtime, used))
        require_known_opsets(file, model, self.wanted, catalog)

    @property
    def runtime_title(self) -> str:
        """For the middle of a sentence; "" where the aim is only an opset."""
        title = self.target.runtime.title if self.target else ""
        return title if self.goal.runtime is not None else uncapitalised(title)

    def _runtime(self, used: list[Key]) -> m.Runtime:
        goal = self.goal
        if goal.runtime is None:
            return m.Runtime(name=f"A runtime without {listed(goal.without)}")
        if isinstance(goal.runtime, m.Runtime):
            return goal.runtime
        return read_runtime(goal.runtime, self.catalog, goal.runtime_python, used)

    def _without(self, runtime: m.Runtime, used: list[Key]) -> list[str]:
        own = ((op.domain, op.name) for op in runtime.operators or ())
        try:
            return [*map(Names(self.catalog, [*used, *own]).removal, self.goal.without)]
        except UnknownName as error:
            raise OpforgeError(Diagnostic(f"--without: {error.message}", hint=error.hint)) from None


def _operators_in(model: onnx.ModelProto) -> Iterator[Key]:
    for domain, name in sorted(
        {(node.domain, node.op_type) for node in s.nodes_of(model)}, key=ascii
    ):
        yield s.domain_name(domain), s.text_of(name)
