import re

import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opforge import text
from tests.guards import must_see, saw
from tests.text import strategies
from tests.text.helpers import SAMPLES, TOKEN, assert_same, format_text, mutated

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


def outcome(source):
    try:
        return text.parse_model(source).SerializeToString()
    except text.ParseError as error:
        assert error.line >= 1 and error.column >= 1
        return str(error)


@must_see("refused", "read")
@settings(max_examples=600)
@given(st.builds(mutated, st.sampled_from(SAMPLES), st.randoms()))
def test_mutated_text_gives_a_model_or_a_parse_error(source):
    result = outcome(source)
    saw("read" if isinstance(result, bytes) else "refused")
    if isinstance(result, bytes):
        assert_same(text.parse_model(format_text(source)), onnx.ModelProto.FromString(result))
    else:
        assert len(result) < 10_000
