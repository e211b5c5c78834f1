"""The `nextpour` command: its subcommands, notices and progress, and how every failure ends."""

import gc
import io
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from nextpour.cli.options import as_flag
from nextpour.errors import Message, NextpourError
from nextpour.progress import Advance, log, watching
from nextpour.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

COMMANDS = (
    *("pick", "share", "plan", "taste", "inspect"),
    *("train", "predict", "recommend", "similar", "stock", "evaluate", "tune"),
    *("flavours", "report", "serve", "backup", "synthesize"),
)
# A command is `command` in the module of its name, or else the function of its name in these.
_SHARED_MODULES = {
    "pick": "pick",
    **dict.fromkeys(("recommend", "stock"), "recommend"),
    **dict.fromkeys(("train", "predict", "similar"), "model"),
}
_SECONDS_BETWEEN_LINES = 2.0


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        given = (record.msg, *(record.args or ()))
        note = next((part for part in given if isinstance(part, Message)), None)
        # Looked up each time, since a progress bar redirects the stream to print above itself.
        print(printable(note.worded(as_flag) if note else record.getMessage()), file=sys.stderr)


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
def _showing_notices() -> Iterator[None]:
    handler, level = _Notices(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with watching(_bar if sys.stderr.isatty() else _lines):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nextpour {version('nextpour')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which three beers to order now, from your ratings and the tap list."""


def make_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in commands:
        module = import_module(f"nextpour.cli.{_SHARED_MODULES.get(name, name)}")
        app.command(name)(getattr(module, name if name in _SHARED_MODULES else "command"))
    return app


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    app = make_app([arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS)
    try:
        with _showing_notices():
            app(list(arguments), prog_name="nextpour")
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else 1
    except NextpourError as error:
        return _fail(error.message.worded(as_flag))
    except MemoryError:
        return _fail("There is not enough memory for this. Try a smaller input.")
    except OSError as error:
        return _fail(f"{error.filename or 'Cannot write the result'}: {error.strerror or error}.")
    return 0


def _fail(message: str) -> int:
    print(f"Error: {printable(message)}", file=sys.stderr)
    return 1


def main() -> None:
    gc.set_threshold(200_000)  # by default, a sixth of a pick goes on rescanning imported modules
    # A polite kill unwinds as Ctrl-C does, so that no draft file stays behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or pipe its old code page, which has no stars and few alphabets.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError as error:
        if not status and not isinstance(error, BrokenPipeError):
            status = _fail(f"Cannot write the result: {error.strerror}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries again as it exits
    gc.freeze()  # nor need they be scanned on the way out
    sys.exit(status)
