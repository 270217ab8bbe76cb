"""Asks the core what is wrong with a call, and what is known of its results."""

import sys
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge._catalog.onnx_names import type_from_onnx
from opforge._onnx.calls import Call, Subgraph, Values, fitted
from opforge._onnx.inference import nodes
from opforge._onnx.inference.shapes import node_of
from opforge._onnx.problems import Problem
from opforge._onnx.run import sessions
from opforge._onnx.tensors import to_tensor
from opforge._onnx.value_info import ValueInfo, refined, to_type_proto
from opforge._onnx.value_types import OMITTED, comparable
from opforge._onnx.walk import Walker
from opforge._readers.onnx.installed import installed_catalog
from opforge.runtime._onnx import attributes
from opforge.runtime._onnx.opsets import Opsets
from opforge.runtime._onnx.requests import Request
from opforge.runtime._schema import CallError

_MOST_VERDICTS = 4096


class Verdict(NamedTuple):
    """The results of a valid call. `call` has its attributes and types, but maybe other shapes."""

    outputs: Values
    warnings: tuple[str, ...]
    call: Call


class Misfit(CallError):
    """Sizes that do not fit together. `verdict` has the types that the results would have."""

    verdict: Verdict


# A network repeats its layers, so most nodes have been seen before.
_verdicts: dict[Hashable, Verdict] = {}


def forget() -> None:
    _verdicts.clear()


def judge(
    request: Request, inputs: Values, count: int, subgraphs: Mapping[str, Subgraph] | None = None
) -> Verdict:
    """Raises CallError."""
    definition = request.definition
    settings = attributes.cache_key(request.settings, definition.inert_floats)
    if settings is None:
        return _examined(request, request.as_call(inputs, count, subgraphs))
    # A rule is quick, and checking the schema is not. So with a rule, new shapes are no new call.
    has_rule = definition.has_shape_rule
    given = tuple([info.type for info in inputs]) if has_rule else inputs
    key = definition, request.opset, settings, count, given
    if verdict := _verdicts.get(key):
        if not has_rule or verdict.call.inputs == inputs:
            return verdict
        if not verdict.warnings and (
            outputs := nodes.infer_again(verdict.call, inputs, _follow_body)
        ):
            return Verdict(outputs, (), verdict.call)
    if len(_verdicts) >= _MOST_VERDICTS:
        _verdicts.clear()
    verdict = _verdicts[key] = _examined(request, request.as_call(inputs, count))
    return verdict


def warn_user(message: str) -> None:
    """Points the warning at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("opforge."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def _examined(request: Request, call: Call) -> Verdict:
    definition = request.definition
    nodes.verify_and_infer(call, _follow_body)
    if not call.is_sound:
        raise _refusal(call, request.error(_first_error(request, call)), errors([call]))
    outputs = call.inferred
    if definition.functions:
        most = len(definition.functions[0].input)
        if len(call.inputs) > most:
            raise request.error(
                f"got {len(call.inputs)} inputs, but its body is a function that takes {most}; "
                "an ONNX function cannot have a variadic input"
            )
        found, inner = walked(definition.functions, call.inputs, call.attributes)
        if mistakes := errors(inner):
            error = request.error(f"in its body, {problem_text(mistakes[0])}")
            raise _refusal(call, error, mistakes)
        outputs = _joined(outputs, found)
    elif not (definition.is_standard or definition.has_shape_rule) and sessions.may_know(
        definition.operator.domain
    ):
        outputs = _joined(outputs, _ask_runtime(request, call))
    call.outputs = outputs
    texts = (f"{call.name}: {_own_text(call, problem)}" for problem in call.problems)
    return Verdict(outputs, tuple(texts), call)


def _refusal(call: Call, error: CallError, problems: list[Problem]) -> CallError:
    if any(problem.rule != "shape-mismatch" for problem in problems):
        return error
    misfit = Misfit(str(error))
    misfit.verdict = Verdict(tuple(ValueInfo(info.type) for info in call.inferred), (), call)
    return misfit


def _joined(stated: Values, found: Values) -> Values:
    """What a schema states of the results, with what their computation shows."""
    pairs = zip(stated, fitted(found, len(stated)), strict=True)
    return tuple(refined(b, ValueInfo(b.type or a.type, a.shape)) for a, b in pairs)


def _first_error(request: Request, call: Call) -> str:
    if request.definition.is_standard:
        # With the operator's history, a hint can name the opset that has what was asked for.
        again = request.as_call(call.inputs, len(call.declared), call.subgraphs)
        again.operator = installed_catalog().operator(call.name, call.domain)
        nodes.verify_and_infer(again, _follow_body)
        call = again
    return _own_text(call, next(p for p in call.problems if p.severity == "error"))


def _own_text(call: Call, problem: Problem) -> str:
    """Without the operator's name, which the message starts with."""
    name = f"`{call.name}`"
    return problem_text(problem).replace(f" of {name}", "").replace(name, "it", 1)


def problem_text(problem: Problem) -> str:
    return f"{problem.message}; {problem.hint}" if problem.hint else problem.message


def _follow_body(body: onnx.FunctionProto, call: Call) -> Values:
    return Walker(installed_catalog(), body).follow_body(body, call)


def walked(
    functions: Sequence[onnx.FunctionProto],
    inputs: Values,
    settings: Mapping[str, onnx.AttributeProto],
) -> tuple[Values, list[Call]]:
    """The results of the first function, which may call the others, and the calls on the way."""
    walker = Walker(installed_catalog(), onnx.ModelProto(functions=functions[1:]))
    return walker.walk_body(functions[0], inputs, settings), walker.findings.calls


def errors(calls: Sequence[Call]) -> list[Problem]:
    problems = (problem for call in calls for problem in call.problems)
    return [problem for problem in problems if problem.severity == "error" and not problem.is_stale]


def _ask_runtime(request: Request, call: Call) -> Values:
    """For an operator without a rule. ONNX Runtime tells by loading it, if it has a kernel."""
    node = node_of(call)
    if node is None or call.subgraphs or not all(info.type for info in call.inputs):
        return ()
    written = [a for a in node.attribute if request.settings[a.name].written]
    node = onnx.helper.make_node(node.op_type, node.input, node.output, domain=node.domain)
    node.attribute.extend(written)
    model = onnx.ModelProto(graph=onnx.GraphProto(name="node", node=[node]))
    for name, info in zip(node.input, call.inputs, strict=True):
        if info.dtype in ("int32", "int64") and (tensor := to_tensor(info)):
            tensor.name = name
            model.graph.initializer.append(tensor)
        elif info.type is not OMITTED:
            model.graph.input.add(name=name, type=to_type_proto(info))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output)
    opsets = Opsets()
    opsets.require(request.definition, request.opset)
    opsets.declare(model, opsets.versions(), {node.domain}, {info.type for info in call.inputs})
    try:
        session = sessions.load(model)
    except sessions.Unavailable:
        return ()
    # It gives the same empty shape for a scalar and for an unknown rank.
    return tuple(
        ValueInfo(comparable(type_from_onnx(output.type)), tuple(map(_size, output.shape)) or None)
        for output in session.get_outputs()
    )


def _size(size: int | str | None) -> int | str | None:
    """A name that an inference invented says nothing."""
    return None if isinstance(size, str) and (not size or size.startswith("unk__")) else size
