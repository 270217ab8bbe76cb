"""Turns the definitions that an opset module imports into functions of that opset.

Opsets share definitions, so that a package holds each revision once. To editors and type checkers
an opset module is a plain list of imports.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

from opforge._base.diagnostics import suggest
from opforge.runtime._schema import CallError, Invocation

# Takes a call, the keywords that its caller spelt out, and the opset.
Backend = Callable[[Invocation, Mapping[str, Any], int], Any]


def bind_module(
    name: str, backend: Backend, opset: int, absent: Mapping[str, str], *, named: bool = False
) -> None:
    """With `named`, calls take a `_name`, which only the backend sees. Older packages lack it."""
    namespace = vars(sys.modules[name])
    exported = namespace["__all__"]
    for operator in exported:
        function = _bound(namespace[operator], operator, backend, opset, named)
        function.__module__ = name
        namespace[operator] = function

    def missing(operator: str) -> None:
        reason = absent.get(operator) or suggest(operator, exported)
        raise AttributeError(f"{name} has no operator `{operator}`{reason and '; '}{reason}")

    namespace["__getattr__"] = missing


def _bound(
    definition: Callable[..., Invocation], name: str, backend: Backend, opset: int, named: bool
) -> Callable[..., Any]:
    @functools.wraps(definition)
    def function(*inputs: object, **keywords: object) -> Any:
        own = keywords
        if named and "_name" in keywords:
            own = {keyword: value for keyword, value in keywords.items() if keyword != "_name"}
        try:
            call = definition(*inputs, **own)
        except TypeError:
            raise CallError(f"{name}: {_misuse(definition, len(inputs), own)}") from None
        return backend(call, keywords, opset)

    function.__name__ = function.__qualname__ = name
    # Keeps tf.function from rewriting the source of the runtime.
    vars(function)["autograph_info__"] = None
    return function


def _misuse(definition: Callable[..., Invocation], count: int, keywords: Collection[str]) -> str:
    """Why arguments do not fit a signature. Python's own message omits what would fit."""
    parameters = dict(inspect.signature(definition).parameters)
    del parameters["_outputs"]
    parameters.pop("_name", None)
    attributes = [name for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY]
    inputs = [name for name in parameters if name not in attributes]
    spread = [name for name, p in parameters.items() if p.kind is p.VAR_POSITIONAL]
    takes = f"its inputs are {_listed(inputs)}, and its attributes {_listed(attributes)}"
    for keyword in keywords:
        if keyword in spread:
            return f"input `{keyword}` takes its values by position"
        if keyword in inputs[:count]:
            return f"input `{keyword}` is given twice"
        if keyword not in parameters and keyword != "_outputs":
            hint = suggest(keyword, attributes)
            return f"there is no attribute `{keyword}`; {takes}{hint and '; '}{hint}"
    if count > len(inputs) and not spread:
        return f"got {count} inputs, but takes at most {len(inputs)}; {takes}"
    given = {*inputs[:count], *spread, *keywords}
    missing = [name for name, p in parameters.items() if p.default is p.empty and name not in given]
    return f"{_listed(missing)} must be given; {takes}"


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"
