"""Reads protobuf's text format, with the heredocs that TensorFlow adds to it.

protobuf's own parser rejects heredocs and dtypes newer than its descriptors, gives no positions
for later errors, and takes several times as long.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from opforge._base.diagnostics import OpforgeError, suggest
from opforge._base.limits import NESTING
from opforge._base.phrases import code
from opforge._readers.tensorflow.messages import Document, Enum, Field, Message, fields_of

_M = TypeVar("_M", bound=Message)

_GAP = r"\s*+(?>(?:\#[^\n]*+\s*+)*)"
_QUOTED = r""" "(?>(?:[^"\\\n]++|\\.)*)" | '(?>(?:[^'\\\n]++|\\.)*)' """
# Adjacent strings are one value. The last choices are any other character and the end of the text.
_VALUE = rf"(?:{_QUOTED})(?>(?:{_GAP}(?:{_QUOTED}))*) | (?:-[ \t]*)?[\w.+-]++ | << | . | \Z"
_TOKEN = re.compile(rf"{_GAP}({_VALUE})", re.VERBOSE)
# A whole field in one match is what makes this quick. Without a name, the message is at its end.
_FIELD = re.compile(rf"{_GAP}(?:[,;]{_GAP})?(?:(\w++){_GAP}(:?){_GAP})?({_VALUE})", re.VERBOSE)
_STRING_PART = re.compile(rf"{_GAP}({_QUOTED})", re.VERBOSE)
_HEREDOC_MARKER = re.compile(r"[ \t]*+([^\s]++)[ \t]*+\n")
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|[xX][\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)")
_INTEGER = re.compile(r"(-?)[ \t]*(?:0[xX]([\da-fA-F]{1,32})|0([0-7]{1,32})|(0|[1-9][0-9]{0,32}))")
_FLOAT = re.compile(
    r"(-?)[ \t]*(?:(inf|infinity|nan)|((?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?))f?",
    re.IGNORECASE | re.ASCII,
)

_CLOSERS = {"{": "}", "<": ">"}
_ESCAPED = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_BOOLS = dict.fromkeys(("true", "True", "t", "1"), True)
_BOOLS |= dict.fromkeys(("false", "False", "f", "0"), False)
_RANGES = {
    "int32": range(-(2**31), 2**31),
    "int64": range(-(2**63), 2**63),
    "uint32": range(2**32),
    "uint64": range(2**64),
}
_MIX_UPS = {
    ("OpDef", "graph_op_name"): "this is an ApiDef: give it to --api-def, with an OpList as source",
    ("ApiDef", "name"): "an ApiDef names its op with `graph_op_name`; an OpList is a source",
}


def parse(document: Document, root: type[_M]) -> _M:
    return _Parser(document).message(root, start=0, closer="", depth=0)


class _Parser:
    def __init__(self, document: Document) -> None:
        self.text = document.text
        self.error = document.error
        self.position = 0
        # Registries repeat the same few dtypes, names and numbers.
        self.scalars: dict[tuple[str, str], Any] = {}

    def message(self, kind: type[_M], start: int, closer: str, depth: int) -> _M:
        if depth > NESTING:
            raise self.error(start, f"this is nested more than {NESTING} levels deep")
        fields = fields_of(kind)
        values: dict[str, Any] = {}
        while True:
            found = self.advance(_FIELD)
            name, colon, token = found.groups()
            if name is None:
                if token == closer:
                    return kind(at=start, **values)
                if not token:
                    raise self.error(
                        start, f"the file ends before the {code(closer)} that closes this"
                    )
                wanted = f"a field or {code(closer)}" if closer else "a field"
                raise self.unexpected(found.start(3), token, wanted)
            at = found.start(1)
            field = fields.get(name)
            if field is None:
                hint = _MIX_UPS.get((kind.__name__, name)) or suggest(name, fields)
                raise self.error(at, f"{kind.__name__} has no field `{name[:80]}`", hint)
            if not colon and not isinstance(field.kind, type):
                raise self.unexpected(found.start(3), token, f"`:` after {code(name)}")
            if not field.repeated:
                if name in values:
                    raise self.error(at, f"{code(name)} is given twice")
                values[name] = self.value(field, token, at, depth)
            elif token == "[":
                values.setdefault(name, []).extend(self.bracketed(field, depth))
            else:
                values.setdefault(name, []).append(self.value(field, token, at, depth))

    def advance(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.position)
        assert found is not None
        self.position = found.end()
        return found

    def bracketed(self, field: Field, depth: int) -> list[Any]:
        items = []
        found = self.advance(_TOKEN)
        while found[1] != "]":
            items.append(self.value(field, found[1], found.start(1), depth))
            found = self.advance(_TOKEN)
            if found[1] == ",":
                found = self.advance(_TOKEN)
            elif found[1] != "]":
                raise self.unexpected(found.start(1), found[1], "`,` or `]`")
        return items

    def value(self, field: Field, token: str, field_start: int, depth: int) -> Any:
        """The value that starts with `token`, which has just been read."""
        kind = field.kind
        start = self.position - len(token)
        if isinstance(kind, type):
            if token not in _CLOSERS:
                raise self.unexpected(start, token, f"`{{` after {code(field.name)}")
            return self.message(kind, field_start, _CLOSERS[token], depth + 1)
        if token == "<<" and kind in ("string", "bytes"):
            text = self.heredoc(start)
            return text if kind == "string" else text.encode()
        key = kind if isinstance(kind, str) else kind.title, token
        if key not in self.scalars:
            self.scalars[key] = self.scalar(kind, token, start)
        return self.scalars[key]

    def heredoc(self, start: int) -> str:
        """As in TensorFlow, it ends at the first line that starts with the marker."""
        opening = _HEREDOC_MARKER.match(self.text, self.position)
        if opening is None:
            raise self.error(start, "a heredoc starts with `<<`, a marker and the end of the line")
        ending = f"\n{opening[1]}"
        end = self.text.find(ending, opening.end() - 1)
        while end >= 0:
            self.position = end + len(ending)
            if not f"_{self.text[self.position : self.position + 1] or ' '}".isidentifier():
                return self.text[opening.end() : end]
            end = self.text.find(ending, self.position)
        message = f"this heredoc has no closing `{opening[1][:80]}`"
        raise self.error(start, message, "the marker must be at the very start of its line")

    def scalar(self, kind: Enum | str, token: str, start: int) -> Any:
        if isinstance(kind, Enum):
            return self.enum(kind, token, start)
        if kind in ("string", "bytes"):
            return self.string(token, start, as_text=kind == "string")
        read: Callable[[str], Any]
        if kind == "bool":
            read, wanted = _BOOLS.get, "`true` or `false`"
        else:
            read, wanted = (_integer, "an integer") if kind in _RANGES else (_float, "a number")
        value = read(token)
        if value is None:
            raise self.unexpected(start, token, wanted)
        if kind in _RANGES and value not in _RANGES[kind]:
            raise self.error(start, f"{token} does not fit in {kind}")
        return value

    def enum(self, enum: Enum, token: str, start: int) -> str:
        if token in enum.names.values() or (enum.future and enum.future.fullmatch(token)):
            return token
        if (number := _integer(token)) is not None:
            return enum.name(number)
        hint = suggest(token.strip("\"'"), enum.names.values())
        raise self.unexpected(start, token, f"a {enum.title}", hint)

    def string(self, token: str, start: int, *, as_text: bool) -> str | bytes:
        if len(token) < 2 or token[0] not in "\"'":
            raise self.unexpected(start, token, "a string in quotes")
        parts = (part[1:-1].encode() for part in _STRING_PART.findall(token))
        try:
            data = b"".join(_ESCAPE.sub(_unescape, part) for part in parts)
            return data.decode() if as_text else data
        except UnicodeDecodeError:
            raise self.error(start, "the escapes in this string do not make UTF-8") from None
        except ValueError as error:
            raise self.error(start, str(error), "write a backslash as `\\\\`") from None

    def unexpected(self, start: int, token: str, wanted: str, hint: str = "") -> OpforgeError:
        if token in ('"', "'"):
            return self.error(start, "this string has no closing quote on its line")
        found = code(token) if token else "the end of the file"
        return self.error(start, f"expected {wanted}, found {found}", hint)


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    try:
        if code[:1].isdigit():
            return bytes([int(code, 8)])
        if code[:1] in b"xX":
            return bytes([int(code[1:], 16)])
        if code[:1] in b"uU":
            return chr(int(code[1:], 16)).encode()
        return bytes([_ESCAPED[code[0]]])
    except (KeyError, ValueError, OverflowError):
        raise ValueError(f"`{escape[0].decode(errors='replace')}` is not a valid escape") from None


def _integer(token: str) -> int | None:
    parts = _INTEGER.fullmatch(token)
    if parts is None:
        return None
    sign, hexadecimal, octal, decimal = parts.groups()
    return int(sign + (hexadecimal or octal or decimal), 16 if hexadecimal else 8 if octal else 10)


def _float(token: str) -> float | None:
    parts = _FLOAT.fullmatch(token)
    return float(parts[1] + (parts[2] or parts[3])) if parts else None
