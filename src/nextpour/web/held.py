"""What waits in memory between a form and its next page, and never reaches the disk."""

import secrets
from collections.abc import Mapping, MutableMapping, Sequence
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from nextpour.errors import Message, NotFoundError
from nextpour.reading.tables import Upload

_SECONDS = 30 * 60
_LEAST_BYTES = 10_000


class Problem(NamedTuple):
    text: str
    status: int
    typed: Mapping[str, Any]  # to fill the form in again


class Files(NamedTuple):
    """Uploads about which there is a question."""

    uploads: Sequence[Upload]
    question: Message | None = None
    form: Any = None  # that came with them


Item = TypeVar("Item", Problem, Files)


class Held:
    def __init__(self, most_bytes: int) -> None:
        self._items: MutableMapping[str, Problem | Files] = TTLCache(
            most_bytes, _SECONDS, getsizeof=_size
        )
        self._lock = Lock()

    def put(self, item: Problem | Files) -> str:
        """Returns its key, which nobody can guess."""
        with self._lock:
            self._items[key := secrets.token_urlsafe(16)] = item
        return key

    def get(self, key: str, kind: type[Item]) -> Item | None:
        with self._lock:
            item = self._items.get(key)
        return item if isinstance(item, kind) else None

    def files(self, key: str) -> Files:
        if files := self.get(key, Files):
            return files
        raise NotFoundError("That file is no longer waiting here.", "Upload it again.")


def _size(item: Problem | Files) -> int:
    if isinstance(item, Problem):
        return _LEAST_BYTES + len(repr(item))
    return _LEAST_BYTES + sum(len(upload.data) for upload in item.uploads)
