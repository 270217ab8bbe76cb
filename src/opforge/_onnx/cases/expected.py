"""What a case should give, and whether a result is that."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from opforge import model as m
from opforge._catalog.dtypes import HALVES
from opforge._onnx.bodies import is_own
from opforge._onnx.cases.case import Case
from opforge._onnx.cases.stand_ins import stand_ins
from opforge._onnx.io.weights import Weights
from opforge._onnx.run import randomness
from opforge._onnx.run.child import Crashed, Failed
from opforge._onnx.run.differences import RELATIVE, Difference, difference, mismatch, worst_of
from opforge._onnx.run.engines import Engine, Engines, cause
from opforge._onnx.run.stand_ins import mixed_products
from opforge._onnx.run.subjects import Subject, subject_of
from opforge._onnx.run.values import Feeds, as_dtype, is_float, widened
from opforge._onnx.value_types import OMITTED

_NO_WEIGHTS = Weights("a case", None)


class Expected(NamedTuple):
    """The `outputs` in the graph's order, and the engines that gave them.

    A case that is `set_aside` has none: the engines `disagree`, or it is `unrun` as neither runs
    it, or its result is `undefined`, as it holds NaN. `note` says more, or why an engine failed.
    """

    outputs: Sequence[Any] = ()
    engines: tuple[Engine, ...] = ()
    set_aside: Literal["", "disagree", "unrun", "undefined"] = ""
    note: str = ""


def expected_of(case: Case, catalog: m.Catalog, engines: Engines) -> Expected:
    """Raises Died if the child process is ended from outside, or runs out of time."""
    subject = _subject(case, catalog)
    found: dict[Engine, list[Any]] = {}
    notes = []
    for engine in engines.able(subject):
        try:
            found[engine] = run_case(case, subject, engine, engines)
        except (Failed, Crashed) as error:
            notes.append(f"{engine}: {cause(error)}")
    precision = _precision(case)
    if "runtime" not in found and (second := _second_opinion(case, subject, engines)):
        # It is too coarse to stand alone for a float64.
        if found or precision != "float64":
            found["runtime"] = second
        precision = "float32" if precision == "float64" else precision
    if not found:
        return Expected(set_aside="unrun", note="; ".join(notes))
    outputs, *others = found.values()
    if others and not (gap := _deviation(case, outputs, others[0], precision)).is_equal:
        note = gap.note or f"a difference of {gap.largest:.3g}"
        return Expected(set_aside="disagree", note=note)
    if _has_nan(outputs):
        return Expected(set_aside="undefined", note="NaN")
    if any(map(_has_numbers_among_strings, outputs)):
        return Expected(set_aside="undefined", note="a zero among strings")
    return Expected(outputs, tuple(sorted(found, reverse=True)), note="; ".join(notes))


def _second_opinion(case: Case, subject: Subject, engines: Engines) -> list[Any] | None:
    """ONNX Runtime may lack a kernel only for the node's floats, or only for its opset."""
    for model, feeds in stand_ins(case) if engines.runtime_version else ():
        with contextlib.suppress(Failed, Crashed):
            results = engines.load("runtime", dataclasses.replace(subject, model=model))(feeds)
            infos = (info for info in case.call.outputs if info.type is not OMITTED)
            return [
                as_dtype(result, info.dtype) if info.dtype and is_float(info.dtype) else result
                for result, info in zip(results.values(), infos, strict=True)
            ]
    return None


def deviation(case: Case, expected: Sequence[Any], found: Sequence[Any]) -> Difference:
    """See its `is_equal`. Of a random operator, only shapes and dtypes are held."""
    return _deviation(case, expected, found, _precision(case))


def _deviation(
    case: Case, expected: Sequence[Any], found: Sequence[Any], precision: str
) -> Difference:
    if len(expected) != len(found):
        return mismatch(f"{len(expected)} outputs against {len(found)}")
    pairs = list(zip(expected, found, strict=True))
    if randomness.may_draw(case.call):
        pairs = [(np.zeros_like(a), np.zeros_like(b)) for a, b in pairs]
    return worst_of([difference(a, b, precision, case.tolerance) for a, b in pairs])


def _precision(case: Case) -> str:
    """The narrowest float that the node takes, gives, or is told to compute in."""
    call = case.call
    named = (
        [a.name for a in call.revision.attributes if a.type == m.DTypeType()]
        if call.revision
        else []
    )
    dtypes = {info.dtype for info in (*call.inputs, *call.outputs)}
    dtypes |= {str(item) for name in named for item in call.constant(name) or ()}
    return max((d for d in RELATIVE if d in dtypes), key=RELATIVE.__getitem__, default="float32")


def _subject(case: Case, catalog: m.Catalog) -> Subject:
    if case.call.revision and is_own(case.call.revision):
        return subject_of(case.model, _NO_WEIGHTS, catalog)
    mixed = mixed_products(case.model, case.findings.calls)
    return Subject(case.model, _NO_WEIGHTS, case.findings, {}, mixed_products=mixed)


def run_case(case: Case, subject: Subject, engine: Engine, engines: Engines) -> list[Any]:
    """On the case's model, or one that is made from it. Raises Failed and Died."""
    feeds: Feeds = case.feeds
    # The evaluator would round to 16 bits after each step, which no kernel does.
    if (
        engine == "reference"
        and case.call.outputs[0].dtype in HALVES
        and "Cast" not in case.call.name
    ):
        subject = subject.for_reference().in_float32()
        feeds = widened(feeds)
    results = list(engines.load(engine, subject)(feeds).values())
    # It wraps what an optional holds in a list.
    last = [node.op_type for node in subject.model.graph.node[-1:]]
    is_wrapped = engine == "reference" and last == ["Optional"]
    return results[0] if is_wrapped else results


def _has_numbers_among_strings(value: Any) -> bool:
    """The reference evaluator fills a tensor of strings with the number 0, as in Trilu."""
    is_text = isinstance(value, np.ndarray) and value.dtype == object
    return is_text and not all(isinstance(item, str | bytes) for item in value.flat)


def _has_nan(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_has_nan, value))
    is_array = isinstance(value, np.ndarray) and is_float(value.dtype.name)
    return is_array and bool(np.isnan(value).any())
