"""What a runtime's target says of one node."""

import numpy as np
import onnx
import onnxruntime
import pytest

from opforge._onnx.structure import imports_of
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.walk import find_calls
from opforge._readers.runtimes import files
from opforge._readers.runtimes.installed import KERNEL_LIMITS
from opforge._readers.standard import catalog_for

INPUTS = """
    float[1,1,4,4] x, float[1,1,4] line, float[N,4] rows, float[] any, float16[4] half,
    int64[1] i, int32[1] j, bool[4] b, float[1,1,3,3] w, float[4] s, int4[4] q
"""
CONSTANTS = "float[1,1,1,1] k = {1}, float[4] twice = {1,1,2,2}"


def parsed(inputs, node, opset, constants=""):
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1, "my" : 1]>
        g ({inputs}) => (y) <{constants}> {{ {node} }}
    """)


def obstacles(runtime, model, without=()):
    catalog = catalog_for(model)
    target = RuntimeTarget(runtime, catalog, imports_of(model), without)
    return target.obstacles(find_calls(model, catalog)[-1])


@pytest.mark.parametrize(
    ("entry", "fits", "misfits", "kind", "parameter"),
    [
        ("Abs:", "Abs(x)", "Neg(x)", "operator", ""),
        ("Abs: {opsets: [6, 12]}, Neg:", "Neg(x)", "Abs(x)", "operator", ""),
        ("Abs: {dtypes: float}", "Abs(x)", "Abs(i)", "dtype", "X"),
        ("Gather: {dtypes: [float, int32]}", "Gather(x, i)", "Gather(i, i)", "dtype", "data"),
        ("Gather: {dtypes: {Tind: int32}}", "Gather(i, j)", "Gather(x, i)", "dtype", "indices"),
        ("Equal: {dtypes: float}", "Equal(s, s)", "Equal(i, i)", "dtype", "A"),
        ("Where: {dtypes: float}", "Where(b, s, s)", "Where(b, i, i)", "dtype", "X"),
        ("Cast: {dtypes: [float, int64]}", "Cast<to=7>(s)", "Cast<to=6>(s)", "dtype", "output"),
        ("Pow: {same_dtype: [X, Y]}", "Pow(s, s)", "Pow(s, i)", "dtype", "Y"),
        ("Add: {same_shape: [A, B]}", "Add(rows, rows)", "Add(rows, s)", "shape", "B"),
        ("Sum: {same_shape: data_0}", "Sum(s, s, s)", "Sum(s, s, x)", "shape", "data_0"),
        ("Conv: {ranks: 4}", "Conv(x, w)", "Conv(line, line)", "rank", "X"),
        ("Add: {ranks: 4}", "Add(s, x)", "Add(s, line)", "rank", "B"),
        ("Abs: {max_rank: 3}", "Abs(s)", "Abs(any)", "rank", "X"),
        ("Cast: {choices: {to: half}}", "Cast<to=10>(s)", "Cast<to=1>(s)", "choice", "to"),
        ("Elu: {choices: {alpha: 0.1}}", "Elu<alpha=0.1>(s)", "Elu(s)", "choice", "alpha"),
        (
            "Resize: {choices: {scales: [1, 2]}}",
            'Resize(x, "", twice)',
            'Resize(x, "", s)',
            "constant",
            "scales",
        ),
        ("Split: {bounds: {axis: [0, ~]}}", "Split(s, i)", "Split<axis=-1>(s, i)", "bound", "axis"),
        ("Conv: {constant: [W, B]}", "Conv(x, k)", "Conv(x, w)", "constant", "W"),
        ("Clip: {absent: max}", "Clip(s)", 'Clip(s, "", any)', "absent", "max"),
        ("Transpose: {present: perm}", "Transpose<perm=[0]>(s)", "Transpose(s)", "present", "perm"),
        ("Abs: {static: true}", "Abs(x)", "Abs(rows)", "static", "X"),
        ("Sum: {max_inputs: 2}", "Sum(s, s)", "Sum(s, s, s)", "arity", ""),
        ("Abs: [{dtypes: float}, {ranks: 1}]", "Abs(i)", "Neg(i)", "operator", ""),
        ("Abs: {except: {dtypes: float, ranks: 4}}", "Abs(s)", "Abs(x)", "dtype", "X"),
        ("Abs:, Neg: {except: {outcome: wrong}}", "Abs(s)", "Neg(s)", "operator", ""),
        ("my/F: {choices: {a: 1}}", "my.F<a=1>(s)", "my.F<a=2>(s)", "choice", "a"),
    ],
)  # fmt: skip
def test_each_limit(read, entry, fits, misfits, kind, parameter):
    runtime = read(f"operators: {{{entry.replace(':,', ': ,')} }}")
    assert obstacles(runtime, parsed(INPUTS, f"y = {fits}", 18, CONSTANTS)) == []
    (found,) = obstacles(runtime, parsed(INPUTS, f"y = {misfits}", 18, CONSTANTS))
    assert (found.kind, found.parameter) == (kind, parameter)


@pytest.mark.parametrize(
    ("text", "node", "message"),
    [
        ("dtypes: [float]", "Shape(s)", "There is no kernel for `T1` = int64"),
        ("dtypes: [float]\noperators: {Abs: {dtypes: half}}", "Abs(half)", None),
        (
            "extends: onnxruntime\ndtypes: [float]",
            "Acos(half)",
            "There is no kernel for `T` = float16",
        ),
        (
            "extends: onnxruntime\noperators: {Mish: {ranks: 1}}",
            "Mish(x)",
            "`X` has rank 4, and the runtime takes rank 1",
        ),
        ("ir_version: 9", "Identity(q)", "There is no kernel for `V` = int4"),
        ("max_rank: 3", "Abs(x)", "`X` has rank 4, and the runtime takes ranks up to 3"),
        ("static: true", "Abs(rows)", "`X` is float32[N, 4], and its sizes must be fixed"),
        ("operators: []\nuntested: Abs", "Abs(x)", "The runtime was not tested with this operator"),
        (
            "operators: {Abs: {ranks: 1, note: See page 9.}}",
            "Abs(x)",
            "`X` has rank 4, and the runtime takes rank 1 (See page 9)",
        ),
        (
            "operators: {Abs: {except: {ranks: 4, outcome: wrong, note: it gives zeros}}}",
            "Abs(any)",
            "The runtime computes a wrong result for this operator where `X` has an unknown rank: "
            "it gives zeros",
        ),
    ],
)
def test_messages(read, text, node, message):
    found = obstacles(read(text), parsed(INPUTS, f"y = {node}", 21))
    assert [each.message for each in found] == [message] * bool(message)


def test_a_kernel_for_each_dtype_gives_all_of_them_as_allowed(installed):
    (found,) = obstacles(installed, parsed("uint16[2] x", "y = MatMul(x, x)", 21))
    assert {"float32", "float64", "int64"} <= set(found.allowed)


def test_onnx_runtimes_early_form_is_not_the_standards(read, installed):
    model = parsed(INPUTS, "y = LayerNormalization(rows, s)", 14)
    assert obstacles(installed, model) == []
    assert obstacles(installed, model, ["onnxruntime"])
    assert obstacles(read("LayerNormalization"), model)
    assert obstacles(read("operators: {LayerNormalization: {opsets: [11, 17]}}"), model) == []


def runs(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    feeds = {}
    for entry in model.graph.input:
        tensor = entry.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feeds[entry.name] = np.ones([size.dim_value for size in tensor.shape.dim], dtype)
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception:
        return False
    return True


def kernel_cases():
    for name, gates in (("RNN", 2), ("GRU", 6), ("LSTM", 8)):
        for dtype, more in [
            ("double", ""),
            *(("float", a) for a in (", layout = 1", ", clip = 0.0", "")),
        ]:
            inputs = f"{dtype}[2,2,4] x, {dtype}[1,{gates},4] w, {dtype}[1,{gates},2] r"
            yield name, inputs, f"<hidden_size = 2{more}> (x, w, r)"
    for name in ("MaxPool", "AveragePool", "LpPool"):
        for pads in ("2,0,0,0", "0,2,0,0", "0,0,0,3"):
            yield name, "float[1,1,5,5] x", f"<kernel_shape = [2,3], pads = [{pads}]> (x)"
        yield name, "float[1,1,2,2,2,2] x", "<kernel_shape = [1,1,1,1]> (x)"
        yield f"Global{name}", "float[1,1,2,2,2,2] x", "(x)"
        yield f"Global{name}", "float[1,1,2,2,2] x", "(x)"
    for attributes in ("size = 2", "size = 3", "size = 3, alpha = 0.0", "size = 3, beta = 0.0"):
        yield "LRN", "float[1,3,2,2] x", f"<{attributes}> (x)"
    yield "LRN", "float[1,3,2] x", "<size = 3> (x)"
    for mode in ("linear", "cubic"):
        for rank in (3, 4, 5, 6):
            inputs = f"float[1,1{',2' * (rank - 2)}] x, float[1{',2' * (rank - 2)},{rank - 2}] g"
            yield "GridSample", inputs, f'<mode = "{mode}"> (x, g)'
    for dtype in ("float", "float16"):
        yield "RMSNormalization", f"float[2,4] x, {dtype}[4] s", "(x, s)"
        yield "RandomNormalLike", f"{dtype}[2] x", "<dtype = 10> (x)"
        for name, indices in (("ScatterElements", "1"), ("ScatterND", "1,1")):
            for way in ("none", "add", "mul", "min", "max"):
                inputs = f"{dtype}[2] x, int64[{indices}] i, {dtype}[1] u"
                yield name, inputs, f'<reduction = "{way}"> (x, i, u)'


def test_what_its_kernels_refuse_is_what_onnx_runtime_refuses(installed, standard):
    refused, disagreements = set(), []
    for name, inputs, rest in kernel_cases():
        model = parsed(inputs, f"y = {name} {rest}", 23 if name == "RMSNormalization" else 21)
        if found := obstacles(installed, model):
            refused.add(name)
        if runs(model) == bool(found):
            disagreements.append((name, inputs, rest, found))
    assert not disagreements, "\n".join(map(str, disagreements))
    assert refused >= {op.name for op in files.read_file(KERNEL_LIMITS, standard).operators}
