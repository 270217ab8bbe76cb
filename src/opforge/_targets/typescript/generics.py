"""The TypeScript types of a revision's inputs, options and results.

A type variable becomes a type parameter when an argument can set it. The first such argument
infers it and the others only follow it, so that operands must agree instead of widening it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.parameters import element_dtype, other_spellings, shared_variable
from opforge._catalog.type_variables import implied_dtype, origins
from opforge._codegen.names import typescript_identifier, unique
from opforge._codegen.signature import Signature, is_spelt_out
from opforge._codegen.typescript_layout import Code, enclose, string, union
from opforge._targets.typescript.dtypes import BUILT_IN, FAMILIES, dtype_union

# The types that generated code imports, by their module under src/.
IMPORTED_TYPES = {
    "families": tuple(sorted(FAMILIES)),
    "runtime/dtypes": ("DType",),
    "runtime/operator": ("Operator",),
    "runtime/signatures": (
        *("Branches", "Bytes", "First", "Int", "LoopBody", "MaybeTraced", "Omissible", "Operand"),
        *("OperandList", "OperandsOf", "Outputs", "ReadonlyTensorsOf", "ResultsOf", "SameOperand"),
        *("Shape", "Subgraph", "TensorList", "TensorsOf", "Tracing"),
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
    "number": "number | bigint | boolean",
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


class ImpliedDType(NamedTuple):
    """Options that set a variable's dtype just by being given, as `value_ints` does."""

    variable: str
    dtype: str
    keys: tuple[str, ...]


def attribute_kind(type_: m.Type) -> tuple[str, bool]:
    """The `AttributeKind` of a value or of a list's elements, and whether it is a list."""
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
    types = revision.allowed_types(slot)
    if not types or any(isinstance(_present(type_), m.TensorType) for type_ in types):
        return "tensor"
    return str(_present(types[0]).__struct_config__.tag)


def _present(type_: m.Type) -> m.Type:
    """An optional value is given as the value itself."""
    return _present(type_.element) if isinstance(type_, m.OptionalType) else type_


def allowed_dtypes(types: Iterable[m.Type]) -> DTypes:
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
    """`taken` are the names of other types in scope.

    With `traces`, one more type parameter makes the results traced where an input is.
    """

    def __init__(
        self, revision: m.Revision, signature: Signature, taken: Iterable[str], *, traces: bool
    ) -> None:
        self._revision = revision
        self._options = signature.options
        self._variables = {variable.name: variable for variable in revision.type_variables}
        self._dtypes = {name: allowed_dtypes(v.allowed) for name, v in self._variables.items()}
        # Those that stand for a list of dtypes, as in TensorFlow.
        self._lists = {a.binds for a in revision.attributes if a.type == _DTYPE_LIST}
        arguments = [(i.parameter, i.parameter.presence == "required") for i in signature.inputs]
        arguments += [(option.parameter, option.required) for option in signature.options]
        self._setting = {id(parameter) for parameter, _ in arguments if self._can_set(parameter)}
        self._setters: dict[str, m.Parameter] = {}
        self._always_set: set[str] = set()
        for parameter, required in sorted(arguments, key=lambda argument: not argument[1]):
            if id(parameter) in self._setting:
                self._setters.setdefault(_variable(parameter), parameter)
                self._always_set.update([_variable(parameter)] if required else [])
        self.implied_dtypes = self._implied_dtypes()
        safe = unique([*self._setters, "M", "N"], typescript_identifier, taken=_TAKEN.union(taken))
        self._names = dict(zip(self._setters, safe, strict=False))
        self.count_name = safe[-1]
        takes_tensors = any(value_kind(revision, each) == "tensor" for each in revision.operands)
        self._tracing = safe[-2] if traces and takes_tensors else ""

    def tracing_parameter(self) -> list[Code]:
        return [f"{self._tracing} extends Tracing = never"] if self._tracing else []

    def _can_set(self, parameter: m.Parameter) -> bool:
        name = _variable(parameter)
        if name not in self._variables or _is_mixed(parameter) != (name in self._lists):
            return False
        dtypes = self._dtypes[name]
        if dtypes is not None and len(dtypes) == 1 and name not in self._lists:
            return False
        if parameter.role == "operand":
            return value_kind(self._revision, parameter) in ("tensor", "sequence")
        return parameter.type in (m.DTypeType(), _DTYPE_LIST, m.TensorType())

    def _implied_dtypes(self) -> list[ImpliedDType]:
        found: dict[tuple[str, str], list[str]] = {}
        for option in self._options:
            name, dtype = option.parameter.binds, implied_dtype(option.parameter)
            is_open = name in self._variables.keys() - self._lists - self._always_set
            if dtype and is_open and not origins(self._revision, name).operands:
                found.setdefault((name, dtype), []).append(option.name)
        return [ImpliedDType(name, dtype, tuple(keys)) for (name, dtype), keys in found.items()]

    def parameters(self, implied: ImpliedDType | None) -> list[Code]:
        """The type parameters of an overload. Those with a default come last."""
        fallbacks = {
            name: "" if name in self._always_set else self._fallback(name)
            for name in self._names
            if not (implied and implied.variable == name)
        }
        return [
            enclose(
                f"{'const ' if name in self._lists else ''}{self._names[name]} extends ",
                self._constraint(name),
                fallback and f" = {fallback}",
            )
            for name, fallback in sorted(fallbacks.items(), key=lambda item: bool(item[1]))
        ]

    def option_parameters(self) -> list[str]:
        """The type parameters of the options. Their constraints are the function's to state."""
        widest = {
            n: "readonly DType[]" if n in self._lists else "DType" for n in self._in_options()
        }
        return [f"{self._names[name]} extends {any_} = {any_}" for name, any_ in widest.items()]

    def option_arguments(self, implied: ImpliedDType | None) -> list[str]:
        """How an overload passes those on. Where an input sets one, the options only agree."""

        def argument(name: str) -> str:
            if implied and implied.variable == name:
                return "never"
            by_input = name in self._always_set and self._setters[name].role == "operand"
            return f"NoInfer<{self._names[name]}>" if by_input else self._names[name]

        return list(map(argument, self._in_options()))

    def _in_options(self) -> list[str]:
        used = {o.parameter.binds for o in self._options if id(o.parameter) in self._setting}
        return [name for name in self._names if name in used]

    def _constraint(self, name: str) -> Code:
        dtypes = dtype_union(self._dtypes[name])
        return _array_of(dtypes) if name in self._lists else dtypes

    def _fallback(self, name: str) -> str:
        """The dtype of a variable that a call leaves unset, if that is known."""
        found, dtypes = origins(self._revision, name, api_defaults=True), self._dtypes[name]
        if name in self._lists or any(implied.variable == name for implied in self.implied_dtypes):
            return ""
        like = shared_variable(found.followed[0]) if found.followed else ""
        if like in self._always_set and like not in self._lists:
            source, safe = self._dtypes[like], self._names[like]
            fits = dtypes is None or (source is not None and source <= dtypes)
            return safe if fits else f"Extract<{safe}, {dtype_union(dtypes)}>"
        return string(found.default) if not like and found.default in (dtypes or BUILT_IN) else ""

    def input(self, operand: m.Parameter) -> Code:
        name = _variable(operand)
        kind = value_kind(self._revision, operand)
        if kind != "tensor" and (kind != "sequence" or operand.many):
            return "unknown"
        is_array = kind == "sequence" or operand.many is not None
        mode = self._tracing and f", {self._tracing}"
        if id(operand) not in self._setting:
            item, end = ("Operand<", f"{mode}>") if kind == "tensor" else ("Tensor<", ">")
            opening, closing = (f"readonly {item}", f"{end}[]") if is_array else (item, end)
            code = enclose(opening, self._own_dtypes(operand), closing)
        else:
            safe = self._names[name]
            is_first = self._setters[name] is operand
            dtype = safe if is_first else f"NoInfer<{safe}>"
            if name in self._lists:
                code = f"ReadonlyTensorsOf<{dtype}>"
            elif kind == "sequence":
                code = f"TensorList<{dtype}>"
            elif is_array:
                code = f"OperandList<{dtype}{mode}>"
            else:
                code = f"Operand<{safe}{mode}>" if is_first else f"SameOperand<{safe}{mode}>"
        return enclose("Omissible<", code, ">") if operand.presence == "optional" else code

    def result(self, result: m.Parameter, implied: ImpliedDType | None) -> Code:
        name = _variable(result)
        kind = value_kind(self._revision, result)
        if kind not in ("tensor", "sequence"):
            return "unknown"
        dtype = self._own_dtypes(result)
        if implied and implied.variable == name:
            dtype = string(implied.dtype)
        elif name in self._names and _is_mixed(result) == (name in self._lists):
            # Otherwise the type that the caller expects would stand in for a literal's, or for an
            # omitted option.
            safe = self._names[name]
            dtype = f"NoInfer<{safe}>"
            if name in self._lists:
                return f"TensorsOf<{safe if name in self._always_set else dtype}>"
        elif name in self._variables and name not in self._names and not _is_mixed(result):
            dtype = self._fallback(name) or dtype
        arrays = "[]" * ((kind == "sequence") + bool(result.many))
        if self._tracing:
            return enclose("MaybeTraced<", dtype, f", NoInfer<{self._tracing}>>{arrays}")
        return enclose("Tensor<", dtype, f">{arrays}")

    def option(self, attribute: m.Parameter) -> Code:
        kind, is_list = attribute_kind(attribute.type)
        if id(attribute) in self._setting:
            name = self._names[attribute.binds]
            return f"Tensor<{name}>" if kind == "tensor" else name
        code: Code
        if kind == "tensor":
            code = enclose("Tensor<", dtype_union(allowed_dtypes([attribute.type])), ">")
        elif kind == "dtype":
            code = dtype_union(
                frozenset(map(str, attribute.choices)) or self._dtypes.get(attribute.binds)
            )
        elif is_spelt_out(attribute, self._revision) and (choices := string_choices(attribute)):
            code = union(list(map(string, [*choices, *other_spellings(attribute)])))
        else:
            code = union(_OPTION_TYPES[kind].split(" | "))
        return _array_of(code) if is_list else code

    def _own_dtypes(self, slot: m.Parameter) -> Code:
        if isinstance(slot.type, m.VariableType):
            return dtype_union(self._dtypes.get(slot.type.name))
        return dtype_union(allowed_dtypes([slot.type]))
