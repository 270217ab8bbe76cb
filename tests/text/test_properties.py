import re
from unittest import mock

import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opforge import text
from opforge._text import numbers, outlines, parse_types
from opforge._text.syntax import STRING
from tests.text import strategies
from tests.text.helpers import CASES, assert_same, format_text

SAMPLES = [
    path.read_text(encoding="utf-8-sig", errors="ignore")
    for path in sorted(CASES.glob("text/*"))
    if "nest" not in path.name and "utf16" not in path.name and path.stat().st_size
] + [
    text.to_text(onnx.load(path, load_external_data=False))
    for path in sorted(CASES.glob("roundtrip/*"))
]
TOKEN = re.compile(rf"{STRING}|#@proto.*\n|#.*|=>|[-+.\w]+|\S")
INSERTS = [*'(){}[]<>,=:@.?"#\\\n\r\0é', "=>", "float", "seq(", "-", "1e99", "#@proto ", "9" * 30]

pytestmark = pytest.mark.filterwarnings("ignore:Generating overly large repr")
large = settings(suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize(
    ("protos", "parse"),
    [
        (strategies.types, text.parse_type),
        (strategies.tensors(), text.parse_tensor),
        (strategies.attributes(1), text.parse_attribute),
        (strategies.nodes(1), text.parse_node),
        (strategies.graphs(1), text.parse_graph),
        (strategies.functions, text.parse_function),
    ],
    ids=["type", "tensor", "attribute", "node", "graph", "function"],
)
@large
@given(data=st.data())
def test_each_part_survives(protos, parse, data):
    proto = data.draw(protos)
    assert_same(parse(text.to_text(proto)), proto)


@large
@given(strategies.models)
def test_a_model_survives_and_onnx_reads_it(model):
    printed = text.to_text(model)
    assert_same(text.parse_model(printed.encode()), model)
    assert format_text(printed) == printed
    theirs = onnx.parser.parse_model(printed)
    assert [(n.input, n.output, n.op_type, n.domain) for n in theirs.graph.node] == [
        (n.input, n.output, n.op_type, n.domain) for n in model.graph.node
    ]


@large
@given(strategies.models.map(text.to_text) | st.sampled_from(SAMPLES), st.randoms())
def test_fmt_keeps_the_meaning_and_a_comment_after_any_token(source, random):
    if isinstance(meaning := outcome(source), str):
        return
    comments = []

    def followed(token):
        if token[0].startswith("#") or random.random() > 0.15:
            return token[0]
        comments.append(f"# c{len(comments)}")
        return (
            token[0]
            + random.choice([" ", "\n", "\n\n"])
            + comments[-1]
            + "\n" * random.randint(1, 2)
        )

    formatted = format_text(TOKEN.sub(followed, source))
    assert outcome(formatted) == meaning
    assert format_text(formatted) == formatted
    kept = re.findall(r"# c\d+$", formatted, re.MULTILINE)
    assert sorted(kept) == sorted(comments)


@st.composite
def mutated(draw):
    source = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(source)))
        end = start + draw(st.integers(0, 6))
        source = source[:start] + draw(st.sampled_from(["", *INSERTS])) + source[end:]
    return source


def outcome(source):
    try:
        return text.parse_model(source).SerializeToString()
    except text.ParseError as error:
        assert error.line >= 1 and error.column >= 1
        return str(error)


@settings(max_examples=600)
@given(mutated())
def test_mutated_text_gives_a_model_or_a_parse_error(source):
    result = outcome(source)
    if isinstance(result, bytes):
        assert_same(text.parse_model(format_text(source)), onnx.ModelProto.FromString(result))
    else:
        assert len(result) < 10_000


@settings(large, max_examples=200)
@given(mutated() | strategies.graphs(0).map(text.to_text))
def test_the_shortcuts_change_nothing(source):
    with (
        mock.patch.object(outlines, "_OUTLINE", return_value=None),
        mock.patch.object(parse_types, "_SHAPED", return_value=None),
        mock.patch.object(numbers, "_json_list", return_value=None),
    ):
        token_by_token = outcome(source)
    assert outcome(source) == token_by_token
