"""The least call of a revision from the generated Python and TypeScript.

Each argument is a variable that the reader supplies, so a sample runs as it stands.
"""

from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.wording import type_text
from opforge._codegen import names, python_layout, typescript_layout
from opforge._codegen.layout import Group, Style
from opforge._codegen.signature import (
    Input,
    Option,
    Signature,
    as_called_from_python,
    python_signature,
    typescript_signature,
)
from opforge._codegen.uncallable import why_uncallable

_PYTHON = python_layout.STYLE._replace(width=56)
_TYPESCRIPT = typescript_layout.STYLE._replace(width=56)
_NO_BACKEND = (
    "This is checked for types, but does not run as it is: the package has no backend for {}."
)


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
        convention = convention_of(self._domain)
        note = "" if convention.runs_in_typescript else _NO_BACKEND.format(convention.title)
        yield Sample("TypeScript", "typescript", self._typescript(module, operator, revision), note)

    def _python(self, module: str, operator: m.Operator, revision: m.Revision) -> str:
        signature = python_signature(
            as_called_from_python(revision), spread=convention_of(self._domain).flat
        )
        needed = _needed(revision)
        arguments = [
            _Argument(("*" if given.spread else "") + given.name, _list_remark(given))
            if given.parameter in needed
            else _Argument("None")
            for given in _positional(signature, needed)
        ]
        arguments += [
            _Argument(f"{option.name}={option.name}", _option_remark(option))
            for option in _options(signature, needed)
        ]
        if _needs_count(signature, revision, needed):
            arguments.append(_Argument("_outputs=count", "how many results"))
        results = ", ".join(
            names.unique((r.name for r in signature.results), names.python_identifier, taken=["op"])
        )
        call = f"{results}{' = ' if results else ''}op.{self._python_names[operator.name]}("
        return f"from {self._package} import {module} as op\n\n" + _laid_out(
            _PYTHON, call, arguments, ")"
        )

    def _typescript(self, module: str, operator: m.Operator, revision: m.Revision) -> str:
        signature = typescript_signature(revision)
        needed = _needed(revision)
        inputs = [
            _Argument(i.name, _list_remark(i)) if i.parameter in needed else _Argument("null")
            for i in _positional(signature, needed)
        ]
        given = _options(signature, needed)
        # A result cannot take the name of an argument, which the call has yet to read.
        variables = names.unique(
            [*(option.name for option in given), *(result.name for result in signature.results)],
            names.typescript_identifier,
            taken=["op", "count", *(each.text for each in inputs)],
        )
        options = [
            _Argument(
                name if name == option.name else f"{typescript_layout.key(option.name)}: {name}",
                _option_remark(option),
            )
            for option, name in zip(given, variables, strict=False)
        ]
        if _needs_count(signature, revision, needed):
            options.append(_Argument("_outputs: count", "how many results"))
        results = ", ".join(variables[len(given) :])
        target = f"[{results}]" if signature.returns == "tuple" else results
        function = self._typescript_names[operator.name][0]
        call = f"{f'const {target} = ' if results else ''}await op.{function}("
        if options:
            opening = call + "".join(f"{each.text}, " for each in inputs) + "{"
            statement = _laid_out(_TYPESCRIPT, opening, options, "});")
        else:
            statement = _laid_out(_TYPESCRIPT, call, inputs, ");")
        return f'import {{ {module} as op }} from "{self._package}";\n\n{statement}'


def _needed(revision: m.Revision) -> list[m.Parameter]:
    """What is required, and the first of each group from which a node must give one."""
    needed = [p for p in revision.parameters if p.presence == "required" and p.default is None]
    for conflict in revision.conflicts:
        if all(each.given is False or each.empty for each in conflict.when):
            group = [p for c in conflict.when for p in revision.parameters if p.name == c.parameter]
            if not any(parameter in needed for parameter in group):
                needed += group[:1]
    return needed


def _positional(signature: Signature, needed: list[m.Parameter]) -> list[Input]:
    inputs = list(signature.inputs)
    while inputs and inputs[-1].omissible and inputs[-1].parameter not in needed:
        inputs.pop()
    return inputs


def _options(signature: Signature, needed: list[m.Parameter]) -> list[Option]:
    return [o for o in signature.options if o.parameter in needed and o.default is None]


def _needs_count(signature: Signature, revision: m.Revision, needed: list[m.Parameter]) -> bool:
    """Whether nothing else in the call says how many results there are."""
    many = signature.results[0].many if signature.returns == "variadic" else None
    known = (
        p.name
        for p in revision.parameters
        if p in needed or p.presence == "derived" or p.default is not None
    )
    return many is not None and set(many.count_from).isdisjoint(known)


def _list_remark(given: Input) -> str:
    return "a list" if given.parameter.many and not given.spread else ""


def _option_remark(option: Option) -> str:
    return " ".join(type_text(option.parameter.type).split())


def _laid_out(style: Style, opening: str, arguments: list[_Argument], closing: str) -> str:
    texts, remarks = [each.text for each in arguments], [each.remark for each in arguments]
    return style.lines(Group(opening, texts, closing, remarks=remarks))
