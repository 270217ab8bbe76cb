"""The base of the opset classes."""

import os
from collections.abc import Iterator
from typing import Any, Self, cast

from onnxscript import evaluator
from onnxscript.values import Op, Opset

from . import _bodies, _rules, _schemas

# The first call loads ONNX Runtime, which sends telemetry unless this is set by then.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class NoSuchOperator:
    """Hides a method that a class would inherit. Type checkers refuse to call one."""

    def __get__(self, opset: object, owner: object = None) -> "NoSuchOperator":
        if opset is None:
            return self
        # Python goes on to `__getattr__`, which words the error.
        raise AttributeError


class _Operator(Op):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        definition = _schemas.find(self.opset.domain, self.opset.version, self.name)
        _rules.check_call(self.opset.domain, self.opset.version, self.name, kwargs)
        runner: Any = evaluator.default()
        if definition is not None and (definition.body is not None or definition.cases):
            runner = _bodies.in_place_of(runner)
        return runner.eval_op(self, args, kwargs)


class SchemaOpset(Opset):
    """An opset that carries its own schemas, where onnxscript would ask onnx.

    `@script` finds operators through `[]` and `in`, and never calls their methods.
    """

    def __new__(cls) -> Self:
        return cast(Self, Opset.__new__(cls, cls.domain, cls.version))

    def __init__(self) -> None:
        pass

    def __contains__(self, opname: str) -> bool:
        version = _schemas.version_in(self.domain, self.version, opname)
        return version is not None and not version.keys() & {"absent", "case_of"}

    def __iter__(self) -> Iterator[str]:
        return (name for name in _schemas.histories(self.domain) if name in self)

    def __getitem__(self, opname: str) -> Op | None:
        definition = _schemas.find(self.domain, self.version, opname)
        if definition is None:
            self._refuse_method_name(opname)
            return None
        return _Operator(self, opname, definition.schema)

    def _refuse_method_name(self, method: str) -> None:
        """Under `@script`, a method's name would become the node's operator."""
        for name, versions in _schemas.histories(self.domain).items():
            if versions[-1].get("method") == method:
                advice = f"set `f = opset[{name!r}]` outside the script, and call `f`"
                raise KeyError(f"a graph calls {method} {name!r}: {advice}")

    def __getattr__(self, attr: str) -> NoSuchOperator:  # type: ignore[override]
        version = _schemas.version_in(self.domain, self.version, attr) or {}
        reason = f": {version['absent']}" if "absent" in version else ""
        raise AttributeError(f"{type(self).__name__} has no operator {attr!r}{reason}")

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if hasattr(self, name)]

    def _call(self, name: str, /, *inputs: Any, **keywords: Any) -> Any:
        definition = _schemas.find(self.domain, self.version, name)
        assert definition is not None
        given = list(inputs)
        while given and given[-1] is None:
            given.pop()
        names = definition.attributes
        attributes = {names[k]: v for k, v in keywords.items() if v is not None}
        return _Operator(self, name, definition.schema)(*given, **attributes)
