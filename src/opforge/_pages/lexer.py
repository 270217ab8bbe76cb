"""A Pygments lexer for ONNX's textual syntax."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

from opforge._catalog.dtypes import DTYPE_CODES, dtype_to_onnx
from opforge._catalog.onnx_names import ATTRIBUTE_TYPES

_TYPES = (
    *map(dtype_to_onnx, DTYPE_CODES),
    *map(str.lower, ATTRIBUTE_TYPES),
    *("seq", "map", "optional", "opaque"),
)


class OnnxTextLexer(RegexLexer):
    """The operator of a node, with its domain, is a `Name.Function`."""

    name = "ONNX text"
    aliases = ("onnxtxt", "onnxtext")
    filenames = ("*.onnxtxt",)

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Text),
            (r"#.*", Comment.Single),
            (r'"(?:[^"\\]|\\[\s\S])*"?', String),
            (words(_TYPES, suffix=r"\b"), Keyword.Type),
            (r"-?(?:inf|infinity|nan|true|false)\b", Keyword.Constant),
            (r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", Number),
            (r"=>", Operator),
            (
                r"(=)(\s*)(?!(?:seq|map|optional|sparse_tensor|opaque)\b)"
                r"([A-Za-z_][\w.]*)(?=(?::\w+)?\s*[<(])",
                bygroups(Operator, Text, Name.Function),  # type: ignore[no-untyped-call]
            ),
            (r"@\w+", Name.Variable),
            (r"[^\W\d]\w*", Name),
            (r"=", Operator),
            (r".", Punctuation),
        ]
    }
