"""Generated protos that use every field, with awkward names and values."""

import math

import numpy as np
import onnx
from hypothesis import strategies as st
from onnx import AttributeProto, TensorProto, TypeProto, helper, numpy_helper

from opforge._text.syntax import KINDS

AWKWARD = [
    *("x", "y_1", "Relu", "a.b", "", "float", "seq", "map", "inf", "nan_x", "true", "undefined"),
    *("a, b", 'q"q', "back\\", "#no", "#@proto x", "1st", "重み", "a\nb", "a\r\nb", "\r", "\0"),
    *("=>", "}", "/layer.0/Add:0", "n" * 200),
]
names = st.sampled_from(AWKWARD) | st.text(max_size=4)
strings = names.map(str.encode) | st.binary(max_size=4)
int64s = st.integers(-(2**63), 2**63 - 1)
floats = st.floats(width=32)
DTYPES = [code for code in TensorProto.DataType.values() if code]


def few(strategy, most=2, **options):
    return st.lists(strategy, max_size=most, **options)


def rarely(strategy):
    return st.one_of(st.none(), st.none(), strategy)


def unique(strategy, most=2):
    return few(strategy, most, unique_by=lambda message: message.name)


entries = few(
    st.builds(onnx.StringStringEntryProto, key=names, value=names), unique_by=lambda e: e.key
)
DESCRIBED = {"doc_string": rarely(names), "metadata_props": rarely(entries)}

dimensions = st.one_of(
    st.builds(onnx.TensorShapeProto.Dimension, dim_value=int64s, denotation=rarely(names)),
    st.builds(onnx.TensorShapeProto.Dimension, dim_param=st.none() | names),
)
SHAPED = {
    "elem_type": st.sampled_from([None, 99, *DTYPES]),
    "shape": st.none() | st.builds(onnx.TensorShapeProto, dim=few(dimensions)),
}
types = st.recursive(
    st.builds(
        TypeProto, tensor_type=st.builds(TypeProto.Tensor, **SHAPED), denotation=rarely(names)
    )
    | st.builds(TypeProto, sparse_tensor_type=st.builds(TypeProto.SparseTensor, **SHAPED))
    | st.builds(TypeProto, opaque_type=st.builds(TypeProto.Opaque, domain=names, name=names)),
    lambda inner: st.one_of(
        st.builds(TypeProto, sequence_type=st.builds(TypeProto.Sequence, elem_type=rarely(inner))),
        st.builds(TypeProto, optional_type=st.builds(TypeProto.Optional, elem_type=inner)),
        st.builds(
            TypeProto,
            map_type=st.builds(TypeProto.Map, key_type=st.sampled_from([7, 8]), value_type=inner),
        ),
    ),
    max_leaves=3,
)
values = st.builds(onnx.ValueInfoProto, name=names, type=types | st.none(), **DESCRIBED)


@st.composite
def tensors(draw):
    code = draw(st.sampled_from(DTYPES))
    dims = draw(st.sampled_from([[], [0], [1], [2], [3], [5], [2, 3], [4, 9], [301]]))
    count = math.prod(dims)
    if code == TensorProto.STRING:
        tensor = TensorProto(data_type=code, dims=dims, string_data=[draw(strings)] * count)
    elif draw(st.integers(0, 9)) == 9:
        where = [onnx.StringStringEntryProto(key="location", value=draw(names))]
        tensor = TensorProto(data_type=code, dims=dims, data_location=1, external_data=where)
    else:
        dtype = np.dtype(helper.tensor_dtype_to_np_dtype(code))
        raw = np.random.default_rng(draw(st.integers(0, 999))).bytes(count * dtype.itemsize)
        name = TensorProto.DataType.Name(code)
        widths = {"BOOL": 1, "INT2": 2, "INT4": 4, "FLOAT4": 4, "FLOAT6": 6}
        bits = next((width for part, width in widths.items() if part in name), 8)
        array = (np.frombuffer(raw, "u1") & (1 << bits) - 1).view(dtype).reshape(dims)
        tensor = numpy_helper.from_array(array)
    tensor.MergeFrom(draw(st.builds(TensorProto, name=names, **DESCRIBED)))
    return tensor


sparse_tensors = st.builds(
    onnx.SparseTensorProto, values=tensors(), indices=tensors(), dims=few(int64s)
)


def attributes(depth):
    items = {"float": floats, "int": int64s, "string": strings, "tensor": tensors()}
    items |= {"type_proto": types, "sparse_tensor": sparse_tensors}
    if depth:
        items["graph"] = graphs(depth - 1)
    common = {"name": names, "doc_string": rarely(names)}
    return st.one_of(
        *(
            st.builds(
                AttributeProto,
                type=st.just(kind.code),
                **{kind.field: few(items[kind.item]) if kind.item else items[kind.name]},
                **common,
            )
            for kind in KINDS.values()
            if (kind.item or kind.name) in items
        ),
        st.builds(
            AttributeProto, type=st.sampled_from([None, 1, 11]), ref_attr_name=names, **common
        ),
        st.builds(AttributeProto, i=st.integers(1, 9), **common),
    )


def nodes(depth):
    devices = st.builds(onnx.NodeDeviceConfigurationProto, configuration_id=names)
    return st.builds(
        onnx.NodeProto,
        input=few(names),
        output=few(names),
        name=rarely(names),
        op_type=names,
        domain=rarely(names),
        overload=rarely(names),
        attribute=unique(attributes(depth)),
        device_configurations=rarely(few(devices)),
        **DESCRIBED,
    )


def graphs(depth):
    return st.builds(
        onnx.GraphProto,
        name=names,
        node=few(nodes(depth)),
        input=few(values),
        output=few(values),
        value_info=few(values),
        initializer=unique(tensors()),
        sparse_initializer=rarely(few(sparse_tensors, 1)),
        quantization_annotation=rarely(few(st.builds(onnx.TensorAnnotation, tensor_name=names))),
        **DESCRIBED,
    )


opsets = few(st.builds(onnx.OperatorSetIdProto, domain=names, version=st.integers(1, 2)), 3)
functions = st.builds(
    onnx.FunctionProto,
    name=names,
    domain=rarely(names),
    overload=rarely(names),
    input=few(names),
    output=few(names),
    attribute=few(st.sampled_from(["alpha", "be ta"]), unique=True),
    attribute_proto=unique(attributes(0)),
    node=few(nodes(0)),
    value_info=few(values),
    opset_import=opsets,
    **DESCRIBED,
)
models = st.builds(
    onnx.ModelProto,
    ir_version=st.integers(3, 14) | st.none(),
    opset_import=opsets,
    producer_name=rarely(names),
    model_version=rarely(int64s),
    graph=graphs(1),
    functions=unique(functions),
    training_info=rarely(few(st.builds(onnx.TrainingInfoProto, algorithm=graphs(0)), 1)),
    configuration=rarely(few(st.builds(onnx.DeviceConfigurationProto, name=names))),
    **DESCRIBED,
)
