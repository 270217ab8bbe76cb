"""Revisions in the syntax of PyTorch's schemas: `add.out(Tensor self, *, Tensor(a!) out) -> ()`."""

from opforge import model as m
from opforge._catalog.wording import type_text, value_text

# Any other name is an OpaqueType.
NAMED_TYPES: dict[str, m.Type] = {
    "Tensor": m.TensorType(),
    "Scalar": m.ScalarType(),
    "int": m.ScalarType("int64"),
    "float": m.ScalarType("float64"),
    "complex": m.ScalarType("complex128"),
    "bool": m.ScalarType("bool"),
    "str": m.ScalarType("string"),
    "SymInt": m.ScalarType("int64", symbolic=True),
    "SymFloat": m.ScalarType("float64", symbolic=True),
    "SymBool": m.ScalarType("bool", symbolic=True),
    "ScalarType": m.DTypeType(),
}
_TYPE_NAMES = {type_: name for name, type_ in NAMED_TYPES.items()}

_DTYPES = """
    uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool qint8
    quint8 qint32 bfloat16
"""
# The types that PyTorch stores as ints, with the names that a schema has for 0, 1 and so on.
ENUMERATIONS: dict[m.Type, tuple[m.Atom, ...]] = {
    m.DTypeType(): tuple(_DTYPES.split()),
    m.OpaqueType("Layout"): (m.Expression("strided"),),
    m.OpaqueType("MemoryFormat"): (m.Expression("contiguous_format"),),
}
ESCAPES = dict(zip("\\\"'\a\b\f\n\r\t\v", "\\\"'abfnrtv", strict=True))


def schema_text(name: str, revision: m.Revision) -> str:
    return f"{name}({', '.join(argument_texts(revision))}) -> {results_text(revision)}"


def argument_texts(revision: m.Revision) -> list[str]:
    """With the `*` that comes before those that must be named."""
    texts = [parameter_text(parameter) for parameter in revision.parameters]
    first = next((at for at, p in enumerate(revision.parameters) if p.keyword_only), None)
    if first is not None:
        texts.insert(first, "*")
    return [*texts, "..."] if "any_arguments" in revision.traits else texts


def results_text(revision: m.Revision) -> str:
    if "any_results" in revision.traits:
        return "..."
    text = ", ".join(map(parameter_text, revision.results))
    return text if len(revision.results) == 1 and text[0] != "(" else f"({text})"


def parameter_text(parameter: m.Parameter) -> str:
    default = "" if parameter.default is None else f"={default_text(parameter)}"
    return f"{annotated_type(parameter)} {parameter.name}{default}".rstrip()


def annotated_type(parameter: m.Parameter) -> str:
    """With its aliases: `Tensor(a!)[]?`."""
    inner = without_optional(parameter.type)
    text = spelt_type(inner, _alias_text(parameter.element_alias)) + _alias_text(parameter.alias)
    return text if inner is parameter.type else f"{text}?"


def spelt_type(type_: m.Type, innermost_alias: str = "") -> str:
    match type_:
        case m.OptionalType(element):
            return f"{spelt_type(element, innermost_alias)}?"
        case m.ListType(element, length):
            return f"{spelt_type(element, innermost_alias)}[{'' if length is None else length}]"
    return (_TYPE_NAMES.get(type_) or type_text(type_)) + innermost_alias


def _alias_text(alias: m.Alias | None) -> str:
    if alias is None:
        return ""
    after = f" -> {'|'.join(alias.after)}" if alias.after else ""
    return f"({'|'.join(alias.sets)}{'!' * alias.writes}{after})" if alias.sets else "!"


def default_text(parameter: m.Parameter) -> str:
    default, type_ = parameter.default, parameter.type
    assert default is not None
    # A number stands for each element of a list of a fixed length.
    fixed = isinstance(type_, m.ListType) and isinstance(default, tuple) and type_.length
    if fixed and isinstance(default, tuple) and default == default[:1] * fixed and default:
        default = default[0] if type(default[0]) in (int, float) else default
    if isinstance(default, tuple):
        return f"[{', '.join(map(_atom_text, default))}]"
    if isinstance(default, str) and without_optional(type_) == m.DTypeType():
        # Older releases know int64 only by this name.
        return "long" if default == "int64" else default
    return _atom_text(default)


def _atom_text(value: m.Atom) -> str:
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, str):
        return '"{}"'.format("".join(map(_escaped, value)))
    return value_text(value)


def _escaped(character: str) -> str:
    if character in ESCAPES:
        return f"\\{ESCAPES[character]}"
    if character.isprintable():
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="replace"))


def without_optional(type_: m.Type) -> m.Type:
    return type_.element if isinstance(type_, m.OptionalType) else type_


def innermost(type_: m.Type) -> m.Type:
    while isinstance(type_, m.OptionalType | m.ListType):
        type_ = type_.element
    return type_


def aliases_of(parameter: m.Parameter) -> list[m.Alias]:
    return [alias for alias in (parameter.alias, parameter.element_alias) if alias]


def is_written(parameter: m.Parameter) -> bool:
    return any(alias.writes for alias in aliases_of(parameter))


def is_out(parameter: m.Parameter) -> bool:
    """Whether it is a place for a result, which the caller names."""
    return parameter.keyword_only and is_written(parameter)
