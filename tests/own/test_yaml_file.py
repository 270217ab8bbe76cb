import json
import math
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opforge._base import limits
from opforge._base.diagnostics import OpforgeError
from opforge._readers import yaml_file
from tests.guards import must_see, saw
from tests.own.support import assert_errors


def load(source):
    return yaml_file.load(Path("a.yaml"), source.encode())


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("no", "no"),
        ("on", "on"),
        ("True", True),
        ("~", None),
        ("", None),
        ("1e-6", 1e-6),
        ("-.5", -0.5),
        ("-.inf", -math.inf),
        ("010", 10),
        ("0x1F", 31),
        ("0o17", 15),
        ("12:30", "12:30"),
        ("2024-01-02", "2024-01-02"),
        ("'1'", "1"),
        ("!!str 1", "1"),
        ("!!float '1.5'", 1.5),
        ("9" * 5000, math.inf),
    ],
    ids=lambda value: str(value)[:20],
)
def test_scalars_follow_yaml_1_2(written, value):
    found = load(f"key: {written}").values["key"].value
    assert (found, type(found)) == (value, type(value))


def test_a_scalar_keeps_its_spelling():
    assert load("key: 1.10").values["key"].text == "1.10"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_places_count_characters_however_the_file_is_saved(encoding, newline):
    data = "key: 😀\n日本: [é, x]\n".replace("\n", newline).encode(encoding)
    root = yaml_file.load(Path("a.yaml"), data)
    assert root.keys["日本"].location == ("a.yaml", 2, 1)
    assert root.values["日本"].items[1].location == ("a.yaml", 2, 9)


def test_merges_lose_to_own_keys_and_to_earlier_merges():
    root = load("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
    assert yaml_file.to_python(root)["c"] == {"x": 3, "y": 1, "z": 2}


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("a: 1\n§a: 2", "also on line 1"),
        ("a: &a [§*a]", "inside what it stands for"),
        ("a: &a {<<: §*a}", "inside what it stands for"),
        ("a: §*b", "no anchor"),
        ("a: {<<: §1}", "merges a mapping"),
        ("a: §!!python/name:os.getcwd ''", "!!python/name"),
        ("a: {§{ x }}", "plain text"),
        ("a:\n§\tb: 1", "not tabs"),
        ("a: b§: c", "in quotes"),
        ("a:\xa0b\nc§: d", "line 1 has U+00A0"),
        ("a: §`x`", "starts with `"),
        ('a: "§\\sum"', "single quotes"),
        ("a: x§\x00", "U+0000"),
        ("a: 1\n---\n§b: 2", "second YAML document"),
        ("§# nothing\n", "empty"),
    ],
)
def test_mistakes_are_located(source, phrase):
    assert_errors(source, phrase, reader=load)


def test_a_reader_can_go_on_after_a_duplicate():
    (root,), duplicates = yaml_file.load_all(Path("a.yaml"), b"a: 1\na: 2")
    assert yaml_file.to_python(root) == {"a": 2}
    assert [problem.location.line for problem in duplicates] == [2]


def _chain(link, length):
    rows = (f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}" for n in range(length))
    return "a0: &a0 {x: 1}\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        pytest.param("[" * 65 + "]" * 65, "limit of 64 levels", id="nesting"),
        pytest.param("[" * 1_000_000, "limit of 64 levels", id="endless nesting"),
        pytest.param(_chain("[*]", 100), "limit of 64 levels", id="nesting through aliases"),
        pytest.param(_chain("[*, *, *, *]", 30), "aliases expand", id="aliases"),
        pytest.param(_chain("{<<: [*, *, *, *]}", 20), "aliases expand", id="merges"),
        pytest.param(f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 200}]", "aliases expand", id="long text"),
    ],
)
def test_limits_give_a_located_refusal(source, phrase):
    with pytest.raises(OpforgeError, match=rf"^a\.yaml:\d+:\d+: .*{phrase}"):
        load(source)


def test_nesting_up_to_the_limit_is_read():
    assert load("[" * 64 + "]" * 64).items


def test_size_limit():
    with pytest.raises(OpforgeError, match="32 MiB"):
        load("#" * (limits.YAML_BYTES + 1))


@given(st.text("ab'\"\\é😀#:| \t\n", max_size=120), st.sampled_from([None, "'", '"', "|", ">"]))
def test_a_place_within_a_scalar_is_found_in_every_style(text, style):
    for cut in range(0, len(text) + 1, 7):
        before = text[:cut]
        source = yaml.dump({"key": f"{before}Q{text[cut:]}"}, default_style=style, width=20)
        inside = before.count("\n") + 1, len(before) - before.rfind("\n")
        _, line, column = load(source).values["key"].location_within(*inside)
        assert source.split("\n")[line - 1][column - 1] == "Q"


@must_see("refused", "read")
@given(st.text("a1&*<:-,[]{}!|>'\"\\#%? \n", max_size=30))
def test_any_text_loads_or_is_refused(source):
    try:
        assert load(source).location.line >= 1
        saw("read")
    except OpforgeError as error:
        assert str(error).startswith("a.yaml")
        saw("refused")


@given(
    st.dictionaries(st.text("a😀"), st.lists(st.text('😀𝛼é\\ud83e0"\n\x7f'), max_size=3)),
    st.sampled_from([None, 2, "\t"]),
)
def test_what_json_dumps_writes_is_read_back(document, indent):
    assert yaml_file.to_python(load(json.dumps(document, indent=indent))) == document


def test_a_surrogate_pair_is_an_escape_only_in_double_quotes_and_moves_no_place():
    pair = r"\ud83d\ude00"
    items = load(f"""["{pair} x", '{pair}', {pair}, y]""").items
    assert [item.text for item in items] == ["😀 x", pair, pair, "y"]
    assert (items[0].location_within(1, 3).column, items[3].location.column) == (16, 50)
    with pytest.raises(OpforgeError, match=r"a\.yaml:1:\d+: error: not valid YAML"):
        load(f'"{pair} \\ud83d"')
