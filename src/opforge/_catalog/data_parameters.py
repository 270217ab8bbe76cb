"""Which inputs and outputs hold an operator's data, as against indices, sizes and conditions."""

from collections.abc import Iterable

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.parameters import element_dtype

_INDICES = {"int32", "int64"}


def allowed_dtypes(revision: m.Revision | None, parameter: m.Parameter) -> list[str]:
    """Every dtype, where the schema sets no limit."""
    types = revision.allowed_types(parameter) if revision else ()
    dtypes = dict.fromkeys(filter(None, map(element_dtype, types)))
    return list(dtypes) or [dtype.name for dtype in DTYPES]


def are_data(dtypes: Iterable[str]) -> bool:
    """Whether a parameter that may have just these dtypes holds data."""
    allowed = set(dtypes)
    return not allowed <= _INDICES and allowed != {"bool"}


def data_parameters(revision: m.Revision) -> list[m.Parameter]:
    slots = [*revision.operands, *revision.results]
    return [slot for slot in slots if are_data(allowed_dtypes(revision, slot))] or slots[:1]


def deciding_parameters(revision: m.Revision) -> dict[str, m.Parameter]:
    """For each dtype that an operator works on, the parameter that people then mean.

    That is the first input, or else the first output: QuantizeLinear's `x` for float32, and its
    `y` for int8. Where neither holds data, it is the first parameter that does.
    """
    data = data_parameters(revision)
    # OneHot's indices may be floats.
    ends = (*revision.operands[:1], *revision.results[:1])
    chosen = [slot for slot in ends if slot in data and slot.name != "indices"] or data[:1]
    return {dtype: slot for slot in reversed(chosen) for dtype in allowed_dtypes(revision, slot)}
