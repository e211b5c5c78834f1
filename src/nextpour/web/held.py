"""What waits in memory between a form and its next page, and never reaches the disk."""

import pickle
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from nextpour.errors import Message, NotFoundError
from nextpour.reading.tables import Upload
from nextpour.web.profiles.store import Profile
from nextpour.web.shared import Shared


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
    def __init__(self, shared: Shared) -> None:
        self._shared = shared

    def put(self, item: Problem | Files, owner: Profile | None = None) -> str:
        """Returns its key, which nobody can guess."""
        self._shared.hold(key := secrets.token_urlsafe(16), pickle.dumps(item))
        self.own(key, owner)
        return key

    def own(self, key: str, owner: Profile | None) -> None:
        """So that it goes if that profile is deleted."""
        if owner:
            self._shared.own(key, owner.id)

    def drop(self, owner: Profile) -> None:
        self._shared.drop(owner.id)

    def get(self, key: str, kind: type[Item]) -> Item | None:
        item = key and (pickled := self._shared.held(key)) and pickle.loads(pickled)
        return item if isinstance(item, kind) else None

    def files(self, key: str) -> Files:
        if files := self.get(key, Files):
            return files
        raise NotFoundError("That file is no longer waiting here.", "Upload it again.")
