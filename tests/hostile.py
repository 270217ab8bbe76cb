"""Catalogs whose names, defaults and docs try to break out of whatever holds them."""

from hypothesis import strategies as st

from opforge import model as m

TEXTS = [
    *('"', "'", '"""', "'''", "\\", "\\N{", "\\u12", "C:\\new\\table", "*/", "/*", "${x}", "`"),
    *("{{ x }}", "{% raw %}", "{0}", "%s", "<!--", "]]>", "&amp;", "\u2028", "\r", "\0", "\x1b[2J"),
    *("é名前🙂", "# type: ignore", "@ts-ignore", "\n", " ", "plain words"),
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1">',
    "[link](javascript:window.ran=1)",
    '<a href="javascript:window.ran=1">link</a>',
    "$\\href{javascript:window.ran=1}{x}\\text{<script>window.ran=1</script>}$",
]
NAMES = [
    *("class", "class_", "None", "lambda", "await", "function", "in", "default", "self", "options"),
    *(
        "a-b",
        "a_b",
        "a.b",
        "a b",
        "A_B",
        "ﬁ",
        "fi",
        "1st",
        "_",
        "__proto__",
        "__init__",
        "_outputs",
    ),
    *("Tensor", "tuple", "int", "str", "Promise", "Array", "op", "dt", "constructor", "then"),
    *(
        "index",
        "CON",
        "../up",
        "/root",
        "..",
        "C:\\x",
        "名前",
        'q"uote',
        "*/",
        "${x}",
        "<b>",
        "x\ny",
    ),
]

texts = st.lists(st.sampled_from(TEXTS) | st.text(max_size=4), max_size=5).map("".join)
_TENSORS = tuple(map(m.TensorType, ["float32", "int64", "float3_of_the_future"]))
_FLOATS = st.floats(allow_nan=False, allow_infinity=False, width=32) | st.sampled_from(
    [m.NonFinite("inf"), m.NonFinite("-inf"), m.NonFinite("nan")]
)
_KINDS = [
    (m.ScalarType("string"), texts | st.just(m.Binary(b"\xff"))),
    (m.ScalarType("int64"), st.integers(-(2**63), 2**63 - 1)),
    (m.ScalarType("float32"), _FLOATS),
    (m.ListType(m.ScalarType("string")), st.lists(texts, max_size=2).map(tuple)),
    (m.DTypeType(), st.just("float32")),
    (m.UnknownType("DICTIONARY */"), st.none()),
]


def _names(most, least=0):
    return st.lists(st.sampled_from(NAMES), min_size=least, max_size=most, unique=True)


@st.composite
def _attribute(draw, name):
    type_, values = draw(st.sampled_from(_KINDS))
    default = draw(st.none() | values)
    listed = type_ == m.ScalarType("string") and isinstance(default, str) and draw(st.booleans())
    return m.Parameter(
        name=name,
        role="attribute",
        type=type_,
        presence="required" if default is None and draw(st.booleans()) else "optional",
        default=default,
        choices=tuple(dict.fromkeys([default, draw(texts)])) if listed else (),
        doc=draw(texts),
    )


@st.composite
def _revision(draw, since):
    variable = draw(st.sampled_from(["T", *NAMES]))

    def slot(name, role):
        return m.Parameter(name=name, role=role, type=m.VariableType(variable), doc=draw(texts))

    return m.Revision(
        since=since,
        parameters=(
            *(slot(name, "operand") for name in draw(_names(3))),
            *(draw(_attribute(name)) for name in draw(_names(3))),
        ),
        results=tuple(slot(name, "result") for name in draw(_names(2, least=1))),
        type_variables=(m.TypeVariable(name=variable, allowed=_TENSORS, doc=draw(texts)),),
        doc=f"Start {draw(texts)} end.",
        examples=(m.Example(title=draw(texts), code=draw(texts)),),
        extras={"note": draw(texts)},
    )


@st.composite
def _domain(draw, name, operators):
    backend = draw(st.sampled_from(["onnx", "onnx", "tensorflow", "paddle", "torch"]))
    opsets = (1, 2) if backend == "onnx" else ()
    return m.Domain(
        name=name,
        backend=backend,
        opsets=opsets,
        operators=tuple(
            m.Operator(name=op, revisions=tuple(draw(_revision(since)) for since in opsets or (1,)))
            for op in sorted(draw(_names(operators, least=operators)))
        ),
        doc=draw(texts),
    )


@st.composite
def catalogs(draw, operators=2):
    domains = tuple(draw(_domain(name, operators)) for name in draw(_names(2, least=1)))
    return m.Catalog(sources=(m.Source(name=draw(texts)),), domains=domains)
