"""Remembers what repeats within one model, such as the attributes of its nodes."""

from typing import TypeVar

K = TypeVar("K", str, bytes)
V = TypeVar("V")

_MOST_ENTRIES = 16_384
LONGEST_KEY = 4096


class Memo(dict[K, V]):
    def keep(self, key: K, value: V) -> None:
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        if 0 < len(key) <= LONGEST_KEY:
            self[key] = value
