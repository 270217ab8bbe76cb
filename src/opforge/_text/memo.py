"""Remembers what repeats within one model, such as the attributes of its nodes."""

from collections.abc import Iterable
from itertools import filterfalse
from typing import TypeVar

K = TypeVar("K", str, bytes)
V = TypeVar("V")

_MOST_ENTRIES = 16_384
LONGEST_KEY = 4096


class Memo(dict[K, V]):
    def lacking(self, keys: Iterable[K]) -> list[K]:
        """Each key that is not here and could be, once."""
        return list(filter(None, filterfalse(self.__contains__, dict.fromkeys(keys))))

    def keep(self, key: K, value: V) -> None:
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        if 0 < len(key) <= LONGEST_KEY:
            self[key] = value

    def keep_all(self, entries: dict[K, V]) -> None:
        if len(self) + len(entries) > _MOST_ENTRIES:
            self.clear()
        self.update(entries)
