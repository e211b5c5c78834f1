"""Results on standard output. Users' text passes through `plain`, so that it stays text.

Rich is imported on first use, since `--help` loads every command.
"""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from nextpour.errors import Message
from nextpour.progress import log_notes
from nextpour.text import printable

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console
    from rich.text import Text

_WIDEST = 80


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def plain(value: object = None, style: str = "") -> "Text":
    from rich.text import Text

    return Text("" if value is None else printable(str(value)), style=style)


def print_notes(notes: Iterable[Message]) -> None:
    """On standard error, with each option as its flag."""
    log_notes(notes)


def print_lines(screen: "Console", lines: list["Text"]) -> None:
    for line in lines:
        line.rstrip()
    screen.print(*lines, sep="\n", soft_wrap=True)


def page_width(screen: "Console") -> int:
    return max(min(screen.width, _WIDEST), 48)


def spread(left: "Text", right: "Text", width: int) -> "Text":
    """`left`, cut short if need be, and `right` against the right edge."""
    left.truncate(width - right.cell_len - 2, overflow="ellipsis", pad=True)
    return left + plain("  ") + right


def print_json(result: Any) -> None:
    import json

    sys.stdout.write(json.dumps(result, indent=2, default=str, allow_nan=False) + "\n")


def print_table(
    table: "pl.DataFrame", title: str | None = None, formats: Mapping[str, str] | None = None
) -> None:
    """Print a frame under its column names. `formats` holds format specs for number columns."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    specs = {
        name: (formats or {}).get(name, ".2f" if kind.is_float() else ",")
        for name, kind in table.schema.items()
        if kind.is_numeric()
    }
    grid = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in table.columns:
        grid.add_column(plain(name), justify="right" if name in specs else "left", overflow="fold")
    for row in table.iter_rows(named=True):
        grid.add_row(*(_cell(value, specs.get(name)) for name, value in row.items()))
    screen = console()
    if title:
        screen.print(plain(title, "bold"), end="\n\n")
    screen.print(grid)


def _cell(value: Any, spec: str | None) -> "Text":
    if isinstance(value, list):
        return plain(", ".join(map(str, value)))
    return plain(format(value, spec) if spec and value is not None else value)
