"""Tensors, types and the values of attributes, as Python expressions."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_FACTS
from opforge._catalog.values import float32_value, string_value
from opforge._codegen import python_layout as py
from opforge._codegen.python_layout import Code, Group
from opforge._models.to_python.source import Source, variable_stem
from opforge._onnx.structure import text_of
from opforge._onnx.value_info import Shape, ValueInfo, from_type_proto
from opforge._onnx.value_types import dtype_code, dtype_name

# Larger tensors and lists go to the archive.
_MOST_WRITTEN = 16
_Kind = onnx.AttributeProto


def string(text: str | bytes) -> str:
    return py.string(text_of(text))


def listed(items: Any) -> Group:
    return Group("[", list(items), "]")


def dtype(name: str | None, source: Source) -> str:
    return f"{source.use('dt')}.{name}"


def annotation(info: ValueInfo, source: Source) -> str:
    match info.type:
        case m.TensorType(str(name)):
            return f"{source.use('Tensor')}[{dtype(name, source)}]"
        case m.SequenceType(m.TensorType(str(name))):
            return f"{source.use('TensorSequence')}[{dtype(name, source)}]"
    return source.use("Any")


def shape(sizes: Shape) -> Group:
    return listed(string(size) if isinstance(size, str) else repr(size) for size in sizes)


def type_proto(type_: m.Type | None, sizes: Shape | None, source: Source) -> Code:
    helper = f"{source.use('onnx')}.helper"
    match type_:
        case m.TensorType(name) | m.ScalarType(name) | m.SparseType(name):
            kind = "sparse_tensor" if isinstance(type_, m.SparseType) else "tensor"
            dimensions = "None" if sizes is None else shape(sizes)
            return py.call(f"{helper}.make_{kind}_type_proto", _enum(name), dimensions)
        case m.SequenceType(element) | m.OptionalType(element):
            kind = "sequence" if isinstance(type_, m.SequenceType) else "optional"
            return py.call(f"{helper}.make_{kind}_type_proto", type_proto(element, sizes, source))
        case m.MapType(key, value):
            inner = type_proto(value, None, source)
            return py.call(f"{helper}.make_map_type_proto", _enum(key), inner)
    return "onnx.TypeProto()"


def _enum(name: str | None) -> str:
    return f"onnx.TensorProto.{enum_name(name)}"


def enum_name(name: str | None) -> str:
    return str(onnx.TensorProto.DataType.Name(dtype_code(name) or 0))


def is_plain(tensor: onnx.TensorProto, most: int) -> bool:
    """Whether nested lists of Python's own values can stand for it, shape and all."""
    is_complex = (dtype_name(tensor.data_type) or "").startswith("complex")
    return math.prod(tensor.dims) <= most and 0 not in tensor.dims and not is_complex


def data(tensor: onnx.TensorProto, name: str, source: Source) -> Code:
    """The elements, which take their dtype from where they are used."""
    is_text = tensor.data_type == tensor.STRING
    if 0 in tensor.dims:
        kind = f"{source.use('np')}.str_" if is_text else _numpy_dtype(tensor, source)
        return py.call(f"{source.use('np')}.zeros", shape(tuple(tensor.dims)), kind)
    if source.archive and not is_text and math.prod(tensor.dims) > _MOST_WRITTEN:
        return _from_archive(tensor, name, source)
    if is_text:
        array = np.array([*tensor.string_data, None], object)[:-1].reshape(tensor.dims)
    else:
        array = onnx.numpy_helper.to_array(tensor)
    written = _nested(array.tolist(), tensor.data_type == tensor.FLOAT, source)
    if np.iscomplexobj(array):
        return py.call(f"{source.use('np')}.array", written, _numpy_dtype(tensor, source))
    return written


def typed_tensor(tensor: onnx.TensorProto, name: str, source: Source) -> Code:
    elements = data(tensor, name, source)
    return py.call(source.use("tensor"), elements, dtype(dtype_name(tensor.data_type), source))


def stored_array(tensor: onnx.TensorProto) -> NDArray[Any]:
    """numpy's files do not know the dtypes of ml_dtypes, so those are stored as their bits."""
    array = onnx.numpy_helper.to_array(tensor)
    return array if _is_numpys(tensor) else array.view(f"u{array.itemsize}")


def _is_numpys(tensor: onnx.TensorProto) -> bool:
    return DTYPE_FACTS[tensor.data_type].ir_version == 1


def _numpy_dtype(tensor: onnx.TensorProto, source: Source) -> str:
    name = dtype_name(tensor.data_type)
    module = source.use("np" if _is_numpys(tensor) else "ml_dtypes")
    return f"{module}.{name}{'_' * (name == 'bool')}"


def _from_archive(tensor: onnx.TensorProto, name: str, source: Source) -> str:
    key = stem = variable_stem(name)
    while key in source.stored:
        key = f"{stem}_{len(source.stored)}_{len(key)}"
    source.stored[key] = tensor
    loaded = f"weight({string(key)})"
    return loaded if _is_numpys(tensor) else f"{loaded}.view({_numpy_dtype(tensor, source)})"


def _nested(value: Any, is_single: bool, source: Source) -> Code:
    match value:
        case list():
            return listed(_nested(item, is_single, source) for item in value)
        case bytes():
            decoded = string_value(value)
            return string(decoded) if isinstance(decoded, str) else repr(value)
        case complex():
            return py.call(
                "complex", *(_nested(v, False, source) for v in (value.real, value.imag))
            )
        case float() if not math.isfinite(value):
            return f"{'-' * (value < 0)}{source.use('np')}.{'nan' if math.isnan(value) else 'inf'}"
        case float():
            return repr(float32_value(value) if is_single else value).replace("e+", "e")
    return repr(value)


def attribute(proto: onnx.AttributeProto, type_: m.Type | None, source: Source) -> Code:
    """Any attribute but a graph. `type_` is its parameter's, where the catalog has one."""
    value = onnx.helper.get_attribute_value(proto)
    is_long = isinstance(value, list) and len(value) > _MOST_WRITTEN and source.archive
    if is_long and proto.type in (_Kind.INTS, _Kind.FLOATS):
        array = np.array(value, np.int64 if proto.type == _Kind.INTS else np.float32)
        return f"{_from_archive(onnx.numpy_helper.from_array(array), proto.name, source)}.tolist()"
    if isinstance(value, list):
        element = type_.element if isinstance(type_, m.ListType) else None
        return listed(_single(item, proto.name, element, source) for item in value)
    return _single(value, proto.name, type_, source)


def _single(value: Any, name: str, type_: m.Type | None, source: Source) -> Code:
    match value:
        case int() if isinstance(type_, m.DTypeType) and dtype_name(value):
            return dtype(dtype_name(value), source)
        case int() if type_ == m.ScalarType("bool"):
            return repr(bool(value))
        case onnx.TensorProto() if type_ is None:
            # Among the arguments of a function, a tensor would be one of its inputs.
            return py.enclose("", typed_tensor(value, name, source), ".numpy()")
        case onnx.TensorProto():
            return typed_tensor(value, name, source)
        case onnx.TypeProto():
            info = from_type_proto(value)
            return type_proto(info.type, info.shape, source)
        case onnx.SparseTensorProto():
            return sparse_tensor(value, name, source)
    return _nested(value, True, source)


def sparse_tensor(sparse: onnx.SparseTensorProto, name: str, source: Source) -> Code:
    def part(tensor: onnx.TensorProto) -> Code:
        array = py.enclose("", typed_tensor(tensor, name, source), ".numpy()")
        return py.call(f"{source.use('onnx')}.numpy_helper.from_array", array)

    parts = part(sparse.values), part(sparse.indices), shape(tuple(sparse.dims))
    return py.call("onnx.helper.make_sparse_tensor", *parts)


def dense_tensor(sparse: onnx.SparseTensorProto) -> onnx.TensorProto:
    """What runtimes make of a sparse initializer."""
    values, indices = map(onnx.numpy_helper.to_array, (sparse.values, sparse.indices))
    dense = np.zeros(sparse.dims, values.dtype)
    dense[tuple(indices.T) if indices.ndim == 2 else np.unravel_index(indices, dense.shape)] = (
        values
    )
    return onnx.numpy_helper.from_array(dense)
