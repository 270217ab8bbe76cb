"""`migrate` accepts what the decompositions make."""

import onnx
import pytest

from opforge._models.migrate.verification import Verifier
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.run.whole import Settings
from tests.contrib.lowering import small

PRODUCT = """<ir_version: 7, opset_import: ["" : 13]>
g (uint8[N,64] a, int8[64,16] b, int8 z) => (int32[N,16] y, int32[N,16] w) {
  y = MatMulInteger(a, b)
  w = MatMulInteger(a, b, "", z)
}"""


def verdict(source, target, catalog):
    result = onnx.ModelProto.FromString(source.SerializeToString())
    done = migrate_model(result, target, catalog)
    verifier = Verifier(source, Weights("model", None), catalog, Settings())
    return verifier.verify(result, done, lambda stage: None)


@pytest.mark.usefixtures("one_child")
def test_an_exact_product_passes_where_the_cpu_saturates(catalog):
    found = verdict(onnx.parser.parse_model(PRODUCT), small(catalog), catalog)
    assert found.status == "equal", found.reason


def scan_8(batch):
    return onnx.parser.parse_model(f"""<ir_version: 4, opset_import: ["" : 8]>
    g (float[{batch},2] s, float[{batch},3,2] x) => (float[{batch},2] y) {{
      y = Scan <num_scan_inputs = 1, body = b (float[2] a, float[2] e) => (float[2] o) {{
        o = Add(a, e)
      }}> ("", s, x)
    }}""")


def test_the_batch_of_scan_8_is_unrolled_too(catalog):
    result = scan_8(2)
    migrate_model(result, small(catalog), catalog)
    assert [name for node in result.graph.node for name in node.output if " " in name] == []
    with pytest.raises(CannotMigrate, match="the length of what it scans"):
        migrate_model(scan_8("N"), small(catalog), catalog)


@pytest.mark.usefixtures("one_child")
def test_masked_scores_pass_where_the_runtime_has_the_lowest_number_for_minus_infinity(catalog):
    source = onnx.parser.parse_model("""<ir_version: 11, opset_import: ["" : 23]>
    g (float[1,1,3,4] q, float[3,5] m, float[1,1,2,4] p) => (float[1,1,3,4] y, float[1,1,3,5] s) {
      y, k, v, s = Attention <is_causal = 1, qk_matmul_output_mode = 2> (q, q, q, m, p, p)
    }""")
    found = verdict(source, small(catalog), catalog)
    assert found.status == "equal", found.reason


@pytest.mark.usefixtures("one_child")
def test_an_infinity_tells_enough_where_the_input_is_always_empty(catalog):
    source = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["" : 13]>
    g (float[2,0] x) => (float[2,1] y) { y = ReduceMin <axes = [1]> (x) }""")
    found = verdict(source, small(catalog), catalog)
    assert found.status == "equal", found.reason
