"""The text-format parser, with protobuf's own as the oracle."""

import msgspec
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.compat.proto import api_def_pb2, op_def_pb2

from opforge import OpforgeError
from opforge._readers.tensorflow import messages as pb
from opforge._readers.tensorflow.binary_format import decode_op_list
from opforge._readers.tensorflow.text_format import parse


def ours(text):
    return parse(pb.Document("f", text), pb.OpList)


def plain(value):
    if isinstance(value, pb.Message):
        return {k: plain(v) for k, v in msgspec.structs.asdict(value).items() if k != "at"}
    return list(map(plain, value)) if isinstance(value, list) else repr(value)


def assert_agrees_with_protobuf(text):
    data = text_format.Parse(text, op_def_pb2.OpList()).SerializeToString()
    assert plain(ours(text)) == plain(decode_op_list(data, pb.Document("f")))


def assert_declares(message, descriptor, seen):
    if message in seen:
        return
    seen.add(message)
    fields = pb.fields_of(message)
    # A default cannot hold a live resource or variant.
    theirs = {
        f.name: f for f in descriptor.fields if not f.name.startswith(("resource", "variant"))
    }
    assert {n: f.number for n, f in fields.items()} == {n: f.number for n, f in theirs.items()}
    for name, field in fields.items():
        if isinstance(field.kind, pb.Enum):
            assert field.kind.names == {v.number: v.name for v in theirs[name].enum_type.values}
        elif isinstance(field.kind, str):
            assert theirs[name].type == getattr(theirs[name], f"TYPE_{field.kind.upper()}")
        else:
            assert_declares(field.kind, theirs[name].message_type, seen)


def test_the_declarations_are_those_of_tensorflow():
    assert_declares(pb.OpList, op_def_pb2.OpList.DESCRIPTOR, set())
    assert_declares(pb.ApiDefs, api_def_pb2.ApiDefs.DESCRIPTOR, set())


@pytest.mark.parametrize(
    "text",
    [
        "",
        "op: < name: 'a', summary: 'it\\'s'; >",
        'op [{ name: "a" }, { name: "b" }] op: []',
        'op { name: "a" # "not this"\n  "b" \'c\' }',
        r'op { summary: "\x41\101\u00e9\U0001F600\303\251\t\"#" }',
        'op { summary: "<<END" description: "a: <<END" }',
        "op { is_stateful: True is_aggregate: t is_commutative: 1 }",
        "op { attr { minimum: -0x10 } attr { minimum: 017 } input_arg { type: 3 } }",
        "op { attr { default_value { list { f: [1, .5, 2., 1e2, 1.5f, -inf, Infinity, nan] } } } }",
        "op{attr{default_value{func{name:'f'attr{key:'k'value{i:0}}}}}}",
    ],
)
def test_every_spelling(text):
    assert_agrees_with_protobuf(text)


@given(
    st.text(),
    st.lists(st.binary()),
    st.lists(st.integers(-(2**63), 2**63 - 1)),
    st.fixed_dictionaries(
        dict.fromkeys(
            ("as_utf8", "as_one_line", "pointy_brackets", "use_short_repeated_primitives"),
            st.booleans(),
        )
    ),
)
def test_whatever_protobuf_prints(summary, strings, integers, style):
    ops = op_def_pb2.OpList()
    listed = ops.op.add(summary=summary).attr.add().default_value.list
    listed.s.extend(strings)
    listed.i.extend(integers)
    assert_agrees_with_protobuf(text_format.MessageToString(ops, **style))


@given(st.text().filter(lambda text: "END" not in text))
def test_a_heredoc_holds_any_text(text):
    (op,) = ours(f'op {{ summary: <<END\n{text}\nEND # done\n name: "a" }}').op
    assert (op.summary, op.name) == (text, "a")


@pytest.mark.parametrize(
    ("heredoc", "text"),
    [
        ("<<END\nEND", ""),
        ("<<END  \nENDS\n END\nEND ", "ENDS\n END"),
        ("<<END0\nEND\nEND0", "END"),
    ],
)
def test_where_a_heredoc_ends(heredoc, text):
    assert ours(f"op {{ summary: {heredoc}}}").op[0].summary == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("op {\n  nmae: 'a' }", "2:3: error: OpDef has no field `nmae`\n.*did you mean `name`"),
        ("op { name: 'a' name: 'b' }", "1:16: error: `name` is given twice"),
        ("op { name 'a' }", "1:11: error: expected `:` after `name`"),
        ("op { name: a }", "1:12: error: expected a string in quotes, found `a`"),
        ("op { name: “a” }", "1:12: error: expected a string in quotes, found `“`"),
        ("op { name: 'a\n' }", "1:12: error: this string has no closing quote"),
        (r"op { name: 'C:\dir' }", r"1:12: error: `\\d` is not a valid escape"),
        (r"op { name: '\777' }", r"1:12: error: `\\777` is not a valid escape"),
        (r"op { name: '\377' }", "1:12: error: the escapes in this string do not make UTF-8"),
        ("\nop { attr {\n}", "2:1: error: the file ends before the `}` that closes this"),
        ("op { name:", "1:11: error: expected a string in quotes, found the end of the file"),
        ("op { } }", "1:8: error: expected a field, found `}`"),
        ("op { > }", "1:6: error: expected a field or `}`, found `>`"),
        ("op { \0 }", r"1:6: error: expected a field or `}`, found `\\x00`"),
        ("op: 1", "1:5: error: expected `{` after `op`"),
        ("op [{} {}]", r"1:8: error: expected `,` or `\]`"),
        ("op { is_stateful: yes }", "1:19: error: expected `true` or `false`"),
        ("op { attr { minimum: 1.5 } }", "1:22: error: expected an integer"),
        ("op { deprecation { version: 3000000000 } }", "1:29: error: .* does not fit in int32"),
        ("op { input_arg { type: DT_FLAOT } }", "1:24: error: expected a dtype.*\n.*`DT_FLOAT`"),
        ("op { summary: <<END }", "1:15: error: a heredoc starts with"),
        ("op { input_arg { experimental_full_type {" + "args {" * 9999, "1:.* nested more than 64"),
    ],
    ids=lambda value: value[:40],
)
def test_errors_are_located(text, message):
    with pytest.raises(OpforgeError, match=f"^f:{message}"):
        ours(text)


def test_deep_binary_nesting_is_refused():
    ops = op_def_pb2.OpList()
    full_type = ops.op.add().input_arg.add().experimental_full_type
    for _ in range(70):
        full_type = full_type.args.add()
    with pytest.raises(OpforgeError, match="nested"):
        decode_op_list(ops.SerializeToString(), pb.Document("f"))
