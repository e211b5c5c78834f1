"""What a server keeps in memory for all of its workers, which reach it through a proxy."""

import math
import time
from threading import Lock

from cachetools import TTLCache
from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from nextpour.reading.tables import Upload
from nextpour.web.scanner import Scan, Scanner

_HELD_BYTES, _LEAST_BYTES, _HELD_SECONDS = 128_000_000, 10_000, 30 * 60


class Shared:
    def __init__(self) -> None:
        self._held: TTLCache[str, bytes] = TTLCache(
            _HELD_BYTES, _HELD_SECONDS, getsizeof=lambda item: _LEAST_BYTES + len(item)
        )
        self._owners: dict[str, int] = {}
        self._limiter, self._lock = FixedWindowRateLimiter(MemoryStorage()), Lock()
        self._scanner = Scanner()

    def close(self) -> None:
        self._scanner.close()

    def scan(self, client: str, upload: Upload) -> Scan:
        return self._scanner.scan(client, upload)

    def hold(self, key: str, item: bytes) -> None:
        with self._lock:
            self._held[key] = item

    def held(self, key: str) -> bytes | None:
        with self._lock:
            return self._held.get(key)

    def own(self, key: str, profile: int) -> None:
        with self._lock:
            self._owners = {one: owner for one, owner in self._owners.items() if one in self._held}
            self._owners[key] = profile

    def drop(self, profile: int) -> None:
        with self._lock:
            for key in [key for key, owner in self._owners.items() if owner == profile]:
                self._held.pop(key, None)

    def count(self, rate: RateLimitItem, what: str, client: str, cost: int) -> int:
        """Returns 0, or the seconds to wait if that would take the client past `rate`."""
        limiter, keys = self._limiter, (rate, what, client)
        with self._lock:
            # A hit counts even when it is refused, and would use up what a smaller one could have.
            if limiter.test(*keys, cost=cost) and limiter.hit(*keys, cost=cost):
                return 0
            return max(math.ceil(limiter.get_window_stats(*keys).reset_time - time.time()), 1)
