"""No model, however wrong, crashes the commands on shapes."""

from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opforge import text
from tests.guards import must_see, saw
from tests.sizing.holding import HEADER
from tests.sizing.test_dim import BRANCHES, FLATTEN

DATA = text.parse_model(f"""{HEADER}
    g (float[N] x, float[M, 2] z) => (float[N] t, float[?, ?] a, float[?, ?] b)
    <float unused = {{7}}, float[N] y> {{ {BRANCHES}  a = my.Flat(z)  b = my.Flat(t) }}
    <domain: "my", opset_import: ["" : 21]> Flat (x) => (y) {{ {FLATTEN} }}
""").SerializeToString()


@must_see("refused", "done")
@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(st.integers(0, len(DATA) - 1), st.sampled_from(b"\0\1\2ptxy\xff"), max_size=2)
)
def test_a_damaged_model_is_refused_or_converted(command, damage):
    Path("m.onnx").write_bytes(bytes(damage.get(index, byte) for index, byte in enumerate(DATA)))
    for line in ("inspect m.onnx", "convert m.onnx o.onnx --shapes --dim N=1 --dim M=3"):
        saw({0: "done", 2: "refused"}[command(line).exit_code])


def test_a_branch_with_a_name_that_is_not_text_stays(command):
    Path("m.onnx").write_bytes(
        DATA.replace(b"\n\x01p", b"\n\x01\xff").replace(b"\x12\x01p", b"\x12\x01\xff")
    )
    assert command("convert m.onnx o.onnx --dim N=3 --dim M=3").exit_code == 0
    assert b"then_branch" in Path("o.onnx").read_bytes()
