"""Python types for the inputs, attributes and outputs of one method."""

from collections import Counter
from collections.abc import Callable, Iterator

from opforge import model as m
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import dtype_order
from opforge._codegen import python_layout as py
from opforge._targets.onnxscript.type_names import TENSOR_TYPES

# The names that annotations use inside a class, where a method of the same name would hide them.
BARE_NAMES = ("_t", "float", "int", "str", "tuple")
_ANY = "_t.Any"
_ATTRIBUTES = {
    "INT": "int",
    "FLOAT": "float",
    "STRING": "str",
    "TENSOR": "_t.TensorProto",
    "SPARSE_TENSOR": "_t.SparseTensorProto",
    "GRAPH": "_t.GraphProto",
    "TYPE_PROTO": "_t.TypeProto",
}


def of_attribute(attribute: m.Parameter) -> str:
    kind = attribute_kind(attribute.type) or ""
    return _ATTRIBUTES.get(kind) or f"_t.Sequence[{_ATTRIBUTES[kind.removesuffix('S')]}]"


def uses_types(revision: m.Revision) -> bool:
    """Whether a method needs the `_t` module."""
    slots = (*revision.operands, *revision.results)
    return bool(slots) or any("_t." in of_attribute(a) for a in revision.attributes)


def lacking_dtypes(revision: m.Revision) -> set[str]:
    """The dtypes of a revision's tensors that onnxscript has no type for."""
    slots = (*revision.operands, *revision.results)
    dtypes = {element_dtype(type_) for slot in slots for type_ in revision.allowed_types(slot)}
    return {dtype for dtype in dtypes if dtype and not _tensor(dtype)}


def _tensor(dtype: str) -> str | None:
    return f"_t.{TENSOR_TYPES[dtype]}" if dtype in TENSOR_TYPES else None


def _scalar(dtype: str) -> str:
    return "str" if dtype == "string" else "int" if "int" in dtype else "float"


def _of_type(type_: m.Type) -> str | None:
    match type_:
        case m.TensorType(str(dtype)) | m.SparseType(str(dtype)):
            return _tensor(dtype)
        case m.ScalarType(str(dtype)):
            return _scalar(dtype)
        case m.SequenceType(element) if inner := _of_type(element):
            return f"_t.Sequence[{inner}]"
        case m.OptionalType(element):
            # An empty one comes only from another operator, so `None` need not be a choice.
            return _of_type(element)
        case m.MapType(key, value) if inner := _of_type(value):
            return f"_t.Mapping[{_scalar(key)}, {inner}]"
    return None


def _choices(types: tuple[m.Type, ...]) -> list[str]:
    ordered = sorted(types, key=lambda t: dtype_order(element_dtype(t) or ""))
    spelt = dict.fromkeys(filter(None, map(_of_type, ordered)))
    return sorted(spelt, key=lambda choice: choice.count("["))


class SlotTypes:
    """A type variable that ties an input to another slot is a TypeVar; others are unions.

    A result whose type no input decides is Any, since a union would make right code look wrong.
    """

    def __init__(self, revision: m.Revision, global_name: Callable[[str], str]) -> None:
        self._revision = revision
        self._global_name = global_name
        self._names: dict[str, str] = {}
        self.declarations: list[str] = []
        uses = Counter(self._tied((*revision.operands, *revision.results)))
        self._variables = {name for name in self._tied(revision.operands) if uses[name] > 1}

    @staticmethod
    def _tied(slots: tuple[m.Parameter, ...]) -> Iterator[str]:
        for slot in slots:
            if isinstance(slot.type, m.VariableType) and not _is_mixed(slot):
                yield slot.type.name

    def of_input(self, operand: m.Parameter) -> str:
        named = self._named(operand)
        allowed = self._revision.allowed_types(operand)
        numeric = any(isinstance(t, m.TensorType) and t.dtype != "string" for t in allowed)
        scalars = " | _t.Scalars" if numeric and named != _ANY else ""
        return f"{named}{scalars}{' | None' if operand.presence == 'optional' else ''}"

    def of_results(self) -> py.Code:
        """onnxscript gives every output, the optional ones too."""
        results = [self._of_result(result) for result in self._revision.results]
        return py.Group("tuple[", results, "]") if results[1:] else "".join(results) or "None"

    def _of_result(self, result: m.Parameter) -> str:
        fixed = len(_choices(self._revision.allowed_types(result))) == 1
        named = self._named(result) if fixed or self._is_variable(result) else _ANY
        return f"_t.Sequence[{named}]" if result.many else named

    def _is_variable(self, slot: m.Parameter) -> bool:
        return not self._variables.isdisjoint(self._tied((slot,)))

    def _named(self, slot: m.Parameter) -> str:
        choices = _choices(self._revision.allowed_types(slot))
        if len(choices) < 2 or not isinstance(slot.type, m.VariableType):
            return choices[0] if choices else _ANY
        is_variable = self._is_variable(slot)
        mixed_too = slot.type.name in self._variables and not is_variable
        key = f"any_{slot.type.name}" if mixed_too else slot.type.name
        if key not in self._names:
            name = self._names[key] = self._global_name(key)
            self.declarations.append(
                py.lines(py.call(f"{name} = _t.TypeVar", py.string(name), *choices))
                if is_variable
                else py.union(f"{name}: _t.TypeAlias = ", choices)
            )
        return self._names[key]


def _is_mixed(slot: m.Parameter) -> bool:
    return slot.many is not None and not slot.many.homogeneous
