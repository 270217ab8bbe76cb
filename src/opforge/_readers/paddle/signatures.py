"""Parses the C++-like `args` and `output` of ops.yaml into parameters and results."""

import re
from collections.abc import Collection, Iterator

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._readers.paddle import literals

_NUMBERS = {
    "int": "int32",
    "int32_t": "int32",
    "int64_t": "int64",
    "long": "int64",
    "size_t": "uint64",
    "float": "float32",
    "double": "float64",
}
_OPERAND_TYPES: dict[str, m.Type] = {
    "Tensor": m.TensorType(),
    "SelectedRows": m.OpaqueType("SelectedRows"),
}
_ATTRIBUTE_TYPES: dict[str, m.Type] = {
    **{name: m.ScalarType(dtype) for name, dtype in _NUMBERS.items()},
    **{f"Scalar({name})": m.ScalarType(dtype) for name, dtype in _NUMBERS.items()},
    "bool": m.ScalarType("bool"),
    "str": m.ScalarType("string"),
    "Scalar": m.ScalarType(),
    "IntArray": m.ListType(m.ScalarType("int64")),
    "DataType": m.DTypeType(),
    "DataLayout": m.OpaqueType("DataLayout"),
    "Place": m.OpaqueType("Place"),
}

_LIST_MARK = r"(?P<list>\s*+\[\s*+\])?"
_ARGUMENT = re.compile(
    rf"(?P<type>\w++(?:\s*+\(\s*+\w++\s*+\))?){_LIST_MARK}\s*+(?P<name>\w++)"
    r"\s*+(?:=\s*+(?P<default>.+))?",
    re.DOTALL,
)
_OUTPUT = re.compile(
    rf"(?P<type>\w++){_LIST_MARK}\s*+(?:\(\s*+(?P<name>[\w@]++)\s*+\))?\s*+(?:\{{(?P<count>.+)\}})?",
    re.DOTALL,
)
# A default that runs on into the next argument.
_TWO_ARGUMENTS = re.compile(r'(?:"[^"]*+"|\{[^}]*+\}|[^\s"{]++)\s++\w++(?:\[\])?\s++\w')
_PUNCTUATION = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"|[",(){}\[\]]', re.DOTALL)
_CLOSERS = {"(": ")", "{": "}", "[": "]"}


class SignatureError(Exception):
    """`offset` is the place in the text that was parsed."""

    def __init__(self, offset: int, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.hint = hint


def parse_args(text: str) -> list[m.Parameter]:
    """Reads `(Tensor x, int axis = -1)`."""
    start, end = text.find("(") + 1, len(text.rstrip()) - 1
    if not start or text[: start - 1].strip() or text[end] != ")":
        raise SignatureError(0, "`args` must be in parentheses, as in `(Tensor x, int axis = 0)`")
    parameters: dict[str, m.Parameter] = {}
    for offset, item in _items(text, start, end):
        parts = _ARGUMENT.fullmatch(item)
        if parts is None:
            message = f"expected `type name` or `type name = default`, found `{item[:80]}`"
            raise SignatureError(offset, message)
        _add(parameters, _parameter(parts, offset), offset)
    return list(parameters.values())


def parse_output(text: str, parameters: Collection[str]) -> list[m.Parameter]:
    """Reads `Tensor(out), Tensor[](parts){x.size()}`."""
    results: dict[str, m.Parameter] = {}
    for offset, item in _items(text, 0, len(text)):
        parts = _OUTPUT.fullmatch(item)
        if parts is None or parts["type"] not in _OPERAND_TYPES:
            message = f"expected `Tensor(name)` or `Tensor[](name){{count}}`, found `{item[:80]}`"
            raise SignatureError(offset, message)
        count = (parts["count"] or "").strip()
        counter = count.removesuffix(".size()")
        count_from = (counter,) if parts["list"] and counter in parameters else ()
        result = m.Parameter(
            name=parts["name"] or f"out{len(results) or ''}",
            role="result",
            type=_OPERAND_TYPES[parts["type"]],
            many=m.Many(count_from=count_from) if parts["list"] else None,
            extras={"count": count} if count and not count_from else {},
        )
        _add(results, result, offset)
    return list(results.values())


def _add(known: dict[str, m.Parameter], parameter: m.Parameter, offset: int) -> None:
    if known.setdefault(parameter.name, parameter) is not parameter:
        raise SignatureError(offset, f"the name {code(parameter.name)} is used twice")


def _parameter(parts: re.Match[str], offset: int) -> m.Parameter:
    spelling, name, default = "".join(parts["type"].split()), parts["name"], parts["default"]
    if spelling in _OPERAND_TYPES:
        if default:
            hint = "list it under `optional` instead"
            raise SignatureError(offset, f"the tensor {code(name)} cannot have a default", hint)
        many = m.Many() if parts["list"] else None
        return m.Parameter(name=name, role="operand", type=_OPERAND_TYPES[spelling], many=many)
    type_ = _ATTRIBUTE_TYPES.get(spelling)
    if type_ is None:
        # Anything but a near miss may be a type that a later Paddle has.
        if hint := suggest(spelling, [*_OPERAND_TYPES, *_ATTRIBUTE_TYPES]):
            raise SignatureError(offset, f"unknown type {code(spelling)}", hint)
        type_ = m.UnknownType(spelling)
    if parts["list"]:
        type_ = m.ListType(type_)
    # These two differ from plain numbers and lists in that a call may give a tensor for them.
    is_wrapped = spelling.startswith(("Scalar", "IntArray"))
    return m.Parameter(
        name=name,
        role="attribute",
        type=type_,
        presence="optional" if default else "required",
        default=_default(default, type_, offset + parts.start("default")) if default else None,
        extras={"declared_as": spelling + ("[]" if parts["list"] else "")} if is_wrapped else {},
    )


def _default(text: str, type_: m.Type, offset: int) -> m.Value:
    if _TWO_ARGUMENTS.match(text):
        raise SignatureError(offset, f"a comma is missing in `{text[:80]}`")
    if isinstance(type_, m.ListType) and text[0] == "{" and text[-1] == "}":
        try:
            items = [item for _, item in _items(text, 1, len(text) - 1)]
        except SignatureError as error:
            raise SignatureError(offset + error.offset, str(error)) from None
        return tuple(literals.value(item, type_.element) for item in items)
    return literals.value(text, type_)


def _items(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """The parts between commas that no bracket or string holds, each with its offset."""
    opened: list[re.Match[str]] = []
    for mark in _PUNCTUATION.finditer(text, start, end):
        if mark[0] in _CLOSERS:
            opened.append(mark)
        elif mark[0] == '"':
            raise SignatureError(mark.start(), "this string has no closing quote")
        elif mark[0] in _CLOSERS.values():
            if not opened or _CLOSERS[opened.pop()[0]] != mark[0]:
                raise SignatureError(mark.start(), f"this {code(mark[0])} closes nothing")
        elif mark[0] == "," and not opened:
            yield _stripped(text, start, mark.start())
            start = mark.end()
    if opened:
        raise SignatureError(opened[-1].start(), f"this `{opened[-1][0]}` is never closed")
    if text[start:end].strip():
        yield _stripped(text, start, end)


def _stripped(text: str, start: int, end: int) -> tuple[int, str]:
    item = text[start:end].lstrip()
    return end - len(item), item.rstrip()
