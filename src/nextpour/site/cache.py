"""A cache with a bound on its size, whose entries go stale by their versions."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from cachetools import LRUCache

Value = TypeVar("Value")
_caches: "WeakSet[Cache[Any]]" = WeakSet()
_listing = Lock()


def clear_caches() -> None:
    """Empty all of this process's, since any may hold what has been deleted."""
    with _listing:
        for cache in _caches:
            cache.clear()


class Cache(Generic[Value]):
    """The values used most lately, up to a total size. Each is made outside the lock."""

    def __init__(self, total: int, size: Callable[[Value], int]) -> None:
        self._entries: LRUCache[Hashable, tuple[Hashable, Value]] = LRUCache(
            total, lambda entry: size(entry[1])
        )
        self._lock = Lock()
        with _listing:
            _caches.add(self)

    def clear(self) -> None:
        """A value that is being made meanwhile goes to the old entries, and so is dropped too."""
        self._entries = LRUCache(self._entries.maxsize, self._entries.getsizeof)

    def get(self, key: Hashable, version: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            entry = (entries := self._entries).get(key)
        if entry is None or entry[0] != version:
            entry = version, make()
            with self._lock, suppress(ValueError):  # one value may be larger than the whole
                entries[key] = entry
        return entry[1]
