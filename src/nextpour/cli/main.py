"""The `nextpour` command: its subcommands, and how every failure ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from nextpour.cli.notices import showing_notices
from nextpour.errors import NextpourError
from nextpour.text import printable

COMMANDS = (
    *("pick", "taste", "inspect"),
    *("train", "predict", "recommend", "similar", "evaluate", "tune"),
    *("flavours", "report", "serve", "synthesize"),
)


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
        app.command(name)(import_module(f"nextpour.cli.{name}").command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    app = make_app([arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS)
    try:
        with showing_notices():
            app(list(arguments), prog_name="nextpour")
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else 1
    except NextpourError as error:
        return _fail(str(error))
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that lack a beer's alphabet
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError as error:
        if not status and not isinstance(error, BrokenPipeError):
            status = _fail(f"Cannot write the result: {error.strerror}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries again as it exits
    gc.freeze()  # nor need they be scanned on the way out
    sys.exit(status)
