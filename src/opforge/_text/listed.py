"""The numbers that a tensor's literal lists, from whichever field holds its data."""

from typing import Final, final

from librt.strings import BytesWriter, read_i32_le, read_i64_le
from mypy_extensions import i64, mypyc_attr

from opforge._text import protos
from opforge._text.fields import Tensor
from opforge._text.storage import DATA_TAGS, Storage, pack, storage_of, unpack
from opforge._text.wire import Message, bit, bits, message_at

DATA_BITS: Final[i64] = bits(*DATA_TAGS.values())
# More numbers than this are worth the time that importing numpy takes.
FEW: Final = 256


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Numbers:
    """`count` numbers from `start` on, one after the other as in raw_data."""

    def __init__(self, storage: Storage, data: bytes, start: i64, count: i64) -> None:
        self.storage = storage
        self.data = data
        self.start = start
        self.count = count

    def raw(self) -> bytes:
        return self.data[self.start : self.start + self.count * self.storage.size]

    def integer(self, index: i64) -> int:
        storage = self.storage
        size = storage.size
        first = self.start + index * size
        value: int = 0
        if size == 8:
            value = read_i64_le(self.data, first)
            return value if value >= 0 or storage.is_signed else value + (1 << 64)
        while size:
            size -= 1
            value = value << 8 | self.data[first + size]
        return value if value <= storage.high else value + 2 * storage.low

    def has_nan_payload(self) -> bool:
        """Whether `nan` and `-nan` would lose bits."""
        if not self.storage.is_float:
            return False
        if self.count > FEW:
            from opforge._text import arrays

            if not arrays.has_nan(self.data, self.storage.unit, self.count, self.start):
                return False
        offset = self.start
        end = offset + self.count * self.storage.size
        while offset < end:
            if self.storage.size == 4:
                if is_odd_nan(self.data, offset):
                    return True
            else:
                magnitude = read_i64_le(self.data, offset) & 0x7FFF_FFFF_FFFF_FFFF
                if magnitude > 0x7FF0_0000_0000_0000 and magnitude != 0x7FF8_0000_0000_0000:
                    return True
            offset += self.storage.size
        return False


def is_odd_nan(data: bytes, offset: i64) -> bool:
    """Whether the float32 here is a NaN with a payload."""
    magnitude = read_i32_le(data, offset) & 0x7FFF_FFFF
    return magnitude > 0x7F80_0000 and magnitude != 0x7FC0_0000


def element_count(tensor: Message) -> int:
    count = 1
    more = tensor.find(Tensor.DIMS)
    while more:
        size: int = tensor.value
        count *= size
        more = tensor.next(Tensor.DIMS)
    return count


def data_tag(tensor: Message) -> i64:
    """Which of a tensor's fields holds its data, or 0 unless just one does."""
    if tensor.present & DATA_BITS == bit(Tensor.RAW_DATA) and tensor.find_filled(Tensor.RAW_DATA):
        return Tensor.RAW_DATA
    found: i64 = 0
    tensor.rewind()
    while tensor.step():
        if bit(tensor.tag) & DATA_BITS and tensor.tag != found:
            if tensor.end == tensor.start and tensor.tag != Tensor.STRING_DATA:
                continue
            if found:
                return 0
            found = tensor.tag
    return found


def listed_numbers(tensor: Message, dtype: int) -> Numbers | None:
    """None where the tensor's data does not fit its dtype and shape."""
    storage, elements = storage_of(dtype), element_count(tensor)
    tag = data_tag(tensor)
    if storage is None or elements <= 0 or (tag != Tensor.RAW_DATA and tag != storage.tag):
        return None
    if tensor.tag != tag:
        tensor.find(tag)
    data, start, end = tensor.data, tensor.start, tensor.end
    bits, count = storage.element_bits, storage.count(elements)
    if tag != Tensor.RAW_DATA and not storage.is_float:
        data = _narrowed(Message(data, start, end), storage)
        start, end = 0, len(data)
    elif bits == 6:
        size: int = end - start
        data = unpack(data[start:end], 6, count) if size == storage.raw_size(elements) else b""
        start, end = 0, len(data)
    size, unit = end - start, int(storage.size)
    if size != count * unit:
        return None
    if storage.is_bool and data[start:end].translate(None, b"\0\1"):
        return None
    if bits < 8 and (elements == 1 or bits == 6):
        data, start = bytes([byte & (1 << bits) - 1 for byte in data[start:end]]), 0
    return Numbers(storage, data, start, count)


def _narrowed(varints: Message, storage: Storage) -> bytes:
    """A typed field's integers as raw_data would hold them, or nothing if one does not fit."""
    # Some writers store bit patterns sign-extended.
    is_checked = storage.size < 8 and storage.element_bits >= 8 and not storage.small_float
    raw = BytesWriter()
    while varints.end < varints.last:
        value, size = varints.varint(), storage.size
        if is_checked and not storage.low <= int(value) <= storage.high:
            return b""
        while size:
            raw.append(int(value & 0xFF))
            value >>= 8
            size -= 1
    return raw.getvalue()


def raw_bytes(tensor: protos.TensorProto) -> bytes | None:
    """The tensor's data as raw_data holds it, or None where it has no such form."""
    if not any(len(getattr(tensor, field)) for field in DATA_TAGS if field != "raw_data"):
        raw: bytes = tensor.raw_data
        return raw or None
    wire: bytes = tensor.SerializeToString()
    numbers = listed_numbers(message_at(wire, 0, len(wire)), tensor.data_type)
    if numbers is None:
        return None
    return pack(list(numbers.raw()), 6) if numbers.storage.element_bits == 6 else numbers.raw()
