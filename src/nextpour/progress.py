"""How the library tells whoever is watching what it is doing. It never prints."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nextpour.errors import Message

Advance = Callable[[float], None]
Watcher = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("nextpour")
"""Warnings say what was left out or guessed, and info what was done. The CLI shows both."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def log_notes(notes: Iterable["Message"]) -> None:
    """For a function whose result is a bare frame, which cannot carry them."""
    for note in notes:
        log.warning("%s", note)


def task(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A long step: `with task("Training", sweeps) as advance: ... advance(1)`."""
    watcher = _watcher.get()
    return watcher(label, total) if watcher else nullcontext(lambda _: None)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send the block's tasks to `watcher`, or nowhere."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
