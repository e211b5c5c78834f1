"""Notices and progress, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from nextpour.progress import Advance, log, watching
from nextpour.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 2.0


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar redirects the stream to print above itself.
        print(printable(record.getMessage()), file=sys.stderr)


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Advance]:
    display = _display()
    bar = display.add_task(printable(label), total=total)
    display.start()
    try:
        yield lambda amount: display.advance(bar, amount)
    finally:
        display.remove_task(bar)
        if not display.tasks:
            display.stop()


@contextmanager
def _lines(label: str, total: float | None) -> Iterator[Advance]:
    """Progress for a log file: a line now and then, ever more rarely, and none for a quick step."""
    started, wait, done = time.monotonic(), _SECONDS_BETWEEN_LINES, 0.0

    def advance(amount: float) -> None:
        nonlocal wait, done
        done += amount
        if (elapsed := time.monotonic() - started) > wait:
            wait = min(2 * elapsed, elapsed + 30)
            log.info("%s: %s", label, f"{done / total:.0%}" if total else f"{elapsed:.0f} s")

    yield advance


@contextmanager
def showing_notices() -> Iterator[None]:
    handler, level = _Notices(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with watching(_bar if sys.stderr.isatty() else _lines):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
