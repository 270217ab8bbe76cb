"""A symbolic size, from sympy's `Mul(Integer(2), Symbol('s0'))` to `2*s0`. Nothing is run."""

import ast

from opforge._readers.pt2 import layout

_LONGEST = 2000
# The sign of each, and how tightly it binds.
_INFIX = {"Add": (" + ", 1), "Mul": ("*", 2), "FloorDiv": ("//", 2), "Pow": ("**", 3)}
_INFIX |= dict.fromkeys(("Mod", "PythonMod"), ("%", 2))


def size_of(size: layout.Size) -> int | str | None:
    return expression_text(size.as_expr.expr_str) if size.as_expr else size.as_int


def expression_text(text: str) -> str | None:
    try:
        return _text(ast.parse(text, mode="eval").body, 0) if len(text) <= _LONGEST else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _text(node: ast.expr, around: int) -> str:
    match node:
        case ast.Call(ast.Name("Symbol"), [ast.Constant(str(name))]):
            return name
        case ast.Call(ast.Name("Integer"), [number]):
            return ast.unparse(number)
        case ast.Call(ast.Name(name), arguments) if name in _INFIX:
            sign, binding = _INFIX[name]
            # `2*(s0//3)` needs its brackets, though both signs bind alike.
            text = sign.join(_text(argument, binding) for argument in arguments)
            text = text.replace("+ -1*", "- ").replace("+ -", "- ")
            return f"({text})" if binding <= around else text
        case ast.Call(ast.Name(name), arguments):
            name = name.lower() if name in ("Min", "Max") else name
            return f"{name}({', '.join(_text(argument, 0) for argument in arguments)})"
    return ast.unparse(node)
