"""Decodes messages from protobuf's binary form, through descriptors built from `messages`."""

import functools
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from opforge._base.limits import NESTING
from opforge._readers.tensorflow.messages import Document, Enum, Field, Message, OpList, fields_of

_Descriptor = descriptor_pb2.FieldDescriptorProto


def decode_op_list(data: bytes, document: Document) -> OpList:
    try:
        native = _native_class().FromString(data)
    except (DecodeError, UnicodeDecodeError):
        message = "this binary OpList is cut short, damaged or nested too deeply"
        raise document.error(-1, message) from None
    op_list: OpList = _convert(native, OpList, document, depth=0)
    return op_list


@functools.cache
def _native_class() -> Any:
    # In proto2 every field tells whether it is set, which stands in for AttrValue's oneof.
    file = descriptor_pb2.FileDescriptorProto(name="op_list.proto", syntax="proto2")
    for message in Message.__subclasses__():
        described = file.message_type.add(name=message.__name__)
        described.field.extend(map(_describe, fields_of(message).values()))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(OpList.__name__))


def _describe(field: Field) -> _Descriptor:
    label = _Descriptor.LABEL_REPEATED if field.repeated else _Descriptor.LABEL_OPTIONAL
    described = _Descriptor(name=field.name, number=field.number, label=label)
    if isinstance(field.kind, type):
        described.type, described.type_name = _Descriptor.TYPE_MESSAGE, f".{field.kind.__name__}"
    else:
        # An enum is read as a number, so that one which a later TensorFlow adds is kept.
        scalar = "int32" if isinstance(field.kind, Enum) else field.kind
        described.type = _Descriptor.Type.Value(f"TYPE_{scalar.upper()}")
    return described


def _convert(native: Any, kind: type[Message] | Enum | str, document: Document, depth: int) -> Any:
    if isinstance(kind, str):
        if kind == "string" and isinstance(native, bytes):
            raise document.error(-1, f"the text {native[:60]!r} is not UTF-8")
        return native
    if isinstance(kind, Enum):
        return kind.name(native)
    if depth > NESTING:
        raise document.error(-1, f"it is nested more than {NESTING} levels deep")
    fields = fields_of(kind)
    values: dict[str, Any] = {}
    for descriptor, value in native.ListFields():
        name, _, inner, repeated = fields[descriptor.name]
        items = [_convert(v, inner, document, depth + 1) for v in (value if repeated else [value])]
        values[name] = items if repeated else items[0]
    return kind(**values)
