"""A cache with a bound on its size, whose entries go stale by their versions."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """The values used most lately, up to a total size. Each is made outside the lock."""

    def __init__(self, total: int, size: Callable[[Value], int]) -> None:
        self._entries: LRUCache[Hashable, tuple[Hashable, Value]] = LRUCache(
            total, lambda entry: size(entry[1])
        )
        self._lock = Lock()

    def get(self, key: Hashable, version: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            entry = self._entries.get(key)
        if entry is None or entry[0] != version:
            entry = version, make()
            with self._lock, suppress(ValueError):  # one value may be larger than the whole
                self._entries[key] = entry
        return entry[1]
