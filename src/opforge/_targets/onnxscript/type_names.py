"""The module `_types` of the package: every name that an annotation uses."""

from opforge._catalog.dtypes import DTYPES
from opforge._codegen import python_layout as py

# onnxscript has a type for each dtype of this version of the IR, and for none that came later.
_IR_VERSION = 13
TENSOR_TYPES = {d.name: d.onnx_name.upper() for d in DTYPES if d.ir_version <= _IR_VERSION}

_IMPORTS = {
    "collections.abc": ("Mapping", "Sequence"),
    "typing": ("Any", "TypeAlias", "TypeVar"),
    "onnx": ("GraphProto", "SparseTensorProto", "TensorProto", "TypeProto"),
    "onnxscript.onnx_types": tuple(sorted(TENSOR_TYPES.values(), key=py.natural_order)),
}
_MODULE = '''\
"""Every name in an annotation. Under one prefix, no operator can shadow them."""

{}
{}

{}
{}

# The Python values that onnxscript turns into tensors.
Scalars: TypeAlias = float | list[int] | list[float]

{exports}
'''


def types_module() -> str:
    imports = (py.import_from(module, names) for module, names in _IMPORTS.items())
    names = [name for names in _IMPORTS.values() for name in names]
    return _MODULE.format(*imports, exports=py.exports([*names, "Scalars"]))
