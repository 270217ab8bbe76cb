"""Sets of dtypes as union types, and the files that tell the runtime about dtypes."""

import functools
from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_CODES, DTYPES
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import dtype_order
from opforge._codegen.typescript_layout import (
    HEADER,
    Code,
    Group,
    comment,
    key,
    lay_out,
    string,
    union,
)

FAMILIES = {
    "Signed": ("int8", "int16", "int32", "int64"),
    "Unsigned": ("uint8", "uint16", "uint32", "uint64"),
    "Float": ("float16", "float32", "float64"),
    "Float8": ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    "Complex": ("complex64", "complex128"),
    "Quantized": ("qint8", "qint16", "qint32", "quint8", "quint16"),
}
# For a literal, best first.
USUAL_DTYPES = (
    *("float32", "float64", "float16", "int64", "int32", "bool", "string"),
    *("uint8", "int8", "int16", "uint16", "uint32", "uint64"),
)
# The lists of those that most inputs have. A bundle holds each once.
COMMON_DTYPES = {
    USUAL_DTYPES: "usualDTypes",
    USUAL_DTYPES[:3]: "floatDTypes",
    USUAL_DTYPES[:5] + USUAL_DTYPES[7:]: "numberDTypes",
    USUAL_DTYPES[:5] + USUAL_DTYPES[11:]: "wideDTypes",
}
# The keys of `DataTypes` in runtime/dtypes.ts.
BUILT_IN = frozenset(
    {"bool", "int2", "int4", "uint2", "uint4", "bfloat16", "string", "resource", "variant"}.union(
        *(members for family, members in FAMILIES.items() if family != "Float8")
    )
)


@functools.lru_cache(maxsize=1024)
def dtype_union(dtypes: frozenset[str] | None) -> Code:
    """None stands for any dtype."""
    if dtypes is None:
        return "DType"
    families = [name for name, members in FAMILIES.items() if dtypes.issuperset(members)]
    rest = dtypes.difference(*(FAMILIES[name] for name in families))
    return union([*families, *map(string, _in_order(rest))])


def _in_order(dtypes: Iterable[str]) -> list[str]:
    return sorted(dtypes, key=lambda dtype: (dtype_order(dtype), dtype))


def families_module(catalog: m.Catalog) -> str:
    """Names the families, and adds the catalog's further dtypes to those of the runtime."""
    aliases = (
        comment(f"The dtypes of the {name.lower()} family.")
        + lay_out(Group(f"export type {name} = ", list(map(string, members)), ";", " |"))
        for name, members in FAMILIES.items()
    )
    further = {*FAMILIES["Float8"], *_dtypes_in(catalog)} - BUILT_IN
    members = "".join(f"    {key(dtype)}: Uint8Array;\n" for dtype in _in_order(further))
    augmentation = (
        "// Further dtypes of these operators, held as raw bytes.\n"
        f'declare module "./runtime/dtypes.js" {{\n  interface DataTypes {{\n{members}  }}\n}}\n'
    )
    return "\n\n".join([HEADER.rstrip(), *aliases, augmentation])


def _dtypes_in(catalog: m.Catalog) -> Iterator[str]:
    types: set[m.Type] = set()
    for _, operator in catalog.operators():
        for revision in operator.revisions:
            for variable in revision.type_variables:
                types.update(variable.allowed)
            for parameter in (*revision.parameters, *revision.results):
                types.add(parameter.type)
                if parameter.type in (m.DTypeType(), m.ListType(m.DTypeType())):
                    yield from map(str, parameter.choices)
    yield from (dtype for dtype in map(element_dtype, types) if dtype is not None)


def common_dtypes_module() -> str:
    lists = (
        comment("The dtypes for a literal at many inputs, best first.")
        + lay_out(Group(f"export const {name} = [", list(map(string, dtypes)), "];", fill=True))
        for dtypes, name in COMMON_DTYPES.items()
    )
    return "\n\n".join([HEADER.rstrip(), *lists]) + "\n"


def onnx_codes_module() -> str:
    names = Group("export const ONNX_DTYPES = [", list(map(string, DTYPE_CODES)), "];", fill=True)
    doc = comment("The dtypes, in the order of ONNX's integer codes.")
    versions = ["1", *(str(dtype.ir_version) for dtype in DTYPES)]
    firsts = Group("export const FIRST_IR_VERSIONS = [", list(versions), "];", fill=True)
    firsts_doc = comment("For each of those, the first IR version that has it.")
    return f"{HEADER}\n{doc}{lay_out(names)}\n\n{firsts_doc}{lay_out(firsts)}\n"
