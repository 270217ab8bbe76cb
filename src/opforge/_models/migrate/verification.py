"""Checks the moved model, and has a child process run it beside the source."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
from google.protobuf.message import EncodeError

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._models.migrate.inputs import recipe_for
from opforge._models.migrate.verdict import Side, Trial, Verdict
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._onnx.calls import Call
from opforge._onnx.check.model import walked_problems
from opforge._onnx.problems import Problem
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.walk import Walker

# A made-up trip count can keep a Loop going for ever.
_SECONDS = 900
# The reference evaluator has a kernel for each side of these changes, or runtimes never differed.
_READ_RIGHTLY = frozenset({"dft-axis", "fnuz-infinity", "pool-last-window", "split-count"})


class Verifier:
    """Made before the model is moved, since that happens in place. `scratch` is an empty folder."""

    def __init__(
        self,
        model: onnx.ModelProto,
        catalog: m.Catalog,
        scratch: Path,
        inputs: str | None,
        dims: Mapping[str, int],
    ) -> None:
        self._catalog, self._scratch = catalog, scratch
        calls, errors = self._checked(model)
        self._faults = Counter(problem.rule for problem in errors)
        self._recipe = recipe_for(model.graph, calls, inputs, dims)
        self._source = self._side(model, calls, "source.onnx")

    def verify(self, model: onnx.ModelProto, folder: Path) -> Verdict:
        """`folder` has the external data of both models."""
        calls, errors = self._checked(model)
        # What was wrong with the source is not the move's doing.
        added = Counter(problem.rule for problem in errors) - self._faults
        for problem in (problem for problem in errors if problem.rule in added):
            return Verdict("invalid", f"{problem.message}, at {s.path_text(problem.path)}")
        result = self._side(model, calls, "result.onnx")
        if self._source is None or result is None:
            return Verdict("unverified", "a model over 2 GiB runs only with external data")
        return self._ask_child(Trial(self._source, result, self._recipe), folder)

    def _checked(self, model: onnx.ModelProto) -> tuple[list[Call], list[Problem]]:
        walker = Walker(self._catalog, model)
        calls = walker.walk()
        problems = walked_problems(model, self._catalog, walker.findings)
        return calls, [problem for problem in problems if problem.severity == "error"]

    def _side(self, model: onnx.ModelProto, calls: Sequence[Call], name: str) -> Side | None:
        try:
            (self._scratch / name).write_bytes(model.SerializeToString())
        except (EncodeError, ValueError):
            return None
        misread = next((call.name for call in calls if _is_misread(call)), "")
        return Side(self._scratch / name, self._bodies(model, calls), misread)

    def _bodies(self, model: onnx.ModelProto, calls: Sequence[Call]) -> list[bytes]:
        """A stock runtime runs a team's own operators by their bodies."""
        bodies, found = CarriedBodies(self._catalog), {}
        for call in calls:
            if (
                call.revision
                and not call.function
                and (domain := self._catalog.domain(call.domain))
            ):
                with contextlib.suppress(UnusableBody, CannotMove):
                    for body in bodies.of(domain, call.name, call.revision):
                        moved = moved_function(body, s.imports_of(model), self._catalog)
                        found[s.function_key(body)] = moved.SerializeToString()
        have = set(map(s.function_key, model.functions))
        return [body for key, body in found.items() if key not in have]

    def _ask_child(self, trial: Trial, folder: Path) -> Verdict:
        question, answer = self._scratch / "question", self._scratch / "answer"
        question.write_bytes(pickle.dumps(trial))
        # With -P, nothing in the model's folder can be imported in place of a real package.
        command = [sys.executable, "-P", "-m", f"{__package__}.trial", str(question), str(answer)]
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        search = {
            "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in paths if path)
        }
        seconds = _time_limit()
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | search,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            reason = f"the models did not finish in {seconds:g} s; OPFORGE_VERIFY_SECONDS sets that"
            return Verdict("unverified", reason)
        if answer.exists():
            verdict: Verdict = pickle.loads(answer.read_bytes())
            return verdict
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
        how = signal.strsignal(-done.returncode) if done.returncode < 0 else last_words
        return Verdict("unverified", f"the process that ran the models crashed: {how}")


def _is_misread(call: Call) -> bool:
    """Whether the node would mean something else in its operator's newest version."""
    if call.operator is None or call.revision is None or call.revision.origin != "onnx":
        return False
    if not any(r.meaning_changes for r in call.operator.revisions if r.since > call.revision.since):
        return False
    latest = call.operator.latest
    found = changes_affecting(call, changes_between(call.operator, call.revision, latest), latest)
    return any(c.meaning and c.meaning.name not in _READ_RIGHTLY for c, _ in found)


def _time_limit() -> float:
    try:
        return float(os.environ.get("OPFORGE_VERIFY_SECONDS", _SECONDS))
    except ValueError:
        raise OpforgeError("OPFORGE_VERIFY_SECONDS must be a number") from None
