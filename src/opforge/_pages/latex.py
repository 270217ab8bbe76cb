"""Rewrites the formulas of registry docs into the LaTeX that their authors meant.

Many were written as code and never typeset. LaTeX would hide the braces of `max{a, b}`, read the
rest of `a % b` as a comment, and lower only the `n` of `accum_new`.
"""

import re

_TOKEN = re.compile(
    r"""(?P<text>\\(?:text\w*|mbox|operatorname\*?|begin|end)\s*\{(?:[^{}\\]|\\.)*\})
      | (?P<comment>%[ \t]*(?=\n|$))
      | (?P<space>\\\n|\\$|\$)
      | \\[A-Za-z]+ | \\.
      | (?P<name>[A-Za-z]{2,}(?:_[A-Za-z]{2,})+)
      | (?<=[A-Za-z])_(?P<subscript>in|[a-z]{3,})(?![\w^])
      | (?P<function>(?:max|min|exp|log|ln|tanh|sin|cos)(?=\s*[({]))
      | [A-Za-z]+ | \s+ | .""",
    re.DOTALL | re.VERBOSE,
)
_SPELT = {"%": r"\%", "#": r"\#"}
# What a set or a block of code follows, as in `max{`, `x \in {`, `if (a) {` and `else {`.
_BEFORE_A_SET = re.compile(r"[A-Za-z]{2,}|\\(?:max|min|sup|inf|in|notin) ?")
_TAKES_ARGUMENT = re.compile(r"[_^}\]]|\\[A-Za-z].*", re.DOTALL)


def mended(latex: str) -> str:
    latex = re.sub(r"\\?&\\?&", r"\\land ", latex.strip().replace("||", "\\Vert "))
    tokens = [_mended_token(found) for found in _TOKEN.finditer(latex)]
    opened: list[int] = []
    lists: set[int] = set()
    for at, token in enumerate(tokens):
        if token == "{":
            opened.append(at)
        elif token == "," and opened:
            lists.add(opened[-1])
        elif token == "}" and opened:
            start = opened.pop()
            if _shows_braces(tokens, start, is_list=start in lists and at > start + 2):
                tokens[start], tokens[at] = r"\lbrace ", r"\rbrace "
    return "".join(tokens)


def _mended_token(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "text":
            # The converter reads text up to the first brace, and no formula within it.
            command = found[0].partition("{")[0]
            text = found[0].replace(r"\{", "&#123;").replace(r"\}", "&#125;")
            return re.sub(r"(?<!\\)\$([^$]+)\$", lambda part: f"}}{part[1]}{command}{{", text)
        case "comment" | "space":
            return " "
        case "name":
            return found[0].replace("_", r"\_")
        case "subscript":
            return f"_{{{found['subscript']}}}"
        case "function":
            return f"\\{found[0]}"
    return _SPELT.get(found[0], found[0])


def _shows_braces(tokens: list[str], start: int, *, is_list: bool) -> bool:
    before = next((tokens[at] for at in reversed(range(start)) if tokens[at].strip()), "")
    if _BEFORE_A_SET.fullmatch(before) or (before == ")" and "\n" in tokens[start + 1]):
        return True
    return is_list and not _TAKES_ARGUMENT.fullmatch(before)
