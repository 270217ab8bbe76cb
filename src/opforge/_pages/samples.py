"""Shows how a revision is called from the generated Python and TypeScript."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.wording import type_text, value_text
from opforge._codegen import names, python_layout, typescript_layout
from opforge._codegen.layout import Group, Style
from opforge._codegen.signature import (
    Option,
    Signature,
    as_called_from_python,
    python_signature,
    typescript_signature,
)
from opforge._codegen.uncallable import why_uncallable

_PYTHON = python_layout.STYLE._replace(width=72)
_TYPESCRIPT = typescript_layout.STYLE._replace(width=72)


class Sample(NamedTuple):
    label: str
    language: str
    code: str
    note: str = ""


class _Argument(NamedTuple):
    text: str
    remark: str = ""


class Samples:
    """The sample calls of one domain, under the names that the targets give them."""

    def __init__(
        self, domain: m.Domain, modules: dict[tuple[str, int | None], str], package: str
    ) -> None:
        self._domain = domain
        self._modules = modules
        self._package = package
        self._python_names = names.python_functions(domain)
        self._typescript_names = names.typescript_functions(domain)

    def of(self, operator: m.Operator, revision: m.Revision) -> Iterator[Sample]:
        opset = next((n for n in self._domain.opsets if n >= revision.since), None)
        module = self._modules.get((self._domain.name, opset))
        if module is None or (opset and revision.lifecycle == "removed"):
            return
        if why_uncallable(self._domain, operator.name, revision):
            return
        yield Sample("Python", "python", self._python(module, operator, revision))
        yield Sample("TypeScript", "typescript", self._typescript(module, operator, revision))

    def _python(self, module: str, operator: m.Operator, revision: m.Revision) -> str:
        signature = python_signature(
            as_called_from_python(revision), spread=convention_of(self._domain).flat
        )
        arguments = [
            _Argument(("*" if given.spread else "") + given.name, _input_remark(given.parameter))
            for given in signature.inputs
        ]
        arguments += [_option(o, f"{o.name}=", python=True) for o in signature.options]
        results = ", ".join(_result_names(signature, python=True))
        call = f"{results}{' = ' if results else ''}op.{self._python_names[operator.name]}("
        return f"from {self._package} import {module} as op\n\n" + _laid_out(
            _PYTHON, call, arguments, ")"
        )

    def _typescript(self, module: str, operator: m.Operator, revision: m.Revision) -> str:
        signature = typescript_signature(revision)
        results = ", ".join(_result_names(signature, python=False))
        target = f"[{results}]" if signature.returns == "tuple" else results
        function = self._typescript_names[operator.name][0]
        call = f"{f'const {target} = ' if results else ''}await op.{function}("
        inputs = [_Argument(i.name, _input_remark(i.parameter)) for i in signature.inputs]
        options = [
            _option(o, f"{typescript_layout.key(o.name)}: ", python=False)
            for o in signature.options
        ]
        if options:
            opening = call + "".join(f"{given.text}, " for given in inputs) + "{"
            statement = _laid_out(_TYPESCRIPT, opening, options, "});")
        else:
            statement = _laid_out(_TYPESCRIPT, call, inputs, ");")
        return f'import {{ {module} as op }} from "{self._package}";\n\n{statement}'


def _result_names(signature: Signature, *, python: bool) -> list[str]:
    make_safe = names.python_identifier if python else names.typescript_identifier
    return names.unique((result.name for result in signature.results), make_safe, taken=["op"])


def _input_remark(operand: m.Parameter) -> str:
    return "optional" if operand.presence == "optional" else ""


def _option(option: Option, prefix: str, *, python: bool) -> _Argument:
    literal = None if option.default is None else _literal(option, option.default, python)
    if literal is not None:
        return _Argument(prefix + literal)
    kind = " ".join(type_text(option.parameter.type).split())
    remark = f"{kind}, {'required' if option.required else 'optional'}"
    if python:
        return _Argument(prefix + "...", remark)
    variable = names.typescript_identifier(option.name)
    return _Argument(variable if variable == option.name else prefix + variable, remark)


def _literal(option: Option, value: m.Value, python: bool) -> str | None:
    """None for a default that is better left out than spelt."""
    match value:
        case tuple():
            items = [_literal(option, item, python) for item in value]
            return None if None in items else f"[{', '.join(map(str, items))}]"
        case str() if option.parameter.type in (m.DTypeType(), m.ListType(m.DTypeType())):
            return None if python or value == "undefined" else json.dumps(value)
        case bool() if python:
            return str(value)
        case bool() | int() | float() | str():
            return value_text(value)
    return None


def _laid_out(style: Style, opening: str, arguments: list[_Argument], closing: str) -> str:
    texts, remarks = [each.text for each in arguments], [each.remark for each in arguments]
    return style.lines(Group(opening, texts, closing, remarks=remarks))
