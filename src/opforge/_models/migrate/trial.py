"""Runs both models and compares them. This is the child process, since native code may crash."""

import itertools
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from opforge._base.phrases import code, listed
from opforge._models.migrate import engines, randomness
from opforge._models.migrate.differences import difference
from opforge._models.migrate.engines import REFERENCE, Engine, cause
from opforge._models.migrate.inputs import Feeds, NoInputs, Recipe
from opforge._models.migrate.verdict import Side, Trial, Verdict
from opforge._onnx import structure as s


class _Ran(NamedTuple):
    engine: Engine
    outputs: list[Any]


class _CannotRun(Exception):
    pass


def judge(trial: Trial) -> Verdict:
    source, result = map(_opened, (trial.source, trial.result))
    if (reason := _rejection(result)) and not _rejection(source):
        return Verdict("invalid", f"onnx's checker rejects the result: {reason}")
    # It only states which fields may occur, and a runtime refuses one that it does not know.
    source.ir_version = min(source.ir_version, max(result.ir_version, 4))
    runtime = engines.runtime()
    try:
        feeds, before = _run_source(source, trial.recipe, _engines(runtime, trial.source))
    except (_CannotRun, NoInputs) as error:
        return Verdict("unverified", f"the source does not run: {error}{_why_not(trial.source)}")
    errors, after = [], None
    for engine in _engines(runtime, trial.result):
        try:
            after = _Ran(engine, engine.load(result)(feeds))
            break
        except Exception as error:
            errors.append(f"{engine.name} cannot run the result: {cause(error)}")
            if engine is runtime is before.engine and not engines.is_beyond_the_runtime(error):
                return Verdict("invalid", errors[0])
    if after is None:
        return Verdict("unverified", "; ".join(errors) + _why_not(trial.result))
    verdict = _compare(source, before, after)
    # Two engines may differ by themselves, so it is then put to the one that runs both.
    is_doubtful = verdict.status == "different" and before.engine is not after.engine
    if is_doubtful and (again := _on_reference(trial, source, result, feeds)):
        before, after = again
        verdict = _compare(source, before, after)
    if verdict.status == "different":
        verdict.first = _first_difference(source, result, before, after, feeds) or verdict.first
    _allow_for_randomness(verdict, source, before, feeds)
    verdict.reason = verdict.reason or "".join(errors)
    return verdict


def _opened(side: Side) -> onnx.ModelProto:
    model = onnx.ModelProto.FromString(side.file.read_bytes())
    if side.bodies:
        model.functions.extend(map(onnx.FunctionProto.FromString, side.bodies))
        model.ir_version = max(model.ir_version, 9)
    randomness.seed(model, 1)
    return model


def _rejection(model: onnx.ModelProto) -> str:
    try:
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        return cause(error)
    return ""


def _engines(runtime: Engine | None, side: Side) -> list[Engine]:
    return [engine for engine in (runtime, None if side.misread else REFERENCE) if engine]


def _why_not(side: Side) -> str:
    return side.misread and f"; {REFERENCE.name} gives {code(side.misread)} a later meaning"


def _run_source(
    model: onnx.ModelProto, recipe: Recipe, choices: list[Engine]
) -> tuple[Feeds, _Ran]:
    """With the first inputs that give finite outputs, or else the first that give any."""
    errors = []
    for engine in choices:
        found = []
        try:
            run = engine.load(model)
        except Exception as error:
            errors.append(f"{engine.name}: {cause(error)}")
            continue
        for feeds in recipe.attempts():
            try:
                found.append((feeds, _Ran(engine, run(feeds))))
            except Exception as error:
                errors.append(f"{engine.name}: {cause(error)}; --inputs or --dim may help")
                continue
            if all(difference(value, value).is_telling for value in found[-1][1].outputs):
                return found[-1]
        if found:
            return found[0]
    raise _CannotRun(errors[0] if errors else "ONNX Runtime is not installed")


def _on_reference(
    trial: Trial, source: onnx.ModelProto, result: onnx.ModelProto, feeds: Feeds
) -> list[_Ran]:
    try:
        models = () if trial.source.misread or trial.result.misread else (source, result)
        return [_Ran(REFERENCE, REFERENCE.load(model)(feeds)) for model in models]
    except Exception:
        return []


def _compare(source: onnx.ModelProto, before: _Ran, after: _Ran) -> Verdict:
    names = [s.text_of(entry.name) for entry in source.graph.output]
    outputs = dict(zip(names, map(difference, before.outputs, after.outputs), strict=False))
    verdict = Verdict("equal", "", (before.engine.name, after.engine.name), outputs)
    if unequal := [name for name, found in outputs.items() if not found.is_equal]:
        verdict.status, verdict.first = "different", unequal[0]
    elif not any(found.is_telling for found in outputs.values()):
        verdict.status, verdict.reason = "unverified", "no output holds a finite number to compare"
    return verdict


def _first_difference(
    source: onnx.ModelProto, result: onnx.ModelProto, before: _Ran, after: _Ran, feeds: Feeds
) -> str:
    """Of the values that both main graphs compute, in the source's order."""
    shared = set(_computed(result)) - randomness.random_values(source)
    names = [name for name in _computed(source) if name in shared]
    values = []
    for model, ran in ((source, before), (result, after)):
        exposed = onnx.ModelProto()
        exposed.CopyFrom(model)
        del exposed.graph.output[:]
        exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        try:
            values.append(ran.engine.load(exposed)(feeds))
        except Exception:
            return ""
    unequal = (not found.is_equal for found in map(difference, *values))
    return s.text_of(next(itertools.compress(names, unequal), ""))


def _computed(model: onnx.ModelProto) -> Iterator[str]:
    return (name for node in model.graph.node for name in node.output if name)


def _allow_for_randomness(
    verdict: Verdict, source: onnx.ModelProto, before: _Ran, feeds: Feeds
) -> None:
    """Equal seeds make equal draws likely, but nothing promises them."""
    kinds = sorted({node.op_type for node in randomness.random_nodes(source)})
    if not kinds:
        return
    if verdict.status == "different" and verdict.first not in randomness.random_values(source):
        return
    randomness.seed(source, 2)
    try:
        again = before.engine.load(source)(feeds)
        is_steady = all(found.is_equal for found in map(difference, before.outputs, again))
    except Exception:
        is_steady = False
    if verdict.status != "equal" or not is_steady:
        seeded = "; with equal seeds, the outputs were equal" if verdict.status == "equal" else ""
        verdict.status, verdict.first = "unverified", ""
        verdict.reason = f"its outputs are random, through {listed(map(code, kinds))}{seeded}"


if __name__ == "__main__":
    question, answer = map(Path, sys.argv[1:])
    answer.write_bytes(pickle.dumps(judge(pickle.loads(question.read_bytes()))))
