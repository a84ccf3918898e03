"""A cache that is bounded by the size of what it holds."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_ENTRY_OVERHEAD = 2000


class SizedCache(Generic[Value]):
    """Drops the least recently used values. Safe to share between threads."""

    def __init__(self, capacity: int) -> None:
        self._capacity = self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: Value, size: int) -> None:
        size += _ENTRY_OVERHEAD
        with self._lock:
            self._room += self._entries.pop(key, (None, 0))[1]
            if size <= self._capacity:
                self._entries[key] = value, size
                self._room -= size
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1]

    def pop(self, key: Hashable) -> Value | None:
        with self._lock:
            value, size = self._entries.pop(key, (None, 0))
            self._room += size
        return value
