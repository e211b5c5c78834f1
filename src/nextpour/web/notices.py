"""The library's notices about a visitor's input go to that visitor, not to the server's log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from nextpour.progress import log

_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if (notices := _collected.get()) is not None:
        notices.append(record.getMessage())
    return notices is None


log.addFilter(_divert)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    notices: list[str] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)
