"""The names and filters that a template gets. docs/templates.md promises each of them."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn, TypeVar

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code, listed
from opforge._catalog import onnx_names, wording
from opforge._catalog.conventions import convention_of
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.parameters import element_dtype
from opforge._codegen.names import unique
from opforge._codegen.node_form import revision_in_node_form
from opforge._targets.distribution import semantic_version
from opforge._targets.output import TargetOptions
from opforge._targets.templates.cases import CASES
from opforge._targets.templates.fields import fields
from opforge._targets.templates.languages import LANGUAGES
from opforge._targets.templates.onnx_forms import onnx_default, onnx_function

_Item = TypeVar("_Item")


class DType(NamedTuple):
    """`code` is ONNX's number for it, if it has one."""

    name: str
    code: int | None


def _chosen(table: Mapping[str, _Item], key: str, noun: str) -> _Item:
    if key not in table:
        hint = suggest(str(key), table) or f"write {listed(map(code, table), 'or')}"
        raise OpforgeError(Diagnostic(f"there is no {noun} {code(str(key))}", hint=hint))
    return table[key]


def _name(subject: Any) -> str:
    """A string, or the name of a domain, an operator, a parameter or a type."""
    if isinstance(subject, str):
        return subject
    if isinstance(subject, m.Type):
        return wording.type_text(subject)
    if isinstance(subject, m.Binary):
        return subject.data.decode("latin-1")
    if isinstance(subject, int | float):
        return str(subject)
    if not hasattr(subject, "name"):
        # A misspelt name raises its own error here.
        fail(f"{code(repr(subject))} is not a name, and has none")
    return str(subject.name)


@functools.lru_cache(maxsize=8192)
def _identifier(name: str, language: str, case: str, prefix: str) -> str:
    change = _chosen(CASES, case, "letter case") if case else str
    make_safe = _chosen(LANGUAGES, language, "language").identifier
    word = change(name)
    safe = make_safe(prefix + (word if word.strip("_") else change("unnamed")))
    # A letter of another script is spelt in small letters and digits.
    return safe.upper() if case == "upper" and not prefix else safe


def identifier(subject: Any, language: str, case: str = "", prefix: str = "") -> str:
    return _identifier(_name(subject), language, case, prefix)


def identifiers(
    subjects: Iterable[Any],
    language: str,
    case: str = "",
    prefix: str = "",
    taken: Iterable[str] = (),
) -> list[str]:
    wanted = list(map(_name, subjects))
    safe = [_identifier(name, language, case, prefix) for name in wanted]
    taken = set(taken)
    if len(set(safe) - taken) == len(safe):
        return safe
    return unique(wanted, dict(zip(wanted, safe, strict=True)).__getitem__, taken=taken)


def literal(value: Any, language: str, float32: bool = False) -> str:
    if isinstance(value, list):
        value = tuple(value)
    spell = _chosen(LANGUAGES, language, "language").literal
    text = spell(m.NoneValue() if value is None else value, float32)
    if text is None:
        fail(f"{language} has no literal for {code(repr(value))}")
    return text


def comment(text: str, language: str, indent: int = 0) -> str:
    return _chosen(LANGUAGES, language, "language").comment(text, " " * indent)


@functools.lru_cache(maxsize=1024)
def doc_comment(text: str, language: str, indent: int = 0) -> str:
    return _chosen(LANGUAGES, language, "language").doc_comment(text, " " * indent)


def tensor_dtypes(types: Iterable[m.Type]) -> list[str]:
    return [t.dtype for t in types if isinstance(t, m.TensorType) and t.dtype]


def node_form(revision: m.Revision, domain: m.Domain) -> m.Revision:
    return revision_in_node_form(revision) if convention_of(domain).declared else revision


def fail(message: str, hint: str = "") -> NoReturn:
    raise OpforgeError(Diagnostic(str(message), hint=str(hint)))


def _case_filter(change: Callable[[str], str]) -> Callable[[Any], str]:
    return lambda subject: change(_name(subject))


FILTERS: dict[str, Callable[..., Any]] = {
    **{f"{name}_case": _case_filter(change) for name, change in CASES.items()},
    "identifier": identifier,
    "identifiers": identifiers,
    "literal": literal,
    "comment": comment,
    "doc_comment": doc_comment,
    "type_text": functools.lru_cache(maxsize=1024)(wording.type_text),
    "value_text": wording.value_text,
    "onnx_type": onnx_names.type_to_onnx,
    "onnx_kind": onnx_names.attribute_kind,
    "onnx_default": onnx_default,
    "onnx_function": onnx_function,
    "tensor_dtypes": tensor_dtypes,
    "fields": fields,
    "node_form": node_form,
    "semantic_version": semantic_version,
}


def names(catalog: m.Catalog, options: TargetOptions) -> dict[str, Any]:
    return {
        **{name: getattr(m, name) for name in m.__all__},
        "catalog": catalog,
        "package": options.package,
        "package_version": options.package_version,
        "dtypes": functools.cache(lambda: _dtypes(catalog)),
        "zip": lambda *sequences: list(zip(*sequences, strict=True)),
        "fail": fail,
    }


def _dtypes(catalog: m.Catalog) -> tuple[DType, ...]:
    """ONNX's, and then the others that the catalog names."""
    types: set[m.Type] = set()
    named: set[m.Value | None] = set()
    for revision in (r for _, operator in catalog.operators() for r in operator.revisions):
        types.update(type_ for variable in revision.type_variables for type_ in variable.allowed)
        types.update(slot.type for slot in (*revision.operands, *revision.results))
        named.update(variable.default_dtype for variable in revision.type_variables)
        for field in fields(revision):
            if field.kind == "dtype":
                default = field.default
                named.update(field.choices, default if isinstance(default, tuple) else [default])
    named.update(map(element_dtype, types))
    others = sorted(name for name in named - DTYPE_CODES.keys() if name and isinstance(name, str))
    return (
        *(DType(*pair) for pair in DTYPE_CODES.items()),
        *(DType(name, None) for name in others),
    )
