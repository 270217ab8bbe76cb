"""The TypeScript types of a revision's inputs, options and results.

A type variable becomes a type parameter when an argument can set it. The first such argument
infers it and the others are `NoInfer`, so that operands must agree instead of widening it.
"""

import re
from collections.abc import Iterable, Mapping

from opforge import model as m
from opforge._targets.typescript.dtypes import BUILT_IN, FAMILIES, dtype_union
from opforge._targets.typescript.syntax import Code, enclose, string, union
from opforge._views.names import typescript_identifier, unique
from opforge._views.signature import Signature
from opforge.model._types import element_dtype

# The types that generated code imports, by their module under src/.
IMPORTED_TYPES = {
    "families": tuple(sorted(FAMILIES)),
    "runtime/dtypes": ("DType",),
    "runtime/operator": ("Operator",),
    "runtime/signatures": (
        *("Bytes", "First", "Int", "Omissible", "Outputs", "ReadonlyTensorsOf"),
        *("Shape", "Subgraph", "TensorList", "TensorsOf"),
    ),
    "runtime/tensor": ("Tensor",),
}
_BUILT_IN_TYPES = """
    any asserts bigint boolean infer intrinsic is keyof never number object out readonly string
    symbol unique unknown abstract accessor async declare override
    Extract NoInfer Promise Uint8Array
"""
_TAKEN = frozenset(_BUILT_IN_TYPES.split()).union(*IMPORTED_TYPES.values())

_OPTION_TYPES = {
    "int": "Int",
    "float": "number",
    "number": "Int | boolean",
    "bool": "boolean",
    "string": "Bytes",
    "shape": "Shape",
    "sparse": "Uint8Array",
    "type": "Uint8Array",
    "graph": "Subgraph",
    "function": "string",
    "unknown": "unknown",
}
_DTYPE_LIST = m.ListType(m.DTypeType())

DTypes = frozenset[str] | None


def attribute_kind(type_: m.Type) -> tuple[str, bool]:
    """The runtime's `AttributeKind` of a value or of a list's elements, and whether it is a list."""
    match type_:
        case m.ListType(element):
            kind, nested = attribute_kind(element)
            return "unknown" if nested else kind, True
        case m.ScalarType(None):
            return "number", False
        case m.ScalarType(str(dtype)):
            family = re.match(r"u?(int)\d|b?(float)\d|(bool|string)$", dtype)
            return family[family.lastindex or 0] if family else "unknown", False
    tag = str(type_.__struct_config__.tag)
    return tag if tag in {*_OPTION_TYPES, "dtype", "tensor"} else "unknown", False


def string_choices(attribute: m.Parameter) -> list[str]:
    """The strings that an attribute is limited to, if it is."""
    strings = [choice for choice in attribute.choices if isinstance(choice, str)]
    is_limited = attribute_kind(attribute.type)[0] == "string"
    return strings if is_limited and len(strings) == len(attribute.choices) else []


def value_kind(revision: m.Revision, slot: m.Parameter) -> str:
    """What an input or a result is: `tensor` if it can be one, and else `sequence`, `map`..."""
    kinds = [str(_present(t).__struct_config__.tag) for t in revision.allowed_types(slot)]
    return "tensor" if not kinds or "tensor" in kinds else kinds[0]


def _present(type_: m.Type) -> m.Type:
    """An optional value is given as the value itself."""
    return _present(type_.element) if isinstance(type_, m.OptionalType) else type_


def _dtypes(types: Iterable[m.Type]) -> DTypes:
    """None for any dtype."""
    types = list(types)
    tensors = [t for t in map(_present, types) if isinstance(t, m.TensorType)]
    found = {element_dtype(type_) for type_ in tensors or types}
    return None if not found or None in found else frozenset(map(str, found))


def _variable(parameter: m.Parameter) -> str:
    if parameter.role == "attribute":
        return parameter.binds
    return parameter.type.name if isinstance(parameter.type, m.VariableType) else ""


def _is_mixed(parameter: m.Parameter) -> bool:
    """Whether it has a dtype for each of several values."""
    return parameter.type == _DTYPE_LIST or bool(parameter.many and not parameter.many.homogeneous)


def _array_of(code: Code) -> Code:
    return f"readonly {code}[]" if isinstance(code, str) else enclose("readonly (", code, ")[]")


class Generics:
    """`taken` are the names of other types in scope."""

    def __init__(self, revision: m.Revision, signature: Signature, taken: Iterable[str]) -> None:
        self._revision = revision
        self._signature = signature
        self._variables = {variable.name: variable for variable in revision.type_variables}
        self._dtypes = {name: _dtypes(v.allowed) for name, v in self._variables.items()}
        # Those that stand for a list of dtypes, as in TensorFlow.
        self._lists = {a.binds for a in revision.attributes if a.type == _DTYPE_LIST}
        arguments = [(i.parameter, i.parameter.presence == "required") for i in signature.inputs]
        arguments += [(option.parameter, option.required) for option in signature.options]
        self._setters: dict[str, m.Parameter] = {}
        self._always_set: set[str] = set()
        for parameter, required in sorted(arguments, key=lambda argument: not argument[1]):
            if self._can_set(parameter):
                self._setters.setdefault(_variable(parameter), parameter)
                self._always_set.update([_variable(parameter)] if required else [])
        # A default may refer only to earlier type parameters, and those with one must come last.
        order = sorted(self._setters, key=lambda name: name not in self._always_set)
        safe = unique([*order, "N"], typescript_identifier, taken=_TAKEN.union(taken))
        self._names = dict(zip(order, safe, strict=False))
        self.count_name = safe[-1]

    def _can_set(self, parameter: m.Parameter) -> bool:
        name = _variable(parameter)
        dtypes = self._dtypes.get(name, frozenset())
        if _is_mixed(parameter) != (name in self._lists) or name not in self._variables:
            return False
        if dtypes is not None and len(dtypes) == 1 and name not in self._lists:
            return False
        if parameter.role == "operand":
            return value_kind(self._revision, parameter) in ("tensor", "sequence")
        return parameter.type in (m.DTypeType(), _DTYPE_LIST, m.TensorType())

    def parameters(self) -> list[Code]:
        """The type parameters of the function."""
        return [
            enclose(
                f"{'const ' if name in self._lists else ''}{safe} extends ",
                self._constraint(name),
                f" = {default}" if (default := self._default(name)) else "",
            )
            for name, safe in self._names.items()
        ]

    def option_parameters(self) -> dict[str, Code]:
        """The name and the constraint of each type parameter that the options use."""
        used = {_variable(o.parameter) for o in self._signature.options if self._can_set(o.parameter)}
        return {safe: self._constraint(name) for name, safe in self._names.items() if name in used}

    def option_arguments(self) -> list[str]:
        """How the function passes those on. Where an input sets one, the options only agree."""
        by_input = {self._names[n] for n in self._always_set if self._setters[n].role == "operand"}
        return [f"NoInfer<{n}>" if n in by_input else n for n in self.option_parameters()]

    def _constraint(self, name: str) -> Code:
        dtypes = dtype_union(self._dtypes[name])
        return _array_of(dtypes) if name in self._lists else dtypes

    def _default(self, name: str) -> str:
        """The type of a variable that a call leaves unset."""
        if name in self._always_set:
            return ""
        return self._fallback(name) or str(self._constraint(name))

    def _fallback(self, name: str) -> str:
        variable, dtypes = self._variables[name], self._dtypes[name]
        binders = [o for o in self._signature.options if o.parameter.binds == name]
        if name in self._lists or any(o.name in self.fixing_options() for o in binders):
            return ""
        stated = [o.default.dtype if isinstance(o.default, m.TensorValue) else o.default for o in binders]
        known = [d for d in stated if isinstance(d, str) and d in (dtypes or BUILT_IN)]
        if known:
            return string(known[0])
        like = variable.like
        if like in self._always_set and like not in self._lists:
            source = self._dtypes[like]
            fits = dtypes is None or (source is not None and source <= dtypes)
            return self._names[like] if fits else f"Extract<{self._names[like]}, {dtype_union(dtypes)}>"
        if not like and variable.default_dtype in (dtypes or BUILT_IN):
            return string(variable.default_dtype)
        return ""

    def fixing_options(self) -> dict[str, Mapping[str, str]]:
        """Options that set a variable by being given, such as `value_ints`, with its dtype."""
        fixing: dict[str, Mapping[str, str]] = {}
        for option in self._signature.options:
            name, dtype = option.parameter.binds, element_dtype(option.parameter.type)
            if name in self._variables and name not in self._lists and dtype is not None:
                fixing[option.name] = {name: string(dtype)}
        return fixing

    def input(self, operand: m.Parameter) -> Code:
        name = _variable(operand)
        dtype = self._own_dtypes(operand)
        if self._can_set(operand):
            infers = self._setters[name] is operand
            dtype = self._names[name] if infers else f"NoInfer<{self._names[name]}>"
        kind = value_kind(self._revision, operand)
        shares_one = self._can_set(operand) and name not in self._lists
        list_of = ("TensorList<", ">") if shares_one else ("readonly Tensor<", ">[]")
        if kind == "tensor" and name in self._lists and self._can_set(operand):
            code = enclose("ReadonlyTensorsOf<", dtype, ">")
        elif kind == "tensor" and not operand.many:
            code = enclose("Tensor<", dtype, ">")
        elif kind == "tensor" or (kind == "sequence" and not operand.many):
            code = enclose(list_of[0], dtype, list_of[1])
        else:
            return "unknown"
        return enclose("Omissible<", code, ">") if operand.presence == "optional" else code

    def result(self, result: m.Parameter, fixed: Mapping[str, str]) -> Code:
        """`fixed` holds the dtypes of the variables that the overload fixes."""
        name = _variable(result)
        kind = value_kind(self._revision, result)
        if kind not in ("tensor", "sequence"):
            return "unknown"
        dtype = self._own_dtypes(result)
        if name in fixed:
            dtype = fixed[name]
        elif name in self._names and _is_mixed(result) == (name in self._lists):
            # Otherwise the type that the caller expects would stand in for an omitted option.
            dtype = self._names[name] if name in self._always_set else f"NoInfer<{self._names[name]}>"
            if name in self._lists:
                return f"TensorsOf<{dtype}>"
        elif name in self._variables and name not in self._names and not _is_mixed(result):
            dtype = self._fallback(name) or dtype
        return enclose("Tensor<", dtype, ">" + "[]" * ((kind == "sequence") + bool(result.many)))

    def option(self, attribute: m.Parameter) -> Code:
        kind, is_list = attribute_kind(attribute.type)
        if self._can_set(attribute):
            name = self._names[attribute.binds]
            return f"Tensor<{name}>" if kind == "tensor" else name
        code: Code
        if kind == "tensor":
            code = enclose("Tensor<", dtype_union(_dtypes([attribute.type])), ">")
        elif kind == "dtype":
            code = dtype_union(frozenset(map(str, attribute.choices)) or self._dtypes.get(attribute.binds))
        elif choices := string_choices(attribute):
            code = union(list(map(string, choices)))
        else:
            code = union(_OPTION_TYPES[kind].split(" | "))
        return _array_of(code) if is_list else code

    def _own_dtypes(self, slot: m.Parameter) -> Code:
        return dtype_union(_dtypes(self._revision.allowed_types(slot)))
