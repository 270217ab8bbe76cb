"""C++'s names, literals and comments."""

import re

from opforge import model as m
from opforge._targets.templates.languages.shared import (
    ascii_identifier,
    bracketed,
    comment_lines,
    marked,
)

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue contract_assert decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq std
"""
# Macros of the standard library, POSIX, compilers and <windows.h> that an operator might be named
# after. Those that take arguments, such as `max`, do harm only before a bracket.
_MACROS = """
    assert complex errno far i386 imaginary interface linux math_errhandling near offsetof pascal
    sched_priority setjmp small st_atime st_ctime st_mtime stderr stdin stdout sun unix va_arg
    ABSOLUTE BIG_ENDIAN BUFSIZ BYTE_ORDER CONST DEBUG DELETE DIFFERENCE DOMAIN EDOM EINVAL EOF
    ERANGE ERROR FALSE HUGE HUGE_VAL I IGNORE IN INFINITE INFINITY LITTLE_ENDIAN MAX MIN NAN NDEBUG
    NULL OPTIONAL OUT OVERFLOW PURE RELATIVE STRICT THIS TRUE UNDERFLOW VOID WIN32
"""
_RESERVED = frozenset((_KEYWORDS + _MACROS).split())
_LIMIT_MACRO = re.compile(r"(U?INT\w*|SIZE|CHAR|U?L?LONG|RAND|FLT|DBL|PATH|NAME)_(MAX|MIN|EPSILON)")
_ESCAPES = {byte: chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in range(256)}
_ESCAPES |= str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"})
_NON_FINITE = {"inf": "{}::infinity()", "-inf": "-{}::infinity()", "nan": "{}::quiet_NaN()"}


def identifier(name: str) -> str:
    word = ascii_identifier(name)
    # An underscore before a capital belongs to the compiler.
    if word[0] == "_" and word[1].isupper():
        return f"{word.strip('_')}_"
    return f"{word}_" if word in _RESERVED or _LIMIT_MACRO.fullmatch(word) else word


def literal(value: m.Value, is_float32: bool) -> str | None:
    match value:
        case tuple():
            return bracketed((literal(item, is_float32) for item in value), "{}")
        case str():
            return _string(value.encode(errors="replace"))
        case m.Binary(data):
            return _string(data)
        case bool():
            return "true" if value else "false"
        case int() if value == -(2**63):
            # C++ reads the digits before the sign, and they are too large by one.
            return f"({value + 1} - 1)"
        case int():
            return f"{value}{'u' * (value >= 2**63)}"
        case float():
            return f"{value!r}{'f' * is_float32}"
        case m.NonFinite(text):
            kind = "float" if is_float32 else "double"
            return _NON_FINITE[text].format(f"std::numeric_limits<{kind}>")
    return None


def _string(data: bytes) -> str:
    """In ASCII, so that it has the same bytes whatever encoding a compiler assumes."""
    inside = data.decode("latin-1").translate(_ESCAPES)
    # Two question marks start a trigraph.
    quoted = '"' + (re.sub(r"(?<=\?)\?", r"\\?", inside) if "??" in inside else inside) + '"'
    # Without its length, a std::string would end at the first zero.
    return f"{{{quoted}, {len(data)}}}" if 0 in data else quoted


def comment(text: str, indent: str, mark: str = "//") -> str:
    # A backslash at the end, or its trigraph, would make the next line a comment too.
    lines = (f"{line} //" if line.endswith(("\\", "??/")) else line for line in comment_lines(text))
    return marked(lines, indent + mark)


def doc_comment(text: str, indent: str) -> str:
    return comment(text, indent, "///")
