"""Today's parser and printer give what release 0.1.0 gave, compiled and uncompiled.

Set OPFORGE_TEST_ROUNDS=20 to try twenty times as many inputs.
"""

import os
import pickle
import random
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from onnx import AttributeProto, TensorProto, helper

from opforge import text
from opforge._text import compiled
from tests import support
from tests.text import outcomes, strategies
from tests.text.helpers import CASES, SAMPLES, TOKEN, in_graph, mutated

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*invalid escape sequence")]
ROUNDS = int(os.environ.get("OPFORGE_TEST_ROUNDS", "1"))
# The one thing that the release refused and that is now accepted.
LEADING_DOT = "expected the name of an operator, found `.`"

FORMS = [
    *("a = N", "a: float = N", "a: int=N", 'a = "N"', "a = [N, 2]", "a = [N,0.5]", "a = [N]"),
    *("a: floats = [N, 1]", "a = N.5", "a = -N.0e-3", "a = float {N}", "a = int8[2] w = {N, 1}"),
    *("a = bool[2] {1, 0}, c = N", "a = float16 {N}", "a = int4[2] {N}", "a = complex64 {N, 1}"),
    *(
        "a = uint64 {N}",
        "a = double[1] {N}",
        '"a = N" = 1',
        "a = [float {N}]",
        "a: int = @r, c = N",
    ),
    *("a = true, c = N", "a = N,", "a = N, a = 1", 'a = string {"N"}', "a = float[N]"),
]
LITERALS = [
    *("-0", "1.0", "1e2", "007", "1.", "1,", "1, 2", "1 2", "", "-", "-inf", "nan", "true", "0x1"),
    *("300", "1e-60", "1e39", "7.038531e-26", "16777217", str(2**63), str(2**64), str(-(2**63))),
    *('"s"', "[1]", "[1.5]", "{1}", "\0", "\r", "\\", "1 # c\n", "1_0", "1é"),
]


def tensor_attribute(**fields):
    return helper.make_attribute("a", TensorProto(**fields))


ODD = [
    AttributeProto(),
    AttributeProto(name="a", type=AttributeProto.INT),
    AttributeProto(name="a", type=AttributeProto.INT, f=1),
    AttributeProto(name="a", type=AttributeProto.INTS),
    AttributeProto(name="a", type=AttributeProto.TENSOR),
    AttributeProto(name="a", i=2),
    AttributeProto(type=AttributeProto.INT, i=1, doc_string="d"),
    *(helper.make_attribute("a", [value]) for value in (-8_765_432, -87_654_321, -8_765_432.0)),
    *(helper.make_attribute("a", list(range(count))) for count in (20, 21, 22)),
    *(helper.make_attribute("a", "s" * length) for length in (71, 72, 73, 74)),
    *(helper.make_attribute("a", value) for value in (np.inf, np.nan, [-np.inf], b"\xff", "a\nb")),
    tensor_attribute(data_type=7, dims=[1, 2], int64_data=[1, 2]),
    *(tensor_attribute(data_type=7, dims=[1, 2], raw_data=bytes(size)) for size in (8, 24)),
    *(tensor_attribute(data_type=3, dims=[2], int32_data=v) for v in ([1], [1, 2, 3], [1, 300])),
    tensor_attribute(data_type=3, dims=[2], int32_data=[1, 2], raw_data=b"ab"),
    tensor_attribute(data_type=1, name="c", raw_data=b"\x01\0\xc0\x7f"),
]


def drawn(strategy, count):
    found = []

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(strategy)
    def draw(value):
        found.append(value)

    draw()
    return found


def float_lists(dice):
    """Any bits, and the round numbers and powers of two at which shortest digits are hard."""
    patterns = np.random.default_rng(0).integers(0, 2**32, 5000 * ROUNDS, "u4").view("f4")
    powers = np.float32(2) ** np.arange(-149, 128, dtype="f4")
    rounds = [float(f"{dice.randrange(1000)}e{dice.randint(-45, 35)}") for _ in range(2000)]
    values = np.concatenate([patterns[~np.isnan(patterns)], powers, np.float32(rounds)])
    return [
        helper.make_attribute("a", part.tolist()) for part in np.array_split(values, 80 * ROUNDS)
    ]


def described(dice):
    """Doc strings, metadata and names full of what needs escaping."""
    pieces = [*"\\\"'\n\r\t\0\x7f\x85\u2028é重😀{}# ", "\\u1234", "\\x4", "\\n", "word", "inf"]

    def words():
        return "".join(dice.choices(pieces, k=dice.randrange(4)))

    branch = onnx.GraphProto(name=words(), doc_string=words())
    tensor = TensorProto(name=words(), data_type=7, int64_data=[1])
    node = helper.make_node("Op", [], [], doc_string=words(), g=branch, t=tensor)
    node.metadata_props.add(key=words(), value=words())
    return node


def commented(source, dice):
    after = ["", "", "", "", "", " # c\n", "\n# d\n\n", "\n\n"]
    return TOKEN.sub(lambda token: token[0] + dice.choice(after), source)


@pytest.fixture(scope="module")
def jobs():
    dice = random.Random(0)
    protos = [*ODD, *float_lists(dice), *(described(dice) for _ in range(300 * ROUNDS))]
    protos += [onnx.load(path, load_external_data=False) for path in CASES.glob("roundtrip/*")]
    protos += drawn(strategies.models, 40 * ROUNDS) + drawn(strategies.functions, 30 * ROUNDS)
    protos += drawn(strategies.tensors(), 150 * ROUNDS) + drawn(strategies.types, 50 * ROUNDS)
    protos += drawn(strategies.attributes(1), 80 * ROUNDS)
    found = [(type(proto).__name__, proto.SerializeToString()) for proto in protos]
    kinds = [re.sub("Model|Function", "document", kind[:-5]).lower() for kind, _ in found]
    sources = list(zip(kinds, map(text.to_text, protos), strict=True))
    sources += [("document", path.read_bytes()) for path in CASES.glob("text/*")]
    nodes = [f"y = Op <{form.replace('N', value)}> (x)" for form in FORMS for value in LITERALS]
    sources += [("document", in_graph(node)) for node in nodes]
    short = [(kind, one) for kind, one in sources if isinstance(one, str) and len(one) < 3000]
    sources += [(kind, commented(one, dice)) for kind, one in short if kind == "document"]
    sources += [(kind, mutated(one, dice)) for kind, one in dice.choices(short, k=2000 * ROUNDS)]
    sources += [("document", mutated(dice.choice(SAMPLES), dice)) for _ in range(2000 * ROUNDS)]
    return found + sources


@pytest.fixture(scope="module")
def today(jobs):
    return [outcomes.outcome(*job) for job in jobs]


def elsewhere(jobs, folder, **variables):
    (folder / "jobs").write_bytes(pickle.dumps(jobs))
    command = [sys.executable, outcomes.__file__, "jobs", "results"]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)
    return pickle.loads((folder / "results").read_bytes())


def differences(jobs, ours, theirs):
    return [
        (job, mine, other)
        for job, mine, other in zip(jobs, ours, theirs, strict=True)
        if mine != other and other[-1:] != (LEADING_DOT,)
    ]


def test_the_release_gives_the_same_protos_text_and_first_error(jobs, today, tmp_path):
    try:
        release = support.unpack_release(tmp_path)
    except subprocess.CalledProcessError:
        pytest.skip("git's history, which holds release 0.1.0, is absent")
    refused = sum(result[:1] == ("error",) for result in today)
    assert len(jobs) / 4 < refused < len(jobs) * 3 / 4
    found = differences(jobs, today, elsewhere(jobs, tmp_path, PYTHONPATH=str(release)))
    assert not found, f"{len(found)} differ, such as {min(found, key=lambda one: len(repr(one)))}"


def test_the_uncompiled_form_gives_the_same(jobs, today, tmp_path):
    if not compiled.is_in_use():
        pytest.skip("only the uncompiled form is here; `make run` compiles")
    assert differences(jobs, today, elsewhere(jobs, tmp_path, OPFORGE_UNCOMPILED="1")) == []
