"""The source of one operator's function, with its overloads."""

from collections.abc import Iterator

from opforge import model as m
from opforge._catalog.conventions import Convention
from opforge._catalog.parameters import other_spellings
from opforge._codegen import python_layout as layout
from opforge._codegen.names import Namespace
from opforge._codegen.python_layout import INDENT, Code, Group, enclose
from opforge._codegen.signature import Input, Option, Signature, is_spelt_out
from opforge._targets.python.description import kind_of, literal, takes_tensor
from opforge._targets.python.hints import Hints, Override, Variant

_ANNOTATIONS = {
    "int": "int",
    "float": "float",
    "number": "complex",
    "bool": "bool",
    "string": "str",
    "dtype": "rt.DTypeLike",
    "tensor": "rt.TensorData",
    "sparse": "rt.SparseTensorProto",
    "type": "rt.TypeProto",
    "graph": "rt.Body",
    "shape": "rt.ShapeLike",
    "function": "rt.Function",
}


class FunctionWriter:
    def __init__(
        self,
        name: str,
        convention: Convention,
        revision: m.Revision,
        signature: Signature,
        hints: Hints,
        namespace: Namespace,
    ) -> None:
        self._name = name
        self._convention = convention
        self._revision = revision
        self._signature = signature
        self._hints = hints
        self._namespace = namespace
        self._aliases: dict[str, str] = {}

    def heads(self) -> list[str]:
        """The overloads, if it needs any, and then the `def` line of the implementation."""
        forms = [(p, returns) for form, returns in self._forms() for p in self._with_an_input(form)]
        if len(forms) == 1:
            return [layout.function_head(self._name, *forms[0])]
        overloads = (layout.function_head(self._name, *form, " ...") for form in forms)
        general = self._parameters(Variant(), "int | None = None", loose=True)
        return [
            *map("@overload\n".__add__, overloads),
            layout.function_head(self._name, general, "Any"),
        ]

    def body(self, description: str) -> str:
        signature = self._signature
        arguments = ["*" * given.spread + given.name for given in signature.inputs]
        arguments += [
            f"{name}={name}" for name in (*(o.name for o in signature.options), "_outputs")
        ]
        statement = layout.lines(Group(f"return {description}(", arguments, ")"), INDENT)
        if self._revision.results:
            return statement
        first, newline, rest = statement.partition("\n")
        return f"{first}  # type: ignore[return-value]{newline}{rest}"

    def _forms(self) -> Iterator[tuple[list[Code], Code]]:
        results, least = self._revision.results, len(self._signature.results)
        # In a flat list, a variadic result takes the remaining positions.
        if self._signature.returns == "variadic" or (
            self._convention.flat and results and results[-1].many
        ):
            for variant in self._hints.variants(results):
                item = self._result(results[0], variant) if least == 1 else "Any"
                yield self._parameters(variant, "int | None = None"), f"tuple[{item}, ...]"
            return
        for count in range(least, len(results) + 1):
            outputs = f"Literal[{count}]" + " | None = None" * (count == least)
            for variant in self._hints.variants(results[:count]):
                items: list[Code] = []
                for slot in results[:count]:
                    item = self._result(slot, variant)
                    items.append(f"tuple[{item}, ...]" if slot.many else item)
                returns = (
                    Group("tuple[", items, "]") if count > 1 else items[0] if items else "None"
                )
                yield self._parameters(variant, outputs), returns
        if len(results) > least:
            yield self._parameters(Variant(), "int"), "Any"

    def _with_an_input(self, parameters: list[Code]) -> list[list[Code]]:
        """`*inputs` alone would let a call give none, as in `Concat(axis=0)`."""
        first = next(iter(self._signature.inputs), None)
        if first is None or not first.spread or first.omissible:
            return [parameters]
        spread, *keywords = parameters
        one = layout.flat(spread).removeprefix("*")
        leading = one.replace(first.name, self._unused("first"), 1)
        if several := self._hints.several(first.parameter):
            one += f" | {several}"
        return [[one, "/", "*", *keywords], [leading, "/", spread, *keywords]]

    def _unused(self, name: str) -> str:
        taken = [i.name for i in self._signature.inputs] + [o.name for o in self._signature.options]
        return Namespace(taken).fresh(name)

    def _result(self, slot: m.Parameter, variant: Variant) -> str:
        variable = slot.type.name if isinstance(slot.type, m.VariableType) else ""
        return variant.results.get(variable) or self._hints.result(slot)

    def _parameters(self, variant: Variant, outputs: str, *, loose: bool = False) -> list[Code]:
        signature, usual = self._signature, Override()
        parameters: list[Code] = [
            self._input(given, variant.parameters.get(given.name, usual), loose)
            for given in signature.inputs
        ]
        if not any(given.spread for given in signature.inputs):
            parameters.append("*")
        for option in signature.options:
            override = variant.parameters.get(option.name, usual)
            if not override.absent:
                parameters.append(self._option(option, override))
        name = ["_name: str | None = None"] if self._convention.builds_onnx_nodes else []
        return [*parameters, f"_outputs: {outputs}", *name]

    def _input(self, given: Input, override: Override, loose: bool) -> str:
        annotation = override.annotation or self._hints.operand(given.parameter, loose=loose)
        if given.spread:
            several = self._hints.several(given.parameter, loose=True) if loose else ""
            return f"*{given.name}: {annotation}{several and ' | '}{several}"
        if given.parameter.many:
            annotation = f"Sequence[{annotation}]"
        if given.parameter.presence == "optional" and not override.annotation:
            annotation += " | None"
        return f"{given.name}: {annotation}" + " = None" * (
            given.omissible and not override.required
        )

    def _option(self, option: Option, override: Override) -> Code:
        prefix = f"{option.name}: "
        annotation = override.annotation or self._annotation(option.parameter)
        if option.required or override.required:
            return self._fitted(option, prefix, annotation, "")
        kind, many = kind_of(option.parameter.type)
        default = None if option.default is None else literal(option.default, kind)
        if default is None or (many != isinstance(option.default, tuple) and kind != "any"):
            union = "" if annotation in ("None", "Any") else " | None"
            return self._fitted(option, prefix, annotation, f"{union} = None")
        if isinstance(default, Group) and isinstance(annotation, str):
            return enclose(f"{prefix}{annotation} = ", default)
        return self._fitted(option, prefix, annotation, f" = {layout.flat(default)}")

    def _fitted(self, option: Option, prefix: str, annotation: Code, suffix: str) -> Code:
        """Choices that are too long for a line, and are part of a union, get a name."""
        whole = enclose(prefix, annotation, suffix)
        if isinstance(annotation, str) or len(f"{INDENT}{layout.flat(whole)},") <= layout.WIDTH:
            return whole
        if not suffix.startswith(" |"):
            return whole
        if option.name not in self._aliases:
            name = self._namespace.fresh(f"Choices_{self._name}_{option.name}")
            self._hints.declarations.append(
                layout.lines(enclose(f"{name}: TypeAlias = ", annotation))
            )
            self._aliases[option.name] = name
        return prefix + self._aliases[option.name] + suffix

    def _annotation(self, attribute: m.Parameter) -> Code:
        kind, many = kind_of(attribute.type)
        annotation: Code = _ANNOTATIONS.get(kind, "Any")
        if "rt." in annotation and kind not in self._convention.attribute_kinds:
            annotation = "Any"
        elif attribute.type == m.GraphType(inputs=()):
            annotation = "rt.Branch"
        elif is_spelt_out(attribute, self._revision) and (
            choices := _literal_choices(attribute, kind)
        ):
            annotation = Group("Literal[", choices, "]")
        if takes_tensor(attribute) and self._convention.tensors_as_attributes:
            item = f"{layout.flat(annotation)} | rt.Tensor"
            return f"Sequence[{item}] | rt.Tensor" if many else item
        return Group("Sequence[", [annotation], "]", is_index=True) if many else annotation


def _literal_choices(attribute: m.Parameter, kind: str) -> list[Code]:
    """With the default, which some registries leave out of the choices."""
    if kind != "string" or not attribute.choices:
        return []
    default = attribute.default
    defaults = default if isinstance(default, tuple) else () if default is None else (default,)
    values = dict.fromkeys((*attribute.choices, *other_spellings(attribute), *defaults))
    if not all(isinstance(value, str | int) for value in values):
        return []
    return list(filter(None, map(literal, values)))
