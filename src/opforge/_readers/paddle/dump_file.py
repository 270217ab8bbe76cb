"""Reads the operators.json of Paddle's dumper, whose strings hold raw control characters."""

import json
import re
from collections.abc import Iterator, Sequence

import msgspec

from opforge._base.diagnostics import OpforgeError, error_at
from opforge._base.limits import NESTING
from opforge._base.phrases import code, uncapitalised
from opforge._base.positions import Lines
from opforge._readers.paddle.op_protos import OpProto

_TOKEN = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|[\[\]{}]|[^\s\[\]{}",:]++', re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")

_Path = Sequence[str | int]


def read(text: str, file: str) -> list[OpProto]:
    def error(offset: int, message: str) -> OpforgeError:
        return error_at(Lines(file, text).location(offset), message)

    for token, depth in _tokens(text, 0):
        if depth > NESTING:
            raise error(token.start(), f"this is nested more than {NESTING} levels deep")
    try:
        # No field holds a number but a flag, and Python refuses very long integers.
        document = json.loads(text, strict=False, parse_int=lambda digits: int(digits[:20]))
    except json.JSONDecodeError as problem:
        reason = "the file ends early" if problem.pos >= len(text) else problem.msg
        reason = reason.removesuffix(" at").removesuffix(" starting")
        raise error(problem.pos, f"not valid JSON: {uncapitalised(reason)}") from None
    for path in _surrogates(document, []):
        raise error(_offset(text, path), "this holds an escape for half a Unicode character")
    try:
        protos = msgspec.convert(document, list[OpProto])
    except msgspec.ValidationError as problem:
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", str(problem).rpartition(" - at `$")[2])
        offset = _offset(text, [key or int(index) for key, index in steps])
        raise error(offset, f"not Paddle's operators.json: {problem}") from None
    for path, message in _name_problems(protos):
        raise error(_offset(text, path), message)
    return protos


def _surrogates(value: object, path: _Path) -> Iterator[_Path]:
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        yield path
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _surrogates(key, path)
            yield from _surrogates(item, [*path, key])
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _surrogates(item, [*path, index])


def _name_problems(protos: list[OpProto]) -> Iterator[tuple[_Path, str]]:
    types = {""}
    for index, proto in enumerate(protos):
        if proto.type in types:
            yield [index, "type"], _unusable(proto.type, "operator")
        types.add(proto.type)
        for group in ("inputs", "outputs", "attrs"):
            names = {""}
            for position, part in enumerate(getattr(proto, group)):
                if part.name in names:
                    noun = f"entry in the {group} of {code(proto.type)}"
                    yield [index, group, position, "name"], _unusable(part.name, noun)
                names.add(part.name)


def _unusable(name: str, noun: str) -> str:
    return f"there is already an {noun} named {code(name)}" if name else f"this {noun} has no name"


def _tokens(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Each key, plain value and opening bracket of the value at `start`, with its depth."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in ("]", "}"):
            depth -= 1
            if depth <= 0:
                return
        else:
            yield token, depth
            depth += token[0] in ("[", "{")


def _offset(text: str, path: _Path) -> int:
    """Where the value at a path starts, or else the nearest value that holds it."""
    offset = 0
    for step in path:
        children = [token for token, depth in _tokens(text, offset) if depth == 1]
        if isinstance(step, int):
            found = children[step : step + 1]
        else:
            pairs = zip(children[::2], children[1::2], strict=False)
            found = [value for key, value in pairs if key[0] == f'"{step}"']
        if not found:
            break
        offset = found[-1].start()
    return offset
