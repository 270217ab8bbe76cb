"""Python helpers that become local functions of a model."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import onnx
import onnx_ir as ir

from opforge import model as m
from opforge.runtime._attributes import shown
from opforge.runtime._onnx import literals, nodes, subgraphs
from opforge.runtime._onnx.protos import FunctionCall
from opforge.runtime._onnx.scope import CURRENT, Scope, checked_name
from opforge.runtime._onnx.values import as_weak, info_of, is_strong, is_value
from opforge.runtime._schema import CallError

_P = ParamSpec("_P")
_R = TypeVar("_R")


def function(
    domain: str, *, name: str | None = None, version: int = 1
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """A decorator. In a graph, a call of the helper becomes one node, and its body a function.

    Tensors among the arguments are the function's inputs, as are the weights and outer values that
    it uses. Other arguments are part of the body. Outside a graph the helper just runs.
    """
    if not isinstance(domain, str) or domain in ("", m.DEFAULT_DOMAIN):
        example = '`@function("com.me")`'
        raise CallError(
            f"a function needs a domain of your own, as in {example}, not {shown(domain)}"
        )

    def decorate(helper: Callable[_P, _R]) -> Callable[_P, _R]:
        own_name = checked_name(helper.__name__ if name is None else name)

        @functools.wraps(helper)
        def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
            scope = CURRENT.get().scope
            if scope is None:
                return helper(*arguments, **keywords)
            scope.root.opsets.suggest([onnx.helper.make_opsetid(domain, version)])
            given = inspect.signature(helper).bind(*arguments, **keywords)
            try:
                results: _R = _add_call(scope, domain, own_name, helper, given)
            except literals.Unsuitable as problem:
                raise CallError(f"{own_name}: an argument or a result {problem}") from None
            return results

        return call

    return decorate


def _add_call(
    scope: Scope, domain: str, name: str, helper: Callable[..., Any], given: inspect.BoundArguments
) -> Any:
    body = Scope(name, scope, is_function=True)
    body.graph.doc_string = inspect.getdoc(helper)
    inputs: list[ir.Value] = []

    def take(parameter: str, value: ir.Value) -> ir.Value:
        inputs.append(nodes.in_scope(scope, value))
        return _like(value, body.add_input(body.names.unique(parameter), info_of(inputs[-1])))

    def give(value: ir.Value) -> int:
        subgraphs.add_output(body, value)
        return len(body.graph.outputs)

    for parameter, argument in given.arguments.items():
        given.arguments[parameter] = _mapped(argument, functools.partial(take, parameter))
    with body.entered(""):
        returned = helper(*given.args, **given.kwargs)
    _mapped(returned, give)
    if not body.graph.outputs:
        raise CallError(f"{name}: it must return a value, or several, not {shown(returned)}")
    used = (value for node in body.graph.all_nodes() for value in node.inputs)
    captured = list(dict.fromkeys(v for v in used if v is not None and scope.sees(v)))
    with scope.root.lock:
        outputs = tuple(map(info_of, body.graph.outputs))
        label, results = nodes.named_results(scope, name, None, outputs)
        node = FunctionCall(domain, name, inputs + captured, outputs=results, name=label)
        node.body, node.captured = body.graph, captured
        scope.graph.append(node)
    remaining = iter(results)
    return _mapped(returned, lambda value: _like(value, next(remaining)))


def _like(original: Any, value: ir.Value) -> ir.Value:
    """A size stays one on its way into a function and out of it."""
    if not is_strong(original):
        as_weak(value, original._magnitude, original._numpy_dtype)
    return value


def _mapped(given: Any, change: Callable[[ir.Value], Any]) -> Any:
    """A copy with each value changed, also within lists, tuples and dicts."""
    if is_value(given):
        return change(given)
    if isinstance(given, dict):
        changed = copy.copy(given)
        changed.update({key: _mapped(item, change) for key, item in given.items()})
        return changed
    if not isinstance(given, list | tuple):
        return given
    items = [_mapped(item, change) for item in given]
    return given._make(items) if hasattr(given, "_make") else type(given)(items)
