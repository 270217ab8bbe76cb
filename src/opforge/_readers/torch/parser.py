"""Parses a schema, as a file of any release declares it or as the dispatcher prints it.

PyTorch's own parser would not do: it needs torch, and refuses the types that it has dropped.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from opforge import model as m
from opforge._base import limits
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._catalog import schemas

_Item = TypeVar("_Item")

_TOKEN = re.compile(
    r"""::|->|\.\.\.
      | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*'
      | -?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?:[-+][0-9.]+(?:e[-+]?[0-9]+)?j|j)?
      | -inf | [A-Za-z_$][A-Za-z0-9_]* | \S""",
    re.VERBOSE | re.DOTALL,
)
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)", re.DOTALL)
_UNESCAPED = {letter.encode(): character.encode() for character, letter in schemas.ESCAPES.items()}

# The last line has those that only older releases use.
_OTHER_TYPES = """
    Any AnyClassType AnyEnumType AnyListType AnyTupleType Capsule Device Generator GraphModule
    Layout MemoryFormat NoneType QScheme Quantizer Storage Stream __torch__
    BoolTensor ConstQuantizerPtr Dimname DimVector IndexTensor
"""
_KNOWN_TYPES = frozenset([*schemas.NAMED_TYPES, *_OTHER_TYPES.split()])
_GENERIC_TYPES = ("Await", "Dict", "Future", "RRef", "Union")
# The dispatcher does not keep these names, so neither does a catalog.
_SYNONYMS = {"DeviceIndex": "int", "None": "NoneType"}
_DTYPE_SYNONYMS = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "chalf": "complex32",
    "complex": "complex64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_CONSTANTS: dict[str, m.Atom] = {
    "None": m.NoneValue(),
    "True": True,
    "False": False,
    "inf": m.NonFinite("inf"),
    "-inf": m.NonFinite("-inf"),
    "nan": m.NonFinite("nan"),
    # The reduction of a loss.
    "Mean": 1,
}
_ENUMERATED = {
    value.text if isinstance(value, m.Expression) else value: number
    for values in schemas.ENUMERATIONS.values()
    for number, value in enumerate(values)
}


class SchemaError(Exception):
    def __init__(self, offset: int, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.hint = hint


class Schema(NamedTuple):
    """`namespace` is empty where the text names none."""

    namespace: str
    base_name: str
    overload: str
    parameters: tuple[m.Parameter, ...]
    results: tuple[m.Parameter, ...]
    traits: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.base_name}.{self.overload}" if self.overload else self.base_name


def parse(text: str, *, trusted: bool = False) -> Schema:
    """A `trusted` text has passed PyTorch's own parser, so what is unknown here is merely new."""
    return _Parser(text, trusted).schema()


class _Parser:
    def __init__(self, text: str, trusted: bool) -> None:
        self._text = text
        self._trusted = trusted
        self._tokens: list[str] = [*_TOKEN.findall(text), ""]
        self._at = 0
        self._keyword_only = False
        self._traits: list[str] = []
        self._names: set[str] = set()

    def schema(self) -> Schema:
        namespace, name = "", self._name("the operator's name")
        if self._take("::"):
            namespace, name = name, self._name("the operator's name")
        overload = self._name("the overload's name") if self._take(".") else ""
        if overload == "default":
            raise self._error("an overload cannot be named `default`", "leave the name out", back=1)
        self._expect("(")
        parameters = tuple(filter(None, self._until(")", self._argument)))
        self._expect("->")
        results: list[m.Parameter] = []
        if self._take("..."):
            self._traits.append("any_results")
        else:
            results = self._until(")", self._result) if self._take("(") else [self._result()]
        if self._tokens[self._at]:
            raise self._unexpected("the end of the schema")
        return Schema(namespace, name, overload, parameters, tuple(results), tuple(self._traits))

    def _argument(self) -> m.Parameter | None:
        if self._take("..."):
            self._traits.append("any_arguments")
            if self._tokens[self._at] != ")":
                raise self._unexpected("`)` after `...`")
            return None
        if self._take("*"):
            if self._keyword_only:
                raise self._error("there is already a `*`", back=1)
            self._keyword_only = True
            return None
        type_, alias, element_alias = self._type(0)
        name = self._name("the argument's name")
        if name in self._names and not self._trusted:
            raise self._error(f"the name {code(name)} is used twice", back=1)
        self._names.add(name)
        default = self._default(type_) if self._take("=") else None
        return m.Parameter(
            name=name,
            role="operand" if schemas.innermost(type_) == m.TensorType() else "attribute",
            type=type_,
            presence="required" if default is None else "optional",
            default=default,
            keyword_only=self._keyword_only,
            alias=alias,
            element_alias=element_alias,
        )

    def _result(self) -> m.Parameter:
        type_, alias, element_alias = self._type(0)
        name = self._next() if self._tokens[self._at].isidentifier() else ""
        return m.Parameter(
            name=name, role="result", type=type_, alias=alias, element_alias=element_alias
        )

    def _type(self, depth: int) -> tuple[m.Type, m.Alias | None, m.Alias | None]:
        """With the alias of the whole, and that of the elements of a list."""
        type_ = self._plain_type(depth)
        alias = element_alias = None
        while (token := self._tokens[self._at]) in ("?", "[", "(", "!"):
            self._check_depth(depth := depth + 1)
            if token in "(!":
                if alias:
                    raise self._error("this type already has an alias annotation")
                alias = self._alias()
            elif self._next() == "?":
                type_ = type_ if isinstance(type_, m.OptionalType) else m.OptionalType(type_)
            else:
                length = int(self._next()) if _is_length(self._tokens[self._at]) else None
                self._expect("]")
                type_ = m.ListType(type_, length)
                alias, element_alias = None, element_alias or alias
        return type_, alias, element_alias

    def _plain_type(self, depth: int) -> m.Type:
        self._check_depth(depth)
        name = "" if self._tokens[self._at] == "(" else self._name("a type")
        if not name or name in _GENERIC_TYPES:
            self._expect("(")
            members = self._until(")", lambda: schemas.spelt_type(self._type(depth + 1)[0]))
            return m.OpaqueType(f"{name}({', '.join(members)})")
        name = _SYNONYMS.get(name, name)
        if name not in _KNOWN_TYPES and not self._trusted:
            hint = suggest(name, [*_KNOWN_TYPES, "DeviceIndex"])
            raise self._error(f"unknown type {code(name)}", hint, back=1)
        while self._take("."):
            name += f".{self._name('the rest of the name of a class')}"
        return schemas.NAMED_TYPES.get(name) or m.OpaqueType(name)

    def _check_depth(self, depth: int) -> None:
        if depth > limits.NESTING:
            raise self._error(f"nested deeper than the limit of {limits.NESTING} levels")

    def _alias(self) -> m.Alias:
        if self._next() == "!":
            return m.Alias(writes=True)
        sets = self._sets()
        writes = self._take("!")
        after = self._sets() if self._take("->") and self._tokens[self._at] != ")" else ()
        self._expect(")")
        # The dispatcher prints a bare `!` with a set that it has made up: `($0! -> )`.
        if sets[0].startswith("$"):
            return m.Alias(writes=True)
        return m.Alias(sets=sets, writes=writes, after=() if after == sets else after)

    def _sets(self) -> tuple[str, ...]:
        names: set[str] = set()
        while not names or self._take("|"):
            special = self._tokens[self._at].startswith(("*", "$"))
            names.add(self._next() if special else self._name("an alias set, such as `a`"))
        return tuple(sorted(names))

    def _default(self, type_: m.Type) -> m.Value:
        inner = schemas.without_optional(type_)
        element = inner.element if isinstance(inner, m.ListType) else inner
        if self._take("["):
            if not isinstance(inner, m.ListType) and not self._trusted:
                raise self._error(f"{code(schemas.spelt_type(type_))} is not a list", back=1)
            return tuple(self._until("]", lambda: self._atom(element)))
        # PyTorch converts a number only where the type is not optional.
        value = self._atom(element, converts=inner is type_)
        if isinstance(type_, m.ListType) and type_.length and value != m.NoneValue():
            return (value,) * type_.length
        return value

    def _atom(self, type_: m.Type, converts: bool = True) -> m.Atom:
        token = self._tokens[self._at]
        if len(token) > 1 and token[0] in "\"'":
            return _unquoted(self._next())
        if token in _CONSTANTS:
            return _CONSTANTS[self._next()]
        named = _ENUMERATED.get(_DTYPE_SYNONYMS.get(token, token))
        if named is not None or _INTEGER.fullmatch(token):
            self._at += 1
            number = int(token) if named is None else named
            names = schemas.ENUMERATIONS.get(type_, ())
            is_float = converts and type_ == schemas.NAMED_TYPES["float"]
            return (
                names[number] if 0 <= number < len(names) else float(number) if is_float else number
            )
        if token.lstrip("-.")[:1].isdigit() and token.isascii():
            if token.endswith("j"):
                return m.Expression(self._next().removeprefix("0.+").replace(".j", "j"))
            if not math.isfinite(float(token)):
                raise self._error(f"{code(token)} is too large for a float")
            return float(self._next())
        if not (self._trusted and token.isidentifier()):
            raise self._unexpected("a default")
        # The dispatcher prints a device without its quotes.
        text = self._next() + (f":{self._next()}" if self._take(":") else "")
        return text if type_ == m.OpaqueType("Device") else m.Expression(text)

    def _until(self, closer: str, item: Callable[[], _Item]) -> list[_Item]:
        items: list[_Item] = []
        while not self._take(closer):
            if items and not self._take(","):
                raise self._unexpected(f"`,` or `{closer}`")
            items.append(item())
        return items

    def _next(self) -> str:
        token = self._tokens[self._at]
        self._at += bool(token)
        return token

    def _take(self, token: str) -> bool:
        found = self._tokens[self._at] == token
        self._at += found
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._unexpected(code(token))

    def _name(self, what: str) -> str:
        token = self._tokens[self._at]
        if not (token.isidentifier() and token.isascii()):
            raise self._unexpected(what)
        return self._next()

    def _unexpected(self, wanted: str) -> SchemaError:
        token = self._tokens[self._at]
        return self._error(f"expected {wanted}, but found {code(token) if token else 'the end'}")

    def _error(self, message: str, hint: str = "", back: int = 0) -> SchemaError:
        offsets = [*(token.start() for token in _TOKEN.finditer(self._text)), len(self._text)]
        return SchemaError(offsets[self._at - back], message, hint)


def _is_length(token: str) -> bool:
    return token.isascii() and token.isdigit() and len(token) <= 3


def _unquoted(token: str) -> str:
    def unescape(escape: re.Match[bytes]) -> bytes:
        body = escape[1]
        return bytes([int(body, 8) % 256]) if len(body) == 3 else _UNESCAPED.get(body, body)

    return _ESCAPE.sub(unescape, token[1:-1].encode(errors="replace")).decode(errors="replace")
