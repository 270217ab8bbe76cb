"""A model's tensors, and the entries by which one refers to its data in a file."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from opforge._onnx.io.wire import field_start
from opforge._text.protos import AttributeProto, FunctionProto, GraphProto, ModelProto, TensorProto
from opforge._text.storage import DATA_FIELDS

# Marks data that lies in the model's own file. ONNX Runtime refuses a key that it does not know,
# and ignores the value of this one.
_MARK_KEY = "checksum"
_MARKS = {
    f"opforge.inside {field}{' default' * states_default}": (field, states_default)
    for field in ("raw_data", "float_data", "double_data")
    for states_default in (False, True)
}
_MARK_OF = {origin: mark for mark, origin in _MARKS.items()}
_WITHOUT_TENSORS = frozenset(
    getattr(AttributeProto, kind)
    for kind in ("INT", "INTS", "FLOAT", "FLOATS", "STRING", "STRINGS")
)
# Shape inference reads an input of these that has one number for each piece or element.
_READ_BY_INFERENCE = frozenset({"Split", "SplitToSequence", "OneHot"})

Holder = ModelProto | GraphProto | FunctionProto


class Stored(NamedTuple):
    """`value` is the name of the graph's value, for an initializer or a Constant."""

    tensor: TensorProto
    value: str | None = None
    is_initializer: bool = False


class Tensors:
    """Every tensor that a model holds, at any depth, in the order of its file."""

    def __init__(self, root: Holder) -> None:
        self._functions = functions = root.functions if isinstance(root, ModelProto) else ()
        self._blocks: list[GraphProto | FunctionProto] = []
        if not isinstance(root, ModelProto):
            self.all = list(self._in_block(root))
            return
        self.all = list(self._in_block(root.graph))
        for info in root.training_info:
            self.all += self._fixed([info.initialization, info.algorithm])
        for function in functions:
            self.all += self._in_block(function)

    def external(self) -> list[TensorProto]:
        return [one.tensor for one in self.all if is_external(one.tensor)]

    def can_be_external(self, stored: Stored) -> bool:
        """Whether onnx and its runtimes would load this tensor from another file.

        They do not look for the data of other attributes, function defaults or sparse tensors.
        """
        is_read = may_be_sizes(stored.tensor) and stored.value in self._read
        return stored.value is not None and not is_read

    @functools.cached_property
    def _read(self) -> set[str]:
        """The values whose elements shape inference may read."""
        readers = _READ_BY_INFERENCE | {function.name for function in self._functions}
        nodes = (node for block in self._blocks for node in block.node if node.op_type in readers)
        names = {name for function in self._functions for name in function.output}
        return names.union(*(node.input for node in nodes))

    def _in_block(self, block: GraphProto | FunctionProto) -> Iterator[Stored]:
        self._blocks.append(block)
        for node in block.node:
            # A slice is quicker to go through than protobuf's container.
            for attribute in node.attribute[:]:
                if attribute.type not in _WITHOUT_TENSORS:
                    is_constant = node.op_type == "Constant" and node.output
                    yield from self._in_attribute(
                        attribute, node.output[0] if is_constant else None
                    )
        if isinstance(block, GraphProto):
            yield from (Stored(tensor, tensor.name, True) for tensor in block.initializer)
            yield from _in_sparse(block.sparse_initializer)
        else:
            for default in block.attribute_proto:
                yield from (Stored(one.tensor) for one in self._in_attribute(default, None))

    def _in_attribute(self, attribute: AttributeProto, value: str | None) -> Iterator[Stored]:
        for field, held in attribute.ListFields():
            match field.name:
                case "t":
                    yield Stored(held, value)
                case "tensors":
                    yield from map(Stored, held)
                case "g" | "graphs":
                    for graph in [held] if field.name == "g" else held:
                        yield from self._in_block(graph)
                case "sparse_tensor" | "sparse_tensors":
                    yield from _in_sparse([held] if field.name == "sparse_tensor" else held)

    def _fixed(self, graphs: Iterable[GraphProto]) -> Iterator[Stored]:
        return (Stored(one.tensor) for graph in graphs for one in self._in_block(graph))


def _in_sparse(sparse: Iterable[Any]) -> Iterator[Stored]:
    return (Stored(part) for one in sparse for part in (one.values, one.indices))


def may_be_sizes(tensor: TensorProto) -> bool:
    return len(tensor.dims) == 1 and tensor.data_type in (tensor.INT32, tensor.INT64)


def is_external(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL


def entries_of(tensor: TensorProto) -> dict[str, str]:
    # protobuf gives bytes for a string that is not UTF-8.
    return {
        entry.key: value.decode(errors="surrogateescape") if isinstance(value, bytes) else value
        for entry in tensor.external_data
        for value in [entry.value]
    }


def refer(tensor: TensorProto, location: str, offset: int, length: int) -> None:
    """Puts a reference in place of the tensor's data, or of its earlier reference."""
    for field in (*DATA_FIELDS, "external_data"):
        tensor.ClearField(field)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in ("location", location), ("offset", offset), ("length", length):
        tensor.external_data.add(key=key, value=str(value))


def relocate(tensor: TensorProto, location: str) -> None:
    for entry in tensor.external_data:
        if entry.key == "location":
            entry.value = location


def refer_inside(tensor: TensorProto, location: str, offset: int, length: int, field: str) -> None:
    """The mark keeps what `fill` needs to make the tensor again exactly as it was."""
    mark = _MARK_OF[field, tensor.HasField("data_location")]
    refer(tensor, location, offset, length)
    tensor.external_data.add(key=_MARK_KEY, value=mark)


def is_left_inside(tensor: TensorProto) -> bool:
    """Whether it is external only while the model is open: its file has it inline."""
    return is_external(tensor) and entries_of(tensor).get(_MARK_KEY) in _MARKS


def fill(tensor: TensorProto, data: bytes) -> None:
    """Puts the data in place of a reference to it."""
    mark = entries_of(tensor).get(_MARK_KEY, "")
    field, states_default = _MARKS.get(mark, ("raw_data", False))
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")
    if states_default:
        tensor.data_location = TensorProto.DEFAULT
    if field == "raw_data":
        tensor.raw_data = data
    else:
        number = TensorProto.DESCRIPTOR.fields_by_name[field].number
        tensor.MergeFromString(field_start(number, len(data)) + data)
